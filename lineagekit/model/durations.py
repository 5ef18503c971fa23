"""Lengths of time as people write them."""

import re
from datetime import timedelta

from pydantic import TypeAdapter

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_SHORT = re.compile(r"(\d+(?:\.\d+)?) *(s|m|h|d|w|sec|min|hr|second|minute|hour|day|week)(?:(?<=[a-z]{2})s)?")
_ISO = TypeAdapter(timedelta)


def parse_duration(value: object) -> timedelta:
    """`24h`, `2 days`, `PT1H`, a number of seconds or a `timedelta`. Raises `ValueError` for the rest."""
    try:
        if isinstance(value, str) and (short := _SHORT.fullmatch(value.strip().lower())):
            return timedelta(**{_UNITS[short[2][0]]: float(short[1])})
        if not isinstance(value, bool) and (length := _ISO.validate_python(value)) >= timedelta(0):
            return length
    except (ValueError, OverflowError):
        pass
    raise ValueError(f"`{value}` is not a length of time such as 30m, 24h, 7d or PT1H")
