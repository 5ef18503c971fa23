"""The needs of a build's statements. Some can be judged only once every file has been read."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from lineagekit.model.build.catalog import Catalog, CatalogEntry
from lineagekit.model.build.history import is_former
from lineagekit.model.build.needs.facts import Fact, Facts, entry_of
from lineagekit.model.build.present import Present
from lineagekit.model.build.routines import Summary
from lineagekit.model.build.scopes import is_in_routine
from lineagekit.model.build.writes import Write
from lineagekit.model.inputs import STAR
from lineagekit.model.names import TableName
from lineagekit.model.needs import Need

_PLAIN_VIEW = re.compile(r"CREATE\s+(OR\s+REPLACE\s+)?VIEW\b", re.IGNORECASE)


class Noted(NamedTuple):
    """A need as its statement saw it."""

    need: Need
    """An `object` or a `key` that is noted as met was needed only in its turn, and not in the end."""
    table: TableName = ()
    """The table, where it is looked up only in the end. To look now would tie the order of files to it."""
    routines: tuple[str, ...] = ()
    """The keys of the routines that a call means."""
    is_in_turn: bool = False
    """The call's own script defines them, and may drop them once it has run."""
    unless_keyed: str = ""
    """The table whose primary key would make the statement valid."""
    if_a_view: str | TableName = ""
    """The dataset that would make the statement invalid, were it a view that is not materialized."""
    if_referred_to: str = ""
    """The table that would make the statement invalid, were a foreign key to refer to it."""
    if_unlike: tuple[tuple[str | TableName, str], ...] = ()
    """Two tables' columns, which would make it invalid were they integers of different sizes."""
    root: str = ""
    """That of the routine that the statement is in."""
    view_line: int | None = None
    """The line of the statement, if it defines a view."""


class Judge:
    def __init__(
        self,
        catalog: Catalog,
        present: Present,
        facts: Iterable[tuple[int, Fact]],
        routines: Collection[Summary],
    ) -> None:
        """Each fact comes with its turn."""
        self._catalog, self._present = catalog, present
        self._routines = {routine.key for routine in routines if not routine.is_dropped}
        self._functions = {routine.short_name for routine in routines}
        self._tables = Facts(facts, catalog)

    def needs(self, noted: Iterable[Noted]) -> list[Need]:
        judged = [need for one in noted if (need := self._judged(one))]
        return [*judged, *self._missing_values(), *self._uses_of_dropped(), *self._stale_names()]

    def _judged(self, noted: Noted) -> Need | None:
        need, tables = noted.need, self._tables
        if noted.table:
            entry = self._catalog.find(noted.table)
            return self._on_table(need, entry, noted.table)
        if need.kind == "object":
            is_met = need.name in self._functions or tables.has_object(
                need.name or "", ever=bool(need.is_met)
            )
            return replace(need, is_met=is_met)
        if need.kind == "table" and need.name and need.is_met:
            is_gone = self._lasts(noted) and self._catalog[need.name].fields is None
            return replace(need, is_met=need.name in tables.created and not is_gone)
        if noted.routines and (not noted.is_in_turn or self._lasts(noted)):
            return replace(need, is_met=any(key in self._routines for key in noted.routines))
        return need if self._applies(noted) else None

    def _applies(self, noted: Noted) -> bool:
        if table := noted.unless_keyed:
            return table in self._tables.created and table not in self._tables.keyed
        if noted.if_a_view:
            entry = entry_of(noted.if_a_view, self._catalog)
            writes = self._present.writes.get(entry.name, ()) if entry else ()
            return any(write.defines_view and _PLAIN_VIEW.match(write.step.sql or "") for write in writes)
        if noted.if_unlike:
            sizes = {_bits(entry_of(table, self._catalog), column) for table, column in noted.if_unlike}
            return len(sizes) > 1 and None not in sizes
        return not noted.if_referred_to or noted.if_referred_to in self._tables.referred_to

    def _on_table(self, need: Need, entry: CatalogEntry | None, written: TableName) -> Need | None:
        need = replace(need, name=entry.name if entry else ".".join(part.text for part in written))
        if need.kind == "key":
            has_key = self._tables.has_key(need.name or "", need.column or "", ever=bool(need.is_met))
            return replace(need, is_met=has_key)
        if need.column is None:
            is_there = entry is not None and entry.fields is not None and entry.name in self._tables.created
            return replace(need, is_met=is_there)
        if entry is None or not entry.lists_its_columns:
            return need
        is_listed = any(field.name.lower() == need.column.lower() for field in entry.fields or ())
        return None if is_listed else replace(need, is_met=False)

    def _lasts(self, noted: Noted) -> bool:
        """Whether the statement is part of a routine or a view that is still there in the end."""
        if noted.view_line is None:
            return bool(noted.root)
        writes = self._present.writes.get(noted.need.reader or "", ())
        return any((w.step.file, w.step.line) == (noted.need.file, noted.view_line) for w in writes)

    def _missing_values(self) -> Iterator[Need]:
        for name, required in self._tables.required.items():
            writes = self._present.writes.get(name, ())
            listed = {field.name.lower() for field in self._catalog[name].fields or ()} if writes else set()
            by_triggers = {
                c for w in writes if is_in_routine(w.scope) and not _inserts(w) for c in _filled(w)
            }
            demanded = (required.keys() & listed) - self._tables.filled.get(name, set())
            for write in filter(_inserts, writes):
                for column in sorted(demanded - by_triggers - _filled(write)):
                    turn, fact = required[column]
                    if write.turn > turn or write.scope[:1] != (fact.origin,):
                        yield Need("value", name, fact.column, False, None, name, *_place(write))

    def _stale_names(self) -> Iterator[Need]:
        for write, name in self._present.stale:
            if self._catalog[name].table and not is_former(write.target):
                yield Need("table", name, None, False, None, write.target, *_place(write))

    def _uses_of_dropped(self) -> Iterator[Need]:
        drops = {name: facts for name, facts in self._tables.drops.items() if facts}
        for write in (w for writes in self._present.writes.values() for w in writes) if drops else ():
            used = write.rows.datasets - {write.target}
            if _inserts(write) or write.effect == "changes":
                used |= {write.target}
            for name in sorted(drops.keys() & used):
                for origin, fact in drops[name].items():
                    if write.scope[:1] != (origin,):
                        yield Need("kept", name, None, False, fact.file, write.target, *_place(write))


def _bits(entry: CatalogEntry | None, column: str) -> int | None:
    fields = (
        field for field in (entry.fields or () if entry else ()) if field.name.lower() == column.lower()
    )
    return next((field.type.bits for field in fields if field.type), None)


def _inserts(write: Write) -> bool:
    is_insert = (write.step.sql or "")[:6].upper() == "INSERT"
    return is_insert and not write.is_copy and STAR not in write.columns


def _filled(write: Write) -> set[str]:
    return {name.lower() for name in write.columns}


def _place(write: Write) -> tuple[str | None, int | None]:
    return write.step.file, write.step.line
