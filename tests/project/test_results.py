"""Reading a file gives a value, which can stand for reading it again."""

import pickle

from lineagekit.model.build.builder import GraphBuilder
from lineagekit.model.build.catalog import Field
from lineagekit.model.build.results import Recorder
from lineagekit.sql.reader import SqlScript, read_sql
from tests.support.split_cases import SAMPLES, all_cases, settings_of
from tests.support.task_results import assert_pickled_results_give_the_same


def test_the_results_of_a_sample_can_be_kept():
    assert_pickled_results_give_the_same(SAMPLES / "shop")


def test_the_results_of_the_sql_cases_can_be_kept(project):
    for number, case in enumerate(all_cases()):
        root = project(settings_of(case) | {"result.sql": case.sql}, f"case{number}")
        assert_pickled_results_give_the_same(root)


def builder_with(**tables):
    builder = GraphBuilder()
    builder.catalog.add_schemas(tables, lambda name: [Field(column) for column in tables[name].split()])
    return builder


def read(sql, builder):
    recorder = Recorder(builder)
    with recorder.recording():
        read_sql(SqlScript(sql, "duckdb", "a.sql", "result"), builder)
    return pickle.loads(pickle.dumps(recorder.result()))


def test_a_result_holds_while_the_schemas_that_it_read_do():
    result = read(
        "CREATE TABLE out AS SELECT * FROM t; ALTER TABLE t ADD c INT", builder_with(t="a b", u="x")
    )
    assert result.holds(builder_with(t="a b", u="x y"))
    assert not result.holds(builder_with(t="a b c", u="x"))
    assert not result.holds(builder_with(u="x"))


def test_a_result_notices_a_table_that_was_absent():
    result = read("SELECT * FROM orders", builder_with())
    assert result.holds(builder_with(other="x"))
    assert not result.holds(builder_with(**{"raw.orders": "id"}))


def test_a_result_notices_a_function_that_was_absent():
    result = read("SELECT pick(a, b) AS x FROM t", builder_with(t="a b"))
    builder = builder_with(t="a b")
    read("CREATE MACRO unrelated(x) AS x", builder)
    assert result.holds(builder)
    read("CREATE MACRO pick(x, y) AS (SELECT MAX(a) FROM t)", builder)
    assert not result.holds(builder)


def test_a_result_has_its_diagnostics():
    result = read("GRUMBLE (", builder_with())
    builder = builder_with()
    result.apply(builder)
    assert [found.code for found in result.diagnostics] == ["syntax-error"]
    assert builder.finish().diagnostics == list(result.diagnostics)
