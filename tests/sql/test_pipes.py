"""What the cases cannot state of pipe syntax: the text of a column, and its logic."""

import pytest

import lineagekit
from tests.support.sql_cases import SCHEMA


def result_of(sql):
    graph = lineagekit.from_sql(sql, "bigquery", SCHEMA)
    assert not graph.diagnostics
    return graph.datasets["result"]


def logic_of(sql):
    result = result_of(sql)
    return [column.fingerprint for column in result.columns], result.row_fingerprint


def test_each_column_has_its_own_text_and_line():
    result = result_of(
        """FROM t
        |> SET c = a - b
        |> AGGREGATE SUM(a) AS s, MAX(a) AS m
           GROUP BY b + 1 AS k, c
        |> EXTEND (FROM u -- the largest
           |> AGGREGATE MAX(e)) AS most, WITH(v AS s + 1, v * v)"""
    )
    assert [(column.expression, column.line) for column in result.columns] == [
        ("b + 1", 4),
        ("a - b", 2),
        ("SUM(a)", 3),
        ("MAX(a)", 3),
        ("(FROM u |> AGGREGATE MAX(e))", 5),
        ("(WITH(v AS s + 1, v * v))", 6),
    ]


def test_a_query_keeps_its_logic_when_it_is_written_with_pipes():
    standard = "SELECT e, SUM(b) AS s FROM t JOIN u USING (a) WHERE c > 0 AND d > 0 GROUP BY e"
    piped = "FROM t |> WHERE c > 0 |> JOIN u USING (a) |> WHERE d > 0 |> AGGREGATE SUM(b) AS s GROUP BY e"
    assert logic_of(piped) == logic_of(standard)


@pytest.mark.parametrize("other", ["LIMIT 3", "RIGHT JOIN u USING (a)", "EXTEND SUM(b) OVER () AS s"])
def test_moving_a_filter_past_a_step_that_it_bears_on_is_a_change(other):
    assert logic_of(f"FROM t |> WHERE c > 0 |> {other}") != logic_of(f"FROM t |> {other} |> WHERE c > 0")
