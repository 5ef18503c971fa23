"""What a cast means, whichever engine runs it: which casts exist, and which text they read.

The patterns use only what Rust, RE2, Java and Postgres read alike, and carry no anchors.
"""

from enum import Flag, auto

from lineagekit.model.types import FLOAT64, STRING, DataType
from lineagekit.types.errors import CastError
from lineagekit.types.properties import (
    FRACTION_DIGITS,
    NESTED_FAMILIES,
    TEXT_FAMILIES,
    decimal_size,
    element_of,
    integer_range,
)


class Loss(Flag):
    """The kinds of loss that a test of a cast counts."""

    VALUE = auto()
    """A value becomes null."""
    BLANK = auto()
    """Blank text or a NaN, which holds no value, becomes null."""
    ROUNDING = auto()
    DIGITS = auto()
    """A float cannot hold a whole number that came as text or as a decimal."""
    BAD = VALUE | BLANK
    ALL = BAD | ROUNDING | DIGITS


TIMESTAMP = DataType("timestamp", unit="us")
TRUE_WORDS = ("true", "t", "yes", "1")
FALSE_WORDS = ("false", "f", "no", "0")


NUMBER = "[+-]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)(?:[eE][+-]?[0-9]{1,4})?"
WHOLE_NUMBER = " *([+-]?[0-9]+)(?:[.]0*)? *"
SIGNIFICAND_BITS = {16: 11, 32: 24, 64: 53}
_YEAR = "(?:[1-9][0-9]{3}|0[1-9][0-9]{2}|00[1-9][0-9]|000[1-9])"
_BY_FOUR = "(?:0[48]|[2468][048]|[13579][26])"
_DAY = "(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1[0-9]|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)"
# The calendar is in the pattern, so that an engine with no TRY_CAST is never handed 30 February.
ISO_DATE = f"(?:{_YEAR}-{_DAY}|(?:[0-9]{{2}}{_BY_FOUR}|{_BY_FOUR}00)-02-29)"
_HOUR = "(?:[01][0-9]|2[0-3])"
ISO_TIME = f"{_HOUR}:[0-5][0-9](?::[0-5][0-9](?:[.][0-9]+)?)?"
OFFSET = f"[+-]{_HOUR}(?::?[0-5][0-9])?"
ISO_TIMESTAMP = f"{ISO_DATE}(?:[T ]{ISO_TIME}(?: ?(?:Z|{OFFSET}))?)?"

MAX_JSON_NESTING = 16
# No quote is written as itself: Polars prints a plan without escapes, and lineage must read it back.
JSON_QUOTE = r"\x22"
JSON_STRING = rf"{JSON_QUOTE}(?:[^{JSON_QUOTE}\\]|\\.)*{JSON_QUOTE}"
_OPENING = rf"[\[{{](?:{JSON_STRING}|[^\[\]{{}}{JSON_QUOTE}]"
JSON_BRACKETS = "|".join([_OPENING] * MAX_JSON_NESTING) + r")*[\]}]" * MAX_JSON_NESTING
JSON_VALUE = rf"(?:{JSON_STRING}|{JSON_BRACKETS}|[0-9A-Za-z.+-]+)"
JSON_KEY = rf"{JSON_STRING}\s*:\s*"
JSON_CONTENT = rf"{JSON_STRING}|[^\[\]{{}}{JSON_QUOTE}]+"
"""Everything but the brackets. Without it, removing each `JSON_LEAF` takes one level away."""
JSON_LEAF = r"\[\]|\{\}"

_NUMBERS = ("integer", "float", "decimal", "number", "boolean")
_TARGETS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(_NUMBERS, (*_NUMBERS, *TEXT_FAMILIES)),
    **dict.fromkeys(
        TEXT_FAMILIES, (*_NUMBERS, *TEXT_FAMILIES, *NESTED_FAMILIES, "binary", "date", "time", "timestamp")
    ),
    **dict.fromkeys(("date", "timestamp"), ("date", "timestamp", *TEXT_FAMILIES)),
    "time": ("time", *TEXT_FAMILIES),
    "binary": ("binary", *TEXT_FAMILIES),
    "duration": ("duration",),
    "list": ("list", "map"),
    "map": ("list", "map"),
    "struct": ("struct",),
}


def require_cast(source: DataType, target: DataType) -> None:
    """Refuse a pair whose meaning would be a guess, such as a date to an integer."""
    if source.family != "null" and target.family not in _TARGETS.get(source.family, ()):
        raise CastError(f"there is no cast from {source} to {target}; convert the column yourself first")
    if target.family in NESTED_FAMILIES and not target.items:
        raise CastError(f"a cast from {source} to {target} needs the types of what it holds")


def can_fail(source: DataType, target: DataType) -> bool:
    """False where every value is known to fit, as in a wider integer."""
    if source == target or source.family == "null":
        return False
    if source.family == target.family == "integer":
        (least, most), (low, high) = integer_range(source), integer_range(target)
        return least < low or most > high
    return target != STRING or source.family == "binary"


def reads_json(source: DataType, target: DataType) -> bool:
    """Whether text becomes a list, a map or a struct, at any depth."""
    if target.family not in NESTED_FAMILIES or source.family == "null":
        return False
    if source.family in TEXT_FAMILIES:
        return True
    if target.family != "struct":
        return reads_json(element_of(source), element_of(target))
    found = {name: match_name(name, list(source.names), list(target.names)) for name in target.names}
    return any(reads_json(source.members[own], target.members[name]) for name, own in found.items() if own)


def match_name(name: str, found: list[str], taken: list[str]) -> str | None:
    """The one of `found` that `name` means: exactly, else but for case and outer spaces, unless `taken`."""
    if name in found:
        return name
    loose = name.strip().casefold()
    matches = [other for other in found if other.strip().casefold() == loose and other not in taken]
    if len(matches) > 1:
        raise CastError(
            f"{name!r} could be any of {', '.join(map(repr, matches))}; rename or drop all but one"
        )
    return matches[0] if matches else None


def rounding_witness(source: DataType, target: DataType) -> DataType | None:
    """A type in which a value and its cast differ if the cast rounded it. None if it never does."""
    if source.family in TEXT_FAMILIES:
        return {"decimal": FLOAT64, "date": TIMESTAMP}.get(target.family)
    if source.family in ("float", "decimal"):
        return source if target.family in ("integer", "decimal") else None
    if source.family == "integer":
        return source if target.family == "float" else None
    if source.family in ("timestamp", "duration") and target.family not in TEXT_FAMILIES:
        coarser = FRACTION_DIGITS[target.unit or "us"] < FRACTION_DIGITS[source.unit or "us"]
        return source if coarser or target.family == "date" else None
    return None


def can_lose_digits(source: DataType, target: DataType) -> bool:
    """Whether a cast may suffer `Loss.DIGITS`, at any depth."""
    if target.family in NESTED_FAMILIES:
        return source != target and any(can_lose_digits(STRING, item) for item in target.items)
    return target.family in ("float", "number") and source.family in (*TEXT_FAMILIES, "decimal")


def blank_text(target: DataType) -> str:
    """A pattern for text that holds no value. Only where a number is due does `nan` mean none."""
    return r"\s*(?:[nN][aA][nN]\s*)?" if target.is_numeric else r"\s*"


def excess_digits(source: DataType, target: DataType) -> str | None:
    """A pattern for text whose fraction has more digits than `target` keeps."""
    if source.family not in TEXT_FAMILIES:
        return None
    if target.family == "decimal":
        return f"[^eE]*[.][0-9]{{{decimal_size(target)[1]}}}0*[1-9][0-9 ]*"
    if target.family == "timestamp":
        return f".*:[0-9]{{2}}[.][0-9]{{{FRACTION_DIGITS[target.unit or 'us']}}}0*[1-9].*"
    return None


def json_shape(target: DataType) -> DataType:
    """The outermost level of `target` with text inside: what one step of reading JSON gives."""
    return DataType(target.family, items=(STRING,) * len(target.items), names=target.names)
