"""Where in the user's code a call to Polars was made."""

import ast
import os
import sys
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from pathlib import Path
from types import FrameType
from typing import Any

import polars as pl

from lineagekit.frames.tracing.dataflow.codebase import PACKAGE, Codebase, is_installed
from lineagekit.frames.tracing.dataflow.scopes import Scope
from lineagekit.frames.tracing.dataflow.sites import Site, Stack
from lineagekit.frames.tracing.dataflow.syntax import start
from lineagekit.frames.tracing.hooks import HOOK_FILE
from lineagekit.model.diagnostics import Location

_POLARS = str(Path(pl.__file__).parent) + os.sep
_CHECKS_AND_CASTS = tuple(f"{PACKAGE}{folder}{os.sep}" for folder in ("casting", "quality"))


class Script:
    """The file whose code is traced. Files are named from `root`."""

    def __init__(self, path: str, root: Path) -> None:
        self.path, self.root = path, root
        self.codebase = Codebase()
        self._hash: Callable[[], str] | None = None
        self._names: dict[str, str] = {}
        self._sites: dict[tuple[int, int, bool], Site] = {}
        self.file = self._name(path)

    @cached_property
    def logic(self) -> str:
        """Stands in a fingerprint for what a plan does not show, such as a Python function."""
        return self._hash() if self._hash else self.codebase.file(self.path).logic

    def hash_with(self, hash_: Callable[[], str]) -> None:
        """From now on `logic` is what this gives, as for one function of the file."""
        self._hash = hash_
        vars(self).pop("logic", None)

    def line(self) -> int | None:
        """The line that this file has reached."""
        return next((f.f_lineno for f in calling_frames() if f.f_code.co_filename == self.path), None)

    def location(self) -> Location:
        """The line of the user's code that is calling, in whichever file."""
        frame = next((frame for frame in calling_frames() if self.is_own(frame.f_code.co_filename)), None)
        return (
            Location(self._name(frame.f_code.co_filename), frame.f_lineno)
            if frame
            else Location(self.file, None)
        )

    def location_of(self, node: ast.AST, scope: Scope) -> Location:
        return Location(self._name(scope.file.path), start(node)[0])

    def stack(self) -> Stack:
        """The calls that are under way in the user's code, out to where lineagekit called it."""
        sites = []
        frame = sys._getframe().f_back
        while frame:
            path, caller = frame.f_code.co_filename, frame.f_back
            if path == self.path or not is_installed(path):
                sites.append(self._site(frame, caller is not None and self.is_own(caller.f_code.co_filename)))
            elif sites and path.startswith(PACKAGE):
                break
            frame = caller
        # What launched the program through a library, as `python -c` does a test runner, hands it no values.
        while len(sites) > 1 and sites[-1].file.path.startswith("<") and not sites[-1].written:
            if sites[-2].is_called_directly and sites[-2].written:
                break
            sites.pop()
        return Stack(tuple(sites), is_called_by_us=frame is not None)

    def _site(self, frame: FrameType, is_called_directly: bool) -> Site:
        code = frame.f_code
        key = id(code), frame.f_lasti, is_called_directly
        if key not in self._sites:
            self._sites[key] = Site(self.codebase.file(code.co_filename), code, *key[1:])
        return self._sites[key]

    def is_own(self, path: str) -> bool:
        """Whether a file is the user's, and not a library's."""
        return path == self.path or not is_installed(path)

    def namespaces(self) -> list[dict[str, Any]]:
        """The globals of the user's modules."""
        found = [getattr(module, "__dict__", {}) for module in list(sys.modules.values())]
        return [
            names for names in found if isinstance(file := names.get("__file__"), str) and self.is_own(file)
        ]

    def _name(self, path: str) -> str:
        if path not in self._names:
            whole = _resolved(path)
            is_inside = whole.is_relative_to(self.root)
            self._names[path] = whole.relative_to(self.root).as_posix() if is_inside else whole.name
        return self._names[path]


def is_a_check_calling() -> bool:
    """Whether the call that is under way is made by a check or a cast of ours."""
    for frame in calling_frames():
        path = frame.f_code.co_filename
        if path.startswith(_CHECKS_AND_CASTS) or not is_installed(path):
            return path.startswith(_CHECKS_AND_CASTS)
    return False


def is_polars_calling() -> bool:
    """Whether the hook that is under way was called by Polars' own code, or by ours."""
    frame = sys._getframe().f_back
    while frame and frame.f_code.co_filename != HOOK_FILE:
        frame = frame.f_back
    caller = frame.f_back if frame else None
    return caller is not None and caller.f_code.co_filename.startswith((_POLARS, PACKAGE))


def calling_frames() -> Iterator[FrameType]:
    # A generator that held its own frame would form a cycle, and keep its callers' variables alive.
    frame = sys._getframe().f_back
    while frame:
        yield frame
        frame = frame.f_back


def _resolved(path: str) -> Path:
    return _resolved_in_full(path) if Path(path).is_absolute() else Path(path).resolve()


@lru_cache(maxsize=4096)
def _resolved_in_full(path: str) -> Path:
    """A build makes a `Script` for each run."""
    return Path(path).resolve()
