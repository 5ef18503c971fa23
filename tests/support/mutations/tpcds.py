"""The TPC-DS queries as views, three to a project, over the tables that they read."""

import re
from itertools import pairwise
from random import Random

import yaml

from tests.support.mutations.projects import Project
from tests.support.mutations.sql_text import mentions, tokens
from tests.support.mutations.values import fits, made_up

_DIMENSION_ROWS, _FACT_ROWS = 5, 16
# Two queries take a date to be on one row, which made-up rows do not promise.
_OUTSIDE = "CREATE SCHEMA tpc; CREATE SCHEMA report; SET scalar_subquery_error_on_multiple_rows = false"
_SETTINGS = {"lineagekit.toml": 'dialect = "duckdb"\nsql = ["sql/**/*.sql"]\n'}


def tpcds_projects(folder):
    schema = yaml.safe_load((folder / "schema.yaml").read_text(encoding="utf-8"))
    paths = sorted(folder.glob("*.sql"))
    for first in range(0, len(paths), 3):
        queries = {path.stem: path.read_text(encoding="utf-8") for path in paths[first : first + 3]}
        text = "\n".join(queries.values())
        tables = {table: columns for table, columns in schema.items() if mentions(text, table)}
        steps = {f"sql/tables/{table}.sql": _declaration(table, tables[table]) for table in tables}
        for name, query in queries.items():
            steps[f"sql/views/{name}.sql"] = f"CREATE VIEW report.{name} AS\n{_qualified(query, tables)}"
        rows = {f"tpc.{table}": _rows(table, columns, text) for table, columns in tables.items()}
        yield Project(f"tpcds-{paths[first].stem}", "duckdb", steps, _SETTINGS, rows, _OUTSIDE)


def _declaration(table, columns):
    lines = ",\n".join(f"    {name} {sql_type}" for name, sql_type in columns.items())
    return f"CREATE TABLE tpc.{table} (\n{lines}\n);\n"


def _qualified(query, tables):
    """Puts the schema before each table in a FROM clause. Some queries call a column `item` or `store`."""
    clauses, starts = {}, []
    for previous, token in pairwise(tokens(query)):
        if previous.word in ("SELECT", "FROM", "WHERE", "BY", "("):
            clauses[token.depth] = previous.word
        is_listed = previous.word in ("FROM", "JOIN") or (previous.text, clauses.get(token.depth)) == (
            ",",
            "FROM",
        )
        if is_listed and token.text in tables:
            starts.append(token.start)
    return "tpc.".join(query[start:end] for start, end in pairwise([0, *starts, len(query)]))


def _rows(table, columns, queries):
    """Keys that join, and the queries' own constants, without which nearly every view would be empty."""
    is_fact = table.endswith(("_sales", "_returns")) or table == "inventory"
    count = _FACT_ROWS if is_fact else _DIMENSION_ROWS
    rows = {}
    for name, sql_type in columns.items():
        random = Random(name)
        if not rows and not is_fact:
            rows[name] = [str(key + 1) for key in range(count)]
        elif name.endswith(("_sk", "_number")):
            rows[name] = [str(random.randint(1, _DIMENSION_ROWS)) for _ in range(count)]
        elif constants := [each for each in _constants(name, queries) if fits(each, sql_type)]:
            rows[name] = random.choices(constants, k=count)
        else:
            rows[name] = made_up(name, sql_type, count)
    return rows


def _constants(column, queries):
    pattern = rf"\b{column}\s*(?:=|IN|BETWEEN)[\s(]*(?:cast\s*\()?(?:'([^']*)'|(-?[\d.]+))"
    return [text or number for text, number in re.findall(pattern, queries, flags=re.IGNORECASE)]
