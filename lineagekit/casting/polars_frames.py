"""A plan on a Polars frame, eager or lazy. Arrow and pandas come through here too."""

from collections import Counter
from collections.abc import Sequence
from typing import TypeVar

import polars as pl

from lineagekit.casting.plan import Column, Plan, forbids_nulls, has_default
from lineagekit.casting.polars_columns import bad, converted, eagerly, filled, lazily, read, run, wrongly_null
from lineagekit.casting.polars_rows import chosen_rows
from lineagekit.casting.results import CastResult
from lineagekit.engines.polars_casts import polars_type
from lineagekit.engines.polars_terms import to_polars
from lineagekit.engines.polars_types import to_polars_type

Frame = TypeVar("Frame", pl.DataFrame, pl.LazyFrame)


def cast_frame(frame: Frame, plan: Plan, quarantine: bool, output: Sequence[str]) -> CastResult[Frame]:
    """The result has the columns `output`, which are the plan's or those of `frame` that it leaves alone."""
    frame = wanted = filtered(frame, plan)
    quarantined = None
    if quarantine:
        unfit = _unfit(plan)
        frame, quarantined = frame.filter(~unfit), frame.filter(unfit)
    if isinstance(frame, pl.LazyFrame):
        data = chosen_rows(_cast_lazily(frame, plan, quarantine), plan).select(pl.selectors.by_name(output))
    else:
        data = eagerly(frame, plan.columns, plan.safe)
        data = (run(chosen_rows(data.lazy(), plan)) if plan.chooses_rows else data)[list(output)]
    return CastResult(data, quarantined, lambda: _losses(wanted.lazy(), plan))


def _cast_lazily(frame: pl.LazyFrame, plan: Plan, is_known_to_fit: bool) -> pl.LazyFrame:
    """Lineage shows a column's last expression, so the work is followed by a plain cast that sums it up."""
    readers = Counter(column.source for column in plan.columns)
    work, summaries = [], []
    for column in plan.columns:
        source = read(column)
        if is_known_to_fit:
            value = filled(converted(source, column), column.target)
        else:
            value = lazily(source, column, plan.safe)
        if not column.source or readers[column.source] > 1 or not _is_worked(column):
            work.append(value.alias(column.name))
        else:
            work.append(value.alias(column.source))
            summaries.append(source.cast(polars_type(column.target.dtype), strict=False).alias(column.name))
    return frame.with_columns(work).with_columns(summaries)


def _is_worked(column: Column) -> bool:
    target = column.target
    has_type = to_polars_type(target.dtype) is not None
    return has_type and (column.converts or has_default(target) or forbids_nulls(target))


def filtered(frame: Frame, plan: Plan) -> Frame:
    if plan.predicate is None:
        return frame
    return frame.filter(plan.predicate if isinstance(plan.predicate, pl.Expr) else to_polars(plan.predicate))


def _unfit(plan: Plan) -> pl.Expr:
    wrong = [bad(read(column), column, plan.safe) for column in plan.columns if column.converts]
    nulls = [
        wrongly_null(filled(converted(read(column), column), column.target), column.target)
        for column in plan.columns
        if forbids_nulls(column.target)
    ]
    return pl.any_horizontal(pl.lit(False), *wrong, *nulls)


def _losses(frame: pl.LazyFrame, plan: Plan) -> dict[str, int]:
    counts = [bad(read(c), c, plan.safe).sum().alias(c.name) for c in plan.columns if c.converts]
    return frame.select(counts).collect().row(0, named=True) if counts else {}
