"""Where in the script a call was made, and what is written there."""

import ast
import linecache
import os
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple

from lineagekit.model.fingerprints import fingerprint

_LIBRARIES = (sysconfig.get_path("stdlib"), str(Path(__file__).parents[2]) + os.sep, "<frozen")
_DISPLAYS = (ast.List, ast.Tuple, ast.Set, ast.Dict)


class Place(NamedTuple):
    file: str | None
    line: int | None


class Script:
    """The file whose code is traced. Files are named from `root`."""

    def __init__(self, path: str, root: Path) -> None:
        self.path, self.root = path, root
        self._names: dict[str, str] = {}
        self.file = self._name(path)

    @cached_property
    def logic(self) -> str:
        """Stands in a fingerprint for what a plan does not show, such as a Python function."""
        nodes = syntax_nodes("".join(linecache.getlines(self.path)))
        return fingerprint(ast.dump(nodes[0])) if nodes else ""

    def line(self) -> int | None:
        """The line that this file has reached."""
        return next((f.f_lineno for f in _stack() if f.f_code.co_filename == self.path), None)

    def place(self) -> Place:
        """The line of the user's code that is calling, in whichever file."""
        frame = _calling_frame()
        return (
            Place(self._name(frame.f_code.co_filename), frame.f_lineno) if frame else Place(self.file, None)
        )

    def _name(self, path: str) -> str:
        if path not in self._names:
            whole = Path(path).resolve()
            is_inside = whole.is_relative_to(self.root)
            self._names[path] = whole.relative_to(self.root).as_posix() if is_inside else whole.name
        return self._names[path]


def _stack() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe()
    while frame:
        yield frame
        frame = frame.f_back


def _calling_frame() -> FrameType | None:
    return next((frame for frame in _stack() if not is_library(frame.f_code.co_filename)), None)


def is_library(path: str) -> bool:
    return path.startswith(_LIBRARIES) or "site-packages" in path or "dist-packages" in path


def is_written_out(value: Any) -> bool:
    """Whether the calling expression spells `value` out, or names a variable that was set to it so."""
    frame = _calling_frame()
    if frame is None:
        return False
    first, last, *_ = next(islice(frame.f_code.co_positions(), frame.f_lasti // 2, None))
    source = "".join(linecache.getlines(frame.f_code.co_filename, frame.f_globals))
    return any(_is_same(value, written) for written in _written(source, first or 0, last or 0))


def _is_same(value: Any, written: Any) -> bool:
    if isinstance(written, set) and isinstance(value, list | set):
        return sorted(map(repr, value)) == sorted(map(repr, written))
    if isinstance(written, list | tuple) and isinstance(value, list | tuple):
        return len(value) == len(written) and repr(list(value)) == repr(list(written))
    return type(value) is type(written) and not hasattr(value, "shape") and repr(value) == repr(written)


@lru_cache(maxsize=256)
def _written(source: str, first: int, last: int) -> list[Any]:
    nodes = syntax_nodes(source)
    here = [node for node in nodes if isinstance(node, ast.expr) and first <= node.lineno <= last]
    names = {node.id for node in here if isinstance(node, ast.Name)}
    for node in nodes:
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            set_here = node.targets if isinstance(node, ast.Assign) else [node.target]
            if any(isinstance(target, ast.Name) and target.id in names for target in set_here):
                here += [part for part in ast.walk(node.value) if isinstance(part, ast.expr)]
    values = []
    for node in here:
        if isinstance(node, (*_DISPLAYS, ast.Constant)):
            with suppress(ValueError, TypeError):
                values.append(ast.literal_eval(node))
    mappings = [value for value in values if isinstance(value, dict)]
    return [*values, *(list(part) for mapping in mappings for part in (mapping, mapping.values()))]


@lru_cache(maxsize=16)
def syntax_nodes(source: str) -> list[ast.AST]:
    """The root first. None for a notebook's cell that is not plain Python."""
    try:
        return list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):
        return []
