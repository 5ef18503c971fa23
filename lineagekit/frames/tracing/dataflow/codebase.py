"""The user's files: finding one by its path, by an import, or as a cell of the same notebook."""

import linecache
import os
import re
import sys
import sysconfig
from functools import lru_cache
from importlib.util import resolve_name
from pathlib import Path

from lineagekit.frames.tracing.dataflow.ambient import HINTS
from lineagekit.frames.tracing.dataflow.scopes import Imported, SourceFile

PACKAGE = str(Path(__file__).parents[3]) + os.sep

_LIBRARIES = (sysconfig.get_path("stdlib") + os.sep, PACKAGE, "<frozen")
_IMPORT = re.compile(r"\bfrom\s+([\w.]+)\s+import\b|^[ \t]*import[ \t]+([\w., \t]+)", re.MULTILINE)
_CATCHES = re.compile(r"\bexcept\b|\bsuppress\b")
_DEFINED = re.compile(r"\b(?:as|class|def)\s+(\w+)|\b(\w+)\s*[:=]")

_files: dict[str, SourceFile] = {}
"""Shared by all traces, so that a file is parsed once however many steps it holds."""


@lru_cache(maxsize=1 << 13)
def is_installed(path: str) -> bool:
    return path.startswith(_LIBRARIES) or "site-packages" in path or "dist-packages" in path


class Codebase:
    def __init__(self) -> None:
        self._read: dict[str, SourceFile] = {}
        self._plain: dict[str, bool] = {}
        self._defined: set[str] = set()
        self._skimmed_at = 0, 0

    def file(self, path: str) -> SourceFile:
        if path not in self._read:
            linecache.checkcache(path)
            lines = linecache.getlines(path)
            if path not in _files or _files[path].lines != lines:
                _files[path] = SourceFile(path, lines)
            self._read[path] = _files[path]
        return self._read[path]

    def is_plain(self, path: str) -> bool:
        """Whether the text alone shows that, until data leaves Polars, all values in a file are constants."""
        if path not in self._plain:
            has_hints, imported = _skimmed(self.file(path))
            self._plain[path] = not (has_hints or _is_cell(path) or any(map(self.is_own_module, imported)))
        return self._plain[path]

    def may_define(self, name: str) -> bool:
        """Whether the user's code may have a function, a method or an attribute of this name."""
        if self._skimmed_at != (len(sys.modules), len(self._read)):
            paths = [getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())]
            for path in [*filter(_is_cell, list(linecache.cache)), *paths]:
                if isinstance(path, str) and path.endswith((".py", ">")) and not is_installed(path):
                    self.file(path)
            self._defined.update(*map(_defined_in, self._read.values()))
            self._skimmed_at = len(sys.modules), len(self._read)
        return name in self._defined

    def is_own_module(self, name: str) -> bool:
        names = getattr(sys.modules.get(name), "__dict__", {})
        path = names.get("__file__") or next(iter(names.get("__path__", ())), None)
        return name.startswith(".") or (isinstance(path, str) and not is_installed(path))

    def module(self, name: str) -> SourceFile | None:
        path = getattr(sys.modules.get(name), "__file__", None)
        return self.file(path) if path else None

    def name_of(self, imported: Imported, importer: SourceFile) -> str:
        """The full name of a module."""
        if not imported.level:
            return imported.module
        package = _package_of(importer)
        is_inside = bool(package) and package.count(".") >= imported.level - 1
        return resolve_name("." * imported.level + imported.module, package) if is_inside else ""

    def other_cells(self, file: SourceFile) -> list[SourceFile]:
        """The files that share their globals with `file`."""
        paths = list(linecache.cache) if _is_cell(file.path) else []
        return [self.file(path) for path in paths if path != file.path and _is_cell(path)]


def _is_cell(path: str) -> bool:
    """A notebook puts the text of each cell in `linecache`, with no time of change."""
    entry = linecache.cache.get(path, ())
    return len(entry) == 4 and entry[1] is None and not is_installed(path)


@lru_cache(maxsize=1 << 12)
def _package_of(file: SourceFile) -> str:
    found = (getattr(module, "__dict__", {}) for module in list(sys.modules.values()))
    return next((names.get("__package__") or "" for names in found if names.get("__file__") == file.path), "")


@lru_cache(maxsize=1 << 12)
def _defined_in(file: SourceFile) -> frozenset[str]:
    return frozenset(map("".join, _DEFINED.findall(file.text)))


@lru_cache(maxsize=1 << 12)
def _skimmed(file: SourceFile) -> tuple[bool, frozenset[str]]:
    listed = [name for match in _IMPORT.findall(file.text) for name in "".join(match).split(",")]
    imported = frozenset(words[0] for words in map(str.split, listed) if words)
    return bool(HINTS.search(file.text) or _CATCHES.search(file.text)), imported
