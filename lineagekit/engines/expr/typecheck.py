"""Giving a term its types from a schema, and pinning down what engines would dispute.

After binding, every conversion is explicit and every operand has the type that its operation expects,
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
    RuleError,
    Term,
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
    return name if name in alike else alike[0] if len(alike) == 1 else None


@dataclass(frozen=True)
class TypeChecker:
    schema: Mapping[str, DataType]
    now: datetime = field(default_factory=lambda: datetime.now(UTC))
    texts: Mapping[str, str] = field(default_factory=dict)
    """For a column whose type was worked out from text, the hidden column that holds that text."""
    casts: Casts = field(default_factory=dict)

    def condition(self, term: Term) -> Term:
        """A condition on each row."""
        if any(each.op in AGGREGATES for each in term.walk()):
            raise RuleError("a ROW check cannot hold an aggregate. Give it the type AGGREGATE")
        return _condition(self.bind(term))

    def aggregate(self, term: Term) -> Term:
        """One value for the whole table."""
        _require_aggregated(term)
        return self.bind(term)

    def name(self, written: str) -> str:
        return _find(written, self.schema, "there is no column")

    def stored(self, written: str) -> Term:
        """A column in the type in which it is stored."""
        name = self.name(written)
        return Term("column", (), name, self.schema[name])

    def bind(self, term: Term) -> Term:
        if term.type != ANY:
            return term
        if term.op == "column":
            stored = self.stored(term.value)
            return self.typed(read(stored), (stored.value,))
        if term.op in ("now", "today"):
            return literal(self.now if term.op == "now" else self.now.astimezone(UTC).date())
        arguments = tuple(self.bind(argument) for argument in term.args)
        texts = [each for each in arguments if each.type.family == "string"]
        if term.op in _ON_TEXT or (term.op == "cast" and term.value[0].family == "string"):
            arguments = tuple(map(self.as_text, arguments))
        elif texts and term.op in ("eq", "ne", "in"):
            arguments = tuple(self.as_text(each) if each.type.is_numeric else each for each in arguments)
        if term.op not in _ACCEPT_NULL and any(each.type.family == "null" for each in arguments):
            return NULL
        bound = _RULES[term.op](replace(term, args=arguments))
        return self.typed(bound, _place_of(bound)) if term.op == "member" else bound

    def typed(self, value: Term, place: Place) -> Term:
        """The `value` found at `place`, as the type that its text stands for."""
        cast = self.casts.get(place) if value.type == STRING else None
        return self.bind(Term("cast", (value,), cast)) if cast else value

    def as_text(self, term: Term) -> Term:
        """A CSV column as it was written, so that a rule about text can read `zip` codes; else `term`."""
        stored = term.args[0] if term.op == "read" else term
        if stored.op == "column" and stored.value in self.texts:
            return Term("column", (), self.texts[stored.value], STRING)
        return term


def read(stored: Term) -> Term:
    """A stored value as rules see it: labels as text, timestamps in UTC, durations in microseconds."""
    if stored.type.family == "null":
        return NULL
    return Term("read", (stored,), type=_HELD_AS.get(stored.type.family, stored.type))


def require(term: Term, *families: str, needs: str) -> Term:
    if term.type.family not in (*families, "null"):
        raise TypeMismatchError(f"{describe(term)} is not {needs}")
    return term


def _place_of(term: Term) -> Place:
    if term.op == "read":
        return _place_of(term.args[0])
    if term.op == "member":
        return (*_place_of(term.args[0]), term.value)
    return (term.value if term.op == "column" else "",)


def _find(written: str, names: Iterable[str], lacking: str) -> str:
    name = find_column(written, names)
    if name is None:
        raise RuleError(f"{lacking} `{written}`.{did_you_mean(written, names)}")
    return name


def _require_aggregated(term: Term) -> None:
    if term.op == "column":
        raise RuleError(f"an AGGREGATE check reads `{term.value}` outside an aggregate such as MAX or SUM")
    for argument in term.args:
        if term.op not in AGGREGATES:
            _require_aggregated(argument)
        elif any(each.op in AGGREGATES for each in argument.walk()):
            raise RuleError("an aggregate cannot hold another")


def _condition(term: Term) -> Term:
    return convert(require(term, "boolean", needs="a true-or-false condition"), BOOLEAN)


def _comparable(terms: Iterable[Term]) -> tuple[Term, ...]:
    return unify([require(term, *ORDERED, needs="a value that can be compared") for term in terms])


def _logic(term: Term) -> Term:
    return Term(term.op, tuple(map(_condition, term.args)), type=BOOLEAN)


def _comparison(term: Term) -> Term:
    return Term(term.op, _comparable(term.args), type=BOOLEAN)


def _in(term: Term) -> Term:
    if term.args[0].type.family == "null":
        return NULL
    subject, *items = _comparable(term.args)
    constants = dict.fromkeys(item for item in items if item.op == "literal" and item.value is not None)
    tests = [Term("eq", (subject, item), type=BOOLEAN) for item in items if item not in constants]
    listed = [Term("in", (subject, *constants), type=BOOLEAN)] if constants else []
    return Term("or", (*listed, *tests), type=BOOLEAN)


def _choice(term: Term) -> Term:
    values = _comparable(term.args)
    type_ = common_type(values)
    return NULL if type_.family == "null" else Term(term.op, values, type=type_)


def _case(term: Term) -> Term:
    *branches, otherwise = term.args
    tests, values = map(_condition, branches[::2]), _comparable([*branches[1::2], otherwise])
    type_ = common_type(values)
    pairs = [each for pair in zip(tests, values, strict=False) for each in pair]
    return NULL if type_.family == "null" else Term("case", (*pairs, values[-1]), type=type_)


def _typed(result: DataType, *families: str, needs: str) -> Callable[[Term], Term]:
    def rule(term: Term) -> Term:
        for argument in term.args:
            require(argument, *families, needs=needs)
        return replace(term, type=result)

    return rule


def _length(term: Term) -> Term:
    subject = require(term.args[0], "string", "list", needs="text or a list")
    return Term("list_length" if subject.type.family == "list" else "length", (subject,), type=INT64)


def _member(term: Term) -> Term:
    members = require(term.args[0], "struct", needs="a struct").type.members
    name = _find(term.value, members, f"{describe(term.args[0])} has no member")
    return read(Term("member", term.args, name, members[name]))


def _part(term: Term) -> Term:
    moment = require(term.args[0], "date", "timestamp", needs="a date or a timestamp")
    return Term("part", (convert(moment, TIMESTAMP),), term.value, INT64)


def _cast(term: Term) -> Term:
    (source,), (target, time_format) = term.args, term.value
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
    return read(Term("cast", (source,), time_format, target))


def _numeric(rule: Callable[[Term], Term]) -> Callable[[Term], Term]:
    def checked(term: Term) -> Term:
        for argument in term.args:
            require(argument, *NUMBERS, needs="a number")
        return rule(term)

    return checked


def _on_floats(result: DataType) -> Callable[[Term], Term]:
    return _numeric(lambda term: replace(term, args=(convert(term.args[0], FLOAT64),), type=result))


def _add(term: Term) -> Term:
    if all(argument.type.is_numeric for argument in term.args):
        return coercion.add(term)
    return coercion.add_times(term)


def _abs(term: Term) -> Term:
    subject = require(term.args[0], *NUMBERS, "duration", needs="a number")
    wide = subject if subject.type == DURATION else coercion.widened(subject, by_bits=1)
    return Term("abs", (wide,), type=wide.type)


def _count(term: Term) -> Term:
    if term.args[0].type.family == "null":
        return literal(0)
    if term.op == "count_distinct":
        _comparable(term.args)
    return replace(term, type=INT64)


def _extreme(term: Term) -> Term:
    (subject,) = _comparable(term.args)
    if subject.type != BOOLEAN:
        return Term(term.op, (subject,), type=subject.type)
    # Postgres has no MIN or MAX of booleans.
    number = Term("case", (subject, literal(1), Term("not", (subject,), type=BOOLEAN), literal(0), NULL))
    return Term("eq", (_extreme(Term(term.op, (_case(number),))), literal(1)), type=BOOLEAN)


def _sum(term: Term) -> Term:
    wide = coercion.widened(term.args[0], by_bits=33)
    return Term("sum", (wide,), type=wide.type)


def _concat(term: Term) -> Term:
    texts = [require(argument, "string", needs="text") for argument in term.args]
    return reduce(lambda left, right: Term("concat", (left, right), type=STRING), texts)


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
_RULES: dict[str, Callable[[Term], Term]] = {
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
    "is_null": lambda term: literal(True) if term.args[0] is NULL else replace(term, type=BOOLEAN),
    "in": _in,
    "case": _case,
    "matches": _typed(BOOLEAN, "string", needs="text"),
    "length": _length,
    "byte_length": _typed(INT64, "binary", needs="binary"),
    "concat": _concat,
    "member": _member,
    "part": _part,
    "cast": _cast,
    "months": lambda term: replace(term, type=coercion.MONTHS),
    "mul": _numeric(coercion.multiply),
    "div": _numeric(coercion.divide),
    "mod": _numeric(coercion.remainder),
    "abs": _abs,
    "is_nan": _on_floats(BOOLEAN),
    "count_rows": lambda term: replace(term, type=INT64),
    "sum": _numeric(_sum),
}
