"""CASE and the other nodes that test values, or choose by them."""

from sqlglot import exp

from lineagekit.model.build.values import Value
from lineagekit.model.inputs import Kind, kind_after
from lineagekit.sql.dialects import key_of
from lineagekit.sql.expressions.visitor import ExpressionVisitor
from lineagekit.sql.query.scope import Scope


def case(visitor: ExpressionVisitor, node: exp.Expression, kind: Kind) -> None:
    subject, branches, default = node.this, node.args["ifs"], node.args.get("default")
    tests = [branch.this for branch in branches]
    results = [branch.args["true"] for branch in branches]
    visitor.logic.append(f"Case {bool(subject)} {len(branches)} {bool(default)}")
    visitor.read([subject, *tests], kind_after("conditional", kind))
    visitor.read([*results, default], kind)


def decode(visitor: ExpressionVisitor, node: exp.Expression, kind: Kind) -> None:
    """`DECODE(subject, search, result, search, result, default)`."""
    operands = visitor.open(node)
    compared = {0, *range(1, len(operands) - 1, 2)}
    for index, operand in enumerate(operands):
        visitor.read(operand, kind_after("conditional", kind) if index in compared else kind)


def between(visitor: ExpressionVisitor, node: exp.Expression, kind: Kind) -> None:
    args = node.args
    visitor.logic.append("Between symmetric" if args.get("symmetric") else "Between")
    visitor.read([args["this"], args["low"], args["high"]], kind)


def membership(visitor: ExpressionVisitor, node: exp.Expression, kind: Kind) -> None:
    listed, field = node.expressions, node.args.get("field")
    if type(field) is exp.Column and _names_a_table(field, visitor.scope):
        # `a IN t` is short for `a IN (SELECT * FROM t)`.
        table = exp.From(this=exp.Table(this=field.this, db=field.args.get("table")))
        listed = [exp.Select(expressions=[exp.Star()], from_=table)]
    if listed:
        visitor.logic.append(f"In {len(listed)}")
        visitor.read([node.this, *listed], kind)
    else:
        visitor.read(visitor.open(node), kind)


def _names_a_table(field: exp.Column, scope: Scope) -> bool:
    if not scope.session.dialect.in_takes_a_table:
        return False
    return not scope.is_listed(field.name.lower()) and field.name not in scope.macros


def comprehension(visitor: ExpressionVisitor, node: exp.Expression, kind: Kind) -> None:
    """`[x + 1 FOR x IN items IF x > 0]`."""
    scope = visitor.scope
    visitor.logic.append("Comprehension")
    visitor.read(node.args["iterator"], kind)

    bound, aliases_lead = scope.bound, scope.aliases_lead
    scope.bound, scope.aliases_lead = dict(bound), True
    variables = filter(None, [node.expression, node.args.get("position")])
    for index, variable in enumerate(variables):
        scope.bound[key_of(scope.session.dialect.name_of(variable))] = Value(logic=f"item {index}")
    visitor.read(node.this, kind)
    if condition := node.args.get("condition"):
        visitor.read(condition, kind_after("conditional", kind))
    scope.bound, scope.aliases_lead = bound, aliases_lead
