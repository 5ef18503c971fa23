"""Arrow tables as the input and output of a cast."""

from dataclasses import dataclass
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from lineagekit.casting.fields import Field
from lineagekit.casting.plan import CastPlan, Column
from lineagekit.types.arrow import to_arrow_type, to_series
from lineagekit.types.errors import CastError


@dataclass(frozen=True)
class ArrowHost:
    table: pa.Table

    def __len__(self) -> int:
        return len(self.table)

    def to_polars(self, name: str) -> pl.Series:
        return to_series(name, self.table[name])

    def has_nulls(self, name: str) -> bool:
        return bool(self.table[name].null_count)

    def is_settled(self, name: str) -> bool:
        return True

    def take(self, rows: pl.Series) -> pa.Table:
        return pa.table([_taken(column, rows) for column in self.table.columns], schema=self.table.schema)

    def build(self, plan: CastPlan, computed: pl.DataFrame, rows: pl.Series | None) -> pa.Table:
        schema = output_schema(plan, self.table.schema)
        columns = [
            as_type(computed[column.name].to_arrow(), column, wanted)
            if column.name in computed
            else as_type(_taken(self.table[column.source], rows), column, wanted)
            for column, wanted in zip(plan.columns, schema, strict=True)
        ]
        return pa.table(columns, schema=schema)


def output_schema(plan: CastPlan, source: pa.Schema) -> pa.Schema:
    fields = [
        _arrow_field(
            column.target,
            None if column.converts or column.source is None else source.field(column.source).type,
        )
        for column in plan.columns
    ]
    return pa.schema(fields, metadata=_encoded(plan.target))


def _arrow_field(field: Field, unchanged: pa.DataType | None = None) -> pa.Field:
    dtype = next((known for known in (field._arrow_type, unchanged) if known is not None), None)
    if dtype is None:
        dtype = pa.struct(map(_arrow_field, field.fields)) if field.fields else to_arrow_type(field.dtype)
    return pa.field(field.name, dtype, field.nullable, _encoded(field))


def _encoded(field: Field) -> dict[bytes, bytes] | None:
    def as_bytes(value: object) -> bytes:
        return str(value).encode(errors="surrogateescape")

    return {as_bytes(key): as_bytes(value) for key, value in field.metadata.items()} or None


def _taken(column: pa.ChunkedArray, rows: pl.Series | None) -> pa.ChunkedArray:
    if rows is None:
        return column
    # Arrow cannot take rows from a view type.
    plain = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}.get(column.type)
    if plain is None:
        return column.take(rows.to_arrow())
    return column.cast(plain).take(rows.to_arrow()).cast(column.type)


def as_type(values: Any, column: Column, wanted: pa.Field) -> Any:
    try:
        return _retyped(values, wanted.type)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        cause = f": {error}" if column.shows_values else ""
        raise CastError(f"column {wanted.name!r} does not fit the Arrow type {wanted.type}{cause}") from None


def _retyped(values: Any, dtype: pa.DataType) -> Any:
    """Arrow's own cast makes no map from a list, and refuses the members of a null struct as nulls."""
    if values.type == dtype:
        return values
    if pa.types.is_dictionary(dtype) and not pa.types.is_dictionary(values.type):
        return values.cast(dtype.value_type).dictionary_encode().cast(dtype)
    if isinstance(values, pa.StructArray):
        return _retyped_struct(values, dtype)
    if isinstance(values, pa.LargeListArray):
        return _retyped_list(values, dtype)
    return values.cast(dtype)


def _retyped_struct(values: pa.StructArray, dtype: pa.StructType) -> pa.StructArray:
    nulls = values.is_null()

    def retyped(part: pa.Array, member: pa.Field) -> pa.Array:
        if member.nullable or not values.null_count:
            return _retyped(part, member.type)
        # Under a null struct such a member must hold some value, which nobody sees.
        if values.null_count == len(values):
            return pa.array([None] * len(values), pa.struct([member])).field(0)
        rows = pc.if_else(nulls, nulls.index(False), pl.int_range(len(values), eager=True).to_arrow())
        return _retyped(part.take(rows), member.type)

    return pa.StructArray.from_arrays(
        list(map(retyped, values.flatten(), dtype)), fields=list(dtype), mask=nulls
    )


def _retyped_list(values: pa.LargeListArray, dtype: pa.DataType) -> pa.Array:
    item, nulls = dtype.field(0), values.is_null()
    items = _retyped(values.flatten(), item.type)
    offsets = pa.concat_arrays([pa.array([0]), pc.cumulative_sum(values.value_lengths().fill_null(0))])
    if pa.types.is_map(dtype):
        return pa.MapArray.from_arrays(offsets, *items.flatten(), type=dtype, mask=nulls)
    return pa.LargeListArray.from_arrays(offsets, items, pa.large_list(item), mask=nulls).cast(dtype)
