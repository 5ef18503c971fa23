"""What refers to a value without being a column's name: variables, positions, keywords, text and `*`."""

from sqlglot import exp

from lineagekit.model.build.values import Value
from lineagekit.model.inputs import Kind
from lineagekit.model.wording import words
from lineagekit.sql import diagnostics
from lineagekit.sql.expressions.visitor import ExpressionVisitor
from lineagekit.sql.query.members import row_of
from lineagekit.sql.query.scope import Scope

KEYWORDS = {
    name.title().replace("_", ""): name
    for name in words(
        "boolean current_catalog current_date current_time current_timestamp current_user "
        "localtime localtimestamp session_user"
    )
}
"""The nodes that are one keyword. Each but `Boolean` is written as it is named."""


def variable(node: exp.Expression, scope: Scope) -> Value:
    # In sqlglot 29, the name of `{{ town }}` is a node.
    name = str(node.name).lower()
    if name.isdecimal() and scope.session.dialect.dollar_numbers_are_columns:
        return positional_column(node, scope)
    return scope.session.variable(name, is_marked=type(node) is exp.Parameter)


def positional_column(node: exp.Expression, scope: Scope) -> Value:
    return scope.at_position(int(node.name), (), node)


def keyword_as_column(node: exp.Expression, scope: Scope) -> str:
    """The column that a keyword such as `localtime` names because a table has one, or else empty."""
    name = str(node.this).lower() if type(node) is exp.Boolean else KEYWORDS.get(type(node).__name__, "")
    if name in scope.session.dialect.columns_hide_keywords and scope.is_listed(name):
        return name
    return ""


def keyword(node: exp.Expression, scope: Scope) -> Value | None:
    name = keyword_as_column(node, scope)
    return scope.bare(name, node) if name else None


def named_by_text(node: exp.Expression, scope: Scope) -> Value:
    """Snowflake's `IDENTIFIER('a')`."""
    argument = node.this if isinstance(node.this, exp.Expression) else node.expressions[0]
    text = scope.session.constant_text(argument)
    if text is None:
        return Value(logic="identifier").doubted(diagnostics.dynamic_sql(scope.session.place(node)))
    return scope.path([name.strip('"') for name in text.split(".")], node)


def star(visitor: ExpressionVisitor, node: exp.Expression, kind: Kind) -> None:
    columns = visitor.scope.session.expand_star(node, visitor.scope).columns
    visitor.take(row_of(columns), node, kind)
