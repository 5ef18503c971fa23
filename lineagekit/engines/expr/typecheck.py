"""Giving an expression its types from a schema, and pinning down what engines would dispute.

After type checking, every conversion is explicit and every operand has the type that its operation expects,
so the compilers hold no rules of their own.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import reduce

from lineagekit.engines.expr import coercion
from lineagekit.engines.expr.coercion import (
    TypeMismatchError,
    common_type,
    convert,
    describe,
    read_moment,
    signed_bits,
    unify,
)
from lineagekit.engines.expr.nodes import (
    AGGREGATES,
    DURATION,
    NULL,
    TIME,
    TIMESTAMP,
    Expr,
    RuleError,
    literal,
)
from lineagekit.model.diagnostics import did_you_mean
from lineagekit.model.types import ANY, BOOLEAN, FLOAT64, INT64, STRING, DataType

Place = tuple[str, ...]
"""A column's name, and then the way into it: `("items", "[]", "price")`."""
Casts = Mapping[Place, tuple[DataType, str | None]]
"""For text that rules see as another type, that type and how the text spells a date."""

NUMBERS = ("integer", "decimal", "float")
ORDERED = (*NUMBERS, "boolean", "string", "date", "time", "timestamp", "duration")

_HELD_AS = {
    "categorical": STRING, "enum": STRING, "timestamp": TIMESTAMP, "duration": DURATION, "time": TIME,
    "string": STRING, "any": DataType("other"),
}  # fmt: skip


def find_column(name: str, names: Iterable[str]) -> str | None:
    """`name` as the data spells it: exactly, or else the only one that differs in letter case alone."""
    alike = [other for other in names if other.casefold() == name.casefold()]
    if name in alike:
        return name
    return alike[0] if len(alike) == 1 else None


@dataclass(frozen=True)
class TypeChecker:
    schema: Mapping[str, DataType]
    now: datetime = field(default_factory=lambda: datetime.now(UTC))
    texts: Mapping[str, str] = field(default_factory=dict)
    """For a column whose type was worked out from text, the hidden column that holds that text."""
    casts: Casts = field(default_factory=dict)

    def condition(self, expr: Expr) -> Expr:
        """A condition on each row."""
        if any(each.op in AGGREGATES for each in expr.walk()):
            raise RuleError("a ROW check cannot hold an aggregate. Give it the type AGGREGATE")
        return _condition(self.check(expr))

    def aggregate(self, expr: Expr) -> Expr:
        """One value for the whole table."""
        _require_aggregated(expr)
        return self.check(expr)

    def name(self, written: str) -> str:
        return _find(written, self.schema, "there is no column")

    def stored(self, written: str) -> Expr:
        """A column in the type in which it is stored."""
        name = self.name(written)
        return Expr("column", (), name, self.schema[name])

    def check(self, expr: Expr) -> Expr:
        if expr.type != ANY:
            return expr
        if expr.op == "column":
            stored = self.stored(expr.value)
            return self.typed(read(stored), (stored.value,))
        if expr.op in ("now", "today"):
            return literal(self.now if expr.op == "now" else self.now.astimezone(UTC).date())
        arguments = self._with_text_as_written(expr, tuple(map(self.check, expr.args)))
        if expr.op not in _ACCEPT_NULL and any(each.type.family == "null" for each in arguments):
            return NULL
        checked = _RULES[expr.op](replace(expr, args=arguments))
        return self.typed(checked, _place_of(checked)) if expr.op == "member" else checked

    def _with_text_as_written(self, expr: Expr, arguments: tuple[Expr, ...]) -> tuple[Expr, ...]:
        """The `arguments` of `expr`, with each CSV column that it treats as text back in that form."""
        casts_to_text = expr.op == "cast" and expr.value[0].family == "string"
        if casts_to_text or expr.op in _ON_TEXT:
            return tuple(map(self.as_text, arguments))
        if expr.op in ("eq", "ne", "in") and any(each.type.family == "string" for each in arguments):
            return tuple(self.as_text(each) if each.type.is_numeric else each for each in arguments)
        return arguments

    def typed(self, value: Expr, place: Place) -> Expr:
        """The `value` found at `place`, as the type that its text stands for."""
        cast = self.casts.get(place) if value.type == STRING else None
        return self.check(Expr("cast", (value,), cast)) if cast else value

    def as_text(self, expr: Expr) -> Expr:
        """A CSV column as it was written, so that a rule about text can read `zip` codes; else `expr`."""
        stored = expr.args[0] if expr.op == "read" else expr
        if stored.op == "column" and stored.value in self.texts:
            return Expr("column", (), self.texts[stored.value], STRING)
        return expr


def read(stored: Expr) -> Expr:
    """A stored value as rules see it: labels as text, timestamps in UTC, durations in microseconds."""
    if stored.type.family == "null":
        return NULL
    return Expr("read", (stored,), type=_HELD_AS.get(stored.type.family, stored.type))


def require(expr: Expr, *families: str, needs: str) -> Expr:
    if expr.type.family not in (*families, "null"):
        raise TypeMismatchError(f"{describe(expr)} is not {needs}")
    return expr


def _place_of(expr: Expr) -> Place:
    if expr.op == "read":
        return _place_of(expr.args[0])
    if expr.op == "member":
        return (*_place_of(expr.args[0]), expr.value)
    return (expr.value if expr.op == "column" else "",)


def _find(written: str, names: Iterable[str], lacking: str) -> str:
    name = find_column(written, names)
    if name is None:
        raise RuleError(f"{lacking} `{written}`.{did_you_mean(written, names)}")
    return name


def _require_aggregated(expr: Expr) -> None:
    if expr.op == "column":
        raise RuleError(f"an AGGREGATE check reads `{expr.value}` outside an aggregate such as MAX or SUM")
    for argument in expr.args:
        if expr.op not in AGGREGATES:
            _require_aggregated(argument)
        elif any(each.op in AGGREGATES for each in argument.walk()):
            raise RuleError("an aggregate cannot hold another")


def _condition(expr: Expr) -> Expr:
    return convert(require(expr, "boolean", needs="a true-or-false condition"), BOOLEAN)


def _comparable(exprs: Iterable[Expr]) -> tuple[Expr, ...]:
    return unify([require(expr, *ORDERED, needs="a value that can be compared") for expr in exprs])


def _logic(expr: Expr) -> Expr:
    return Expr(expr.op, tuple(map(_condition, expr.args)), type=BOOLEAN)


def _comparison(expr: Expr) -> Expr:
    return Expr(expr.op, _comparable(expr.args), type=BOOLEAN)


def _in(expr: Expr) -> Expr:
    if expr.args[0].type.family == "null":
        return NULL
    subject, *items = _comparable(expr.args)
    constants = dict.fromkeys(item for item in items if item.op == "literal" and item.value is not None)
    tests = [Expr("eq", (subject, item), type=BOOLEAN) for item in items if item not in constants]
    listed = [Expr("in", (subject, *constants), type=BOOLEAN)] if constants else []
    return Expr("or", (*listed, *tests), type=BOOLEAN)


def _choice(expr: Expr) -> Expr:
    values = _comparable(expr.args)
    type_ = common_type(values)
    return NULL if type_.family == "null" else Expr(expr.op, values, type=type_)


def _case(expr: Expr) -> Expr:
    *branches, otherwise = expr.args
    tests, values = map(_condition, branches[::2]), _comparable([*branches[1::2], otherwise])
    type_ = common_type(values)
    pairs = [each for pair in zip(tests, values, strict=False) for each in pair]
    return NULL if type_.family == "null" else Expr("case", (*pairs, values[-1]), type=type_)


def _typed(result: DataType, *families: str, needs: str) -> Callable[[Expr], Expr]:
    def rule(expr: Expr) -> Expr:
        for argument in expr.args:
            require(argument, *families, needs=needs)
        return replace(expr, type=result)

    return rule


def _length(expr: Expr) -> Expr:
    subject = require(expr.args[0], "string", "list", needs="text or a list")
    return Expr("list_length" if subject.type.family == "list" else "length", (subject,), type=INT64)


def _member(expr: Expr) -> Expr:
    members = require(expr.args[0], "struct", needs="a struct").type.members
    name = _find(expr.value, members, f"{describe(expr.args[0])} has no member")
    return read(Expr("member", expr.args, name, members[name]))


def _part(expr: Expr) -> Expr:
    moment = require(expr.args[0], "date", "timestamp", needs="a date or a timestamp")
    return Expr("part", (convert(moment, TIMESTAMP),), expr.value, INT64)


def _cast(expr: Expr) -> Expr:
    (source,), (target, time_format) = expr.args, expr.value
    if source.op == "literal" and source.type == STRING and target.family in ("date", "time", "timestamp"):
        source = read_moment(source.value, target.family)
    require(source, *(family for family in ORDERED if family != "duration"), needs="a value that can be cast")
    if source.type.family == "integer":
        source = convert(source, DataType("integer", 64 if signed_bits(source.type) <= 64 else 128))
    if source.type.family == target.family and target.family in ("date", "time", "timestamp"):
        return source
    if target.family == "decimal" and target.precision is None:
        target = DataType("decimal", precision=38, scale=9)
    if target.family == "timestamp":
        target = DataType("timestamp", unit="us", timezone=target.timezone)
    return read(Expr("cast", (source,), time_format, target))


def _numeric(rule: Callable[[Expr], Expr]) -> Callable[[Expr], Expr]:
    def checked(expr: Expr) -> Expr:
        for argument in expr.args:
            require(argument, *NUMBERS, needs="a number")
        return rule(expr)

    return checked


def _on_floats(result: DataType) -> Callable[[Expr], Expr]:
    return _numeric(lambda expr: replace(expr, args=(convert(expr.args[0], FLOAT64),), type=result))


def _add(expr: Expr) -> Expr:
    if all(argument.type.is_numeric for argument in expr.args):
        return coercion.add(expr)
    return coercion.add_times(expr)


def _abs(expr: Expr) -> Expr:
    subject = require(expr.args[0], *NUMBERS, "duration", needs="a number")
    wide = subject if subject.type == DURATION else coercion.widened(subject, by_bits=1)
    return Expr("abs", (wide,), type=wide.type)


def _count(expr: Expr) -> Expr:
    if expr.args[0].type.family == "null":
        return literal(0)
    if expr.op == "count_distinct":
        _comparable(expr.args)
    return replace(expr, type=INT64)


def _extreme(expr: Expr) -> Expr:
    (subject,) = _comparable(expr.args)
    if subject.type != BOOLEAN:
        return Expr(expr.op, (subject,), type=subject.type)
    # Postgres has no MIN or MAX of booleans.
    number = Expr("case", (subject, literal(1), Expr("not", (subject,), type=BOOLEAN), literal(0), NULL))
    return Expr("eq", (_extreme(Expr(expr.op, (_case(number),))), literal(1)), type=BOOLEAN)


def _sum(expr: Expr) -> Expr:
    wide = coercion.widened(expr.args[0], by_bits=33)
    return Expr("sum", (wide,), type=wide.type)


def _concat(expr: Expr) -> Expr:
    texts = [require(argument, "string", needs="text") for argument in expr.args]
    return reduce(lambda left, right: Expr("concat", (left, right), type=STRING), texts)


_ON_TEXT = ("length", "lower", "upper", "trim", "ltrim", "rtrim", "substring", "replace", "concat", "matches")
_ACCEPT_NULL = (
    "and",
    "or",
    "is_null",
    "in",
    "case",
    "coalesce",
    "greatest",
    "least",
    "count",
    "count_distinct",
)
_RULES: dict[str, Callable[[Expr], Expr]] = {
    **dict.fromkeys(["and", "or", "not"], _logic),
    **dict.fromkeys(["eq", "ne", "lt", "le", "gt", "ge"], _comparison),
    **dict.fromkeys(["coalesce", "greatest", "least"], _choice),
    **dict.fromkeys(_ON_TEXT, _typed(STRING, "string", needs="text")),
    **dict.fromkeys(["add", "sub"], _add),
    **dict.fromkeys(["round", "floor", "ceil"], _numeric(coercion.rounded)),
    **dict.fromkeys(["sqrt", "power", "avg", "stddev"], _on_floats(FLOAT64)),
    **dict.fromkeys(["count", "count_distinct"], _count),
    **dict.fromkeys(["min", "max"], _extreme),
    **dict.fromkeys(["list_length", "distinct_length"], _typed(INT64, "list", needs="a list")),
    "is_null": lambda expr: literal(True) if expr.args[0] is NULL else replace(expr, type=BOOLEAN),
    "in": _in,
    "case": _case,
    "matches": _typed(BOOLEAN, "string", needs="text"),
    "length": _length,
    "byte_length": _typed(INT64, "binary", needs="binary"),
    "concat": _concat,
    "member": _member,
    "part": _part,
    "cast": _cast,
    "months": lambda expr: replace(expr, type=coercion.MONTHS),
    "mul": _numeric(coercion.multiply),
    "div": _numeric(coercion.divide),
    "mod": _numeric(coercion.remainder),
    "abs": _abs,
    "is_nan": _on_floats(BOOLEAN),
    "count_rows": lambda expr: replace(expr, type=INT64),
    "sum": _numeric(_sum),
}
