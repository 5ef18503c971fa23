"""The code that running a script may carry out, followed by name through the project's own modules."""

import ast
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from lineagekit.project.formats.python.discovery.outlines import Dotted, Outline, dotted, names_in

_READER = re.compile(r"(read|scan)_\w+")
_WRITER = re.compile(
    r"(write|sink)_(csv|parquet|ipc|ipc_stream|json|ndjson|avro|excel|delta|iceberg|database)"
)
_OTHER_WRITERS = ("pyarrow", "duckdb")
_LONGEST_NAME = 16
"""Imports that go round in a circle can make a name longer with each turn."""


class Reach:
    """`outline_at` gives the outline of a file of the project, or None. Imports start at `import_roots`."""

    def __init__(
        self, script: Outline, outline_at: Callable[[Path], Outline | None], import_roots: list[Path]
    ) -> None:
        self._outline_at = outline_at
        self._import_roots = [script.path.parent, *import_roots]
        self._followed: set[tuple[Outline, Dotted]] = set()
        self.code: list[tuple[Outline, ast.AST]] = [(script, node) for node in script.runs]
        self.reads = self.writes = False
        """Whether it does so through Polars."""
        seen = set(script.runs)
        for outline, node in self.code:
            self.writes = self.writes or any(_is_a_writer(inner, outline) for inner in ast.walk(node))
            for name in names_in(node):
                for home, meant in self._meant_by(name, outline):
                    if meant not in seen:
                        seen.add(meant)
                        self.code.append((home, meant))

    def _meant_by(self, name: Dotted, outline: Outline) -> Iterator[tuple[Outline, ast.AST]]:
        if not 0 < len(name) <= _LONGEST_NAME or (outline, name) in self._followed:
            return
        self._followed.add((outline, name))
        yield from ((outline, node) for node in outline.definitions.get(name[0], ()))
        if name[1:] in ((), ("run",), ("main",)):
            yield from ((outline, node) for node in outline.commands.get(name[0], ()))
        starred = [(*module, *name) for module in outline.starred]
        for imported in [outline.resolved(name)] if name[0] in outline.imports else starred:
            if imported[0] == "polars":
                self.reads = self.reads or bool(_READER.fullmatch(imported[-1]))
            elif found := self._module_of(imported, outline):
                yield from self._meant_by(*found)

    def _module_of(self, name: Dotted, importer: Outline) -> tuple[Dotted, Outline] | None:
        """The rest of `name`, and the project's module that its longest beginning stands for."""
        dots, parts = name.count(""), tuple(filter(None, name))
        folders = importer.path.parents[dots - 1 : dots] if dots else self._import_roots
        for length in range(len(parts), -1 if dots else 0, -1):
            for folder in folders:
                place = folder.joinpath(*parts[:length])
                if found := self._outline_at(place / "__init__.py") or self._outline_at(Path(f"{place}.py")):
                    return parts[length:], found
        return None


def _is_a_writer(node: ast.AST, outline: Outline) -> bool:
    if not (isinstance(node, ast.Attribute) and _WRITER.fullmatch(node.attr)):
        return False
    return set(outline.resolved(dotted(node))[:1]).isdisjoint(_OTHER_WRITERS)
