"""Reads and writes: the datasets that a script's frames come from and go to."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from lineagekit.engines.polars_types import from_polars_type
from lineagekit.frames.frame import Frame, doubted_rows
from lineagekit.frames.markers import mark
from lineagekit.frames.tracing import doubts
from lineagekit.frames.tracing.arrivals import arrived
from lineagekit.frames.tracing.exits import Watched, leave, with_values_put_in
from lineagekit.frames.tracing.hooks import Call
from lineagekit.frames.tracing.tracer import Tracer, Write, names_of
from lineagekit.model.builder import GraphBuilder
from lineagekit.model.catalog import Catalog, Entry, Field
from lineagekit.model.datasets import Step
from lineagekit.model.inputs import STAR
from lineagekit.model.relation import Relation, union_by_name
from lineagekit.model.values import Value, source_rows, source_value

_RENAMING = ("new_columns", "with_column_names", "schema")
_ADDING = ("row_index_name", "include_file_paths")
_PLAIN_SCANS = ("scan_csv", "scan_ipc", "scan_ndjson", "scan_parquet")
_HEADER_OPTIONS = ("separator", "quote_char", "comment_prefix", "skip_rows", "skip_lines", "eol_char")


def paths_read(call: Call) -> list[str]:
    """Empty for bytes in memory."""
    source = call.given.get("source")
    paths = [_path(item) for item in (source if isinstance(source, list | tuple) else [source])]
    return [path for path in paths if path] if all(paths) else []


def name_written(call: Call) -> str | None:
    """A path or a table's name; None for a buffer, or for text that is returned."""
    named = (call.given.get(key) for key in ("path", "file", "target", "table_name", "workbook"))
    return _path(next((target for target in named if target is not None), None))


def _path(target: Any) -> str | None:
    """Also that of an open file, a partitioned folder, a workbook, or a Delta or Iceberg table."""
    if isinstance(target, str | os.PathLike):
        return str(os.fspath(target))
    if callable(location := getattr(target, "location", None)):
        return str(location())
    inner = getattr(target, "_pl_partition_by", target)
    for name in ("table_uri", "base_path", "_base_path", "filename", "name"):
        if isinstance(path := getattr(inner, name, None), str | os.PathLike) and str(path)[:1] != "<":
            return str(os.fspath(path))
    return None


def entry_at(catalog: Catalog, path: str) -> Entry:
    """A relative path is from the working directory, which need not be the project's folder."""
    if "://" not in path and not path.startswith("~") and not Path(path).is_absolute() and catalog.root:
        path = os.path.relpath(path, catalog.root)
    return catalog.at(path)


def _entry_read(builder: GraphBuilder, path: str) -> Entry:
    """A glob in a folder that the script has written is that folder."""
    folder = re.split(r"/[^/]*[*?\[]", path)[0]
    is_written = folder != path and builder.is_written(entry_at(builder.catalog, folder))
    return entry_at(builder.catalog, folder if is_written else path)


def entry_written(catalog: Catalog, call: Call, name: str) -> Entry:
    return catalog.named(name) if call.name == "write_database" else entry_at(catalog, name)


def read(tracer: Tracer, call: Call, result: Any) -> Any:
    if "database" in call.name:
        return _read_database(tracer, call, result)
    entries = [_entry_read(tracer.builder, path) for path in paths_read(call)]
    for entry in entries:
        tracer.builder.show(entry)
    is_renamed = call.name.endswith("_csv") and (
        any(call.given.get(option) for option in _RENAMING) or not call.given.get("has_header", True)
    )
    if entries and call.name in _PLAIN_SCANS and not is_renamed:
        # The file is not opened before the script would open it.
        tracer.follow(result, pl.concat([mark(result, entry.name) for entry in entries]))
        return None
    for frame in result.values() if isinstance(result, dict) else [result]:
        if not entries:
            tracer.assign(frame, arrived(tracer, call.given.get("source"), frame))
        else:
            parts = [_stored(call, entry, frame, is_renamed=is_renamed) for entry in entries]
            tracer.assign(frame, parts[0] if len(parts) == 1 else union_by_name(parts))
    return None


def _stored(call: Call, entry: Entry, frame: pl.DataFrame | pl.LazyFrame, *, is_renamed: bool) -> Relation:
    added = [call.given.get(option) for option in _ADDING]
    schema = {name: dtype for name, dtype in frame.collect_schema().items() if name not in added}
    stored = (is_renamed and _stored_names(call, entry, len(schema))) or list(schema)
    fields = [
        Field(name, from_polars_type(dtype)) for name, dtype in zip(stored, schema.values(), strict=True)
    ]
    if entry.fields is not None:
        listed = {field.name for field in entry.fields}
        entry.fields = [*entry.fields, *(field for field in fields if field.name not in listed)]
    elif not call.given.get("columns"):
        entry.fields = fields
    columns = {name: Value(logic="added by the read") for name in added if name}
    columns |= {name: source_value(entry.name, source) for name, source in zip(schema, stored, strict=True)}
    rows, limit = source_rows(entry.name), call.given.get("n_rows")
    return Relation(list(columns.items()), rows.after(f"slice {limit}") if limit else rows)


def _stored_names(call: Call, entry: Entry, width: int) -> list[str] | None:
    """The names that a CSV file has for the columns that the script reads under other names."""
    path, chosen = paths_read(call)[0], call.given.get("columns")
    if not call.given.get("has_header", True):
        return [field.name for field in entry.fields] if entry.fields and len(entry.fields) == width else None
    if Path(path).is_fifo():
        return None  # Reading it again would wait for ever.
    kept = {name: call.given[name] for name in (*_HEADER_OPTIONS, "storage_options") if name in call.given}
    kept |= {"infer_schema": False, "encoding": "utf8-lossy"}
    header = pl.read_csv(path, columns=chosen, n_rows=0, **kept) if chosen else pl.scan_csv(path, **kept)
    names, read = header.collect_schema().names(), list(call.given.get("schema") or ())
    return None if sorted(names) == sorted(read) and _matches_by_name() else names[:width]


def _matches_by_name() -> bool:
    """Polars 1 gives the names of `schema` to the columns of a CSV file in their order."""
    return not pl.__version__.startswith("1.")


def _query(tracer: Tracer, call: Call) -> Relation:
    query = call.given.get("query", call.given.get("source"))
    text = " UNION ALL ".join(query) if isinstance(query, list) else str(query)
    if call.given.get("source_type") == "table" or len(text.split()) == 1:
        text = f"SELECT * FROM {text}"
    connection = call.given.get("connection", call.given.get("uri"))
    database = call.given.get("dialect") or _kind_of_database(connection)
    return tracer.read_query(text, database, tracer.builder, tracer.script.file, tracer.script.line())


def _kind_of_database(connection: Any) -> str | None:
    if isinstance(connection, str):
        return connection.partition("://")[0].partition("+")[0] if "://" in connection else None
    if name := getattr(getattr(getattr(connection, "bind", connection), "dialect", None), "name", None):
        return str(name)
    driver = type(connection).__module__.strip("_").partition(".")[0]
    return "postgres" if driver.startswith(("psycopg", "asyncpg")) else driver.removesuffix("3")


def _read_database(tracer: Tracer, call: Call, result: Any) -> Any:
    relation = with_values_put_in(tracer, _query(tracer, call))
    if isinstance(result, Iterator):
        return Watched(result, lambda batch: tracer.assign(batch, _as_returned(relation, names_of(batch))))
    return tracer.assign(result, _as_returned(relation, names_of(result)))


def _as_returned(relation: Relation, names: list[str]) -> Relation:
    """The result of a query under the names that the database gave it, which also say what a `*` holds."""
    values = dict(relation.columns)
    if sorted(values) == sorted(names):
        return relation
    if STAR not in values:
        return Relation(list(zip(names, [v for _, v in relation.columns], strict=True)), relation.rows)
    star = values[STAR]
    if len(relation.columns) == len(star.inputs) == 1:
        values[STAR] = star._replace(
            doubts=frozenset(d for d in star.doubts if d[1].code != "unknown-schema")
        )
    spelt = {name.lower(): name for name in values}
    frame = Frame(values, relation.rows)
    return Relation([(name, frame.column(spelt.get(name.lower(), name))) for name in names], relation.rows)


def write(tracer: Tracer, call: Call, result: Any) -> None:
    if (name := name_written(call)) is None:
        leave(tracer, call, None)
        return
    own = call.args[0]
    relation = tracer.relation(own)
    if call.given.get("mode") == "merge":
        doubt = doubts.not_followed("merge", tracer.script.place())
        columns = [(column, value.doubted(doubt)) for column, value in relation.columns]
        relation = Relation(columns, doubted_rows(relation.rows, doubt))
    pending = Write(entry_written(tracer.builder.catalog, call, name), relation, call.name)
    write_when_run(tracer, result, [pending])


def sinks_of(tracer: Tracer, twin: pl.LazyFrame) -> list[Write]:
    """SQL's `COPY ... TO` is planned as a lazy sink."""
    catalog = tracer.builder.catalog
    return [Write(entry_at(catalog, path), relation, "COPY") for path, relation in tracer.lineage(twin).sinks]


def write_when_run(tracer: Tracer, result: Any, writes: list[Write]) -> None:
    if isinstance(result, pl.LazyFrame):
        tracer.put(result, twin=pl.LazyFrame(), plan=result._ldf, writes=writes)
    else:
        for written in writes:
            store(tracer, written)


def store(tracer: Tracer, written: Write) -> None:
    """Columns that the dataset had before stay listed, since earlier steps may have read them."""
    entry, relation = written.entry, written.relation
    tracer.report_unnamed(relation)
    line = tracer.script.line()
    file, line = (tracer.script.file, line) if line else tracer.script.place()
    before, names = entry.fields or (), dict(relation.columns)
    tracer.builder.create(entry, relation, Step("polars", file, line, written.method))
    entry.fields = [*(entry.fields or ()), *(field for field in before if field.name not in names)]
