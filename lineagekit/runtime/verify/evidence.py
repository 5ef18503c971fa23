"""What the runs of one step have shown about one dataset that it writes."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from lineagekit.generation.tables import Source
from lineagekit.runtime.verify.claims import Claims
from lineagekit.runtime.verify.outputs import Output


class Influence(NamedTuple):
    source: Source
    column: str | None
    """None for the rows."""


@dataclass
class Evidence:
    claims: Claims
    has_order: bool
    carried: Collection[str]
    columns: list[str] = field(default_factory=list)
    unsteady: set[str] = field(default_factory=set)
    """The columns that differed between two runs on the same tables."""
    has_unsteady_rows: bool = False
    _seen: set[Influence] = field(default_factory=set)
    _breaches: set[Influence] = field(default_factory=set)
    _undeclared: set[Influence] = field(default_factory=set)

    @property
    def steady(self) -> list[str]:
        return [name for name in self.columns if name not in self.unsteady]

    @property
    def seen(self) -> set[Influence]:
        return self._trusted(self._seen)

    @property
    def breaches(self) -> set[Influence]:
        """A source that changes the rows changes every column, which is not worth saying."""
        undeclared = {found for found in self._undeclared if Influence(found.source, None) not in self._seen}
        found = self._trusted(self._breaches | undeclared)
        return {one for one in found if one.column is None or Influence(one.source, None) not in found}

    def _trusted(self, influences: set[Influence]) -> set[Influence]:
        if self.has_unsteady_rows:
            return set()
        return {found for found in influences if found.column not in self.unsteady}

    def protected(self, source: Source) -> list[str]:
        """The columns that, says the graph, `source` reaches through the rows or not at all."""
        own = source.column if source.dataset == self.claims.dataset.name else None
        return [
            name
            for name in self.steady
            if not self.claims.may_feed(source, name) and not (name == own and name in self.carried)
        ]

    def is_unread(self, source: Source) -> bool:
        return not self.claims.may_decide_rows(source) and self.protected(source) == self.steady

    def can_be_breached_by(self, source: Source) -> bool:
        if self.has_unsteady_rows or Influence(source, None) in self._breaches:
            return False
        return not self.claims.may_decide_rows(source) or self.claims.is_doubtful

    def awaits(self, source: Source) -> bool:
        """Whether an edge from `source` has yet to be observed."""
        return not self.has_unsteady_rows and any(
            self.claims.edge(source, name) and Influence(source, name) not in self._seen
            for name in (None, *self.steady)
        )

    def note_repeat(self, first: Output, second: Output) -> None:
        """Compare two runs on the same tables."""
        if first.height != second.height or first.columns.keys() != second.columns.keys():
            self.has_unsteady_rows = True
            return
        while found := first.differing(second, [name for name in self.steady if name in first.columns]):
            self.unsteady.update(self._computed_first(found, first, second))
        steady = [name for name in self.steady if name in first.columns]
        self.has_unsteady_rows |= not self.steady and len(self.columns) > 1
        self.has_order &= first.in_order(steady) == second.in_order(steady)

    def note_change(self, source: Source, before: Output, after: Output) -> None:
        """Record what changing `source` did."""
        anchors = self.protected(source)
        is_anchored = before.height == after.height and not before.differs(after, anchors)
        # Where the anchors have kept their values, they show a value that has only moved to another row.
        beside = anchors if is_anchored else []
        changed = [
            name for name in self.steady if name not in anchors and before.differs(after, [*beside, name])
        ]
        if self.claims.is_doubtful:
            self._note_opaque(source, before, after)
            changed = [name for name in changed if self.claims.column(name).confidence == "exact"]
        elif not is_anchored or (self.claims.sorts_by(source) and self._is_reordered(before, after, anchors)):
            self._seen.add(Influence(source, None))
        self._note_columns(source, changed, before, after)

    def _note_columns(self, source: Source, changed: list[str], before: Output, after: Output) -> None:
        for name in changed:
            # Losing rows changes every column, which says nothing of what each is computed from.
            if before.height == after.height or before.gains_values(after, name):
                self._seen.add(Influence(source, name))

    def _note_opaque(self, source: Source, before: Output, after: Output) -> None:
        """Candidates tell nothing apart, so the rows count as kept where a varied column is untouched."""
        changed = [name for name in self.steady if before.differs(after, [name])]
        witnesses = [name for name in self.steady if name not in changed and before.varies(name)]
        if before.height != after.height or (len(changed) > 1 and not witnesses):
            self._seen.add(Influence(source, None))
            return
        if self._have_moved_together(witnesses, before, after):
            self._seen.add(Influence(source, None))
        self._seen.update(Influence(source, name) for name in changed)
        if witnesses:
            self._note_undeclared(source, changed)

    def _have_moved_together(self, columns: list[str], before: Output, after: Output) -> bool:
        """Whether several columns show the same rows in another order."""
        if not self.has_order or len(columns) < 2:
            return False
        has_each_moved = all(before.columns[name] != after.columns[name] for name in columns)
        return has_each_moved and not before.differs(after, columns)

    def _note_undeclared(self, source: Source, changed: list[str]) -> None:
        if self.claims.dataset.row_confidence == "exact":
            return
        for name in changed:
            if self.claims.column(name).declared and not self.claims.edge(source, name):
                self._undeclared.add(Influence(source, name))

    def _is_reordered(self, before: Output, after: Output, columns: list[str]) -> bool:
        shown = columns or self.steady
        return self.has_order and before.in_order(shown) != after.in_order(shown)

    def suspects(self, source: Source, before: Output, after: Output) -> set[Influence]:
        """What changed although the graph says that it cannot, and is not yet known as a breach."""
        if self.has_unsteady_rows or self.claims.may_decide_rows(source):
            return set()
        changed = self._changed_though_protected(source, before, after)
        return {Influence(source, name) for name in changed} - self._breaches

    def _changed_though_protected(
        self, source: Source, before: Output, after: Output
    ) -> Sequence[str | None]:
        """Columns, or None for the rows."""
        if before.height != after.height:
            return [None]
        protected = self.protected(source)
        columns = [name for name in protected if Influence(source, name) not in self._breaches]
        if found := self._computed_first(before.differing(after, columns), before, after):
            return found
        shows_order = columns == protected and any(map(before.varies, columns))
        return [None] if shows_order and self._is_reordered(before, after, columns) else []

    def _computed_first(self, names: list[str], before: Output, after: Output) -> list[str]:
        """Where a rank has moved against an id, it is the rank that changed."""
        if any(before.differs(after, [name]) for name in names):
            return names
        return [name for name in names if not self.claims.is_copy(name)] or names

    def note_breaches(self, found: set[Influence]) -> None:
        self._breaches |= found
