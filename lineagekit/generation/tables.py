"""Small seeded tables for one step, and ways to change one of their columns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import cache, lru_cache
from itertools import cycle, islice
from random import Random
from typing import Any, NamedTuple

import polars as pl

from lineagekit.generation.domains import MOST_ROWS, Domain, domain_of
from lineagekit.generation.hints import Condition, Hints, ParsedText
from lineagekit.generation.values import nth
from lineagekit.model.datasets import Column, Dataset
from lineagekit.model.inputs import STAR
from lineagekit.types.polars import to_polars_type

Frames = Mapping[str, pl.DataFrame]
Change = Callable[[list[Any], Domain, Random], list[Any]]

UNLISTED = "(other columns)"
"""Stands for the columns of a table that are not known."""

_PLAIN_ROWS = MOST_ROWS // 2
_FEW_VALUES = 3


class Source(NamedTuple):
    dataset: str
    column: str

    def __str__(self) -> str:
        return f"{self.dataset}.{self.column}"


class Guess(NamedTuple):
    """What to suppose where neither a schema nor the step says."""

    untyped: pl.DataType
    text: ParsedText | None = None


GUESSES = (
    Guess(pl.Int64()),
    Guess(pl.String()),
    Guess(pl.String(), ParsedText(pl.Int64())),
    Guess(pl.String(), ParsedText(pl.Date())),
    Guess(pl.Date(), ParsedText(pl.Datetime())),
)


def _fresh(values: list[Any], domain: Domain, chance: Random) -> list[Any]:
    return chance.choices(domain.values, k=len(values))


def _shuffled(values: list[Any], domain: Domain, chance: Random) -> list[Any]:
    return chance.sample(values, len(values))


def _partly_null(values: list[Any], domain: Domain, chance: Random) -> list[Any]:
    return [None if chance.random() < 0.4 else value for value in values]


def _constant(values: list[Any], domain: Domain, chance: Random) -> list[Any]:
    return [chance.choice(values)] * len(values)


def _still_passing(values: list[Any], domain: Domain, chance: Random) -> list[Any]:
    return chance.choices(domain.passing, k=len(values))


def _null(values: list[Any], domain: Domain, chance: Random) -> list[Any]:
    return [None] * len(values)


CHANGES: tuple[Change, ...] = (_fresh, _shuffled, _partly_null, _still_passing, _constant, _null)


@dataclass(frozen=True)
class Sample:
    """A table for each dataset that the step reads."""

    frames: Frames
    domains: Mapping[Source, Domain]

    def changed(self, sources: Sequence[Source], change: Change, chance: Random) -> Frames:
        frames = dict(self.frames)
        for source in sources:
            domain, frame = self.domains[source], frames[source.dataset]
            values = change(frame[source.column].to_list(), domain, chance)
            frames[source.dataset] = frame.with_columns(pl.Series(source.column, values, domain.dtype))
        return frames


class _Recipe(NamedTuple):
    """No one shape of data suits a step that wants matches and another that wants rows without any."""

    keys: int
    """How many different values a key takes."""
    aligned: float
    """The chance that a row has the key which the same row of every other table has."""
    passing: float
    nulls: float


class Tables:
    def __init__(
        self, datasets: Sequence[Dataset], hints: Hints, types: Mapping[Source, pl.DataType]
    ) -> None:
        """`types` is for the columns that the graph does not type."""
        self._datasets, self._hints, self._types = datasets, hints, types
        self._domains = cache(self._find_domains)

    def draw(self, guess: Guess, chance: Random, *, nulls: bool = True) -> Sample:
        domains = self._domains(guess)
        recipe = _Recipe(
            chance.choice((2, 3, 4, 6, 8)),
            chance.choice((1, 0.9, 0.7, 0.3)),
            chance.choice((1, 1, 0.85, 0.6)),
            chance.choice((0, 0.05, 0.15)) if nulls else 0,
        )
        # Each repeat of a key multiplies the rows of a join.
        most = min(MOST_ROWS, recipe.keys * (4 if len(self._datasets) <= 3 else 2))
        frames = {}
        for dataset in self._datasets:
            height = most if chance.random() < 0.6 else chance.randint(max(2, recipe.keys - 1), most)
            frames[dataset.name] = self._table(dataset, domains, recipe, height, chance)
        return Sample(frames, domains)

    def plain(self, guess: Guess, *, second: bool = False) -> Frames:
        """Tables with no nulls and few repeats, whose rows join in their order.

        The `second` ones share only the values that are spelt out, or that are all there are.
        """
        domains, frames = self._domains(guess), {}
        for dataset in self._datasets:
            own = {column.name: domains[Source(dataset.name, column.name)] for column in _columns(dataset)}
            height = min(MOST_ROWS, max(_PLAIN_ROWS, *(len(domain.named) for domain in own.values())))
            columns = {name: _plain_column(domain, height, second) for name, domain in own.items()}
            frames[dataset.name] = _with_unique_keys(pl.DataFrame(columns), dataset)
        return frames

    def long(self, guess: Guess, height: int, *, second: bool = False) -> Frames:
        """As `plain`. A column on which nothing is demanded has no repeats."""
        domains, frames = self._domains(guess), {}
        first = height + 1 if second else 1
        for dataset in self._datasets:
            columns = []
            for column in _columns(dataset):
                domain = domains[Source(dataset.name, column.name)]
                values = _plain_column(domain, height, second)
                if domain is _any_value(domain.dtype):
                    values = pl.Series(
                        [nth(domain.dtype, first + row) for row in range(height)], dtype=domain.dtype
                    )
                columns.append(values.alias(column.name))
            frames[dataset.name] = _with_unique_keys(pl.DataFrame(columns), dataset)
        return frames

    def _table(
        self, dataset: Dataset, domains: Mapping[Source, Domain], recipe: _Recipe, height: int, chance: Random
    ) -> pl.DataFrame:
        unique, columns = _unique_keys(dataset), []
        for column in _columns(dataset):
            domain = domains[Source(dataset.name, column.name)]
            if (column.name,) in unique:
                values = [domain.keys[row % len(domain.keys)] for row in range(height)]
            elif column.name.lower() in self._hints.keys:
                values = _keys(domain, recipe, height, chance)
            else:
                values = _values(domain, recipe, height, chance)
            if domain.nullable and recipe.nulls:
                share = 0.5 if domain.wants_nulls else recipe.nulls
                values = [None if chance.random() < share else value for value in values]
            columns.append(pl.Series(column.name, values, domain.dtype))
        return _with_unique_keys(pl.DataFrame(columns), dataset)

    def _find_domains(self, guess: Guess) -> dict[Source, Domain]:
        return {
            Source(dataset.name, column.name): self._domain(dataset, column, guess)
            for dataset in self._datasets
            for column in _columns(dataset)
        }

    def _domain(self, dataset: Dataset, column: Column, guess: Guess) -> Domain:
        name = column.name.lower()
        dtype = self._dtype(dataset, column) or guess.untyped
        spelling = self._spelling(column, guess)
        conditions = self._hints.conditions.get(name, [])
        if not conditions and not spelling and name not in self._hints.keys:
            conditions = _equal_to_constants(self._hints.constants, dtype)
        known = (rule for rule in dataset.rules if not rule.fingerprint)
        rules = [rule for rule in known if column.name in rule.columns and "path" not in rule.params]
        if spelling or conditions or rules:
            return domain_of(dtype, spelling, conditions, rules)
        return _any_value(dtype)

    def _dtype(self, dataset: Dataset, column: Column) -> pl.DataType | None:
        """From the surest source that has one."""
        name = column.name.lower()
        declared = to_polars_type(column.type) if column.type else None
        return (
            declared
            or self._types.get(Source(dataset.name, column.name))
            or self._hints.types.get(name)
            or _type_of_constants(self._hints.conditions.get(name, []))
        )

    def _spelling(self, column: Column, guess: Guess) -> ParsedText | None:
        spelling = self._hints.spellings.get(column.name.lower()) or guess.text
        if not spelling and column.type and column.type.family == "json":
            return ParsedText(pl.Struct({"value": pl.Int64()}))
        return spelling


def _equal_to_constants(constants: Sequence[Any], dtype: pl.DataType) -> list[Condition]:
    """A constant that is tied to no column may be meant for any that it suits."""
    wants_text = not dtype.is_numeric()
    return [Condition("==", value) for value in constants if isinstance(value, str) == wants_text]


@cache
def _any_value(dtype: pl.DataType) -> Domain:
    return domain_of(dtype, None, (), ())


@lru_cache(maxsize=256)
def _plain_column(domain: Domain, height: int, second: bool) -> pl.Series:
    return pl.Series(list(islice(cycle(_half(domain, second)), height)), dtype=domain.dtype)


def _columns(dataset: Dataset) -> list[Column]:
    listed = [column for column in dataset.columns if column.name != STAR]
    return listed if listed and len(listed) == len(dataset.columns) else [*listed, Column(UNLISTED)]


def _unique_keys(dataset: Dataset) -> list[tuple[str, ...]]:
    return [rule.columns for rule in dataset.rules if rule.kind == "unique" and "path" not in rule.params]


def _with_unique_keys(frame: pl.DataFrame, dataset: Dataset) -> pl.DataFrame:
    for key in _unique_keys(dataset):
        if key and set(key) <= set(frame.columns):
            frame = frame.unique(key, keep="first", maintain_order=True)
    return frame


def _half(domain: Domain, second: bool) -> list[Any]:
    is_narrowed = len(domain.passing) < len(domain.values)
    others = [
        value for value in (domain.passing if is_narrowed else domain.keys) if value not in domain.named
    ]
    if len(others) > _FEW_VALUES:
        middle = min(_PLAIN_ROWS, len(others) // 2)
        others = others[middle:] if second else others[:middle]
    return [*domain.named, *others]


def _keys(domain: Domain, recipe: _Recipe, height: int, chance: Random) -> list[Any]:
    keys = domain.keys[: recipe.keys]
    return [
        keys[row % len(keys)]
        if chance.random() < recipe.aligned
        else chance.choice(domain.keys[: len(keys) + 1])
        for row in range(height)
    ]


def _values(domain: Domain, recipe: _Recipe, height: int, chance: Random) -> list[Any]:
    """Some columns take only a few values, so that groups and partitions have several rows."""
    passing = chance.sample(domain.passing, min(len(domain.passing), chance.choice((3, 6, 99, 99))))
    share = recipe.passing if chance.random() < 0.85 else 0.4
    return [chance.choice(passing if chance.random() < share else domain.values) for _ in range(height)]


def _type_of_constants(conditions: Sequence[Condition]) -> pl.DataType | None:
    for _, constant in conditions:
        match constant:
            case bool():
                return pl.Boolean()
            case int():
                return pl.Int64()
            case float() | Decimal():
                return pl.Float64()
            case date():
                return pl.Datetime()
            case str():
                return pl.Date() if _is_date(constant) else pl.String()
    return None


def _is_date(text: str) -> bool:
    return Condition("~", r"^\d{4}-\d\d-\d\d").holds(text)
