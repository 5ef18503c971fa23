"""What a type holds, on every engine: its range, its digits and its elements."""

from dataclasses import replace

from lineagekit.model.quality import type_fit
from lineagekit.model.types import DataType

TEXT_FAMILIES = ("string", "json", "categorical", "enum")
NESTED_FAMILIES = ("list", "struct", "map")
SORTS = {
    **dict.fromkeys(["integer", "float", "decimal", "number"], "number"),
    **dict.fromkeys(type_fit.TEXT_FAMILIES, "text"),
    **dict.fromkeys(["date", "timestamp"], "date"),
    **{family: family for family in ("boolean", "list", "struct", "map")},
}
"""By family. Few operations take values of more than one of these, and a guess seldom errs between them."""
FRACTION_DIGITS = {"s": 0, "ms": 3, "us": 6, "ns": 9}


def integer_range(type_: DataType) -> tuple[int, int]:
    bits = type_.bits or 64
    return (0, 2**bits - 1) if type_.unsigned else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


def decimal_size(type_: DataType) -> tuple[int, int]:
    """Precision and scale. A bare `decimal` is `decimal(38, 9)`."""
    if type_.scale is not None:
        return type_.precision or 38, type_.scale
    return (type_.precision, 0) if type_.precision else (38, 9)


def element_of(type_: DataType) -> DataType:
    """A list's element; for a map, its entry."""
    if type_.family == "map":
        return DataType("struct", items=type_.items, names=("key", "value"))
    return type_.items[0]


def types_differ(old: DataType | None, new: DataType | None) -> bool:
    """A type that is only stated more exactly, such as `integer` as `int64`, is the same type."""
    if old is None or new is None or {old.family, new.family} & {"any", "null"}:
        return False
    if "number" in (old.family, new.family):
        return not (old.is_numeric and new.is_numeric)
    if old.family != new.family:
        return True
    if old.family in ("integer", "float", *NESTED_FAMILIES) and DataType(old.family) in (old, new):
        return False
    if old.items and (old.names, old.length) == (new.names, new.length):
        return any(map(_items_differ, old.items, new.items))
    return _plainly_spelt(old) != _plainly_spelt(new)


def _items_differ(old: DataType, new: DataType) -> bool:
    if {old.family, new.family} & {"any", "null"}:
        return old != new
    return types_differ(old, new)


def _plainly_spelt(type_: DataType) -> DataType:
    """One of the ways to write the same type: `decimal(10)` is `decimal(10, 0)`, and `citext` is `CITEXT`."""
    if type_.family == "other":
        return replace(type_, names=tuple(name.upper() for name in type_.names))
    if type_.family == "decimal" and type_.precision:
        return replace(type_, scale=type_.scale or 0)
    return type_ if type_.length else replace(type_, padded=False)
