"""Any library's type, field, schema or frame, and any contract, as a `Field`."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import polars as pl
from polars.datatypes import DataTypeClass

from lineagekit.casting.arrow.zones import with_offsets, with_zones_of_values, zones_in
from lineagekit.casting.fields import Field, schema_with, with_item
from lineagekit.engines.files.records import package_of, to_frame
from lineagekit.model.types import ANY, DataType
from lineagekit.types.errors import CastError
from lineagekit.types.polars import from_polars_type

_PYTHON_TYPES = {
    int: "int64", float: "float64", str: "string", bool: "boolean", bytes: "binary", Decimal: "decimal",
    date: "date", time: "time", datetime: "timestamp", timedelta: "duration", object: "any",
}  # fmt: skip


def field(
    name: str,
    dtype: Any = ANY,
    nullable: bool = True,
    metadata: Mapping[Any, Any] | None = None,
    default: Any = None,
) -> Field:
    """A column. `dtype` is an Arrow, Polars, pandas, Spark or Python type, text such as `"int8"`, or a dict.

    `metadata` may hold `format`, `time_sampling`, `primary_key` and `pii`. `default` replaces nulls.
    """
    return replace(
        as_field(dtype), name=name, nullable=nullable, metadata=_decoded(metadata), default=default
    )


def as_field(obj: Any) -> Field:
    match obj:
        case Field():
            return obj
        case DataType():
            return Field("", obj)
        case str():
            return Field("", _spelt_type(obj))
        case pl.DataType() | DataTypeClass():
            return Field("", _polars_type(obj))
        case type() if obj in _PYTHON_TYPES:
            return Field("", DataType.parse(_PYTHON_TYPES[obj]))
        case type() if obj.__module__ == "numpy":
            return as_field(obj().dtype)
        case pl.Field() | pl.Series():
            return Field(obj.name, _polars_type(obj.dtype))
        case pl.DataFrame() | pl.LazyFrame():
            return as_field(obj.collect_schema())
        case Mapping():
            return schema_with(replace(as_field(dtype), name=name) for name, dtype in obj.items())
        case list() | tuple() if all(map(_is_a_column, obj)):
            return schema_with(map(as_field, obj))
    return _from_another_package(obj)


def _is_a_column(item: object) -> bool:
    return isinstance(item, Field) or package_of(item) == "pyarrow"


def _from_another_package(obj: Any) -> Field:
    # Contracts are a layer above this one, so they describe themselves.
    if package_of(obj) == "lineagekit" and hasattr(obj, "to_field"):
        return as_field(obj.to_field())
    readers = {"pyarrow": _from_arrow, "pandas": _from_pandas, "numpy": _from_numpy, "pyspark": _from_spark}
    reader = readers.get(package_of(obj))
    found = reader(obj) if reader else None
    if found is None:
        raise TypeError(
            f"expected a type, a field, a schema, a frame or a contract, not {type(obj).__name__}"
        )
    return found


def _spelt_type(text: str) -> DataType:
    """SQL's names are not read: its `INT8` has 64 bits, where the `Int8` of Polars and pandas has eight."""
    try:
        return DataType.parse(text.lower() if text.isalnum() else text)
    except ValueError as error:
        raise CastError(str(error)) from None


def _polars_type(dtype: Any) -> DataType:
    if any(dtype is bare for bare in (pl.List, pl.Struct, pl.Decimal)):
        return DataType(dtype.__name__.lower())
    return from_polars_type(dtype) or ANY


def _decoded(metadata: Mapping[Any, Any] | None) -> dict[str, Any]:
    def text(value: Any) -> Any:
        return value.decode(errors="surrogateescape") if isinstance(value, bytes) else value

    return {text(key): text(value) for key, value in (metadata or {}).items()}


def _from_arrow(obj: Any) -> Field | None:
    import pyarrow as pa

    from lineagekit.types.arrow import from_arrow_type

    match obj:
        case pa.DataType():
            members = tuple(map(as_field, obj)) if pa.types.is_struct(obj) else ()
            found = Field("", from_arrow_type(obj), fields=members, _arrow_type=obj)
            if pa.types.is_map(obj):
                return _with_entry(found, as_field(obj.key_type), as_field(obj.item_field))
            is_list = isinstance(obj, pa.ListType | pa.LargeListType | pa.FixedSizeListType)
            return with_item(found, as_field(obj.value_field)) if is_list else found
        case pa.Field():
            return field(obj.name, obj.type, obj.nullable, obj.metadata)
        case pa.Schema():
            return field("", pa.struct(obj), metadata=obj.metadata)
        case pa.Array() | pa.ChunkedArray():
            return as_field(obj.type)
        case pa.Table() | pa.RecordBatch() | pa.RecordBatchReader():
            return as_field(obj.schema)
    return None


def _with_entry(map_field: Field, key: Field, value: Field) -> Field:
    return with_item(map_field, schema_with([replace(key, name="key"), replace(value, name="value")]))


def _from_pandas(obj: Any) -> Field | None:
    import pandas as pd

    if isinstance(obj, pd.Series):
        return _from_pandas_column("" if obj.name is None else str(obj.name), obj)
    if isinstance(obj, pd.DataFrame):
        return schema_with(_from_pandas_column(str(name), column) for name, column in obj.items())
    return _from_pandas_column("", pd.Series([], dtype=obj)) if hasattr(obj, "na_value") else None


def _from_pandas_column(name: str, column: Any) -> Field:
    import pyarrow as pa

    # Only a column of Python objects has to be read to know its type.
    telling = column if column.dtype == object else column.iloc[:0]
    held = _polars_type(to_frame(telling.to_frame("values")).dtypes[0])
    if not zones_in(held):
        return Field(name, held)
    if column.dtype == object:
        return Field(name, with_zones_of_values(held, column.tolist()))
    return Field(name, with_offsets(held, as_field(pa.array(telling)).dtype))


def _from_numpy(obj: Any) -> Field | None:
    import numpy as np

    if not isinstance(obj, np.dtype):
        return None
    return Field("") if obj.kind == "O" else as_field(pl.Series(np.empty(0, obj)))


def _from_spark(obj: Any) -> Field | None:
    from pyspark.sql import DataFrame, types

    from lineagekit.engines.sql.spark import from_spark_type

    match obj:
        case types.StructType():
            return schema_with(map(as_field, obj.fields))
        case types.StructField():
            return field(obj.name, obj.dataType, obj.nullable, obj.metadata)
        case types.ArrayType():
            return with_item(Field("", from_spark_type(obj)), field("", obj.elementType, obj.containsNull))
        case types.MapType():
            value = field("", obj.valueType, obj.valueContainsNull)
            return _with_entry(Field("", from_spark_type(obj)), as_field(obj.keyType), value)
        case types.DataType():
            return Field("", from_spark_type(obj))
    return as_field(obj.schema) if isinstance(obj, DataFrame) else None
