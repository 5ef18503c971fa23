"""A bound term as a Polars expression."""

import operator
from collections.abc import Callable
from decimal import Decimal
from functools import reduce
from typing import Any

import polars as pl

from lineagekit.engines.expr.coercion import signed_bits
from lineagekit.engines.expr.nodes import AGGREGATES, MOST_DIGITS, Term
from lineagekit.engines.expr.regex import portable_pattern
from lineagekit.engines.polars.casts import cast_expression
from lineagekit.model.types import DataType
from lineagekit.types.polars import to_polars_type

_FEW_VALUES = 4


def to_polars(term: Term) -> pl.Expr:
    compile_argument = for_each_row if term.op in AGGREGATES else to_polars
    # A list of constants becomes one Series, not an expression for each.
    arguments = term.args[:1] if term.op == "in" else term.args
    return _COMPILERS[term.op](term, *map(compile_argument, arguments))


def for_each_row(term: Term) -> pl.Expr:
    """The expression with a value for each row, even where it is a constant."""
    if term.op == "native" or term.columns:
        return to_polars(term)
    return pl.repeat(to_polars(term), pl.len())


def _dtype(type_: DataType) -> pl.DataType:
    match type_.family:
        case "integer":
            return pl.Int64() if signed_bits(type_) <= 64 else pl.Int128()
        case "duration":
            return pl.Int64()
        case "decimal":
            return pl.Decimal(MOST_DIGITS, type_.scale or 0)
    return to_polars_type(type_) or pl.Null()


def _literal(term: Term) -> pl.Expr:
    if term.type.family == "integer" and term.value is not None and signed_bits(term.type) < 32:
        # Left untyped, a small number takes the column's type, and the column is not copied.
        return pl.lit(term.value)
    return pl.lit(term.value, _dtype(term.type))


def _read(term: Term, stored: pl.Expr) -> pl.Expr:
    type_ = term.args[0].type
    match type_.family:
        case "categorical" | "enum":
            return stored.cast(pl.String)
        case "timestamp":
            utc = stored.dt.convert_time_zone("UTC").dt.replace_time_zone(None) if type_.timezone else stored
            return utc if type_.unit == "us" else utc.dt.cast_time_unit("us")
        case "duration":
            return stored.dt.total_microseconds()
        case "list" if type_.length is not None:
            return stored.arr.to_list()
    return stored


def _in(term: Term, subject: pl.Expr) -> pl.Expr:
    constants = term.args[1:]
    # Polars does not take `is_in` of a constant for a constant.
    if len(constants) <= _FEW_VALUES or not term.columns:
        return _COMPILERS["or"](term, *(subject == _literal(constant) for constant in constants))
    dtype = _dtype(term.args[0].type)
    return subject.cast(dtype).is_in(pl.Series([each.value for each in constants], dtype=dtype).implode())


def _case(term: Term, *parts: pl.Expr) -> pl.Expr:
    chain: Any = pl
    for test, value in zip(parts[:-1:2], parts[1::2], strict=True):
        chain = chain.when(test).then(value)
    finished: pl.Expr = chain.otherwise(parts[-1])
    return finished


def _greatest(term: Term, *values: pl.Expr) -> pl.Expr:
    if term.type.family != "float":
        return pl.max_horizontal(values)
    has_nan = pl.any_horizontal(value.is_nan() for value in values)
    return pl.when(has_nan).then(float("nan")).otherwise(pl.max_horizontal(values))


def _multiply(term: Term, left: pl.Expr, right: pl.Expr) -> pl.Expr:
    # Polars rounds a product of decimals to the larger of their scales.
    return left.cast(_dtype(term.type)) * right


def _divide(term: Term, dividend: pl.Expr, divisor: pl.Expr) -> pl.Expr:
    # Polars divides by a constant through its reciprocal, making 49 / 49 less than 1. This hides it.
    return dividend / pl.when((divisor != 0) & dividend.is_not_null()).then(divisor)


def _remainder(term: Term, dividend: pl.Expr, divisor: pl.Expr) -> pl.Expr:
    dividend, divisor = (each.cast(_dtype(term.type)).to_physical() for each in (dividend, divisor))
    floored = dividend % divisor
    crossed = (floored != 0) & ((dividend < 0) != (divisor < 0))
    units = pl.when(crossed).then(floored - divisor).otherwise(floored)
    if term.type.family != "decimal":
        return units
    unit = Term("literal", (), Decimal(1).scaleb(-(term.type.scale or 0)), term.type)
    return units.cast(pl.Decimal(MOST_DIGITS, 0)) * _literal(unit)


def _max(term: Term, values: pl.Expr) -> pl.Expr:
    return values.nan_max() if term.type.family == "float" else values.max()


def _by_operator(function: Callable[[Any, Any], Any]) -> Callable[..., pl.Expr]:
    def compile_(term: Term, *operands: pl.Expr) -> pl.Expr:
        if len(operands) <= 2:
            return reduce(function, operands)
        middle = len(operands) // 2
        return compile_(term, compile_(term, *operands[:middle]), compile_(term, *operands[middle:]))

    return compile_


def _add(term: Term, left: pl.Expr, right: pl.Expr) -> pl.Expr:
    left = left.cast(_dtype(term.type))
    return left + right if term.op == "add" else left - right


_COMPILERS: dict[str, Callable[..., pl.Expr]] = {
    **{op: _by_operator(getattr(operator, op)) for op in ("eq", "ne", "lt", "le", "gt", "ge")},
    "and": _by_operator(operator.and_),
    "or": _by_operator(operator.or_),
    "not": lambda term, x: ~x,
    "native": lambda term: term.value,
    "literal": _literal,
    "column": lambda term: exact_column(term.value),
    "read": _read,
    "member": lambda term, x: x.struct.field(term.value),
    "element": lambda term: pl.element(),
    "every": lambda term, items, test: items.list.eval(test).list.all(),
    "convert": lambda term, x: x.cast(_dtype(term.type)),
    "cast": lambda term, x: cast_expression(x, term.args[0].type, term.type, term.value),
    "is_null": lambda term, x: x.is_null(),
    "is_nan": lambda term, x: x.is_nan(),
    "in": _in,
    "case": _case,
    "coalesce": lambda term, *values: pl.coalesce(values),
    "greatest": _greatest,
    "least": lambda term, *values: pl.min_horizontal(values),
    "add": _add,
    "sub": _add,
    "mul": _multiply,
    "div": _divide,
    "mod": _remainder,
    "abs": lambda term, x: x.abs(),
    "round": lambda term, x: x.round(term.value, mode="half_away_from_zero"),
    "floor": lambda term, x: x.floor(),
    "ceil": lambda term, x: x.ceil(),
    "sqrt": lambda term, x: pl.when(x >= 0).then(x.sqrt()),
    "power": lambda term, x: x.pow(term.value),
    "length": lambda term, x: x.str.len_chars().cast(pl.Int64),
    "byte_length": lambda term, x: x.bin.size().cast(pl.Int64),
    "list_length": lambda term, x: x.list.len().cast(pl.Int64),
    "distinct_length": lambda term, x: x.list.n_unique().cast(pl.Int64),
    "lower": lambda term, x: x.str.to_lowercase(),
    "upper": lambda term, x: x.str.to_uppercase(),
    "trim": lambda term, x: x.str.strip_chars(" "),
    "ltrim": lambda term, x: x.str.strip_chars_start(" "),
    "rtrim": lambda term, x: x.str.strip_chars_end(" "),
    "concat": lambda term, left, right: left + right,
    "substring": lambda term, x: x.str.slice(term.value[0] - 1, term.value[1]),
    "replace": lambda term, x: x.str.replace_all(*term.value, literal=True),
    "matches": lambda term, x: x.str.contains(portable_pattern(term.value, "polars")),
    "part": lambda term, x: getattr(x.dt, term.value)().cast(pl.Int64),
    "add_micros": lambda term, x, micros: x + micros.cast(pl.Duration("us")),
    "add_months": lambda term, x: x.dt.offset_by(f"{term.value}mo"),
    "days_between": lambda term, later, earlier: (later - earlier).dt.total_days(),
    "micros_between": lambda term, later, earlier: (later - earlier).dt.total_microseconds(),
    "count_rows": lambda term: pl.len().cast(pl.Int64),
    "count": lambda term, x: x.count().cast(pl.Int64),
    "count_distinct": lambda term, x: x.drop_nulls().n_unique().cast(pl.Int64),
    "sum": lambda term, x: pl.when(x.count() > 0).then(x.sum()),
    "avg": lambda term, x: x.mean(),
    "stddev": lambda term, x: x.std(),
    "min": lambda term, x: x.min(),
    "max": _max,
}


def exact_column(name: str) -> pl.Expr:
    """The column called `name`, even where `pl.col` would take the name for a pattern."""
    if name == "*" or (name.startswith("^") and name.endswith("$")):
        return pl.col(f"^{pl.escape_regex(name)}$")
    return pl.col(name)
