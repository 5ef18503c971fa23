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
    RuleError,
    Term,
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


def describe(term: Term) -> str:
    """`column `a` (string)`, for a message."""
    family = term.type.names[0] if term.type.family == "other" and term.type.names else term.type.family
    if term.op == "literal":
        return f"{term.value!r:.40} ({family})" if isinstance(term.value, str) else f"{term.value} ({family})"
    inner = term.args[0] if term.op == "read" else term
    return f"column `{inner.value}` ({family})" if inner.op == "column" else f"a value of type {family}"


def signed_bits(type_: DataType) -> int:
    """How many bits hold every value of an integer type, with a sign."""
    return (type_.bits or 64) + type_.unsigned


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


def common_type(terms: Sequence[Term]) -> DataType:
    typed = [term for term in terms if term.type.family != "null"]
    if not typed:
        return NULL_TYPE
    types = [term.type for term in typed]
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
        other = next(term for term in typed if term.type.family != types[0].family)
        raise TypeMismatchError(f"{describe(typed[0])} cannot be compared or combined with {describe(other)}")
    return types[0]


def unify(terms: Sequence[Term]) -> tuple[Term, ...]:
    """`terms` in their common type. A literal takes its meaning from the others: `day > '2024-01-31'`."""
    typed = [term for term in terms if term.type.family not in ("null", "string")]
    lead = next((term for term in typed if term.op != "literal"), typed[0] if typed else None)
    terms = [_beside(term, lead) if lead and term.op == "literal" else term for term in terms]
    target = common_type(terms)
    if target.family == "integer" and signed_bits(target) <= 64:
        return tuple(term if term.type.family == "integer" else convert(term, target) for term in terms)
    return tuple(convert(term, target) for term in terms)


def _beside(constant: Term, lead: Term) -> Term:
    family, value = lead.type.family, constant.value
    if isinstance(value, str) and family in _FROM_TEXT:
        return read_moment(value, family)
    if isinstance(value, str) and family == "float" and value.lower() in _NOT_FINITE:
        return literal(float(value))
    if constant.type.is_numeric and lead.type == DataType("float", 32) and abs(value) < _LARGEST_FLOAT32:
        # The stored 0.1 is the nearest 32-bit float to a tenth, and must equal the rule's 0.1.
        return Term("literal", (), struct.unpack("f", struct.pack("f", float(value)))[0], FLOAT64)
    return constant


def read_moment(text: str, family: str) -> Term:
    try:
        return literal(_FROM_TEXT[family](text.strip()))
    except (ValueError, OverflowError):
        raise RuleError(f"{text!r:.40} is not a {family} in ISO 8601 form") from None


def convert(term: Term, target: DataType) -> Term:
    """`term` in a type that is wide enough for it."""
    numeric = target.is_numeric and (term.type != target or target.family != "float")
    if target.family == "null" or (term.type.family == target.family and not numeric):
        return term
    if term.op != "literal":
        return Term("convert", (term,), type=target)
    widen: dict[str, Callable[[Any], Any]] = {
        "integer": int,
        "float": float,
        "decimal": Decimal,
        "timestamp": lambda day: datetime.combine(day, time()),
    }
    return Term("literal", (), None if term.value is None else widen[target.family](term.value), target)


MONTHS = DataType("other", names=("interval of months",))
_MOMENTS = ("date", "timestamp")


def widened(term: Term, by_bits: int) -> Term:
    return convert(term, _wider(common_type([term]), by_bits))


def _wider(type_: DataType, by_bits: int) -> DataType:
    if type_.family == "integer":
        return DataType("integer", signed_bits(type_) + by_bits)
    if type_.family == "decimal":
        whole, scale = digits(type_)
        return decimal_type(whole + by_bits // 3 + 1, scale)
    return FLOAT64


def _in_type(op: str, arguments: tuple[Term, ...], type_: DataType) -> Term:
    return Term(op, tuple(convert(argument, type_) for argument in arguments), type=type_)


def add(term: Term) -> Term:
    return _in_type(term.op, term.args, _wider(common_type(term.args), 1))


def multiply(term: Term) -> Term:
    family = common_type(term.args).family
    if family == "integer":
        return _in_type("mul", term.args, DataType("integer", sum(signed_bits(a.type) for a in term.args)))
    if family == "decimal":
        sizes = [digits(argument.type) for argument in term.args]
        whole, scale = map(sum, zip(*sizes, strict=True))
        if scale <= MOST_DIGITS // 2:
            factors = [convert(a, decimal_type(*size)) for a, size in zip(term.args, sizes, strict=True)]
            return Term("mul", tuple(factors), type=decimal_type(whole, scale))
    return _in_type("mul", term.args, FLOAT64)


def divide(term: Term) -> Term:
    return _in_type("div", term.args, FLOAT64)


def remainder(term: Term) -> Term:
    """The remainder has the dividend's sign."""
    type_ = common_type(term.args)
    if type_.family != "float":
        return _in_type("mod", term.args, type_)
    # Postgres has no remainder of floats.
    dividend, divisor = (convert(argument, FLOAT64) for argument in term.args)
    quotient = _in_type("div", (dividend, divisor), FLOAT64)
    negative = Term("lt", (quotient, convert(literal(0), FLOAT64)), type=BOOLEAN)
    ceiling, floor = (Term(op, (quotient,), type=FLOAT64) for op in ("ceil", "floor"))
    whole = Term("case", (negative, ceiling, floor), type=FLOAT64)
    return _in_type("sub", (dividend, _in_type("mul", (divisor, whole), FLOAT64)), FLOAT64)


def rounded(term: Term) -> Term:
    """`ROUND`, `FLOOR` or `CEIL`. Engines dispute a float's places, so they round only to wholes."""
    (number,) = term.args
    if number.type.family == "integer":
        return number
    number = widened(number, by_bits=1)
    if number.type.family == "decimal" or not term.value:
        return Term(term.op, (number,), term.value, number.type)
    factor = literal(10**term.value)
    whole = Term("round", (_in_type("mul", (number, factor), FLOAT64),), 0, FLOAT64)
    return _in_type("div", (whole, factor), FLOAT64)


def add_times(term: Term) -> Term:
    """A sum or difference in which a date, timestamp or interval takes part."""
    left, right = term.args
    if term.op == "add" and right.type.family in _MOMENTS:
        left, right = right, left
    if right.op == "literal" and right.type.family == "string" and left.type.family in _MOMENTS:
        right = read_moment(right.value, left.type.family)
    families = left.type.family, right.type.family
    if families == ("duration", "duration"):
        return Term(term.op, (left, right), type=DURATION)
    if families[0] in _MOMENTS and families[1] in _MOMENTS and term.op == "sub":
        return _difference(left, right)
    sign = 1 if term.op == "add" else -1
    if families[0] in _MOMENTS and right.op == "months":
        return Term("add_months", (convert(left, TIMESTAMP),), sign * right.value, TIMESTAMP)
    if families == ("date", "integer") or (families[0] in _MOMENTS and families[1] == "duration"):
        step = sign * (literal(timedelta(days=1)).value if families[1] == "integer" else 1)
        amount = right if families[1] == "duration" else convert(right, INT64)
        micros = Term("mul", (amount, convert(literal(step), INT64)), type=DURATION)
        moved = Term("add_micros", (convert(left, TIMESTAMP), micros), type=TIMESTAMP)
        return moved if families[1] == "duration" else Term("convert", (moved,), type=left.type)
    raise TypeMismatchError(f"{describe(left)} and {describe(right)} cannot be added or subtracted")


def _difference(later: Term, earlier: Term) -> Term:
    if later.type.family == earlier.type.family == "date":
        return Term("days_between", (later, earlier), type=DataType("integer", 32))
    return Term("micros_between", (convert(later, TIMESTAMP), convert(earlier, TIMESTAMP)), type=DURATION)
