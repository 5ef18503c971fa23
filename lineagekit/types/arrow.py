"""Our types to and from Arrow's, and Arrow's columns on Polars."""

import polars as pl
import pyarrow as pa

from lineagekit.model.types import BOOLEAN, DATE, STRING, DataType
from lineagekit.types.errors import CastError
from lineagekit.types.polars import polars_zone
from lineagekit.types.properties import TEXT_FAMILIES, decimal_size

_PLAIN: dict[pa.DataType, DataType] = {
    **{getattr(pa, f"int{bits}")(): DataType("integer", bits) for bits in (8, 16, 32, 64)},
    **{getattr(pa, f"uint{bits}")(): DataType("integer", bits, unsigned=True) for bits in (8, 16, 32, 64)},
    **{getattr(pa, f"float{bits}")(): DataType("float", bits) for bits in (16, 32, 64)},
    # Where several are one type of ours, the last is the one that we write.
    **dict.fromkeys((pa.large_string(), pa.string_view(), pa.string()), STRING),
    **dict.fromkeys((pa.large_binary(), pa.binary_view(), pa.binary()), DataType("binary")),
    **dict.fromkeys((pa.date64(), pa.date32()), DATE),
    **dict.fromkeys((pa.time32("s"), pa.time32("ms"), pa.time64("us"), pa.time64("ns")), DataType("time")),
    pa.bool_(): BOOLEAN,
    pa.null(): DataType("null"),
}
_WRITTEN: dict[tuple[str, int | None, bool], pa.DataType] = {
    (ours.family, ours.bits, ours.unsigned): theirs for theirs, ours in _PLAIN.items()
}
_STORED_AS = {**dict.fromkeys(TEXT_FAMILIES, "string"), "number": "float", "any": "null"}


def from_arrow_type(dtype: pa.DataType) -> DataType:
    match dtype:
        case pa.TimestampType():
            return DataType("timestamp", unit=dtype.unit, timezone=dtype.tz)
        case pa.DurationType():
            return DataType("duration", unit=dtype.unit)
        case _ if pa.types.is_decimal(dtype):
            return DataType("decimal", precision=dtype.precision, scale=dtype.scale)
        case pa.FixedSizeBinaryType():
            return DataType("binary", length=dtype.byte_width, padded=True)
        case pa.DictionaryType():
            values = from_arrow_type(dtype.value_type)
            return DataType("categorical") if values == STRING else values
        case pa.MapType():
            return DataType("map", items=(from_arrow_type(dtype.key_type), from_arrow_type(dtype.item_type)))
        case pa.ListType() | pa.LargeListType() | pa.FixedSizeListType():
            size = getattr(dtype, "list_size", None)
            return DataType("list", length=size, items=(from_arrow_type(dtype.value_type),))
        case pa.StructType():
            items = tuple(from_arrow_type(member.type) for member in dtype)
            return DataType("struct", items=items, names=tuple(member.name for member in dtype))
        case pa.BaseExtensionType():
            return DataType("other", names=(str(dtype),))
    return _PLAIN.get(dtype) or DataType("other", names=(str(dtype),))


def to_arrow_type(type_: DataType) -> pa.DataType:
    items = [to_arrow_type(item) for item in type_.items]
    match type_.family:
        case "decimal":
            return pa.decimal128(*decimal_size(type_))
        case "timestamp":
            return pa.timestamp(type_.unit or "us", type_.timezone)
        case "duration":
            return pa.duration(type_.unit or "us")
        case "categorical" | "enum":
            return pa.dictionary(pa.int32(), pa.string())
        case "binary" if type_.padded:
            return pa.binary(type_.length)
        case "list" if items:
            return pa.list_(items[0], -1 if type_.length is None else type_.length)
        case "map" if items:
            return pa.map_(*items)
        case "struct":
            return pa.struct(list(zip(type_.names, items, strict=True)))
    return _plain_arrow_type(type_)


def _plain_arrow_type(type_: DataType) -> pa.DataType:
    family = _STORED_AS.get(type_.family, type_.family)
    bits = type_.bits
    if bits is None and type_.is_numeric:
        bits = 64
    written = _WRITTEN.get((family, bits, type_.unsigned))
    if written is None:
        raise CastError(f"Arrow has no type for {type_}")
    return written


def to_series(name: str, values: pa.Array | pa.ChunkedArray) -> pl.Series:
    try:
        held = _held_as(values.type)
    except CastError as error:
        raise CastError(f"column {name!r} is {values.type}, and {error}") from None
    return pl.Series(name, values if held == values.type else values.cast(held))


def _held_as(dtype: pa.DataType) -> pa.DataType:
    """The type to hand to Polars, in place of one that it lacks or would take for another."""
    match dtype:
        case pa.MapType():
            return pa.list_(_held_as(pa.struct({"key": dtype.key_type, "value": dtype.item_type})))
        case pa.StructType():
            return pa.struct([member.with_type(_held_as(member.type)) for member in dtype])
        case pa.ListType() | pa.LargeListType() | pa.FixedSizeListType():
            item = _held_as(dtype.value_type)
            return dtype if item == dtype.value_type else pa.large_list(item)
        case pa.Decimal256Type():
            if dtype.precision > 38:
                raise CastError("38 digits are the most; narrow it first")
            return pa.decimal128(dtype.precision, dtype.scale)
        case pa.TimestampType():
            return pa.timestamp(dtype.unit, polars_zone(dtype.tz))
        case pa.DictionaryType() if pa.types.is_timestamp(dtype.value_type):
            return _held_as(dtype.value_type)
    return pa.date32() if dtype == pa.date64() else dtype
