"""Arrow tables as the input and output of a cast."""

from dataclasses import dataclass
from typing import Any

import polars as pl
import pyarrow as pa

from lineagekit.casting.fields import Field
from lineagekit.casting.plan import Plan
from lineagekit.engines.arrow_types import to_arrow_type
from lineagekit.engines.cast_rules import CastError


@dataclass(frozen=True)
class ArrowHost:
    table: pa.Table

    def __len__(self) -> int:
        return len(self.table)

    def to_polars(self, name: str) -> pl.Series:
        column = self.table[name]
        if pa.types.is_map(column.type):
            column = column.cast(
                pa.list_(pa.struct({"key": column.type.key_type, "value": column.type.item_type}))
            )
        if pa.types.is_decimal256(column.type):
            if column.type.precision > 38:
                raise CastError(
                    f"column {name!r} is {column.type}, and 38 digits are the most; narrow it first"
                )
            column = column.cast(pa.decimal128(column.type.precision, column.type.scale))
        return pl.Series(name, column)

    def has_nulls(self, name: str) -> bool:
        return bool(self.table[name].null_count)

    def is_settled(self, name: str) -> bool:
        return True

    def take(self, rows: pl.Series) -> pa.Table:
        return pa.table([_taken(column, rows) for column in self.table.columns], schema=self.table.schema)

    def build(self, plan: Plan, computed: pl.DataFrame, rows: pl.Series | None) -> pa.Table:
        schema = output_schema(plan, self.table.schema)
        columns = [
            to_arrow(computed[column.name], wanted)
            if column.name in computed
            else _as_type(_taken(self.table[column.source], rows), wanted)
            for column, wanted in zip(plan.columns, schema, strict=True)
        ]
        return pa.table(columns, schema=schema)


def output_schema(plan: Plan, source: pa.Schema) -> pa.Schema:
    fields = [
        _arrow_field(
            column.target,
            None if column.converts or column.source is None else source.field(column.source).type,
        )
        for column in plan.columns
    ]
    return pa.schema(fields, metadata=_encoded(plan.target))


def to_arrow(values: pl.Series, wanted: pa.Field) -> Any:
    if "map<" in str(wanted.type):
        # Arrow has no cast from a list of entries to a map.
        return pa.array(values.to_list(), wanted.type)
    return _as_type(values.to_arrow(), wanted)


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


def _as_type(values: Any, wanted: pa.Field) -> Any:
    try:
        if pa.types.is_dictionary(wanted.type) and not pa.types.is_dictionary(values.type):
            values = values.cast(wanted.type.value_type).dictionary_encode()
        return values if values.type == wanted.type else values.cast(wanted.type)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        raise CastError(
            f"column {wanted.name!r} does not fit the Arrow type {wanted.type}: {error}"
        ) from None
