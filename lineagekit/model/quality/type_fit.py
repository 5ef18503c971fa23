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
    match outer.family:
        case "integer" if outer.bits and inner.bits and outer.unsigned != inner.unsigned:
            return inner.unsigned and inner.bits < outer.bits
        case "integer" | "float":
            return _within(outer.bits, inner.bits)
        case "decimal":
            return _within(outer.scale, inner.scale) and _within(_whole_digits(outer), _whole_digits(inner))
        case "string" | "binary":
            return _within(outer.length, inner.length)
        case "timestamp" | "time" | "duration":
            fineness = (_UNITS.index(type_.unit) if type_.unit else None for type_ in (outer, inner))
            return outer.timezone == inner.timezone and _within(*fineness)
        case "enum":
            return not outer.names or (bool(inner.names) and set(inner.names) <= set(outer.names))
        case "list" | "struct" | "map" if outer.length in (None, inner.length):
            alike = outer.names == inner.names and len(outer.items) == len(inner.items)
            return not outer.items or (alike and all(map(holds, outer.items, inner.items)))
    return False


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
    if promised.family in ("struct", "list", "map") and actual.family == "json":
        return True
    if promised.family in ("list", "map") and promised.family == actual.family:
        return all(map(meets, promised.items, actual.items))
    if promised.family == "map" and actual.family == "list":
        # Polars has no map type, and reads one as a list of keys with values.
        return all(item.names == ("key", "value") for item in actual.items)
    if promised.family == "json":
        return actual.family in ("json", "string", "struct", "list", "map")
    return promised.family == actual.family or {promised.family, actual.family} == {"struct", "map"}


def _within(outer: int | None, inner: int | None) -> bool:
    return outer is None or (inner is not None and inner <= outer)


def _whole_digits(decimal: DataType) -> int | None:
    return None if decimal.precision is None else decimal.precision - (decimal.scale or 0)
