import itertools

import pytest

from lineagekit.casting import CastError, CastOptions, field
from tests.support.tiers import need_module


@pytest.fixture
def pa():
    need_module("pyarrow")
    import pyarrow

    return pyarrow


def test_arrow_gets_exactly_the_target_schema(pa):
    types = [pa.large_string(), pa.dictionary(pa.int8(), pa.string()), pa.list_(pa.int8()), pa.timestamp("s")]
    schema = pa.schema([*zip("abcd", types, strict=True), ("e", pa.map_(pa.string(), pa.int8()))], {"k": "v"})
    batch = pa.record_batch({"a": ["x"], "b": [1], "c": ["[1]"], "d": ["1970-01-01"], "e": ['{"k": 1}']})
    found = CastOptions.check(schema).cast(batch)
    assert isinstance(found, pa.RecordBatch) and found.schema.equals(schema, check_metadata=True)
    assert found["e"].to_pylist() == [[("k", 1)]]


def test_arrays_stay_arrays(pa):
    options = CastOptions.check(pa.int8())
    assert options.cast(pa.array([1, 300])).equals(pa.array([1, None], pa.int8()))
    assert options.cast(pa.chunked_array([[1], [300]])).equals(pa.chunked_array([[1, None]], pa.int8()))


def test_wide_decimals_are_read_up_to_38_digits(pa):
    options = CastOptions.check(pa.int8())
    assert options.cast(pa.array([1, 300], pa.decimal256(38, 2))).to_pylist() == [1, None]
    with pytest.raises(CastError, match="38 digits are the most"):
        options.cast(pa.array([1], pa.decimal256(50, 2)))


def test_a_column_that_needs_no_cast_is_not_copied(pa):
    table = pa.table({"a": ["x", "y"], "b": [1, 2]})
    found = CastOptions(target=[field("a", str, nullable=False), field("b", "int8")]).cast(table)
    assert found["a"].chunk(0).buffers()[2].address == table["a"].chunk(0).buffers()[2].address


def test_a_stream_is_regrouped_and_deduplicated_as_it_is_read(pa):
    endless = (pa.record_batch({"k": [str(n), str(n + 1), None]}) for n in itertools.count())
    batches = CastOptions(target={"k": int}, unique_by="k", row_size=4, row_limit=6).cast(endless)
    assert [batch["k"].to_pylist() for batch in batches] == [[0, 1, None, 2], [3, 4]]


def test_a_reader_is_regrouped_by_bytes(pa):
    table = pa.table({"t": ["x" * 10] * 20 + ["y" * 500] + ["z"]})
    reader = CastOptions(byte_size=100).cast(table.to_reader(3))
    batches = list(reader)
    assert isinstance(reader, pa.RecordBatchReader) and pa.Table.from_batches(batches) == table
    assert [len(batch) for batch in batches] == [7, 7, 6, 1, 1]


def test_a_stream_is_resampled_across_batches(pa):
    table = pa.table({"at": ["2024-01-02T10:00", "2024-01-01T10:00", "2024-01-02T09:00"], "v": [1, 2, 3]})
    target = [field("at", "timestamp", metadata={"time_sampling": "P1D"}), field("v", int)]
    assert CastOptions(target=target, time_sample_by="at").cast(table.to_reader(1)).read_all()[
        "v"
    ].to_pylist() == [2, 3]


def test_pandas_keeps_its_index_and_uses_nullable_integers():
    need_module("pandas")
    import pandas as pd

    frame = pd.DataFrame({"a": [1.9, None, 1.2], "b": [1, "2", "x"], "c": [0.5] * 3}, index=["p", "p", "q"])
    found = CastOptions(target={"a": "int8", "b": int, "c": float}, unique_by="a").cast(frame)
    expected = {"a": pd.array([1, None], "Int8"), "b": pd.array([1, 2], "Int64"), "c": [0.5] * 2}
    pd.testing.assert_frame_equal(found, pd.DataFrame(expected, index=["p", "p"]))
    series = CastOptions(target="int8").cast(frame["a"])
    pd.testing.assert_series_equal(series, pd.Series([1, None, 1], frame.index, "Int8", "a"))


def test_numpy_types_are_targets():
    need_module("pandas")
    import numpy as np

    target = {"a": np.int8, "b": np.dtype("float32"), "c": np.dtype(object)}
    assert str(CastOptions(target=target).target.dtype) == "struct<a: int8, b: float32, c: any>"


def test_a_null_struct_may_have_members_that_forbid_nulls(pa):
    point = pa.struct([pa.field("x", pa.int8(), nullable=False)])
    schema = pa.schema({"a": point, "b": pa.list_(point)})
    columns = {"a": [{"x": 1}, None], "b": [None, [{"x": 2}, None]]}
    found = CastOptions(target=schema).cast(pa.table(columns))
    found.validate(full=True)
    assert (found.schema, found.to_pydict()) == (schema, columns)


def test_a_map_keeps_its_nanoseconds(pa):
    target = {"m": pa.map_(pa.string(), pa.timestamp("ns"))}
    found = CastOptions(target=target).cast(pa.table({"m": ['{"k": "1970-01-01 00:00:00.000000007"}']}))
    assert found["m"].chunk(0).items.cast(pa.int64()).to_pylist() == [7]


def test_types_that_polars_lacks_are_cast_or_left_alone(pa):
    india = pa.array([0], pa.timestamp("s", "+05:30"))
    table = pa.table({"day": pa.array([0], pa.date64()), "at": india, "kept": india})
    found = CastOptions(target={"day": str, "at": str}, schema_mode="append", unique_by="kept").cast(table)
    assert found.equals(pa.table({"day": ["1970-01-01"], "at": ["1970-01-01 00:00:00+00:00"], "kept": india}))
