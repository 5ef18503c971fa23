"""The rows that a run is given for each dataset."""

from random import Random
from typing import Protocol

import polars as pl

from lineagekit.generation.hints import Hints
from lineagekit.generation.polars_hints import polars_hints
from lineagekit.generation.tables import GUESSES, UNLISTED, Guess, Source, Tables
from lineagekit.model.catalog import Entry
from lineagekit.model.datasets import Column, Dataset
from lineagekit.model.errors import LineageError
from lineagekit.project.python.messages import NO_ROWS, PLAIN_DRAWS, Conditions
from lineagekit.project.python.worker.workplace import Workplace


class NotSupplied(LineageError):
    """The command has no rows to give, for a reason that it keeps."""


class RowSource(Protocol):
    def rows(self, entry: Entry, schema: pl.Schema | None = None) -> pl.LazyFrame:
        """`schema` is that of a file, where the entry has none."""

    def date_format(self, column: str) -> str | None:
        """How the code expects a CSV file to spell the column's dates."""


class GeneratedRows:
    def __init__(self, workplace: Workplace, conditions: Conditions) -> None:
        self._workplace, self.conditions = workplace, conditions
        self._frames: dict[str, pl.DataFrame] = {}

    def rows(self, entry: Entry, schema: pl.Schema | None = None) -> pl.LazyFrame:
        if schema is not None:
            return self._generated(entry, [Column(name) for name in schema], schema).lazy()
        if entry.name not in self._frames:
            columns = [Column(field.name, field.type) for field in entry.fields or ()]
            self._frames[entry.name] = self._generated(entry, columns, pl.Schema())
        return self._frames[entry.name].lazy()

    def date_format(self, column: str) -> str | None:
        spelling = self._hints([column]).spellings.get(column.lower())
        return spelling.format if spelling else None

    def _hints(self, columns: list[str]) -> Hints:
        clues = self.conditions.clues
        hints = polars_hints("\n".join(clues.expressions), clues.constants, columns)
        # `to_dummies`, and a pivot of several columns, put the value after an underscore.
        values = dict.fromkeys(
            part for name in clues.column_names for part in (name, name.rpartition("_")[2])
        )
        hints.constants[:0] = [*values, *(int(value) for value in values if value.isdecimal())]
        return hints

    def _generated(self, entry: Entry, columns: list[Column], schema: pl.Schema) -> pl.DataFrame:
        dataset = Dataset(entry.name, columns=columns, rules=self._workplace.ask("rules", entry.name))
        types = {Source(entry.name, name): dtype for name, dtype in schema.items()}
        hints, draw = self._hints([column.name for column in columns]), self.conditions.draw
        if draw >= PLAIN_DRAWS:
            chance = Random(f"{draw} {self.conditions.is_second}")
            frames = Tables([dataset], hints, types).draw(GUESSES[0], chance).frames
        else:
            # As in a frame that stands in for a dataset, a column of unknown type is at first a string.
            guess = GUESSES[draw - 1] if draw > 0 else Guess(pl.String())
            frames = Tables([dataset], hints, types).plain(guess, second=self.conditions.is_second)
        frame = frames[entry.name] if columns else frames[entry.name].drop(UNLISTED)
        return frame.clear() if draw == NO_ROWS else frame


class SuppliedRows:
    """Real rows for `check --run`, and those of an experiment for `verify`."""

    def __init__(self, workplace: Workplace) -> None:
        self._workplace = workplace

    def rows(self, entry: Entry, schema: pl.Schema | None = None) -> pl.LazyFrame:
        return self.supplied("rows", entry.name)

    def supplied(self, question: str, *arguments: object) -> pl.LazyFrame:
        frame: pl.LazyFrame | pl.DataFrame | None = self._workplace.ask(question, *arguments)
        if frame is None:
            raise NotSupplied("There are no rows for what it reads.")
        return frame.lazy()

    def date_format(self, column: str) -> str | None:
        return None
