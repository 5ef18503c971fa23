"""Working out the conditions of `@IF` and its kin. SQLMesh gives them Python's meaning, and so does this."""

import operator
from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import Any

from sqlglot import exp

from lineagekit.project.formats.sqlmesh.tokens import Tokens, parsed
from lineagekit.sql.dialects import Dialect


class CannotExpand(Exception):
    """The message is the reason, as the end of a sentence about the macro."""


def value_of(tokens: Tokens, dialect: Dialect) -> Any:
    if any(token.varies for token in tokens):
        raise CannotExpand("depends on a value that is known only when SQLMesh runs")
    try:
        return _value(parsed(tokens, dialect))
    except (TypeError, ValueError, LookupError, ArithmeticError, RecursionError) as error:
        raise CannotExpand("has a condition that cannot be worked out") from error


def _value(node: Any) -> Any:
    if type(node) in _ON_VALUES:
        values = [_value(operand) for operand in node.iter_expressions()]
        return None if None in values else _ON_VALUES[type(node)](*values)
    value = _ON_NODES[type(node)](node)
    return not value if node.args.get("negate") else value


def _number(text: str) -> float:
    return int(text) if text.isdecimal() else float(text)


def _product(left: Any, right: Any) -> Any:
    # Python would repeat a text.
    return operator.pos(left) * operator.pos(right)


def _like(node: exp.Like) -> bool:
    pattern = _value(node.expression).translate({37: "*", 95: "?", 42: "[*]", 63: "[?]", 91: "[[]"})
    return fnmatchcase(_value(node.this), pattern)


def _is_in(node: exp.In) -> bool:
    listed = node.args.get("field") or node.args.get("query")
    return _value(node.this) in (_value(listed) if listed else map(_value, node.expressions))


_ON_VALUES: dict[type, Callable[..., Any]] = {
    exp.EQ: operator.eq,
    exp.NEQ: operator.ne,
    exp.GT: operator.gt,
    exp.GTE: operator.ge,
    exp.LT: operator.lt,
    exp.LTE: operator.le,
    exp.Add: operator.add,
    exp.Sub: operator.sub,
    exp.Mul: _product,
    exp.Div: operator.truediv,
    exp.Mod: lambda left, right: operator.pos(left) % right,
    exp.Neg: operator.neg,
    exp.DPipe: operator.concat,
    exp.Between: lambda value, low, high: low <= value <= high,
    exp.Upper: str.upper,
    exp.Lower: str.lower,
    exp.Length: len,
}
_ON_NODES: dict[type, Callable[[Any], Any]] = {
    exp.Literal: lambda node: node.name if node.is_string else _number(node.name),
    exp.Boolean: lambda node: node.this,
    exp.Null: lambda node: None,
    exp.Column: lambda node: ("column", node.name),
    exp.Paren: lambda node: _value(node.this),
    exp.Not: lambda node: not _value(node.this),
    exp.And: lambda node: _value(node.this) and _value(node.expression),
    exp.Or: lambda node: _value(node.this) or _value(node.expression),
    exp.Is: lambda node: _value(node.this) is _value(node.expression),
    exp.In: _is_in,
    exp.Like: _like,
    **dict.fromkeys([exp.Tuple, exp.Array], lambda node: [_value(item) for item in node.expressions]),
}
