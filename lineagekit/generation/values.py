"""Values of a Polars type: ordinary ones by number, and those around a constant of the user's code."""

import json
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import polars as pl

from lineagekit.generation.hints import ParsedText

ORDINARY = (1, 2, 3, 4, 5, 6, 0, 9, 13, 22, 37, 58, 95, 140, 231, 365, 410, 777, -3)
"""Close together and far apart: as days, they span weeks, months and years."""

_LAST_SMALL = 16
_START = datetime(2024, 1, 1)
_WORDS = ("ash", "Birch", "cedar oak", "ELM", "fir-tree", "ginkgo,yew", "hazel@ivy.example", " larch ")
_YEARS = range(1900, 2200)


def nth(dtype: Any, n: int) -> Any:
    """The `n`th value of a type. Small ones are equal across types, so that an integer joins a decimal."""
    if dtype.is_numeric():
        return _nth_number(dtype, n)
    if dtype.is_temporal():
        return _nth_temporal(dtype, n)
    if dtype.is_nested():
        return _nth_nested(dtype, n)
    match dtype:
        case pl.Boolean():
            return n % 2 == 1
        case pl.Enum():
            return dtype.categories[n % len(dtype.categories)]
        case pl.Binary():
            return _nth_text(n).encode()
        case pl.String() | pl.Categorical():
            return _nth_text(n)
    return None


def _nth_number(dtype: pl.DataType, n: int) -> Any:
    if n <= _LAST_SMALL or dtype.is_integer():
        return converted(n, dtype)
    # Quarters add up exactly in any order.
    return converted(n + n % 4 / 4, dtype)


def _nth_temporal(dtype: pl.DataType, n: int) -> Any:
    match dtype:
        case pl.Date() | pl.Datetime():
            minutes = 67 * n if n > _LAST_SMALL else 0
            return converted(_START + timedelta(days=n, minutes=minutes), dtype)
        case pl.Time():
            return time(n % 24, n * 7 % 60, n * 11 % 60)
        case pl.Duration():
            return timedelta(hours=7 * n, seconds=n)
    return None


def _nth_nested(dtype: pl.DataType, n: int) -> Any:
    match dtype:
        case pl.List() | pl.Array():
            size = dtype.size if isinstance(dtype, pl.Array) else n % 4
            return [nth(dtype.inner, n + 2 * index) for index in range(size)]
        case pl.Struct():
            return {member.name: nth(member.dtype, n + index) for index, member in enumerate(dtype.fields)}
    return None


def _nth_text(n: int) -> str:
    word = _WORDS[n % len(_WORDS)]
    return f"{word}{n}" if n > len(_WORDS) else word


def spelt(value: Any, spelling: ParsedText) -> str | None:
    if value is None:
        return None
    if isinstance(value, date | time):
        return value.strftime(spelling.format) if spelling.format else str(value)
    return json.dumps(value, default=str) if isinstance(value, bool | dict | list) else str(value)


def converted(constant: Any, dtype: Any) -> Any:
    """`constant` as a value of `dtype`, or None if it is none."""
    try:
        if dtype.is_numeric():
            return _number(Decimal(str(constant)), dtype)
        if isinstance(dtype, pl.Date | pl.Datetime):
            return _instant(constant, dtype)
    except (ArithmeticError, ValueError, TypeError):
        return None
    if isinstance(dtype, pl.Enum):
        return constant if constant in dtype.categories.to_list() else None
    if isinstance(dtype, pl.String | pl.Categorical):
        return None if constant is None else str(constant)
    return constant if not dtype.is_nested() and type(constant) is type(nth(dtype, 1)) else None


def _number(number: Decimal, dtype: Any) -> Any:
    if dtype.is_float():
        return float(number)
    if dtype.is_decimal():
        fits = abs(number) < 10 ** (dtype.precision - dtype.scale)
        return round(number, min(dtype.scale, 12)) if fits else None
    bits = min(int(str(dtype).rpartition("t")[2]), 64)
    lowest = 0 if dtype.is_unsigned_integer() else -(2 ** (bits - 1))
    return int(number) if lowest <= number < lowest + 2**bits else None


def _instant(constant: Any, dtype: pl.Date | pl.Datetime) -> date | None:
    is_year = type(constant) is int and constant in _YEARS
    moment = datetime(constant, 6, 15) if is_year else datetime.fromisoformat(str(constant))
    if isinstance(dtype, pl.Date):
        return moment.date()
    if dtype.time_unit == "ns" and moment.year not in _YEARS:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC if dtype.time_zone else None)


def around(value: Any, dtype: Any) -> list[Any]:
    """`value`, and its neighbours on both sides."""
    neighbours = [converted(other, dtype) for other in _neighbours(value, dtype)]
    return [value, *(other for other in neighbours if other is not None)]


def _neighbours(value: Any, dtype: pl.DataType) -> list[Any]:
    if isinstance(value, date) and value.year in _YEARS:
        return [value + timedelta(days=days) for days in (1, -1, 9, -9, 40, -40)]
    if dtype.is_numeric():
        takes_whole_steps = dtype.is_integer() or abs(value) >= 1 or value == 0
        step = Decimal(1) if takes_whole_steps else Decimal("0.01")
        return [Decimal(str(value)) + step * steps for steps in (1, -1, 2, -2, 7, -7)]
    if isinstance(value, str):
        return [f"{value}z", value[:-1]]
    return []
