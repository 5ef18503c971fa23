"""Choosing rows on Spark: order, resampling, de-duplication and the limit."""

from collections.abc import Sequence

from pyspark.sql import DataFrame, functions

from lineagekit.casting.intervals import DAYS_SINCE_MONDAY, Step
from lineagekit.casting.plan import CastPlan, Sampling, has_default
from lineagekit.engines.sql.dialects.spark import SPARK
from lineagekit.model.hidden_columns import BAD_KEY


def chosen_rows(frame: DataFrame, plan: CastPlan, aliases: dict[str, str]) -> DataFrame:
    """`aliases` gives the name in `frame` of each column that the plan names, and of each bad key."""
    order = [_sort_key(name, plan, aliases) for name in plan.order_by]
    if plan.sampling:
        frame = _resampled(frame, plan, plan.sampling, aliases, order)
        order = [
            sql
            for name in (*plan.sampling.partition, plan.sampling.time)
            for sql in (_sort_key(name, plan, aliases), *_bad_keys([name], plan, aliases))
        ]
    if plan.unique_by:
        keys = [*(aliases[name] for name in plan.unique_by), *_bad_keys(plan.unique_by, plan, aliases)]
        frame = _first_of_each(frame, keys, order)
    if order:
        frame = frame.orderBy(*(functions.expr(sql).asc_nulls_last() for sql in order))
    return frame if plan.row_limit is None else frame.limit(plan.row_limit)


def _bad_keys(names: Sequence[str], plan: CastPlan, aliases: dict[str, str]) -> list[str]:
    return [aliases[BAD_KEY + name] for name in names if name in plan.fallible_keys]


def _sort_key(name: str, plan: CastPlan, aliases: dict[str, str]) -> str:
    if name in plan.fallible_keys and has_default(plan.column(name).target):
        return f"IF({aliases[BAD_KEY + name]} IS NULL, {aliases[name]}, NULL)"
    return aliases[name]


def _window(partition: list[str], order: list[str]) -> str:
    ordering = "ORDER BY " + ", ".join(f"{name} NULLS LAST" for name in order)
    return f"PARTITION BY {', '.join(partition)} {ordering}" if partition else ordering


def _first_of_each(frame: DataFrame, keys: list[str], order: list[str]) -> DataFrame:
    ranked = frame.selectExpr("*", f"ROW_NUMBER() OVER ({_window(keys, order)}) AS place")
    return ranked.where("place = 1").drop("place")


def _resampled(
    frame: DataFrame, plan: CastPlan, sampling: Sampling, aliases: dict[str, str], ties: list[str]
) -> DataFrame:
    time, partition = aliases[sampling.time], [aliases[name] for name in sampling.partition]
    partition += _bad_keys([*sampling.partition, sampling.time], plan, aliases)
    frame = frame.selectExpr("*", f"{_bucket(time, sampling)} AS bucket")
    frame = _first_of_each(frame, [*partition, "bucket"], [time, *ties])
    columns = {name: name for name in frame.columns} | {time: "bucket"}
    if sampling.fill != "none":
        # A frame that ends at the current row is computed in one pass, so a backward fill reverses the order.
        order = "bucket NULLS LAST" if sampling.fill == "ffill" else "bucket DESC NULLS FIRST"
        window = f"{'PARTITION BY ' + ', '.join(partition) if partition else ''} ORDER BY {order}"
        values = {aliases[name] for name in plan.target.names} - {time, *partition}
        columns |= {name: f"LAST({name}, TRUE) OVER ({window} ROWS UNBOUNDED PRECEDING)" for name in values}
    return frame.selectExpr(*(f"{sql} AS {name}" for name, sql in columns.items()))


def _bucket(time: str, sampling: Sampling) -> str:
    zone = sampling.type.timezone and SPARK.literal(sampling.type.timezone)
    if sampling.step.unit == "microseconds":
        ticks = f"UNIX_MICROS({time if zone else SPARK.instant.format(time)})"
        start = f"TIMESTAMP_MICROS({ticks} - PMOD({ticks}, {sampling.step.size}))"
        return start if zone else SPARK.wall_time.format(start, "'UTC'")
    day = _first_day(f"CAST({SPARK.wall_time.format(time, zone) if zone else time} AS DATE)", sampling.step)
    if sampling.type.family == "date":
        return day
    midnight = f"CAST({day} AS TIMESTAMP_NTZ)"
    return SPARK.instant.format(SPARK.in_utc.format(midnight, zone)) if zone else midnight


def _first_day(day: str, step: Step) -> str:
    if step.unit == "months":
        surplus = f"PMOD((YEAR({day}) - 1970) * 12 + MONTH({day}) - 1, {step.size})"
        return f"ADD_MONTHS(DATE_SUB({day}, DAY({day}) - 1), -{surplus})"
    days, shift = (step.size * 7, DAYS_SINCE_MONDAY) if step.unit == "weeks" else (step.size, 0)
    return f"DATE_SUB({day}, PMOD(UNIX_DATE({day}) + {shift}, {days}))"
