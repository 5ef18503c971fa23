"""The needs of a build's statements. Some can be judged only once every file has been read."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import Literal, NamedTuple

from lineagekit.model.build.catalog import Catalog, CatalogEntry
from lineagekit.model.build.present import Present
from lineagekit.model.build.scopes import is_in_routine
from lineagekit.model.build.writes import Write
from lineagekit.model.inputs import STAR
from lineagekit.model.names import TableName
from lineagekit.model.needs import Need


class Noted(NamedTuple):
    """A need as its statement saw it."""

    need: Need
    table: TableName = ()
    """The table, where it is looked up only in the end. To look now would tie the order of files to it."""
    routines: tuple[str, ...] = ()
    """The keys of the routines that a call means."""
    is_in_turn: bool = False
    """The call's own script defines them, and may drop them once it has run."""
    unless_keyed: str = ""
    """The table whose primary key would make the statement valid."""
    if_referred_to: str = ""
    """The table that would make the statement invalid, were a foreign key to refer to it."""
    if_unlike: tuple[tuple[str | TableName, str], ...] = ()
    """Two tables' columns, which would make it invalid were they integers of different sizes."""
    root: str = ""
    """That of the routine that the statement is in."""
    view_line: int | None = None
    """The line of the statement, if it defines a view."""


FactKind = Literal["created", "dropped", "keyed", "required", "optional", "referred to"]


class Fact(NamedTuple):
    """What a statement did to a table, that another may rely on."""

    kind: FactKind
    table: str | TableName
    column: str = ""
    origin: str | None = None
    """The script, or the series of migrations."""
    file: str | None = None


class _Tables:
    """What the facts come to."""

    def __init__(self, facts: Iterable[tuple[int, Fact]], catalog: Catalog) -> None:
        self.created: set[str] = set()
        self.keyed: set[str] = set()
        self.referred_to: set[str] = set()
        self.drops: dict[str, dict[str | None, Fact]] = {}
        self.required: dict[str, dict[str, tuple[int, Fact]]] = {}
        for turn, fact in facts:
            if entry := _entry(fact.table, catalog):
                self._take(entry.name, turn, fact)

    def _take(self, name: str, turn: int, fact: Fact) -> None:
        if fact.kind == "created":
            self.created.add(name)
            self.drops.get(name, {}).pop(fact.origin, None)
            self.required.pop(name, None)
        elif fact.kind == "dropped":
            self.drops.setdefault(name, {})[fact.origin] = fact
        elif fact.kind == "keyed":
            self.keyed.add(name)
        elif fact.kind == "referred to":
            self.referred_to.add(name)
        elif fact.kind == "required":
            self.required.setdefault(name, {})[fact.column.lower()] = turn, fact
        else:
            self.required.get(name, {}).pop(fact.column.lower(), None)


class Judge:
    def __init__(
        self, catalog: Catalog, present: Present, facts: Iterable[tuple[int, Fact]], routines: Collection[str]
    ) -> None:
        """Each fact comes with its turn. `routines` are the keys of those that have not been dropped."""
        self._catalog, self._present, self._routines = catalog, present, routines
        self._tables = _Tables(facts, catalog)

    def needs(self, noted: Iterable[Noted]) -> list[Need]:
        judged = [need for one in noted if (need := self._judged(one))]
        return [*judged, *self._missing_values(), *self._uses_of_dropped(), *self._stale_names()]

    def _judged(self, noted: Noted) -> Need | None:
        need, tables = noted.need, self._tables
        if noted.table:
            entry = self._catalog.find(noted.table)
            return self._on_table(need, entry, noted.table)
        if need.kind == "table" and need.name and need.is_met:
            is_gone = self._lasts(noted) and self._catalog[need.name].fields is None
            return replace(need, is_met=need.name in tables.created and not is_gone)
        if noted.routines and (not noted.is_in_turn or self._lasts(noted)):
            return replace(need, is_met=any(key in self._routines for key in noted.routines))
        return need if self._applies(noted) else None

    def _applies(self, noted: Noted) -> bool:
        if table := noted.unless_keyed:
            return table in self._tables.created and table not in self._tables.keyed
        if noted.if_unlike:
            sizes = {_bits(_entry(table, self._catalog), column) for table, column in noted.if_unlike}
            return len(sizes) > 1 and None not in sizes
        return not noted.if_referred_to or noted.if_referred_to in self._tables.referred_to

    def _on_table(self, need: Need, entry: CatalogEntry | None, written: TableName) -> Need | None:
        need = replace(need, name=entry.name if entry else ".".join(part.text for part in written))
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
            for write in filter(_inserts, writes):
                for column in sorted((required.keys() & listed) - by_triggers - _filled(write)):
                    turn, fact = required[column]
                    if write.turn > turn or write.scope[:1] != (fact.origin,):
                        yield Need("value", name, fact.column, False, None, name, *_place(write))

    def _stale_names(self) -> Iterator[Need]:
        for write, name in self._present.stale:
            if self._catalog[name].table:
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


def _entry(table: str | TableName, catalog: Catalog) -> CatalogEntry | None:
    return catalog.get(table) if isinstance(table, str) else catalog.find(table)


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
