"""Answering Polars' reads, and moving its writes into the scratch folder."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from lineagekit.frames.tracing.hooks import Call, is_reader, is_writer
from lineagekit.frames.tracing.io import paths as locations
from lineagekit.model.names import without_secrets
from lineagekit.project.formats.python.known_files import fits, is_folder
from lineagekit.project.formats.python.messages import Outcome
from lineagekit.project.formats.python.worker.remote import RemoteCatalog
from lineagekit.project.formats.python.worker.storage import data_files
from lineagekit.project.formats.python.worker.storage.files import RunFiles
from lineagekit.project.formats.python.worker.storage.unconnected import Unconnected
from lineagekit.project.formats.python.worker.workplace import Workplace

_PLAIN_FILES = ("_avro", "_csv", "_ipc", "_ipc_stream", "_json", "_ndjson", "_parquet")
_GIVES_NO_TABLE = ("read_clipboard", "read_csv_batched", "read_lines", "scan_lines", "scan_pyarrow_dataset")
_OF_A_CLOUD = ("credential_provider", "retries", "storage_options")


class Context(NamedTuple):
    """What the parts of one run share."""

    workplace: Workplace
    catalog: RemoteCatalog
    files: RunFiles
    outcome: Outcome


class StorageCalls(ABC):
    """An observer. A dry run and a computation answer in their own ways."""

    def __init__(self, context: Context) -> None:
        self.workplace, self.catalog, self.files, self.outcome = context

    @abstractmethod
    def answer_read(self, call: Call) -> Any:
        """For files that this run has not itself written."""

    @abstractmethod
    def answer_query(self, call: Call) -> pl.DataFrame: ...

    @abstractmethod
    def note_written(self, call: Call, name: str) -> None:
        """`name` is a table's, or a location."""

    def before(self, call: Call) -> None:
        if call.name.startswith("read_database"):
            call.instead = partial(self._query, call)
        elif is_reader(call.name) and call.name not in _GIVES_NO_TABLE and locations.paths_read(call):
            call.instead = partial(self._read, call)
        elif is_writer(call.name) and call.name != "sink_batches":
            call.instead = partial(self._write, call)

    def _query(self, call: Call) -> pl.DataFrame | Iterator[pl.DataFrame]:
        frame = self.answer_query(call)
        overrides = call.kwargs.get("schema_overrides") or {}
        frame = frame.cast(
            {name: overrides[name] for name in frame.columns if name in overrides}, strict=False
        )
        return iter([frame]) if call.kwargs.get("iter_batches") else frame

    def _read(self, call: Call) -> Any:
        paths = locations.paths_read(call)
        with self.workplace.calls.paused():
            scratch_files = [self.own_file(path) for path in paths]
        if all(scratch_files):
            return with_target(
                call,
                "source",
                scratch_files if isinstance(call.given["source"], list | tuple) else scratch_files[0],
            )
        self.outcome.sought.update(self.files.absolute(self.files.from_root(path)) for path in paths)
        return self.answer_read(call)

    def _in_scratch(self, path: str, *, adopt: bool) -> Path | None:
        if "://" in path and not path.startswith("file://"):
            scheme, _, rest = without_secrets(path).partition("://")
            return self.workplace.scratch.folder / "tmp" / scheme / rest.replace("..", "__").lstrip("/")
        return self.workplace.calls.twin_of(Path(path.removeprefix("file://")).expanduser(), adopt=adopt)

    def own_file(self, path: str) -> str | None:
        """Where a file that this run has written now is."""
        scratch = self.workplace.scratch
        if not (scratch_file := self._in_scratch(path, adopt=False)) or not data_files.exists(scratch_file):
            return None
        if scratch.original(scratch_file) is None or scratch.is_changed(scratch_file):
            return _nearby(scratch_file)
        pattern = f"{scratch_file}/**/*" if is_folder(str(scratch_file)) else str(scratch_file)
        return (
            _nearby(scratch_file)
            if any(fits(str(file), pattern) for file in scratch.changed_files())
            else None
        )

    def place_to_write(self, path: str) -> Path | None:
        """None for what is no file, such as standard output."""
        if scratch_file := self._in_scratch(path, adopt=True):
            self.workplace.scratch.make_folders(scratch_file.parent)
            self.workplace.scratch.note_change(scratch_file)
        return scratch_file

    def _write(self, call: Call) -> Any:
        if (name := locations.name_written(call)) is None:
            return None if call.name == "write_clipboard" else call.real(*call.args, **call.kwargs)
        is_table = call.name == "write_database"
        self.note_written(call, name if is_table else self.files.from_root(name))
        if is_table:
            return call.args[0].height
        self.files.note_dataset_write(name)
        parameter, target = locations.target_of(call)
        if hasattr(target, "write"):
            return call.real(*call.args, **call.kwargs)
        if call.name.endswith(_PLAIN_FILES) and isinstance(target, str | Path):
            with self.workplace.calls.paused():
                scratch_file = self.place_to_write(name)
            return with_target(call, parameter, str(scratch_file or name))
        if call.kwargs.get("mode") == "merge":
            return Unconnected(None)
        return pl.LazyFrame() if call.kwargs.get("lazy") else None


def _nearby(scratch_file: Path) -> str:
    """From the working directory, as Polars would take a bracket in the name of a folder above for a glob."""
    return os.path.relpath(scratch_file)


def with_target(call: Call, parameter: str, target: Any) -> Any:
    """The real call, on another file."""
    options = {name: value for name, value in call.kwargs.items() if name not in _OF_A_CLOUD}
    if parameter in options:
        return call.real(*call.args, **options | {parameter: target})
    index = 1 if call.owner else 0
    return call.real(*call.args[:index], target, *call.args[index + 1 :], **options)


def stacked(frames: list[pl.LazyFrame]) -> pl.LazyFrame:
    return frames[0] if len(frames) == 1 else pl.concat(frames, how="diagonal_relaxed")


def as_the_reader_gives(frame: pl.LazyFrame, call: Call) -> pl.LazyFrame | pl.DataFrame:
    return frame.collect() if call.name.startswith("read_") else frame
