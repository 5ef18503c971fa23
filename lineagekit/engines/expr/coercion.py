"""The types of sums, products and roundings: exact for integers and decimals, and wide enough not to wrap."""

import math
import struct
from collections.abc import Callable, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from lineagekit.engines.expr.nodes import (
    DURATION,
    MOST_DIGITS,
    NULL_TYPE,
    TIMESTAMP,
    Expr,
    RuleError,
    literal,
)
from lineagekit.model.types import BOOLEAN, FLOAT64, INT64, DataType

_LARGEST_FLOAT32 = 3.4e38
_FROM_TEXT: dict[str, Callable[[str], Any]] = {
    "date": lambda text: date.fromisoformat(text) if len(text) <= 10 else datetime.fromisoformat(text),
    "timestamp": datetime.fromisoformat,
    "time": time.fromisoformat,
}
_NOT_FINITE = ("nan", "inf", "-inf", "infinity", "-infinity")


class TypeMismatchError(RuleError):
    """An operation met a value of the wrong type."""


def describe(expr: Expr) -> str:
    """`column `a` (string)`, for a message."""
    family = expr.type.names[0] if expr.type.family == "other" and expr.type.names else expr.type.family
    if expr.op == "literal":
        return f"{expr.value!r:.40} ({family})" if isinstance(expr.value, str) else f"{expr.value} ({family})"
    inner = expr.args[0] if expr.op == "read" else expr
    return f"column `{inner.value}` ({family})" if inner.op == "column" else f"a value of type {family}"


def signed_bits(type_: DataType) -> int:
    """How many bits hold every value of an integer type, with a sign."""
    bits = type_.bits or 64
    return bits + 1 if type_.unsigned else bits


def as_decimal(type_: DataType) -> DataType:
    """The smallest decimal type that holds an integer or decimal type."""
    if type_.family == "decimal":
        return type_
    return decimal_type(math.ceil(signed_bits(type_) * math.log10(2)), 0)


def decimal_type(whole_digits: int, scale: int) -> DataType:
    return DataType("decimal", precision=min(whole_digits + scale, MOST_DIGITS), scale=scale)


def digits(type_: DataType) -> tuple[int, int]:
    """The digits before and after the point. Postgres, whose decimals need no size, ignores them."""
    exact = as_decimal(type_)
    return (exact.precision or MOST_DIGITS) - (exact.scale or 0), exact.scale or 0


def common_type(exprs: Sequence[Expr]) -> DataType:
    typed = [expr for expr in exprs if expr.type.family != "null"]
    if not typed:
        return NULL_TYPE
    types = [expr.type for expr in typed]
    families = {type_.family for type_ in types}
    if families == {"integer"}:
        return DataType("integer", max(map(signed_bits, types)))
    if families <= {"integer", "decimal"}:
        wholes, scales = zip(*map(digits, types), strict=True)
        return decimal_type(max(wholes), max(scales))
    if families <= {"integer", "decimal", "float"}:
        return FLOAT64
    if families == {"date", "timestamp"}:
        return TIMESTAMP
    if len(families) > 1:
        other = next(expr for expr in typed if expr.type.family != types[0].family)
        raise TypeMismatchError(f"{describe(typed[0])} cannot be compared or combined with {describe(other)}")
    return types[0]


def unify(exprs: Sequence[Expr]) -> tuple[Expr, ...]:
    """`exprs` in their common type. A literal takes its meaning from the others: `day > '2024-01-31'`."""
    if lead := _lead(exprs):
        exprs = [_beside(expr, lead) if expr.op == "literal" else expr for expr in exprs]
    target = common_type(exprs)
    if target.family == "integer" and signed_bits(target) <= 64:
        return tuple(expr if expr.type.family == "integer" else convert(expr, target) for expr in exprs)
    return tuple(convert(expr, target) for expr in exprs)


def _lead(exprs: Sequence[Expr]) -> Expr | None:
    """The one that tells the literals what they mean."""
    typed = [expr for expr in exprs if expr.type.family not in ("null", "string")]
    computed = [expr for expr in typed if expr.op != "literal"]
    return next(iter(computed or typed), None)


def _beside(constant: Expr, lead: Expr) -> Expr:
    family, value = lead.type.family, constant.value
    if isinstance(value, str) and family in _FROM_TEXT:
        return read_moment(value, family)
    if isinstance(value, str) and family == "float" and value.lower() in _NOT_FINITE:
        return literal(float(value))
    if constant.type.is_numeric and lead.type == DataType("float", 32) and abs(value) < _LARGEST_FLOAT32:
        # The stored 0.1 is the nearest 32-bit float to a tenth, and must equal the rule's 0.1.
        return Expr("literal", (), struct.unpack("f", struct.pack("f", float(value)))[0], FLOAT64)
    return constant


def read_moment(text: str, family: str) -> Expr:
    try:
        return literal(_FROM_TEXT[family](text.strip()))
    except (ValueError, OverflowError):
        raise RuleError(f"{text!r:.40} is not a {family} in ISO 8601 form") from None


def convert(expr: Expr, target: DataType) -> Expr:
    """`expr` in a type that is wide enough for it."""
    numeric = target.is_numeric and (expr.type != target or target.family != "float")
    if target.family == "null" or (expr.type.family == target.family and not numeric):
        return expr
    if expr.op != "literal":
        return Expr("convert", (expr,), type=target)
    widen: dict[str, Callable[[Any], Any]] = {
        "integer": int,
        "float": float,
        "decimal": Decimal,
        "timestamp": lambda day: datetime.combine(day, time()),
    }
    return Expr("literal", (), None if expr.value is None else widen[target.family](expr.value), target)


MONTHS = DataType("other", names=("interval of months",))
_MOMENTS = ("date", "timestamp")


def widened(expr: Expr, by_bits: int) -> Expr:
    return convert(expr, _wider(common_type([expr]), by_bits))


def _wider(type_: DataType, by_bits: int) -> DataType:
    if type_.family == "integer":
        return DataType("integer", signed_bits(type_) + by_bits)
    if type_.family == "decimal":
        whole, scale = digits(type_)
        return decimal_type(whole + by_bits // 3 + 1, scale)
    return FLOAT64


def _in_type(op: str, arguments: tuple[Expr, ...], type_: DataType) -> Expr:
    return Expr(op, tuple(convert(argument, type_) for argument in arguments), type=type_)


def add(expr: Expr) -> Expr:
    return _in_type(expr.op, expr.args, _wider(common_type(expr.args), 1))


def multiply(expr: Expr) -> Expr:
    family = common_type(expr.args).family
    if family == "integer":
        return _in_type("mul", expr.args, DataType("integer", sum(signed_bits(a.type) for a in expr.args)))
    if family == "decimal":
        sizes = [digits(argument.type) for argument in expr.args]
        whole, scale = map(sum, zip(*sizes, strict=True))
        if scale <= MOST_DIGITS // 2:
            factors = [convert(a, decimal_type(*size)) for a, size in zip(expr.args, sizes, strict=True)]
            return Expr("mul", tuple(factors), type=decimal_type(whole, scale))
    return _in_type("mul", expr.args, FLOAT64)


def divide(expr: Expr) -> Expr:
    return _in_type("div", expr.args, FLOAT64)


def remainder(expr: Expr) -> Expr:
    """The remainder has the dividend's sign."""
    type_ = common_type(expr.args)
    if type_.family != "float":
        return _in_type("mod", expr.args, type_)
    # Postgres has no remainder of floats.
    dividend, divisor = (convert(argument, FLOAT64) for argument in expr.args)
    quotient = _in_type("div", (dividend, divisor), FLOAT64)
    negative = Expr("lt", (quotient, convert(literal(0), FLOAT64)), type=BOOLEAN)
    ceiling, floor = (Expr(op, (quotient,), type=FLOAT64) for op in ("ceil", "floor"))
    whole = Expr("case", (negative, ceiling, floor), type=FLOAT64)
    return _in_type("sub", (dividend, _in_type("mul", (divisor, whole), FLOAT64)), FLOAT64)


def rounded(expr: Expr) -> Expr:
    """`ROUND`, `FLOOR` or `CEIL`. Engines dispute a float's places, so they round only to wholes."""
    (number,) = expr.args
    if number.type.family == "integer":
        return number
    number = widened(number, by_bits=1)
    if number.type.family == "decimal" or not expr.value:
        return Expr(expr.op, (number,), expr.value, number.type)
    factor = literal(10**expr.value)
    whole = Expr("round", (_in_type("mul", (number, factor), FLOAT64),), 0, FLOAT64)
    return _in_type("div", (whole, factor), FLOAT64)


def add_times(expr: Expr) -> Expr:
    """A sum or difference in which a date, timestamp or interval takes part."""
    left, right = expr.args
    if expr.op == "add" and right.type.family in _MOMENTS:
        left, right = right, left
    if right.op == "literal" and right.type.family == "string" and left.type.family in _MOMENTS:
        right = read_moment(right.value, left.type.family)
    if left.type.family == right.type.family == "duration":
        return Expr(expr.op, (left, right), type=DURATION)
    if left.type.family in _MOMENTS:
        if right.type.family in _MOMENTS and expr.op == "sub":
            return _difference(left, right)
        if moved := _moved(left, right, sign=1 if expr.op == "add" else -1):
            return moved
    raise TypeMismatchError(f"{describe(left)} and {describe(right)} cannot be added or subtracted")


def _moved(moment: Expr, amount: Expr, sign: int) -> Expr | None:
    """None unless `amount` is months, a duration, or a number of days beside a date."""
    if amount.op == "months":
        return Expr("add_months", (convert(moment, TIMESTAMP),), sign * amount.value, TIMESTAMP)
    if amount.type.family == "duration":
        return _plus_microseconds(moment, amount, sign)
    if moment.type.family == "date" and amount.type.family == "integer":
        day = literal(timedelta(days=1)).value
        return Expr(
            "convert", (_plus_microseconds(moment, convert(amount, INT64), sign * day),), type=moment.type
        )
    return None


def _plus_microseconds(moment: Expr, count: Expr, step: int) -> Expr:
    micros = Expr("mul", (count, convert(literal(step), INT64)), type=DURATION)
    return Expr("add_micros", (convert(moment, TIMESTAMP), micros), type=TIMESTAMP)


def _difference(later: Expr, earlier: Expr) -> Expr:
    if later.type.family == earlier.type.family == "date":
        return Expr("days_between", (later, earlier), type=DataType("integer", 32))
    return Expr("micros_between", (convert(later, TIMESTAMP), convert(earlier, TIMESTAMP)), type=DURATION)
