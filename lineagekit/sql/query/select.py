"""A query of any shape."""

from typing import Any

from sqlglot import exp

from lineagekit.sql import diagnostics
from lineagekit.sql.diagnostics import UnreadableError
from lineagekit.sql.parse.workarounds.pipes import is_pipeline
from lineagekit.sql.query.block import read_block
from lineagekit.sql.query.ctes import with_ctes
from lineagekit.sql.query.from_clause import bind_from, source_of
from lineagekit.sql.query.order_by import move_order_inside, with_modifiers
from lineagekit.sql.query.pipes import read_pipeline
from lineagekit.sql.query.pivot import pivoted
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.set_operations import read_set_operation
from lineagekit.sql.query.values_clause import read_values
from lineagekit.sql.state.result import Result
from lineagekit.sql.state.session import Use


def read_query(node: Any, outer: Scope, use: Use = "table") -> Result:
    """The result of a query. `node` has no type, as sqlglot 30 counts no `Query` as an `Expression`."""
    outer = with_ctes(node, outer)
    cls = type(node)
    if cls is exp.Select:
        return read_pipeline(node, outer, use) if is_pipeline(node) else read_block(node, outer, use)
    if isinstance(node, exp.SetOperation):
        _restore_closing_order(node)
        result = read_set_operation(node, outer, use)
    elif cls in (exp.Subquery, exp.Paren):
        move_order_inside(node)
        result = read_query(node.this, outer, use)
    elif cls is exp.Values:
        result = read_values(node, outer)
    elif cls is exp.Pivot:
        scope = Scope(outer.session, outer)
        result = pivoted(node, source_of(node.this, scope), scope)
    elif cls is exp.Table:
        scope = Scope(outer.session, outer)
        bind_from(scope, node)
        columns, starred = scope.star((), node)
        return Result(columns, scope.rows.finish(), starred)
    elif isinstance(node, exp.Insert | exp.Update | exp.Delete | exp.Merge):
        return outer.session.read_change(node, outer)
    else:
        doubt = diagnostics.unsupported(f"{cls.__name__} as a query", outer.session.place(node))
        raise UnreadableError(doubt)
    return with_modifiers(node, result, outer)


def _restore_closing_order(operation: exp.Expression) -> None:
    """T-SQL's closing ORDER BY is given to the last branch by sqlglot 29."""
    last = operation.expression
    if type(last) is exp.Select and last.args.get("order") and not last.args.get("limit"):
        operation.set("order", last.args.pop("order"))
