"""Lengths of time as people write them."""

import re
from datetime import timedelta

_UNIT_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_AMOUNT = r"[0-9]{1,12}(?:\.[0-9]+)?"
_MILLISECONDS = r"ms|millisec(?:ond)?s?"
_UNIT = rf"{_MILLISECONDS}|s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?"
_PART = rf"({_AMOUNT}) ?({_UNIT}) ?"
_ISO = rf"p(?:{_AMOUNT}w)?(?:{_AMOUNT}d)?(?:t(?:{_AMOUNT}h)?(?:{_AMOUNT}m)?(?:{_AMOUNT}s)?)?"
_LONGEST = timedelta(days=365_000)


def parse_duration(value: object) -> timedelta:
    """`24h`, `1 day 6h`, `PT90M`, a number of seconds or a `timedelta`. Raises `ValueError` for the rest."""
    if isinstance(value, timedelta):
        seconds = value.total_seconds()
    elif isinstance(value, int | float) and not isinstance(value, bool):
        seconds = value
    else:
        spelt = str(value).strip().lower()
        parts = re.findall(_PART, spelt)
        if not parts or not re.fullmatch(f"(?:{_PART})+|{_ISO}", spelt):
            raise ValueError(f"{value!r:.60} is not a duration such as 30m, 24h, 7d, 2w or PT90M")
        seconds = sum(float(amount) * _seconds_in(unit) for amount, unit in parts)
    if not 0 <= seconds <= _LONGEST.total_seconds():
        raise ValueError("it must be between zero and a thousand years")
    return timedelta(seconds=seconds)


def _seconds_in(unit: str) -> float:
    return _UNIT_SECONDS["ms" if re.fullmatch(_MILLISECONDS, unit) else unit[0]]
