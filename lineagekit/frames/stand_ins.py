"""Empty frames that stand in for datasets, so that a step can be read with no data at hand."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

import polars as pl

from lineagekit.engines.polars_types import to_polars_type
from lineagekit.frames import markers
from lineagekit.model.catalog import Entry
from lineagekit.model.inputs import STAR

Types = Mapping[tuple[str, str], pl.DataType]
"""Types to suppose, by dataset and column."""


class _Supposition(NamedTuple):
    types: Types
    uncertain: dict[tuple[str, str], bool]


_SUPPOSITION: ContextVar[_Supposition | None] = ContextVar("supposition", default=None)


def empty_frame(entry: Entry) -> pl.LazyFrame:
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
    return markers.labelled(frame, markers.STAND_IN, entry.name)


@contextmanager
def supposing(types: Types) -> Iterator[dict[tuple[str, str], bool]]:
    """Meanwhile, a plan that is resolved afresh sees these types in its stand-ins.

    Gives the columns of uncertain type that were met, and for each whether there is at least a guess.
    """
    supposition = _Supposition(types, {})
    token = _SUPPOSITION.set(supposition)
    try:
        yield supposition.uncertain
    finally:
        _SUPPOSITION.reset(token)
