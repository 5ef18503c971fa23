"""The promise, on generated SQL: no column changes an output unless the graph says that it can."""

import pytest

from lineagekit.project.loading import load
from tests.support.generated.random_sql import random_statement
from tests.support.promise import TABLES, assert_promise_holds, ddl, removed_and_caught, seeds


def built(project, sql):
    tables = "".join(map(ddl, [*TABLES, "target"]))
    return load([str(project({"tables.sql": tables, "result.sql": sql}))], "duckdb")


@pytest.mark.parametrize("seed", seeds(range(2, 5)))
def test_generated_sql_keeps_the_promise(project, seed):
    sql = random_statement(seed)
    assert_promise_holds(built(project, sql), sql)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(1000, 1008))
def test_more_generated_sql_keeps_the_promise(project, seed):
    test_generated_sql_keeps_the_promise(project, seed)


@pytest.mark.slow
def test_the_property_can_fail(project):
    removed, caught = removed_and_caught(built(project, ";\n".join(map(random_statement, range(2, 6)))))
    assert len(removed) > 3
    assert caught == removed
