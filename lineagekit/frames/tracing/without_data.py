"""Tracing a step of a build, whose frames have no rows, and whose types may be guesses."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from lineagekit.frames.doubts import guessed_type
from lineagekit.frames.frame import doubted_rows
from lineagekit.frames.functions import words
from lineagekit.frames.tracing import doubts
from lineagekit.frames.tracing.hooks import Call
from lineagekit.frames.tracing.observer import TraceObserver, is_size
from lineagekit.frames.tracing.tracer import Tracer
from lineagekit.model.catalog import Entry
from lineagekit.model.diagnostics import Doubt
from lineagekit.model.relation import Relation

_SHAPED_BY_DATA = words("map_rows partition_by to_dummies transpose unstack")
_PICKS_BY_TYPE = words("cast describe drop_nans fill_nan fill_null")


class DatalessObserver(TraceObserver):
    """Also notes what would have gone otherwise with rows, or with other types."""

    def __init__(self, tracer: Tracer) -> None:
        super().__init__(tracer)
        self._needs_data: Doubt | None = None
        self._picks_by_type = False

    def after(self, call: Call, result: Any) -> Any:
        result, tracer = super().after(call, result), self._tracer
        if not self._needs_data and (tracer.outside.has_data or _looks_at_data(call)):
            self._needs_data = doubts.needs_data(call.name.strip("_"), tracer.script.place())
        self._picks_by_type = self._picks_by_type or _picks_by_type(call)
        return result

    def relation(self, frame: pl.LazyFrame, inputs: Sequence[Entry]) -> Relation:
        """The lineage of what the step made of `inputs`."""
        columns, rows = found = self._tracer.relation(frame)
        self._tracer.report_unnamed(found)
        guesses = {(e.name, f.name) for e in inputs for f in e.fields or () if f.type_guessed or not f.type}
        columns = [
            (name, value._replace(type_guessed=True) if guesses & {e[:2] for e in value.inputs} else value)
            for name, value in columns
        ]
        by_type = guessed_type(*min(guesses)) if guesses and self._picks_by_type else None
        for doubt in filter(None, [self._needs_data, by_type]):
            columns, rows = [(name, v.doubted(doubt)) for name, v in columns], doubted_rows(rows, doubt)
        return Relation(columns, rows)


def _looks_at_data(call: Call) -> bool:
    if call.name == "pivot":
        return call.given.get("on_columns") is None
    return is_size(call) or call.name in _SHAPED_BY_DATA


def _picks_by_type(call: Call) -> bool:
    if call.owner in ("DataFrame", "LazyFrame") and call.name in _PICKS_BY_TYPE:
        return True
    parts = [part for value in call.operands for part in (value if type(value) in (list, tuple) else [value])]
    return any(
        part.meta.has_multiple_outputs() or "cs." in str(part)
        if isinstance(part, pl.Expr)
        else call.name == "select" and isinstance(part, pl.DataType | type)
        for part in parts
    )
