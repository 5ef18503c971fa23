"""A plan on a Polars frame, eager or lazy. Arrow and pandas come through here too."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import polars as pl

from lineagekit.casting.losses import Losses
from lineagekit.casting.plan import CastPlan, Column, forbids_nulls, has_default
from lineagekit.casting.polars.columns import (
    bad,
    converted,
    deep_json,
    eagerly,
    filled,
    lazily,
    read,
    refusing_deep_json,
    refusing_lost_digits,
    run,
    wrongly_null,
)
from lineagekit.casting.polars.keys import bad_key, may_hold_bad_keys
from lineagekit.casting.polars.losses import Read, announcing
from lineagekit.casting.polars.rows import chosen_rows
from lineagekit.casting.results import CastResult
from lineagekit.engines.cast_rules import Loss
from lineagekit.engines.polars.casts import polars_type
from lineagekit.engines.polars.compiler import to_polars
from lineagekit.model.hidden_columns import ALARM
from lineagekit.types.errors import CastError
from lineagekit.types.polars import to_polars_type

Frame = TypeVar("Frame", pl.DataFrame, pl.LazyFrame)


def cast_frame(frame: Frame, plan: CastPlan, quarantine: bool, output: Sequence[str]) -> CastResult[Frame]:
    """The result has the columns `output`, which are the plan's or those of `frame` that it leaves alone."""
    frame = wanted = filtered(frame, plan)
    quarantined = None
    if quarantine:
        frame, quarantined = _set_aside(frame, plan)
        plan = replace(plan, fallible_keys=())
    if isinstance(frame, pl.LazyFrame):
        data = chosen_rows(_cast_lazily(frame, plan, quarantine), plan).select(pl.selectors.by_name(output))
    else:
        data, keys = cast_eagerly(frame, plan)
        rows = replace(plan, fallible_keys=keys)
        data = (run(chosen_rows(data.lazy(), rows)) if plan.chooses_rows else data)[list(output)]
    return CastResult(data, quarantined, lambda: _losses(wanted.lazy(), plan))


def cast_eagerly(frame: pl.DataFrame, plan: CastPlan) -> tuple[pl.DataFrame, list[str]]:
    """`frame` with the finished columns, and the keys whose bad values it holds beside them."""
    for column in plan.json_columns:
        if frame.select(deep_json(read(column), column).any()).item():
            raise CastError(column.deep_json())
    data = eagerly(frame, plan.columns, plan.losses)
    keys = [key for key in plan.fallible_keys if may_hold_bad_keys(frame, data, plan.column(key))]
    if keys:
        data = data.with_columns(frame.select(bad_key(plan.column(key)) for key in keys).get_columns())
    return data, keys


def alarms(plan: CastPlan, columns: Read) -> list[pl.Expr]:
    """Expressions that are true, and that warn or fail when they are run if `columns` lose a value."""
    if plan.losses is Losses.ANNOUNCED:
        fallible = [(column, source) for column, source in columns if column.can_fail]
        return [announcing(fallible)] if fallible else []
    json_columns = plan.json_columns
    return [refusing_deep_json(source, column) for column, source in columns if column in json_columns]


def _cast_lazily(frame: pl.LazyFrame, plan: CastPlan, is_known_to_fit: bool) -> pl.LazyFrame:
    """Lineage shows a column's last expression, so the work is followed by a plain cast that sums it up."""
    readers = Counter(column.source for column in plan.columns)
    if not is_known_to_fit:
        checks = alarms(plan, [(c, read(c)) for c in plan.columns])
        if plan.losses is Losses.REFUSED:
            checks += [refusing_lost_digits(read(c), c) for c in plan.columns if c.can_lose_digits]
        frame = _passing(frame, checks)
    work, summaries = [bad_key(plan.column(key)) for key in plan.fallible_keys], []
    for column in plan.columns:
        source = read(column)
        if is_known_to_fit:
            value = filled(converted(source, column), column.target)
        else:
            value = lazily(source, column, plan.losses is Losses.REFUSED)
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


def filtered(frame: Frame, plan: CastPlan) -> Frame:
    if plan.predicate is None:
        return frame
    return frame.filter(plan.predicate if isinstance(plan.predicate, pl.Expr) else to_polars(plan.predicate))


def _passing(frame: Frame, checks: Sequence[pl.Expr]) -> Frame:
    return frame.with_columns(pl.all_horizontal(checks).alias(ALARM)).filter(ALARM) if checks else frame


def _set_aside(frame: Frame, plan: CastPlan) -> tuple[Frame, Frame]:
    """The rows that fit, and the rest. Stored fingerprints cover the first filter, which reads every cast."""
    counted = plan.losses.counted
    shown = Loss.BAD | Loss.ROUNDING if plan.losses is Losses.REFUSED else Loss.BAD
    rest = counted & ~shown
    checks = [~bad(read(c), c, rest) for c in plan.columns if rest and c.can_lose_a_part]
    return _passing(frame.filter(~_unfit(plan, shown)), checks), frame.filter(_unfit(plan, counted))


def _unfit(plan: CastPlan, counted: Loss) -> pl.Expr:
    wrong = [bad(read(column), column, counted) for column in plan.columns if column.converts]
    nulls = [
        wrongly_null(filled(converted(read(column), column), column.target), column.target)
        for column in plan.columns
        if forbids_nulls(column.target)
    ]
    return pl.any_horizontal(pl.lit(False), *wrong, *nulls)


def _losses(frame: pl.LazyFrame, plan: CastPlan) -> dict[str, int]:
    counts = [bad(read(c), c, plan.losses.counted).sum().alias(c.name) for c in plan.columns if c.converts]
    return frame.select(counts).collect().row(0, named=True) if counts else {}
