"""`check` and `check --run` on CSV files that Polars cannot read as they are."""

import json

from tests.support.tiers import need_module

ITEMS = 'id,name,price\n1,TV 32",90\n2,Café,500\n3,lamp,700\n'.encode("utf-16")
SOURCE = '[datasets.items]\nuri = "items.csv"\n'
STEP = """
import polars as pl
import lineagekit

@lineagekit.dataset("dear", inputs={"items": "items"})
def dear(items):
    return items.filter(pl.col("price") > 100)
"""
SCHEMA = "items: {id: int64, name: string, price: int64}"


def counted(cli, project, dataset, files, *options):
    """The rows that a contract on `dataset` sees."""
    contract = f"name: {dataset}\nschema: [{{name: id}}]\nvolume_bounds: {{min_rows: 1}}\n"
    settings = (
        'contracts = ["c.yaml"]\npolars = ["*.py"]\n' if "dear.py" in files else 'contracts = ["c.yaml"]\n'
    )
    common = {"lineagekit.toml": settings + SOURCE, "lineagekit.schemas.yaml": SCHEMA, "c.yaml": contract}
    root = project(common | {"items.csv": ITEMS} | files)
    report = json.loads(cli("check", root, "--format", "json", *options).out)
    return [r["observed"] for each in report["datasets"] for r in each["results"] if r["name"] == "min_rows"]


def test_check_sees_every_row(cli, project):
    assert counted(cli, project, "items", {}) == [3]


def test_a_sql_step_is_given_every_row(cli, project):
    need_module("duckdb")
    view = {"dear.sql": "CREATE VIEW dear AS SELECT id FROM items WHERE price > 100"}
    assert counted(cli, project, "dear", view, "--run") == [2]


def test_a_python_step_is_given_every_row(cli, project):
    assert counted(cli, project, "dear", {"dear.py": STEP}, "--run") == [2]


def test_a_template_whose_lines_move_is_run(cli, project):
    need_module("duckdb")
    view = {"dear.sql": "{# The\ndear\nones #}\nCREATE VIEW dear AS SELECT id FROM items WHERE price > 100"}
    assert counted(cli, project, "dear", view, "--run") == [2]
