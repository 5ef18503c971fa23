"""ODCS spells dates in Java's patterns; the engines read `strftime`."""

import re

from lineagekit.engines.cast_formats import read_format
from lineagekit.types.errors import CastError

_LETTERS = {
    **dict.fromkeys(["yyyy", "uuuu", "YYYY"], "%Y"),
    **dict.fromkeys(["yy", "uu"], "%y"),
    **dict.fromkeys(["MM", "M"], "%m"),
    "MMM": "%b",
    "MMMM": "%B",
    **dict.fromkeys(["dd", "d", "DD"], "%d"),
    **dict.fromkeys(["HH", "H"], "%H"),
    **dict.fromkeys(["hh", "h"], "%I"),
    **dict.fromkeys(["mm", "m"], "%M"),
    **dict.fromkeys(["ss", "s"], "%S"),
    **{"S" * digits: "%f" for digits in range(1, 10)},
    **{letter * count: "%z" for letter in "ZXx" for count in (1, 2, 3, 5)},
    "a": "%p",
    "T": "T",
}
_TOKEN = re.compile(r"'([^']*)'|([A-Za-z])\2*")
_ISO = re.compile(r"(%Y-%m-%d[ T]?)?(%H:%M(:%S(\.%f)?)?)?(%z|Z)?")


def to_strftime(pattern: str | None) -> str | None:
    """`dd/MM/yyyy` as `%d/%m/%Y`. None for ISO 8601, which needs no format."""
    if not pattern or pattern.lower() in ("date", "date-time", "time", "iso8601", "iso-8601"):
        return None
    spelt = pattern if "%" in pattern else _TOKEN.sub(_directive, pattern)
    return None if _ISO.fullmatch(spelt) else spelt


def is_readable(pattern: str | None, family: str) -> bool:
    """Whether text that spells a date, a timestamp or a time in this way can be read."""
    try:
        if spelling := to_strftime(pattern):
            read_format(spelling, is_clock=family == "time")
    except CastError:
        return False
    return True


def _directive(token: re.Match[str]) -> str:
    if token[1] is not None:
        return token[1] or "'"
    # Letters that we do not know stay a directive, which is refused only where text is read with it.
    return _LETTERS.get(token[0], f"%?{token[0]}")
