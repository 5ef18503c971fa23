"""Running a job on rows that the command supplies, for the rows that it writes."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from lineagekit.frames.tracing.hooks import Call, Observer, calling_as
from lineagekit.frames.tracing.io import databases, paths
from lineagekit.model.build.catalog import CatalogEntry
from lineagekit.project.formats.python.known_files import fits
from lineagekit.project.formats.python.worker.code.functions import Frame
from lineagekit.project.formats.python.worker.storage import data_files
from lineagekit.project.formats.python.worker.storage.calls import (
    Context,
    StorageCalls,
    as_the_reader_gives,
    stacked,
    with_target,
)
from lineagekit.project.formats.python.worker.storage.reader_options import as_read
from lineagekit.project.formats.python.worker.storage.rows import SuppliedRows
from lineagekit.project.formats.python.worker.storage.unconnected import Unconnected


class Computing(StorageCalls):
    def __init__(self, context: Context, rows: SuppliedRows, wanted: Sequence[str]) -> None:
        super().__init__(context)
        self.rows, self._wanted = rows, wanted
        self.storage = self
        self.observers: Sequence[Observer] = [self]
        self.written: dict[str, dict[str, pl.DataFrame]] = {}
        """By dataset, and then by the file of it."""
        self._last_collected: pl.LazyFrame | None = None

    def frame(self, entry: CatalogEntry, *, is_eager: bool) -> Frame:
        with calling_as("polars"):
            rows = self.rows.rows(entry)
            return rows.collect() if is_eager else rows

    def enter_function(self, function: Callable[..., Any]) -> None:
        """Only lineage needs to know the code."""

    def take_results(self, frames: Mapping[str, Frame]) -> None:
        with calling_as("polars"):
            self.outcome.frames = {name: frame.lazy().collect() for name, frame in frames.items()}

    def take_unreturned(self, outputs: Sequence[str]) -> bool:
        with calling_as("polars"):
            others = [name for name in self._wanted if name not in outputs]
            made = self._made(others[0]) if len(others) == len(outputs) == 1 else self._last_collected
        if len(outputs) == 1 and outputs[0] not in self.written and made is not None:
            self.take_results({outputs[0]: made})
        return True

    def take_collected(self, name: str) -> None:
        result = self.catalog.named(name).name
        if result in self._wanted and self._last_collected is not None and self._made(result) is None:
            self.take_results({result: self._last_collected})

    def finish(self) -> None:
        for name in () if self.outcome.failure else self._wanted:
            if name not in self.outcome.frames and (frame := self._made(name)) is not None:
                self.outcome.frames[name] = frame

    def _made(self, name: str) -> pl.DataFrame | None:
        return self.rows_written(name) if name in self.written else self._rows_left_at(name)

    def born(self, made: Any) -> None:
        """It keeps nothing on frames."""

    def before(self, call: Call) -> None:
        super().before(call)
        if call.name == "collect" and call.owner == "LazyFrame":
            self._last_collected = call.args[0]

    def after(self, call: Call, result: Any) -> Any:
        return result

    def own_file(self, path: str) -> str | None:
        """An experiment changes what is read back, to see what depends on it."""
        is_supplied = not self.workplace.ask("has_real_files") and self.catalog.matching(
            self.files.from_root(path)
        )
        return None if is_supplied else super().own_file(path)

    def entries_at(self, location: str) -> list[CatalogEntry]:
        return self.catalog.matching(location) or [self.catalog.at(location)]

    def answer_read(self, call: Call) -> Any:
        given = {self.files.from_root(path): path for path in paths.paths_read(call)}
        frames = []
        for entry, location in [(entry, path) for path in given for entry in self.entries_at(path)]:
            path = self.workplace.ask("stored", entry.name)
            if entry.name in self.written and self.workplace.ask("has_real_files"):
                frames.append(as_read(self.rows_written(entry.name).lazy(), call.name, call.kwargs))
            elif path is None:
                frames.append(as_read(self.rows.rows(entry), call.name, call.kwargs))
            elif "://" in path:
                # A URL as the code wrote it may hold a token, which the graph leaves out.
                frames.append(self.rows.supplied("download", call.name, given[location], _plain(call.kwargs)))
            else:
                with self.workplace.calls.paused():
                    frames.append(
                        with_target(call, "source", _member(path, self.files.absolute(location))).lazy()
                    )
        return as_the_reader_gives(stacked(frames), call)

    def answer_query(self, call: Call) -> pl.DataFrame:
        connection = call.given.get("connection")
        is_local = connection is not None and not isinstance(connection, Unconnected | str)
        if is_local and self.workplace.ask("has_real_files"):
            frame: pl.DataFrame = call.real(*call.args, **call.kwargs | {"iter_batches": False})
            return frame
        parameters = (call.kwargs.get("execute_options") or {}).get("parameters")
        return self.rows.supplied("query", *databases.query_of(call), parameters).collect()

    def note_written(self, call: Call, name: str) -> None:
        entry = self.catalog.named(name) if call.name == "write_database" else self.catalog.at(name)
        self.written.setdefault(entry.name, {})[name] = call.args[0].lazy().collect()

    def rows_written(self, name: str) -> pl.DataFrame:
        return stacked([frame.lazy() for frame in self.written[name].values()]).collect()

    def _rows_left_at(self, name: str) -> pl.DataFrame | None:
        """Those of a file that was renamed into place, or that Polars did not itself write."""
        uri = self.catalog[name].uri
        scratch_file = self.workplace.scratch.twin(Path(self.files.absolute(uri))) if uri else None
        with self.workplace.calls.paused():
            is_written = (
                scratch_file and self.workplace.scratch.is_changed(scratch_file) and scratch_file.is_file()
            )
            return data_files.read_by_suffix(scratch_file) if scratch_file and is_written else None


def _member(stored: str, asked: str) -> str:
    """The code may read one file of a dataset that is a glob or a folder."""
    return asked if fits(asked, stored) or asked.startswith(f"{stored}/") else stored


def _plain(options: dict[str, Any]) -> dict[str, Any]:
    """A function cannot be sent to the command."""
    return {name: value for name, value in options.items() if not inspect.isroutine(value)}
