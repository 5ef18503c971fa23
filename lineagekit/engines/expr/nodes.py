"""The small expression tree that stands between a rule and every engine."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from lineagekit.model.errors import LineageError
from lineagekit.model.types import ANY, BOOLEAN, DATE, FLOAT64, STRING, DataType

NULL_TYPE = DataType("null")
TIME = DataType("time")
TIMESTAMP = DataType("timestamp", unit="us")
"""Every timestamp is held as wall time in UTC, so no session's time zone can change a verdict."""
DURATION = DataType("duration", unit="us")
"""Every duration is held as a whole number of microseconds."""
MOST_DIGITS = 38
NOT_FINITE_NAMES = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}

AGGREGATES = frozenset(["count_rows", "count", "count_distinct", "sum", "avg", "min", "max", "stddev"])

_MOST_NODES = 500_000
# An engine's spelling of these names the operand about this many times.
_REPEATS = dict.fromkeys(["cast", "round", "floor", "ceil", "mod", "div", "sqrt", "greatest"], 4)


class RuleError(LineageError):
    """A rule cannot be read, or cannot be evaluated on this data."""


class UnsupportedError(RuleError):
    """A pattern or query may be right for another tool, and cannot be run alike on every engine."""


@dataclass(frozen=True, slots=True)
class Expr:
    """An operation on expressions: `a > 1` is `Expr("gt", (column("a"), literal(1)))`.

    `value` holds what is not an operand, such as a column's name.
    `type` is `ANY` until a `TypeChecker` sets it.
    """

    op: str
    args: tuple["Expr", ...] = ()
    value: Any = None
    type: DataType = ANY
    size: int = field(init=False, compare=False, repr=False)
    """How many nodes it comes to when compiled. Shared operands make that far more than were written."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "size", 1 + _REPEATS.get(self.op, 1) * sum(each.size for each in self.args))
        if self.size > _MOST_NODES:
            raise RuleError("the rule is too large to compile. Split it into several rules")

    def walk(self) -> Iterator["Expr"]:
        yield self
        for argument in self.args:
            yield from argument.walk()

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that it reads, in order of appearance."""
        return tuple(dict.fromkeys(expr.value for expr in self.walk() if expr.op == "column"))


NULL = Expr("literal", type=NULL_TYPE)


def call(op: str, *args: Expr, value: Any = None) -> Expr:
    return Expr(op, args, value)


def column(name: str) -> Expr:
    return Expr("column", value=name)


def literal(value: Any) -> Expr:
    """A typed constant. A float counts as the decimal that it prints as, so `0.1` is exactly a tenth."""
    match value:
        case None:
            return NULL
        case bool():
            return Expr("literal", (), value, BOOLEAN)
        case int() if abs(value) < 10**MOST_DIGITS:
            return Expr("literal", (), value, DataType("integer", value.bit_length() + 1))
        case int() | float() | Decimal():
            return _fraction(Decimal(str(value)))
        case str():
            return Expr("literal", (), value, STRING)
        case datetime():
            utc = value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value
            return Expr("literal", (), utc, TIMESTAMP)
        case date():
            return Expr("literal", (), value, DATE)
        case time():
            return Expr("literal", (), value, TIME)
        case timedelta():
            return Expr("literal", (), value // timedelta(microseconds=1), DURATION)
    raise RuleError(f"a {type(value).__name__} cannot be used as a value")


def _fraction(number: Decimal) -> Expr:
    scale = max(0, -int(number.as_tuple().exponent)) if number.is_finite() else math.inf
    whole_digits = max(1, number.adjusted() + 1)
    if scale > MOST_DIGITS // 2 or whole_digits + scale > MOST_DIGITS:
        return Expr("literal", (), float(number), FLOAT64)
    type_ = DataType("decimal", precision=whole_digits + int(scale), scale=int(scale))
    return Expr("literal", (), number, type_)
