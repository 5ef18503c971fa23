"""ORDER BY, LIMIT and the like: the clauses that see a query's output."""

from collections.abc import Iterator

from sqlglot import exp

from lineagekit.model.build.values import Value
from lineagekit.model.inputs import STAR, RowKind
from lineagekit.sql.expressions import ExpressionVisitor, decide_rows
from lineagekit.sql.query.clauses import CUTS, SORTS
from lineagekit.sql.query.projections import SelectList, is_position, is_word
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.sources import DerivedTable
from lineagekit.sql.state.explaining import step_of
from lineagekit.sql.state.result import Result, is_open, values_of

_MODIFIERS = (*SORTS, *CUTS, "where")


def with_modifiers(node: exp.Expression, result: Result, outer: Scope) -> Result:
    """The ORDER BY or LIMIT after a set operation or a bracketed query."""
    if not any(map(node.args.get, _MODIFIERS)):
        return result
    scope = Scope(outer.session, outer)
    scope.add(DerivedTable(outer.session, result))
    scope.keeps_names = True
    if where := node.args.get("where"):
        decide_rows(scope, "filter", "WHERE", where.this)
    for key in SORTS:
        if clause := node.args.get(key):
            # Some databases let a column keep the qualifier that it had in the first branch.
            for column in clause.find_all(exp.Column):
                column.set("table", None)
            if isinstance(node, exp.SetOperation) and not is_open(result.columns):
                _number_keys_of_branches(clause, node, result)
    sort_and_limit(node, scope, SelectList([exp.Star()], scope))
    return Result(result.columns, scope.rows.finish(), result.starred)


def _number_keys_of_branches(order: exp.Expression, operation: exp.Expression, result: Result) -> None:
    """Some databases sort a UNION by a select item of any branch, named by its alias or its expression."""
    outputs = {name.lower() for name, _ in result.columns}
    for key in order.expressions:
        names = {column.name.lower() for column in key.find_all(exp.Column)}
        if type(key) is exp.Ordered and not names <= outputs:
            positions = (_position_in(branch, key.this) for branch in _selects_of(operation))
            if position := next(filter(None, positions), None):
                key.set("this", exp.Literal.number(position))


def _selects_of(operation: exp.Expression) -> Iterator[exp.Expression]:
    """The branches from left to right, without their subqueries and CTEs."""
    nodes = operation.dfs(prune=lambda node: not isinstance(node, exp.SetOperation | exp.Subquery))
    return (node for node in nodes if type(node) is exp.Select)


def _position_in(select: exp.Expression, key: exp.Expression) -> int | None:
    wanted = key.sql().lower()
    for position, item in enumerate(select.expressions, 1):
        if item.is_star:
            break
        if wanted in (item.alias_or_name.lower(), item.unalias().sql().lower()):
            return position
    return None


def move_order_inside(brackets: exp.Expression) -> None:
    """`(SELECT a FROM t) ORDER BY b` may sort by a column that is not selected, as if it had no brackets."""
    select, order = brackets.unnest(), brackets.args.get("order")
    if not order or type(select) is not exp.Select or any(map(select.args.get, (*SORTS, *CUTS, "distinct"))):
        return
    outputs = {item.alias_or_name.lower() for item in select.expressions}
    if STAR not in outputs and any(
        column.name.lower() not in outputs for column in order.find_all(exp.Column)
    ):
        select.set("order", brackets.args.pop("order"))


def sort_and_limit(node: exp.Expression, scope: Scope, items: SelectList) -> None:
    for key in SORTS:
        if clause := node.args.get(key):
            decide_by_output(scope, items, "sort", f"{key.upper()} BY", clause.expressions)
    for key in CUTS:
        if clause := node.args.get(key):
            if (count := clause.args.get("expression")) and is_word(count, "ALL"):
                clause.set("expression", exp.Var(this="ALL"))
            visitor = ExpressionVisitor(scope)
            visitor.read(visitor.open(clause, leaving=["expressions"]), "identity")
            visitor.decide_rows("filter")
            scope.rows.work.append(step_of(clause, "filter", visitor.uses(), scope.session))
            if clause.expressions:
                # ClickHouse's `LIMIT 1 BY a`.
                decide_by_output(scope, items, "group_by", "LIMIT BY", clause.expressions)


def decide_by_output(
    scope: Scope, items: SelectList, kind: RowKind, keyword: str, keys: list[exp.Expression]
) -> None:
    """ORDER BY and DISTINCT ON, in which a bare name or a number means an output column first."""
    items.enter("order")
    visitor = ExpressionVisitor(scope)
    for key in keys:
        if type(key) is exp.Ordered:
            options = key.args
            visitor.logic.append(f"by {bool(options.get('desc'))} {bool(options.get('nulls_first'))}")
            if fill := options.get("with_fill"):
                visitor.read(fill, "identity")
            key = key.this
        outputs = _outputs_meant(key, scope, items)
        if outputs is None:
            visitor.read(key, "identity")
            continue
        for value in outputs:
            visitor.take(value, key, "identity")
    visitor.decide_rows(kind)
    visitor.explain_rows(kind, keyword, keys)


def _outputs_meant(key: exp.Expression, scope: Scope, items: SelectList) -> list[Value] | None:
    """The output columns that a name, a number or ALL stands for; None for any other key."""
    is_bare = type(key) is exp.Column and not key.args.get("table")
    if is_bare:
        name = scope.session.dialect.key(key.this)
        if value := items.named(name) or items.in_an_open_star(name, key):
            return [value]
    if is_position(key):
        return [items.numbered(key)]
    if is_word(key, "ALL"):
        return values_of(items.columns())
    return None
