"""The value and unit of an ODCS `latency` as a duration."""

import re

from lineagekit.model.quality.durations import parse_duration
from lineagekit.quality.contracts.sections import Section, as_number, hint, is_number

_SECONDS = {
    **dict.fromkeys(["ms", "millisecond"], 0.001),
    **dict.fromkeys(["s", "sec", "second"], 1),
    **dict.fromkeys(["m", "min", "minute"], 60),
    **dict.fromkeys(["h", "hr", "hour"], 3600),
    **dict.fromkeys(["d", "day"], 86400),
    **dict.fromkeys(["w", "wk", "week"], 7 * 86400),
    **dict.fromkeys(["mo", "month"], 30 * 86400),
    **dict.fromkeys(["y", "yr", "year"], 365 * 86400),
}
_AMOUNT_AND_UNIT = re.compile(r"([0-9.]+) ?([a-z]+)")
_ISO_CALENDAR = re.compile(r"p([0-9]+)([my])")


def max_age_of(promise: Section) -> str:
    """Raises `ValueError` where it is no length of time, which the standard allows."""
    value, unit = as_number(promise.get("value")), (promise.text("unit") or "").lower()
    if isinstance(value, str):
        age = _spelt_out(value)
    elif is_number(value) and unit:
        age = _in_unit(value, unit)
    else:
        raise ValueError("a latency needs a number as its `value`, and a `unit` such as h or d")
    parse_duration(age)
    return age


def _spelt_out(text: str) -> str:
    """Months and years, which no other duration may be given in, become days."""
    spelt = text.strip().lower()
    if found := _ISO_CALENDAR.fullmatch(spelt):
        return _in_unit(int(found[1]), "mo" if found[2] == "m" else "y")
    found = _AMOUNT_AND_UNIT.fullmatch(spelt)
    if found and (_seconds_in(found[2]) or 0) > _SECONDS["w"]:
        return _in_unit(float(found[1]), found[2])
    return text


def _seconds_in(unit: str) -> float | None:
    return _SECONDS.get(unit) or _SECONDS.get(unit.removesuffix("s"))


def _in_unit(amount: float, unit: str) -> str:
    if not (seconds := _seconds_in(unit)):
        raise ValueError(f"`{unit}` is not a unit of time.{hint(unit, _SECONDS)}")
    if letter := next((letter for letter in "smhdw" if _SECONDS[letter] == seconds), None):
        return f"{amount}{letter}"
    return f"{amount * seconds}s" if seconds < 1 else f"{amount * seconds / 86400:g}d"
