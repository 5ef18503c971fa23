import pytest

import lineagekit
from lineagekit.analysis.causes import by_cause, by_cure
from tests.support.dbt_manifests import dbt_files, model


def diagnostics_of(*queries):
    statements = [f"CREATE TABLE out_{n} AS {query};" for n, query in enumerate(queries)]
    return lineagekit.from_sql("\n".join(statements), dialect="postgres").diagnostics


@pytest.mark.parametrize(
    "queries",
    [
        ["SELECT * FROM a", "SELECT *, 1 AS one FROM a", "SELECT * FROM b"],
        ["SELECT x FROM a, b", "SELECT y FROM a, b", "SELECT x FROM a, c"],
        ["SELECT mine.f(x) FROM a", "SELECT mine.f(y) FROM b", "SELECT mine.g(x) FROM a"],
    ],
)
@pytest.mark.parametrize("grouped", [by_cause, by_cure])
def test_what_one_change_cures_is_one_entry(queries, grouped):
    shared, other = grouped(diagnostics_of(*queries))
    assert (shared.datasets, shared.places) == (["out_0", "out_1"], ["line 1", "line 2"])
    assert other.datasets == ["out_2"]


def test_the_same_words_at_two_places_are_one_entry_but_two_cures():
    found = diagnostics_of("SELECT * FROM mystery(1)", "SELECT * FROM mystery(2)")
    opaque = [each for each in found if each.code == "opaque-function"]
    assert (len(by_cause(opaque)), len(by_cure(opaque))) == (1, 2)


def test_different_mistakes_stay_apart():
    found = diagnostics_of("SELECT 1 AS a", "SELECT x FROM out_0", "SELECT y FROM out_0")
    assert [cause.code for cause in by_cause(found)] == ["unknown-column"] * 2


def test_dbt_models_that_lack_one_macro_are_one_entry(project):
    models = [model(name, "select {{ gone() }} as a", compiled_code=None) for name in "abc"]
    (cause,) = by_cure(lineagekit.from_project(project(dbt_files(*models))).diagnostics)
    assert (cause.code, len(cause.datasets)) == ("dbt-not-compiled", 3)
