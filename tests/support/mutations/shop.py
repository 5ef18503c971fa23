"""`samples/shop`, on the rows that it ships with."""

import csv
from pathlib import Path

import yaml

from tests.support.mutations.projects import Project

_SHOP = Path(__file__).parents[3] / "samples/shop"
_STEPS = ["sql/raw.sql", "sql/staging/*", "pipelines/customers.py", "pipelines/sales.py", "sql/reports/*"]
# The suppliers' step is built and not run: it calls lineagekit, and it neither reads nor feeds another step.
_OTHERS = ["lineagekit.toml", "contracts/*", "data/*", "pipelines/suppliers.py"]


def shop_project():
    others = _files(_OTHERS)
    rows = {
        f"raw.{table}": _columns(others[f"data/{table}.csv"])
        for table in ("customers", "orders", "order_items", "products")
    }
    contracts = [yaml.safe_load(text) for path, text in others.items() if path.startswith("contracts/")]
    queries = tuple(query for each in contracts for query in _queries(each) if "suppliers" not in query)
    schemas = "".join(f"CREATE SCHEMA {name};" for name in ("raw", "staging", "mart", "report"))
    return Project("shop", "duckdb", _files(_STEPS), others, rows, schemas, queries)


def _files(patterns):
    paths = [path for pattern in patterns for path in sorted(_SHOP.glob(pattern))]
    return {path.relative_to(_SHOP).as_posix(): path.read_text(encoding="utf-8") for path in paths}


def _columns(text):
    lines = csv.reader(text.splitlines())
    return {name: [value or None for value in values] for name, *values in zip(*lines, strict=True)}


def _queries(contract):
    if "apiVersion" in contract:
        for table in contract["schema"]:
            names = ", ".join(column["name"] for column in table["properties"])
            yield f"SELECT {names} FROM {contract['domain']}.{table['name']}"
    else:
        table = f"{contract['namespace']}.{contract['name']}"
        needs = [column["name"] for column in contract["schema"]]
        if contract.get("strict"):
            yield f"SELECT * FROM {table} UNION ALL SELECT {', '.join('NULL' for _ in needs)}"
        needs += [check["expr"] for check in contract.get("checks", []) if "expr" in check]
        yield f"SELECT {', '.join(needs)} FROM {table}"
