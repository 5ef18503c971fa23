"""An intermediate frame, and finding a column in it.

The text of a plan hides some names: a join's suffix, whether it merges its keys, the index of a
grouping over time. Such a column is held under an `Unsure` name until a later step reads it, which
settles the option.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from lineagekit.frames import diagnostics
from lineagekit.frames.rules.structs import either
from lineagekit.model.build.relation import Relation
from lineagekit.model.build.values import Rows, Value, computed
from lineagekit.model.diagnostics import Doubt
from lineagekit.model.inputs import STAR

_USUAL_SUFFIX = "_right"

HiddenLogic = Callable[[], str]
"""Gives a hash of the code that a plan does not show. It is costly, and most plans need none."""


class Question(NamedTuple):
    """What is open about a column's name, and what follows once that is known."""

    base: str
    is_suffixed: bool
    doubt: Doubt
    found: Callable[[str], None]
    """Told the column's name."""
    absent: Callable[[], None] | None = None
    """Told that the column does not exist, nor any other that has the same `absent`."""
    beside: str | None = None
    """The column that a reader of the result would take for it."""

    is_likely: bool = True
    """It exists if the options that are not shown have their defaults."""

    def fits(self, name: str) -> bool:
        return name.startswith(self.base) and (name != self.base) == self.is_suffixed

    @property
    def likely_name(self) -> str:
        return self.base + _USUAL_SUFFIX if self.is_suffixed else self.base


class Unsure(str):
    """The key of a column whose name is not known."""

    question: Question

    def __new__(cls, question: Question) -> "Unsure":
        key = super().__new__(cls, f"{question.base}\0{id(question)}")
        key.question = question
        return key

    @classmethod
    def perhaps(
        cls, base: str, doubt: Doubt, *, is_suffixed: bool = False, absent: Callable[[], None] | None = None
    ) -> "Unsure":
        """A column that may not exist, and from whose name nothing follows."""
        return cls(Question(base, is_suffixed, doubt, lambda _: None, absent, is_likely=False))


@dataclass(slots=True, eq=False)
class Frame:
    """A column named `*` stands for those that cannot be listed."""

    columns: dict[str, Value]
    rows: Rows
    _unsure: dict[str, list[tuple[int, Unsure]]] | None = field(default=None, init=False)
    """The open names by their base, each with its index."""

    def column(self, name: str) -> Value:
        return self.columns.get(name) or self._unlisted(name)

    def keys_that_fit(self, name: str) -> list[Unsure]:
        """The columns, in order, whose open name may be `name`."""
        if self._unsure is None:
            self._unsure = {}
            for index, key in enumerate(self.columns):
                if isinstance(key, Unsure):
                    self._unsure.setdefault(key.question.base, []).append((index, key))
        found = [placed for end in range(len(name) + 1) for placed in self._unsure.get(name[:end], ())]
        return [key for _, key in sorted(found) if key.question.fits(name)]

    def _unlisted(self, name: str) -> Value:
        keys = self.keys_that_fit(name)
        values = [self.columns[key] for key in keys]
        if STAR in self.columns:
            values.append(_from_star(self.columns[STAR], name))
        if not values:
            return any_of(self.columns.values(), diagnostics.missing_column(name))
        if len(values) > 1:
            return either("one of", values).doubted(keys[0].question.doubt)
        if keys:
            keys[0].question.found(name)
        return values[0]


def out_of_star(star: Value, name: str) -> Value:
    """One of the columns that `star` stands for."""
    inputs = [edge._replace(column=name) if edge.column == STAR else edge for edge in star.inputs]
    return star._replace(inputs=frozenset(inputs), logic=f"{star.logic}.{name!r}")


def _from_star(star: Value, name: str) -> Value:
    """Where a join has put two lots of unlisted columns together, it may have given one its suffix."""
    value = out_of_star(star, name)
    if star.doubts and name.endswith(_USUAL_SUFFIX) and any(edge.side for edge in star.inputs):
        return either("one of", [value, _from_star(star, name.removesuffix(_USUAL_SUFFIX))])
    return value


def any_of(values: Iterable[Value], doubt: Doubt, operation: str = "any of") -> Value:
    return computed(operation, [("transformation", value) for value in values]).doubted(doubt)


def doubted_relation(relation: Relation, doubt: Doubt) -> Relation:
    columns = [(name, value.doubted(doubt)) for name, value in relation.columns]
    return Relation(columns, doubted_rows(relation.rows, doubt))


def doubted_rows(rows: Rows, doubt: Doubt) -> Rows:
    return rows._replace(doubts=rows.doubts | {doubt})


def columns_read(made: Value | Rows) -> set[tuple[str, str]]:
    return {(edge.dataset, edge.column) for edge in made.inputs}
