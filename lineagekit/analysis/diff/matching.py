"""Which old dataset and column each new one is, through renames."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import partial

from lineagekit.analysis.diff.sides import Side, is_defined, is_private, is_unreadable, stated_columns
from lineagekit.model.build.fingerprints import source_mark, with_marks
from lineagekit.model.build.history import is_former
from lineagekit.model.datasets import Column, Dataset
from lineagekit.model.edges import upstream_first
from lineagekit.model.inputs import STAR

_Clue = Callable[[Column], Hashable]
"""What a column has in common with the one that it was renamed from."""


@dataclass(slots=True)
class Pair:
    """One dataset on both sides."""

    old: Dataset
    new: Dataset
    renamed: bool
    """False also where only the spelling differs, such as the case or a default schema."""
    columns: list[tuple[Column, Column]] = field(default_factory=list)
    removed: list[Column] = field(default_factory=list)
    added: list[Column] = field(default_factory=list)


class Matching:
    """Pairs are in the order of the data's flow, since a rename is known by logic over earlier renames."""

    def __init__(self, old: Side, new: Side) -> None:
        self.old, self.new = old, new
        self.pairs: list[Pair] = []
        self.added: list[Dataset] = []
        self.remains: dict[str, list[Dataset]] = defaultdict(list)
        """For an old dataset that the code no longer makes, the sources that its readers now read."""
        self._marks: dict[str, str] = {}
        self._unedited: dict[str, bool] = {}
        """It is asked for each changed column, and takes a pass over the steps' text."""
        self._old_names: dict[str, str] = {}
        self._left = {name: dataset for name, dataset in old.datasets.items() if self._is_lost(dataset)}
        self._by_spelling = {key: dataset for dataset in self._left.values() for key in _spellings(dataset)}
        self._by_ending: dict[str, list[Dataset]] = defaultdict(list)
        self._by_content: dict[Hashable, list[Dataset]] = defaultdict(list)
        for dataset in filter(is_defined, self._left.values()):
            self._by_ending[dataset.name.lower().rpartition(".")[2]].append(dataset)
            self._by_content[_content(dataset, {})].append(dataset)
        self._by_id = {d.contract.id: d for d in self._left.values() if d.contract and d.contract.id}
        for dataset in upstream_first(new.datasets.values()):
            self._match(dataset)
        self.removed = list(self._left.values())
        self._by_new_name: dict[str | None, Pair] = {pair.new.name: pair for pair in self.pairs}

    def pair_of(self, name: str | None) -> Pair | None:
        """By the name that the new side has for it."""
        return self._by_new_name.get(name)

    def is_unedited(self, pair: Pair) -> bool:
        """Whether its steps surely say the same on both sides."""
        if pair.new.name not in self._unedited:
            code = self.old.code_of(pair.old.name)
            self._unedited[pair.new.name] = code is not None and code == self.new.code_of(pair.new.name)
        return self._unedited[pair.new.name]

    def same_logic(self, old: str | None, new: str | None) -> bool:
        """Whether two fingerprints differ in nothing but the names of what was renamed."""
        return old == new or (new is not None and old == with_marks(new, self._marks))

    def old_name(self, name: str) -> str:
        """What the old side calls a dataset of the new side."""
        return self._old_names.get(name, name)

    def _is_lost(self, dataset: Dataset) -> bool:
        now = self.new.datasets.get(dataset.name)
        return now is None or (is_defined(dataset) and not is_defined(now))

    def _match(self, new: Dataset) -> None:
        if old := self._namesake(new) or self._respelt(new):
            self._pair(old, new, renamed=False)
        elif not is_defined(new) and (old := self._remains_of(new)):
            self.remains[old.name].append(new)
            self._alias_all(old, new)
        elif old := self._renamed(new):
            self._pair(old, new, renamed=True)
        else:
            self.added.append(new)

    def _namesake(self, new: Dataset) -> Dataset | None:
        old = self.old.datasets.get(new.name)
        return None if old is None or self._is_lost(old) else old

    def _respelt(self, new: Dataset) -> Dataset | None:
        for key in _spellings(new):
            old = self._by_spelling.get(key)
            if old and old.name in self._left and is_defined(old) == is_defined(new):
                return old
        return None

    def _remains_of(self, source: Dataset) -> Dataset | None:
        """Once `staging.orders` is gone, a reader's `orders` is no longer completed to that name."""
        name = source.name.lower()
        candidates = self._by_ending.get(name.rpartition(".")[2], ())
        return next((old for old in candidates if f".{old.name.lower()}".endswith(f".{name}")), None)

    def _renamed(self, new: Dataset) -> Dataset | None:
        return self._with_same_contract(new) or self._with_same_content(new)

    def _with_same_contract(self, new: Dataset) -> Dataset | None:
        if new.contract is None or not new.contract.id:
            return None
        old = self._by_id.get(new.contract.id)
        return old if old and old.name in self._left else None

    def _with_same_content(self, new: Dataset) -> Dataset | None:
        is_blank = new.is_source and not new.columns
        if is_blank or is_unreadable(new) or not is_defined(new):
            return None
        alike = self._by_content.get(_content(new, self._marks), [])
        while alike and alike[-1].name not in self._left:
            alike.pop()
        # What a table was before it was dropped is no new name of it.
        is_dropped = alike and is_former(new.name) and not is_private(alike[-1])
        return alike[-1] if alike and not is_dropped else None

    def _pair(self, old: Dataset, new: Dataset, *, renamed: bool) -> None:
        self._left.pop(old.name, None)
        before, after = stated_columns(old), stated_columns(new)
        pair = Pair(old, new, renamed, [(before[name], after[name]) for name in after if name in before])
        if len(pair.columns) < max(len(before), len(after)):
            pair.removed = [column for name, column in before.items() if name not in after]
            pair.added = [column for name, column in after.items() if name not in before]
            self._pair_renamed_columns(pair)
        if old.name != new.name or not (old.columns_complete and new.columns_complete):
            self._alias_all(old, new)
        self.pairs.append(pair)

    def _pair_renamed_columns(self, pair: Pair) -> None:
        """By a name that differs only in case first, since that is the surer clue."""
        self._pair_by(pair, _lower_name, _lower_name)
        self._pair_by(
            pair,
            partial(_essence, _positions(pair.old), {}),
            partial(_essence, _positions(pair.new), self._marks),
        )

    def _pair_by(self, pair: Pair, old_clue: _Clue, new_clue: _Clue) -> None:
        waiting: dict[Hashable, deque[Column]] = defaultdict(deque)
        for old in pair.removed:
            waiting[old_clue(old)].append(old)
        taken: set[str] = set()
        unmatched = []
        for new in pair.added:
            candidates = waiting[new_clue(new)]
            if not candidates or STAR in (candidates[0].name, new.name):
                unmatched.append(new)
                continue
            old = candidates.popleft()
            taken.add(old.name)
            pair.columns.append((old, new))
            self._alias(pair.old.name, old.name, pair.new.name, new.name)
        pair.added = unmatched
        pair.removed = [column for column in pair.removed if column.name not in taken]

    def _alias_all(self, old: Dataset, new: Dataset) -> None:
        """A column that only its readers name is spelt as the first of them spells it."""
        self._old_names[new.name] = old.name
        self._alias(old.name, "", new.name, "")
        exact = {column.name for column in old.columns}
        spelt = {name.lower(): name for name in sorted(exact)}
        for column in new.columns:
            was = column.name if column.name in exact else spelt.get(column.name.lower())
            if was:
                self._alias(old.name, was, new.name, column.name)

    def _alias(self, old: str, old_column: str, new: str, new_column: str) -> None:
        if (old, old_column) != (new, new_column):
            self._marks[source_mark(new, new_column)] = source_mark(old, old_column)


def _spellings(dataset: Dataset) -> list[str]:
    """What stays the same when only the case of a name, or the project's defaults, change."""
    if dataset.catalog_name is None:
        return []
    return [dataset.name.lower(), f"={dataset.catalog_name}".lower()]


def _content(dataset: Dataset, marks: dict[str, str]) -> Hashable:
    columns = [
        (name, with_marks(column.fingerprint, marks) if column.fingerprint else column.type)
        for name, column in stated_columns(dataset).items()
    ]
    return with_marks(dataset.row_fingerprint or "", marks), frozenset(columns)


def _positions(dataset: Dataset) -> dict[str, int]:
    return {column.name: position for position, column in enumerate(dataset.columns)}


def _lower_name(column: Column) -> str:
    return column.name.lower()


def _essence(positions: dict[str, int], marks: dict[str, str], column: Column) -> Hashable:
    """What it keeps through a rename. A source's column has no logic to be known by."""
    if column.fingerprint:
        return with_marks(column.fingerprint, marks)
    return positions[column.name], column.type
