"""Reading a step whose inputs have types that are only guessed, or unknown.

A plan has its selectors already expanded. So it is resolved again with other types for each such
column, and whatever then comes out differently is in doubt.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import NamedTuple

import polars as pl

from lineagekit.frames import diagnostics, markers
from lineagekit.frames.rules.frame import columns_read, doubted_rows
from lineagekit.frames.rules.result import FrameLineage
from lineagekit.model.build.catalog import CatalogEntry
from lineagekit.model.build.relation import Relation
from lineagekit.model.build.values import Value
from lineagekit.model.diagnostics import Doubt
from lineagekit.model.errors import LineageError
from lineagekit.model.inputs import STAR
from lineagekit.types.polars import to_polars_type

Types = Mapping[tuple[str, str], pl.DataType]
"""Types to suppose, by dataset and column."""


class _Supposition(NamedTuple):
    types: Types
    uncertain: dict[tuple[str, str], bool]


_SUPPOSITION: ContextVar[_Supposition | None] = ContextVar("supposition", default=None)


def empty_frame(entry: CatalogEntry) -> pl.LazyFrame:
    """A marked frame with the columns of `entry` and no rows. A column of unknown type is a string."""
    fields = [field for field in entry.fields or () if field.name != STAR]
    schema = {field.name: (field.type and to_polars_type(field.type)) or pl.String() for field in fields}
    uncertain = {(entry.name, f.name): f.type is not None for f in fields if f.type is None or f.type_guessed}

    def as_supposed(frame: pl.LazyFrame, _: pl.Schema) -> pl.LazyFrame:
        if (now := _SUPPOSITION.get()) is None:
            return frame
        now.uncertain.update(uncertain)
        return pl.LazyFrame(schema=schema | {key[1]: now.types[key] for key in uncertain if key in now.types})

    frame = pl.LazyFrame(schema=schema)
    if uncertain:
        # Polars calls this whenever it resolves the plan, so the types can change after the step has run.
        frame = frame.pipe_with_schema(as_supposed)
    return markers.labelled(frame, markers.PLACEHOLDER, entry.name)


@contextmanager
def supposing(types: Types) -> Iterator[dict[tuple[str, str], bool]]:
    """Meanwhile, a plan that is resolved afresh sees these types in its placeholders.

    Gives the columns of uncertain type that were met, and for each whether there is at least a guess.
    """
    supposition = _Supposition(types, {})
    token = _SUPPOSITION.set(supposition)
    try:
        yield supposition.uncertain
    finally:
        _SUPPOSITION.reset(token)


_OTHER_TYPES = (pl.Float64(), pl.Int64(), pl.String(), pl.Datetime(), pl.Date(), pl.Boolean())


def read_despite_guesses(read: Callable[[], FrameLineage]) -> FrameLineage:
    """`read` must resolve the plan afresh each time."""
    types: Types = {}
    try:
        with supposing(types) as uncertain:
            found = read()
    except LineageError:
        for types in _likely_types(uncertain):
            if working := _attempt(read, types):
                found = working
                break
        else:
            raise
    relation = _with_other_types(found.relation, read, types, list(uncertain))
    sinks = tuple((path, relation if sunk is found.relation else sunk) for path, sunk in found.sinks)
    return FrameLineage(relation, sinks, found.destination)


def _with_other_types(
    first: Relation, read: Callable[[], FrameLineage], types: Types, uncertain: list[tuple[str, str]]
) -> Relation:
    """`first`, which was read with `types`, and in doubt wherever another type changes it."""
    relation = first
    trials = [(uncertain, dtype) for dtype in _OTHER_TYPES] if uncertain else []
    while trials:
        # Most columns make no difference, so many are tried at once, and halved where one does.
        keys, dtype = trials.pop()
        other = _attempt(read, {**types, **dict.fromkeys(keys, dtype)})
        doubt = diagnostics.guessed_type(*keys[0])
        if len(keys) == 1:
            relation = _compared(relation, other.relation, doubt) if other else relation
        elif not other or _compared(first, other.relation, doubt) != first:
            trials += [(keys[::2], dtype), (keys[1::2], dtype)]
    return relation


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
    columns = []
    for name, value in relation.columns:
        differs = has_more or name not in others or columns_read(value) != columns_read(others[name])
        columns.append((name, _widened(value, others.get(name), doubt) if differs else value))
    rows = relation.rows
    if columns_read(rows) != columns_read(other.rows) or (has_more and not columns):
        rows = doubted_rows(rows._replace(inputs=rows.inputs | other.rows.inputs), doubt)
    return Relation(columns, rows)


def _widened(value: Value, other: Value | None, doubt: Doubt) -> Value:
    new = (
        {edge for edge in other.inputs if (edge.dataset, edge.column) not in columns_read(value)}
        if other
        else set()
    )
    return value._replace(inputs=value.inputs | new).doubted(doubt)
