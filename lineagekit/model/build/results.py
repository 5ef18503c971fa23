"""What reading one file gave, as a value that can be kept and applied to another builder."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

from lineagekit.model.build.builder import GraphBuilder
from lineagekit.model.build.catalog import CatalogEntry, Field
from lineagekit.model.build.journal import CHANGES, Journal
from lineagekit.model.datasets import DatasetKind
from lineagekit.model.diagnostics import Diagnostic
from lineagekit.model.inputs import RowKind
from lineagekit.model.names import TableName


class EntryName(NamedTuple):
    """Stands for the entry that has this name in the document, in whichever catalog."""

    name: str


class EntryState(NamedTuple):
    """All that a reader can learn of a dataset, as it was when the reader first met it."""

    name: str
    kind: DatasetKind
    table: TableName
    fields: tuple[Field, ...] | None
    uri: str | None
    aliases: frozenset[str]
    ambiguous_between: tuple[str, ...]
    is_written: bool
    automatic_columns: frozenset[str]
    documented: tuple[Field, ...]
    merge_keys: tuple[tuple[str, RowKind], ...] | None
    sample_keys: tuple[str, ...]


class Change(NamedTuple):
    """One call of a method that is marked with `changes`, on a builder or its catalog."""

    method: str
    arguments: tuple[Any, ...]

    @classmethod
    def of_call(cls, method: str, arguments: tuple[object, ...]) -> "Change":
        return cls(method, tuple(map(_kept, arguments)))

    def apply(self, builder: GraphBuilder) -> None:
        # A worker that runs a project's code sends these, so the name is not trusted.
        if self.method in CHANGES:
            arguments = [
                builder.catalog[argument.name] if isinstance(argument, EntryName) else argument
                for argument in self.arguments
            ]
            _method(builder, self.method)(*arguments)


class Lookup(NamedTuple):
    """One call of a method that is marked with `looks_up`, and its answer.

    A dataset is an `EntryState`, or an `EntryName` if it was found before. What is absent is None or empty.
    """

    method: str
    arguments: tuple[Any, ...]
    found: Any

    def ask(self, builder: GraphBuilder) -> object:
        return _method(builder, self.method)(*self.arguments)


@dataclass(frozen=True)
class TaskResult:
    """It can be pickled. While its file is the same and it `holds`, `apply` does what reading would do."""

    changes: tuple[Change, ...]
    diagnostics: tuple[Diagnostic, ...]
    looked_up: tuple[Lookup, ...]

    def holds(self, builder: GraphBuilder) -> bool:
        """Whether each lookup would find the same in `builder`.

        A lookup may add a name to the catalog. This stops at the first other answer, and so adds only what
        reading the file again is about to add.
        """
        answers = _Answers(builder)
        for lookup in self.looked_up:
            if answers.as_value(lookup.method, lookup.ask(builder)) != lookup.found:
                return False
        return True

    def apply(self, builder: GraphBuilder) -> None:
        # The lookups add the entries that the changes name.
        for lookup in self.looked_up:
            lookup.ask(builder)
        for change in self.changes:
            change.apply(builder)
        for diagnostic in self.diagnostics:
            builder.report(diagnostic)


class Recorder(Journal):
    """Makes a `TaskResult` of what a reader does with a builder."""

    def __init__(self, builder: GraphBuilder) -> None:
        self._builder, self._answers = builder, _Answers(builder)
        self._changes: list[Change] = []
        self._diagnostics: list[Diagnostic] = []
        self._lookups: dict[tuple[object, ...], Lookup] = {}
        self._tied: set[str] = set()

    @contextmanager
    def recording(self) -> Iterator[None]:
        builder = self._builder
        builder.journal = builder.catalog.journal = self
        try:
            yield
        finally:
            builder.journal = builder.catalog.journal = None

    def result(self) -> TaskResult:
        return TaskResult(tuple(self._changes), tuple(self._diagnostics), tuple(self._lookups.values()))

    def note_lookup(self, method: str, arguments: tuple[Any, ...], found: object) -> None:
        if method in ("at", "knows") and self._builder.catalog.location_key(arguments[0]) in self._tied:
            return  # The answer comes from the reader's own change.
        # A short name may come to mean another table, once the reader has defined one.
        key = method, arguments, found if isinstance(found, CatalogEntry) else None
        if key not in self._lookups:
            self._lookups[key] = Lookup(method, arguments, self._answers.as_value(method, found))

    def note_change(self, method: str, arguments: tuple[Any, ...]) -> None:
        if method == "report":
            self._diagnostics.append(arguments[0])
            return
        if method == "define_function":
            # A later call finds the new overload beside those that were there before, and depends on those.
            self.note_lookup("overloads", arguments[:1], self._builder.overloads(arguments[0]))
        elif method == "tie_uri":
            self._tied.add(self._builder.catalog.location_key(arguments[0]))
        self._changes.append(Change.of_call(method, arguments))


class _Answers:
    """Turns the answers to one reader's lookups into values that do not change."""

    def __init__(self, builder: GraphBuilder) -> None:
        self._builder = builder
        self._met: set[CatalogEntry] = set()

    def as_value(self, method: str, found: object) -> object:
        if not isinstance(found, CatalogEntry):
            return found
        if method == "find" and not found.declared:
            return None  # A table that is merely mentioned elsewhere is not on the search path.
        if found in self._met:
            return EntryName(found.name)  # Since then only the reader itself has changed it.
        self._met.add(found)
        return EntryState(
            found.name,
            found.kind,
            found.table,
            None if found.fields is None else tuple(found.fields),
            found.uri,
            found.aliases,
            found.ambiguous_between,
            self._builder.is_written(found),
            self._builder.automatic_columns(found),
            found.documented,
            found.merge_keys,
            found.sample_keys,
        )


def _kept(argument: object) -> object:
    if isinstance(argument, CatalogEntry):
        return EntryName(argument.name)
    return tuple(argument) if isinstance(argument, list) else argument


def _method(builder: GraphBuilder, name: str) -> Callable[..., object]:
    method: Callable[..., object] = getattr(builder, name, None) or getattr(builder.catalog, name)
    return method
