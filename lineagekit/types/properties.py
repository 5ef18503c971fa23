"""What a type holds, on every engine: its range, its digits and its elements."""

from lineagekit.model.types import DataType

TEXT_FAMILIES = ("string", "json", "categorical", "enum")
NESTED_FAMILIES = ("list", "struct", "map")
FRACTION_DIGITS = {"s": 0, "ms": 3, "us": 6, "ns": 9}


def integer_range(type_: DataType) -> tuple[int, int]:
    bits = type_.bits or 64
    return (0, 2**bits - 1) if type_.unsigned else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


def decimal_size(type_: DataType) -> tuple[int, int]:
    """Precision and scale. A bare `decimal` is `decimal(38, 9)`."""
    return type_.precision or 38, type_.scale if type_.scale is not None else 0 if type_.precision else 9


def element_of(type_: DataType) -> DataType:
    """A list's element; for a map, its entry."""
    if type_.family == "map":
        return DataType("struct", items=type_.items, names=("key", "value"))
    return type_.items[0]
