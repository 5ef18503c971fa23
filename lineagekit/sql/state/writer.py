"""The way from a script's statements to the graph, and the one that leads nowhere, for a dry run."""

from collections.abc import Callable, Sequence
from typing import Protocol

from lineagekit.model.build.builder import GraphBuilder
from lineagekit.model.build.catalog import CatalogEntry, Field
from lineagekit.model.build.needs.judge import Noted
from lineagekit.model.build.relation import Relation
from lineagekit.model.build.scopes import Scope
from lineagekit.model.build.writes import Effect
from lineagekit.model.datasets import Step
from lineagekit.model.diagnostics import Diagnostic


class Writer(Protocol):
    def write(
        self, entry: CatalogEntry, relation: Relation, step: Step, scope: Scope, effect: Effect
    ) -> None: ...

    def set_fields(self, entry: CatalogEntry, fields: Sequence[Field]) -> None: ...

    def report(self, diagnostic: Diagnostic) -> None: ...

    def note_needs(self, needs: tuple[Noted, ...]) -> None: ...

    def change_catalog(self, change: Callable[[], object]) -> None:
        """Do what may define, alter or rename datasets, and so change what later statements mean."""


class GraphWriter(Writer):
    def __init__(self, builder: GraphBuilder) -> None:
        self._builder = builder

    def write(
        self, entry: CatalogEntry, relation: Relation, step: Step, scope: Scope, effect: Effect
    ) -> None:
        self._builder.write(entry, relation, step, scope, effect)

    def set_fields(self, entry: CatalogEntry, fields: Sequence[Field]) -> None:
        self._builder.catalog.set_fields(entry, fields)

    def report(self, diagnostic: Diagnostic) -> None:
        self._builder.report(diagnostic)

    def note_needs(self, needs: tuple[Noted, ...]) -> None:
        self._builder.note_needs(needs)

    def change_catalog(self, change: Callable[[], object]) -> None:
        change()


class DiscardingWriter(Writer):
    """With this writer a statement still sets variables, but it stores and reports nothing."""

    def write(
        self, entry: CatalogEntry, relation: Relation, step: Step, scope: Scope, effect: Effect
    ) -> None:
        pass

    def set_fields(self, entry: CatalogEntry, fields: Sequence[Field]) -> None:
        pass

    def report(self, diagnostic: Diagnostic) -> None:
        pass

    def note_needs(self, needs: tuple[Noted, ...]) -> None:
        pass

    def change_catalog(self, change: Callable[[], object]) -> None:
        pass
