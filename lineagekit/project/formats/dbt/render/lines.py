"""SQL that knows, for each of its lines, the file and line that wrote it."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from jinja2 import nodes

from lineagekit.model.diagnostics import Location

_MARK = re.compile("\ue000(\\d+)\ue001")
_TEXT_IS_KEPT = (nodes.AssignBlock, nodes.CallBlock, nodes.FilterBlock, nodes.Macro)
"""The text in these is handed to other code, which must not find marks in it."""


class PlacedSql(NamedTuple):
    text: str
    places: tuple[Location, ...]

    def place(self, line: int | None) -> Location:
        return self.places[min(line, len(self.places)) - 1] if line else Location(self.places[-1].file, None)


def unplaced(text: str, file: str) -> PlacedSql:
    return PlacedSql(text, (Location(file, None),) * (text.count("\n") + 1))


def one_after_another(parts: Sequence[PlacedSql]) -> PlacedSql:
    """Each starts on a line of its own."""
    places = tuple(place for part in parts for place in part.places)
    return PlacedSql("\n".join(part.text for part in parts), places)


def mark_lines(tree: nodes.Node) -> None:
    """Have a template write the number of each of its lines into what it makes."""
    for child in tree.iter_child_nodes():
        if isinstance(child, nodes.Output):
            child.nodes = [marked for piece in child.nodes for marked in _marked(piece)]
        elif isinstance(child, nodes.Stmt) and not isinstance(child, _TEXT_IS_KEPT):
            mark_lines(child)


def _marked(piece: nodes.Expr) -> list[nodes.Expr]:
    def text(lines: Iterable[str]) -> nodes.Expr:
        marked = (f"\ue000{number}\ue001{line}" for number, line in enumerate(lines, piece.lineno))
        return nodes.TemplateData("\n".join(marked), lineno=piece.lineno, environment=piece.environment)

    return [text(piece.data.split("\n"))] if isinstance(piece, nodes.TemplateData) else [text([""]), piece]


def from_marks(marked: str, file: str, first_line: int | None) -> PlacedSql:
    """`first_line` is that of the template in its file, if it has one."""
    lines, places, number = [], [], 1
    for line in marked.split("\n"):
        pieces = _MARK.split(line)
        numbers = [number, *map(int, pieces[1::2])]
        texts = pieces[::2]
        number = numbers[-1]
        own = next((at for at, text in zip(numbers, texts, strict=True) if text.strip()), number)
        lines.append("".join(texts))
        places.append(Location(file, first_line and first_line + own - 1))
    return PlacedSql("\n".join(lines), tuple(places))


def from_same_lines(compiled: str, sources: Sequence[tuple[str, str, int | None]]) -> PlacedSql:
    """For SQL that dbt compiled: a line is placed if it stands just once in `sources`.

    Each of those is a file, its code and the line on which that starts. The model's own is the first.
    """
    written = [
        (line.strip(), Location(file, first and number))
        for file, code, first in sources
        for number, line in enumerate(code.splitlines(), first or 1)
    ]
    counts = Counter(line for line, _ in written)
    places = {line: place for line, place in written if line and counts[line] == 1}
    nowhere = Location(sources[0][0], None)
    return PlacedSql(compiled, tuple(places.get(line.strip(), nowhere) for line in compiled.split("\n")))
