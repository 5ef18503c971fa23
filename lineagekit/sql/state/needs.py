"""Gathering what one statement needs. What an edge of the graph already says is left out."""

from collections.abc import Iterator
from dataclasses import replace

from lineagekit.model.build.needs.judge import Noted
from lineagekit.model.build.values import Rows
from lineagekit.model.build.writes import Effect
from lineagekit.model.diagnostics import Location
from lineagekit.model.needs import Need
from lineagekit.sql.state.result import Columns


class StatementNeeds:
    __slots__ = ("noted", "presumed", "tables", "written")

    def __init__(self) -> None:
        self.tables: dict[str, bool] = {}
        """Those that it reads, and whether each was there."""
        self.presumed: dict[tuple[str, str], int | None] = {}
        """The columns that it takes a table with no schema to have, with their lines."""
        self.noted: list[Noted] = []
        self.written: list[tuple[Columns, Rows]] = []

    def placed(self, reader: str | None, at: Location, root: str, effect: Effect) -> tuple[Noted, ...]:
        """Each once, at its first line. `root` is that of the routine around the statement."""
        view_line = at.line if effect.startswith("defines") else None
        placed: dict[Need, Noted] = {}
        for noted in self._all():
            need = replace(noted.need, reader=reader, file=at.file, line=noted.need.line or at.line)
            own = noted._replace(need=need, root=root, view_line=view_line)
            placed.setdefault(replace(need, line=None, name=need.name or str(noted.table)), own)
        return tuple(placed.values())

    def _all(self) -> Iterator[Noted]:
        yield from self.noted
        tables = set(self.tables).difference(*(rows.datasets for _, rows in self.written))
        for name in sorted(tables):
            yield Noted(Need("table", name, is_met=self.tables[name]))
        if self.presumed:
            for name, column in sorted(self.presumed.keys() - self._edges()):
                yield Noted(Need("column", name, column, line=self.presumed[name, column]))

    def _edges(self) -> Iterator[tuple[str, str]]:
        for columns, rows in self.written:
            yield from (edge[:2] for edge in rows.inputs)
            for _, value in columns:
                yield from (edge[:2] for edge in value.inputs)
                yield from (edge[:2] for edge in value.rows.inputs)
