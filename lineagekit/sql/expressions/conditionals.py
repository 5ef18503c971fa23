"""Rules for the part that a column plays in a node."""

from sqlglot import exp

from lineagekit.model.build.values import Value
from lineagekit.model.inputs import Kind, kind_after
from lineagekit.sql import diagnostics
from lineagekit.sql.builtins import AGGREGATES, DATE_PARTS, EXPANDERS, TAKE_A_DATE_PART
from lineagekit.sql.dialects import key_of
from lineagekit.sql.expressions.aggregates import aggregate
from lineagekit.sql.expressions.evaluation import value_of
from lineagekit.sql.expressions.subqueries import function_value, looked_up
from lineagekit.sql.expressions.visitor import WHOLE_VALUES, ExpressionVisitor, Node, Rule
from lineagekit.sql.query.scope import Scope, row_of

_UNIT_LAST = {"spark": ("DateTrunc",), "hive": ("TimestampTrunc",)}
"""The nodes that `trunc(a, unit)` becomes."""


def whole(visitor: ExpressionVisitor, node: Node, kind: Kind) -> None:
    if value := WHOLE_VALUES[type(node).__name__](node, visitor.scope):
        visitor.take(value, node, kind)
    else:
        visitor.read(visitor.open(node), kind)


def with_parts(parts: dict[str, Kind]) -> Rule:
    """The rule for a node whose named arguments play other parts than the rest."""

    def rule(visitor: ExpressionVisitor, node: Node, kind: Kind) -> None:
        operands = visitor.open(node, leaving=tuple(parts))
        for key, part in parts.items():
            if argument := node.args.get(key):
                visitor.logic.append(f"{key}{len(argument) if type(argument) is list else ''}")
                visitor.read(argument, kind_after(part, kind))
        visitor.read(operands, kind)

    return rule


def case(visitor: ExpressionVisitor, node: Node, kind: Kind) -> None:
    args = node.args
    subject, branches, default = args.get("this"), args["ifs"], args.get("default")
    visitor.logic.append(f"Case {bool(subject)} {len(branches)} {bool(default)}")
    visitor.read([subject, *[branch.args["this"] for branch in branches]], kind_after("conditional", kind))
    visitor.read([*[branch.args["true"] for branch in branches], default], kind)


def between(visitor: ExpressionVisitor, node: Node, kind: Kind) -> None:
    args = node.args
    visitor.logic.append("Between symmetric" if args.get("symmetric") else "Between")
    visitor.read([args["this"], args["low"], args["high"]], kind)


def membership(visitor: ExpressionVisitor, node: Node, kind: Kind) -> None:
    listed, field, scope = node.args.get("expressions"), node.args.get("field"), visitor.scope
    is_name = type(field) is exp.Column and scope.session.dialect.family in ("clickhouse", "sqlite")
    if (
        field
        and is_name
        and not scope.is_listed(field.name.lower())
        and field.name not in (scope.macros or ())
    ):
        # `a IN t` is short for `a IN (SELECT * FROM t)`.
        table = exp.From(this=exp.Table(this=field.this, db=field.args.get("table")))
        listed = [exp.Select(expressions=[exp.Star()], from_=table)]
    if listed:
        visitor.logic.append(f"In {len(listed)}")
    visitor.read([node.args["this"], *listed] if listed else visitor.open(node), kind)


def decode(visitor: ExpressionVisitor, node: Node, kind: Kind) -> None:
    operands = visitor.open(node)
    for place, operand in enumerate(operands):
        is_compared = place == 0 or (place % 2 == 1 and place < len(operands) - 1)
        visitor.read(operand, kind_after("conditional", kind) if is_compared else kind)


def next_value(visitor: ExpressionVisitor, node: Node, kind: Kind) -> None:
    visitor.logic.append(f"next value for {node.this.sql().lower()}")
    if order := node.args.get("order"):
        visitor.read(order, kind)


def star(visitor: ExpressionVisitor, node: Node, kind: Kind) -> None:
    visitor.take(row_of(visitor.scope.session.expand_star(node, visitor.scope).columns), node, kind)


def expanding(visitor: ExpressionVisitor, node: Node, kind: Kind) -> None:
    inner = ExpressionVisitor(visitor.scope)
    inner.read(inner.open(node), "transformation")
    visitor.scope.expanded.append(inner.value())
    for value, part, leaf in inner.reads:
        visitor.take(value, leaf, kind_after(part, kind))
    visitor.logic += inner.logic


def anonymous(visitor: ExpressionVisitor, node: Node, kind: Kind) -> None:
    name, arguments = node.name.lower(), node.expressions
    makes_rows = name in EXPANDERS or name.endswith("_recordset")
    if name == "identity" and visitor.scope.session.dialect.family == "tsql":
        visitor.logic.append(node.sql().lower())
    elif value := function_value(node, visitor.scope):
        visitor.take(value, node, kind)
    elif name in AGGREGATES or name.endswith("_agg"):
        aggregate(visitor, node, kind)
    elif makes_rows and visitor.scope.session.dialect.family in ("postgres", "duckdb", ""):
        expanding(visitor, node, kind)
    else:
        operands = visitor.open(node)
        if name in TAKE_A_DATE_PART and arguments and _is_date_part(arguments[0]):
            visitor.logic.append(arguments[0].name.lower())
            operands = arguments[1:]
        if beside := looked_up(name, node, visitor.scope):
            visitor.take(beside, node.this, kind)
        visitor.read(operands, kind)


def _is_date_part(node: Node) -> bool:
    return type(node) is exp.Column and not node.table and node.name.lower() in DATE_PARTS


def with_unit(visitor: ExpressionVisitor, node: Node, kind: Kind) -> None:
    unit = node.args.get("unit")
    if unit is not None and (column := _unit_column(unit, visitor.scope)):
        visitor.take(column, unit, kind)
    if unit is not None and _is_date_part(unit):
        visitor.logic.append(unit.name.lower())
        visitor.read(visitor.open(node, leaving=["unit"]), kind)
    else:
        visitor.read(visitor.open(node), kind)


def extract(visitor: ExpressionVisitor, node: Node, kind: Kind) -> None:
    """Postgres' `date_part(unit, a)` arrives as EXTRACT."""
    if column := _unit_column(node.this, visitor.scope):
        visitor.take(column, node.this, kind)
    visitor.read(visitor.open(node), kind)


def naming(*keys: str) -> Rule:
    """The rule for a node with arguments that name a type or the like, though parsed as columns."""

    def rule(visitor: ExpressionVisitor, node: Node, kind: Kind) -> None:
        for key in keys:
            if name := node.args.get(key):
                visitor.logic.append(str(name).lower())
        visitor.read(visitor.open(node, leaving=keys), kind)

    return rule


def _unit_column(unit: Node, scope: Scope) -> Value | None:
    """Where a date part is a string it may come from a column, whose name sqlglot takes for the part."""
    span, family = scope.session.statement.span, scope.session.dialect.family
    if (
        type(unit) not in (exp.Var, exp.Literal)
        or unit.name.lower() in DATE_PARTS
        or family not in ("postgres", "redshift", "duckdb", "trino", "spark", "hive")
        or type(unit.parent) is exp.Interval
    ):
        return None
    name = unit.name.upper()
    places = [place for place, token in enumerate(span.tokens) if token.text.upper() == name]
    # What sqlglot calls the unit of DATE_BIN and TIME_BUCKET is their last argument, the origin.
    before, after = ",)" if type(unit.parent).__name__ in _UNIT_LAST.get(family, ("DateBin",)) else "(,"
    is_argument = (span.says(place - 1, before, name, after) for place in places)
    return scope.lookup(unit.name.lower(), unit) if any(is_argument) else None


def comprehension(visitor: ExpressionVisitor, node: Node, kind: Kind) -> None:
    scope = visitor.scope
    visitor.logic.append("Comprehension")
    visitor.read(node.args["iterator"], kind)
    variables = [variable for variable in (node.expression, node.args.get("position")) if variable]
    bound, leads = scope.bound, scope.aliases_lead
    scope.bound = {**(bound or {})}
    for place, variable in enumerate(variables):
        scope.bound[key_of(scope.session.dialect.name_of(variable))] = Value(logic=f"item {place}")
    scope.aliases_lead = True
    visitor.read(node.this, kind)
    visitor.read(node.args.get("condition") or None, kind_after("conditional", kind))
    scope.bound, scope.aliases_lead = bound, leads


def only(key: str) -> Rule:
    return lambda visitor, node, kind: visitor.read(node.args.get(key), kind)


def named_argument(visitor: ExpressionVisitor, node: Node, kind: Kind) -> None:
    if type(node.this) is exp.Column and not node.this.table and type(node.parent) is not exp.Struct:
        visitor.logic.append(node.this.name.lower())
        visitor.read(node.expression, kind)
    else:
        visitor.read(visitor.open(node), kind)


def assigning(visitor: ExpressionVisitor, node: Node, kind: Kind) -> None:
    """MySQL's `@total := @total + a`; otherwise a named argument."""
    if type(node.this) is not exp.Parameter:
        named_argument(visitor, node, kind)
        return
    value = value_of(node.expression, visitor.scope)
    visitor.scope.session.assign(f"@{node.this.name}", value, adding=True)
    visitor.take(value, node, kind)


def unsupported(visitor: ExpressionVisitor, node: Node, kind: Kind) -> None:
    doubt = diagnostics.unsupported(f"{type(node).__name__} in this place", visitor.scope.session.place(node))
    visitor.take(Value(logic=type(node).__name__).doubted(doubt), node, kind)
