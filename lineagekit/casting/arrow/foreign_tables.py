"""Casting a table of another library on Polars. Only the columns that need work are converted."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Protocol

import polars as pl

from lineagekit.casting.arrow.zones import with_offsets
from lineagekit.casting.fields import Field, parts_of
from lineagekit.casting.plan import CastPlan, Column, forbids_nulls, has_default
from lineagekit.casting.polars.frames import cast_frame
from lineagekit.casting.results import CastResult
from lineagekit.casting.schemas import as_field

ROW = "__lineagekit_row"


class Host(Protocol):
    """A table of another library. `rows` are positions in it; None means all, in order."""

    def __len__(self) -> int: ...

    def to_polars(self, name: str) -> pl.Series: ...

    def has_nulls(self, name: str) -> bool: ...

    def is_settled(self, name: str) -> bool:
        """Whether the column holds nothing but values of the type that its schema gives."""

    def take(self, rows: pl.Series) -> Any: ...

    def build(self, plan: CastPlan, computed: pl.DataFrame, rows: pl.Series | None) -> Any:
        """The plan's columns: from `computed` where it has them, else the table's own."""


def cast_hosted(host: Host, source: Field, plan: CastPlan, quarantine: bool) -> CastResult[Any]:
    worked = [column for column in plan.columns if plan.sampling or _needs_work(host, column)]
    outputs = [column.name for column in worked]
    keys = {*plan.order_by, *plan.unique_by}
    worked += [column for column in plan.columns if column.name in keys and column.name not in outputs]
    needed = {*(column.source for column in worked), *keys, *_predicate_reads(plan, source)}
    frame, working = loaded(host, [name for name in source.names if name in needed], plan, worked)

    moves_rows = plan.chooses_rows or quarantine
    if moves_rows or not frame.width:
        frame = pl.DataFrame([*frame, pl.int_range(len(host), eager=True).alias(ROW)])
    if moves_rows:
        outputs.append(ROW)
    result = cast_frame(frame, working, quarantine, outputs)

    data = host.build(plan, result.data, result.data[ROW] if moves_rows else None)
    quarantined = None if result.quarantined is None else host.take(result.quarantined[ROW])
    return replace(result, data=data, quarantined=quarantined)


def loaded(
    host: Host, names: Sequence[str], plan: CastPlan, columns: Sequence[Column]
) -> tuple[pl.DataFrame, CastPlan]:
    """The columns `names` on Polars, and the plan for `columns` from the types that they have there."""
    frame = pl.DataFrame([host.to_polars(name) for name in names])
    types = as_field(frame).dtype.members
    casts = [
        replace(c, source_type=with_offsets(types[c.source], c.source_type)) if c.source and c.converts else c
        for c in columns
    ]
    return frame, replace(plan, columns=casts)


def _needs_work(host: Host, column: Column) -> bool:
    if column.source is None or column.converts:
        return True
    if has_default(column.target) or forbids_nulls(column.target):
        return (
            bool(parts_of(column.target))
            or host.has_nulls(column.source)
            or not host.is_settled(column.source)
        )
    return column.is_declared and not host.is_settled(column.source)


def _predicate_reads(plan: CastPlan, source: Field) -> Sequence[str]:
    if isinstance(plan.predicate, pl.Expr):
        # A selector names no columns, and may read any.
        return source.names
    return [] if plan.predicate is None else list(plan.predicate.columns)
