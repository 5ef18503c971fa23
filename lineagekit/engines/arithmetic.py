"""The types of sums, products and roundings: exact for integers and decimals, and wide enough not to wrap."""

from datetime import timedelta

from lineagekit.engines.coercion import (
    TypeMismatchError,
    common_type,
    convert,
    decimal_type,
    describe,
    digits,
    read_moment,
    signed_bits,
)
from lineagekit.engines.terms import DURATION, MOST_DIGITS, TIMESTAMP, Term, literal
from lineagekit.model.types import BOOLEAN, FLOAT64, INT64, DataType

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
