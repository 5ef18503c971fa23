"""What each kind of row check asks of a row, as a typed expression or a key."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from lineagekit.engines.base import Engine, Key
from lineagekit.engines.expr.coercion import common_type, convert
from lineagekit.engines.expr.nodes import NULL, TIME, TIMESTAMP, Expr, call, column, literal
from lineagekit.engines.expr.parser import parse_rule_text
from lineagekit.engines.expr.typecheck import NUMBERS, ORDERED, TypeChecker, read, require
from lineagekit.model.quality.rules import Rule
from lineagekit.model.types import BOOLEAN, DATE, FLOAT64, DataType
from lineagekit.quality.rules.exact_types import fits, is_multiple
from lineagekit.quality.rules.polars_expressions import native_expr
from lineagekit.quality.rules.text_formats import PATTERNS, spells

Params = Mapping[str, Any]

_BOUNDS = {"min": "ge", "max": "le", "exclusive_min": "gt", "exclusive_max": "lt"}
_PARSED = {
    "date": (DATE, ("date",)),
    "timestamp": (TIMESTAMP, ("timestamp", "date")),
    "time": (TIME, ("time",)),
    "integer": (DataType("integer", 64), ("integer",)),
    "number": (FLOAT64, NUMBERS),
    "boolean": (BOOLEAN, ("boolean",)),
}


def row_condition(
    rule: Rule, checker: TypeChecker, engine: Engine, others: Mapping[str, Engine]
) -> Expr | Key:
    params: Params = rule.params
    if rule.kind == "expr":
        if params.get("language") == "polars":
            return native_expr(rule, engine)
        return checker.condition(parse_rule_text(params["expr"]))
    if rule.kind == "unique":
        return Key(tuple(_key_part(name, params.get("path", ()), checker) for name in rule.columns))
    if rule.kind == "foreign_key":
        return _foreign_key(rule, checker, others[params["dataset"]])

    path = params.get("path", ())

    def test(name: str, value: Expr) -> Expr:
        value = checker.typed(value, (checker.name(name), *path))
        return checker.condition(_TESTS[rule.kind](value, params, checker))

    tests = [
        _inside(checker.check(column(name)), path, partial(test, name), checker) for name in rule.columns
    ]
    return checker.condition(call("and", *tests))


def is_complete(key: Key, checker: TypeChecker) -> Expr:
    return checker.condition(call("and", *(call("not", call("is_null", part)) for part in key.parts)))


def _inside(value: Expr, path: Sequence[str], test: Callable[[Expr], Expr], checker: TypeChecker) -> Expr:
    """`test` of what `path` leads to. It is NULL where a parent is null."""
    if not path:
        return test(value)
    if value is NULL:
        return NULL
    if path[0] != "[]":
        inner = _inside(checker.check(call("member", value, value=path[0])), path[1:], test, checker)
        return checker.condition(call("case", call("is_null", value), NULL, inner))
    items = require(value, "list", needs="a list").type.items or (DataType("other"),)
    inner = _inside(read(Expr("element", (), len(path), items[0])), path[1:], test, checker)
    if not any(expr.op == "element" for expr in inner.walk()):
        # The items are all null, so the test is a constant, which holds of a list only if it is empty.
        return checker.condition(call("or", call("eq", call("list_length", value), literal(0)), inner))
    return Expr("every", (value, checker.condition(inner)), len(path), BOOLEAN)


def _key_part(name: str, path: Sequence[str], checker: TypeChecker) -> Expr:
    part = checker.stored(name)
    if part.type.family == "null":
        return convert(NULL, BOOLEAN)
    if path or part.type.family in ("float", "enum", "categorical") or (part.value,) in checker.casts:
        part = checker.check(column(name))
    for member in path:
        part = checker.check(call("member", part, value=member))
    return part


def _foreign_key(rule: Rule, checker: TypeChecker, parent: Engine) -> Key:
    referenced: Any = rule.params.get("columns") or rule.columns
    parent = parent.expecting(referenced)
    parent_checker = TypeChecker(parent.schema, checker.now, parent.texts)
    pairs = []
    for ours, theirs in zip(rule.columns, referenced, strict=True):
        pair = checker.check(column(ours)), parent_checker.check(column(theirs))
        if any(part.type.family == "string" for part in pair):
            pair = checker.as_text(pair[0]), parent_checker.as_text(pair[1])
        type_ = common_type([require(part, *ORDERED, needs="a key that can be compared") for part in pair])
        pairs.append([convert(part, BOOLEAN if type_.family == "null" else type_) for part in pair])
    return Key(tuple(pair[0] for pair in pairs), parent, tuple(pair[1] for pair in pairs))


def _within(value: Expr, params: Params) -> list[Expr]:
    return [
        call(op, value, literal(params[key])) for key, op in _BOUNDS.items() if params.get(key) is not None
    ]


def _range(value: Expr, params: Params, checker: TypeChecker) -> Expr:
    # NaN is above every number, so a finite upper bound refuses it already.
    capped = any(isinstance(params.get(key), int | float) for key in ("max", "exclusive_max"))
    # Postgres has NaN among its decimals too.
    has_nan = value.type.family in ("float", "decimal")
    not_nan = [call("not", call("is_nan", value))] if has_nan and not capped else []
    return call("and", *_within(value, params), *not_nan)


def _listed(value: Expr, values: Sequence[Any]) -> Expr:
    constants = [literal(each) for each in values if each is not None]
    return (
        call("in", value, *constants)
        if constants
        else call("case", call("is_null", value), NULL, literal(False))
    )


def _values_not_in(value: Expr, params: Params, checker: TypeChecker) -> Expr:
    # A list of stand-ins for "missing" is often shared between columns, so those of another type are skipped.
    textual = checker.as_text(value)
    texts = [each for each in params["forbidden"] if isinstance(each, str)]
    rest = [each for each in params["forbidden"] if not isinstance(each, str)]
    if value.type.family in ("date", "time", "timestamp"):
        tests = [_listed(value, [each for each in texts if each[:2].isdecimal()])]
    else:
        tests = [_listed(textual, texts if textual.type.family == "string" else [])]
    tests.append(_listed(value, rest if value.type.is_numeric or value.type == BOOLEAN else []))
    nulls = [call("is_null", value)] if None in params["forbidden"] else []
    return call("not", call("or", *tests, *nulls))


def _parses_as(value: Expr, params: Params, checker: TypeChecker) -> Expr:
    tests = [_is_readable_as(value, params, checker)] if "type" in params else []
    return call(
        "and", *tests, *(fits(value, DataType.parse(each), checker) for each in params.get("fits", ()))
    )


def _is_readable_as(value: Expr, params: Params, checker: TypeChecker) -> Expr:
    if params["type"] in PATTERNS:
        return spells(value, params["type"])
    target, families = _PARSED[params["type"]]
    if value.type.family in families:
        return call("case", call("is_null", value), NULL, literal(True))
    text = require(checker.as_text(value), "string", needs=f"text or of type {params['type']}")
    parsed = call("cast", text, value=(target, params.get("format")))
    return call("case", call("is_null", text), NULL, call("not", call("is_null", parsed)))


_TESTS: dict[str, Callable[[Expr, Params, TypeChecker], Expr]] = {
    "not_null": lambda value, params, checker: call("not", call("is_null", value)),
    "values_in": lambda value, params, checker: _listed(value, params["allowed"]),
    "values_not_in": _values_not_in,
    "range": _range,
    "regex": lambda value, params, checker: call("matches", value, value=params["pattern"]),
    "length": lambda value, params, checker: call("and", *_within(call("length", value), params)),
    "unique_items": lambda value, *_: call("eq", call("distinct_length", value), call("list_length", value)),
    "multiple_of": lambda value, params, checker: is_multiple(value, literal(params["factor"])),
    "parses_as": _parses_as,
}
