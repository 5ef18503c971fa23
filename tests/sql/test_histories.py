"""Random histories, against the databases that ran them."""

from contextlib import contextmanager

import duckdb
import pytest

import lineagekit
from tests.support.generated.random_histories import SOURCES, RandomHistory

SEEDS = range(12)


@contextmanager
def duckdb_run(request):
    with duckdb.connect() as connection:

        def run(sql):
            try:
                return connection.execute(sql).fetchall()
            except duckdb.Error:
                return None

        yield run


@contextmanager
def postgres_run(request):
    url = request.getfixturevalue("postgres_url")
    import psycopg

    with psycopg.connect(url, autocommit=True) as connection:

        def run(sql):
            try:
                cursor = connection.execute(sql)
            except psycopg.Error:
                return None
            return cursor.fetchall() if cursor.description else []

        run("CREATE SCHEMA history; SET search_path = history")
        yield run
        run("DROP SCHEMA history CASCADE")


def sources_of(graph, table, column):
    return {node.column for node in graph.upstream(f"{table}.{column}") if node.dataset in SOURCES}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("dialect", "database"),
    [("duckdb", duckdb_run), pytest.param("postgres", postgres_run, marks=pytest.mark.postgres)],
)
def test_the_same_tables_and_columns_and_no_edge_missed(request, project, dialect, database, seed):
    with database(request) as run:
        history = RandomHistory(seed, run)
        history.grow(30, updates=seed % 2)
        tables = history.tables()
        held = {
            (table, column): history.sources_in(table, column)
            for table in tables.keys() - SOURCES.keys()
            for column in tables[table]
        }
    script = ";\n".join(history.statements)
    folder = project({f"V{number}__step.sql": sql for number, sql in enumerate(history.statements, 1)})
    migrated = lineagekit.from_project(folder, dialect=dialect)
    assert {
        name for name, found in migrated.datasets.items() if found.columns_complete and "@" not in name
    } == tables.keys(), script
    for graph in (migrated, lineagekit.from_sql(script, dialect)):
        assert [found for found in graph.diagnostics if found.severity == "error"] == [], script
        assert {
            table: [column.name for column in graph.datasets[table].columns] for table in tables
        } == tables, script
        for (table, column), sources in held.items():
            assert (sources or set()) <= sources_of(graph, table, column), (table, column, script)
