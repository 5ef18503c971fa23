"""What is particular to DuckDB, Postgres and Spark."""

import traceback

import duckdb
import polars as pl
import pytest

from lineagekit import LineageError
from lineagekit.quality import expect
from tests.support.servers.postgres import free_port


def statuses(checks):
    return [result.status for result in checks.evaluate().results]


def test_nan_is_found_although_parquet_statistics_leave_it_out(tmp_path):
    import pyarrow.parquet

    path = tmp_path / "prices.parquet"
    pyarrow.parquet.write_table(pl.DataFrame({"x": [1.0, float("nan"), 2.0]}).to_arrow(), path)
    for data in (duckdb.connect().read_parquet(str(path)), path):
        checks = expect(data).range("x", 0, 127, severity="drop").expr("NOT ISNAN(x)", severity="warn")
        split = checks.expr("MAX(x) < 127", type="AGGREGATE", severity="warn").split()
        assert [(result.status, result.fails_count) for result in split.report.results] == [
            ("FAIL", 1), ("FAIL", 1), ("FAIL", None),
        ]  # fmt: skip
        assert len(split.dropped.collect() if data is path else split.dropped.fetchall()) == 1


def test_duckdb_tables_by_connection_path_or_url(tmp_path):
    path = tmp_path / "shop.duckdb"
    with duckdb.connect(path) as connection:
        connection.execute(
            """CREATE SCHEMA s; CREATE TABLE s."a;b" AS SELECT uuid() AS id, 'x'::ENUM('x') AS e"""
        )
        assert statuses(expect(connection, "s.a;b").regex("id", "^[0-9a-f-]+$").values_in("e", ["y"])) == [
            "PASS",
            "FAIL",
        ]
        with pytest.raises(LineageError, match="Say which to check"):
            expect(connection).row_count(1).evaluate()
        with pytest.raises(LineageError, match="The table cannot be read"):
            expect(connection, "x; DROP TABLE y").row_count(1).evaluate()
    for location in (path, f"duckdb:///{path}"):
        assert len(expect(location, 's."a;b"').not_null("id").split().kept.fetchall()) == 1


def test_a_duckdb_relation_leaves_no_view_behind_and_writes_its_split(tmp_path):
    connection = duckdb.connect()
    numbers = connection.sql("SELECT * FROM range(10) AS t(n)")
    expect(numbers).range("n", max=6, severity="quarantine").write_split(tmp_path)
    assert connection.sql("SHOW TABLES").fetchall() == []
    assert pl.read_parquet(tmp_path / "quarantined.parquet")["n"].to_list() == [7, 8, 9]


def test_a_rule_that_the_engine_refuses_does_not_stop_the_others():
    broken = duckdb.connect().sql(
        "SELECT n, CASE WHEN n > 1 THEN error('unreadable') ELSE n END AS bad FROM range(3) t(n)"
    )
    report = expect(broken).not_null("n").not_null("bad").range("n", max=1).evaluate()
    assert [result.status for result in report.results] == ["PASS", "ERROR", "FAIL"]
    assert "unreadable" in report.results[1].message


@pytest.mark.postgres
def test_postgres_by_url_and_inside_a_transaction(postgres_url):
    import psycopg

    with psycopg.connect(postgres_url) as connection:
        connection.execute("CREATE TYPE mood AS ENUM ('sad', 'ok'); CREATE DOMAIN cents AS numeric")
        connection.execute("CREATE TABLE moods (m mood, c cents, j json, z char(3))")
        connection.execute("INSERT INTO moods VALUES ('sad', 0.125, '{}', 'a')")
        checks = expect(connection, "Public.Moods").expr("m > 'ok' AND c * 2 = 0.25 AND z = 'a'").unique("j")
        assert statuses(checks) == ["PASS", "ERROR"]
        connection.execute("INSERT INTO moods (c) VALUES ('NaN')")
    assert statuses(expect(postgres_url, "moods").row_count(min=2, max=2)) == ["PASS"]
    assert statuses(expect(postgres_url, "moods").range("c", min=0)) == ["FAIL"]
    with pytest.raises(LineageError, match="Did you mean `moods`"):
        expect(postgres_url, "modos").row_count(1).evaluate()
    with psycopg.connect(postgres_url) as connection:
        connection.execute("DROP TABLE moods; DROP TYPE mood; DROP DOMAIN cents")


@pytest.mark.postgres
@pytest.mark.parametrize("password", ["s3cret", "s3cret%zz", "s3cret@x", "s3cret/x", "s3cret?x", "s3cret x"])
def test_a_password_reaches_no_message(password):
    checks = expect(f"postgresql://me:{password}@127.0.0.1:{free_port()}/shop", "orders").row_count(1)
    with pytest.raises(LineageError, match="Postgres") as raised:
        checks.evaluate()
    assert "s3cret" not in "".join(traceback.format_exception(raised.value)) + repr(checks)


@pytest.mark.spark
def test_spark_tables_and_caches(spark):
    numbers = spark.range(10).cache()
    numbers.createOrReplaceTempView("numbers")
    assert (
        statuses(expect(numbers).unique("id")) == statuses(expect(spark, "numbers").unique("id")) == ["PASS"]
    )
    assert numbers.storageLevel.useMemory
    assert [table.name for table in spark.catalog.listTables() if "lineagekit" in table.name] == []
    spark.catalog.dropTempView("numbers")


def test_tables_on_two_duckdb_connections_are_not_mixed_up():
    ours, theirs = duckdb.connect(), duckdb.connect()
    for connection, key in ((ours, 1), (theirs, 2)):
        connection.execute(f"CREATE TABLE t AS SELECT {key} AS id")
    for other, status in [(ours.table("t"), "PASS"), (theirs.table("t"), "ERROR"), ((theirs, "t"), "ERROR")]:
        assert statuses(expect(ours, "t", others={"other": other}).foreign_key("id", "other")) == [status]
