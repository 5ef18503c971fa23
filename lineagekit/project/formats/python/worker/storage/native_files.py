"""The files that DuckDB and SQLite open. They go around Python, so each is put in place beforehand."""

from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import polars as pl

from lineagekit.frames.tracing.hooks import calling_as
from lineagekit.model.build.catalog import CatalogEntry
from lineagekit.model.names import is_location, split_name
from lineagekit.project.formats.python.worker.storage import data_files, database_files
from lineagekit.project.formats.python.worker.storage.calls import StorageCalls, stacked
from lineagekit.project.formats.python.worker.storage.rows import RowSource
from lineagekit.project.formats.python.worker.storage.separators import expected_separator

_numbers = count()


class NativeFiles:
    def __init__(self, calls: StorageCalls, rows: RowSource, tables: Sequence[str]) -> None:
        """`tables` are those that an earlier attempt missed in a database."""
        self._calls, self._rows, self._tables = calls, rows, tables
        self._workplace, self._catalog, self._files = calls.workplace, calls.catalog, calls.files
        self._databases: set[str] = set()

    def for_duckdb_to_read(self, path: str) -> str:
        with calling_as("polars"), self._workplace.calls.paused():
            if own := self._calls.own_file(path):
                return own
            location = self._files.from_root(path)
            entries = self._catalog.matching(location)
            if not entries and not is_location(Path(path).name) and "*" not in path:
                return self._database(path, database_files.add_duckdb_tables)
            self._calls.outcome.sought.add(self._files.absolute(location))
            return self._with_rows(entries or [self._catalog.at(location)], Path(path).suffix)

    def _with_rows(self, entries: list[CatalogEntry], suffix: str) -> str:
        outcome = self._calls.outcome
        outcome.reads.update(entry.name for entry in entries)
        outcome.has_computed = True
        frames = [self._rows.rows(entry, self._files.undeclared_schema(entry)) for entry in entries]
        file = self._workplace.scratch.folder / "tmp" / f"rows-{next(_numbers)}{suffix or '.parquet'}"
        data_files.write_by_suffix(
            stacked(frames).collect(), file, expected_separator(self._workplace, anywhere=True)
        )
        return str(file)

    def for_duckdb_to_write(self, path: str) -> str:
        if path not in self._databases:
            self._files.note_dataset_write(path)
        with self._workplace.calls.paused():
            return str(self._calls.place_to_write(path) or path)

    def for_sqlite(self, path: str) -> str:
        with calling_as("polars"), self._workplace.calls.paused():
            return self._database(path, database_files.add_sqlite_tables)

    def _database(self, path: str, add_tables: Callable[[Path, Any], None]) -> str:
        moved = self._workplace.calls.for_native_code(path)
        if path not in self._databases and moved != path:
            self._databases.add(path)
            add_tables(Path(moved), [self._table(name) for name in self._tables])
        return moved

    def _table(self, name: str) -> tuple[list[str], pl.DataFrame]:
        entry = self._catalog.named(name)
        self._calls.outcome.reads.add(entry.name)
        self._calls.outcome.has_computed = True
        rows = self._rows.rows(entry, self._files.undeclared_schema(entry))
        return [part.text for part in split_name(name)], rows.collect()
