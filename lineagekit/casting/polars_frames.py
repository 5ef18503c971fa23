"""A plan on a Polars frame, eager or lazy. Arrow and pandas come through here too."""

from collections.abc import Sequence
from typing import TypeVar

import polars as pl

from lineagekit.casting.plan import Plan, forbids_nulls
from lineagekit.casting.polars_columns import bad, converted, eagerly, filled, lazily, read, run, wrongly_null
from lineagekit.casting.polars_rows import chosen_rows
from lineagekit.casting.results import CastResult
from lineagekit.engines.polars_terms import to_polars

Frame = TypeVar("Frame", pl.DataFrame, pl.LazyFrame)


def cast_frame(frame: Frame, plan: Plan, quarantine: bool, output: Sequence[str]) -> CastResult[Frame]:
    """The result has the columns `output`, which are the plan's or those of `frame` that it leaves alone."""
    frame = wanted = filtered(frame, plan)
    quarantined = None
    if quarantine:
        unfit = _unfit(plan)
        frame, quarantined = frame.filter(~unfit), frame.filter(unfit)
    if isinstance(frame, pl.LazyFrame):
        columns = [
            (filled(converted(read(c), c), c.target) if quarantine else lazily(read(c), c, plan.safe)).alias(
                c.name
            )
            for c in plan.columns
        ]
        data = chosen_rows(frame.with_columns(columns), plan).select(pl.selectors.by_name(output))
    else:
        data = eagerly(frame, plan.columns, plan.safe)
        data = (run(chosen_rows(data.lazy(), plan)) if plan.chooses_rows else data)[list(output)]
    return CastResult(data, quarantined, lambda: _losses(wanted.lazy(), plan))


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
