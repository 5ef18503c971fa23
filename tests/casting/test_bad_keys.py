"""Bad keys all become null or the default, and still their rows stay apart."""

from datetime import datetime

import polars as pl
import pytest

from lineagekit.casting import CastOptions, field
from tests.support.tiers import need_module

HOURLY = {"time_sampling": "PT1H"}


def numbered(**columns):
    return {**columns, "n": list(range(len(next(iter(columns.values())))))}


def kept(engine, target, columns, **options):
    """The numbers of the rows that stay."""
    options = CastOptions(target=[*target, field("n", int)], **{"order_by": "n", **options})
    return engine.cast(options, numbered(**columns))["n"]


def test_different_bad_keys_are_different_and_true_nulls_are_equal(engine):
    keys = ["A1", "B2", None, "A1", None, " 1", "1"]
    assert kept(engine, [field("k", int)], {"k": keys}, unique_by="k") == [0, 1, 2, 5]


def test_a_default_does_not_make_bad_keys_equal(engine):
    target, keys = [field("k", int, nullable=False, default=0)], ["A1", "B2", "0", None, "B2"]
    assert kept(engine, target, {"k": keys}, unique_by="k") == [0, 1, 2]


def test_each_part_of_a_composite_key_counts(engine):
    columns = {"a": ["x", "x", "y", "1", "01", None], "b": [300, 400, 300, 300, 300, 300]}
    target = [field("a", int), field("b", "int8")]
    assert kept(engine, target, columns, unique_by=["a", "b"]) == [0, 1, 2, 3, 5]


@pytest.mark.parametrize(
    ("dtype", "keys"),
    [
        ("struct<a: int8>", [{"a": "x"}, {"a": "y"}, {"a": None}, {"a": "x"}]),
        ("list<int8>", [["x"], ["y"], [None], ["x"]]),
        ("list<int8>", ['["x"]', '["y"]', "[null]", '["x"]']),
    ],
)
def test_a_bad_member_keeps_a_nested_key_apart(engine, dtype, keys):
    assert kept(engine, [field("k", dtype)], {"k": keys}, unique_by="k") == [0, 1, 2]


def test_a_bad_value_sorts_last_and_not_as_its_default(engine):
    target, columns = (
        [field("k", int), field("seq", int, default=0)],
        {"k": [1, 1, 2], "seq": ["x", "5", "y"]},
    )
    assert kept(engine, target, columns, unique_by="k", order_by="seq") == [1, 2]


@pytest.mark.parametrize("default", [None, datetime(2024, 1, 1, 10)])
def test_rows_with_bad_times_stay_and_neither_give_nor_take_values(engine, default):
    target = [field("at", datetime, metadata=HOURLY, default=default), field("v", int)]
    columns = {"at": ["soon", "2024-01-01 10:30", "late", "2024-01-01 10:40"], "v": [None, None, 7, 8]}
    for fill in ("ffill", "bfill"):
        found = engine.cast(CastOptions(target=target, time_sample_by="at", fill_strategy=fill), columns)
        assert found == {"at": [datetime(2024, 1, 1, 10), default, default], "v": [None, 7, None]}


def test_bad_partitions_are_resampled_apart(engine):
    target = [
        field("site", int, metadata={"primary_key": True}),
        field("at", datetime, metadata=HOURLY),
        field("v", int),
    ]
    times = ["2024-01-01 10:00", "2024-01-01 10:10", "2024-01-01 11:00", "2024-01-01 10:20"]
    columns = {"site": ["a", "b", "a", None], "at": times, "v": [1, 2, None, None]}
    assert engine.cast(CastOptions(target=target, time_sample_by="at"), columns)["v"] == [1, 1, 2, None]


@pytest.mark.parametrize("order_by", [None, "n"])
def test_a_stream_tells_bad_keys_apart_across_batches(order_by):
    need_module("pyarrow")
    import pyarrow as pa

    keys = [[1, None], ["A1", "1"], ["B2", None], ["A1", "2"], [2, None]]
    batches = [pa.record_batch({"k": k, "n": [2 * at, 2 * at + 1]}) for at, k in enumerate(keys)]
    found = CastOptions(target={"k": int, "n": int}, unique_by="k", order_by=order_by).cast(batches)
    assert pa.Table.from_batches(found).to_pydict() == {"k": [1, None, None, None, 2], "n": [0, 1, 2, 4, 7]}


def test_a_series_keeps_each_bad_value():
    options = CastOptions(target=int, unique_by="k")
    assert options.cast(pl.Series("k", ["a", "b", "a", "1"])).to_list() == [None, None, 1]
