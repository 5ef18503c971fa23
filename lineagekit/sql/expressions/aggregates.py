"""Aggregates and window functions."""

from functools import lru_cache
from typing import Any

from sqlglot import exp

from lineagekit.model.build.values import fingerprint
from lineagekit.model.inputs import Kind, kind_after
from lineagekit.sql.builtins import AGGREGATES
from lineagekit.sql.expressions.visitor import RULES_BY_CLASS, ExpressionVisitor, Node


@lru_cache(maxsize=16)
def _hashed(rows_logic: str) -> str:
    """Every aggregate of a query holds the logic of its rows, which is long."""
    return fingerprint(rows_logic) if "(" in rows_logic else rows_logic


def aggregate(visitor: ExpressionVisitor, node: Node, kind: Kind) -> None:
    scope, args, name = visitor.scope, node.args, type(node).__name__
    clause = scope.clause
    if clause != "select":
        scope.clause = "aggregate"
    if len(args) == 1 and type(column := args.get("this")) is exp.Column and not scope.pinned:
        # Most aggregates are of one column, and need no walk.
        value = scope.column(column)
        visitor.reads.append((value, kind_after("aggregation", kind), column))
        visitor.logic += _hashed(scope.group_logic), f"{name} this", value.logic
    else:
        visitor.logic.append(_hashed(scope.group_logic))
        operands = visitor.open(node)
        if name == "CombinedAggFunc" and node.name.endswith("If"):
            visitor.read(operands.pop(), kind_after("conditional", kind))
        if name != "Count" or type(args.get("this")) is not exp.Star:
            visitor.read(operands, kind_after("aggregation", kind))
    scope.clause = clause


def within_group(visitor: ExpressionVisitor, node: Node, kind: Kind) -> None:
    """A percentile is computed from what it is ordered by; anything else is only put in that order."""
    is_measured = isinstance(node.this, exp.PercentileCont | exp.PercentileDisc | exp.Mode)
    visitor.logic.append("WithinGroup")
    visitor.read(node.this, kind_after("aggregation", kind))
    visitor.read(node.expression.expressions, kind_after("aggregation" if is_measured else "window", kind))


def window(visitor: ExpressionVisitor, node: Node, kind: Kind) -> None:
    scope = visitor.scope
    visitor.logic += ["Window", _hashed(scope.window_logic)]
    function = node.this
    if RULES_BY_CLASS[type(function)] is aggregate and type(function) is not exp.Count:
        function = visitor.open(function)
    visitor.read(function, kind_after("aggregation", kind))
    clauses = {key: argument for key, argument in node.args.items() if argument}
    named, seen = clauses.get("alias"), set()
    while (
        isinstance(named, Node) and (key := named.name.lower()) not in seen and key in (scope.windows or ())
    ):
        seen.add(key)
        base = scope.windows[key].args if scope.windows else {}
        clauses = {key: argument for key, argument in base.items() if argument} | clauses
        named = base.get("alias")
    for key in ("partition_by", "order", "spec", "first"):
        if argument := clauses.get(key):
            visitor.logic.append(f"{key}{len(argument) if type(argument) is list else ''}")
            visitor.read(argument, kind_after("window", kind))


def is_aggregate(node: Any) -> bool:
    """Whether this very node combines rows."""
    if type(node) is exp.Anonymous:
        return node.name.lower() in AGGREGATES or node.name.lower().endswith("_agg")
    return isinstance(node, exp.AggFunc | exp.Window | exp.Filter | exp.WithinGroup)
