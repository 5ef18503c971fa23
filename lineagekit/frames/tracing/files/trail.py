"""Following rows through buffers, temporary files, copies and renames, to the file where they end up."""

import os
from collections.abc import Iterator
from hashlib import blake2b
from pathlib import Path
from typing import Any, NamedTuple

from lineagekit.frames.tracing.files.events import FileEvent
from lineagekit.model.build.catalog import CatalogEntry
from lineagekit.model.build.relation import Relation
from lineagekit.model.datasets import Step

_SAMPLE = 2**16
_MOST_FILES_READ = 64


class Passing(NamedTuple):
    """Rows that Polars wrote somewhere that is no dataset."""

    relation: Relation
    step: Step


class FileChange(NamedTuple):
    """A file has got its contents by some way other than a write of Polars."""

    path: str
    rows: Passing | None = None
    moved: CatalogEntry | None = None
    """The dataset that has been renamed to it."""


class _Buffer(NamedTuple):
    digest: bytes
    turn: int
    rows: Passing


class FileTrail:
    """Paths are absolute."""

    def __init__(self) -> None:
        self._events: list[FileEvent] = []
        self.stored: dict[str, CatalogEntry] = {}
        """The files that are datasets which this trace wrote."""
        self.copies: dict[str, str] = {}
        """The files that are copies of another."""
        self.made_at: dict[str, tuple[str, Step]] = {}
        """For each file that Python made: its path with labels for what varies, and where it was made."""
        self._temporary: set[str] = set()
        self._in_passing: dict[str, Passing] = {}
        self._buffers: list[_Buffer] = []
        self._opened: dict[str, int] = {}
        """Files that Python opened to write, with the turn at which it did."""
        self._read: list[str] = []
        self._turn = 0

    def note(self, event: FileEvent) -> None:
        self._events.append(event)

    def is_temporary(self, path: str) -> bool:
        return bool(self._temporary) and not self._temporary.isdisjoint([path, *map(str, Path(path).parents)])

    def temporary_name(self, path: str) -> str | None:
        """What is steady in the path of a temporary file, for one that has to be shown as a dataset."""
        made = {*self._temporary, *(event.path for event in self._events if event.action == "temporary")}
        if path in made:
            return f"<temporary>/file{Path(path).suffix}"
        folder = next((folder for folder in Path(path).parents if str(folder) in made), None)
        return f"<temporary>/{Path(path).relative_to(folder).as_posix()}" if folder else None

    def note_write(self, path: str, written: CatalogEntry | Passing) -> None:
        self._opened.pop(path, None)
        self.copies.pop(path, None)
        if isinstance(written, CatalogEntry):
            self.stored[path] = written
        else:
            self._in_passing[path] = written

    def note_buffer(self, contents: Any, rows: Passing) -> None:
        if digest := _digest(contents):
            self._turn += 1
            self._buffers.append(_Buffer(digest, self._turn, rows))

    def passing_through(self, pattern: str) -> list[Passing]:
        """What is in the temporary files at a path, in a folder or under a glob."""
        return [
            rows
            for path, rows in self._in_passing.items()
            if _is_within(path, pattern) or _is_within(pattern, path) or Path(path).match(pattern)
        ]

    def in_buffer(self, contents: Any) -> Passing | None:
        digest = _digest(contents)
        return next((found.rows for found in reversed(self._buffers) if found.digest == digest), None)

    def file_with(self, contents: Any) -> str | None:
        """The file, lately read by Python, that these bytes are."""
        digest = _digest(contents)
        return next(
            (path for path in reversed(self._read) if digest and _digest_of_file(path) == digest), None
        )

    def is_written_by_python(self, path: str) -> bool:
        return path in self._opened

    def written_by_python(self) -> list[str]:
        return [path for path in self._opened if not self.is_temporary(path) and Path(path).is_file()]

    def changes(self) -> Iterator[FileChange]:
        """Since the last call."""
        events, self._events[:] = self._events[:], []
        for action, path, target in events:
            self._turn += 1
            if action == "temporary":
                self._temporary.add(path)
            elif action == "read":
                self._read = [*self._read[-_MOST_FILES_READ:], path]
            elif action == "write" and path not in self.copies:
                self._opened[path] = self._turn
            elif action == "rename":
                yield from self._renamed(path, target)
            elif action == "copy":
                yield from self._copied(path, target)
        yield from self._filled_from_buffers()
        # Looking at files made events of its own.
        self._events[:] = [event for event in self._events if event.action != "read"]

    def _renamed(self, old: str, new: str) -> Iterator[FileChange]:
        def moved(paths: dict[str, Any]) -> list[tuple[str, Any]]:
            return [
                (new + path[len(old) :], paths.pop(path)) for path in list(paths) if _is_within(path, old)
            ]

        self._opened.update(moved(self._opened))
        self.copies.update(moved(self.copies))
        yield from (FileChange(path, rows) for path, rows in moved(self._in_passing))
        yield from (FileChange(path, moved=entry) for path, entry in moved(self.stored))

    def _copied(self, source: str, target: str) -> Iterator[FileChange]:
        if source in self._opened:
            self._opened[target] = self._opened[source]
        elif source in self._in_passing:
            yield FileChange(target, self._in_passing[source])
            self.copies[target] = ""
        elif target not in self.stored or source in self.stored:
            self.copies[target] = source

    def _filled_from_buffers(self) -> Iterator[FileChange]:
        for path, turn in list(self._opened.items()) if self._buffers else ():
            digest = _digest_of_file(path)
            if alike := [buffer for buffer in self._buffers if buffer.digest == digest]:
                nearest = min(alike, key=lambda buffer: abs(buffer.turn - turn))
                self._buffers = [
                    buffer for buffer in self._buffers if buffer is not nearest or len(alike) == 1
                ]
                yield FileChange(path, nearest.rows)


def _is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder + os.sep)


def _digest(contents: Any) -> bytes | None:
    """Of the length and both ends, so that it costs the same for any size."""
    if hasattr(contents, "getbuffer"):
        with contents.getbuffer() as view:
            return _digest(view)
    contents = contents.getvalue() if hasattr(contents, "getvalue") else contents
    contents = contents.encode(errors="replace") if isinstance(contents, str) else contents
    if not isinstance(contents, bytes | bytearray | memoryview):
        return None
    return _hashed(len(contents), bytes(contents[:_SAMPLE]), bytes(contents[-_SAMPLE:]))


def _digest_of_file(path: str) -> bytes | None:
    if not Path(path).is_file():
        return None
    try:
        with Path(path).open("rb") as file:
            start, size = file.read(_SAMPLE), file.seek(0, os.SEEK_END)
            file.seek(max(0, size - _SAMPLE))
            return _hashed(size, start, file.read())
    except OSError:
        return None


def _hashed(size: int, start: bytes, end: bytes) -> bytes:
    return blake2b(b"%d " % size + start + end, digest_size=16).digest()
