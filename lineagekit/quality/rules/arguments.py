"""What a check's arguments may be. Each reader raises `RuleError`, or gives the value as JSON."""

import math
from collections.abc import Callable, Collection, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfoNotFoundError, available_timezones

from lineagekit.engines.cast_formats import read_format
from lineagekit.engines.expr.coercion import read_moment
from lineagekit.engines.expr.nodes import RuleError
from lineagekit.engines.expr.regex import portable_pattern
from lineagekit.model.diagnostics import did_you_mean
from lineagekit.model.io.pasting import as_keyword
from lineagekit.model.quality.durations import parse_duration
from lineagekit.model.types import DataType
from lineagekit.model.zones import zone_named
from lineagekit.quality.rules.exact_types import has_limits
from lineagekit.quality.rules.text_formats import PATTERNS

PARSED_TYPES = ("date", "timestamp", "time", "integer", "number", "boolean", *PATTERNS)
COMPARISONS = ("==", "!=", ">", ">=", "<", "<=", "between", "not_between")


def shown(value: object) -> str:
    return f"{value!r:.60}" if isinstance(value, str | int | float | None) else f"a {type(value).__name__}"


def choice(value: object, options: Collection[str]) -> str:
    """The option that `value` spells, in any letter case."""
    if isinstance(value, str):
        for option in options:
            if option.lower() == as_keyword(value):
                return option
    hint = did_you_mean(value, options) if isinstance(value, str) else ""
    raise RuleError(f"{shown(value)} is not one of {', '.join(options)}.{hint}")


def text(value: object) -> str:
    if not isinstance(value, str) or not value:
        raise RuleError(f"it must be text, and is {shown(value)}")
    return value


def names(value: object) -> list[Any]:
    listed = [value] if isinstance(value, str) else value
    if not isinstance(listed, list | tuple) or not listed:
        raise RuleError("it must be a name, or a list of at least one")
    return [text(name) for name in listed]


def number(value: object) -> int | float:
    if isinstance(value, bool) or not isinstance(value, int | float | Decimal) or value != value:
        raise RuleError(f"it must be a number, and is {shown(value)}")
    if not -1e308 < value < 1e308:
        raise RuleError("it must be finite")
    return value if isinstance(value, int | float) else int(value) if value == int(value) else float(value)


def count(value: object) -> int:
    if (amount := number(value)) < 0 or amount != int(amount):
        raise RuleError(f"it must be a whole number of at least 0, and is {amount}")
    return int(amount)


def scalar(value: object) -> Any:
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value if isinstance(value, str | bool | None) else number(value)


def duration(value: object) -> timedelta:
    try:
        return parse_duration(value)
    except ValueError as error:
        raise RuleError(str(error)) from None


def instant(value: object) -> datetime:
    """A timestamp as wall time in UTC."""
    moment: datetime = read_moment(text(scalar(value)), "timestamp").value
    return moment


def _values(value: object) -> list[Any]:
    if isinstance(value, str | bytes | Mapping) or not isinstance(value, Collection) or not len(value):
        raise RuleError("it must be a list of at least one value")
    values = [scalar(item) for item in value]
    return sorted(values, key=str) if isinstance(value, set | frozenset) else values


def _max_age(value: object) -> Any:
    seconds = duration(value).total_seconds()
    return value if isinstance(value, str) else int(seconds) if seconds.is_integer() else seconds


def _timezone(value: object) -> str:
    try:
        return str(zone_named(text(value)))
    except (ZoneInfoNotFoundError, ValueError, OSError):
        hint = did_you_mean(str(value), available_timezones())
        raise RuleError(f"{shown(value)} is not a time zone such as Europe/Paris.{hint}") from None


def _pattern(value: object) -> str:
    portable_pattern(text(value))
    return text(value)


def _format(value: object) -> str:
    read_format(text(value), is_clock="%d" not in text(value) and "%F" not in text(value))
    return text(value)


def _exact_types(value: object) -> list[str]:
    try:
        types = [DataType.parse(name) for name in names(value)]
    except ValueError as error:
        raise RuleError(str(error)) from None
    if not all(map(has_limits, types)):
        raise RuleError("each must be a type with a size, such as int8, string(5) or decimal(6, 2)")
    return list(map(str, types))


def _factor(value: object) -> int | float:
    if number(value) <= 0:
        raise RuleError("it must be above zero")
    return number(value)


def _must(value: object) -> dict[str, Any]:
    if not isinstance(value, Mapping) or not value:
        raise RuleError('it must hold comparisons, such as {"<": 5}')
    comparisons = {choice(key, COMPARISONS): operand for key, operand in value.items()}
    for key, operand in comparisons.items():
        if "between" in key:
            if not isinstance(operand, list | tuple) or len(operand) != 2:
                raise RuleError(f"`{key}` takes two numbers")
            comparisons[key] = sorted(map(number, operand))
        else:
            comparisons[key] = scalar(operand) if key in ("==", "!=") else number(operand)
    return comparisons


READERS: dict[str, Callable[[object], Any]] = {
    **dict.fromkeys(["column", "dataset", "query", "object"], text),
    **dict.fromkeys(["columns", "references", "path"], names),
    **dict.fromkeys(["min", "max", "exclusive_min", "exclusive_max"], scalar),
    **dict.fromkeys(["row_count.min", "row_count.max", "length.min", "length.max"], count),
    **dict.fromkeys(["allowed", "forbidden"], _values),
    "max_age": _max_age,
    "now": lambda value: instant(value).isoformat() + "Z",
    "timezone": _timezone,
    "pattern": _pattern,
    "format": _format,
    "fits": _exact_types,
    "factor": _factor,
    "must": _must,
    "unit": lambda value: choice(value, ("rows", "percent")),
    "expr": lambda value: value,
    "expr.type": lambda value: choice(value, ("ROW", "AGGREGATE")),
    "parses_as.type": lambda value: choice(value, PARSED_TYPES),
}
