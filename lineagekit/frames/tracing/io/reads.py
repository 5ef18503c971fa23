"""The datasets that a script's frames come from."""

import inspect
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from lineagekit.frames.markers import mark
from lineagekit.frames.tracing import diagnostics
from lineagekit.frames.tracing.calls.constructors import from_python
from lineagekit.frames.tracing.files.events import absolute
from lineagekit.frames.tracing.hooks import Call
from lineagekit.frames.tracing.io.databases import read_database
from lineagekit.frames.tracing.io.paths import entries_read, paths_read
from lineagekit.frames.tracing.io.writes import catch_up, original_of
from lineagekit.frames.tracing.tracer import Tracer, names_of
from lineagekit.model.build.catalog import CatalogEntry, Field
from lineagekit.model.build.relation import Relation, union_by_name
from lineagekit.model.build.values import Value, fingerprint, source_rows, source_value
from lineagekit.model.wording import words
from lineagekit.types.polars import from_polars_type

_RENAMING = ("new_columns", "with_column_names", "schema")
_ADDING = ("row_index_name", "include_file_paths")
_PLAIN_SCANS = ("scan_csv", "scan_ipc", "scan_ndjson", "scan_parquet")
_NOT_OF_VALUES = words("""
    batch_size cache columns credential_provider file_cache_ttl glob include_file_paths low_memory memory_map
    n_rows n_threads new_columns parallel raise_if_empty rechunk retries row_index_name row_index_offset
    sample_size source storage_options use_pyarrow use_statistics
""")
_HEADER_OPTIONS = ("separator", "quote_char", "comment_prefix", "skip_rows", "skip_lines", "eol_char")


def read(tracer: Tracer, call: Call, result: Any) -> Any:
    if "database" in call.name:
        return read_database(tracer, call, result)
    catch_up(tracer)
    source, paths = call.given.get("source"), paths_read(call)
    if not paths and (file := tracer.trail.file_with(source)):
        paths = [file]
    frames = list(result.values()) if isinstance(result, dict) else [result]
    if passing := _passing(tracer, paths, source):
        written = union_by_name(passing)
        for frame in frames:
            tracer.assign(frame, _passed_on(tracer, written, frame))
    elif entries := _entries(tracer, paths, frames):
        _read_datasets(tracer, call, entries, frames)
    else:
        for frame in frames:
            tracer.assign(frame, from_python(tracer, source, frame))
    return None


def _passing(tracer: Tracer, paths: list[str], source: Any) -> list[Relation]:
    """What Polars has written to the temporary files or the buffer that it now reads."""
    if paths:
        return [rows.relation for path in paths for rows in tracer.trail.passing_through(absolute(path))]
    in_buffer = tracer.trail.in_buffer(source)
    return [in_buffer.relation] if in_buffer else []


def _entries(tracer: Tracer, paths: list[str], frames: list[Any]) -> list[CatalogEntry]:
    """Empty if any of the files stands for no dataset."""
    originals = [original_of(tracer, path, frames[0]) for path in paths]
    if not all(originals):
        return []
    return [entry for path in filter(None, originals) for entry in entries_read(tracer, path)]


def _read_datasets(tracer: Tracer, call: Call, entries: list[CatalogEntry], frames: list[Any]) -> None:
    for entry in entries:
        tracer.builder.show(entry)
        note_options(tracer, call, entry)
    is_renamed = _renames_columns(call)
    for frame in frames:
        if call.name in _PLAIN_SCANS and not is_renamed:
            # The file is not opened before the script would open it.
            tracer.follow(frame, pl.concat([mark(frame, entry.name) for entry in entries]))
        else:
            parts = [_stored(tracer, call, entry, frame, is_renamed=is_renamed) for entry in entries]
            tracer.assign(frame, parts[0] if len(parts) == 1 else union_by_name(parts))


def _renames_columns(call: Call) -> bool:
    if not call.name.endswith("_csv"):
        return False
    return any(call.given.get(option) for option in _RENAMING) or not call.given.get("has_header", True)


def _passed_on(tracer: Tracer, written: Relation, frame: Any) -> Relation:
    """What was written, as it is read back."""
    if set(names_of(frame)) <= {name for name, _ in written.columns}:
        return written
    return tracer.opaque(
        names_of(frame), [written], diagnostics.mixes_columns("read", tracer.script.location())
    )


def _stored(
    tracer: Tracer, call: Call, entry: CatalogEntry, frame: pl.DataFrame | pl.LazyFrame, *, is_renamed: bool
) -> Relation:
    added = [call.given.get(option) for option in _ADDING]
    schema = {name: dtype for name, dtype in frame.collect_schema().items() if name not in added}
    stored = (is_renamed and _stored_names(call, entry, len(schema))) or list(schema)
    fields = [
        Field(name, tracer.redactions.shown(from_polars_type(dtype)))
        for name, dtype in zip(stored, schema.values(), strict=True)
    ]
    if entry.fields is not None:
        listed = {field.name for field in entry.fields}
        tracer.builder.catalog.set_fields(
            entry, [*entry.fields, *(field for field in fields if field.name not in listed)]
        )
    elif not call.given.get("columns"):
        tracer.builder.catalog.set_fields(entry, fields)
    columns = {name: Value(logic="added by the read") for name in added if name}
    columns |= {name: source_value(entry.name, source) for name, source in zip(schema, stored, strict=True)}
    rows, limit = source_rows(entry.name), call.given.get("n_rows")
    return Relation(list(columns.items()), rows.after(f"slice {limit}") if limit else rows)


def _stored_names(call: Call, entry: CatalogEntry, width: int) -> list[str] | None:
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


def note_options(tracer: Tracer, call: Call, entry: CatalogEntry) -> None:
    """Options such as `null_values` change the values that are read, and no plan's logic shows them."""
    parameters = inspect.signature(call.real).parameters
    options = []
    for name, value in sorted(call.kwargs.items()):
        default = getattr(parameters.get(name), "default", ())
        if name in _NOT_OF_VALUES or _option_text(value) == repr(default):
            continue
        redaction = tracer.python_values.redaction(value)
        options.append(f"{name}={redaction.value.logic if redaction else _option_text(value)}")
    if options:
        tracer.intakes[entry.name] = fingerprint(f"{tracer.intakes.get(entry.name, '')}{options}")


def _option_text(value: Any) -> str:
    if isinstance(value, Mapping):
        return repr(dict(value))
    return re.sub(" at 0x[0-9a-f]+", "", repr(value))
