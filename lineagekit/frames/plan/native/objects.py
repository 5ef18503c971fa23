"""The native objects behind Polars' frames and expressions, for code that only has to hold them."""

from typing import Any

import polars as pl


def plan_object(thing: object) -> object:
    """That of a LazyFrame, which stays the same object until `replace_plan`. None for anything else."""
    return getattr(thing, "_ldf", None)


def replace_plan(frame: pl.LazyFrame, other: pl.LazyFrame) -> None:
    """Change `frame` in place, so that it is the query `other`."""
    frame._ldf = other._ldf


def table_of(data: Any) -> pl.DataFrame:
    """The frame that a `Source` has as its `data`."""
    return pl.DataFrame._from_pydf(data)


def has_expression(thing: object) -> bool:
    """True of an expression and of a namespace such as `expr.str`."""
    return hasattr(thing, "_pyexpr")


def is_unbuilt(expr: pl.Expr) -> bool:
    return expr._pyexpr is None


def expression_of(namespace: Any) -> pl.Expr:
    """`expr` for `expr.str`."""
    return pl.Expr._from_pyexpr(namespace._pyexpr)
