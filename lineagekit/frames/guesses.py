"""Reading a step whose inputs have types that are only guessed, or unknown.

A plan has its selectors already expanded. So it is resolved again with other types for each such
column, and whatever then comes out differently is in doubt.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

import polars as pl

from lineagekit.frames import doubts
from lineagekit.frames.frame import doubted_rows
from lineagekit.frames.results import FrameLineage
from lineagekit.frames.stand_ins import Types, supposing
from lineagekit.model.diagnostics import Doubt
from lineagekit.model.errors import LineageError
from lineagekit.model.relation import Relation
from lineagekit.model.values import Value

_OTHER_TYPES = (pl.Float64(), pl.Int64(), pl.String(), pl.Datetime(), pl.Date(), pl.Boolean())


def read_despite_guesses(read: Callable[[], FrameLineage]) -> FrameLineage:
    """`read` must resolve the plan afresh each time."""
    types: Types = {}
    try:
        with supposing(types) as uncertain:
            found = read()
    except LineageError:
        attempts = ((types, _attempt(read, types)) for types in _likely_types(uncertain))
        if (working := next(((types, found) for types, found in attempts if found), None)) is None:
            raise
        types, found = working
    relation = found.relation
    trials = [(list(uncertain), dtype) for dtype in _OTHER_TYPES] if uncertain else []
    while trials:
        # Most columns make no difference, so many are tried at once, and halved where one does.
        keys, dtype = trials.pop()
        other = _attempt(read, {**types, **dict.fromkeys(keys, dtype)})
        doubt = doubts.guessed_type(*keys[0])
        if other and len(keys) == 1:
            relation = _compared(relation, other.relation, doubt)
        elif len(keys) > 1 and (
            not other or _compared(found.relation, other.relation, doubt) != found.relation
        ):
            trials += [(keys[::2], dtype), (keys[1::2], dtype)]
    sinks = tuple((path, relation if sunk is found.relation else sunk) for path, sunk in found.sinks)
    return FrameLineage(relation, sinks, found.destination)


def _attempt(read: Callable[[], FrameLineage], types: Types) -> FrameLineage | None:
    """None if the step cannot run with these types, which then are not the real ones."""
    with suppress(LineageError), supposing(types):
        return read()
    return None


def _likely_types(uncertain: Mapping[tuple[str, str], bool]) -> Iterator[Types]:
    """One column's type changed at a time, with those that are unknown all strings, then all numbers."""
    numbers = {key: pl.Float64() for key, is_guessed in uncertain.items() if not is_guessed}
    for others in [{}, numbers] if numbers else [{}]:
        for key in sorted(uncertain, key=uncertain.__getitem__):
            yield from ({**others, key: dtype} for dtype in _OTHER_TYPES)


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
