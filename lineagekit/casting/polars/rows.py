"""Choosing rows on Polars: order, resampling, de-duplication and the limit."""

import polars as pl

from lineagekit.casting.intervals import DAYS_SINCE_MONDAY, Step
from lineagekit.casting.plan import CastPlan, Sampling
from lineagekit.casting.polars.keys import bad_keys_of, sort_key
from lineagekit.engines.polars.casts import polars_type
from lineagekit.engines.polars.compiler import exact_column
from lineagekit.engines.polars.temporal import day_of, in_zone
from lineagekit.types.polars import polars_zone

_BUCKET = "__lineagekit_bucket"


def thinned(frame: pl.LazyFrame, plan: CastPlan) -> pl.LazyFrame:
    """Without the rows that cannot reach the result. A stream does this again as more rows arrive."""
    if plan.order_by:
        frame = frame.sort(
            [sort_key(name, plan) for name in plan.order_by], nulls_last=True, maintain_order=True
        )
    if not (sampling := plan.sampling):
        return _first_rows(frame, plan)
    keys = [*sampling.partition, sampling.time]
    order = [sort_key(name, plan) for key in keys for name in (key, *bad_keys_of([key], plan))]
    bucket = [*sampling.partition, _BUCKET, *bad_keys_of(keys, plan)]
    return (
        frame.sort(order, nulls_last=True, maintain_order=True)
        .with_columns(_bucket(sampling).alias(_BUCKET))
        .unique(list(map(exact_column, bucket)), keep="first", maintain_order=True)
        .drop(_BUCKET)
    )


def chosen_rows(frame: pl.LazyFrame, plan: CastPlan) -> pl.LazyFrame:
    frame = thinned(frame, plan)
    if not (sampling := plan.sampling):
        return frame
    fills = []
    if sampling.fill != "none":
        values = [
            exact_column(name)
            for name in plan.target.names
            if name not in (sampling.time, *sampling.partition)
        ]
        fills = [
            value.forward_fill() if sampling.fill == "ffill" else value.backward_fill() for value in values
        ]
    # A row with a bad time has no place in the order, so it neither gives nor takes a value.
    partition = [*sampling.partition, *bad_keys_of([*sampling.partition, sampling.time], plan)]
    fills = [fill.over(map(exact_column, partition)) if partition else fill for fill in fills]
    return _first_rows(frame.with_columns(_bucket(sampling).alias(sampling.time), *fills), plan)


def _first_rows(frame: pl.LazyFrame, plan: CastPlan) -> pl.LazyFrame:
    if plan.unique_by:
        keys = [*plan.unique_by, *bad_keys_of(plan.unique_by, plan)]
        frame = frame.unique(list(map(exact_column, keys)), keep="first", maintain_order=True)
    return frame if plan.row_limit is None else frame.head(plan.row_limit)


def _bucket(sampling: Sampling) -> pl.Expr:
    time, dtype, zone = exact_column(sampling.time), polars_type(sampling.type), sampling.type.timezone
    if sampling.step.unit == "microseconds":
        start = time.dt.epoch("us") // sampling.step.size * sampling.step.size
        return start.cast(pl.Datetime("us", polars_zone(zone))).cast(dtype)
    day = _first_day(day_of(time, zone), sampling.step)
    if zone is None:
        return day.cast(dtype)
    # Where a clock change skips midnight, the day starts at one o'clock.
    starts = (day.cast(pl.Datetime("us")) + pl.duration(hours=hours) for hours in (0, 1))
    zoned = [in_zone(start, zone, ambiguous="earliest") for start in starts]
    return pl.coalesce(zoned).cast(dtype)


def _first_day(day: pl.Expr, step: Step) -> pl.Expr:
    if step.unit == "months":
        month = ((day.dt.year() - 1970) * 12 + day.dt.month() - 1) // step.size * step.size
        return pl.date(1970 + month // 12, month % 12 + 1, 1)
    days, shift = (step.size * 7, DAYS_SINCE_MONDAY) if step.unit == "weeks" else (step.size, 0)
    return ((day.cast(pl.Int32) + shift) // days * days - shift).cast(pl.Date)
