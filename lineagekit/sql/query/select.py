"""A query of any shape, and a SELECT clause by clause."""

from typing import Any

from sqlglot import exp

from lineagekit.model.build.values import fingerprint
from lineagekit.sql import diagnostics
from lineagekit.sql.diagnostics import UnreadableError
from lineagekit.sql.dialects import Clause
from lineagekit.sql.expressions import decide_rows
from lineagekit.sql.query.clauses import UNDERSTOOD
from lineagekit.sql.query.ctes import with_ctes
from lineagekit.sql.query.from_clause import bind_from, source_of
from lineagekit.sql.query.group_by import group_by
from lineagekit.sql.query.joins import connect_by
from lineagekit.sql.query.match_recognize import matched
from lineagekit.sql.query.members import members_of
from lineagekit.sql.query.order_by import decide_by_output, sort_and_limit, with_modifiers
from lineagekit.sql.query.pivot import pivoted
from lineagekit.sql.query.projections import SelectList
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.set_operations import read_set_operation
from lineagekit.sql.query.sources import DerivedTable, aliased
from lineagekit.sql.query.stars import excluding
from lineagekit.sql.query.values_clause import read_values
from lineagekit.sql.state.result import Columns, Result, values_of
from lineagekit.sql.state.session import Use


def read_query(node: Any, outer: Scope, use: Use = "table") -> Result:
    """The result of a query. `node` has no type, as sqlglot 30 counts no `Query` as an `Expression`."""
    outer = with_ctes(node, outer)
    cls = type(node)
    if cls is exp.Select:
        return _select(node, outer, use)
    if isinstance(node, exp.SetOperation):
        _restore_closing_order(node)
        result = read_set_operation(node, outer, use)
    elif cls in (exp.Subquery, exp.Paren):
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


def _select(node: exp.Expression, outer: Scope, use: Use) -> Result:
    """The clauses are read in the order in which a database applies them."""
    scope, args = Scope(outer.session, outer), node.args
    items = SelectList(node.expressions, scope)
    if scope.session.dialect.aliases_are_macros:
        scope.macros = scope.macros | _aliases_within(node, scope)
    scope.windows = {window.name.lower(): window for window in args.get("windows") or ()}

    if from_ := args.get("from_"):
        bind_from(scope, from_.this, args.get("joins") or ())
    _reshape(node, scope)
    _filter(args.get("prewhere"), "where", scope, items)
    _filter(args.get("where"), "where", scope, items)

    if group := args.get("group"):
        group_by(group, scope, items)
        # Each aggregate will hold this logic, so it is hashed once here.
        scope.rows.logic = [fingerprint(scope.rows.logic_so_far())]
    scope.group_logic = scope.rows.logic_so_far()
    _filter(args.get("having"), "having", scope, items)
    scope.window_logic = scope.rows.logic_so_far()

    columns = _output(node, scope, items, use)
    if scope.expanded:
        scope.rows.decide("filter", scope.expanded, "unnest")
    _filter(args.get("qualify"), "qualify", scope, items)
    if distinct := args.get("distinct"):
        _distinct(distinct, columns, scope, items)
    sort_and_limit(node, scope, items)

    # The scope and its select list hold each other, which would leave both to the collector.
    scope.aliases = None
    for key in args.keys() - UNDERSTOOD:
        if args[key]:
            scope.rows.doubts |= {diagnostics.unsupported(f"The clause `{key}`", scope.session.place(node))}
    return Result(columns, scope.rows.finish(), items.starred)


def _aliases_within(select: exp.Expression, scope: Scope) -> dict[str, exp.Expression]:
    """ClickHouse lets any part of an expression be named, as in `(a + 1 AS b) * 2`."""

    def has_own_names(node: object) -> bool:
        return node is not select and isinstance(node, exp.Query | exp.Join | exp.Star)

    aliases = {}
    for node in select.walk(prune=has_own_names):
        if type(node) is exp.Alias and node.parent is not select:
            aliases[scope.session.dialect.key(node.args["alias"])] = node.this.copy()
    return aliases


def _reshape(select: exp.Expression, scope: Scope) -> None:
    """The clauses between FROM and WHERE, which work on all of the joined sources."""
    args = select.args
    for lateral in args.get("laterals") or ():
        bind_from(scope, lateral)
    for holder in [select, *(args.get("joins") or ())]:
        for pivot in holder.args.get("pivots") or ():
            columns, _ = scope.star((), pivot)
            whole = DerivedTable(scope.session, Result(columns, scope.rows.finish()))
            _start_over(scope, pivoted(pivot, whole, scope), pivot)
    if match := args.get("match"):
        _start_over(scope, matched(match, scope), match)
    if connect := args.get("connect"):
        connect_by(scope, connect)


def _start_over(scope: Scope, result: Result, node: exp.Expression) -> None:
    scope.sources, scope.parts, scope.copies = [], [], {}
    scope.add(aliased(DerivedTable(scope.session, result), node))


def _filter(node: exp.Expression | None, clause: Clause, scope: Scope, items: SelectList) -> None:
    if node:
        items.enter(clause)
        decide_rows(scope, "filter", node.this)


def _output(select: exp.Expression, scope: Scope, items: SelectList, use: Use) -> Columns:
    scope.keeps_names = use == "scalar" and _selects_one_name(select)
    columns = [] if use == "exists" else items.columns()
    scope.keeps_names = False
    if select.args.get("kind") == "VALUE" and use == "table" and len(columns) == 1:
        # BigQuery's SELECT AS VALUE makes a table of a struct's members.
        _, value = columns[0]
        if value.type is None or value.type.family == "struct":
            columns = members_of(value, scope.session, scope.session.place(select))
    if excluded := select.args.get("exclude"):
        columns = excluding(columns, excluded, scope)
    return columns


def _selects_one_name(select: exp.Expression) -> bool:
    """`(SELECT MAX(a) FROM t)` would be pointless if `a` belonged to the query around it."""
    items = select.expressions
    if len(items) != 1:
        return False
    return type(items[0]) is exp.Column or len(list(items[0].find_all(exp.Column))) == 1


def _distinct(distinct: exp.Expression, columns: Columns, scope: Scope, items: SelectList) -> None:
    on = distinct.args.get("on")
    if not on:
        scope.rows.decide("group_by", values_of(columns), "distinct")
        return
    keys = on.expressions if type(on) is exp.Tuple else [on.unnest()]
    decide_by_output(scope, items, "group_by", keys)
