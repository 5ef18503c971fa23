import posixpath
from operator import attrgetter
from pathlib import Path

import pytest
import sqlglot

import lineagekit
from lineagekit.model.names import spell_name
from lineagekit.sql.reader import outline_sql
from lineagekit.sql.state.script import SqlScript
from tests.support.sql_cases import SCHEMA, details_of, lineage_of, load_cases

CASES = list(load_cases(Path(__file__).with_name("cases")))
IS_OLD = int(sqlglot.__version__.partition(".")[0]) < 30
NO_OUTLINE = "-- no outline"
"""Marks a case whose tables are not guessed from its tokens. A build then corrects the order."""


@pytest.mark.parametrize("case", CASES, ids=attrgetter("id"))
def test_lineage(case):
    if case.needs_new_sqlglot and IS_OLD:
        pytest.skip("only sqlglot 30 parses it")
    graph = lineagekit.from_sql(case.sql, case.dialect, SCHEMA)
    codes = {diagnostic.code for diagnostic in graph.diagnostics}
    assert (lineage_of(graph), codes) == (case.datasets, case.codes), list(map(str, graph.diagnostics))
    assert case.details <= details_of(graph)
    is_dynamic = "dynamic-sql" in codes or "IDENTIFIER($" in case.sql
    if not is_dynamic and NO_OUTLINE not in case.sql:
        assert_outline_covers(graph, case)


def assert_outline_covers(graph, case):
    """A project is put in order by outlines, so they must name every lasting dataset that a step touches."""
    outline = outline_sql(SqlScript(case.sql, case.dialect, None, "result"))

    def spelt(names):
        return {
            (
                posixpath.normpath(name).replace(":/", "://") if isinstance(name, str) else spell_name(name)
            ).lower()
            for name in names
        }

    def left_out(names, outlined):
        lasting = [graph.datasets[name] for name in names if graph.datasets[name].kind != "temporary"]
        spellings = [{dataset.name.lower(), (dataset.uri or "").lower()} for dataset in lasting]
        return [s for s in spellings if not any(f".{o}".endswith(f".{n}") for n in s for o in outlined)]

    made = spelt(outline.writes + outline.creates)
    if case.dialect == "mysql":
        made |= spelt(outline.reads)
    assert left_out({name for step in graph.steps for name in step.writes}, made) == []
    assert left_out({name for step in graph.steps for name in step.reads}, made | spelt(outline.reads)) == []
