"""`check --run` judges the rows that the warehouse would hold, or lists the dataset as not run."""

import json

import pytest

from tests.support.tiers import need_module

SOURCES = """contracts = "*.yaml"
[datasets.src]
uri = "src.csv"
columns = {a = "INT"}
[datasets.t]
uri = "t.csv"
"""
FILL = "INSERT INTO t (a) SELECT a FROM src;"
MERGE = "MERGE INTO t USING src ON t.a = src.a WHEN NOT MATCHED THEN INSERT (a) VALUES (src.a);"


@pytest.fixture
def outcome(cli, project):
    """The value of an aggregate over a table after the script, or why there is none."""
    need_module("duckdb")

    def run(dialect, sql, aggregate="SUM(a)", table="t"):
        rule = f"{{kind: sql, query: 'SELECT {aggregate} FROM {{object}}', must: {{'==': 0}}}}"
        files = {
            "lineagekit.toml": f'dialect = "{dialect}"\n{SOURCES}',
            "src.csv": "a\n1\n2\n",
            "t.csv": "a\n10\n",
            "script.sql": sql,
            "t.yaml": f"name: {table}\nchecks: [{rule}]",
        }
        report = json.loads(cli("check", project(files), "--run", "--format", "json").out)
        [found] = report["datasets"]
        return found["not_run"].get("sql") or found["results"][0]["observed"]

    return run


@pytest.mark.parametrize(
    ("dialect", "sql", "total"),
    [
        ("postgres", f"{FILL} {FILL}", 6),
        ("postgres", f"{FILL} TRUNCATE t; {FILL}", 3),
        ("postgres", MERGE, 13),
        ("postgres", f"CREATE TABLE IF NOT EXISTS t (a INT); TRUNCATE TABLE t; {MERGE}", 3),
        ("postgres", f"DROP TABLE IF EXISTS t; CREATE TABLE t (a INT); {MERGE}", 3),
        ("postgres", f"CREATE TABLE IF NOT EXISTS t (a INT); {MERGE}", 13),
        ("postgres", f"BEGIN; {FILL} COMMIT; TRUNCATE src;", 3),
        ("postgres", "CREATE TABLE n AS SELECT a FROM src; DROP TABLE t; ALTER TABLE n RENAME TO t", 3),
        ("tsql", "IF OBJECT_ID('t') IS NOT NULL DROP TABLE t; SELECT a INTO t FROM src", 3),
        ("tsql", f"CREATE PROCEDURE p AS BEGIN TRY {FILL} END TRY BEGIN CATCH ROLLBACK; END CATCH", 3),
    ],
)
def test_what_is_computed(outcome, dialect, sql, total):
    assert outcome(dialect, sql) == total


@pytest.mark.parametrize(
    ("dialect", "sql", "reason"),
    [
        ("tsql", f"{FILL} IF 1 = 0 DELETE FROM t WHERE a = 1;", "control flow"),
        ("tsql", f"WHILE 1 = 0 BEGIN {FILL} END", "control flow"),
        ("tsql", f"IF 1 = 1 RETURN; {FILL}", "control flow"),
        ("tsql", f"CREATE TRIGGER x ON src AFTER DELETE AS BEGIN {FILL} END", "control flow"),
        ("postgres", f"DO $$ BEGIN\nIF false THEN {FILL} END IF; END $$", "script.sql:2 was not run"),
        ("tsql", f"{FILL} IF 1 = 0 TRUNCATE TABLE t;", "TRUNCATE at script.sql:1 is not followed"),
        ("postgres", f"TRUNCATE t; {MERGE}", "its columns are not known"),
        ("duckdb", "CREATE TABLE t AS SELECT LENGTH(encrypt(a, 'hunter2')) AS a FROM src", "holds a secret"),
        ("postgres", f"BEGIN; {FILL} ROLLBACK;", "ROLLBACK at script.sql:1 is not followed"),
        ("postgres", f"{FILL} ALTER TABLE t ADD b INT DEFAULT 1", "ALTER at script.sql:1 is not followed"),
    ],
)
def test_what_is_not(outcome, dialect, sql, reason):
    assert reason in outcome(dialect, sql)


TABLE = "CREATE TABLE t (id SERIAL, a INT, b INT NOT NULL DEFAULT 5, c INT);"


@pytest.mark.parametrize("fill", [FILL, MERGE])
def test_a_constant_default_is_applied(outcome, fill):
    assert outcome("postgres", TABLE + fill, "SUM(b) + COUNT(c)") == 10


@pytest.mark.parametrize(
    ("sql", "aggregate", "table"),
    [
        (TABLE + FILL, "SUM(id)", "t"),
        (f"{TABLE} ALTER TABLE t ALTER c SET DEFAULT 1; {FILL}", "SUM(c)", "t"),
        (f"{TABLE} {FILL} CREATE TABLE u AS SELECT a FROM t WHERE id > 0", "SUM(a)", "u"),
    ],
)
def test_any_other_default_keeps_its_readers_from_running(outcome, sql, aggregate, table):
    assert "default is not known locally" in outcome("postgres", sql, aggregate, table)


def test_but_not_the_readers_of_other_columns(outcome):
    assert outcome("postgres", f"{TABLE} {FILL} CREATE TABLE u AS SELECT a * b AS a FROM t", table="u") == 15
