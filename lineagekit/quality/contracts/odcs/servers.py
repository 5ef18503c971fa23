"""What an ODCS `physicalType` means on the contract's own `servers`."""

import re
from collections.abc import Sequence
from dataclasses import replace

from lineagekit.model.quality.type_fit import holds
from lineagekit.model.types import ANY, DataType, TimeUnit
from lineagekit.quality.contracts.sections import Section
from lineagekit.quality.rules.exact_types import has_limits
from lineagekit.types.properties import NESTED_FAMILIES, integer_range
from lineagekit.types.text import parse_type

Dialects = tuple[str, ...]

_DIALECTS = {
    **{name: name for name in ("athena", "bigquery", "clickhouse", "databricks", "duckdb", "hive", "mysql")},
    **{name: name for name in ("oracle", "postgres", "presto", "redshift", "snowflake", "trino")},
    **dict.fromkeys(["sqlserver", "synapse"], "tsql"),
    **dict.fromkeys(["postgresql", "vertica"], "postgres"),
}
# In these, every integer type is a decimal of 38 digits.
_UNSIZED_INTEGERS = ("oracle", "snowflake")
_WITH_OWN_SIZES = ("postgres", "tsql")
_WITH_OWN_NAMES = ("bigquery", "clickhouse", "duckdb", "mysql", *_WITH_OWN_SIZES)
_WRAPPERS = ("nullable", "lowcardinality")
UUIDS = ("uuid", "uniqueidentifier")
_TESTED_BY_RULE = (*UUIDS, "mediumint", "smallmoney")
# These read as types with no limits, and yet have some.
_UNTESTED = ("money", "smalldatetime", "tinytext", "mediumtext", "tinyblob", "mediumblob")
# These are no SQL, and set no limits.
_PLAIN = ("utf8", "large_string", "large_utf8", "large_binary", "dict", "any")
_MEMBER_NAME = re.compile(r"\w+ *:|(?<=[<(,]) *\w+ +(?=\w)")
# Nine places of a second are all that data can have.
_COARSE_SIZE = re.compile(r"\( *(?!9 *[,)])[0-9]")
_UNITS: dict[str, TimeUnit] = {"0": "s", "3": "ms", "6": "us"}
_PLACES = re.compile(r"\( *([0-9]) *\)")


def dialects_of(document: Section) -> Dialects:
    servers = (server for server in document.items("servers") if isinstance(server, dict))
    types = (str(server.get("type")).lower() for server in servers)
    return tuple(sorted({_DIALECTS[type_] for type_ in types if type_ in _DIALECTS}))


def server_type(physical: str | None, dialects: Dialects) -> DataType | None:
    """The widest that a server means by it. None where that is what it means in standard SQL."""
    if not physical:
        return None
    widest = _widest(_meanings(physical, dialects))
    return None if widest == parse_type(physical) else widest


def type_name(physical: str) -> str:
    """Its first word, inside any of ClickHouse's wrappers."""
    return next((word for word in _words(physical) if word not in _WRAPPERS), "")


def value_range(physical: str, dialects: Dialects) -> tuple[float, float] | None:
    """The least and the greatest value, where its `server_type` holds more than those."""
    name = type_name(physical)
    if name == "mediumint":
        return (0, 2**24 - 1) if "unsigned" in _words(physical) else (-(2**23), 2**23 - 1)
    if name == "smallmoney":
        return -214_748.3648, 214_748.3647
    meanings = _meanings(physical, dialects)
    if not all(each.family == "integer" and each.bits for each in meanings) or _widest(meanings) in meanings:
        return None
    lows, highs = zip(*map(integer_range, meanings), strict=True)
    return min(lows), max(highs)


def has_unknown_limits(physical: str, dialects: Dialects) -> bool:
    """Whether it leaves out values that neither its `server_type` nor its `value_range` does."""
    meanings, words = _meanings(physical, dialects), _words(physical)
    widest = _widest(meanings)
    if not _is_known(widest):
        return type_name(physical) not in _PLAIN
    if widest.items and widest not in meanings:
        return True
    if widest.items:
        return any(word in (*_UNTESTED, *_TESTED_BY_RULE) for word in _words(_MEMBER_NAME.sub("", physical)))
    if widest.family in ("integer", "enum"):
        return False
    has_unread_size = bool(_COARSE_SIZE.search(physical)) and not has_limits(widest)
    return type_name(physical) in _UNTESTED or "unsigned" in words or has_unread_size


def _words(physical: str) -> list[str]:
    return re.findall(r"\w+", physical.lower())


def _meanings(physical: str, dialects: Dialects) -> list[DataType]:
    """On the contract's servers or, if they do not say, on any server that knows the name."""
    if type_name(physical) == "smallmoney":
        return [DataType("decimal", precision=10, scale=4)]
    if known := _known_meanings(physical, dialects):
        return known
    standard = _meaning(physical, None)
    if not _is_known(standard):
        return _known_meanings(physical, _WITH_OWN_NAMES) or [standard]
    if physical.strip().lower() in ("int", "integer"):
        # Snowflake and Oracle give it 38 digits.
        return [DataType("integer", 128)]
    others = _known_meanings(physical, _WITH_OWN_SIZES) if standard.bits or standard.items else []
    return [standard, *(each for each in others if each.family == standard.family)]


def _known_meanings(physical: str, dialects: Dialects) -> list[DataType]:
    return list(filter(_is_known, (_meaning(physical, dialect) for dialect in dialects)))


def _is_known(type_: DataType) -> bool:
    return type_.family not in ("any", "other") and all(map(_is_known, type_.items))


def _widest(meanings: Sequence[DataType]) -> DataType:
    """A type that holds them all."""
    first = meanings[0]
    for candidate in meanings:
        if all(holds(candidate, other) for other in meanings):
            return candidate
    if any((each.family, len(each.items)) != (first.family, len(first.items)) for each in meanings):
        return ANY
    if first.family == "integer":
        return DataType("integer", 2 * max(each.bits or 64 for each in meanings))
    parts = zip(*(each.items for each in meanings), strict=True)
    return replace(first, items=tuple(map(_widest, parts))) if first.items else DataType(first.family)


def _meaning(physical: str, dialect: str | None) -> DataType:
    type_ = parse_type(physical, dialect) or ANY
    if type_.family in NESTED_FAMILIES and not type_.items and re.search("[<(]", physical):
        # The dialect does not know what it holds.
        return ANY
    if type_.family == "integer" and dialect in _UNSIZED_INTEGERS:
        return DataType("integer")
    places = _PLACES.search(physical) if type_.family == "timestamp" else None
    return replace(type_, unit=_UNITS.get(places[1])) if places else type_
