"""The command's catalog and graph builder, as the worker uses them."""

from collections.abc import Sequence
from typing import Any

from lineagekit.model.build.builder import GraphBuilder
from lineagekit.model.build.catalog import Catalog, CatalogEntry
from lineagekit.model.build.journal import Journal
from lineagekit.model.build.results import Change
from lineagekit.model.datasets import Project
from lineagekit.model.names import TableName, is_location
from lineagekit.project.formats.python.worker.workplace import Workplace
from lineagekit.sandbox.channel import Parent

_MOST_COMPARED = 256
_OF_THE_CONNECTION = ("define_function", "note_automatic")
"""What SQL in the code defines so is for its own later statements, and not for the project's."""


class RemoteCatalog(Catalog):
    """It keeps a copy of each entry that it was given, on which the readers note what they learn."""

    def __init__(self, workplace: Workplace, project: Project, stamps: Sequence[str]) -> None:
        """`stamps` are in the made-up names of a glob's files, and so in names that are made from those."""
        super().__init__(project, workplace.root)
        self._workplace, self._stamps = workplace, stamps

    def __getitem__(self, name: str) -> CatalogEntry:
        if found := self._entries.get(name) or self._kept(self._workplace.ask("entry", name)):
            return found
        raise KeyError(name)

    def at(self, uri: str) -> CatalogEntry:
        location = self._workplace.location(uri)
        for stamp in self._stamps:
            location = location.replace(stamp, "*")
        if location not in self._files:
            self._files[location] = self._kept(self._workplace.ask("location", location))
        return self._files[location]

    def matching(self, uri: str) -> list[CatalogEntry]:
        """The declared and written datasets that a read of a file, a glob or a folder takes in."""
        return [self._kept(entry) for entry in self._workplace.ask("matching", self._workplace.location(uri))]

    def named(self, text: str, *, declare: bool = False) -> CatalogEntry:
        if is_location(text):
            return self.at(text)
        found: CatalogEntry = self._kept(self._workplace.ask("named", text, declare))
        return found

    def knows(self, uri: str) -> bool:
        return bool(self._look_up("knows", self._workplace.location(uri)))

    def find(self, name: TableName) -> CatalogEntry | None:
        found: CatalogEntry | None = self._look_up("find", name)
        return found

    def table(self, name: TableName) -> CatalogEntry:
        return self._entry("table", name)

    def declare(self, name: TableName) -> CatalogEntry:
        return self._entry("declare", name)

    def frame(self, name: str) -> CatalogEntry:
        return self._entry("frame", name)

    def temporary(self, name: TableName, script: str | None) -> CatalogEntry:
        return self._entry("temporary", name, script)

    def _entry(self, method: str, *arguments: Any) -> CatalogEntry:
        found: CatalogEntry = self._look_up(method, *arguments)
        return found

    def _look_up(self, method: str, *arguments: Any) -> Any:
        return self._kept(self._workplace.ask("lookup", method, arguments))

    def _kept(self, answer: Any) -> Any:
        return self._entries.setdefault(answer.name, answer) if isinstance(answer, CatalogEntry) else answer


class ForwardingBuilder(GraphBuilder, Journal):
    """Tells the command each change as it is made, once."""

    def __init__(self, catalog: Catalog, parent: Parent) -> None:
        super().__init__(catalog)
        self._parent, self.journal = parent, self
        self.changes: list[Change] = []
        self.is_muted = False
        """What an import writes is no step's output."""

    def note_lookup(self, method: str, arguments: tuple[object, ...], found: object) -> None:
        """The command notes the lookups that it answers."""

    def note_change(self, method: str, arguments: tuple[object, ...]) -> None:
        if method in _OF_THE_CONNECTION or (self.is_muted and method not in ("report", "show")):
            return
        change = Change.of_call(method, arguments)
        if change not in self.changes[-_MOST_COMPARED:]:
            self.changes.append(change)
            self._parent.tell(change, can_wait=method == "note_intake")
