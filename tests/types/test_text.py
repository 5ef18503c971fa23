"""The text of a type means the same by every route, and what `pull` wrote reads back as it was."""

import csv
import json

import pytest

import lineagekit
from lineagekit.model.types import DataType
from lineagekit.project.formats.pulled_schemas import PulledFile, stored_columns
from lineagekit.quality import load_contract
from lineagekit.types.properties import types_differ
from lineagekit.types.text import parse_type

DIALECTS = [
    "postgres",
    "duckdb",
    "snowflake",
    "bigquery",
    "mysql",
    "tsql",
    "spark",
    "clickhouse",
    "sqlite",
    "oracle",
    "trino",
]
MEANINGS = {
    "postgres": {
        "timestamp(6)": "timestamp",
        "timestamp(3) with time zone": "timestamp(UTC)",
        "time(3)": "time",
        "float8": "float64",
        "float4": "float32",
        "int4": "int32",
        "int8": "int64",
        "i8": "int8",
        "integer": "int32",
        "varchar(10)": "string(10)",
        "numeric(10)": "decimal(10, 0)",
        "citext": "other(CITEXT)",
        "uint8": "uint8",
        "timestamp(us, Europe/Paris)": "timestamp(us, Europe/Paris)",
        "list<int8>(3)": "list<int8>(3)",
        "map<string, list<timestamp(6)>>": "map<string, list<timestamp>>",
    },
    "snowflake": {"number(38,2)": "decimal(38, 2)", "int32": "int32", "float": "float64"},
    "bigquery": {"timestamp": "timestamp(UTC)", "timestamp(us)": "timestamp(us)"},
    "sqlserver": {"datetime2(7)": "timestamp"},
    "spark": {"map<integer,float>": "map<int32, float32>", "array<timestamp>": "list<timestamp(UTC)>"},
}
PULLED = [
    *[
        "int8",
        "int16",
        "int32",
        "int64",
        "int128",
        "uint8",
        "uint64",
        "float16",
        "float32",
        "float64",
        "decimal",
        "number",
        "string",
        "char",
    ],
    *[
        "string(10)",
        "char(3)",
        "binary",
        "binary(4)",
        "fixed_binary",
        "fixed_binary(4)",
        "categorical",
        "enum",
        "json",
        "null",
    ],
    *[
        "boolean",
        "date",
        "time",
        "timestamp",
        "timestamp(UTC)",
        "timestamp(ns)",
        "duration",
        "duration(ms)",
        "list",
        "struct",
        "map",
    ],
    *("decimal(12, 2)", 'timestamp(us, "+05:30")', "other(citext)", "list<int8>", "list<float64>(3)"),
    *("list<any>", "map<string, timestamp>", 'struct<"a, b": decimal, c: list<other(point)>>'),
]


def project_types(root, dialect, files, settings=""):
    files["lineagekit.toml"] = f'dialect = "{dialect}"\n{settings}'
    files["copy.sql"] = "CREATE TABLE copied AS SELECT * FROM raw.t"
    for name, text in files.items():
        (root / name).write_text(text)
    return types_in(lineagekit.from_project(root))


def types_in(graph):
    return [str(column.type) for column in graph.datasets["raw.t"].columns if column.name != "*"]


def by_schema_file(root, dialect, columns):
    return project_types(root, dialect, {"s.yaml": json.dumps({"raw.t": columns})}, 'schemas = ["s.yaml"]')


def by_export(root, dialect, columns):
    with (root / "s.csv").open("w", newline="") as file:
        header = ("table_schema", "table_name", "column_name", "data_type")
        csv.writer(file).writerows([header, *(("raw", "t", *column) for column in columns.items())])
    return project_types(root, dialect, {}, 'schemas = ["s.csv"]')


def by_settings(root, dialect, columns):
    lines = [f'{name} = "{text}"' for name, text in columns.items()]
    return project_types(root, dialect, {}, "\n".join(['[datasets."raw.t".columns]', *lines]))


def by_argument(root, dialect, columns):
    return types_in(lineagekit.from_sql("SELECT * FROM raw.t", dialect, schema={"raw.t": columns}))


def by_dbt(root, dialect, columns):
    source = {"unique_id": "source.p.raw.t", "resource_type": "source", "name": "t", "schema": "raw"}
    manifest = {"metadata": {"adapter_type": dialect}, "nodes": {}, "sources": {"source.p.raw.t": source}}
    listed = {
        name: {"name": name, "type": text, "index": index}
        for index, (name, text) in enumerate(columns.items())
    }
    catalog = {"nodes": {}, "sources": {"source.p.raw.t": {"columns": listed}}}
    files = {"manifest.json": json.dumps(manifest), "catalog.json": json.dumps(catalog)}
    return project_types(root, dialect, files, 'dbt = "manifest.json"')


@pytest.mark.parametrize("route", [by_schema_file, by_export, by_settings, by_argument, by_dbt])
@pytest.mark.parametrize("case", [str, str.lower, str.upper])
@pytest.mark.parametrize("dialect", MEANINGS)
def test_a_text_has_one_meaning(tmp_path, dialect, case, route):
    columns = {f"c{index}": case(text) for index, text in enumerate(MEANINGS[dialect])}
    assert route(tmp_path, dialect, columns) == list(MEANINGS[dialect].values())


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("struct<Id:int,at:timestamp(6)>", "struct<Id: int32, at: timestamp(UTC)>"),
        ("STRUCT<Id: UINT8, b: VARCHAR(3)>", "struct<Id: uint8, b: string(3)>"),
        ("struct<`a b`:int>", 'struct<"a b": int32>'),
        ("struct<a: int NOT NULL>", "struct<a: int32>"),
        ("any", "None"),
    ],
)
def test_members_keep_their_names_in_either_spelling(text, meaning):
    assert str(parse_type(text, "spark")) == meaning


@pytest.mark.parametrize("text", ["list<" * 500 + "int" + ">" * 500, "array<int64>(3)", "no such type"])
def test_text_that_is_no_type_is_kept(text):
    assert parse_type(text) == DataType("other", names=(text.upper(),))


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("timestamp(6)", "timestamp"),
        ("NUMBER(38,2)", "decimal(38, 2)"),
        ("float8", "float64"),
        ("INT8", "int8"),
        ("list<time(3)>", "list<time>"),
    ],
)
def test_a_short_contract_reads_sql_that_looks_like_our_spelling(text, meaning):
    [field] = load_contract({"name": "t", "schema": {"a": text}}).terms.fields
    assert str(field.type) == meaning


@pytest.mark.parametrize("name", ["pulled.yaml", "pulled.json"])
@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_pulled_file_reads_back_the_same(tmp_path, dialect, name):
    columns = stored_columns({f"c{index}": DataType.parse(text) for index, text in enumerate(PULLED)})
    text = PulledFile(tmp_path / name).text_with({"raw.t": columns | {"older": "TINYINT"}})
    assert project_types(tmp_path, dialect, {name: text}, f'schemas = ["{name}"]') == [*PULLED, "int8"]


@pytest.mark.parametrize("text", ["integer", "float", "number", "char", "decimal(10)", "list<integer>"])
def test_a_document_that_stored_the_text_as_it_was_shows_no_change(text):
    assert not types_differ(DataType.parse(text), parse_type(text, "postgres"))


@pytest.mark.parametrize(
    ("old", "new", "differ"),
    [
        ("other(citext)", "other(CITEXT)", False),
        ("other(citext)", "other(point)", True),
        ("list<int32>", "list<int64>", True),
        ("struct<a: int32>", "struct<b: int32>", True),
        ("decimal(10)", "decimal(10, 2)", True),
        ("char(3)", "string(3)", True),
    ],
)
def test_which_types_differ(old, new, differ):
    assert types_differ(DataType.parse(old), DataType.parse(new)) is differ
