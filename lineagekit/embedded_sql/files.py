"""The columns of a file that DuckDB reads."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any

from lineagekit.embedded_sql.columns import under_names
from lineagekit.embedded_sql.connections import Connection, fields_in
from lineagekit.embedded_sql.hooks import Call
from lineagekit.embedded_sql.paths import paths_in
from lineagekit.embedded_sql.unknowns import not_followed
from lineagekit.frames.tracing.io.paths import entry_read
from lineagekit.frames.tracing.tracer import Tracer
from lineagekit.model.build.catalog import Catalog, CatalogEntry, Field
from lineagekit.model.build.relation import Relation, source_relation, union_by_name
from lineagekit.model.build.values import Value, source_rows, source_value
from lineagekit.model.types import STRING

PATH_NAMES = ("path_or_buffer", "file_glob", "file_globs", "name")
"""What the first parameter of a function that reads files is called, in one version or another."""

_RENAMING = ("columns", "names")
_BY_NEW_NAMES = ("auto_detect", "dtype", "filename", "force_not_null")
_NO_HEADER = re.compile(r"column\d+")
_ROW_NUMBER = "file_row_number"


def file_contents(entry: CatalogEntry, found: Sequence[Field], catalog: Catalog) -> Relation:
    """The file, with the columns that DuckDB has `found` in it. Its other known columns stay listed."""
    stored = [field for field in found if field.name != _ROW_NUMBER]
    known = list(entry.fields or ())
    names = {field.name: field.name for field in stored}
    if len(known) == len(stored) and all(_NO_HEADER.fullmatch(name) for name in names):
        names = dict(zip(names, [field.name for field in known], strict=True))
    listed = {field.name for field in known}
    catalog.set_fields(entry, [*known, *(field for field in stored if names[field.name] not in listed)])
    values = {field.name: source_value(entry.name, names[field.name], field.type) for field in stored}
    columns = [(field.name, values.get(field.name) or _added_by_the_read(field)) for field in found]
    return Relation(columns, source_rows(entry.name))


def read_by_function(
    tracer: Tracer, connection: Connection, call: Call, paths: Sequence[str], result: Any
) -> Relation:
    """What `read_parquet(paths)` or its like has given as `result`."""
    entries = [entry_read(tracer, path) for path in paths]
    return _read(connection, call, entries, result, tracer.builder.catalog) or not_followed(
        tracer, result.columns, [source_relation(entry) for entry in entries], call.name
    )


def _read(
    connection: Connection, call: Call, entries: Sequence[CatalogEntry], result: Any, catalog: Catalog
) -> Relation | None:
    options = {name: value for name, value in call.kwargs.items() if name not in ("connection", *PATH_NAMES)}
    label = options.get("filename")
    added = label if isinstance(label, str) else "filename" if label else None
    given = [field for field in fields_in(result) if field.name != added]
    opened = paths_in(call.argument(0, *PATH_NAMES))
    is_renamed = "csv" in call.name and not options.keys().isdisjoint(_RENAMING)
    plain = {name: value for name, value in options.items() if name not in (*_RENAMING, *_BY_NEW_NAMES)}
    parts = []
    for entry, moved in zip(entries, opened, strict=True):
        found: list[Field] | None = given
        if is_renamed or len(entries) > 1:
            found = connection.ask(partial(_fields_read, call.name, moved, plain))
        if not found or (is_renamed and len(found) != len(given)):
            return None
        part = file_contents(entry, found, catalog)
        names = [field.name for field in (given if is_renamed else found)]
        parts.append(Relation(list(zip(names, dict(part.columns).values(), strict=True)), part.rows))
    whole = parts[0] if len(parts) == 1 else union_by_name(parts)
    extra = [(name, _added_by_the_read(Field(name, STRING))) for name in result.columns if name == added]
    shown = sorted(f"{name}={value}" for name, value in options.items())
    rows = whole.rows.after(" ".join(shown)) if shown else whole.rows
    return under_names(Relation([*whole.columns, *extra], rows), result.columns)


def _fields_read(function: str, path: str, options: dict[str, Any], cursor: Any) -> list[Field]:
    return fields_in(getattr(cursor, function)(path, **options))


def _added_by_the_read(field: Field) -> Value:
    return Value(logic="added by the read", type=field.type)
