"""What one statement puts into one table, and which of the table's columns each value goes to."""

from collections.abc import Sequence
from typing import Any

from lineagekit.model.build.catalog import CatalogEntry
from lineagekit.model.build.values import Rows, Value, one_of
from lineagekit.model.diagnostics import Doubt
from lineagekit.model.inputs import STAR
from lineagekit.sql import diagnostics
from lineagekit.sql.dialects import key_of
from lineagekit.sql.query.sources import DerivedTable, members_of, stored
from lineagekit.sql.state.result import Columns, Result, aligned, is_open, stored_columns
from lineagekit.sql.state.session import Session

_MAY_LEAVE_OUT_LAST = ("postgres", "redshift")


class Target:
    def __init__(self, session: Session, entry: CatalogEntry, doubt: Doubt | None = None) -> None:
        self.session, self.entry = session, entry
        self.source = stored(session, entry, doubt)
        self.values: dict[str, Value] = {}

    def put(self, name: str, value: Value, node: Any = None) -> None:
        if name != STAR:
            if key := self.source.listed_as(key_of(name)):
                name = name if self.source.repeats else self.source.index[key].name
            elif self.source.is_open:
                name = self.session.spelling(self.entry.name, name)
            else:
                at = self.session.place(node)
                doubt = diagnostics.missing_column(name, [self.entry.name], self.source.names(), at)
                # Writing it would make the table seem to have it.
                self.session.mistake(doubt)
                return
        self.values[name] = one_of("or", [self.values[name], value]) if name in self.values else value

    def put_by_position(self, columns: Columns, listed: Sequence[Any], leaving: Sequence[str] = ()) -> None:
        """Fill the `listed` columns, or else all but those in `leaving`, from the first on."""
        session, what = self.session, f"The INSERT into {self.entry.name}"
        at = session.place(listed[0] if listed else None)
        names = [session.dialect.name_of(name) for name in listed] or self._names(columns, leaving)
        if len(columns) == 1 and len(names) > 1 and columns[0][1].fields:
            columns = members_of(columns[0][1], session, at)
        if not listed and self.entry.fields is None:
            doubt = diagnostics.unknown_positions(what, at)
            for name, value in stored_columns(columns):
                self.put(name, value.doubted(doubt))
            return
        if is_open(columns) or STAR in names:
            values = aligned(columns, names, diagnostics.unknown_positions(what, at))
        elif len(columns) == len(names) or (not listed and self._may_be_short(len(columns), len(names))):
            values = [value for _, value in columns]
        else:
            doubt = session.mistake(diagnostics.column_count(what, len(names), len(columns), at))
            values = [value.doubted(doubt) for value in aligned(columns, names, doubt)]
        for place, (name, value) in enumerate(zip(names, values, strict=False)):
            self.put(name, value, listed[place] if listed else None)

    def put_by_name(self, result: Result, *, skip_others: bool = False) -> None:
        """Fill each column from the one of its name. Without `skip_others`, each must have a place."""
        source, at = DerivedTable(self.session, result), self.session.place()
        for name, value in stored_columns(result.columns):
            if name == STAR and not self.source.is_open:
                continue
            if not skip_others or self.source.is_open or self.source.listed_as(key_of(name)):
                self.put(name, value)
        for name in self.source.names() if source.is_open else ():
            if name not in self.values:
                value = source.through_star(name, at)
                self.put(
                    name, value if skip_others else value.doubted(diagnostics.unknown_choice("BY NAME", at))
                )

    def store(self, rows: Rows) -> None:
        rows = rows._replace(doubts=rows.doubts | self.source.rows.doubts)
        self.session.write(self.entry, list(self.values.items()), rows)

    def _names(self, columns: Columns, leaving: Sequence[str]) -> list[str]:
        left_out = {name.lower() for name in leaving}
        names = [
            name for name, _ in self.source.columns(self.session.place()) if name.lower() not in left_out
        ]
        automatic = self.session.builder.automatic_columns(self.entry)
        by_hand = [name for name in names if name not in automatic]
        fits = len(by_hand) == len(columns) or self.session.dialect.family == "tsql"
        is_skipped = (
            fits and len(names) != len(columns) and self.session.dialect.family not in _MAY_LEAVE_OUT_LAST
        )
        return by_hand if is_skipped else names

    def _may_be_short(self, given: int, wanted: int) -> bool:
        return given < wanted and self.session.dialect.family in _MAY_LEAVE_OUT_LAST
