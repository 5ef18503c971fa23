"""A slip is an error, SQL that may be valid is not blamed, and nothing that moves data is passed over."""

import pytest

import lineagekit
from tests.support.sql_cases import SCHEMA


def findings(sql, dialect):
    return lineagekit.from_sql(sql, dialect, SCHEMA).diagnostics


@pytest.mark.parametrize("dialect", ["postgres", "snowflake", "tsql", "mysql", "oracle", "bigquery", "spark"])
@pytest.mark.parametrize(
    "sql",
    [
        "SELEC a FROM t",
        "SELECT a FORM t",
        "SELECT a FROM t WHER b > 0",
        "SELECT t.a t.b FROM t",
        "SELECT coalesce(a b) FROM t",
        "SELECT (a + b FROM t",
        "INSRT INTO dst SELECT a, b FROM t",
        "UPDATE dst SET x = 1 y = 2",
        "CREATE VIEW v AS SELECT t.a t.b FROM t",
        "CREATE VIEW v AS SELECT a FORM t",
        "CREATE VIEW v AS SELEC a FROM t",
        "CREATE TABLE v AS SELECT a + b) FROM t",
        "CREATE TABLE v (a INT b INT)",
        "CREATE TABLE v (a INT, b INT",
        "CREATE TABEL v (a INT)",
    ],
)
def test_a_slip_is_an_error(sql, dialect):
    assert ("syntax-error", "error") in [(found.code, found.severity) for found in findings(sql, dialect)]


@pytest.mark.parametrize(
    ("sql", "cause", "line"),
    [
        ("SELEC a FROM t", "`SELEC` does not start a statement. Did you mean `SELECT`? Correct the SQL", 1),
        ("SELECT a,\n (b + c\nFROM t", "A bracket is never closed. Correct the SQL", 2),
    ],
)
def test_a_plain_mistake_is_called_one(sql, cause, line):
    [found] = findings(sql, "postgres")
    assert (found.message[: len(cause)], found.line) == (cause, line)


def test_what_may_be_valid_is_not_blamed():
    [found] = findings("SELECT a FROM t SHUFFLED TWICE", "postgres")
    assert "either a slip or SQL that lineagekit does not know" in found.message
    assert "Correct" not in found.message


def test_a_keyword_that_may_be_misspelt_is_offered():
    [found] = findings("SELECT a FORM t", "postgres")
    assert "Did you mean `FROM`?" in found.message


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("bigquery", "CREATE MODEL m OPTIONS (model_type = 'kmeans') AS (SELECT a FROM t)"),
        ("clickhouse", "OPTIMIZE TABLE t DEDUPLICATE BY a"),
        ("clickhouse", "ATTACH TABLE v FROM 'rows' (a Int32) ENGINE = File(CSV)"),
        ("duckdb", "EXPORT DATABASE 'out'"),
        ("duckdb", "COPY FROM DATABASE one TO two"),
        ("hive", "IMPORT TABLE t FROM '/exports/t'"),
        ("mysql", "LOAD XML INFILE 'in.xml' INTO TABLE t"),
        ("mysql", "ALTER EVENT nightly DO DELETE FROM t"),
        ("oracle", "FLASHBACK TABLE t TO SCN 1"),
        ("oracle", "COPY FROM me/word@far INSERT dst USING SELECT a, b FROM t"),
        ("postgres", "CREATE SUBSCRIPTION s CONNECTION 'dbname=far' PUBLICATION p"),
        ("postgres", "CREATE DATABASE two TEMPLATE one"),
        ("postgres", "COMMIT\nINSERT INTO dst SELECT a, b FROM t"),
        ("snowflake", "CREATE SEMANTIC VIEW v TABLES (t PRIMARY KEY (a)) METRICS (t.total AS SUM(b))"),
        ("snowflake", "ALTER TASK nightly MODIFY AS INSERT INTO dst SELECT a, b FROM t"),
        ("snowflake", "UNDROP TABLE t"),
        ("clickhouse", "ALTER TABLE v MODIFY QUERY SELECT a FROM t"),
        ("snowflake", "GET @landing file:///tmp/out"),
        ("spark", "RESTORE TABLE t TO VERSION AS OF 1"),
        ("sqlite", "VACUUM INTO 'copy.db'"),
        ("tsql", "RESTORE DATABASE shop FROM DISK = 'shop.bak'"),
        ("tsql", "CREATE PROCEDURE p AS EXTERNAL NAME tools.Loader.Run"),
    ],
)
def test_a_statement_that_moves_data_is_reported(dialect, sql):
    assert {(found.code, found.severity) for found in findings(sql, dialect)} == {
        ("unsupported-sql", "warning")
    }


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("mysql", "CHECK TABLE t FOR UPGRADE; REPAIR TABLE t; PURGE BINARY LOGS TO 'log.1'"),
        ("oracle", "CREATE MATERIALIZED VIEW LOG ON t WITH ROWID; AUDIT SELECT ON t"),
        ("oracle", "ALTER TABLE t ADD (CONSTRAINT k UNIQUE (a) ENABLE NOVALIDATE)"),
        (
            "postgres",
            "REASSIGN OWNED BY one TO two; REVOKE SELECT, DELETE ON t FROM one; LOAD 'auto_explain'",
        ),
        (
            "postgres",
            "CREATE POLICY p ON t FOR SELECT USING (a IN (SELECT a FROM u)); EXPLAIN SELECT a FROM t",
        ),
        (
            "postgres",
            "CREATE DATABASE two TEMPLATE template0; ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO one",
        ),
        (
            "snowflake",
            "ALTER TABLE t MODIFY COLUMN a SET MASKING POLICY p; CREATE NETWORK RULE r TYPE = IPV4",
        ),
        ("spark", "CLEAR CACHE; ALTER TABLE t PARTITION (a = 1) RENAME TO PARTITION (a = 2)"),
        ("tsql", "RECONFIGURE WITH OVERRIDE GRANT ADMINISTER BULK OPERATIONS TO one"),
    ],
)
def test_housekeeping_needs_no_word(dialect, sql):
    assert not findings(sql, dialect)


@pytest.mark.parametrize(
    ("dialect", "definition", "use"),
    [
        ("postgres", "\\set api_token hunter2", ":'api_token'"),
        ("oracle", "DEFINE db_password = \"'hunter2'\"", "&db_password"),
        ("tsql", ':setvar Password "hunter2"', "'$(Password)'"),
    ],
)
def test_a_secret_in_a_variable_is_not_put_into_stored_sql(dialect, definition, use):
    graph = lineagekit.from_sql(f"{definition}\nSELECT a FROM t WHERE b = {use}", dialect, SCHEMA)
    assert graph.upstream("result.a") == [lineagekit.Node("t", "a")]
    assert "hunter2" not in graph.to_document().model_dump_json()


def test_what_follows_a_command_keeps_its_line():
    sql = "COLUMN a -\n FORMAT a9\nPROMPT go\nSELECT a,\n missing FROM t;"
    assert [(found.code, found.line) for found in findings(sql, "oracle")] == [("unknown-column", 5)]


@pytest.mark.parametrize(
    ("dialect", "old", "new"),
    [
        ("oracle", "a MULTISET UNION b", "a MULTISET EXCEPT b"),
        ("postgres", "a <@ box '(0,0,1,1)'", "a <@ polygon '(0,0,1,1)'"),
    ],
)
def test_words_that_the_parser_is_not_given_still_count_as_logic(dialect, old, new):
    before, after = (
        lineagekit.from_sql(f"SELECT {item} FROM t", dialect, SCHEMA).to_document() for item in (old, new)
    )
    assert lineagekit.diff_documents(before, after).changes
    assert not lineagekit.diff_documents(before, before).changes
