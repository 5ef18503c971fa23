"""Where in the user's code a call to Polars was made."""

import ast
import linecache
import os
import sys
import sysconfig
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from types import CodeType, FrameType
from typing import Any, NamedTuple

from lineagekit.frames.tracing.flows import Origin, Span, flows_in
from lineagekit.model.fingerprints import fingerprint

_LIBRARIES = (sysconfig.get_path("stdlib") + os.sep, str(Path(__file__).parents[2]) + os.sep, "<frozen")


class Place(NamedTuple):
    file: str | None
    line: int | None


class Site:
    """One call in the user's code."""

    def __init__(self, code: CodeType, instruction: int) -> None:
        first, last, start, end = next(islice(code.co_positions(), instruction // 2, None))
        self.path = code.co_filename
        self.span = Span((first or 0, start or 0), (last or 0, sys.maxsize if end is None else end))

    @cached_property
    def origin(self) -> Origin:
        return flows_in(_source(self.path)).origin(self.span)


class Script:
    """The file whose code is traced. Files are named from `root`."""

    def __init__(self, path: str, root: Path) -> None:
        self.path, self.root = path, root
        self._hash: Callable[[], str] | None = None
        self._names: dict[str, str] = {}
        self._sites: dict[tuple[str, CodeType, int], Site] = {}
        self.file = self._name(path)

    @cached_property
    def logic(self) -> str:
        """Stands in a fingerprint for what a plan does not show, such as a Python function."""
        return self._hash() if self._hash else fingerprint(ast.dump(flows_in(_source(self.path)).tree))

    def hash_with(self, hash_: Callable[[], str]) -> None:
        """From now on `logic` is what this gives, as for one function of the file."""
        self._hash = hash_
        vars(self).pop("logic", None)

    def line(self) -> int | None:
        """The line that this file has reached."""
        return next((f.f_lineno for f in _stack() if f.f_code.co_filename == self.path), None)

    def place(self) -> Place:
        """The line of the user's code that is calling, in whichever file."""
        frame = next(self._own_frames(), None)
        return (
            Place(self._name(frame.f_code.co_filename), frame.f_lineno) if frame else Place(self.file, None)
        )

    def sites(self) -> Iterator[Site]:
        """The calls that are under way in the user's code, the innermost first."""
        for frame in self._own_frames():
            key = frame.f_code.co_filename, frame.f_code, frame.f_lasti
            yield self._sites.get(key) or self._sites.setdefault(key, Site(*key[1:]))

    def is_own(self, path: str) -> bool:
        """Whether a file is the user's, and not a library's."""
        is_installed = path.startswith(_LIBRARIES) or "site-packages" in path or "dist-packages" in path
        return path == self.path or not is_installed

    def namespaces(self) -> list[dict[str, Any]]:
        """The globals of the user's modules."""
        found = [getattr(module, "__dict__", {}) for module in list(sys.modules.values())]
        return [
            names for names in found if isinstance(file := names.get("__file__"), str) and self.is_own(file)
        ]

    def _own_frames(self) -> Iterator[FrameType]:
        return (frame for frame in _stack() if self.is_own(frame.f_code.co_filename))

    def _name(self, path: str) -> str:
        if path not in self._names:
            whole = Path(path).resolve()
            is_inside = whole.is_relative_to(self.root)
            self._names[path] = whole.relative_to(self.root).as_posix() if is_inside else whole.name
        return self._names[path]


def _source(path: str) -> str:
    linecache.checkcache(path)
    return "".join(linecache.getlines(path))


def _stack() -> Iterator[FrameType]:
    # A generator that held its own frame would form a cycle, and keep its callers' variables alive.
    frame = sys._getframe().f_back
    while frame:
        yield frame
        frame = frame.f_back
