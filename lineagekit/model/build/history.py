"""The datasets of a build as they are after the statements so far, and the lives that have ended."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from lineagekit.model.build.catalog import Catalog, CatalogEntry, Field
from lineagekit.model.build.definitions import Definition, with_key_renamed
from lineagekit.model.build.links import Links, passed_through_view, passed_to_parts, renamed_link
from lineagekit.model.build.redirects import to_column, to_datasets
from lineagekit.model.build.scopes import Scope, is_in_routine, is_within
from lineagekit.model.build.values import NO_ROWS
from lineagekit.model.build.writes import Write, Writes
from lineagekit.model.traversal import reachable

_FORMER = re.compile(r".@.*#\d+$")


class Ending(NamedTuple):
    """A statement that ends the life of a table or of a column."""

    table: str
    script: str
    number: int
    """It counts the endings of that table in that script, so that those of other tables change no name."""
    scope: Scope
    is_migration: bool = False
    cascades: bool = False
    """It also drops the views that read what it drops."""
    has_query: bool = False
    """It fills the table anew, from a query that has read things as they were before."""

    def name_for(self, dataset: str) -> str:
        """That of the former life of the table, or of a view that showed it."""
        cause = "" if dataset == self.table else f"#{without_script(self.table)}"
        return f"{without_script(dataset)}@{self.script}{cause}#{self.number}"


def is_former(dataset: str) -> bool:
    return bool(_FORMER.search(dataset))


def without_script(dataset: str) -> str:
    """A temporary table's name may end in `@` and its script, and a table variable's starts with `@`."""
    return dataset[:1] + dataset[1:].partition("@")[0]


class Former(NamedTuple):
    """What a dataset, or a column of it, was before an ending."""

    entry: CatalogEntry
    """As it was then."""
    keeps_its_name: bool = False
    """If nothing else has that name in the end. That is so for the work tables of a script."""


class History:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.writes, self.links = Writes(), Links()
        self.definitions: dict[str, Definition] = {}
        self.formers: dict[str, Former] = {}
        """By their own names, in the order in which they ended."""
        self.successors: dict[str, str] = {}
        """For each name that was given up, the one that its table got."""
        self.turns = count()
        self._before_next_write: dict[str, str] = {}

    def definition(self, name: str) -> Definition:
        return self.definitions.setdefault(name, Definition())

    def add(self, write: Write) -> None:
        """A write to a view is also one to the table behind it."""
        if self._before_next_write:
            write.redirect(to_datasets(self._before_next_write))
            self._before_next_write = {}
        visited = set()
        waiting = [write]
        while waiting and (write := waiting.pop()).target not in visited:
            visited.add(write.target)
            if write.scope and not write.defines_view and (view := self._view(write.target)):
                waiting += passed_through_view(write, view)
            self.writes.add(write)

    def _view(self, name: str) -> Write | None:
        first = self.writes.first_into(name)
        return first if first and first.defines_view else None

    def _showing(self, name: str) -> Iterator[str]:
        """What shows the rows of `name` and holds none of them."""
        yield from (write.target for write in self.writes.reading(name) if write.defines_view)
        yield from (link.whole for link in self.links.of(name) if link.part == name)

    # --- Endings ---

    def end_life(self, name: str, ending: Ending) -> None:
        """What has read it keeps what it held. What a routine or another script writes to it stays."""
        parts = list(reachable([name], self._partitions))
        views = self._views_on(parts) if ending.cascades else []
        self._end(list(dict.fromkeys([*parts, *views])), ending)

    def _partitions(self, name: str) -> Iterator[str]:
        return (link.part for link in self.links.of(name) if link.whole == name and link.kind == "partition")

    def _views_on(self, names: Iterable[str]) -> list[str]:
        def views(name: str) -> Iterator[str]:
            return (write.target for write in self.writes.reading(name) if write.is_bound)

        return [name for name in reachable(names, views) if name not in self.formers]

    def _end(self, ended: list[str], ending: Ending, changed: Iterable[str] = ()) -> None:
        """What shows the rows of the `ended` changes with them, so its readers need a former one too."""
        began = min((self._beginning(name, ending.scope) for name in ended), default=0)
        shown = list(reachable([*ended, *changed], self._showing_now))
        readers = [
            write
            for name in shown
            for write in self.writes.reading(name)
            if self._has_read(write, ending.scope) and write.turn >= began
        ]
        if not readers and not ending.has_query:
            shown = ended
        names = {name: ending.name_for(name) for name in shown}
        for name in shown:
            readers += self._keep_former(name, names, ending, is_ended=name in ended)
        self.writes.redirect(readers, to_datasets(names))
        self.successors.update((name, names[name]) for name in ended)
        if ending.has_query:
            self._before_next_write = names
        for link in dict.fromkeys(link for name in shown for link in self.links.of(name)):
            if link.whole in names:
                self.links.add(renamed_link(link, names))
            if link.whole in ended or (link.part in ended and link.kind in ("partition", "heir")):
                self.links.remove(link)

    def _showing_now(self, name: str) -> Iterator[str]:
        return (other for other in self._showing(name) if other not in self.formers)

    def _beginning(self, name: str, scope: Scope) -> int:
        turns = [write.turn for write in self.writes.into(name) if is_within(write.scope, scope)]
        if (defined := self.definitions.get(name)) and is_within(defined.scope, scope):
            turns.append(defined.turn)
        return min(turns, default=0)

    def _has_read(self, write: Write, scope: Scope) -> bool:
        """A view, a routine or another script may yet read what the name comes to mean."""
        is_over = write.target in self.formers or not write.defines_view
        return is_over and (write.caller or write.scope)[:1] == scope[:1]

    def _keep_former(
        self, name: str, names: Mapping[str, str], ending: Ending, *, is_ended: bool
    ) -> list[Write]:
        """Returns those of its writes that must read the other formers."""
        entry, defined = self.catalog[name], self.definitions.get(name, Definition())
        self.formers[names[name]] = Former(replace(entry), is_ended and not ending.is_migration)
        self.definitions[names[name]] = defined.copied()
        writes = self.writes.into(name)
        is_defined_here = is_within(defined.scope, ending.scope)
        is_gone = is_defined_here and ending.is_migration
        own = {w: None for w in writes if is_ended and (is_gone or is_within(w.scope, ending.scope))}
        for passed in (passed for write in writes for passed in passed_to_parts(write, self.links)):
            if is_ended or passed.target in names:
                self.writes.add(replace(passed, target=names.get(passed.target, passed.target)))
        self.writes.take(name, own)
        kept = [write if write in own else write.copied_to(name) for write in writes]
        for write in kept:
            write.target = names[name]
            self.writes.add(write)
        if is_ended and (is_defined_here or not defined.step) and name not in self.writes:
            self.definitions[name] = Definition(is_shown=defined.is_shown and not defined.step)
            self.catalog.set_fields(entry, None)
        return [write for write in kept if write.defines_view or write.is_copy]

    def unlink(self, whole: str, part: str, ending: Ending) -> None:
        for link in (link for link in self.links.of(whole) if link[:2] == (whole, part)):
            for write in filter(link.passes_on, self.writes.into(whole)):
                self.writes.add(write.copied_to(part))
            self._end([], ending, changed=[whole])
            self.links.remove(link)

    # --- Names ---

    def rename(self, old: CatalogEntry, new: CatalogEntry, scope: Scope) -> None:
        self.catalog.take_over(new, old)
        defined = self.definitions.pop(old.name, Definition())
        is_made_here = bool(scope) and defined.scope[:1] == scope[:1]
        earlier = self.definitions.get(new.name, Definition())
        self.definitions[new.name] = replace(
            defined,
            is_shown=defined.is_shown or earlier.is_shown,
            step=earlier.step or defined.step,
            scope=defined.scope if is_made_here else scope,
        )
        if is_made_here or old.name in self.writes:
            self._move({old.name: new.name}, scope)

    def swap(self, first: CatalogEntry, second: CatalogEntry, scope: Scope) -> None:
        for_first, for_second = second.fields, first.fields
        if for_first is None or for_second is None:
            for_first = for_second = first.fields or second.fields
        self.catalog.set_fields(first, for_first)
        self.catalog.set_fields(second, for_second)
        one, other = self.definition(first.name), self.definition(second.name)
        one.generated, other.generated = other.generated, one.generated
        one.descriptions, other.descriptions = other.descriptions, one.descriptions
        names = {first.name: second.name, second.name: first.name}
        self._move({old: new for old, new in names.items() if old in self.writes}, scope)

    def _move(self, names: Mapping[str, str], scope: Scope) -> None:
        readers = [write for old in names for write in self._following(old, scope)]
        self.writes.redirect(readers, to_datasets(names))
        self.successors.update(names)
        moved = {old: self.writes.into(old) for old in names}
        for old, writes in moved.items():
            self.writes.take(old, writes)
        for write in (write for writes in moved.values() for write in writes):
            write.target = names[write.target]
            self.writes.add(write)
        for link in dict.fromkeys(link for old in names for link in self.links.of(old)):
            is_by_name = link.part in names and link.kind not in ("partition", "heir")
            if not is_by_name:
                self.links.remove(link)
                self.links.add(renamed_link(link, names))

    def _following(self, name: str, scope: Scope) -> Iterator[Write]:
        """The readers that mean this very table, and not whichever has its name."""
        for write in self.writes.reading(name):
            is_view = write.defines_view and write.target not in self.formers
            runs_later = is_in_routine(write.scope) and write.scope[:1] != scope[:1]
            if write.is_bound if is_view else not runs_later:
                yield write

    # --- Columns ---

    def put_column(self, entry: CatalogEntry, field: Field, after: str | None) -> None:
        for table in self._with_followers(entry):
            self.catalog.put_field(table, field, after)

    def renew_mirrors(self, entry: CatalogEntry) -> None:
        names = {field.name for field in entry.fields or ()}
        for mirror in self._with_followers(entry)[1:]:
            self.catalog.set_fields(mirror, entry.fields)
            for write in self.writes.into(mirror.name):
                write.columns = {name: value for name, value in write.columns.items() if name in names}

    def _with_followers(self, entry: CatalogEntry) -> list[CatalogEntry]:
        _, *followers = self.links.with_followers(entry.name)
        return [entry, *(self.catalog[name] for name in followers if name not in self.formers)]

    def rename_column(self, entry: CatalogEntry, old: str, new: str, scope: Scope) -> None:
        tables = {table.name: table for table in self._with_followers(entry)}
        for name, table in tables.items():
            self.catalog.rename_field(table, old, new)
            self.definition(name).rename_column(old, new)
            for write in self.writes.into(name):
                write.columns = with_key_renamed(write.columns, old, new)
            mirrors = [write for write in self.writes.reading(name) if write.target in tables]
            readers = [*self._following(name, scope), *mirrors]
            self.writes.redirect(readers, to_column((name, old), (name, new)))

    def drop_column(self, entry: CatalogEntry, column: str, ending: Ending) -> None:
        for table in reversed(self._with_followers(entry)):
            name = table.name
            readers = self.writes.reading(name)
            views = [w.target for w in readers if w.is_bound and w.reads_column(name, column)]
            if ending.cascades and (dropped := self._views_on(views)):
                self._end(dropped, ending)
            self._keep_former_column(table, column, ending)
            self.catalog.set_fields(table, table.fields and [f for f in table.fields if f.name != column])
            self.definition(name).drop_column(column)
            for write in self.writes.into(name):
                write.columns.pop(column, None)

    def _keep_former_column(self, entry: CatalogEntry, column: str, ending: Ending) -> None:
        name, former = entry.name, ending.name_for(entry.name)
        earlier = self.formers[former].entry.fields or () if former in self.formers else ()
        own = [field for field in entry.fields or () if field.name == column] or [Field(column)]
        self.formers[former] = Former(replace(entry, fields=(*earlier, *own)))
        for write in self.writes.into(name):
            if value := write.columns.get(column):
                self.writes.add(
                    replace(write, target=former, columns={column: value}, rows=NO_ROWS, is_copy=True)
                )
        following = self._following(name, ending.scope)
        over = (write for write in following if not write.is_bound or write.target in self.formers)
        readers = [write for write in over if write.reads_column(name, column)]
        self.writes.redirect(readers, to_column((name, column), (former, column)))
