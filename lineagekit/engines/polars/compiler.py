"""A typed expression as a Polars expression."""

import operator
from collections.abc import Callable
from decimal import Decimal
from functools import reduce
from typing import Any

import polars as pl

from lineagekit.engines.expr.coercion import signed_bits
from lineagekit.engines.expr.nodes import AGGREGATES, MOST_DIGITS, Expr
from lineagekit.engines.expr.regex import portable_pattern
from lineagekit.engines.polars.casts import cast_expression
from lineagekit.model.types import DataType
from lineagekit.types.polars import to_polars_type

_FEW_VALUES = 4


def to_polars(expr: Expr) -> pl.Expr:
    compile_argument = for_each_row if expr.op in AGGREGATES else to_polars
    # A list of constants becomes one Series, not an expression for each.
    arguments = expr.args[:1] if expr.op == "in" else expr.args
    return _COMPILERS[expr.op](expr, *map(compile_argument, arguments))


def for_each_row(expr: Expr) -> pl.Expr:
    """The expression with a value for each row, even where it is a constant."""
    if expr.op == "native" or expr.columns:
        return to_polars(expr)
    return pl.repeat(to_polars(expr), pl.len())


def _dtype(type_: DataType) -> pl.DataType:
    match type_.family:
        case "integer":
            return pl.Int64() if signed_bits(type_) <= 64 else pl.Int128()
        case "duration":
            return pl.Int64()
        case "decimal":
            return pl.Decimal(MOST_DIGITS, type_.scale or 0)
    return to_polars_type(type_) or pl.Null()


def _literal(expr: Expr) -> pl.Expr:
    if expr.type.family == "integer" and expr.value is not None and signed_bits(expr.type) < 32:
        # Left untyped, a small number takes the column's type, and the column is not copied.
        return pl.lit(expr.value)
    return pl.lit(expr.value, _dtype(expr.type))


def _read(expr: Expr, stored: pl.Expr) -> pl.Expr:
    type_ = expr.args[0].type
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


def _in(expr: Expr, subject: pl.Expr) -> pl.Expr:
    constants = expr.args[1:]
    # Polars does not take `is_in` of a constant for a constant.
    if len(constants) <= _FEW_VALUES or not expr.columns:
        return _COMPILERS["or"](expr, *(subject == _literal(constant) for constant in constants))
    dtype = _dtype(expr.args[0].type)
    return subject.cast(dtype).is_in(pl.Series([each.value for each in constants], dtype=dtype).implode())


def _case(expr: Expr, *parts: pl.Expr) -> pl.Expr:
    chain: Any = pl
    for test, value in zip(parts[:-1:2], parts[1::2], strict=True):
        chain = chain.when(test).then(value)
    finished: pl.Expr = chain.otherwise(parts[-1])
    return finished


def _greatest(expr: Expr, *values: pl.Expr) -> pl.Expr:
    if expr.type.family != "float":
        return pl.max_horizontal(values)
    has_nan = pl.any_horizontal(value.is_nan() for value in values)
    return pl.when(has_nan).then(float("nan")).otherwise(pl.max_horizontal(values))


def _multiply(expr: Expr, left: pl.Expr, right: pl.Expr) -> pl.Expr:
    # Polars rounds a product of decimals to the larger of their scales.
    return left.cast(_dtype(expr.type)) * right


def _divide(expr: Expr, dividend: pl.Expr, divisor: pl.Expr) -> pl.Expr:
    # Polars divides by a constant through its reciprocal, making 49 / 49 less than 1. This hides it.
    return dividend / pl.when((divisor != 0) & dividend.is_not_null()).then(divisor)


def _remainder(expr: Expr, dividend: pl.Expr, divisor: pl.Expr) -> pl.Expr:
    dividend, divisor = (each.cast(_dtype(expr.type)).to_physical() for each in (dividend, divisor))
    floored = dividend % divisor
    crossed = (floored != 0) & ((dividend < 0) != (divisor < 0))
    units = pl.when(crossed).then(floored - divisor).otherwise(floored)
    if expr.type.family != "decimal":
        return units
    unit = Expr("literal", (), Decimal(1).scaleb(-(expr.type.scale or 0)), expr.type)
    return units.cast(pl.Decimal(MOST_DIGITS, 0)) * _literal(unit)


def _max(expr: Expr, values: pl.Expr) -> pl.Expr:
    return values.nan_max() if expr.type.family == "float" else values.max()


def _by_operator(function: Callable[[Any, Any], Any]) -> Callable[..., pl.Expr]:
    def compile_(expr: Expr, *operands: pl.Expr) -> pl.Expr:
        if len(operands) <= 2:
            return reduce(function, operands)
        middle = len(operands) // 2
        return compile_(expr, compile_(expr, *operands[:middle]), compile_(expr, *operands[middle:]))

    return compile_


def _add(expr: Expr, left: pl.Expr, right: pl.Expr) -> pl.Expr:
    left = left.cast(_dtype(expr.type))
    return left + right if expr.op == "add" else left - right


_COMPILERS: dict[str, Callable[..., pl.Expr]] = {
    **{op: _by_operator(getattr(operator, op)) for op in ("eq", "ne", "lt", "le", "gt", "ge")},
    "and": _by_operator(operator.and_),
    "or": _by_operator(operator.or_),
    "not": lambda expr, x: ~x,
    "native": lambda expr: expr.value,
    "literal": _literal,
    "column": lambda expr: exact_column(expr.value),
    "read": _read,
    "member": lambda expr, x: x.struct.field(expr.value),
    "element": lambda expr: pl.element(),
    "every": lambda expr, items, test: items.list.eval(test).list.all(),
    "convert": lambda expr, x: x.cast(_dtype(expr.type)),
    "cast": lambda expr, x: cast_expression(x, expr.args[0].type, expr.type, expr.value),
    "is_null": lambda expr, x: x.is_null(),
    "is_nan": lambda expr, x: x.is_nan(),
    "in": _in,
    "case": _case,
    "coalesce": lambda expr, *values: pl.coalesce(values),
    "greatest": _greatest,
    "least": lambda expr, *values: pl.min_horizontal(values),
    "add": _add,
    "sub": _add,
    "mul": _multiply,
    "div": _divide,
    "mod": _remainder,
    "abs": lambda expr, x: x.abs(),
    "round": lambda expr, x: x.round(expr.value, mode="half_away_from_zero"),
    "floor": lambda expr, x: x.floor(),
    "ceil": lambda expr, x: x.ceil(),
    "sqrt": lambda expr, x: pl.when(x >= 0).then(x.sqrt()),
    "power": lambda expr, x: x.pow(expr.value),
    "length": lambda expr, x: x.str.len_chars().cast(pl.Int64),
    "byte_length": lambda expr, x: x.bin.size().cast(pl.Int64),
    "list_length": lambda expr, x: x.list.len().cast(pl.Int64),
    "distinct_length": lambda expr, x: x.list.n_unique().cast(pl.Int64),
    "lower": lambda expr, x: x.str.to_lowercase(),
    "upper": lambda expr, x: x.str.to_uppercase(),
    "trim": lambda expr, x: x.str.strip_chars(" "),
    "ltrim": lambda expr, x: x.str.strip_chars_start(" "),
    "rtrim": lambda expr, x: x.str.strip_chars_end(" "),
    "concat": lambda expr, left, right: left + right,
    "substring": lambda expr, x: x.str.slice(expr.value[0] - 1, expr.value[1]),
    "replace": lambda expr, x: x.str.replace_all(*expr.value, literal=True),
    "matches": lambda expr, x: x.str.contains(portable_pattern(expr.value)),
    "part": lambda expr, x: getattr(x.dt, expr.value)().cast(pl.Int64),
    "add_micros": lambda expr, x, micros: x + micros.cast(pl.Duration("us")),
    "add_months": lambda expr, x: x.dt.offset_by(f"{expr.value}mo"),
    "days_between": lambda expr, later, earlier: (later - earlier).dt.total_days(),
    "micros_between": lambda expr, later, earlier: (later - earlier).dt.total_microseconds(),
    "count_rows": lambda expr: pl.len().cast(pl.Int64),
    "count": lambda expr, x: x.count().cast(pl.Int64),
    "count_distinct": lambda expr, x: x.drop_nulls().n_unique().cast(pl.Int64),
    "sum": lambda expr, x: pl.when(x.count() > 0).then(x.sum()),
    "avg": lambda expr, x: x.mean(),
    "stddev": lambda expr, x: x.std(),
    "min": lambda expr, x: x.min(),
    "max": _max,
}


def exact_column(name: str) -> pl.Expr:
    """The column called `name`, even where `pl.col` would take the name for a pattern."""
    if name == "*" or (name.startswith("^") and name.endswith("$")):
        return pl.col(f"^{pl.escape_regex(name)}$")
    return pl.col(name)
