"""The value of a whole expression: its inputs, its type and its text."""

from typing import Any

from sqlglot import exp

from lineagekit.model.build.values import Value
from lineagekit.sql.expressions.struct_propagation import with_members
from lineagekit.sql.expressions.type_inference import cast_type, guess_type
from lineagekit.sql.expressions.visitor import RULES_BY_CLASS, WHOLE_VALUES, ExpressionVisitor, Node
from lineagekit.sql.query.scope import Scope


def value_of(node: Any, scope: Scope) -> Value:
    while (cls := type(node)) is exp.Paren:
        node = node.this
    if scope.pinned and id(node) in scope.pinned:
        return scope.pinned[id(node)]
    if cls is exp.Column:
        return scope.column(node)
    if (whole := WHOLE_VALUES.get(cls.__name__)) and (value := whole(node, scope)):
        return value
    visitor = ExpressionVisitor(scope)
    (RULES_BY_CLASS[cls] or ExpressionVisitor.read)(visitor, node, "transformation")
    operands, has_struct = {}, False
    for operand, _, leaf in visitor.reads:
        operands[id(leaf)] = operand
        if operand.fields:
            has_struct = True
    if cls is exp.Cast or cls is exp.TryCast:
        value = visitor.value(cast_type(node, scope.session.dialect), guessed=False)
    else:
        value = visitor.value(guess_type(node, operands, scope.session.dialect))
    return with_members(value, node, operands, scope) if has_struct else value


def described(node: Any, scope: Scope, alias: Node | None = None) -> Value:
    """The value of a select item or an assignment, with its text and line."""
    if not scope.is_shown:
        return value_of(node, scope)
    while type(node) is exp.Paren:
        node = node.this
    if type(node) is not exp.Column:
        value = value_of(node, scope)
    elif (value := scope.column(node)).expression:
        return value
    elif not (node.args.get("table") and _is_member(value)):
        return value.placed(None, scope.session.statement.line_of(node.args["this"]))
    text, line = scope.session.statement.text_and_line(node, alias)
    return value.placed(text, line)


def _is_member(value: Value) -> bool:
    for edge in value.inputs:
        return edge.kind != "identity"
    return False
