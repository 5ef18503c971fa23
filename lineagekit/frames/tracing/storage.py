"""Reads and writes: the datasets that a script's frames come from and go to."""

import inspect
import os
import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import polars as pl

from lineagekit.engines.polars_types import from_polars_type
from lineagekit.frames.frame import doubted_rows
from lineagekit.frames.functions import words
from lineagekit.frames.markers import mark
from lineagekit.frames.tracing import doubts
from lineagekit.frames.tracing.arrivals import arrived
from lineagekit.frames.tracing.databases import read_database
from lineagekit.frames.tracing.exits import leave
from lineagekit.frames.tracing.file_events import absolute
from lineagekit.frames.tracing.file_trail import Passing
from lineagekit.frames.tracing.hooks import Call
from lineagekit.frames.tracing.tracer import Tracer, Write, names_of
from lineagekit.model.catalog import Catalog, Entry, Field
from lineagekit.model.datasets import Step
from lineagekit.model.inputs import STAR
from lineagekit.model.names import is_data_file
from lineagekit.model.relation import Relation, source_relation, union_by_name
from lineagekit.model.values import Value, fingerprint, source_rows, source_value

_RENAMING = ("new_columns", "with_column_names", "schema")
_ADDING = ("row_index_name", "include_file_paths")
_PLAIN_SCANS = ("scan_csv", "scan_ipc", "scan_ndjson", "scan_parquet")
_NOT_OF_VALUES = words("""
    batch_size cache columns credential_provider file_cache_ttl glob include_file_paths low_memory memory_map
    n_rows n_threads new_columns parallel raise_if_empty rechunk retries row_index_name row_index_offset
    sample_size source storage_options use_pyarrow use_statistics
""")
_HEADER_OPTIONS = ("separator", "quote_char", "comment_prefix", "skip_rows", "skip_lines", "eol_char")


def paths_read(call: Call) -> list[str]:
    """Empty for bytes in memory."""
    source = call.given.get("source")
    paths = [_path(item) for item in (source if isinstance(source, list | tuple) else [source])]
    return [path for path in paths if path] if all(paths) else []


def name_written(call: Call) -> str | None:
    """A path or a table's name; None for a buffer, or for text that is returned."""
    return _path(target_of(call)[1])


def target_of(call: Call) -> tuple[str, Any]:
    """Where a writer writes, and the parameter that says so."""
    named = ((key, call.given.get(key)) for key in ("path", "file", "target", "table_name", "workbook"))
    return next(((key, target) for key, target in named if target is not None), ("", None))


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


def entry_named(tracer: Tracer, path: str) -> Entry:
    """The dataset at a path of the call under way. No value from outside the code stands in its name."""
    catalog, hidden = tracer.builder.catalog, tracer.outside.hidden(path)
    if "://" not in path and (name := tracer.trail.temporary_name(absolute(path))):
        return catalog.at(name)
    if hidden != path and (entry := entry_at(catalog, path)).declared | entry.lists_its_columns:
        return entry
    return catalog.at(hidden) if hidden.startswith("<") else entry_at(catalog, hidden)


def entry_read(tracer: Tracer, path: str) -> Entry:
    """A glob in a folder that the script has written is that folder."""
    folder = re.split(r"/[^/]*[*?\[]", path)[0]
    return (
        tracer.trail.stored.get(absolute(path))
        or tracer.trail.stored.get(absolute(folder))
        or entry_named(tracer, path)
    )


def entries_read(tracer: Tracer, path: str) -> list[Entry]:
    """A glob or a folder takes in the files under it that the script has written."""
    entry, pattern = entry_read(tracer, path), absolute(path)
    members = [
        member
        for place, member in tracer.trail.stored.items()
        if place.startswith(pattern + os.sep) or fnmatchcase(place, pattern.replace("**/", ""))
    ]
    return [entry] if tracer.builder.is_written(entry) or not members else list(dict.fromkeys(members))


def write_of(tracer: Tracer, call: Call, name: str, relation: Relation) -> Write:
    if call.name == "write_database":
        return Write(tracer.builder.catalog.named(tracer.outside.hidden(name)), relation, call.name)
    catch_up(tracer)
    path = absolute(name)
    return Write(
        None if tracer.trail.is_temporary(path) else entry_named(tracer, name), relation, call.name, path
    )


def note_options(tracer: Tracer, call: Call, entry: Entry) -> None:
    """Options such as `null_values` change the values that are read, and no plan's logic shows them."""
    defaults = inspect.signature(call.real).parameters
    options = [
        f"{name}={veil.value.logic if (veil := tracer.outside.veil(value)) else _option_text(value)}"
        for name, value in sorted(call.kwargs.items())
        if name not in _NOT_OF_VALUES
        and _option_text(value) != repr(getattr(defaults.get(name), "default", ()))
    ]
    if options:
        tracer.intakes[entry.name] = fingerprint(f"{tracer.intakes.get(entry.name, '')}{options}")


def _option_text(value: Any) -> str:
    if isinstance(value, Mapping):
        return repr(dict(value))
    return re.sub(" at 0x[0-9a-f]+", "", repr(value))


def read(tracer: Tracer, call: Call, result: Any) -> Any:
    if "database" in call.name:
        return read_database(tracer, call, result)
    catch_up(tracer)
    trail, source = tracer.trail, call.given.get("source")
    paths = paths_read(call) or list(filter(None, [trail.file_with(source)]))
    passing = [rows for path in paths for rows in trail.passing_through(absolute(path))]
    passing += filter(None, [None if paths else trail.in_buffer(source)])
    frames = list(result.values()) if isinstance(result, dict) else [result]
    if passing:
        for frame in frames:
            tracer.assign(
                frame, _passed_on(tracer, union_by_name([rows.relation for rows in passing]), frame)
            )
        return None
    originals = [_original(tracer, path, frames[0]) for path in paths]
    paths = list(filter(None, originals)) if all(originals) else []
    entries = [entry for path in paths for entry in entries_read(tracer, path)]
    for entry in entries:
        tracer.builder.show(entry)
        note_options(tracer, call, entry)
    is_renamed = call.name.endswith("_csv") and (
        any(call.given.get(option) for option in _RENAMING) or not call.given.get("has_header", True)
    )
    if entries and call.name in _PLAIN_SCANS and not is_renamed:
        # The file is not opened before the script would open it.
        tracer.follow(result, pl.concat([mark(result, entry.name) for entry in entries]))
        return None
    for frame in frames:
        if not entries:
            tracer.assign(frame, arrived(tracer, source, frame))
        else:
            parts = [_stored(call, entry, frame, is_renamed=is_renamed) for entry in entries]
            tracer.assign(frame, parts[0] if len(parts) == 1 else union_by_name(parts))
    return None


def _passed_on(tracer: Tracer, written: Relation, frame: Any) -> Relation:
    """What was written, as it is read back."""
    if set(names_of(frame)) <= {name for name, _ in written.columns}:
        return written
    return tracer.opaque(names_of(frame), [written], doubts.mixes_columns("read", tracer.script.place()))


def _original(tracer: Tracer, path: str, frame: Any) -> str | None:
    """The path whose dataset a file stands for. None for a temporary file that Python filled."""
    trail, place = tracer.trail, absolute(path)
    if trail.is_temporary(place):
        return trail.copies.get(place) or None
    if place not in trail.stored and (source := trail.copies.get(place)):
        _store_copy(tracer, source, place, names_of(frame))
    elif trail.is_written_by_python(place) and tracer.outside.exposed().datasets:
        _store_from_python(tracer, place, names_of(frame))
    return path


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


def write(tracer: Tracer, call: Call, result: Any) -> None:
    relation = tracer.relation(call.args[0])
    if (name := name_written(call)) is None:
        leave(tracer, call, None)
        catch_up(tracer)
        buffer = target_of(call)[1]
        tracer.trail.note_buffer(
            result if buffer is None else buffer, Passing(relation, _step(tracer, call.name))
        )
        return
    if call.given.get("mode") == "merge":
        doubt = doubts.not_followed("merge", tracer.script.place())
        columns = [(column, value.doubted(doubt)) for column, value in relation.columns]
        relation = Relation(columns, doubted_rows(relation.rows, doubt))
    write_when_run(tracer, result, [write_of(tracer, call, name, relation)])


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
    relation = tracer.outside.controlled(written.relation)
    _store(
        tracer,
        written.entry,
        written.path or _path_of(tracer, written.entry),
        Passing(relation, _step(tracer, written.method)),
    )


def _path_of(tracer: Tracer, entry: Entry | None) -> str | None:
    root = tracer.builder.catalog.root
    return absolute(root / entry.uri) if root and entry and entry.kind == "file" and entry.uri else None


def _step(tracer: Tracer, method: str) -> Step:
    line = tracer.script.line()
    file, line = (tracer.script.file, line) if line else tracer.script.place()
    return Step("polars", file, line, method)


def _store(tracer: Tracer, entry: Entry | None, path: str | None, rows: Passing) -> None:
    """Columns that the dataset had before stay listed, since earlier steps may have read them."""
    if path:
        tracer.trail.note_write(path, entry or rows)
    if entry is None:
        return
    tracer.report_unnamed(rows.relation)
    before, names = entry.fields or (), dict(rows.relation.columns)
    tracer.builder.create(entry, rows.relation, rows.step)
    tracer.builder.note_intake(entry, intakes_of(tracer, rows.relation))
    entry.fields = [*(entry.fields or ()), *(field for field in before if field.name not in names)]


def intakes_of(tracer: Tracer, relation: Relation) -> dict[str, str]:
    read = relation.rows.datasets.union(
        *(value.rows.datasets for _, value in relation.columns),
        (edge.dataset for _, value in relation.columns for edge in value.inputs),
    )
    return {name: way for name, way in tracer.intakes.items() if name in read}


def catch_up(tracer: Tracer) -> None:
    """Give datasets to the files that Python has since filled or renamed."""
    for path, rows, moved in tracer.trail.arrivals():
        entry = None if tracer.trail.is_temporary(path) else _entry_of_file(tracer, path)
        if rows:
            _store(tracer, entry, path, rows)
        elif entry and moved:
            if entry is not moved:
                tracer.builder.rename(moved, entry)
            tracer.trail.note_write(path, entry)


def finish(tracer: Tracer) -> None:
    """Also those that Python filled with what had left Polars, and copies of what Polars wrote."""
    catch_up(tracer)
    trail = tracer.trail
    for path, source in list(trail.copies.items()):
        if source in trail.stored and not trail.is_temporary(path):
            _store_copy(tracer, source, path, [field.name for field in trail.stored[source].fields or ()])
    for path in trail.written_by_python() if tracer.outside.exposed().datasets else ():
        if is_data_file(path):
            _store_from_python(tracer, path, [STAR])


def _entry_of_file(tracer: Tracer, path: str) -> Entry:
    return tracer.builder.catalog.at(tracer.outside.hidden(path))


def _store_copy(tracer: Tracer, source: str, path: str, names: list[str]) -> None:
    entry = tracer.trail.stored.get(source) or _entry_of_file(tracer, source)
    entry.fields = entry.fields or [Field(name) for name in names]
    _store(tracer, _entry_of_file(tracer, path), path, Passing(source_relation(entry), _step(tracer, "copy")))


def _store_from_python(tracer: Tracer, path: str, names: list[str]) -> None:
    value = tracer.outside.unknown()
    relation = Relation([(name, value) for name in names], value.rows._replace(doubts=value.doubts))
    _store(tracer, _entry_of_file(tracer, path), path, Passing(relation, _step(tracer, "open")))
