"""The schema that a cast aims at, given the one found and the one wanted."""

from dataclasses import replace
from enum import StrEnum

import polars as pl

from lineagekit.casting.fields import Field, schema_with
from lineagekit.casting.schemas import as_field
from lineagekit.engines.cast_rules import match_name
from lineagekit.model.types import ANY, DataType
from lineagekit.types.errors import CastError
from lineagekit.types.properties import decimal_size, element_of


class Mode(StrEnum):
    """How a cast meets columns that differ from the target's."""

    AUTO = "auto"
    IGNORE = "ignore"
    TRUNCATE = "truncate"
    APPEND = "append"
    MERGE = "merge"
    UPSERT = "upsert"
    OVERWRITE = "overwrite"
    READ_ONLY = "read_only"
    ERROR_IF_EXISTS = "error_if_exists"


def sources_of(source: Field, target: Field) -> list[Field | None]:
    """For each member of `target`, the member of `source` that feeds it."""
    found = dict(zip(source.names, source.fields, strict=True))
    names, wanted = source.names, target.names
    matches = [name if name in found else match_name(name, names, wanted) for name in wanted]
    return [None if name is None else found[name] for name in matches]


def reconciled(source: Field, target: Field, mode: Mode) -> Field:
    if mode is Mode.OVERWRITE:
        return source
    if mode in (Mode.READ_ONLY, Mode.ERROR_IF_EXISTS) and (changes := _drift(source, target)):
        raise CastError(
            f"the schema has drifted, which schema_mode={mode.name} forbids: {'; '.join(changes)}"
        )
    if not (target.fields and source.dtype.family == "struct"):
        return _reconciled_column(source, target)
    sources = sources_of(source, target)
    columns = [
        reconciled(found or Field(wanted.name, DataType("null")), wanted, mode if found else Mode.AUTO)
        for found, wanted in zip(sources, target.fields, strict=True)
    ]
    extras = _extras(source, sources) if mode in (Mode.APPEND, Mode.MERGE, Mode.UPSERT) else []
    return schema_with([*columns, *extras], target)


def _reconciled_column(source: Field, target: Field) -> Field:
    dtype = exact_type(target.dtype, source.dtype)
    if dtype.family == "null" and target.default is not None:
        dtype = as_field(pl.Series([target.default])).dtype
    if source.fields and dtype == source.dtype:
        return replace(target, dtype=dtype, fields=source.fields, _arrow_type=None)
    return _with_type(target, dtype)


def _with_type(field: Field, dtype: DataType) -> Field:
    """`field` with a more exact type. Its parts keep their defaults, metadata and nullability."""
    if dtype == field.dtype:
        return field
    members = tuple(map(_with_type, field.fields, dtype.items))
    item = field.item and _with_type(field.item, element_of(dtype))
    return replace(field, dtype=dtype, fields=members, item=item, _arrow_type=None)


def exact_type(target: DataType, source: DataType) -> DataType:
    """`target` with what it leaves open taken from the source: a contract's `integer` suits any width."""
    same = source.family == target.family
    match target.family:
        case "any" | "null":
            return source
        case "number":
            return source if source.is_numeric else DataType("float", 64)
        case "integer" | "float" if not target.bits:
            return source if same else replace(target, bits=64)
        case "decimal":
            precision, scale = decimal_size(source if same and not target.precision else target)
            return replace(target, precision=precision, scale=scale)
        case "timestamp" | "duration" if not target.unit:
            unit, zone = (source.unit, source.timezone) if same else ("us", None)
            return replace(target, unit=unit, timezone=target.timezone or zone)
        case "list" | "map" | "struct":
            return _exact_nested_type(target, source)
    return target


def _exact_nested_type(target: DataType, source: DataType) -> DataType:
    if not target.items:
        return source if source.family in (target.family, "null") else target
    if target.family == "struct":
        found = tuple(source.members.get(name, ANY) for name in target.names)
    elif source.family == target.family and source.items:
        found = source.items
    else:
        found = (ANY,) * len(target.items)
    return replace(target, items=tuple(map(_exact_item, target.items, found)))


def _exact_item(target: DataType, source: DataType) -> DataType:
    """What neither end gives a type, such as a member read from JSON, is text."""
    return exact_type(target, DataType("string") if source == ANY else source)


def differ(
    source: Field, target: Field, *, names: bool, dtypes: bool, metadata: bool, nullable: bool
) -> bool:
    if names and source.name != target.name:
        return True
    if nullable and source.nullable != target.nullable:
        return True
    if metadata and source.metadata != target.metadata:
        return True
    if not (source.fields and target.fields):
        return dtypes and exact_type(target.dtype, source.dtype) != source.dtype
    if len(source.fields) != len(target.fields):
        return True
    return any(
        differ(found, wanted, names=names or dtypes, dtypes=dtypes, metadata=metadata, nullable=nullable)
        for found, wanted in zip(source.fields, target.fields, strict=True)
    )


def _extras(source: Field, used: list[Field | None]) -> list[Field]:
    names = {found.name for found in used if found}
    return [member for member in source.fields if member.name not in names]


def _drift(source: Field, target: Field) -> list[str]:
    if not (source.fields and target.fields):
        same = exact_type(target.dtype, source.dtype) == source.dtype
        return [] if same else [f"{target.name!r} is {source.dtype}, not {target.dtype}"]
    sources = sources_of(source, target)
    changes = [
        change
        for found, wanted in zip(sources, target.fields, strict=True)
        for change in (_drift(found, wanted) if found else [f"{wanted.name!r} is missing"])
    ]
    return changes + [f"{extra.name!r} is new" for extra in _extras(source, sources)]
