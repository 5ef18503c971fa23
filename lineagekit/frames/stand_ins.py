"""Empty frames that stand in for datasets, so that a step can be read with no data at hand."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import polars as pl

from lineagekit.engines.polars_types import to_polars_type
from lineagekit.frames import markers
from lineagekit.model.catalog import Entry
from lineagekit.model.inputs import STAR

_SUPPOSED: ContextVar[tuple[str, str, pl.DataType] | None] = ContextVar("supposed type", default=None)


def empty_frame(entry: Entry) -> pl.LazyFrame:
    """A marked frame with the columns of `entry` and no rows. A column of unknown type is a string."""
    fields = [field for field in entry.fields or () if field.name != STAR]
    schema = {field.name: (field.type and to_polars_type(field.type)) or pl.String() for field in fields}

    def as_supposed(frame: pl.LazyFrame, _: pl.Schema) -> pl.LazyFrame:
        dataset, column, dtype = _SUPPOSED.get() or (None, "", pl.Null())
        return pl.LazyFrame(schema=schema | {column: dtype}) if dataset == entry.name else frame

    frame = pl.LazyFrame(schema=schema)
    if any(field.type is None or field.type_guessed for field in fields):
        # Polars calls this whenever it resolves the plan, so the types can change after the step has run.
        frame = frame.pipe_with_schema(as_supposed)
    return markers.labelled(frame, markers.STAND_IN, entry.name)


@contextmanager
def supposing(dataset: str, column: str, dtype: pl.DataType) -> Iterator[None]:
    """Meanwhile, a plan that is resolved afresh sees this column of a stand-in as having this type."""
    token = _SUPPOSED.set((dataset, column, dtype))
    try:
        yield
    finally:
        _SUPPOSED.reset(token)
