"""The datasets that a script's frames go to, also by way of Python's own file functions."""

from itertools import repeat
from pathlib import Path
from typing import Any

import polars as pl

from lineagekit.frames.plan.native.objects import plan_object
from lineagekit.frames.rules.frame import doubted_relation
from lineagekit.frames.tracing import diagnostics
from lineagekit.frames.tracing.calls.escapes import escaped
from lineagekit.frames.tracing.files.events import FileEvent, absolute
from lineagekit.frames.tracing.files.trail import Passing
from lineagekit.frames.tracing.hooks import Call
from lineagekit.frames.tracing.io.databases import in_its_database
from lineagekit.frames.tracing.io.paths import (
    declared_or_hidden,
    entry_at,
    entry_named,
    name_written,
    target_of,
)
from lineagekit.frames.tracing.tracer import Tracer, Write, frames_in, names_of
from lineagekit.model.build.catalog import CatalogEntry, Field
from lineagekit.model.build.relation import Relation, source_relation
from lineagekit.model.datasets import Step
from lineagekit.model.inputs import STAR
from lineagekit.model.names import is_data_file, is_location


def write_of(tracer: Tracer, call: Call, name: str, relation: Relation) -> Write:
    if call.name == "write_database":
        entry = tracer.builder.catalog.named(tracer.python_values.names.hidden(name))
        return Write(entry, in_its_database(tracer, call, [entry.name], relation), call.name)
    catch_up(tracer)
    path = absolute(name)
    return Write(
        None if tracer.trail.is_temporary(path) else entry_named(tracer, name), relation, call.name, path
    )


def original_of(tracer: Tracer, path: str, frame: Any) -> str | None:
    """The path whose dataset a file stands for. None for a temporary file that Python filled."""
    trail, file = tracer.trail, absolute(path)
    if trail.is_temporary(file):
        return trail.copies.get(file) or None
    if file not in trail.stored and (source := trail.copies.get(file)):
        _store_copy(tracer, source, file, names_of(frame))
    elif trail.is_written_by_python(file) and tracer.python_values.exposed().datasets:
        store_from_python(tracer, file, names_of(frame))
    return path


def write(tracer: Tracer, call: Call, result: Any) -> None:
    relation = tracer.relation(call.args[0])
    if (name := name_written(call)) is None:
        escaped(tracer, call, None)
        catch_up(tracer)
        buffer = target_of(call)[1]
        tracer.trail.note_buffer(
            result if buffer is None else buffer, Passing(relation, _step(tracer, call.name))
        )
        return
    if call.given.get("mode") == "merge":
        doubt = diagnostics.not_followed("merge", tracer.script.location())
        relation = doubted_relation(relation, doubt)
    write_when_run(tracer, result, [write_of(tracer, call, name, relation)])


def sinks_of(tracer: Tracer, placeholder: pl.LazyFrame) -> list[Write]:
    """SQL's `COPY ... TO` is planned as a lazy sink."""
    catalog = tracer.builder.catalog
    return [
        Write(entry_at(catalog, path), relation, "COPY")
        for path, relation in tracer.lineage(placeholder).sinks
    ]


def write_when_run(tracer: Tracer, result: Any, writes: list[Write]) -> None:
    if isinstance(result, pl.LazyFrame):
        tracer.put(result, placeholder=pl.LazyFrame(), plan=plan_object(result), writes=writes)
    else:
        for written in writes:
            store(tracer, written)


def collected(tracer: Tracer, call: Call, result: Any) -> None:
    """Also `collect_all`. Only now does a lazy sink write."""
    planned = frames_in(call.operands[:1])
    pending = [write for frame in planned if (note := tracer.note(frame)) for write in note.writes]
    write_when_run(tracer, result, pending)
    if isinstance(result, pl.LazyFrame):
        return
    for frame, made in zip(planned, result if isinstance(result, list) else repeat(result), strict=False):
        if isinstance(made, pl.DataFrame):
            tracer.settle(made, tracer.relation(frame))
        else:
            escaped(tracer, call, None, tracer.relation(frame))


def store(tracer: Tracer, written: Write) -> None:
    relation = tracer.python_values.controlled(written.relation)
    _store(
        tracer,
        written.entry,
        written.path or _path_of(tracer, written.entry),
        Passing(relation, _step(tracer, written.method)),
    )


def _path_of(tracer: Tracer, entry: CatalogEntry | None) -> str | None:
    root = tracer.builder.catalog.root
    return absolute(root / entry.uri) if root and entry and entry.kind == "file" and entry.uri else None


def _step(tracer: Tracer, method: str) -> Step:
    line = tracer.script.line()
    file, line = (tracer.script.file, line) if line else tracer.script.location()
    return Step("polars", file, line, method)


def _store(tracer: Tracer, entry: CatalogEntry | None, path: str | None, rows: Passing) -> None:
    """Columns that the dataset had before stay listed, since earlier steps may have read them."""
    if path:
        tracer.trail.note_write(path, entry or rows)
    if entry is None:
        return
    tracer.report_unnamed(rows.relation)
    before, names = entry.fields or (), dict(rows.relation.columns)
    tracer.builder.create(entry, rows.relation, rows.step)
    tracer.builder.note_intake(entry, intakes_of(tracer, rows.relation))
    tracer.builder.catalog.set_fields(
        entry, [*(entry.fields or ()), *(field for field in before if field.name not in names)]
    )


def intakes_of(tracer: Tracer, relation: Relation) -> dict[str, str]:
    read = relation.rows.datasets.union(
        *(value.rows.datasets for _, value in relation.columns),
        (edge.dataset for _, value in relation.columns for edge in value.inputs),
    )
    return {name: way for name, way in tracer.intakes.items() if name in read}


def catch_up(tracer: Tracer) -> None:
    """Give datasets to the files that Python has since filled or renamed."""
    for path, rows, moved in tracer.trail.changes():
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
    for path in trail.written_by_python() if tracer.python_values.exposed().datasets else ():
        if is_data_file(path):
            store_from_python(tracer, path, [STAR])


def note_file_event(tracer: Tracer, event: FileEvent) -> None:
    """Only while the call is under way can its text tell which parts of a new file's name vary."""
    tracer.trail.note(event)
    made = event.target or event.path
    if event.action in ("write", "rename", "copy") and is_location(Path(made).name):
        with tracer.lock:
            tracer.trail.made_at[made] = tracer.python_values.names.hidden_target(made), _step(tracer, "open")


def _entry_of_file(tracer: Tracer, path: str) -> CatalogEntry:
    hidden, _ = tracer.trail.made_at.get(path, (path, None))
    return declared_or_hidden(tracer.builder.catalog, path, hidden)


def _step_that_made(tracer: Tracer, path: str) -> Step:
    return tracer.trail.made_at[path][1] if path in tracer.trail.made_at else _step(tracer, "open")


def _store_copy(tracer: Tracer, source: str, path: str, names: list[str]) -> None:
    entry = tracer.trail.stored.get(source) or _entry_of_file(tracer, source)
    tracer.builder.catalog.set_fields(entry, entry.fields or [Field(name) for name in names])
    _store(
        tracer,
        _entry_of_file(tracer, path),
        path,
        Passing(source_relation(entry), _step_that_made(tracer, path)),
    )


def store_from_python(tracer: Tracer, path: str, names: list[str]) -> None:
    value = tracer.python_values.unknown()
    relation = Relation([(name, value) for name in names], value.rows._replace(doubts=value.doubts))
    _store(tracer, _entry_of_file(tracer, path), path, Passing(relation, _step_that_made(tracer, path)))
