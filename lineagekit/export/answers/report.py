"""What every kind of report is made from and gives, and its two formats."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from lineagekit.analysis.causes import by_cause
from lineagekit.export.spreadsheets import Cell, csv_text
from lineagekit.export.templating import render
from lineagekit.model.diagnostics import Diagnostic, place
from lineagekit.model.document import LineageDocument
from lineagekit.model.graph import LineageGraph
from lineagekit.model.wording import counted


class Subject(NamedTuple):
    """An answer is worked out on all of `graph`. The selection only says which of it is shown."""

    document: LineageDocument
    graph: LineageGraph
    selected: Collection[str]
    is_a_part: bool
    """Some of the project's files were not read."""


@dataclass(frozen=True)
class Report:
    kind: str
    """Its template is `reports/KIND.md.j2`."""
    context: Mapping[str, Any]
    header: str
    rows: Sequence[Sequence[Cell]]
    diagnostics: Sequence[Diagnostic]
    """Those that bear on it."""
    stated: Collection[Diagnostic] = ()
    """The warnings that are the answer itself, and need not be printed beside it."""

    def csv(self) -> str:
        return csv_text([self.header.split(), *self.rows])

    def markdown(self, subject: Subject, templates: Path | None) -> str:
        shared = {
            "document": subject.document,
            "causes": by_cause(self.diagnostics),
            "is_narrowed": len(subject.selected) < len(subject.graph.datasets),
            "is_a_part": subject.is_a_part,
            "place": place,
            "counted": counted,
        }
        return render(f"reports/{self.kind}.md.j2", templates, **shared, **self.context).strip() + "\n"


def listed(items: Iterable[object]) -> str:
    """Several values in one cell."""
    return "; ".join(map(str, items))
