"""What the text of a type means, wherever a person or a tool wrote it.

There are two spellings: ours, which `str(DataType)` gives, and SQL's. A word that both have, such as
`timestamp` or `decimal`, means what it does in the dialect. Letter case never matters.
"""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache, lru_cache
from zoneinfo import available_timezones

from lineagekit.model.types import ANY, ITEM_COUNTS, MAX_NESTING, DataType
from lineagekit.types.sql import parse_sql_type

_INT8 = DataType("integer", 8)
_ONE_BYTE_INTEGER = "i8"
"""Postgres' `int8` has eight bytes, and no name of SQL's means one byte in every dialect."""

_QUOTED = r'"(?:[^"\\]|\\.)*"'
_NESTED = re.compile(
    r"(?P<family>list|struct|map)\s*<(?P<items>.*)>\s*(?:\(\s*(?P<size>\d+)\s*\))?", re.I | re.S
)
_MEMBER = re.compile(rf"\s*(?P<name>{_QUOTED}|[\w/+-]+)\s*:(?P<type>.*)", re.S)
_PUNCTUATION = re.compile(rf"{_QUOTED}|'[^']*'|[<>(),]")
_WORD_AND_UNIT = re.compile(r"(?i:(?:timestamp|time|duration)\s*\(\s*(?:s|ms|us|ns)\s*[,)])|\w+")
_NOT_IN_SQL = ("any", "categorical", "duration", "other")

_ScalarReader = Callable[[str], DataType | None]


@lru_cache(maxsize=4096)
def parse_type(text: str | None, dialect: str | None = None) -> DataType | None:
    """The type that `text` names in a project of this dialect. None if it says that this is not known.

    A name that neither spelling has is kept as `other`.
    """
    text = (text or "").strip()
    if text.lower() == _ONE_BYTE_INTEGER:
        return _INT8
    found = (
        _nested(text, lambda item: _item_type(item, dialect)) or _ours_alone(text) or _as_sql(text, dialect)
    )
    return None if found == ANY else found


def parse_our_type(text: str) -> DataType:
    """The type in a place where our spelling is the rule, so that `int8` has eight bits.

    SQL is read only where it borrows a word of ours, as `timestamp(6)` does. Other text raises `ValueError`.
    """
    text = text.strip()
    return _nested(text, _our_scalar) or _our_scalar(text) or DataType.parse(text)


def parse_pulled_type(text: str | None, dialect: str | None = None) -> DataType | None:
    """A type in a file that `pull` wrote, where `timestamp` has no time zone whatever the dialect."""
    if text == "TINYINT":
        # Older pulls from OpenMetadata wrote this for `i8`.
        return _INT8
    ours = _nested(text or "", _ours) or _ours(text or "")
    if ours and ours != ANY and type_text(ours) == text:
        return ours
    return parse_type(text, dialect)


def type_text(type_: DataType) -> str:
    """`type_` as `pull` writes it."""
    return _ONE_BYTE_INTEGER if type_ == _INT8 else str(type_)


def _ours(text: str) -> DataType | None:
    """The type, if `text` is truly in our spelling. `float8` and `time(3)` only look so."""
    found = _parsed_in_any_case(text)
    if found is None or found.items:
        return None
    if found.family == "float" and found.bits == 8:
        return None
    if found.length is not None and found.family not in ("string", "binary", "list"):
        return None
    if found.timezone is None:
        return found
    return None if found.timezone.isdecimal() else replace(found, timezone=_zone_name(found.timezone))


def _parsed_in_any_case(text: str) -> DataType | None:
    # The names of zones and the values of enums keep their case.
    opening = _WORD_AND_UNIT.match(text)
    if opening is None:
        return None
    try:
        return DataType.parse(opening[0].lower() + text[opening.end() :])
    except ValueError:
        return None


def _ours_alone(text: str) -> DataType | None:
    """The type, if `text` is in our spelling and is no type of SQL's."""
    found = _ours(text)
    if found is None or found == _INT8:
        return None
    says_more_than_sql = found.bits or found.unit or found.timezone or found.names
    is_fixed_binary = found.family == "binary" and found.padded
    return found if says_more_than_sql or is_fixed_binary or found.family in _NOT_IN_SQL else None


def _our_scalar(text: str) -> DataType | None:
    if ours := _ours(text):
        return ours
    return parse_sql_type(text) if _parsed_in_any_case(text) else None


def _as_sql(text: str, dialect: str | None) -> DataType | None:
    found = parse_sql_type(text, dialect)
    is_unknown = found == DataType("other", names=(text,))
    if is_unknown and not re.search("['\"`]", text):
        return DataType("other", names=(text.upper(),))
    return found


def _item_type(text: str, dialect: str | None) -> DataType | None:
    """A type inside `list<...>`. None leaves the whole text to the dialect."""
    if text.lower() == "int8":
        # The dialects in which it has eight bytes do not write nested types this way.
        return _INT8
    found = parse_type(text, dialect) or ANY
    return None if found.family == "other" and not _ours(text) else found


def _nested(text: str, read_scalar: _ScalarReader, depth: int = 0) -> DataType | None:
    """A `list<...>`, `map<...>` or `struct<name: ...>`, or None if `text` is none that can be read."""
    nested = _NESTED.fullmatch(text)
    if nested is None or depth > MAX_NESTING:
        return None
    family = DataType.parse(nested["family"].lower()).family
    parts = _split_at_commas(nested["items"])
    names: list[str] = []
    if family == "struct":
        members = _members(parts)
        if members is None:
            return None
        names, parts = members
    elif len(parts) != ITEM_COUNTS[family]:
        return None
    items = []
    for part in map(str.strip, parts):
        item = _nested(part, read_scalar, depth + 1) if _NESTED.fullmatch(part) else read_scalar(part)
        if item is None:
            return None
        items.append(item)
    size = int(nested["size"]) if nested["size"] else None
    return DataType(family, length=size, items=tuple(items), names=tuple(names))


def _members(parts: list[str]) -> tuple[list[str], list[str]] | None:
    """The names of a struct's members and the texts of their types, if each part is `name: type`."""
    names, types = [], []
    for part in parts:
        member = _MEMBER.fullmatch(part)
        if member is None:
            return None
        try:
            names.append(json.loads(member["name"]) if member["name"].startswith('"') else member["name"])
        except ValueError:
            return None
        types.append(member["type"])
    return names, types


def _split_at_commas(text: str) -> list[str]:
    """Commas inside brackets or quotes do not count."""
    parts, start, depth = [], 0, 0
    for mark in _PUNCTUATION.finditer(text):
        if mark[0] in ("<", "("):
            depth += 1
        elif mark[0] in (">", ")"):
            depth -= 1
        elif mark[0] == "," and depth == 0:
            parts.append(text[start : mark.start()])
            start = mark.end()
    return [*parts, text[start:]]


def _zone_name(zone: str) -> str:
    if zone.upper() == "UTC":
        return "UTC"
    # Listing the zones takes a while, and a name in mixed case was copied from somewhere.
    is_in_one_case = zone.islower() or zone.isupper()
    return _zones_by_lower_name().get(zone.lower(), zone) if is_in_one_case else zone


@cache
def _zones_by_lower_name() -> dict[str, str]:
    return {zone.lower(): zone for zone in available_timezones()}
