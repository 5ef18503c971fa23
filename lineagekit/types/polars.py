"""Our types to and from Polars'."""

from functools import lru_cache
from typing import cast

import polars as pl
from polars.datatypes import DataTypeClass

from lineagekit.model.types import BOOLEAN, DATE, STRING, DataType
from lineagekit.model.zones import offset_minutes
from lineagekit.types.properties import decimal_size

PolarsType = pl.DataType | DataTypeClass

_PLAIN: dict[DataTypeClass, DataType] = {
    **{getattr(pl, f"Int{bits}"): DataType("integer", bits) for bits in (8, 16, 32, 64, 128)},
    **{getattr(pl, f"UInt{bits}"): DataType("integer", bits, unsigned=True) for bits in (8, 16, 32, 64, 128)},
    **{getattr(pl, f"Float{bits}"): DataType("float", bits) for bits in (16, 32, 64)},
    pl.Boolean: BOOLEAN,
    pl.String: STRING,
    pl.Date: DATE,
    pl.Binary: DataType("binary"),
    pl.Time: DataType("time"),
    pl.Null: DataType("null"),
    pl.Categorical: DataType("categorical"),
}
_BY_SIZE: dict[tuple[str, int | None, bool], DataTypeClass] = {
    (ours.family, ours.bits, ours.unsigned): theirs for theirs, ours in _PLAIN.items()
}
_WIDEST_DECIMAL = 38
_KNOWN_OFFSETS = {f"{hours:+03}:00" for hours in range(-12, 15)}


def missing_offset(zone: str | None) -> int | None:
    """The minutes of an offset that Polars has no zone for. It knows only those in whole hours."""
    return None if zone in _KNOWN_OFFSETS else offset_minutes(zone)


def polars_zone(zone: str | None) -> str | None:
    """The zone in which Polars holds such instants. Whoever needs their wall time adds `missing_offset`."""
    return zone if missing_offset(zone) is None else "UTC"


def from_polars_type(dtype: PolarsType) -> DataType | None:
    """None for a type that Polars itself does not know yet."""
    return _PLAIN.get(dtype if isinstance(dtype, type) else type(dtype)) or _with_parameters(dtype)


def _with_parameters(dtype: PolarsType) -> DataType | None:
    if dtype is pl.Datetime or dtype is pl.Duration or dtype is pl.Decimal:
        dtype = dtype()
    match dtype:
        case pl.Datetime():
            return DataType("timestamp", unit=dtype.time_unit, timezone=dtype.time_zone)
        case pl.Duration():
            return DataType("duration", unit=dtype.time_unit)
        case pl.Decimal():
            return DataType("decimal", precision=dtype.precision, scale=dtype.scale)
        case pl.Enum():
            return DataType("enum", names=tuple(dtype.categories))
        case pl.List():
            return DataType("list", items=(_item(dtype.inner),))
        case pl.Array():
            return DataType("list", length=dtype.size, items=(_item(dtype.inner),))
        case pl.Struct():
            items = tuple(_item(member.dtype) for member in dtype.fields)
            return DataType("struct", items=items, names=tuple(member.name for member in dtype.fields))
    return None if dtype == pl.Unknown else DataType("other", names=(str(dtype),))


def _item(dtype: PolarsType) -> DataType:
    return from_polars_type(dtype) or DataType("any")


@lru_cache(maxsize=1024)
def to_polars_type(type_: DataType) -> pl.DataType | None:
    """The nearest Polars type, or None where `type_` says too little, as `any` or a bare `list` does."""
    unit = "ms" if type_.unit == "s" else type_.unit or "us"
    match type_.family:
        case "integer" | "float" | "number":
            family = "integer" if type_.family == "integer" else "float"
            size = (family, min(type_.bits or 64, 128), type_.unsigned)
            sized: pl.DataType = _BY_SIZE.get(size, pl.Float64)()
            return sized
        case "decimal":
            precision, scale = decimal_size(type_)
            precision = min(precision, _WIDEST_DECIMAL)
            return pl.Decimal(precision, max(0, min(scale, precision)))
        case "timestamp":
            return pl.Datetime(unit, polars_zone(type_.timezone))
        case "duration":
            return pl.Duration(unit)
        case "enum":
            return pl.Enum(type_.names) if type_.names else pl.Categorical()
        case "json":
            return pl.String()
        case "list" | "struct" | "map":
            return _nested(type_)
    plain = _BY_SIZE.get((type_.family, None, False))
    return cast(pl.DataType, plain()) if plain else None


def _nested(type_: DataType) -> pl.DataType | None:
    items = [item for item in map(to_polars_type, type_.items) if item is not None]
    if not items or len(items) < len(type_.items):
        return None
    if type_.family == "struct":
        return pl.Struct(dict(zip(type_.names, items, strict=True)))
    if type_.family == "map":
        return pl.List(pl.Struct({"key": items[0], "value": items[1]}))
    return pl.List(items[0]) if type_.length is None else pl.Array(items[0], type_.length)
