"""The rows that a run is given for each dataset."""

from functools import lru_cache
from random import Random
from typing import NamedTuple, Protocol

import polars as pl

from lineagekit.generation.hints import Hints
from lineagekit.generation.polars_hints import polars_hints
from lineagekit.generation.tables import GUESSES, UNLISTED, Guess, Source, Tables
from lineagekit.model.build.catalog import CatalogEntry
from lineagekit.model.datasets import Column, Dataset
from lineagekit.model.errors import LineageError
from lineagekit.model.quality.rules import Rule
from lineagekit.model.types import DataType
from lineagekit.project.formats.python.messages import MANY_ROWS, NO_ROWS, PLAIN_DRAWS, Clues, Conditions
from lineagekit.project.formats.python.worker.workplace import Workplace

_MANY = 2_000

Columns = tuple[tuple[str, DataType | None], ...]


class _Draw(NamedTuple):
    number: int
    is_second: bool
    clues: Clues


class NotSupplied(LineageError):
    """The command has no rows to give, for a reason that it keeps."""


class RowSource(Protocol):
    def rows(self, entry: CatalogEntry, schema: pl.Schema | None = None) -> pl.LazyFrame:
        """`schema` is that of a file, where the entry has none."""

    def date_format(self, column: str) -> str | None:
        """How the code expects a CSV file to spell the column's dates."""


class GeneratedRows:
    def __init__(self, workplace: Workplace, conditions: Conditions) -> None:
        self._workplace, self.conditions = workplace, conditions
        self._frames: dict[str, pl.DataFrame] = {}

    def rows(self, entry: CatalogEntry, schema: pl.Schema | None = None) -> pl.LazyFrame:
        if schema is not None:
            return self._generated(entry, tuple((name, None) for name in schema), schema).lazy()
        if entry.name not in self._frames:
            columns = tuple((field.name, field.type) for field in entry.fields or ())
            self._frames[entry.name] = self._generated(entry, columns, pl.Schema())
        return self._frames[entry.name].lazy()

    def date_format(self, column: str) -> str | None:
        spelling = _hints(self.conditions.clues, [column]).spellings.get(column.lower())
        return spelling.format if spelling else None

    def _generated(self, entry: CatalogEntry, columns: Columns, schema: pl.Schema) -> pl.DataFrame:
        rules, conditions = self._workplace.ask("rules", entry.name), self.conditions
        draw = _Draw(conditions.draw, conditions.is_second, conditions.clues)
        return _table(columns, schema, draw, rules) if rules or schema else _free_table(columns, draw)


@lru_cache(maxsize=256)
def _free_table(columns: Columns, draw: _Draw) -> pl.DataFrame:
    """A dataset that several steps read is generated once."""
    return _table(columns, pl.Schema(), draw, ())


def _table(columns: Columns, schema: pl.Schema, draw: _Draw, rules: tuple[Rule, ...]) -> pl.DataFrame:
    dataset = Dataset("", columns=[Column(*column) for column in columns], rules=rules)
    types = {Source("", name): dtype for name, dtype in schema.items()}
    tables = Tables([dataset], _hints(draw.clues, [name for name, _ in columns]), types)
    if draw.number == MANY_ROWS:
        frame = tables.long(GUESSES[0], _MANY, second=draw.is_second)[""]
    elif draw.number >= PLAIN_DRAWS:
        frame = tables.draw(GUESSES[0], Random(f"{draw.number} {draw.is_second}")).frames[""]
    else:
        # As in a dataset's placeholder, a column of unknown type is at first a string.
        guess = GUESSES[draw.number - 1] if draw.number > 0 else Guess(pl.String())
        frame = tables.plain(guess, second=draw.is_second)[""]
    frame = frame if columns else frame.drop(UNLISTED)
    return frame.clear() if draw.number == NO_ROWS else frame


def _hints(clues: Clues, columns: list[str]) -> Hints:
    hints = polars_hints("\n".join(clues.expressions), clues.constants, columns)
    # `to_dummies`, and a pivot of several columns, put the value after an underscore.
    values = dict.fromkeys(part for name in clues.column_names for part in (name, name.rpartition("_")[2]))
    hints.constants[:0] = [*values, *(int(value) for value in values if value.isdecimal())]
    return hints


class SuppliedRows:
    """Real rows for `check --run`, and those of an experiment for `verify`."""

    def __init__(self, workplace: Workplace) -> None:
        self._workplace = workplace

    def rows(self, entry: CatalogEntry, schema: pl.Schema | None = None) -> pl.LazyFrame:
        return self.supplied("rows", entry.name)

    def supplied(self, question: str, *arguments: object) -> pl.LazyFrame:
        frame: pl.LazyFrame | pl.DataFrame | None = self._workplace.ask(question, *arguments)
        if frame is None:
            raise NotSupplied("There are no rows for what it reads.")
        return frame.lazy()

    def date_format(self, column: str) -> str | None:
        return None
