"""A field's `format`: the part of `strftime` that every engine can be made to read alike."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from lineagekit.types.errors import CastError

Formats = str | Mapping[str, "Formats"] | None
"""How text spells the dates in a value: all in one way, or by the name of a struct's member."""

MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip

_DIRECTIVES = {
    "%Y": "[1-9][0-9]{3}",
    "%y": "[0-9]{2}",
    "%m": "1[0-2]|0?[1-9]",
    "%b": "|".join(month[:3] for month in MONTHS),
    "%B": "|".join(MONTHS),
    "%d": "3[01]|[12][0-9]|0?[1-9]",
    "%H": "2[0-3]|[01]?[0-9]",
    "%I": "1[0-2]|0?[1-9]",
    "%p": "am|pm",
    "%M": "[0-5][0-9]",
    "%S": "[0-5][0-9]",
    "%.f": "(?:[.][0-9]{1,9})?",
    "%z": "[+-](?:[01][0-9]|2[0-3]):?[0-5][0-9]",
}
_DAY = ("%Y", "%m", "%d")
_WORDS = ("%b", "%B", "%p")
_SHORTHANDS = {"%F": "%Y-%m-%d", "%T": "%H:%M:%S", ".%f": "%.f"}
_CLOCKS = [set(), {"%H", "%M"}, {"%H", "%M", "%S"}, {"%I", "%M", "%p"}, {"%I", "%M", "%S", "%p"}]
_TOKEN = re.compile(r"%\.f|%.?|.", re.DOTALL)


class TimeFormat(NamedTuple):
    strftime: str
    pattern: str
    """Matches the text that the format reads, with one group for each of `directives`."""
    directives: tuple[str, ...]


def format_of_member(formats: Formats, name: str) -> Formats:
    return formats.get(name) if isinstance(formats, Mapping) else formats


def format_of_value(formats: Formats) -> str | None:
    return formats if isinstance(formats, str) else None


@lru_cache(maxsize=256)
def read_format(text: str, *, is_clock: bool = False) -> TimeFormat:
    """The format of a date or a timestamp or, with `is_clock`, of a time of day."""
    strftime = text
    for short, long in _SHORTHANDS.items():
        strftime = strftime.replace(short, long)
    tokens = _TOKEN.findall(strftime)
    directives = tuple(token for token in tokens if token.startswith("%"))
    if is_clock and not (directives and "%z" not in directives and _names_a_moment((*_DAY, *directives))):
        raise CastError(
            f"the format {text!r} cannot be read. A time needs an hour (%H, or %I with %p) and a minute "
            "(%M), and may have seconds (%S, .%f), each once"
        )
    if not is_clock and not _names_a_moment(directives):
        raise CastError(
            f"the format {text!r} cannot be read. It needs a year (%Y, %y), a month (%m, %b, %B) and a day "
            "(%d), and may have a time (%H or %I with %p, %M, %S, .%f, %z), each once"
        )
    # With nothing between two numbers, only their full width tells where one ends.
    packed = re.search("%[YymdHIMS]%[YymdHIMS]", strftime) is not None
    return TimeFormat(strftime, "".join(_pattern(token, packed) for token in tokens), directives)


def _names_a_moment(directives: tuple[str, ...]) -> bool:
    used = set(directives)
    clock = used & {"%H", "%I", "%p", "%M", "%S"}
    return (
        len(used) == len(directives)
        and used <= _DIRECTIVES.keys()
        and all(len(used & part) == 1 for part in ({"%Y", "%y"}, {"%m", "%b", "%B"}, {"%d"}))
        and clock in _CLOCKS
        and (bool(clock) or "%z" not in used)
        and ("%S" in used or "%.f" not in used)
    )


def _pattern(token: str, packed: bool) -> str:
    if token not in _DIRECTIVES:
        return "\\" + token if token in r"\.+*?()|[]{}^$" else token
    pattern = _DIRECTIVES[token]
    if token in _WORDS:
        pattern = re.sub("[a-z]", lambda letter: f"[{letter[0]}{letter[0].upper()}]", pattern)
    return f"({pattern.replace('0?', '0').replace('[01]?', '[01]') if packed else pattern})"
