"""Holding a user's own Polars expression to the same rules as SQL text."""

import json
from typing import Any

import polars as pl

from lineagekit.engines.base import Engine
from lineagekit.engines.expr.nodes import Expr, RuleError
from lineagekit.engines.polars.engine import PolarsEngine, polars_errors, user_errors
from lineagekit.model.diagnostics import did_you_mean
from lineagekit.model.quality.rules import Rule
from lineagekit.model.types import BOOLEAN
from lineagekit.quality.rules.definitions import PolarsRule, judges_rows

# An aggregate in a window, or over a list's items, gives a value for each row.
_ROW_SCOPES = ("Over", "Window", "Rolling", "Eval", "Literal")


def native_expr(rule: Rule, engine: Engine) -> Expr:
    if not isinstance(engine, PolarsEngine):
        raise RuleError(f"a Polars expression cannot run on {engine.name}. Write the rule as SQL text")
    if not isinstance(rule, PolarsRule) or rule.expression is None:
        raise RuleError(
            "a saved document keeps only the text of a Polars expression. Run it from its project"
        )
    expression = rule.expression
    for name in rule.columns:
        if name not in engine.schema:
            raise RuleError(f"there is no column `{name}`.{did_you_mean(name, engine.schema)}")
    with user_errors([Expr("native")]), polars_errors():
        on_no_rows = engine.frame.clear().collect().select(expression)
    if on_no_rows.dtypes not in ([pl.Boolean()], [pl.Null()]):
        raise RuleError(
            f"the expression gives {', '.join(map(str, on_no_rows.dtypes))}, not one true or false"
        )
    if not judges_rows(rule) and on_no_rows.height != 1:
        raise RuleError("an AGGREGATE check must give one value, as `pl.len() > 50` does")
    if judges_rows(rule) and expression.meta.is_literal():
        expression = pl.repeat(expression, pl.len())
    elif judges_rows(rule) and (on_no_rows.height or _holds_aggregate(_tree(expression))):
        raise RuleError("a ROW check cannot hold an aggregate. Give it the type AGGREGATE")
    return Expr("native", (), expression.cast(pl.Boolean), BOOLEAN)


def _tree(expression: pl.Expr) -> Any:
    try:
        return json.loads(expression.meta.serialize(format="json"))
    except pl.exceptions.PolarsError:
        # One that holds a Python function cannot be looked into.
        return None


def _holds_aggregate(node: Any) -> bool:
    if isinstance(node, list):
        return any(map(_holds_aggregate, node))
    if not isinstance(node, dict):
        return False
    return "Agg" in node or any(
        _holds_aggregate(inner) for key, inner in node.items() if key not in _ROW_SCOPES
    )
