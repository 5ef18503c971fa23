"""Aggregates and window functions."""

from collections.abc import Mapping
from functools import lru_cache

from sqlglot import exp

from lineagekit.model.build.values import Value, fingerprint
from lineagekit.model.inputs import Kind, kind_after
from lineagekit.model.needs import Need
from lineagekit.sql.builtins import AGGREGATES
from lineagekit.sql.expressions.visitor import RULES_BY_CLASS, Argument, ExpressionVisitor
from lineagekit.sql.state.explaining import step_of


@lru_cache(maxsize=16)
def _hashed(rows_logic: str) -> str:
    """Every aggregate of a query holds the logic of its rows, which is long."""
    return fingerprint(rows_logic) if "(" in rows_logic else rows_logic


def aggregate(visitor: ExpressionVisitor, node: exp.Expression, kind: Kind) -> None:
    scope = visitor.scope
    clause, scope.has_aggregates = scope.clause, True
    if clause == "where" and not (scope.outer and scope.outer.clause in ("having", "select")):
        scope.session.need(Need("validity", is_met=False, detail="An aggregate stands in WHERE."))
    if clause != "select":
        scope.clause = "aggregate"
    visitor.logic.append(_hashed(scope.group_logic))
    operands = visitor.open(node)
    if type(node) is exp.CombinedAggFunc and node.name.endswith("If"):
        # The last argument of ClickHouse's `sumIf(a, b > 0)` is a filter.
        visitor.read(operands.pop(), kind_after("conditional", kind))
    counts_rows = type(node) is exp.Count and type(node.this) is exp.Star
    if not counts_rows:
        visitor.read(operands, kind_after("aggregation", kind))
    scope.clause = clause


def within_group(visitor: ExpressionVisitor, node: exp.Expression, kind: Kind) -> None:
    """A percentile is computed from what it is ordered by; anything else is only put in that order."""
    is_measured = isinstance(node.this, exp.PercentileCont | exp.PercentileDisc | exp.Mode)
    visitor.logic.append("WithinGroup")
    visitor.read(node.this, kind_after("aggregation", kind))
    visitor.read(node.expression.expressions, kind_after("aggregation" if is_measured else "window", kind))


def window(visitor: ExpressionVisitor, node: exp.Expression, kind: Kind) -> None:
    scope = visitor.scope
    visitor.logic += ["Window", _hashed(scope.window_logic)]
    function = node.this
    if RULES_BY_CLASS[type(function)] is aggregate and type(function) is not exp.Count:
        function = visitor.open(function)
    visitor.read(function, kind_after("aggregation", kind))
    if (name := node.alias) and name.lower() not in scope.windows and node.text("over").upper() != "KEEP":
        scope.session.need(Need("validity", None, name, False, f"No window is called `{name}`."))
    clauses = _clauses_of(node, scope.windows)
    if scope.windows:
        _explain_named_windows(visitor, node)
    for key in ("partition_by", "order", "spec", "first"):
        visitor.read_labelled(key, clauses.get(key), kind_after("window", kind))


def _explain_named_windows(visitor: ExpressionVisitor, window: exp.Expression) -> None:
    unused = dict(visitor.scope.windows)
    while (name := window.args.get("alias")) and name.name.lower() in unused:
        window = unused.pop(name.name.lower())
        definition = Value(work=step_of(window, "value", (), visitor.scope.session))
        visitor.reads.append((definition, "window", name))


def _clauses_of(window: exp.Expression, named: Mapping[str, exp.Expression]) -> dict[str, Argument]:
    """A window's own clauses, and those that it takes from the named windows that it builds on."""
    clauses: dict[str, Argument] = {}
    unused = dict(named)
    current: exp.Expression | None = window
    while current is not None:
        for key, argument in current.args.items():
            if argument:
                clauses.setdefault(key, argument)
        base = current.args.get("alias")
        current = unused.pop(base.name.lower(), None) if isinstance(base, exp.Expression) else None
    return clauses


def is_aggregate(node: object) -> bool:
    """Whether this very node combines rows."""
    if type(node) is exp.Anonymous:
        name = node.name.lower()
        return name in AGGREGATES or name.endswith("_agg")
    return isinstance(node, exp.AggFunc | exp.Window | exp.Filter | exp.WithinGroup)
