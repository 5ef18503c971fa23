"""Casts to dates, times, timestamps and durations, as Polars expressions."""

from dataclasses import replace
from typing import Literal

import polars as pl

from lineagekit.engines.cast_formats import read_format
from lineagekit.engines.cast_rules import ISO_TIME, ISO_TIMESTAMP, TIMESTAMP
from lineagekit.model.types import DataType
from lineagekit.types.polars import missing_offset, polars_zone
from lineagekit.types.properties import FRACTION_DIGITS

_MICROSECONDS = 1_000_000
_DATE_TAIL = int.from_bytes(b"00-00-00")
# The bits that all digits share, and all the bits of each dash.
_DIGITS_AND_DASHES = 0xF0F0_FF_F0F0_FF_F0F0


def matching(text: pl.Expr, pattern: str) -> pl.Expr:
    """The text where all of it matches `pattern`, else null."""
    return pl.when(text.str.contains(f"^(?:{pattern})$")).then(text)


def plain_date(text: pl.Expr) -> pl.Expr:
    """Text that is exactly `YYYY-MM-DD`. Polars alone would read `24-1-2` too, as the year 24."""
    # Comparing the last eight bytes as one number takes a third of the time of a pattern.
    tail = text.cast(pl.Binary).bin.slice(2).bin.reinterpret(dtype=pl.UInt64, endianness="big")
    is_plain = (tail & _DIGITS_AND_DASHES == _DATE_TAIL) & text.is_between(pl.lit("0001"), pl.lit(":"))
    return pl.when(is_plain).then(text.str.to_date("%Y-%m-%d", strict=False, cache=False))


def day_of(moment: pl.Expr, zone: str | None) -> pl.Expr:
    """The date that the clocks of `zone` show."""
    ahead = missing_offset(zone)
    return (moment.dt.offset_by(f"{ahead}m") if ahead else moment).dt.date()


def in_zone(wall_time: pl.Expr, zone: str | None, *, ambiguous: Literal["null", "earliest"]) -> pl.Expr:
    """The instant at which the clocks of `zone` show `wall_time`. Null where they skip it."""
    if ahead := missing_offset(zone):
        wall_time = wall_time.dt.offset_by(f"{-ahead}m")
    return wall_time.dt.replace_time_zone(polars_zone(zone), ambiguous=ambiguous, non_existent="null")


def to_date(expr: pl.Expr, source: DataType, time_format: str | None) -> pl.Expr:
    if source.family == "timestamp":
        return day_of(expr, source.timezone)
    if time_format:
        return to_timestamp(expr, source, TIMESTAMP, time_format).dt.date()
    longer = pl.when(expr.str.len_bytes() > len("YYYY-MM-DD")).then(expr).str.strip_chars(" ")
    return pl.coalesce(plain_date(expr), _less_offset(matching(longer, ISO_TIMESTAMP)).dt.date())


def to_time(text: pl.Expr, time_format: str | None) -> pl.Expr:
    if time_format:
        layout = read_format(time_format, is_clock=True)
        return matching(text.str.strip_chars(" "), layout.pattern).str.to_time(layout.strftime, strict=False)
    text = matching(text.str.strip_chars(" "), ISO_TIME)
    return (_seconds_of_day(text, 0) * 1_000_000_000 + _fraction(text, 9)).cast(pl.Time)


def to_timestamp(expr: pl.Expr, source: DataType, target: DataType, time_format: str | None) -> pl.Expr:
    if source.family == "date":
        return to_timestamp(expr.cast(pl.Datetime("us"), strict=False), TIMESTAMP, target, None)
    if source.family == "timestamp":
        rezoned = _rezoned(expr, source.timezone, target.timezone)
        return _in_unit(rezoned, replace(source, timezone=target.timezone), target)
    text = expr.str.strip_chars(" ")
    parsed = _formatted(text, time_format, target) if time_format else _iso(text, target)
    moment = _in_unit(parsed, replace(target, unit="us"), target)
    if target.unit == "ns":
        nanoseconds = _fraction(text.str.extract(r":[0-9]{2}([.][0-9]+)"), 9) % 1000
        exact = (moment.cast(pl.Int64).cast(pl.Int128) + nanoseconds).cast(pl.Int64, strict=False)
        return exact.cast(pl.Datetime("ns", polars_zone(target.timezone)))
    return moment


def to_duration(expr: pl.Expr, source: DataType, target: DataType) -> pl.Expr:
    return _in_unit(expr, source, target)


def _rezoned(moment: pl.Expr, source: str | None, target: str | None) -> pl.Expr:
    if source == target:
        return moment
    if source is None:
        return in_zone(moment, target, ambiguous="null")
    converted = moment.dt.convert_time_zone(polars_zone(target) or "UTC")
    return converted if target else converted.dt.replace_time_zone(None)


def _in_unit(expr: pl.Expr, source: DataType, target: DataType) -> pl.Expr:
    """Round down to a coarser unit; null where a finer one overflows. Polars holds seconds as `ms`."""
    if (source.unit or "us") == (target.unit or "us"):
        return expr
    unit = "ms" if target.unit == "s" else target.unit or "us"
    held, kept = max(3, FRACTION_DIGITS[source.unit or "us"]), FRACTION_DIGITS[target.unit or "us"]
    ticks = expr.cast(pl.Int64)
    if kept < held:
        ticks = ticks // 10 ** (held - kept)
    if (factor := 10 ** (FRACTION_DIGITS[unit] - min(held, kept))) > 1:
        limit = (2**63 - 1) // factor
        ticks = pl.when(ticks.is_between(-limit, limit)).then(ticks * factor)
    return ticks.cast(
        pl.Duration(unit) if target.family == "duration" else pl.Datetime(unit, polars_zone(target.timezone))
    )


def _formatted(text: pl.Expr, time_format: str, target: DataType) -> pl.Expr:
    layout = read_format(time_format)
    moment = matching(text, layout.pattern).str.to_datetime(layout.strftime, time_unit="us", strict=False)
    return _rezoned(moment, "UTC" if "%z" in layout.directives else None, target.timezone)


def _iso(text: pl.Expr, target: DataType) -> pl.Expr:
    text = matching(text, ISO_TIMESTAMP)
    moment = _less_offset(text)
    if target.timezone in (None, "UTC"):
        return _rezoned(moment, None, target.timezone)
    instant = _rezoned(moment.dt.replace_time_zone("UTC"), "UTC", target.timezone)
    wall_time = _rezoned(moment, None, target.timezone)
    return pl.when(text.str.contains(":.*[Z+-]")).then(instant).otherwise(wall_time)


def _less_offset(text: pl.Expr) -> pl.Expr:
    """Valid ISO-8601 text as a naive timestamp: in UTC if it has an offset, else as written."""
    days = text.str.head(10).str.to_date("%Y-%m-%d", strict=False, cache=False).cast(pl.Int64)
    offset = text.str.slice(16).str.strip_chars_start("0123456789:. Z")
    size = _number(offset, 1) * 3600 + _number(offset.str.slice(3).str.strip_prefix(":"), 0) * 60
    ahead = pl.when(offset.str.starts_with("-")).then(-size).otherwise(size)
    seconds = days * 86400 + _seconds_of_day(text, 11) - ahead
    return (seconds * _MICROSECONDS + _fraction(text, 6)).cast(pl.Datetime("us"))


def _seconds_of_day(text: pl.Expr, start: int) -> pl.Expr:
    seconds = pl.when(text.str.slice(start + 5, 1) == ":").then(_number(text, start + 6)).otherwise(0)
    return pl.when(text.is_not_null()).then(
        _number(text, start) * 3600 + _number(text, start + 3) * 60 + seconds
    )


def _number(text: pl.Expr, start: int) -> pl.Expr:
    return text.str.slice(start, 2).cast(pl.Int64, strict=False).fill_null(0)


def _fraction(text: pl.Expr, digits: int) -> pl.Expr:
    written = text.str.extract(f"[.]([0-9]{{1,{digits}}})")
    return written.str.pad_end(digits, "0").cast(pl.Int64, strict=False).fill_null(0)
