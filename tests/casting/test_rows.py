"""Which rows stay: the same on every engine."""

from datetime import date, datetime

import pytest

from lineagekit.casting import CastError, CastOptions, field
from tests.support.cast_cases import utc


def test_the_predicate_runs_first_and_may_read_dropped_columns(engine):
    options = CastOptions(target={"a": "int8"}, predicate="keep > 0", safe=True, row_limit=2)
    assert engine.cast(options, {"a": [300, 1, 400, 2, 3], "keep": [0, 1, None, 1, 1]}) == {"a": [1, 2]}


def test_the_first_duplicate_by_order_by_stays(engine):
    options = CastOptions(target={"k": int, "v": str}, unique_by=["k"], order_by=["seq"])
    columns = {"k": ["01", None, "1", None, "2"], "v": list("abcde"), "seq": [5, 2, 3, 4, 1]}
    assert engine.cast(options, columns) == {"k": [2, None, 1], "v": ["e", "b", "c"]}


def test_without_order_by_input_order_decides(engine):
    options, columns = CastOptions(unique_by="k"), {"k": [2, None, 2, 1, None], "v": list("abcde")}
    if engine.name == "spark":
        with pytest.raises(CastError, match="unique_by needs order_by"):
            engine.cast(options, columns)
    else:
        assert engine.cast(options, columns) == {"k": [2, None, 1], "v": ["a", "b", "d"]}


@pytest.mark.parametrize(
    ("fill", "values"),
    [("ffill", [1, 1, 4, None, 6]), ("bfill", [1, 4, 4, 6, 6]), ("none", [1, None, 4, None, 6])],
)
def test_resampling_keeps_the_earliest_row_and_fills_within_a_partition(engine, fill, values):
    target = [
        field("site", str, metadata={"primary_key": True}),
        field("at", datetime, metadata={"time_sampling": "PT1H", "primary_key": True}),
        field("v", int),
    ]
    rows = [
        ("b", "1970-01-01T01:10", 6), ("a", "1969-12-31T23:50", 2), ("a", "1969-12-31T23:10", 1),
        ("a", "1970-01-01T05:00", 4), ("a", "1970-01-01T00:59", None), ("b", "1970-01-01T00:10", None),
    ]  # fmt: skip
    columns = dict(zip(("site", "at", "v"), map(list, zip(*rows, strict=True)), strict=True))
    found = engine.cast(CastOptions(target=target, time_sample_by="at", fill_strategy=fill), columns)
    hours = [datetime(1970, 1, 1, hour) for hour in (0, 5, 0, 1)]
    assert found == {"site": list("aaabb"), "at": [datetime(1969, 12, 31, 23), *hours], "v": values}


STEPS = [
    ("PT1H", "timestamp(us, Asia/Kolkata)", "2024-01-01T10:45Z", utc(2024, 1, 1, 10)),
    ("PT0.5S", "timestamp(us)", "1969-01-01T00:00:00.7", datetime(1969, 1, 1, 0, 0, 0, 500000)),
    ("P1D", "timestamp(us, Europe/Paris)", "2024-03-31T22:30Z", utc(2024, 3, 31, 22)),
    ("P1D", "timestamp(us, America/Sao_Paulo)", "2018-11-04T15:00Z", utc(2018, 11, 4, 3)),
    ("P1W", "timestamp(us)", "2024-01-07T23:00", datetime(2024, 1, 1)),
    ("P1M", "timestamp(us, Europe/Paris)", "2024-02-29T23:30Z", utc(2024, 2, 29, 23)),
    ("P3M", "date", "1969-12-31", date(1969, 10, 1)),
]


@pytest.mark.parametrize(("step", "dtype", "text", "start"), STEPS)
def test_steps(engine, step, dtype, text, start):
    at = field("at", dtype, metadata={"time_sampling": step})
    assert engine.cast(CastOptions(target=at, time_sample_by=at), {"at": [text]}) == {"at": [start]}


@pytest.mark.parametrize("step", ["hourly", "P", "PT", "P1H", "-PT1H", "P1M1D", "P0.5D"])
def test_an_unreadable_step_raises(step):
    with pytest.raises(CastError, match="the step"):
        CastOptions(time_sample_by=field("at", datetime, metadata={"time_sampling": step}))


@pytest.mark.spark
def test_spark_starts_no_job(spark):
    target = [field("id", "int8", nullable=False), field("at", datetime, metadata={"time_sampling": "P1D"})]
    options = CastOptions(target=target, safe=True, time_sample_by="at", unique_by="id", row_limit=1)
    frame = spark.range(3).selectExpr("id", "CAST(RAISE_ERROR('it ran') AS STRING) AS at")
    assert options.cast(frame).columns == ["id", "at"]
