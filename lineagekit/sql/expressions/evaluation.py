"""The value of a whole expression: its inputs, its type and its text."""

from typing import cast

from sqlglot import exp

from lineagekit.model.build.values import Value
from lineagekit.sql.expressions.struct_propagation import with_members
from lineagekit.sql.expressions.type_inference import cast_type, guess_type
from lineagekit.sql.expressions.visitor import RULES_BY_CLASS, WHOLE_VALUES, ExpressionVisitor
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.state.explaining import written_as


def value_of(node: exp.Expression, scope: Scope) -> Value:
    while type(node) is exp.Paren:
        node = node.this
    cls = type(node)
    if scope.pinned and id(node) in scope.pinned:
        return scope.pinned[id(node)]
    if cls is exp.Column:
        return scope.column(node)
    whole = WHOLE_VALUES.get(cls.__name__)
    if whole and (value := whole(node, scope)):
        return value

    visitor = ExpressionVisitor(scope)
    rule = RULES_BY_CLASS[cls] or ExpressionVisitor.read
    rule(visitor, node, "transformation")
    operands = {id(leaf): operand for operand, _, leaf in visitor.reads}
    if cls in (exp.Cast, exp.TryCast):
        value = visitor.value(cast_type(node, scope.session.dialect), guessed=False)
    else:
        value = visitor.value(guess_type(node, operands, scope.session.dialect))
    for operand in operands.values():
        if operand.fields:
            return with_members(value, node, operands, scope)
    return value


def described(node: exp.Expression, scope: Scope, alias: exp.Expression | None = None) -> Value:
    """The value of a select item or an assignment, with its text and line."""
    if not scope.is_shown:
        return value_of(node, scope)
    while type(node) is exp.Paren:
        node = node.this
    if type(node) is exp.Column:
        value = scope.column(node)
        if value.expression:
            return value
        if not _is_member(node, value):
            return value.placed(None, scope.session.statement.line_of(node.this))
    else:
        value = value_of(node, scope)
    text, line = scope.session.statement.text_and_line(node, alias)
    return written_as(value, text, line, scope.session)


def unaliased(node: exp.Expression) -> exp.Expression:
    """`node.unalias()`, to which sqlglot 30 gives a type that sqlglot 29 lacks."""
    return cast("exp.Expression", node.unalias())


def _is_member(column: exp.Column, value: Value) -> bool:
    """Whether `s.a` turned out to be a member of the struct `s`, and not a column that is passed on."""
    if not column.args.get("table") or not value.inputs:
        return False
    return next(iter(value.inputs)).kind != "identity"
