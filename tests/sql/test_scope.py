"""`Scope.column` has a short way beside the general one, and the two must never disagree."""

from operator import attrgetter
from pathlib import Path

import pytest

import lineagekit
from lineagekit.sql.query.scope import Scope
from tests.support.sql_cases import SCHEMA, load_cases

CASES = list(load_cases(Path(__file__).with_name("cases")))


def document(sql, dialect):
    return lineagekit.from_sql(sql, dialect, SCHEMA).to_document().model_dump()


@pytest.mark.parametrize("case", CASES, ids=attrgetter("id"))
def test_the_general_way_to_a_column_gives_the_same_document(case, monkeypatch):
    with_short_way = document(case.sql, case.dialect)
    monkeypatch.setattr(Scope, "_listed_column", lambda scope, node: None)
    assert document(case.sql, case.dialect) == with_short_way


def test_listed_columns_take_the_short_way(monkeypatch):
    """Otherwise the test above would compare the general way with itself."""
    monkeypatch.delattr(Scope, "_column_by_path")
    graph = lineagekit.from_sql("SELECT b, u.d FROM t JOIN u ON t.a = u.a", "duckdb", SCHEMA)
    assert graph.diagnostics == []
    assert [column.name for column in graph.to_document().datasets[0].columns] == ["b", "d"]
