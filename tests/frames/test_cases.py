from contextlib import suppress
from operator import attrgetter
from types import SimpleNamespace

import polars as pl
import pytest

import lineagekit
from tests.support.frames import inputs_of, result_of, spelt
from tests.support.polars_cases import oracle, tables
from tests.support.polars_cases.random_pipelines import pipeline

CASES = tables.load()
each_case = pytest.mark.parametrize("case", CASES, ids=attrgetter("id"))

HIDDEN_FROM_THE_TEXT = {
    "asof_join_by_group",
    "asof_join_keeps_a_differently_named_key",
    "concat_align_is_a_full_join",
    "diff_drops_as_many_rows_as_a_column_says",
    "exploding_window_sets_the_height",
    "full_join_on_keys_of_two_types",
    "index_of_a_dynamic_grouping_is_dropped",
    "reshape_explodes_lists",
    "reshape_of_numbers_reads_no_value_for_its_height",
    "semi_join_made_unique_is_no_intersection",
    "six_joins",
    "sql_intersect",
    "sql_intersect_all",
    "struct_members_with_a_suffix",
}


@pytest.fixture(scope="module")
def named():
    return tables.named_sources()


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    for name, frame in tables.frames().items():
        frame.write_parquet(folder / name)
    return folder, SimpleNamespace(**{name: pl.scan_parquet(folder / name) for name in tables.SCHEMAS})


def assert_right(dataset, case):
    if case.opaque:
        assert not dataset.is_exact
        assert_not_silently_wrong(dataset, case.columns, case.rows)
    else:
        assert list(inputs_of(dataset).items()) == [(name, sorted(v)) for name, v in case.columns.items()]
        assert spelt(dataset.row_inputs) == sorted(set(case.rows))
        assert dataset.is_exact


def assert_not_silently_wrong(dataset, columns, rows):
    """What is exact is right, and what is inferred lacks nothing."""
    assert [column.name for column in dataset.columns] == list(columns)
    answers = [(column.inputs, column.confidence, columns[column.name]) for column in dataset.columns]
    for edges, confidence, true in [*answers, (dataset.row_inputs, dataset.row_confidence, rows)]:
        assert set(spelt(edges)) == set(true) if confidence == "exact" else set(spelt(edges)) >= set(true)


@each_case
def test_named_frames(case, named):
    assert_right(result_of(case.build(named)), case)


@each_case
def test_scans(case, scanned, monkeypatch):
    folder, sources = scanned
    monkeypatch.chdir(folder)
    assert_right(result_of(case.build(sources)), case)


@each_case
def test_text_of_a_live_frame(case, named, text_only):
    dataset = result_of(case.build(named))
    if case.id in HIDDEN_FROM_THE_TEXT:
        assert not dataset.is_exact
        assert_not_silently_wrong(dataset, case.columns, case.rows)
    else:
        assert_right(dataset, case)


@each_case
def test_saved_text_is_right_where_it_is_exact(case, named):
    dataset = lineagekit.from_explain(case.build(named).explain(optimized=False)).datasets["result"]
    exact = {column.name: spelt(column.inputs) for column in dataset.columns if column.confidence == "exact"}
    assert exact.items() <= {name: sorted(inputs) for name, inputs in case.columns.items()}.items()
    if dataset.is_exact:
        assert_right(dataset, case)


def runnable(seeds, named):
    """The random pipelines that Polars accepts: two columns may get one name."""
    for seed in seeds:
        try:
            frame = pipeline(seed)(named)
            frame.collect_schema()
        except pl.exceptions.PolarsError:
            continue
        yield seed, frame


def test_both_views_agree_on_random_pipelines(named, request):
    frames = dict(runnable(range(40), named))
    typed = {seed: result_of(frame) for seed, frame in frames.items()}
    request.getfixturevalue("text_only")
    assert len(frames) > 30
    for seed, frame in frames.items():
        assert typed[seed].is_exact, seed
        assert_not_silently_wrong(result_of(frame), inputs_of(typed[seed]), spelt(typed[seed].row_inputs))


@pytest.mark.slow
@pytest.mark.parametrize("first", range(0, 24, 8))
def test_running_a_random_pipeline_shows_no_influence_that_the_lineage_lacks(first, named):
    for seed, frame in runnable(range(first, first + 8), named):
        dataset = result_of(frame)
        with suppress(pl.exceptions.PanicException):  # Polars itself fails on a few.
            assert not oracle.unexplained(pipeline(seed), inputs_of(dataset), spelt(dataset.row_inputs)), seed


def test_the_oracle_finds_a_missing_input():
    def query(t):
        return t.orders.filter(pl.col("quantity") > 2).select("amount")

    found = oracle.unexplained(query, {"amount": ["orders.amount"]}, [])
    assert found == {oracle.ROWS: ["orders.quantity"], "amount": ["orders.quantity"]}
