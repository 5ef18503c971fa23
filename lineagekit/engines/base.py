"""What the rules ask of an engine. Only counts, single values and requested samples come back."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

import polars as pl

from lineagekit.engines.expr.nodes import Expr
from lineagekit.model.errors import LineageError
from lineagekit.model.types import DataType

Route = Literal["kept", "dropped", "quarantined"]
ROUTES: tuple[Route, ...] = ("kept", "dropped", "quarantined")


class MissingTableError(LineageError):
    """The database answers, and has no such table."""


@dataclass(frozen=True)
class Key:
    """Columns that must not repeat or, with a `parent`, must be found there. A null exempts a row."""

    parts: tuple[Expr, ...]
    parent: "Engine | None" = None
    parent_parts: tuple[Expr, ...] = ()


class RowTest(NamedTuple):
    name: str
    condition: Expr | Key
    nulls_fail: bool = False
    route: Route = "kept"
    """Where a row goes that fails."""


class Tally(NamedTuple):
    """For how many rows a condition is false, and for how many it is NULL."""

    false: int
    null: int


class Measures(NamedTuple):
    rows: int
    tallies: list[Tally]
    values: list[Any]


class Engine(ABC):
    """One table, where it lives. Its methods raise `RuleError` when the engine refuses."""

    name: str
    schema: dict[str, DataType]
    texts: Mapping[str, str] = {}
    """See `TypeChecker.texts`."""
    notes: Mapping[str, str] = {}
    """For a column of a file or of records, why it was left as text."""
    ambiguous: frozenset[str] = frozenset()
    """The columns whose values could be read in two ways."""
    twins: Mapping[tuple[str, ...], str] = {}
    """Why a key of records cannot be read, by its path, where others spell it in another letter case."""

    @abstractmethod
    def measure(self, conditions: Sequence[Expr], aggregates: Sequence[Expr]) -> Measures:
        """Everything, in one pass over the data."""

    @abstractmethod
    def count_bad_keys(self, key: Key) -> tuple[int, int]:
        """How many rows break `key`, and how many different keys they hold."""

    @abstractmethod
    def failing(self, test: RowTest, shown: Sequence[Expr], limit: int) -> list[tuple[Any, ...]]:
        """The least distinct values of `shown` among the rows that fail."""

    @abstractmethod
    def split(self, tests: Sequence[RowTest], reasons: str) -> dict[Route, Any]:
        """The rows by route. Quarantined ones gain the column `reasons`, with every test that they failed."""

    @abstractmethod
    def write_split(self, tests: Sequence[RowTest], reasons: str, paths: Mapping[Route, Path]) -> None:
        """Write each part of `split` as Parquet."""

    @abstractmethod
    def query(self, tree: Any, tables: Mapping[str, "Engine"]) -> list[tuple[Any, ...]]:
        """At most two rows of a sqlglot query, whose table names are the keys of `tables`."""

    @abstractmethod
    def head(self, rows: int) -> "Engine":
        """The same table, cut to its first rows."""

    @abstractmethod
    def without(self, tests: Sequence[RowTest]) -> "Engine":
        """The same table, less the rows that a split by `tests` drops or quarantines."""

    @abstractmethod
    def filter_of(self, test: RowTest, *, failing: bool) -> Any:
        """What this engine's own `filter` takes to select the rows that pass, or that fail."""

    @abstractmethod
    def to_frame(self) -> pl.DataFrame:
        """Every row, in memory, for running a pipeline on this machine. No check needs it."""

    def typing(self, columns: Collection[str]) -> "Engine":
        """This table, whose split gives `columns` their types even where a file spells them otherwise."""
        return self

    def expecting(self, columns: Sequence[str]) -> "Engine":
        """This table, with `columns` if it is an empty list of records, which cannot name its own."""
        return self
