"""Announcing on Polars what a cast loses, now or when a lazy frame runs."""

from collections.abc import Sequence
from functools import partial

import polars as pl

from lineagekit.casting.losses import CURES, Caller, Losses, caller
from lineagekit.casting.plan import Column, has_default
from lineagekit.engines.cast_rules import Loss
from lineagekit.engines.polars.casts import is_bad, shortcut
from lineagekit.types.errors import CastError

Read = Sequence[tuple[Column, pl.Expr]]
"""Columns, each with the expression that reads its source."""


def announce_now(frame: pl.DataFrame, columns: Read) -> None:
    if columns:
        _announce([column for column, _ in columns], caller(), frame.select(_suspects(columns)).get_columns())


def announcing(columns: Read) -> pl.Expr:
    """An expression that announces the losses when it is run, and is true."""
    announce = partial(_announce, [column for column, _ in columns], caller())
    return pl.map_batches(_suspects(columns), announce, return_dtype=pl.Boolean, returns_scalar=True)


def _suspects(columns: Read) -> list[pl.Expr]:
    """For each column, one list with the values that may be lost. Tidy text is spared the costly test."""
    lists = []
    for position, (column, source) in enumerate(columns):
        quick = None if column.formats else shortcut(source, column.source_type, column.target.dtype)
        is_suspect = _is_lost(source, column) if quick is None else quick.is_null() & source.is_not_null()
        lists.append(source.filter(is_suspect).implode().alias(str(position)))
    return lists


def _is_lost(source: pl.Expr, column: Column, counted: Loss = Losses.ANNOUNCED.counted) -> pl.Expr:
    return is_bad(source, column.source_type, column.target.dtype, column.formats, counted)


def _count(suspects: pl.Series, column: Column, counted: Loss) -> int:
    values = suspects.item()
    if values.is_empty():
        return 0
    return int(values.to_frame("value").select(_is_lost(pl.col("value"), column, counted).sum()).item())


def _announce(columns: Sequence[Column], asker: Caller, suspects: Sequence[pl.Series]) -> bool:
    refusals = [
        f"{column.bad_values()}{count}, which a default would hide"
        for column, values in zip(columns, suspects, strict=True)
        if has_default(column.target) and (count := _count(values, column, Loss.VALUE))
    ]
    if refusals:
        raise CastError("\n".join([*refusals, CURES]))
    for column, values in zip(columns, suspects, strict=True):
        if count := _count(values, column, Losses.ANNOUNCED.counted):
            cast = f"column {column.name!r} does not all fit {column.target.dtype}"
            asker.warn(f"{cast}. Values made null or rounded: {count}. {CURES}")
    return True
