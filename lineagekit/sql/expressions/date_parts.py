"""The `month` of `date_trunc(month, a)`: a word that looks like a column, and now and then is one."""

from sqlglot import exp

from lineagekit.model.build.values import Value
from lineagekit.model.inputs import Kind
from lineagekit.sql.builtins import DATE_PARTS
from lineagekit.sql.expressions.visitor import ExpressionVisitor
from lineagekit.sql.query.scope import Scope


def is_date_part(node: exp.Expression) -> bool:
    return type(node) is exp.Column and not node.table and node.name.lower() in DATE_PARTS


def with_unit(visitor: ExpressionVisitor, node: exp.Expression, kind: Kind) -> None:
    unit = node.args.get("unit")
    if unit is not None and is_date_part(unit):
        visitor.logic.append(unit.name.lower())
        visitor.read(visitor.open(node, leaving=["unit"]), kind)
        return
    if unit is not None and (column := _unit_column(unit, visitor.scope)):
        visitor.take(column, unit, kind)
    visitor.read(visitor.open(node), kind)


def extract(visitor: ExpressionVisitor, node: exp.Expression, kind: Kind) -> None:
    """Postgres' `date_part(unit, a)` arrives as EXTRACT."""
    if column := _unit_column(node.this, visitor.scope):
        visitor.take(column, node.this, kind)
    visitor.read(visitor.open(node), kind)


def _unit_column(unit: exp.Expression, scope: Scope) -> Value | None:
    """Where a date part is a string it may come from a column, whose name sqlglot takes for the part."""
    if not scope.session.dialect.date_parts_are_strings or type(unit.parent) is exp.Interval:
        return None
    if type(unit) not in (exp.Var, exp.Literal) or unit.name.lower() in DATE_PARTS:
        return None
    return scope.lookup(unit.name.lower(), unit) if _is_written_as_argument(unit, scope) else None


def _is_written_as_argument(unit: exp.Expression, scope: Scope) -> bool:
    """Whether the statement has the bare word where the call takes its unit. The tree no longer tells."""
    span, name = scope.session.statement.span, unit.name.upper()
    # What sqlglot calls the unit of DATE_BIN and TIME_BUCKET is their last argument, the origin.
    is_last = type(unit.parent).__name__ == scope.session.dialect.unit_comes_last_in
    before, after = (",", ")") if is_last else ("(", ",")
    for index, token in enumerate(span.tokens):
        if token.text.upper() == name and span.says(index - 1, before, name, after):
            return True
    return False
