"""The reader's arguments, its diagnostics, and bad input."""

import json
import pickle
import random
from pathlib import Path

import pytest

import lineagekit
from benchmarks.sql import SHAPES
from lineagekit.model.build.builder import GraphBuilder
from lineagekit.model.build.values import NO_ROWS
from lineagekit.sql.reader import outline_sql, read_query
from lineagekit.sql.state.script import SqlScript
from lineagekit.sql.statements import dispatch
from tests.support.sql_cases import SCHEMA, lineage_of, load_cases


def test_an_unknown_dialect_names_the_nearest():
    with pytest.raises(lineagekit.LineageError, match="Did you mean `snowflake`"):
        lineagekit.from_sql("SELECT 1", "snowflak")


def test_dialects_have_common_spellings():
    assert lineagekit.from_sql("SELECT TOP 1 a FROM t", "SQL Server").steps[0].dialect == "tsql"


def test_a_schema_may_nest_and_leave_out_types():
    graph = lineagekit.from_sql(
        "SELECT * FROM t, raw.u", schema={"db": {"raw": {"t": ["A"], "u": {"b": None}}}}
    )
    assert lineage_of(graph) == {"result": "a = db.raw.t.a; b = db.raw.u.b |"}


def test_a_result_is_not_confused_with_a_table_of_its_name():
    assert lineage_of(lineagekit.from_sql("SELECT a FROM t", target="t")) == {"t_result": "a = t.a |"}


def test_diagnostics_have_the_line_of_the_mistake_even_in_a_quoted_body():
    sql = "SELECT 1 +;\r\nDO $$\r\nBEGIN\r\n INSERT INTO dst\r\n SELECT a,\r\n bb FROM t;\r\nEND $$"
    graph = lineagekit.from_sql("\ufeff" + sql, "postgres", SCHEMA)
    assert [(d.code, d.line, d.dataset) for d in graph.diagnostics] == [
        ("syntax-error", 1, "result"),
        ("unknown-column", 6, "dst"),
    ]
    assert "Did you mean `b`?" in graph.diagnostics[1].message


def test_a_query_can_be_read_without_being_stored():
    builder = GraphBuilder()
    relation = read_query("SELECT a + 1 AS k\nFROM t", "postgres", builder, "job.py", 7)
    assert [(name, value.line, [*value.inputs]) for name, value in relation.columns] == [
        ("k", 7, [("t", "a", "transformation", None)])
    ]
    assert builder.finish().datasets == {}


def test_an_outline_leaves_out_ctes_and_temporary_tables():
    sql = """USE db; CREATE TEMP TABLE w AS SELECT EXTRACT(DAY FROM a) FROM t;
        INSERT INTO dst WITH u AS (SELECT * FROM u), k AS (SELECT * FROM w) SELECT * FROM k, u, 'f.csv'"""
    outline = outline_sql(SqlScript(sql, "duckdb", "a.sql", "a"))
    spelt = [
        [name if isinstance(name, str) else ".".join(part.text for part in name) for name in names]
        for names in (outline.reads, outline.writes, outline.creates, outline.temporaries)
    ]
    assert spelt == [["db.t", "db.u", "f.csv"], ["db.dst"], [], ["w"]]


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        (
            "redshift",
            "COPY dst FROM 's3://b/x' CREDENTIALS 'aws_access_key_id=a;aws_secret_access_key=hunter2'",
        ),
        ("snowflake", "COPY INTO dst FROM 's3://b/x' CREDENTIALS = (AWS_SECRET_KEY = 'hunter2')"),
        (
            "duckdb",
            "SELECT a, 'postgres://me:hunter2@h/db' AS k FROM read_csv('https://h/x.csv?sig=hunter2')",
        ),
        ("postgres", "SELECT k FROM dblink('host=h password=hunter2', 'SELECT 1') AS r (k INT)"),
        ("clickhouse", "SELECT k FROM mysql('h:3306', 'db', 't', 'me', 'hunter2')"),
        ("postgres", "INSERT INTO dst SELECT 1 2 PASSWORD 'hunter2'"),
    ],
)
def test_secrets_reach_no_output(dialect, sql, caplog):
    graph = lineagekit.from_sql(sql, dialect, SCHEMA)
    assert graph.steps
    assert "hunter2" not in graph.to_document().model_dump_json() + caplog.text


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT " + "(" * 20_000 + "a" + ")" * 20_000 + " FROM t",
        "SELECT " + "NOT " * 20_000 + "a FROM t",
        "SELECT " + "CASE WHEN a THEN " * 5_000 + "a" + " END" * 5_000 + " FROM t",
        "SELECT a" + "[1]" * 5_000 + "::INT" * 5_000 + " FROM t",
        "BEGIN " * 5_000 + "SELECT a FROM t",
        " " * 20_000_001,
    ],
    ids=["brackets", "prefixes", "cases", "suffixes", "blocks", "size"],
)
def test_sql_past_a_limit_is_refused(sql):
    assert [d.code for d in lineagekit.from_sql(sql, "duckdb", SCHEMA).diagnostics] == ["too-complex"]


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_long_chains_are_not_nesting(shape):
    sql, schema = shape()
    graph = lineagekit.from_sql(sql, "duckdb", schema)
    assert graph.diagnostics == []
    assert all(column.inputs for column in graph.datasets["result"].columns)


def test_a_long_sum():
    graph = lineagekit.from_sql("SELECT " + "a + " * 5_000 + "b AS s FROM t", "duckdb", SCHEMA)
    assert lineage_of(graph) == {"result": "s = t.a t.b |"}


def test_damaged_sql_gives_diagnostics_and_never_an_exception():
    chance, cases = random.Random(1), list(load_cases(Path(__file__).with_name("cases")))
    refused = 0
    for case in cases * 2:
        words = case.sql.split(" ")
        start = chance.randrange(len(words))
        words[start : start + chance.randrange(4)] = chance.sample(words, chance.randrange(2))
        sql = " ".join(words[: chance.choice([None, None, start + 1])])
        outline_sql(SqlScript(sql, case.dialect, None, "result"))
        refused += bool(lineagekit.from_sql(sql, case.dialect, SCHEMA).to_document().diagnostics)
    assert refused > len(cases) / 2


def test_a_function_is_followed_from_another_file(tmp_path):
    (tmp_path / "a.sql").write_text("CREATE TABLE paid AS SELECT fx.rate(currency) AS rate FROM orders")
    (tmp_path / "b.sql").write_text(
        "CREATE FUNCTION fx.rate(wanted text) RETURNS numeric LANGUAGE sql "
        "AS $$ SELECT rate FROM rates WHERE code = wanted $$"
    )
    (tmp_path / "lineagekit.toml").write_text('dialect = "postgres"')
    graph = lineagekit.from_project(tmp_path)
    paid = graph.datasets["paid"]
    assert {edge[:2] for edge in paid.column("rate").inputs} == {("orders", "currency"), ("rates", "rate")}
    assert [edge[:2] for edge in paid.row_inputs] == [("rates", "code")]
    assert set(graph.datasets) == {"orders", "paid", "rates"}


def test_a_table_with_a_generated_column_is_still_a_source():
    graph = lineagekit.from_sql(
        "CREATE TABLE g (k INT, twice INT GENERATED ALWAYS AS (k * 2) STORED)", "postgres"
    )
    table = graph.datasets["g"]
    assert (table.is_source, table.column("twice").expression) == (True, "k * 2")
    assert graph.downstream("g.k") == [graph.find("g.twice")]


def test_a_graph_can_be_pickled_before_its_first_use():
    graph = lineagekit.from_sql("SELECT a + 1 AS b FROM t", schema={"t": {"a": "INT"}})
    assert pickle.loads(pickle.dumps(graph)).upstream("result.b") == [("t", "a")]


def test_members_put_into_an_unknown_struct_are_read_once_however_deep():
    nest = "struct_insert(" * 25 + "s" + "".join(f", q{number} := b)" for number in range(25))
    graph = lineagekit.from_sql(f"SELECT {nest} AS v FROM t", "duckdb")
    assert graph.upstream("result.v") == [("t", "b"), ("t", "s")]


def project_with(folder, schema, sql):
    (folder / "schemas.yaml").write_text(json.dumps(schema))
    (folder / "result.sql").write_text(sql)
    (folder / "lineagekit.toml").write_text('schemas = ["schemas.yaml"]')
    return lineagekit.from_project(folder)


def test_a_schema_means_the_same_in_a_file(tmp_path):
    schema, sql = {"db": {"raw": {"t": ["a"]}, "raw.u": {"b": None, "c": "INT"}}}, "SELECT * FROM t, u"
    expected = {"result": "a = db.raw.t.a; b = db.raw.u.b; c = db.raw.u.c |"}
    assert lineage_of(lineagekit.from_sql(sql, schema=schema)) == expected
    assert lineage_of(project_with(tmp_path, schema, sql)) == expected


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        (["t"], "must map tables to their columns"),
        ({"t": "INT"}, "must map tables to their columns"),
        ({"t": [["a"]]}, "must map tables to their columns"),
        ({"a": {"b": {"c": {"d": {"t": {"a": "INT"}}}}}}, "must map tables to their columns"),
        ({"t": {"a": "INT", "b": ["INT"]}}, "type must be text"),
        ({"t": {"a": 5}}, "type must be text"),
    ],
)
def test_what_is_not_a_schema_is_refused(schema, message):
    with pytest.raises(lineagekit.LineageError, match=message):
        lineagekit.from_sql("SELECT a FROM t", schema=schema)


def test_the_dry_runs_of_a_loop_leave_no_trace():
    sql = """DO $$ DECLARE x INT; y INT; BEGIN LOOP
        INSERT INTO dst (k) SELECT y FROM w;
        CREATE TEMP TABLE w AS SELECT 1 AS one;
        SELECT b FROM t;
        y := x;
        SELECT a INTO x FROM t;
    END LOOP; END $$"""
    graph = lineagekit.from_sql(sql, "postgres", {"t": ["a", "b"], "w": ["c"], "dst": ["k"]})
    assert [(step.reads, step.writes) for step in graph.steps] == [
        (("t", "w"), ("dst",)),
        ((), ("w@script",)),
        (("t",), ("result",)),
    ]
    assert graph.upstream("dst.k") == [("t", "a")]


def test_a_statement_is_added_with_one_function_and_one_entry(monkeypatch):
    def read_truncate(span, session):
        for table in session.parse(span).expressions:
            entry, _ = session.table(session.table_name(table))
            session.write(entry, [], NO_ROWS)

    assert not lineagekit.from_sql("TRUNCATE TABLE t", "postgres").steps
    monkeypatch.setitem(dispatch.BY_FIRST_WORDS, "TRUNCATE TABLE", read_truncate)
    graph = lineagekit.from_sql("TRUNCATE TABLE t", "postgres")
    assert [(step.sql, step.writes) for step in graph.steps] == [("TRUNCATE TABLE t", ("t",))]
