"""A slice of the `gate` benchmark: seeded edits, judged by the engines and then by the gate."""

import pytest

from tests.support.mutations.generated import generated_project
from tests.support.mutations.projects import Edit, Project
from tests.support.mutations.running import Duckdb, postgres_engine, run
from tests.support.mutations.trials import SHAPE_EDITS, Effect, effect_of, trials

PROMISED = {Effect.REFUSED, Effect.OTHER_COLUMNS, Effect.CHANGES_A_VALUE, Effect.HARMLESS}


@pytest.fixture(params=["duckdb", pytest.param("postgres", marks=pytest.mark.postgres)])
def dialect(request):
    return request.param


@pytest.fixture
def engine(dialect, request):
    if dialect == "duckdb":
        yield Duckdb()
    else:
        with postgres_engine(request.getfixturevalue("postgres_url")) as started:
            yield started


def assert_no_miss(done):
    missed = [str(trial) for trial in done if trial.missed]
    assert not missed, "\n".join(missed)


def test_the_gate_keeps_its_promise_for_sql(engine, dialect):
    done = []
    for seed in range(3):
        done += trials(engine, generated_project(f"{dialect}-{seed}"), 14)
    for seed in range(2):
        done += trials(engine, generated_project(f"{dialect}-shapes-{seed}"), 14, SHAPE_EDITS)
    assert {trial.effect for trial in done} >= PROMISED
    assert_no_miss(done)


def test_the_gate_keeps_its_promise_for_polars():
    done = list(trials(Duckdb(), generated_project("duckdb-polars-2"), 3))
    assert any("pipelines/frame.py" in trial.evidence for trial in done)
    assert_no_miss(done)


@pytest.mark.parametrize(
    ("query", "reshapes", "effect"),
    [
        ("SELECT a, b, code FROM s.raw -- all of it", False, Effect.HARMLESS),
        ("SELECT a, b FROM s.raw", True, Effect.HARMLESS),
        ("SELECT a, code FROM s.raw", True, Effect.REFUSED),
        ("SELECT b, a, code FROM s.raw", True, Effect.OTHER_COLUMNS),
        ("SELECT a + 1 AS a, b, code FROM s.raw", False, Effect.CHANGES_A_VALUE),
        ("SELECT a, b, code FROM s.raw WHERE a > 1", False, Effect.CHANGES_A_VALUE),
        ("SELECT a, b, CAST(code AS INT) AS code FROM s.raw", False, Effect.REFUSED_FOR_THE_ROWS),
    ],
)
def test_the_engine_tells_the_effects_apart(engine, dialect, query, reshapes, effect):
    steps = {
        "raw.sql": "CREATE TABLE s.raw (a INT, b INT, code TEXT);",
        "staged.sql": "CREATE TABLE s.staged AS SELECT a, b, code FROM s.raw",
        "reader.sql": "CREATE VIEW s.reader AS SELECT x FROM (SELECT * FROM s.staged WHERE b > 0) AS t (x)",
    }
    rows = {"s.raw": {"a": ["1", "2"]}}
    project = Project("small", dialect, steps, {"lineagekit.toml": ""}, rows, "CREATE SCHEMA s")
    edit = Edit(steps | {"staged.sql": f"CREATE TABLE s.staged AS {query}"}, reshapes=reshapes)
    assert effect_of(engine, project, run(engine, project, Edit(steps)), edit)[0] == effect
