"""The `schemas` that a user gives for the sources of a plan's text."""

from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

from lineagekit.frames import markers
from lineagekit.frames.plan.nodes import PlanNode, Source, sources_of
from lineagekit.frames.plan.paths import path_of
from lineagekit.model.build.catalog import Catalog, CatalogEntry, Field
from lineagekit.model.errors import LineageError
from lineagekit.model.names import is_location
from lineagekit.model.types import DataType
from lineagekit.types.polars import from_polars_type


def fields_by_name(schemas: Mapping[str, Any]) -> dict[str, list[Field]]:
    if not isinstance(schemas, Mapping):
        raise LineageError(
            '`schemas` maps each source to its columns, as in {"orders.csv": ["id", "amount"]}.'
        )
    return {str(name): _fields(str(name), columns) for name, columns in schemas.items()}


def apply_schemas(plan: PlanNode, schemas: Mapping[str, list[Field]], catalog: Catalog) -> None:
    """Give each source of `plan` the schema that is meant for it.

    A source with no name in the text takes the name of the only schema that fits it.
    """
    sources, used = sources_of(plan), set()
    for source in sources:
        is_marked = source.marker[:1] == (markers.SOURCE,)
        uri = source.marker[2] if is_marked else path_of(source)
        if not uri:
            continue
        entry = catalog.at(uri)
        if meant := _meant_for(entry, source, schemas, catalog):
            catalog.set_fields(entry, schemas[meant[0]])
            used.update(meant)
    unused = {name: fields for name, fields in schemas.items() if name not in used}
    for source in sources:
        if not source.marker and not source.files:
            _apply_by_columns(source, unused, catalog)


def _meant_for(
    entry: CatalogEntry, source: Source, schemas: Mapping[str, list[Field]], catalog: Catalog
) -> list[str]:
    """The names among `schemas` that stand for `entry`, the surest first."""
    paths = [name for name in schemas if is_location(name) and catalog.at(name) is entry]
    stem = entry.name.rpartition("/")[2].partition(".")[0] if entry.kind == "file" else entry.name
    names = [name for name in (entry.name, *source.marker[1:2], stem) if name in schemas]
    return [*paths, *names]


def _apply_by_columns(source: Source, schemas: Mapping[str, list[Field]], catalog: Catalog) -> None:
    fitting = [name for name, fields in schemas.items() if _fits(source, fields)]
    if len(fitting) == 1:
        entry = catalog.named(fitting[0], declare=True)
        catalog.set_fields(entry, schemas[fitting[0]])
        source.marker = (markers.DATASET, entry.name)
    elif _agree(schemas, fitting):
        source.schema = dict.fromkeys(field.name for field in schemas[fitting[0]])


def _fits(source: Source, fields: list[Field]) -> bool:
    shown = list(source.schema)
    return len(fields) == source.width and [field.name for field in fields[: len(shown)]] == shown


def _agree(schemas: Mapping[str, list[Field]], names: list[str]) -> bool:
    return len({tuple(field.name for field in schemas[name]) for name in names}) == 1


def _fields(source: str, columns: Any) -> list[Field]:
    if isinstance(columns, pl.DataFrame | pl.LazyFrame):
        columns = columns.collect_schema()
    if isinstance(columns, Mapping):
        return [Field(str(name), _type(dtype)) for name, dtype in columns.items()]
    if isinstance(columns, Iterable) and not isinstance(columns, str):
        return [Field(str(name)) for name in columns]
    raise LineageError(f"The schema of `{source}` must be a list of names, or map names to Polars types.")


def _type(dtype: Any) -> DataType | None:
    """A Polars type, a Python type, or a type's name as a document spells it."""
    try:
        if isinstance(dtype, str):
            return DataType.parse(dtype.lower())
        return from_polars_type(pl.datatypes.parse_into_dtype(dtype))
    except (TypeError, ValueError):
        return None
