"""What each step has put into a dataset, kept step by step until the graph is made."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from lineagekit.model.build.redirects import Redirect, redirected_rows, redirected_value
from lineagekit.model.build.scopes import Scope
from lineagekit.model.build.values import NO_ROWS, Rows, Value, logic_of, one_of
from lineagekit.model.datasets import Step
from lineagekit.model.diagnostics import Doubt

Effect = Literal["adds", "changes", "defines view", "defines bound view"]
"""A step adds rows, changes or deletes those that are there, or says what a view shows.

A bound view means the very tables that it was made on, and any other view whichever have their names.
"""


@dataclass(slots=True, eq=False)
class Write:
    target: str
    step: Step
    columns: dict[str, Value]
    rows: Rows
    """With the row inputs of its columns, and every dataset that it reads."""
    turn: int
    """Its place among all that the builder was told."""
    scope: Scope = ()
    effect: Effect = "adds"
    is_copy: bool = False
    """The same step is also a write to the dataset that it names."""
    files: dict[str, str] | None = None
    """For each column that is computed in another file than that of the step, that file."""
    rank: int = 0
    caller: Scope = ()
    """For the arguments that a routine writes, the scope of the call."""

    def __post_init__(self) -> None:
        self.rows = _with_all_reads(self.rows, self.columns.values())

    @property
    def defines_view(self) -> bool:
        return self.effect == "defines view" or self.is_bound

    @property
    def is_bound(self) -> bool:
        return self.effect == "defines bound view"

    def copied_to(self, target: str, columns: dict[str, Value] | None = None) -> "Write":
        held = dict(self.columns) if columns is None else columns
        return replace(self, target=target, columns=held, is_copy=True)

    def redirect(self, to: Redirect) -> None:
        self.columns = {name: redirected_value(value, to) for name, value in self.columns.items()}
        self.rows = _with_all_reads(redirected_rows(self.rows, to), self.columns.values())

    def reads_column(self, dataset: str, column: str) -> bool:
        inputs = (edge for value in self.columns.values() for edge in value.inputs)
        return any(edge[:2] == (dataset, column) for edge in (*self.rows.inputs, *inputs))

    def doubts(self) -> frozenset[Doubt]:
        return self.rows.doubts.union(*[value.doubts for value in self.columns.values()])


def _with_all_reads(rows: Rows, values: Iterable[Value]) -> Rows:
    of_columns: set[str] = set()
    for value in values:
        if value.rows is not NO_ROWS:
            rows = rows.including(value.rows)
        of_columns.update([edge.dataset for edge in value.inputs])
    of_rows = {edge.dataset for edge in rows.inputs}
    return Rows(rows.inputs, rows.datasets | of_columns | of_rows, rows.doubts, rows.logic, rows.work)


class Writes:
    """Found by the dataset that they write, and by each that they read."""

    def __init__(self) -> None:
        self._by_target: dict[str, list[Write]] = {}
        self._by_source: dict[str, dict[Write, None]] = {}

    def __contains__(self, target: str) -> bool:
        return target in self._by_target

    def __iter__(self) -> Iterator[Write]:
        return (write for writes in self._by_target.values() for write in writes)

    def into(self, target: str) -> Sequence[Write]:
        return tuple(self._by_target.get(target, ()))

    def first_into(self, target: str) -> Write | None:
        return self._by_target[target][0] if target in self._by_target else None

    def reading(self, source: str) -> Sequence[Write]:
        return tuple(self._by_source.get(source, ()))

    def add(self, write: Write) -> None:
        self._by_target.setdefault(write.target, []).append(write)
        self._index(write)

    def take(self, target: str, writes: Iterable[Write]) -> None:
        """Remove these of the writes into `target`."""
        taken = dict.fromkeys(writes)
        for write in taken:
            self._unindex(write)
        if left := [write for write in self._by_target.pop(target, ()) if write not in taken]:
            self._by_target[target] = left

    def redirect(self, writes: Iterable[Write], to: Redirect) -> None:
        for write in dict.fromkeys(writes):
            self._unindex(write)
            write.redirect(to)
            self._index(write)

    def _index(self, write: Write) -> None:
        for source in write.rows.datasets:
            self._by_source.setdefault(source, {})[write] = None

    def _unindex(self, write: Write) -> None:
        for source in write.rows.datasets:
            del self._by_source[source][write]


@dataclass(slots=True)
class Written:
    """What all of its steps together have put into one dataset."""

    step: Step
    rows: Rows
    columns: dict[str, tuple[Value, Step]] = field(default_factory=dict)


def added_up(writes: Sequence[Write]) -> Written:
    written = Written(writes[0].step, writes[0].rows)
    for write in writes:
        if write is not writes[0]:
            logic = logic_of("then", [written.rows.logic, write.rows.logic])
            written.rows = written.rows.including(write.rows)._replace(logic=logic)
        for name, value in write.columns.items():
            if earlier := written.columns.get(name):
                written.columns[name] = one_of("then", [earlier[0], value]), earlier[1]
            elif write.files and name in write.files:
                written.columns[name] = value, replace(write.step, file=write.files[name])
            else:
                written.columns[name] = value, write.step
    return written
