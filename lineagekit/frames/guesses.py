"""Finding the columns that a step picks by a type which is only a guess.

A plan has its selectors already expanded. So it is resolved again with other types for each such
column, and whatever then comes out differently is in doubt.
"""

from collections.abc import Callable, Iterable

import polars as pl

from lineagekit.frames import doubts
from lineagekit.frames.frame import doubted_rows
from lineagekit.frames.stand_ins import supposing
from lineagekit.model.diagnostics import Doubt
from lineagekit.model.errors import LineageError
from lineagekit.model.relation import Relation
from lineagekit.model.values import Value

_OTHER_TYPES = (pl.Int64(), pl.Float64(), pl.String(), pl.Date())


def doubt_guesses(
    relation: Relation, guessed: Iterable[tuple[str, str]], read_again: Callable[[], Relation]
) -> Relation:
    for dataset, column in guessed:
        for dtype in _OTHER_TYPES:
            try:
                with supposing(dataset, column, dtype):
                    other = read_again()
            except LineageError:
                continue  # The step cannot run with this type, so that is not the real one.
            relation = _compared(relation, other, doubts.guessed_type(dataset, column))
    return relation


def _compared(relation: Relation, other: Relation, doubt: Doubt) -> Relation:
    others = dict(other.columns)
    has_more = bool(others.keys() - dict(relation.columns))
    columns = [
        (name, _widened(value, others.get(name), doubt))
        if has_more or name not in others or _read(value) != _read(others[name])
        else (name, value)
        for name, value in relation.columns
    ]
    rows = relation.rows
    if {edge[:2] for edge in rows.inputs} != {edge[:2] for edge in other.rows.inputs} or (
        has_more and not columns
    ):
        rows = doubted_rows(rows._replace(inputs=rows.inputs | other.rows.inputs), doubt)
    return Relation(columns, rows)


def _widened(value: Value, other: Value | None, doubt: Doubt) -> Value:
    new = {edge for edge in other.inputs if edge[:2] not in _read(value)} if other else set()
    return value._replace(inputs=value.inputs | new).doubted(doubt)


def _read(value: Value) -> set[tuple[str, str]]:
    return {edge[:2] for edge in value.inputs}
