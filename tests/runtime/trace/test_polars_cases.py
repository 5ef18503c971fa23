"""Every Polars case, as a script that reads and writes Parquet files."""

from operator import attrgetter

import polars as pl
import pytest

import lineagekit
from tests.support.frames import inputs_of, result_of, spelt
from tests.support.polars_cases import tables
from tests.support.polars_cases.random_pipelines import pipeline

CANNOT_BE_COLLECTED = {"python_functions_side_by_side"}
CASES = [case for case in tables.load() if case.supported and case.id not in CANNOT_BE_COLLECTED]
PIPELINES = [case for case in CASES if case.build.__module__.endswith("pipelines")]

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore:Sortedness")


class Files:
    def __init__(self, read):
        self._read = read

    def __getattr__(self, name):
        return self._read(name)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    for name, frame in tables.frames().items():
        frame.write_parquet(folder / name)
    return folder


def assert_right(trace, case):
    result = trace.graph().datasets["result"]
    # After an outer `join_where`, Polars 1 gives a column that its own plan lacks.
    surplus = [column for column in result.columns if column.name not in case.columns]
    assert all(column.confidence == "unknown" for column in surplus)
    found = {name: inputs for name, inputs in inputs_of(result).items() if name in case.columns}
    if case.opaque:
        assert {column.confidence for column in result.columns} == {"inferred"}
        assert all(set(found[name]) >= set(inputs) for name, inputs in case.columns.items())
    else:
        assert list(found.items()) == [(name, sorted(inputs)) for name, inputs in case.columns.items()]
        assert spelt(result.row_inputs) == sorted(set(case.rows))
        assert result.is_exact or case.id == "left_join_where"


@pytest.mark.parametrize("case", CASES, ids=attrgetter("id"))
def test_collected_after_the_reads_and_before_the_write(case, folder, monkeypatch):
    monkeypatch.chdir(folder)
    with lineagekit.trace() as trace:
        case.build(Files(lambda name: pl.scan_parquet(name).collect().lazy())).collect().write_parquet(
            "result"
        )
    assert_right(trace, case)


@pytest.mark.parametrize("case", PIPELINES, ids=attrgetter("id"))
def test_eager_pipelines(case, folder, monkeypatch):
    monkeypatch.chdir(folder)
    with lineagekit.trace() as trace:
        case.build(Files(pl.read_parquet)).lazy().collect().write_parquet("result")
    assert_right(trace, case)


def answer(dataset):
    return [(c.name, c.inputs, c.confidence) for c in dataset.columns], dataset.row_inputs, dataset.is_exact


@pytest.mark.slow
def test_an_eager_random_pipeline_has_the_lineage_of_its_plan(folder, monkeypatch):
    monkeypatch.chdir(folder)
    monkeypatch.setattr(pl.DataFrame, "cache", lambda frame: frame, raising=False)
    compared = 0
    for seed in range(30):
        try:
            with lineagekit.trace() as trace:
                pipeline(seed)(Files(pl.read_parquet)).write_parquet("result")
            planned = result_of(pipeline(seed)(Files(pl.scan_parquet)))
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
            continue  # Two columns may get one name.
        assert answer(trace.graph().datasets["result"]) == answer(planned), seed
        compared += 1
    assert compared > 20
