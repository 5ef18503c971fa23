"""A project that builds, and the ways in which a later build of it can fail to read a part."""

import json

SETTINGS = """name = "shop"
dialect = "duckdb"
service = "wh"
database = "db"
sql = ["sql/*.sql", "more/*.sql"]
polars = ["*.py"]
schemas = ["schemas.yaml"]
contracts = ["people.yaml"]
"""
STEP = """import lineagekit
@lineagekit.dataset("main.py", inputs={"t": "raw.t"})
def py(t):
    return t.select(p="x")
"""
TWO_WRITERS = "CREATE TABLE main.two AS SELECT x FROM raw.t; INSERT INTO main.two SELECT y FROM raw.t"
CHAIN = "CREATE TEMP TABLE q AS SELECT x, y FROM raw.t; CREATE TABLE main.chain AS SELECT x + y AS z FROM q"
GOOD = "CREATE TABLE main.good AS SELECT x AS g FROM raw.other"
PROJECT = {
    "lineagekit.toml": SETTINGS.replace('polars = ["*.py"]\n', ""),
    "schemas.yaml": "raw.t: {x: INT, y: INT}",
    "people.yaml": "name: people\nnamespace: raw\nschema: [{name: mail, type: string, tags: [pii]}]",
    "sql/a.sql": "CREATE TABLE main.a AS SELECT x, y + 1 AS w FROM raw.t WHERE y > 0",
    "sql/chain.sql": CHAIN,
    "sql/copy.sql": "CREATE TABLE main.copy AS SELECT * FROM main.a",
    "sql/good.sql": GOOD,
    "sql/mails.sql": "CREATE TABLE main.mails AS SELECT * FROM raw.people",
    "sql/star.sql": "CREATE TABLE main.star AS SELECT * FROM raw.t",
    "sql/two.sql": TWO_WRITERS,
    "more/late.sql": "INSERT INTO main.two SELECT x + y FROM raw.t; CREATE TABLE main.late AS SELECT 1 AS n",
}
FAILURES = {
    "a syntax error": {"sql/a.sql": PROJECT["sql/a.sql"] + " AND (("},
    "one of two statements": {"sql/two.sql": TWO_WRITERS + " WHERE (("},
    "a temporary table": {"sql/chain.sql": CHAIN.replace("raw.t;", "raw.t WHERE ((;")},
    "a quote that hides the rest": {"sql/chain.sql": CHAIN.replace("x, y", "'x, y")},
    "an unset variable": {"sql/a.sql": PROJECT["sql/a.sql"] + " LIMIT {{ n }}"},
    "a second writer's file": {"more/late.sql": "{% if %}"},
    "a file that moved and broke": {"sql/a.sql": None, "sql/b.sql": "{% if %}"},
    "a pattern that matches nothing": {"more/late.sql": None},
    "a broken schema file": {"schemas.yaml": "raw.t: {x: ["},
    "a schema that is gone": {"schemas.yaml": "raw.unused: {x: INT}"},
    "a broken contract file": {"people.yaml": "name: ["},
    "a mistyped dialect": {"lineagekit.toml": PROJECT["lineagekit.toml"].replace("duckdb", "dukdb")},
}
CHANGE = {"sql/good.sql": GOOD.replace("x AS", "y AS")}


def edit(root, files):
    """Write each file, or for None delete it."""
    for name, text in files.items():
        (root / name).unlink() if text is None else (root / name).write_text(text)


def dbt_project(compiled=("one", "two"), models=("one", "two")):
    """Models over one source. Only `compiled` have compiled SQL, and the manifest lacks their macro."""
    source = {"unique_id": "source.p.raw.t", "name": "t", "resource_type": "source", "relation_name": "raw.t"}
    nodes = {
        f"model.p.{name}": {
            "unique_id": f"model.p.{name}",
            "name": name,
            "resource_type": "model",
            "relation_name": f"main.{name}",
            "original_file_path": f"models/{name}.sql",
            "raw_code": "select {{ first_column() }} as b from {{ source('raw', 't') }}",
            "depends_on": {"nodes": ["source.p.raw.t"]},
            "compiled_code": "select a as b from raw.t" if name in compiled else None,
        }
        for name in models
    }
    metadata = {"adapter_type": "duckdb", "project_name": "shop"}
    manifest = {"metadata": metadata, "nodes": nodes, "sources": {"source.p.raw.t": source}}
    return {"lineagekit.toml": 'dbt = "manifest.json"', "manifest.json": json.dumps(manifest)}


def lineage_in(document):
    """Each column's inputs and tags, from a document as JSON."""
    return {
        (dataset["name"], column["name"]): (column["inputs"], column["tags"], column["confidence"])
        for dataset in document["datasets"]
        for column in dataset["columns"]
    }
