"""Text in the data that a contract gives another type, such as a date in JSON."""

from collections.abc import Iterator

import polars as pl

from lineagekit.engines.base import Engine
from lineagekit.engines.expr.typecheck import Place, find_column
from lineagekit.engines.files.csv.types import UNREAD
from lineagekit.engines.polars.casts import cast_expression
from lineagekit.engines.polars.compiler import exact_column
from lineagekit.engines.polars.engine import PolarsEngine
from lineagekit.model.quality.contracts import ContractField, ContractTerms
from lineagekit.model.quality.schema_breaches import TEMPORAL, parts_of
from lineagekit.model.quality.type_fit import TEXT_FAMILIES
from lineagekit.model.types import FLOAT64, INT64, STRING, DataType
from lineagekit.quality.contracts.odcs.java_formats import is_readable, to_strftime
from lineagekit.quality.contracts.zones import zone_of


def reading_types(terms: ContractTerms | None) -> dict[str, DataType]:
    """The types that steer the reading of a CSV file. A date in a format of its own arrives as text."""
    return {f.name: UNREAD if to_strftime(f.format) else f.type for f in (terms.fields if terms else ())}


def text_fields(engine: Engine, terms: ContractTerms | None) -> dict[Place, ContractField]:
    """The contract's fields, at any depth, that arrived as text."""

    def inside(place: Place, field: ContractField, actual: DataType) -> Iterator[tuple[Place, ContractField]]:
        if actual.family in TEXT_FAMILIES:
            yield place, field
        parts = parts_of(actual)
        for member in field.members:
            if member.name in parts:
                yield from inside((*place, member.name), member, parts[member.name])

    named = {name: f for f in (terms.fields if terms else ()) if (name := find_column(f.name, engine.schema))}
    return dict(found for name, f in named.items() for found in inside((name,), f, engine.schema[name]))


def is_parsed(place: Place, field: ContractField) -> bool:
    """Whether rules see its text as the field's type. Only in a flat file must a number be text."""
    is_plain = field.type.is_numeric or field.type.family == "boolean"
    return field.type.family in TEMPORAL or (is_plain and len(place) == 1)


def cast_of(field: ContractField) -> tuple[DataType, str | None]:
    """The type that rules see, and how the text spells a date."""
    if field.type.is_numeric:
        return INT64 if field.type.family == "integer" else FLOAT64, None
    zone = zone_of(field) if field.type.family == "timestamp" else None
    return DataType(field.type.family, timezone=zone), to_strftime(field.format)


def typed_frame(engine: PolarsEngine, terms: ContractTerms | None) -> pl.LazyFrame:
    """The data with its text columns read as the contract's types. A value that does not parse is null."""
    return engine.frame.with_columns(
        cast_expression(exact_column(name).cast(pl.String), STRING, *cast_of(field)).alias(name)
        for (name, *path), field in text_fields(engine, terms).items()
        if is_parsed((name,), field) and is_readable(field.format, field.type.family)
        if not path and name not in engine.ambiguous
    )
