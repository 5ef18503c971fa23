"""Keeping bad keys apart on Polars. A cast makes them all null or the default, so each is kept beside it."""

from collections.abc import Iterable

import polars as pl

from lineagekit.casting.plan import CastPlan, Column, has_default
from lineagekit.casting.polars.columns import as_text, bad, read
from lineagekit.engines.cast_rules import Loss
from lineagekit.engines.polars.compiler import exact_column
from lineagekit.model.hidden_columns import BAD_KEY
from lineagekit.types.properties import NESTED_FAMILIES


def bad_key(column: Column) -> pl.Expr:
    """A column that is null where the key fits, and else tells one bad key from another."""
    source = read(column)
    if_bad = pl.when(bad(source, column, Loss.BAD))
    if column.source_type.family in NESTED_FAMILIES:
        return if_bad.then(source.hash()).cast(pl.String).alias(BAD_KEY + column.name)
    return as_text(if_bad.then(source), column).alias(BAD_KEY + column.name)


def may_hold_bad_keys(before: pl.DataFrame, after: pl.DataFrame, column: Column) -> bool:
    if column.source is None or not column.can_fail:
        return False
    leaves_no_null = has_default(column.target) or column.target.dtype.family in NESTED_FAMILIES
    return leaves_no_null or after[column.name].null_count() > before[column.source].null_count()


def bad_keys_of(names: Iterable[str], plan: CastPlan) -> list[str]:
    return [BAD_KEY + name for name in names if name in plan.fallible_keys]


def sort_key(name: str, plan: CastPlan) -> pl.Expr:
    """A bad value sorts with the nulls, not where its default would."""
    if name in plan.fallible_keys and has_default(plan.column(name).target):
        return pl.when(exact_column(BAD_KEY + name).is_null()).then(exact_column(name))
    return exact_column(name)
