"""The result of a query, and what can be done with one whose columns cannot all be listed."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from lineagekit.model.build.values import NO_DOUBTS, NO_ROWS, Rows, Value, logic_of, one_of, row_inputs_as
from lineagekit.model.build.work.steps import NO_WORK, Work, gathered
from lineagekit.model.diagnostics import Doubt
from lineagekit.model.inputs import STAR, RowInput, RowKind
from lineagekit.sql import diagnostics
from lineagekit.sql.dialects import Implied

UNNAMED = "_col_"
"""How the name of a stored column starts where its query gave it none."""

Columns = list[tuple[str, Value]]
"""An unnamed column has the name "". Each `*` stands for the columns of one table that has no schema."""


class Result(NamedTuple):
    columns: Columns
    rows: Rows = NO_ROWS
    starred: tuple[str, ...] = ()
    """The stored datasets that it selects `*` from: a column that it lacks is missing from them."""


class RowDraft:
    """What decides a query's rows, gathered clause by clause."""

    __slots__ = ("datasets", "doubts", "inputs", "logic", "work")

    def __init__(self, start: Rows | None = None) -> None:
        self.inputs: set[RowInput] = set()
        self.datasets: set[str] = set()
        self.doubts = NO_DOUBTS
        self.logic: list[str] = []
        self.work: list[Work] = []
        if start:
            self.add(start)

    def add(self, rows: Rows) -> None:
        if rows.inputs:
            self.inputs |= rows.inputs
        if rows.doubts:
            self.doubts |= rows.doubts
        self.datasets |= rows.datasets
        self.logic.append(rows.logic)
        if rows.work is not NO_WORK:
            self.work.append(rows.work)

    def read(self, kind: RowKind, values: Iterable[Value]) -> None:
        """Make `values` row inputs, leaving the logic to the caller."""
        inputs = self.inputs
        for value in values:
            inputs |= row_inputs_as(kind, value.inputs)
            if value.doubts:
                self.doubts |= value.doubts
            if (rows := value.rows) is not NO_ROWS:
                inputs |= rows.inputs
                self.datasets |= rows.datasets
                self.doubts |= rows.doubts
                self.work.append(rows.work)

    def decide(self, kind: RowKind, values: Sequence[Value], operation: str = "") -> None:
        self.read(kind, values)
        self.logic.append(logic_of(f"{kind} {operation}", [value.logic for value in values]))

    def logic_so_far(self) -> str:
        # A query that only selects columns has the rows of what it reads, so wrapping changes nothing.
        if len(self.logic) != 1:
            self.logic = [logic_of("rows", self.logic)]
        return self.logic[0]

    def finish(self) -> Rows:
        inputs, datasets = frozenset(self.inputs), frozenset(self.datasets)
        return Rows(inputs, datasets, self.doubts, self.logic_so_far(), gathered(self.work))


def values_of(columns: Columns) -> list[Value]:
    return [value for _, value in columns]


def is_open(columns: Columns) -> bool:
    return any(name == STAR for name, _ in columns)


def any_of(candidates: Sequence[Value], doubt: Doubt) -> Value:
    """A value that is one of `candidates`, though nobody can say which."""
    value = candidates[0] if len(candidates) == 1 else one_of("any of", candidates)
    return value._replace(type_guessed=value.type is not None, fields=None).doubted(doubt)


def aligned(columns: Columns, names: Sequence[str], doubt: Doubt) -> list[Value]:
    """The value at the position of each of `names`. Either list may hold `*`; `doubt` marks the guesses."""
    own = [name for name, _ in columns]
    values = values_of(columns)
    if STAR not in own and STAR not in names:
        return values[: len(names)] + [Value().doubted(doubt)] * (len(names) - len(values))
    head = _run_before_star(own, names)
    tail = _run_before_star(own[head:][::-1], names[head:][::-1])
    middle = values[head : len(values) - tail]
    guess = any_of(middle or [Value()], doubt)
    return values[:head] + [guess] * (len(names) - head - tail) + values[len(values) - tail :]


def _run_before_star(first: Sequence[str], second: Sequence[str]) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((index for index, pair in pairs if STAR in pair), min(len(first), len(second)))


def stored_columns(columns: Columns) -> Columns:
    """`columns` under the names that a stored dataset gives them: each named, and each once."""
    named: dict[str, Value] = {}
    for position, (name, value) in enumerate(columns, 1):
        if name == STAR and STAR in named:
            named[STAR] = one_of("any of", [named[STAR], value])
            continue
        label = name if name and type(name) is not Implied else f"{UNNAMED}{position}"
        while label in named:
            label = f"{label}_{position}"
        named[label] = value
    return list(named.items())


def unlisted(value: Value) -> frozenset[Doubt]:
    """The doubts of a `*` that go away once a column of it is asked for by name."""
    return frozenset(doubt for doubt in value.doubts if doubt.diagnostic.code == diagnostics.UNKNOWN_SCHEMA)
