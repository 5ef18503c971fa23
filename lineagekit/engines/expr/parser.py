"""Reading a rule's SQL text into an `Expr`. Whatever is not listed here is refused."""

import re
from collections.abc import Callable
from datetime import timedelta
from decimal import Decimal
from functools import lru_cache, reduce
from typing import Any

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError

from lineagekit.engines.expr.nodes import AGGREGATES, NULL, Expr, RuleError, call, column, literal
from lineagekit.engines.expr.regex import escaped, like_pattern, portable_pattern
from lineagekit.model.diagnostics import did_you_mean
from lineagekit.model.types import DATE
from lineagekit.types.sql import from_sql_type

MOST_CHARACTERS = 200_000
MOST_DEPTH = 60

_OPERATORS: dict[type, str] = {
    exp.EQ: "eq", exp.NEQ: "ne", exp.LT: "lt", exp.LTE: "le", exp.GT: "gt", exp.GTE: "ge",
    exp.Add: "add", exp.Sub: "sub", exp.Mul: "mul", exp.Div: "div", exp.Mod: "mod", exp.DPipe: "concat",
}  # fmt: skip
_DATE_PARTS = ("YEAR", "MONTH", "DAY", "HOUR", "MINUTE")
_UNIT_SECONDS = {"SECOND": 1, "MINUTE": 60, "HOUR": 3600, "DAY": 86400, "WEEK": 604800}
_UNIT_MONTHS = {"MONTH": 1, "YEAR": 12}
_CASTABLE = ("boolean", "integer", "float", "decimal", "string", "date", "time", "timestamp")
_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|`([^`]*)`""")
_ANY_NUMBER = 1000


@lru_cache(maxsize=1024)
def parse_rule_text(text: str) -> Expr:
    """The tree of SQL such as `close > 127`. Raises `RuleError` for anything that rules may not hold."""
    return to_expr(parse_statement(text))


def parse_statement(text: str) -> Any:
    """sqlglot's tree for one piece of standard SQL, in which backticks quote names too."""
    if len(text) > MOST_CHARACTERS:
        raise RuleError(f"the SQL is over the limit of {MOST_CHARACTERS:,} characters")
    standard = _QUOTED.sub(lambda q: q[0] if q[1] is None else '"{}"'.format(q[1].replace('"', '""')), text)
    try:
        statements = [statement for statement in sqlglot.parse(standard) if statement]
    except RecursionError:
        raise RuleError("the SQL is nested too deeply") from None
    except (SqlglotError, ValueError, IndexError, AttributeError, TypeError) as error:
        # sqlglot's function builders let the built-in errors out when arguments are missing.
        spot = error.errors[0].get("highlight") if isinstance(error, ParseError) and error.errors else None
        raise RuleError(f"the SQL cannot be read{f' near `{spot}`' if spot else ''}") from None
    if len(statements) != 1:
        raise RuleError("the SQL must be exactly one expression or query")
    return statements[0]


def to_expr(node: Any, depth: int = 0) -> Expr:
    if depth > MOST_DEPTH:
        raise RuleError(f"the SQL is nested more than {MOST_DEPTH} levels deep")

    def inner(child: Any) -> Expr:
        return NULL if child is None else to_expr(child, depth + 1)

    if type(node) in _OPERATORS:
        return call(_OPERATORS[type(node)], inner(node.this), inner(node.expression))
    if type(node) in _SYNTAX:
        expr = _SYNTAX[type(node)](node, inner)
        return call("not", expr) if node.args.get("negate") else expr
    if isinstance(node, exp.Func):
        return _function(node, inner)
    raise _refused(node)


Inner = Callable[[Any], Expr]


def _refused(node: Any) -> RuleError:
    return RuleError(f"`{node.sql()[:60]}` is not allowed in a rule, which is one condition on one table")


def _literal(node: exp.Literal, inner: Inner) -> Expr:
    if node.is_string:
        return literal(node.name)
    if not re.fullmatch(r"[0-9]*\.?[0-9]*(?:[eE][+-]?[0-9]{1,3})?", node.name):
        raise _refused(node)
    number = Decimal(node.name)
    return literal(int(number) if node.name.isdecimal() and len(node.name) < 40 else number)


def _negative(node: exp.Neg, inner: Inner) -> Expr:
    operand = inner(node.this)
    if operand.op == "literal" and operand.type.is_numeric:
        value = operand.value
        return literal(value.copy_negate() if isinstance(value, Decimal) else -value)
    return call("mul", literal(-1), operand)


def _column(node: exp.Column, inner: Inner) -> Expr:
    if node.is_star:
        raise _refused(node)
    first, *members = (part.name for part in node.parts)
    return reduce(lambda parent, name: call("member", parent, value=name), members, column(first))


def _is(node: exp.Is, inner: Inner) -> Expr:
    if isinstance(node.expression, exp.Null):
        return call("is_null", inner(node.this))
    if not isinstance(node.expression, exp.Boolean):
        raise _refused(node)
    return call("coalesce", call("eq", inner(node.this), inner(node.expression)), literal(False))


def _same(node: Any, inner: Inner) -> Expr:
    left, right = inner(node.this), inner(node.expression)
    return call(
        "coalesce", call("eq", left, right), call("and", call("is_null", left), call("is_null", right))
    )


def _between(node: exp.Between, inner: Inner) -> Expr:
    if node.args.get("symmetric"):
        raise _refused(node)
    subject = inner(node.this)
    low, high = inner(node.args["low"]), inner(node.args["high"])
    return call("and", call("ge", subject, low), call("le", subject, high))


def _in(node: exp.In, inner: Inner) -> Expr:
    if not node.expressions:
        raise _refused(node)
    return call("in", inner(node.this), *map(inner, node.expressions))


def _case(node: exp.Case, inner: Inner) -> Expr:
    arguments = []
    for branch in node.args["ifs"]:
        test = inner(branch.this)
        arguments += [call("eq", inner(node.this), test) if node.this else test, inner(branch.args["true"])]
    return call("case", *arguments, inner(node.args.get("default")))


def _like(node: Any, inner: Inner, escape: str | None = None) -> Expr:
    pattern = like_pattern(_constant(inner(node.expression), str, "LIKE's pattern"), escape)
    flags = "(?i)" if isinstance(node, exp.ILike) else ""
    return _matches(inner(node.this), flags + pattern)


def _escape(node: exp.Escape, inner: Inner) -> Expr:
    escape = _constant(inner(node.expression), str, "ESCAPE's character")
    if not isinstance(node.this, exp.Like | exp.ILike) or len(escape) != 1:
        raise _refused(node)
    expr = _like(node.this, inner, escape)
    return call("not", expr) if node.this.args.get("negate") else expr


def _matches(subject: Expr, pattern: str) -> Expr:
    portable_pattern(pattern)
    return call("matches", subject, value=pattern)


def _interval(node: exp.Interval, inner: Inner) -> Expr:
    unit = node.text("unit").upper().removesuffix("S")
    count = node.this.name if isinstance(node.this, exp.Literal) else ""
    if not re.fullmatch(r"-?[0-9]{1,8}", count) or unit not in _UNIT_SECONDS | _UNIT_MONTHS:
        raise RuleError("an INTERVAL is a whole number and one unit, from SECOND to YEAR: INTERVAL '2' DAY")
    if unit in _UNIT_MONTHS:
        return call("months", value=int(count) * _UNIT_MONTHS[unit])
    return literal(timedelta(seconds=int(count) * _UNIT_SECONDS[unit]))


def _cast(node: exp.Cast, inner: Inner) -> Expr:
    target = from_sql_type(node.args["to"])
    if target is None or target.family not in _CASTABLE or node.args.get("format"):
        raise RuleError(f"a rule can cast only to these kinds of type: {', '.join(_CASTABLE)}")
    return call("cast", inner(node.this), value=(target, None))


def _trim(node: exp.Trim, inner: Inner) -> Expr:
    if node.expression:
        raise RuleError("TRIM removes spaces only, and takes no other characters")
    op = {"LEADING": "ltrim", "TRAILING": "rtrim"}.get(str(node.args.get("position")).upper(), "trim")
    return call(op, inner(node.this))


def _extract(node: exp.Extract, inner: Inner) -> Expr:
    if node.name.upper() not in _DATE_PARTS:
        raise RuleError(f"EXTRACT takes one of {', '.join(_DATE_PARTS)}")
    return call("part", inner(node.expression), value=node.name.lower())


def _count(node: exp.Count, inner: Inner) -> Expr:
    distinct = isinstance(node.this, exp.Distinct)
    counted = [*(node.this.expressions if distinct else [node.this]), *node.expressions]
    if len(counted) != 1 or counted[0] is None:
        raise RuleError("COUNT takes `*` or one value")
    if isinstance(node.this, exp.Star):
        return call("count_rows")
    return call("count_distinct" if distinct else "count", inner(counted[0]))


def _filter(node: exp.Filter, inner: Inner) -> Expr:
    aggregate = inner(node.this)
    if aggregate.op not in AGGREGATES:
        raise _refused(node)
    return filtered(aggregate, inner(node.expression.this))


def filtered(expr: Expr, condition: Expr) -> Expr:
    """`expr`, with each aggregate in it taken over only the rows that meet `condition`."""
    if expr.op == "count_rows":
        return call("count", call("case", condition, literal(1), NULL))
    if expr.op in AGGREGATES:
        return call(expr.op, call("case", condition, expr.args[0], NULL))
    return Expr(expr.op, tuple(filtered(each, condition) for each in expr.args), expr.value, expr.type)


_SYNTAX: dict[type, Callable[[Any, Inner], Expr]] = {
    exp.Literal: _literal,
    exp.Null: lambda node, inner: NULL,
    exp.Boolean: lambda node, inner: literal(node.this),
    exp.Column: _column,
    exp.Paren: lambda node, inner: inner(node.this),
    exp.Neg: _negative,
    exp.Not: lambda node, inner: call("not", inner(node.this)),
    exp.And: lambda node, inner: call("and", *map(inner, node.flatten())),
    exp.Or: lambda node, inner: call("or", *map(inner, node.flatten())),
    exp.Is: _is,
    exp.NullSafeEQ: _same,
    exp.NullSafeNEQ: lambda node, inner: call("not", _same(node, inner)),
    exp.Between: _between,
    exp.In: _in,
    exp.Case: _case,
    exp.Like: _like,
    exp.ILike: _like,
    exp.Escape: _escape,
    exp.Interval: _interval,
    exp.Cast: _cast,
    exp.TryCast: _cast,
    exp.Trim: _trim,
    exp.Extract: _extract,
    exp.Count: _count,
    exp.Filter: _filter,
}


def _constant(expr: Expr, kind: type, what: str, bounds: range | None = None) -> Any:
    if expr.op != "literal" or type(expr.value) is not kind or (bounds and expr.value not in bounds):
        wanted = f"a whole number from {bounds.start} to {bounds[-1]}" if bounds else "quoted text"
        raise RuleError(f"{what} must be {wanted}")
    return expr.value


def _round(number: Expr, digits: Expr | None = None) -> Expr:
    return call("round", number, value=_constant(digits, int, "ROUND's digits", range(16)) if digits else 0)


def _substring(text: Expr, start: Expr, length: Expr | None = None) -> Expr:
    longest = 10**9
    size = _constant(length, int, "SUBSTRING's length", range(longest + 1)) if length else longest
    return call(
        "substring", text, value=(_constant(start, int, "SUBSTRING's start", range(1, longest)), size)
    )


def _replace(text: Expr, old: Expr, new: Expr) -> Expr:
    pair = _constant(old, str, "what REPLACE finds"), _constant(new, str, "what REPLACE writes")
    return call("replace", text, value=pair if pair[0] else (" ", " "))


def _finds(template: str) -> Callable[[Expr, Expr], Expr]:
    return lambda text, part: _matches(
        text, template.format(escaped(_constant(part, str, "the text sought")))
    )


def _plain(op: str, value: Any = None) -> Callable[..., Expr]:
    return lambda *arguments: call(op, *arguments, value=value)


# Each function's least and most arguments, and its expression.
FUNCTIONS: dict[str, tuple[int, int, Callable[..., Expr]]] = {
    **{name: (1, 1, _plain(name.lower())) for name in ("ABS", "FLOOR", "CEIL", "SQRT", "LOWER", "UPPER")},
    **{name: (1, 1, _plain(name.lower())) for name in ("SUM", "AVG", "MIN", "MAX", "STDDEV", "LENGTH")},
    **{name: (1, _ANY_NUMBER, _plain(name.lower())) for name in ("COALESCE", "GREATEST", "LEAST", "CONCAT")},
    **{name: (1, 1, _plain("part", name.lower())) for name in _DATE_PARTS},
    "ISNAN": (1, 1, _plain("is_nan")),
    "ARRAY_SIZE": (1, 1, _plain("list_length")),
    "ROUND": (1, 2, _round),
    "POWER": (2, 2, lambda x, n: call("power", x, value=_constant(n, int, "POWER's exponent", range(1, 17)))),
    "SUBSTRING": (2, 3, _substring),
    "REPLACE": (3, 3, _replace),
    "STARTS_WITH": (2, 2, _finds("^{}")),
    "ENDS_WITH": (2, 2, _finds("{}$")),
    "CONTAINS": (2, 2, _finds("{}")),
    "REGEXP_LIKE": (2, 2, lambda text, pattern: _matches(text, _constant(pattern, str, "the pattern"))),
    "IF": (2, 3, lambda test, then, otherwise=NULL: call("case", test, then, otherwise)),
    "NULLIF": (2, 2, lambda value, other: call("case", call("eq", value, other), NULL, value)),
    "DATE": (1, 1, _plain("cast", (DATE, None))),
    "CURRENT_DATE": (0, 0, _plain("today")),
    "CURRENT_TIMESTAMP": (0, 0, _plain("now")),
    "COUNT_IF": (1, 1, lambda test: filtered(call("count_rows"), test)),
    "BOOL_AND": (1, 1, lambda test: call("min", call("and", test))),
    "BOOL_OR": (1, 1, lambda test: call("max", call("and", test))),
}
_OTHER_SPELLINGS = {
    "IS_NAN": "ISNAN", "LOGICAL_AND": "BOOL_AND", "LOGICAL_OR": "BOOL_OR", "NOW": "CURRENT_TIMESTAMP",
    "REGEXP_MATCHES": "REGEXP_LIKE", "SIZE": "ARRAY_SIZE", "STDDEV_SAMP": "STDDEV", "MEAN": "AVG",
}  # fmt: skip


def _function(node: Any, inner: Inner) -> Expr:
    anonymous = isinstance(node, exp.Anonymous)
    spelt = (node.name if anonymous else node.sql_name()).upper()
    name = _OTHER_SPELLINGS.get(spelt, spelt)
    if name not in FUNCTIONS:
        hint = did_you_mean(name, FUNCTIONS) or f" Rules may use {', '.join(sorted(FUNCTIONS))}."
        if "DIFF" in name:
            hint = " Subtract instead: `shipped - ordered <= INTERVAL '3' DAY`."
        raise RuleError(f"the function {spelt} is not one that every engine answers alike.{hint}")
    least, most, build = FUNCTIONS[name]
    arguments = node.expressions if anonymous else _arguments(node)
    if not least <= len(arguments) <= most:
        raise RuleError(f"{name} cannot take {len(arguments)} arguments")
    return build(*map(inner, arguments))


def _arguments(node: Any) -> list[Any]:
    given = [node.args.get(key) for key in node.arg_types]
    flat = [item for each in given for item in (each if isinstance(each, list) else [each])]
    return [item for item in flat if hasattr(item, "args")]
