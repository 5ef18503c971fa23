"""What one run finds in the scratch copy, and what it looks for there."""

import os
import shutil
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

import polars as pl

from lineagekit.frames.tracing.hooks import calling_as
from lineagekit.model.build.catalog import CatalogEntry
from lineagekit.model.diagnostics import Location
from lineagekit.model.errors import LineageError
from lineagekit.model.names import is_data_file
from lineagekit.project.formats.python.known_files import fits, is_pattern
from lineagekit.project.formats.python.messages import Outcome, Request
from lineagekit.project.formats.python.worker.remote import RemoteCatalog
from lineagekit.project.formats.python.worker.storage import data_files, database_files
from lineagekit.project.formats.python.worker.storage.listings import Listings
from lineagekit.project.formats.python.worker.storage.rows import RowSource
from lineagekit.project.formats.python.worker.storage.separators import expected_separator
from lineagekit.project.formats.python.worker.workplace import Workplace
from lineagekit.sandbox.scratch import Kind, Use

_LARGEST_LIST_OF_SETTINGS = 64 * 2**10
_LARGEST_SIDE_FILE = 16 * 2**20


class NoSchema(FileNotFoundError, LineageError):
    """To the code it is what a clone would give. `dataset` is what has to be declared."""

    def __init__(self, dataset: str) -> None:
        super().__init__(f"No such file or table: {dataset}")
        self.dataset = dataset


class RunFiles:
    def __init__(
        self,
        workplace: Workplace,
        request: Request,
        catalog: RemoteCatalog,
        rows: RowSource,
        outcome: Outcome,
    ) -> None:
        self._workplace, self._catalog, self._rows, self._outcome = workplace, catalog, rows, outcome
        self._hidden, self._is_dry = request.conditions.hidden, request.wanted is None
        self.listings = Listings(workplace, request, outcome)
        self._kinds: dict[Path, Kind | None] = {}
        self._is_globbing = False
        self._datasets_written: set[str] = set()
        """The locations that Polars wrote."""
        self.missing: dict[str, Location] = {}
        """The data that the code asked for and that has no schema, by the name to declare."""
        self.on_data: Callable[[CatalogEntry | str], None] = lambda source: None
        """Hears that Python itself reads a dataset, or a file that the named code left."""

    def kind(self, path: Path) -> Kind | None:
        if path.as_posix() in self._hidden:
            return "absent"
        if path.suffix == ".py":
            return None
        if path not in self._kinds:
            self._kinds[path] = self._workplace.ask("kind", path.as_posix())
        if self._kinds[path] is None and any(fits(path.as_posix(), glob) for glob in self._hidden):
            return "absent"
        return "file" if path in self.listings.series else self._kinds[path]

    def names_in(self, folder: Path, on_disk: Iterable[str]) -> Iterable[str]:
        return self.listings.names_in(
            folder, (name for name in on_disk if not self._is_hidden(folder / name))
        )

    def _is_hidden(self, path: Path) -> bool:
        return any(fits(path.as_posix(), glob) for glob in self._hidden) and self.kind(path) == "absent"

    def fill(self, path: Path, scratch_file: Path) -> bool:
        if path.suffix == ".py":
            return False
        with calling_as("polars"):
            if left := self._side_file(path):
                scratch_file.write_bytes(left[1])
                return True
            entry = self._entry(path)
            if not self._is_dry:
                return self._fill_with_supplied(entry, path, scratch_file)
            if entry and entry.lists_its_columns:
                data_files.write_by_suffix(self._rows.rows(entry).collect(), scratch_file)
            elif not data_files.exists(path):
                return True
            elif entry and (schema := data_files.schema_by_suffix(path)):
                rows = self._rows.rows(entry, schema).collect()
                data_files.write_by_suffix(rows, scratch_file, data_files.separator_of(path))
            else:
                return not path.is_file() or database_files.copy_without_rows(path, scratch_file)
        return True

    def _fill_with_supplied(self, entry: CatalogEntry | None, path: Path, scratch_file: Path) -> bool:
        if entry is None:
            return False
        stored = self._workplace.ask("stored", entry.name)
        if stored and Path(stored).is_file():
            shutil.copy(stored, scratch_file)
        elif not stored and self.kind(path):
            # The code may only be looking whether the file is there.
            if self._workplace.ask("has_rows", entry.name):
                data_files.write_by_suffix(self._rows.rows(entry).collect(), scratch_file)
        else:
            return False
        return True

    def _side_file(self, path: Path) -> tuple[str, bytes] | None:
        left: tuple[str, bytes] | None = self.kind(path) and self._workplace.ask("side_file", path.as_posix())
        return left

    def _entry(self, path: Path) -> CatalogEntry | None:
        is_dataset = is_data_file(path.name) or (self.kind(path) == "file" and not self._side_file(path))
        return self._catalog.at(self.spelling(path)) if is_dataset else None

    def spelling(self, path: Path) -> str:
        return self._workplace.location(str(self._workplace.scratch.twin(path)))

    def schema_source(self, path: Path) -> Path | None:
        """Where the columns of an undeclared file can be read."""
        if self._side_file(path):
            scratch_file = self._workplace.scratch.twin(path)
            self._workplace.scratch.provide(scratch_file, to_open=True)
            return scratch_file
        return path if path.as_posix() not in self._hidden and data_files.exists(path) else None

    def undeclared_schema(self, entry: CatalogEntry) -> pl.Schema | None:
        """None where the entry lists its columns. Raises if there is no file to take them from either."""
        if entry.lists_its_columns or not self._is_dry:
            return None
        with self._workplace.calls.paused():
            is_local = entry.uri and "://" not in entry.uri
            path = self.schema_source(Path(self.absolute(str(entry.uri)))) if is_local else None
            if schema := path and data_files.schema_by_suffix(path):
                return schema
        raise self.no_schema(entry.name)

    def no_schema(self, dataset: str) -> NoSchema:
        self.missing.setdefault(dataset, self._workplace.callsite())
        return NoSchema(dataset)

    def note(self, use: Use, path: Path, scratch_file: Path) -> None:
        location, is_new = path.as_posix(), not self._workplace.scratch.is_changed(scratch_file)
        self._is_globbing = self._is_globbing and use in ("list", "look")
        if use == "write":
            self._note_write(location)
        elif use == "read" and not scratch_file.is_dir():
            self._note_read(path, scratch_file, is_new=is_new)
        elif use == "list" and not self._is_globbing and self._workplace.is_called_directly():
            self._outcome.sought.add(f"{location}/*")
        elif use == "look" and is_new and self._workplace.is_called_directly():
            self._note_look(path, scratch_file)

    def _note_look(self, path: Path, scratch_file: Path) -> None:
        location = path.as_posix()
        self._outcome.sought.add(location)
        if scratch_file.is_file() and path.suffix != ".ipynb" and not is_pattern(location):
            self._outcome.found.add(location)
        elif not scratch_file.exists() and is_data_file(location):
            self.missing.setdefault(self.spelling(path), self._workplace.callsite())

    def _note_read(self, path: Path, scratch_file: Path, *, is_new: bool) -> None:
        if not self._workplace.callsite().file:
            return
        if is_new:
            self._outcome.sought.add(path.as_posix())
        if is_new and (left := self._side_file(path)):
            self.on_data(left[0])
        elif not (entry := self._entry(path)):
            return
        elif is_new and not entry.lists_its_columns and not data_files.exists(path):
            raise self.no_schema(entry.name)
        elif is_new and not self.kind(path) and self._holds_settings(path):
            shutil.copy(path, scratch_file)
        else:
            self._outcome.reads.add(entry.name)
            if is_new and entry.lists_its_columns:
                self._separate_as_expected(entry, scratch_file)
            self.on_data(entry)

    def _separate_as_expected(self, entry: CatalogEntry, scratch_file: Path) -> None:
        separator = expected_separator(self._workplace, anywhere=False)
        if separator and (self._is_dry or not self._workplace.ask("stored", entry.name)):
            with calling_as("polars"):
                data_files.write_by_suffix(self._rows.rows(entry).collect(), scratch_file, separator)

    def _holds_settings(self, path: Path) -> bool:
        """A small CSV file that nothing declares and the code itself opens, such as a list of renames."""
        is_small = (
            path.suffix.lower() in (".csv", ".tsv") and path.stat().st_size <= _LARGEST_LIST_OF_SETTINGS
        )
        return is_small and self._workplace.is_called_directly()

    def note_dataset_write(self, given: str) -> None:
        location = self.absolute(self.from_root(given))
        self._datasets_written.add(location)
        self._note_write(location)

    def _note_write(self, location: str) -> None:
        self._outcome.written.add(location)
        self.missing = {
            name: at for name, at in self.missing.items() if not fits(location, self.absolute(name))
        }

    def note_glob(self, pattern: str) -> None:
        # Polars may be the one to iterate a glob that the code made.
        if not (
            self._workplace.is_called_directly()
            or (is_data_file(pattern) and self._workplace.callsite().file)
        ):
            return
        self._is_globbing = True
        path = Path(self.absolute(self.from_root(pattern)))
        self._outcome.sought.add(path.as_posix())
        self.listings.note_glob(path)
        with self._workplace.calls.paused():
            is_there = self._catalog.matching(str(path)) or data_files.exists(path)
            is_there = is_there or any(fits(written, path.as_posix()) for written in self._outcome.written)
        is_there = is_there or any(fits(hidden, path.as_posix()) for hidden in self._hidden)
        if is_data_file(pattern) and not is_there and not pattern.startswith(self._temporary):
            self.missing.setdefault(self.from_root(pattern), self._workplace.callsite())

    @property
    def _temporary(self) -> str:
        return str(self._workplace.scratch.folder / "tmp")

    def from_root(self, given: str) -> str:
        """A path that the code gave, which starts at its working directory, as the project spells it."""
        is_relative = (
            "://" not in given and not given.startswith(("~", "<")) and not Path(given).is_absolute()
        )
        return self._workplace.location(str(Path.cwd() / given) if is_relative else given)

    def absolute(self, location: str) -> str:
        if location.startswith("~/"):
            return (self._workplace.scratch.real_home / location[2:]).as_posix()
        if "://" in location:
            return location
        return Path(os.path.normpath(self._workplace.real_root / location)).as_posix()

    def side_files(self, datasets: Collection[Path]) -> dict[str, bytes]:
        """The files that the code wrote, but for those of Polars and the copies in `datasets`."""
        scratch, found = self._workplace.scratch, {}
        with self._workplace.calls.paused():
            for scratch_file in scratch.changed_files():
                path = None if scratch_file in datasets else scratch.original(scratch_file)
                if (
                    path
                    and path.as_posix() not in self._datasets_written
                    and scratch_file.stat().st_size <= _LARGEST_SIDE_FILE
                ):
                    found[path.as_posix()] = scratch_file.read_bytes()
        return found
