"""When one type holds every value of another, and when a column meets the type that a contract gives."""

from typing import get_args

from lineagekit.model.types import DataType, TimeUnit

TEXT_FAMILIES = ("string", "categorical", "enum")
_UNITS = get_args(TimeUnit)


def holds(outer: DataType, inner: DataType) -> bool:
    """Whether every value of `inner` is one of `outer`. A size that is not stated has no bound."""
    if outer.family == "any" or inner.family == "null" or outer == inner:
        return True
    if outer.family == "number":
        return inner.is_numeric
    if outer.family != inner.family:
        return outer == DataType("string") and inner.family in TEXT_FAMILIES
    return _holds_in_family(outer, inner)


def _holds_in_family(outer: DataType, inner: DataType) -> bool:
    match outer.family:
        case "integer":
            return _holds_integer(outer, inner)
        case "float":
            return _within(outer.bits, inner.bits)
        case "decimal":
            return _within(outer.scale, inner.scale) and _within(_whole_digits(outer), _whole_digits(inner))
        case "string" | "binary":
            return _within(outer.length, inner.length)
        case "timestamp" | "time" | "duration":
            return outer.timezone == inner.timezone and _within(_fineness(outer), _fineness(inner))
        case "enum":
            return _holds_enum(outer, inner)
        case "list" | "struct" | "map":
            return _holds_nested(outer, inner)
    return False


def _holds_integer(outer: DataType, inner: DataType) -> bool:
    if outer.bits and inner.bits and outer.unsigned != inner.unsigned:
        # The sign takes a bit.
        return inner.unsigned and inner.bits < outer.bits
    return _within(outer.bits, inner.bits)


def _holds_enum(outer: DataType, inner: DataType) -> bool:
    if not outer.names:
        return True
    return bool(inner.names) and set(inner.names) <= set(outer.names)


def _holds_nested(outer: DataType, inner: DataType) -> bool:
    if outer.length not in (None, inner.length):
        return False
    if not outer.items:
        return True
    has_same_members = outer.names == inner.names and len(outer.items) == len(inner.items)
    return has_same_members and all(map(holds, outer.items, inner.items))


def meets(promised: DataType, actual: DataType) -> bool:
    """Whether a column of type `actual` is of the promised kind. Only its values tell of sizes."""
    if promised.family == "any" or actual.family in ("any", "null"):
        return True
    if promised.family == "number":
        return actual.is_numeric
    if promised.family == "integer" and actual.family == "decimal":
        # Snowflake and Oracle store every integer so.
        return actual.scale == 0
    if promised.family in TEXT_FAMILIES:
        return actual.family in TEXT_FAMILIES
    if promised.family in ("struct", "list", "map"):
        return _meets_nested(promised, actual)
    if promised.family == "json":
        return actual.family in ("json", "string", "struct", "list", "map")
    return promised.family == actual.family


def _meets_nested(promised: DataType, actual: DataType) -> bool:
    match promised.family, actual.family:
        case (_, "json") | ("struct", "struct") | ("struct", "map") | ("map", "struct"):
            return True
        case ("list", "list") | ("map", "map"):
            return all(map(meets, promised.items, actual.items))
        case ("map", "list"):
            # Polars has no map type, and reads one as a list of keys with values.
            return all(item.names == ("key", "value") for item in actual.items)
    return False


def _fineness(type_: DataType) -> int | None:
    return _UNITS.index(type_.unit) if type_.unit else None


def _within(outer: int | None, inner: int | None) -> bool:
    return outer is None or (inner is not None and inner <= outer)


def _whole_digits(decimal: DataType) -> int | None:
    return None if decimal.precision is None else decimal.precision - (decimal.scale or 0)
