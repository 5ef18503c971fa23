"""Answering reads with generated rows, whose lineage is that of the datasets they stand for."""

from pathlib import Path
from typing import Any

import polars as pl

from lineagekit.frames.markers import mark
from lineagekit.frames.placeholders import empty_frame
from lineagekit.frames.tracing.calls.escapes import as_one
from lineagekit.frames.tracing.hooks import Call, calling_as
from lineagekit.frames.tracing.io import databases, paths, reads
from lineagekit.frames.tracing.observer import TraceObserver
from lineagekit.frames.tracing.tracer import Tracer
from lineagekit.model.build.catalog import CatalogEntry, Field
from lineagekit.model.build.relation import source_relation
from lineagekit.model.build.values import Value
from lineagekit.model.diagnostics import Diagnostic, Doubt
from lineagekit.model.inputs import STAR
from lineagekit.project.formats.python.worker.looks import Looks
from lineagekit.project.formats.python.worker.storage import data_files
from lineagekit.project.formats.python.worker.storage.calls import (
    Context,
    StorageCalls,
    as_the_reader_gives,
    stacked,
)
from lineagekit.project.formats.python.worker.storage.reader_options import as_read, reshaped
from lineagekit.project.formats.python.worker.storage.rows import GeneratedRows
from lineagekit.project.formats.python.worker.storage.unconnected import Unconnected


class GeneratedReads(StorageCalls):
    """It passes all other calls on to the tracer."""

    def __init__(self, context: Context, rows: GeneratedRows, tracer: Tracer, looks: Looks) -> None:
        super().__init__(context)
        self.rows, self.tracer, self.looks = rows, tracer, looks
        self._observer = TraceObserver(tracer)
        self._placeholders: dict[int, pl.LazyFrame] = {}
        """For the reads that are under way."""

    def born(self, made: Any) -> None:
        self._observer.born(made)

    def before(self, call: Call) -> None:
        self._observer.before(call)
        super().before(call)

    def after(self, call: Call, result: Any) -> Any:
        if (placeholder := self._placeholders.pop(id(call), None)) is None:
            return self._observer.after(call, result)
        self._follow(result, placeholder)
        return result

    def note_written(self, call: Call, name: str) -> None:
        self.outcome.has_computed = True

    def frame(self, entry: CatalogEntry, *, is_eager: bool) -> pl.LazyFrame | pl.DataFrame:
        """What a parameter is given."""
        self.outcome.reads.add(entry.name)
        with calling_as("polars"):
            schema = self.files.undeclared_schema(entry)
            rows = self.rows.rows(entry, schema)
            placeholder = (
                self._empty_frame(entry) if schema is None else mark(pl.LazyFrame(schema=schema), entry.name)
            )
            frame = rows.collect() if is_eager and not self.rows.conditions.is_one_plan else rows
        self._follow(frame, placeholder)
        return frame

    def _empty_frame(self, entry: CatalogEntry) -> pl.LazyFrame:
        self.looks.uncertain |= {
            (entry.name, f.name) for f in entry.fields or () if f.type_guessed or not f.type
        }
        with calling_as("polars"):
            return empty_frame(entry)

    def _follow(self, frame: pl.LazyFrame | pl.DataFrame, placeholder: pl.LazyFrame) -> None:
        if isinstance(frame, pl.DataFrame):
            self.looks.note_eager()
        with self._observer.on_placeholders():
            self.tracer.follow(frame, placeholder)

    def answer_read(self, call: Call) -> Any:
        entries = [entry for path in paths.paths_read(call) for entry in self._entries_read(path)]
        parts = [self._rows_and_placeholder(call, entry) for entry in dict.fromkeys(entries)]
        rows, self._placeholders[id(call)] = (stacked(list(frames)) for frames in zip(*parts, strict=True))
        return rows if self.rows.conditions.is_one_plan else as_the_reader_gives(rows, call)

    def _entries_read(self, path: str) -> list[CatalogEntry]:
        return self.catalog.matching(self.files.from_root(path)) or [paths.entry_named(self.tracer, path)]

    def _rows_and_placeholder(self, call: Call, entry: CatalogEntry) -> tuple[pl.LazyFrame, pl.LazyFrame]:
        self.outcome.reads.add(entry.name)
        self.tracer.builder.show(entry)
        reads.note_options(self.tracer, call, entry)
        if entry.lists_its_columns:
            rows = as_read(self.rows.rows(entry), call.name, call.kwargs, self.rows.date_format)
            return rows, as_read(self._empty_frame(entry), call.name, call.kwargs)
        schema = self._schema(call, entry)
        placeholder = mark(pl.LazyFrame(schema=schema), entry.name)
        return reshaped(self.rows.rows(entry, schema), call.kwargs), reshaped(placeholder, call.kwargs)

    def _schema(self, call: Call, entry: CatalogEntry) -> pl.Schema:
        if stated := call.kwargs.get("schema"):
            return pl.Schema(stated)
        given = [self.files.from_root(path) for path in paths.paths_read(call)]
        location = self.files.absolute(given[0] if len(given) == 1 else entry.uri or entry.name)
        with self.workplace.calls.paused():
            if "://" not in location and (path := self.files.schema_source(Path(location))):
                return data_files.schema_as_read(path, call.name, call.kwargs)
        raise self.files.no_schema(entry.name)

    def answer_query(self, call: Call) -> pl.DataFrame:
        result = databases.query_result(self.tracer, call)
        self.outcome.reads |= result.rows.datasets
        self.looks.note_eager()
        fields = [Field(name, value.type) for name, value in result.columns]
        if any(field.name == STAR for field in fields):
            fields = self._fields_of_a_local_database(call, sorted(result.rows.datasets))
        return self.rows.rows(
            CatalogEntry(f"query {len(self.outcome.reads)} {fields}", "frame", fields=fields)
        ).collect()

    def _fields_of_a_local_database(self, call: Call, tables: list[str]) -> list[Field]:
        connection = call.given.get("connection")
        if connection is not None and not isinstance(connection, Unconnected | str):
            try:
                with self.workplace.calls.paused():
                    return [Field(name) for name in call.real(*call.args, **call.kwargs).columns]
            except Exception as error:  # Each driver has errors of its own.
                if not tables:
                    raise
                raise self.files.no_schema(tables[0]) from error
        unlisted = [name for name in tables if not self.catalog[name].lists_its_columns]
        raise self.files.no_schema(next(iter(unlisted), "the query's result"))

    def note_data(self, source: CatalogEntry | str) -> None:
        """Python itself has been given rows of a dataset, or what other code has made of some."""
        self.outcome.has_computed = self.outcome.has_seen_values = True
        if isinstance(source, CatalogEntry):
            value = as_one(source_relation(source), "identity", "read")
        else:
            message = (
                f"This reads {source}, so what the values were made from is not known. Keep them in a frame, "
                'or declare its lineage under [datasets."NAME".lineage] in lineagekit.toml.'
            )
            found = Diagnostic("warning", "left-polars", message, *self.workplace.callsite())
            value = Value(logic="read", doubts=frozenset([Doubt("unknown", found)]))
        with self._observer.on_placeholders():
            self.tracer.python_values.note_escape(value)
