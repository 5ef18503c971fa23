"""Whether a value is within an exact type, such as `int8` or `decimal(6, 2)`, as an expression."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from math import inf

from lineagekit.engines.cast_rules import NUMBER, excess_digits
from lineagekit.engines.expr.coercion import TypeMismatchError, describe, digits
from lineagekit.engines.expr.nodes import MOST_DIGITS, NULL, Expr, call, literal
from lineagekit.engines.expr.typecheck import NUMBERS, TypeChecker, require
from lineagekit.model.types import FLOAT64, INT64, STRING, DataType
from lineagekit.types.properties import FRACTION_DIGITS, integer_range

# The least size that rounds to infinity.
_FLOAT_OVERFLOWS = {16: 65520, 32: 3.4028235677973366e38}
_WIDEST_INTEGER = DataType("decimal", precision=MOST_DIGITS, scale=0)
_THOUSANDS_DIGITS = 3
_MICROSECOND_DIGITS = FRACTION_DIGITS["us"]


def has_limits(type_: DataType) -> bool:
    """Whether it leaves out some values of its own family. What it holds inside is not looked at."""
    match type_.family:
        case "integer":
            return type_.bits is not None
        case "float":
            return type_.bits in _FLOAT_OVERFLOWS
        case "enum":
            return bool(type_.names)
    return type_.precision is not None or type_.length is not None or type_.unit not in (None, "ns")


def can_test(limit: DataType, stored: DataType) -> bool:
    """Whether `fits` can hold values that are stored so to `limit`."""
    is_text = stored.family in ("string", "categorical", "enum")
    match limit.family:
        case "integer" | "float" | "decimal":
            return is_text or stored.family in NUMBERS
        case "string" | "enum":
            return is_text or stored.family == "integer"
        case "timestamp" | "duration" if stored.family == limit.family:
            # Rules see no nanoseconds.
            return stored.unit != "ns" or limit.unit != "us"
        case "timestamp":
            return is_text
    return stored.family == limit.family and limit.family in ("binary", "list")


def fits(value: Expr, limit: DataType, checker: TypeChecker) -> Expr:
    """NULL for a null value."""
    if value.type.family == "null":
        return NULL
    match limit.family:
        case "string" | "enum":
            test = _text_fits(checker.as_text(value), limit)
        case "binary":
            test = call("le", call("byte_length", value), literal(limit.length))
        case "list":
            test = call("eq", call("length", value), literal(limit.length))
        case "timestamp" | "duration":
            test = _time_fits(value, limit, checker)
        case _ if not limit.is_numeric:
            raise TypeMismatchError(f"{describe(value)} cannot be held to {limit}")
        case _ if value.type == STRING:
            test = _numeral_fits(value, limit, checker)
        case _:
            test = _number_fits(require(value, *NUMBERS, needs="a number"), limit, checker)
    return call("case", call("is_null", value), NULL, call("coalesce", test, literal(False)))


def is_multiple(value: Expr, factor: Expr) -> Expr:
    if require(value, *NUMBERS, needs="a number").type.family != "float":
        return call("eq", call("mod", value, factor), literal(0))
    # A float holds 0.07 only nearly, so the quotient may miss a whole number by its own precision.
    precision = literal(Decimal("2e-7" if value.type.bits == 32 else "1e-15"))
    quotient = call("div", value, factor)
    miss = call("abs", call("sub", quotient, call("round", quotient, value=0)))
    return call(
        "and", call("lt", miss, literal(1)), call("le", miss, call("mul", call("abs", quotient), precision))
    )


def _matches(text: Expr, pattern: str) -> Expr:
    return call("matches", text, value=pattern)


def _text_fits(value: Expr, limit: DataType) -> Expr:
    text = value if value.type == STRING else call("cast", value, value=(STRING, None))
    if limit.family == "enum":
        return call("in", text, *map(literal, limit.names))
    return call("le", call("length", text), literal(limit.length))


def _time_fits(value: Expr, limit: DataType, checker: TypeChecker) -> Expr:
    if value.type == STRING:
        return call("not", _matches(value, str(excess_digits(STRING, limit))))
    span = (
        value
        if limit.family == "duration"
        else checker.check(call("sub", value, literal(datetime(1970, 1, 1))))
    )
    step = 10 ** (_MICROSECOND_DIGITS - FRACTION_DIGITS[limit.unit or "us"])
    return is_multiple(replace(require(span, "duration", needs="a duration"), type=INT64), literal(step))


def _numeral_fits(text: Expr, limit: DataType, checker: TypeChecker) -> Expr:
    """Digits are counted in the text, as a float would round them."""

    def read_as(type_: DataType) -> Expr:
        return _number_fits(checker.check(call("cast", text, value=(type_, None))), limit, checker)

    if limit.family == "float":
        return read_as(FLOAT64)
    if limit.family == "integer":
        return call("and", _matches(text, r"^ *[+-]?[0-9]+(\.0*)? *$"), read_as(_WIDEST_INTEGER))
    whole, places = digits(limit)
    plain = _matches(text, rf"^ *[+-]?0*[0-9]{{0,{whole}}}(\.[0-9]{{0,{places}}}0*)? *$")
    is_number = _matches(text, f"^ *{NUMBER} *$")
    return call("case", _matches(text, "[eE]"), read_as(FLOAT64), call("and", is_number, plain))


def _number_fits(number: Expr, limit: DataType, checker: TypeChecker) -> Expr:
    if limit.family == "float":
        size = call("abs", number)
        # NaN is above infinity, and every float type holds both.
        overflow = literal(_FLOAT_OVERFLOWS[limit.bits or 32])
        return call("or", call("lt", size, overflow), call("ge", size, literal(inf)))
    places = limit.scale or 0
    in_range = call("and", literal(True), *_bounds(number, limit))
    if number.type.family == "integer" or (number.type.scale is not None and number.type.scale <= places):
        return in_range
    exact = is_multiple(number, literal(Decimal(1).scaleb(-places)))
    if (text := checker.as_text(number)) is not number:
        # Reading a CSV file may have rounded it. So many digits follow no mark between thousands.
        excess = rf"[.,][0-9]{{{max(places, _THOUSANDS_DIGITS)}}}0*[1-9][0-9]*\s*$"
        exact = call("and", exact, call("not", _matches(text, excess)))
    # Postgres raises where the quotient of a huge float overflows.
    return call("case", in_range, exact, literal(False))


def _bounds(number: Expr, limit: DataType) -> Iterator[Expr]:
    """A bound that the stored type cannot reach is left out, as it may not be a value of that type."""
    if limit.family == "integer":
        least, most = integer_range(limit)
        low, high = call("ge", number, literal(least)), most + 1
    else:
        high = 10 ** digits(limit)[0]
        least, low = -high, call("gt", number, literal(-high))
    has_size = number.type.family == "integer" or number.type.precision is not None
    reach = 10 ** digits(number.type)[0] if has_size else inf
    if least > -reach:
        yield low
    if high < reach:
        yield call("lt", number, literal(high))
