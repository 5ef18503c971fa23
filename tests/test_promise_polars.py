"""The promise, on random Polars pipelines: no column changes an output unless the graph says that it can."""

import pytest

from lineagekit.project.loading import load
from tests.support.generated.random_polars import TYPES, random_pipeline
from tests.support.promise import COLUMNS, TABLES, assert_promise_holds, ddl, removed_and_caught, seeds

pytestmark = pytest.mark.filterwarnings("ignore::polars.exceptions.PolarsWarning")

SCHEMA = {name: TYPES[kind] for name, kind in COLUMNS.items()}
SETTINGS = 'dialect = "duckdb"\npolars = ["step.py"]\n'


def built(project, code):
    files = {"lineagekit.toml": SETTINGS, "tables.sql": "".join(map(ddl, TABLES)), "step.py": code}
    return load([str(project(files))])


@pytest.mark.parametrize("seed", seeds(range(1, 4)))
def test_a_random_pipeline_keeps_the_promise(project, seed):
    code = random_pipeline(seed, SCHEMA)
    assert_promise_holds(built(project, code), code)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(1000, 1010))
def test_more_random_pipelines_keep_the_promise(project, seed):
    test_a_random_pipeline_keeps_the_promise(project, seed)


@pytest.mark.slow
def test_the_property_can_fail(project):
    removed, caught = removed_and_caught(built(project, random_pipeline(0, SCHEMA)))
    assert len(removed) > 1
    assert caught == removed
