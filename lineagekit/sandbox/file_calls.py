"""Making Python's own file functions see the scratch copy, which fills as they are called.

This is no guard. It only lets ordinary code run: what it leaves alone, the guard refuses.
"""

import builtins
import io
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lineagekit.sandbox.scratch import Scratch

_WRITING_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT
_FOLDER_DESCRIPTORS = frozenset(["dir_fd", "src_dir_fd", "dst_dir_fd"])
_PYTHON_ITSELF = (sys.prefix + os.sep, sys.base_prefix + os.sep, "/dev/", "/proc/", "/sys/")

Prepare = Callable[..., tuple[Any, ...]]
"""Takes a call's arguments, and gives the leading ones as they are to be passed."""


class _Wrapped:
    """Not a function, which would turn into a method where a class keeps `open` as an attribute."""

    def __init__(self, real: Callable[..., Any], prepare: Prepare, calls: "FileCalls") -> None:
        self.__wrapped__, self._prepare, self._calls = real, prepare, calls
        self.__name__ = self.__qualname__ = real.__name__

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        is_relative_to_descriptor = any(options.get(name) is not None for name in _FOLDER_DESCRIPTORS)
        if not self._calls.is_paused and not is_relative_to_descriptor:
            with self._calls.paused():
                leading = self._prepare(*arguments, **options)
            arguments = (*leading[: len(arguments)], *arguments[len(leading) :])
        return self.__wrapped__(*arguments, **options)


class FileCalls:
    def __init__(self, scratch: Scratch) -> None:
        self._scratch, self._inside = scratch, f"{scratch.folder}{os.sep}"
        self._thread, self._lock = threading.local(), threading.RLock()
        self.adopted: set[Path] = set()
        """Absolute paths that the code made or was given, and whose twins stand in for them."""

    @property
    def is_paused(self) -> bool:
        return getattr(self._thread, "is_paused", False)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Meanwhile this thread sees the disk as it is."""
        earlier, self._thread.is_paused = self.is_paused, True
        try:
            with self._lock:
                yield
        finally:
            self._thread.is_paused = earlier

    def install(self) -> None:
        """For the rest of the process."""
        prepared: dict[str, Prepare] = {
            **dict.fromkeys(["stat", "lstat", "access", "chdir", "chmod", "utime"], self._look),
            **dict.fromkeys(["listdir", "scandir"], self._list),
            **dict.fromkeys(["remove", "unlink", "rmdir"], self._remove),
            **dict.fromkeys(["rename", "replace"], self._rename),
            "mkdir": self._make_folder,
            "open": self._open_descriptor,
        }
        for name, prepare in prepared.items():
            real = getattr(os, name)
            setattr(os, name, wrapped := _Wrapped(real, prepare, self))
            for able in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
                able.update([wrapped] if real in able else [])
        builtins.open = io.open = _Wrapped(io.open, self._open, self)
        self._serve_imports()

    def _serve_imports(self) -> None:
        """The import system calls the module beneath `os`."""
        system: Any = sys.modules[os.name]
        stat, listdir = system.stat, system.listdir

        def is_ours(path: Any) -> bool:
            return isinstance(path, str) and path.startswith(self._inside) and not self.is_paused

        def stat_for_import(path: Any, **options: Any) -> Any:
            if is_ours(path):
                with self.paused():
                    self._scratch.provide(_normal(path), to_open=True, as_on_disk=True)
            return stat(path, **options)

        def list_for_import(path: Any = None) -> Any:
            if not is_ours(path):
                return listdir(path)
            with self.paused():
                return self._scratch.importable_names(_normal(path))

        system.stat, system.listdir = stat_for_import, list_for_import

    def twin_of(self, given: Any, *, adopt: bool = False) -> Path | None:
        """Where in the scratch folder a path leads, if it does. Call it while `paused`."""
        if not isinstance(given, str | bytes | os.PathLike):
            return None
        path = _normal(given)
        if str(path).startswith(self._inside):
            return path
        if str(path).startswith(_PYTHON_ITSELF) or self._scratch.folder.is_relative_to(path):
            return None
        if self.is_adopted(path):
            return self._scratch.twin(path)
        if adopt or self._scratch.contents.kind(path):
            self.adopted.add(path)
            return self._scratch.twin(path)
        return None

    def for_native_code(self, path: str) -> str:
        """The path at which a library that goes around Python may read and write what belongs at `path`."""
        with self.paused():
            if not (twin := self.twin_of(path, adopt=True)):
                return path
            self._scratch.provide(twin, to_open=True)
            self._scratch.make_folders(twin.parent)
            self._scratch.note_made(twin)
        return str(twin)

    def is_adopted(self, path: Path) -> bool:
        return bool(self.adopted) and not self.adopted.isdisjoint([path, *path.parents])

    def _passed(self, given: Any, twin: Path | None) -> Any:
        if twin is None or twin == _normal(given):
            return given
        return os.fsencode(twin) if isinstance(given, bytes) else str(twin)

    def _tell(self, use: Any, twin: Path) -> None:
        if twin.suffix != ".py" and (path := self._scratch.original(twin)):
            self._scratch.contents.note(use, path, twin)

    def _look(self, path: Any = None, *_: Any, **__: Any) -> tuple[Any, ...]:
        if twin := self.twin_of(path):
            self._scratch.provide(twin)
            self._tell("look", twin)
        return (self._passed(path, twin),)

    def _list(self, path: Any = ".") -> tuple[Any, ...]:
        if twin := self.twin_of(path):
            self._scratch.provide_listing(twin)
            self._tell("list", twin)
        return (self._passed(path, twin),)

    def _remove(self, path: Any = None, **_: Any) -> tuple[Any, ...]:
        if twin := self.twin_of(path):
            self._scratch.provide(twin)
            self._scratch.note_removal(twin)
        return (self._passed(path, twin),)

    def _rename(self, src: Any = None, dst: Any = None, **_: Any) -> tuple[Any, ...]:
        (moved,) = self._remove(src)
        if twin := self.twin_of(dst):
            self._tell("write", twin)
            self._scratch.make_folders(twin.parent)
            self._scratch.note_change(twin)
        return moved, self._passed(dst, twin)

    def _make_folder(self, path: Any = None, *_: Any, **__: Any) -> tuple[Any, ...]:
        if twin := self.twin_of(path, adopt=True):
            self._scratch.make_folders(twin.parent)
            self._scratch.provide(twin)
            self._scratch.note_made(twin)
        return (self._passed(path, twin),)

    def _open(self, file: Any = None, mode: Any = "r", *_: Any, **__: Any) -> tuple[Any, ...]:
        letters = set(str(mode))
        return self._to_open(file, writes=bool(letters & set("wax+")), reads="w" not in letters)

    def _open_descriptor(self, path: Any = None, flags: int = 0, *_: Any, **__: Any) -> tuple[Any, ...]:
        return self._to_open(path, writes=bool(flags & _WRITING_FLAGS), reads=not flags & os.O_TRUNC)

    def _to_open(self, path: Any, *, writes: bool, reads: bool) -> tuple[Any, ...]:
        if twin := self.twin_of(path):
            if reads:
                self._scratch.provide(twin, to_open=True)
            self._tell("write" if writes else "read", twin)
            if writes and not twin.is_dir():
                self._scratch.make_folders(twin.parent)
                self._scratch.note_change(twin)
        return (self._passed(path, twin),)


def _normal(path: Any) -> Path:
    return Path(os.path.abspath(os.fsdecode(path)))  # noqa: PTH100  `resolve` would look at the disk.
