"""The scripts of `values.txt`, each beside its whole lineage, and against what changing the data does."""

import runpy
import sys
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

import polars as pl
import pytest

import lineagekit
from tests.runtime.trace.cases import SCRIPT, answer_of, cases_in

CASES = cases_in("values.txt")
HELPERS = """
import polars as pl

STATE = {}
limit = 0

class Scaler:
    def __init__(self, gain):
        self.gain = gain

    def fit(self, values):
        self.centre = float(values.mean())
        return self

    def transform(self, frame):
        return frame.select(x=pl.col("a") - self.centre, y=pl.col("a") * self.gain)

def by_state(frame):
    return frame.select(x=pl.col("a") * STATE["top"], y=pl.col("a") * limit)

def mean_of(frame, name):
    return frame[name].mean() + 1
"""

each_case = pytest.mark.parametrize(("code", "expected"), CASES, ids=[str(code)[-60:] for code, _ in CASES])
pytestmark = pytest.mark.filterwarnings(
    "ignore::polars.exceptions.PolarsInefficientMapWarning", "ignore:.*cut` is deprecated"
)


@pytest.fixture
def run(code, tables, monkeypatch):
    Path("job.py").write_text(SCRIPT.format(code), encoding="utf-8")
    Path("helpers.py").write_text(HELPERS, encoding="utf-8")
    monkeypatch.syspath_prepend(tables)
    yield lambda: runpy.run_path(str(tables / "job.py"))
    sys.modules.pop("helpers", None)


def traced(run):
    with lineagekit.trace() as trace:
        run()
    return trace.graph()


def changes_of(column):
    if column.dtype == pl.String:
        return [column.reverse(), pl.Series(column.name, ["q"] * len(column))]
    if column.dtype.is_temporal():
        return [column + timedelta(days=3)]
    return [column.reverse(), column * 30, column - column + 1]


def result_of(run):
    """None where the script refuses the data. A file that it does not write is an empty frame."""
    Path("r").unlink(missing_ok=True)
    with suppress(pl.exceptions.PolarsError, KeyError, ValueError):
        run()
        return pl.read_parquet("r") if Path("r").exists() else pl.DataFrame()
    return None


@each_case
def test_lineage(run, expected):
    graph = traced(run)
    assert answer_of(graph.datasets["r"]) == expected
    assert graph.datasets["r"].is_exact != bool(graph.diagnostics)
    assert all(found.file and found.line for found in graph.diagnostics)


@pytest.mark.filterwarnings("ignore")
@each_case
def test_a_column_that_changes_the_result_is_listed_unless_that_is_unknown(run, expected):
    dataset = traced(run).datasets["r"]
    before = pl.read_parquet("r")
    known = [
        column for column in dataset.columns if "unknown" not in (column.confidence, dataset.row_confidence)
    ]
    for table in "tu":
        frame = pl.read_parquet(table)
        for name in frame.columns:
            listed = {
                c.name for c in known if (table, name) in [e[:2] for e in (*c.inputs, *dataset.row_inputs)]
            }
            unlisted = [column.name for column in known if column.name not in listed]
            for changed in changes_of(frame[name]) if unlisted else ():
                frame.with_columns(changed).write_parquet(table)
                after = result_of(run)
                assert after is None or after.select(unlisted).equals(before.select(unlisted)), (table, name)
        frame.write_parquet(table)


@each_case
def test_the_document_does_not_depend_on_the_values(run, expected):
    """The other rows take the same branches."""
    first = traced(run).to_document()
    for table in "tu":
        frame = pl.read_parquet(table)
        other = frame.with_columns(pl.selectors.numeric() + 1, pl.col("ts") + timedelta(days=40))
        other.with_columns(pl.col("^n$").replace({"s": "v"})).write_parquet(table)
    assert traced(run).to_document() == first
