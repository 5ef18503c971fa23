"""One SELECT, clause by clause, in the order in which a database applies them."""

from contextlib import suppress

from sqlglot import exp

from lineagekit.model.build.values import fingerprint
from lineagekit.sql import diagnostics
from lineagekit.sql.diagnostics import UnreadableError
from lineagekit.sql.dialects import Clause
from lineagekit.sql.expressions import decide_rows
from lineagekit.sql.expressions.grouping import note_ungrouped
from lineagekit.sql.query.clauses import UNDERSTOOD
from lineagekit.sql.query.from_clause import bind_from
from lineagekit.sql.query.group_by import group_by
from lineagekit.sql.query.joins import connect_by
from lineagekit.sql.query.match_recognize import matched
from lineagekit.sql.query.members import members_of
from lineagekit.sql.query.order_by import decide_by_output, sort_and_limit
from lineagekit.sql.query.pivot import pivoted
from lineagekit.sql.query.projections import SelectList
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.sources import DerivedTable, aliased
from lineagekit.sql.query.stars import excluding
from lineagekit.sql.state.explaining import without_repeats
from lineagekit.sql.state.result import Columns, Result, values_of
from lineagekit.sql.state.session import Use


def read_block(node: exp.Expression, outer: Scope, use: Use) -> Result:
    scope = Scope(outer.session, outer)
    items = SelectList(node.expressions, scope)
    if scope.session.dialect.aliases_are_macros:
        scope.macros = scope.macros | _aliases_within(node, scope)
    read_sources(node, scope)
    return read_clauses(node, scope, items, use)


def read_sources(select: exp.Expression, scope: Scope) -> None:
    if from_ := select.args.get("from_"):
        bind_from(scope, from_.this, select.args.get("joins") or ())
    reshape(select, scope)


def read_clauses(node: exp.Expression, scope: Scope, items: SelectList, use: Use) -> Result:
    """All from WHERE on, once `scope` has the sources."""
    args = node.args
    scope.windows = {window.name.lower(): window for window in args.get("windows") or ()}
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
    if group or scope.has_aggregates:
        note_ungrouped(node, scope)
    if scope.expanded:
        scope.rows.decide("filter", scope.expanded, "unnest")
    _filter(args.get("qualify"), "qualify", scope, items)
    if distinct := args.get("distinct"):
        _distinct(
            distinct,
            scope.session.statement.line_of(next(iter(node.expressions), None)),
            columns,
            scope,
            items,
        )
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


def reshape(select: exp.Expression, scope: Scope) -> None:
    """The clauses between FROM and WHERE, which work on all of the joined sources."""
    args = select.args
    for lateral in args.get("laterals") or ():
        bind_from(scope, lateral)
    for holder in [select, *(args.get("joins") or ())]:
        for pivot in holder.args.get("pivots") or ():
            columns, _ = scope.star((), pivot)
            whole = DerivedTable(scope.session, Result(columns, scope.rows.finish()))
            _start_over(scope, pivoted(pivot, whole, scope, scope.sources), pivot)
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
        decide_rows(scope, "filter", node.key.upper(), node.this)


def _output(select: exp.Expression, scope: Scope, items: SelectList, use: Use) -> Columns:
    scope.keeps_names = use == "scalar" and _selects_one_name(select)
    columns = _checked_only(select, scope, items) if use == "exists" else items.columns()
    scope.keeps_names = False
    if select.args.get("kind") == "VALUE" and use == "table" and len(columns) == 1:
        # BigQuery's SELECT AS VALUE makes a table of a struct's members.
        _, value = columns[0]
        if value.type is None or value.type.family == "struct":
            columns = members_of(value, scope.session, scope.session.place(select))
    if excluded := select.args.get("exclude"):
        columns = excluding(columns, excluded, scope)
    return columns


def _checked_only(select: exp.Expression, scope: Scope, items: SelectList) -> Columns:
    """The items of EXISTS give nothing, but a database still looks their names up."""
    if any(item.find(exp.Column) for item in select.expressions):
        with suppress(UnreadableError):
            items.columns()
        scope.expanded = []
    return []


def _selects_one_name(select: exp.Expression) -> bool:
    """`(SELECT MAX(a) FROM t)` would be pointless if `a` belonged to the query around it."""
    items = select.expressions
    if len(items) != 1:
        return False
    return type(items[0]) is exp.Column or len(list(items[0].find_all(exp.Column))) == 1


def _distinct(distinct: exp.Expression, line: int, columns: Columns, scope: Scope, items: SelectList) -> None:
    on = distinct.args.get("on")
    if not on:
        scope.rows.decide("group_by", values_of(columns), "distinct")
        scope.rows.work.append(without_repeats("SELECT DISTINCT", "group_by", line, columns, scope.session))
        return
    keys = on.expressions if type(on) is exp.Tuple else [on.unnest()]
    decide_by_output(scope, items, "group_by", "DISTINCT ON", keys)
