"""The scalar casts of rule text, on the real engines, each in a session far from UTC."""

import subprocess
import sys

import pytest

from lineagekit.engines.sql.casts import cast_text
from lineagekit.engines.sql.dialects.duckdb import DUCKDB
from lineagekit.engines.sql.dialects.postgres import POSTGRES
from lineagekit.model.types import DATE, INT64, STRING
from lineagekit.types.errors import CastError
from tests.support.cast_cases import SCALARS, TIMES, comparable
from tests.support.tiers import need_module

cases = pytest.mark.parametrize("case", SCALARS + TIMES, ids=lambda case: case.id)


def query(case, dialect):
    literals = ("NULL" if value is None else dialect.literal(str(value)) for value in case.values)
    rows = ", ".join(f"({row}, {dialect.cast(text, case.source)})" for row, text in enumerate(literals))
    cast = cast_text("v", case.source, case.target, dialect, case.format)
    return f"SELECT {cast} AS v FROM (VALUES {rows}) AS t(i, v) ORDER BY i"


@pytest.fixture(scope="module")
def duckdb():
    need_module("duckdb")
    import duckdb

    with duckdb.connect() as connection:
        yield connection.execute("SET TimeZone = 'America/Los_Angeles'")


@pytest.fixture(scope="module")
def postgres(postgres_url):
    import psycopg

    with psycopg.connect(postgres_url, autocommit=True) as connection:
        connection.execute("SET TimeZone = 'America/Los_Angeles'")
        yield connection


@cases
def test_duckdb(case, duckdb):
    assert comparable(duckdb.sql(query(case, DUCKDB)).to_arrow_table()["v"].to_pylist()) == case.expected


@pytest.mark.postgres
@cases
def test_postgres(case, postgres):
    assert comparable([value for (value,) in postgres.execute(query(case, POSTGRES))]) == case.expected


@pytest.mark.postgres
@pytest.mark.parametrize("target", [INT64, DATE])
def test_a_bad_constant_is_null_on_postgres(target, postgres):
    cast = cast_text("'2023-02-30'", STRING, target, POSTGRES)
    assert postgres.execute(f"SELECT {cast}").fetchall() == [(None,)]


def test_a_pair_with_no_meaning_is_refused():
    with pytest.raises(CastError, match="no cast from date to int64"):
        cast_text("day", DATE, INT64, DUCKDB)


def test_a_dialect_is_imported_without_its_driver():
    modules = ", ".join(f"lineagekit.engines.sql.dialects.{name}" for name in ("duckdb", "postgres", "spark"))
    code = f"import sys, {modules}; print({{'duckdb', 'psycopg', 'pyspark'}} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
