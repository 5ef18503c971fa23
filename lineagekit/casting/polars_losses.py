"""Announcing on Polars what a cast loses, now or when a lazy frame runs."""

from collections.abc import Sequence
from functools import partial

import polars as pl

from lineagekit.casting.losses import CURES, Caller, caller
from lineagekit.casting.plan import Column, has_default
from lineagekit.engines.cast_rules import CastError
from lineagekit.engines.polars_casts import is_bad

Read = Sequence[tuple[Column, pl.Expr]]
"""Columns, each with the expression that reads its source."""


def announce_now(frame: pl.DataFrame, columns: Read) -> None:
    if columns:
        _announce([column for column, _ in columns], caller(), frame.select(_counts(columns)).get_columns())


def announcing(columns: Read) -> pl.Expr:
    """An expression that announces the losses when it is run, and is true."""
    announce = partial(_announce, [column for column, _ in columns], caller())
    return pl.map_batches(_counts(columns), announce, return_dtype=pl.Boolean, returns_scalar=True)


def _counts(columns: Read) -> list[pl.Expr]:
    """For each column, the values that it loses, then those of them that a default may replace."""
    counts = []
    for column, source in columns:
        bad = partial(is_bad, source, column.source_type, column.target.dtype, column.formats)
        counts += [bad(exact=True).sum(), bad().sum() if has_default(column.target) else pl.lit(0)]
    return [count.alias(str(position)) for position, count in enumerate(counts)]


def _announce(columns: Sequence[Column], asker: Caller, counts: Sequence[pl.Series]) -> bool:
    refusals = [
        f"{column.bad_values()}{count}, which a default would hide"
        for column, hidden in zip(columns, counts[1::2], strict=True)
        if (count := hidden.sum())
    ]
    if refusals:
        raise CastError("\n".join([*refusals, CURES]))
    for column, lost in zip(columns, counts[::2], strict=True):
        if count := lost.sum():
            cast = f"column {column.name!r} does not all fit {column.target.dtype}"
            asker.warn(f"{cast}. Values made null or rounded: {count}. {CURES}")
    return True
