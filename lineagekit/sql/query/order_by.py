"""ORDER BY, LIMIT and the like: the clauses that see a query's output."""

from sqlglot import exp

from lineagekit.model.build.values import Value
from lineagekit.model.inputs import RowKind
from lineagekit.sql.expressions import ExpressionVisitor, decide_rows
from lineagekit.sql.query.clauses import CUTS, SORTS
from lineagekit.sql.query.projections import SelectList, is_position, is_word
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.sources import DerivedTable
from lineagekit.sql.state.result import Result, values_of

_MODIFIERS = (*SORTS, *CUTS, "where")


def with_modifiers(node: exp.Expression, result: Result, outer: Scope) -> Result:
    """The ORDER BY or LIMIT after a set operation or a bracketed query."""
    if not any(map(node.args.get, _MODIFIERS)):
        return result
    scope = Scope(outer.session, outer)
    scope.add(DerivedTable(outer.session, result))
    scope.keeps_names = True
    if where := node.args.get("where"):
        decide_rows(scope, "filter", where.this)
    for key in SORTS:
        if clause := node.args.get(key):
            # Some databases let a column keep the qualifier that it had in the first branch.
            for column in clause.find_all(exp.Column):
                column.set("table", None)
    sort_and_limit(node, scope, SelectList([exp.Star()], scope))
    return Result(result.columns, scope.rows.finish(), result.starred)


def sort_and_limit(node: exp.Expression, scope: Scope, items: SelectList) -> None:
    for key in SORTS:
        if clause := node.args.get(key):
            decide_by_output(scope, items, "sort", clause.expressions)
    for key in CUTS:
        if clause := node.args.get(key):
            visitor = ExpressionVisitor(scope)
            visitor.read(visitor.open(clause, leaving=["expressions"]), "identity")
            visitor.decide_rows("filter")
            if clause.expressions:
                # ClickHouse's `LIMIT 1 BY a`.
                decide_by_output(scope, items, "group_by", clause.expressions)


def decide_by_output(scope: Scope, items: SelectList, kind: RowKind, keys: list[exp.Expression]) -> None:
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
