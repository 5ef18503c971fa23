"""Queries: SELECT clause by clause, CTEs, set operations and VALUES."""

from graphlib import CycleError, TopologicalSorter
from typing import Any

from sqlglot import exp

from lineagekit.model.build.values import Value, fingerprint, one_of
from lineagekit.model.inputs import RowKind
from lineagekit.model.wording import words
from lineagekit.sql import diagnostics
from lineagekit.sql.diagnostics import UnreadableError
from lineagekit.sql.expressions import ExpressionVisitor, decide_rows, described, value_of
from lineagekit.sql.query.from_clause import bind_from, source_of
from lineagekit.sql.query.joins import connect_by
from lineagekit.sql.query.pivot import matched, pivoted
from lineagekit.sql.query.projections import SelectList
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.set_operations import combined
from lineagekit.sql.query.sources import DerivedTable, aliased, members_of, renamed
from lineagekit.sql.query.stars import excluding
from lineagekit.sql.query.table_functions.calls import function_name
from lineagekit.sql.state.result import Result, values_of
from lineagekit.sql.state.session import Use

_SORTS = ("distribute", "cluster", "sort", "order")
_CUTS = ("limit", "offset", "sample")
_MODIFIERS = (*_SORTS, *_CUTS, "where")
_UNDERSTOOD = words(
    "with_ kind expressions hint distinct into from_ operation_modifiers "
    "exclude match laterals joins connect "
    "pivots prewhere where group having qualify windows locks settings format options for_"
).union(_SORTS, _CUTS)
_SORTS_AND_CUTS = frozenset([*_SORTS, *_CUTS]) - {"limit"}
"""Keys that sqlglot gives a SELECT only if it has the clause."""
_OF_ITS_OWN = frozenset(["with_", *_SORTS, *_CUTS])
"""Clauses that make a set operation one operand of the next."""
_RESHAPING = words("laterals pivots match connect")
_RECURSE_UNASKED = words("oracle snowflake sqlite tsql")
_VALUES_NAMES = {
    "duckdb": "col{}",
    "spark": "col{1}",
    "hive": "col{1}",
    "mysql": "column_{}",
    "trino": "_col{}",
}
_TIME_WINDOWS = words("window session_window")
"""Grouping by one of these gives Spark's select list a struct of that name."""
_ROWS_DESCRIBED = 8


def read_query(node: Any, outer: Scope, use: Use = "table") -> Result:
    if node.args.get("with_"):
        outer = with_ctes(node, outer)
    cls = type(node)
    if cls is exp.Select:
        return _select(node, outer, use)
    if isinstance(node, exp.SetOperation):
        if (
            type(last := node.expression) is exp.Select
            and last.args.get("order")
            and not last.args.get("limit")
        ):
            # sqlglot 29 gives T-SQL's closing ORDER BY to the last branch.
            node.set("order", last.args.pop("order"))
        result = _set_operation(node, outer, use)
    elif cls is exp.Subquery or cls is exp.Paren:
        result = read_query(node.this, outer, use)
    elif cls is exp.Values:
        result = _values(node, outer)
    elif cls is exp.Table or cls is exp.Pivot:
        return _everything_in(node, outer)
    elif isinstance(node, exp.Insert | exp.Update | exp.Delete | exp.Merge):
        return outer.session.read_change(node, outer)
    else:
        raise UnreadableError(
            diagnostics.unsupported(f"{cls.__name__} as a query", outer.session.place(node))
        )
    return _with_modifiers(node, result, outer)


def _everything_in(node: Any, outer: Scope) -> Result:
    scope = Scope(outer.session, outer)
    if type(node) is exp.Pivot:
        return _with_modifiers(node, pivoted(node, source_of(node.this, scope), scope), outer)
    bind_from(scope, node)
    columns, starred = scope.star((), node)
    return Result(columns, scope.rows.finish(), starred)


def _with_modifiers(node: Any, result: Result, outer: Scope) -> Result:
    """The ORDER BY or LIMIT after a set operation or a bracketed query."""
    if not any(map(node.args.get, _MODIFIERS)):
        return result
    scope = Scope(outer.session, outer)
    scope.add(DerivedTable(outer.session, result))
    scope.keeps_names = True
    if where := node.args.get("where"):
        decide_rows(scope, "filter", where.this)
    for key in _SORTS:
        for column in node.args[key].find_all(exp.Column) if node.args.get(key) else ():
            # Some databases let it keep the qualifier that it had in the first branch.
            column.set("table", None)
    sort_and_limit(node, scope, SelectList([exp.Star()], scope))
    return Result(result.columns, scope.rows.finish(), result.starred)


# --- SELECT ---


def _select(node: Any, outer: Scope, use: Use) -> Result:
    scope, args = Scope(outer.session, outer), node.args
    items = SelectList(args.get("expressions") or [], scope)
    if scope.session.dialect.family == "clickhouse":
        scope.macros = (scope.macros or {}) | _aliases_within(node, scope)
    _from(node, scope)
    for key in ("prewhere", "where"):
        if key in args and (clause := args[key]):
            items.enter("where")
            decide_rows(scope, "filter", clause.args["this"])
    if group := args.get("group"):
        _group_by(group, scope, items)
        # Each aggregate will hold this logic, so it is hashed once here.
        scope.rows.logic = [fingerprint(scope.rows.logic_so_far())]
    scope.group_logic = scope.window_logic = scope.rows.logic_so_far()
    if having := args.get("having"):
        items.enter("having")
        decide_rows(scope, "filter", having.this)
        scope.window_logic = scope.rows.logic_so_far()
    scope.keeps_names = use == "scalar" and _selects_one_name(node)
    columns = items.columns() if use != "exists" else []
    scope.keeps_names = False
    if args.get("kind") == "VALUE" and use == "table" and len(columns) == 1:
        value = columns[0][1]
        if value.type is None or value.type.family == "struct":
            columns = members_of(value, scope.session, scope.session.place(node))
    if excluded := args.get("exclude"):
        columns = excluding(columns, excluded, scope)
    if scope.expanded:
        scope.rows.decide("filter", scope.expanded, "unnest")
    if qualify := args.get("qualify"):
        items.enter("qualify")
        decide_rows(scope, "filter", qualify.this)
    if distinct := args.get("distinct"):
        if on := distinct.args.get("on"):
            _by_output(scope, items, "group_by", on.expressions if type(on) is exp.Tuple else [on.unnest()])
        else:
            scope.rows.decide("group_by", values_of(columns), "distinct")
    if args.get("limit") or not _SORTS_AND_CUTS.isdisjoint(args):
        sort_and_limit(node, scope, items)
    scope.aliases = None
    if not _UNDERSTOOD.issuperset(args):
        for key in filter(args.get, args.keys() - _UNDERSTOOD):
            scope.rows.doubts |= {diagnostics.unsupported(f"The clause `{key}`", scope.session.place(node))}
    return tuple.__new__(Result, (columns, scope.rows.finish(), items.starred))


def _aliases_within(node: Any, scope: Scope) -> dict[str, Any]:
    """ClickHouse lets any part of an expression be named, as in `(a + 1 AS b) * 2`."""
    inner = node.walk(
        prune=lambda part: part is not node and isinstance(part, exp.Query | exp.Join | exp.Star)
    )
    aliases = [part for part in inner if type(part) is exp.Alias and part.parent is not node]
    return {scope.session.dialect.key(alias.args["alias"]): alias.this.copy() for alias in aliases}


def _from(node: Any, scope: Scope) -> None:
    args, session = node.args, scope.session
    if windows := args.get("windows"):
        scope.windows = {window.name.lower(): window for window in windows}
    joins = args.get("joins") or ()
    if from_ := args.get("from_"):
        bind_from(scope, from_.args["this"], joins)
    pivots = joins and [pivot for join in joins for pivot in join.args.get("pivots") or ()]
    if not pivots and _RESHAPING.isdisjoint(args):
        return
    for lateral in args.get("laterals") or ():
        bind_from(scope, lateral)
    for pivot in [*(args.get("pivots") or ()), *pivots]:
        whole = DerivedTable(session, Result(scope.star((), pivot)[0], scope.rows.finish()))
        _start_over(scope, pivoted(pivot, whole, scope), pivot)
    if match := args.get("match"):
        _start_over(scope, matched(match, scope), match)
    if connect := args.get("connect"):
        connect_by(scope, connect)


def _start_over(scope: Scope, result: Result, node: exp.Expression) -> None:
    scope.sources, scope.parts, scope.copies = [], [], {}
    scope.add(aliased(DerivedTable(scope.session, result), node))


def _selects_one_name(node: exp.Expression) -> bool:
    """`(SELECT MAX(a) FROM t)` would be pointless if `a` belonged to the query around it."""
    items = node.expressions
    return len(items) == 1 and (type(items[0]) is exp.Column or len([*items[0].find_all(exp.Column)]) == 1)


def _group_by(group: exp.Expression, scope: Scope, items: SelectList) -> None:
    items.enter("group")
    visitor = ExpressionVisitor(scope)
    stack = visitor.open(group)[::-1]
    all_word = "AUTO" if scope.session.dialect.family == "trino" else "ALL"
    if group.args.get("all") or (len(stack) == 1 and _is_all(stack[0], all_word)):
        scope.rows.decide("group_by", items.not_aggregated())
        stack = []
    while stack:
        key = stack.pop()
        if type(key) is exp.Column:
            items.group_keys.add(scope.session.dialect.key(key.args["this"]))
            visitor.take(scope.column(key), key, "identity")
        elif type(key) in (exp.Rollup, exp.Cube, exp.GroupingSets, exp.Tuple, exp.Paren):
            stack += [key.this] if type(key) is exp.Paren else visitor.open(key)[::-1]
        elif _is_position(key) and scope.session.dialect.family not in ("tsql", "oracle"):
            visitor.take(items.numbered(key), key, "identity")
        elif scope.session.dialect.family == "spark" and (name := function_name(key)) in _TIME_WINDOWS:
            scope.bound = {**(scope.bound or {}), name: value_of(key, scope)}
            visitor.take(scope.bound[name], key, "identity")
        else:
            visitor.read(key, "identity")
    visitor.decide_rows("group_by")


def sort_and_limit(node: Any, scope: Scope, items: SelectList) -> None:
    for key in _SORTS:
        if clause := node.args.get(key):
            _by_output(scope, items, "sort", clause.expressions)
    for key in _CUTS:
        if clause := node.args.get(key):
            visitor = ExpressionVisitor(scope)
            visitor.read(visitor.open(clause, leaving=["expressions"]), "identity")
            visitor.decide_rows("filter")
            if clause.expressions:
                _by_output(scope, items, "group_by", clause.expressions)


def _by_output(scope: Scope, items: SelectList, kind: RowKind, keys: list[Any]) -> None:
    """ORDER BY and DISTINCT ON, in which a bare name or a number means an output column first."""
    items.enter("order")
    visitor = ExpressionVisitor(scope)
    for key in keys:
        if type(key) is exp.Ordered:
            options = key.args
            visitor.logic.append(f"by {bool(options.get('desc'))} {bool(options.get('nulls_first'))}")
            if fill := options.get("with_fill"):
                visitor.read(fill, "identity")
            key = key.args["this"]
        is_bare = type(key) is exp.Column and not key.args.get("table")
        if is_bare and (value := items.named(scope.session.dialect.key(key.args["this"]))):
            visitor.take(value, key, "identity")
        elif _is_position(key):
            visitor.take(items.numbered(key), key, "identity")
        elif _is_all(key):
            for _, value in items.columns():
                visitor.take(value, key, "identity")
        else:
            visitor.read(key, "identity")
    visitor.decide_rows(kind)


def _is_position(node: Any) -> bool:
    return type(node) is exp.Literal and not node.args["is_string"] and str(node.this).isdecimal()


def _is_all(node: Any, word: str = "ALL") -> bool:
    named = node.args["this"] if type(node) is exp.Column else node
    return (
        type(named) in (exp.Identifier, exp.Var)
        and named.name.upper() == word
        and not named.args.get("quoted")
    )


# --- Set operations and VALUES ---


def _branches(node: Any) -> tuple[Any, list[Any]]:
    """The first branch of a chain of set operations, and its operators from left to right."""
    operators = [node]
    while isinstance(left := operators[-1].args["this"], exp.SetOperation):
        if not _OF_ITS_OWN.isdisjoint(left.args) and any(map(left.args.get, _OF_ITS_OWN)):
            break
        operators.append(left)
    return left, operators[::-1]


def _set_operation(node: Any, outer: Scope, use: Use, first: Result | None = None) -> Result:
    left, operators = _branches(node)
    use = "table" if use == "exists" else use
    first = first or read_query(left, outer, use)
    steps = [(operator, read_query(operator.args["expression"], outer, use)) for operator in operators]
    return combined(first, steps, outer.session)


def _values(node: Any, outer: Scope) -> Result:
    session, table = outer.session, []
    for number, row in enumerate(node.expressions):
        is_row = type(row) is exp.Tuple or (type(row) is exp.Anonymous and row.name.upper() == "ROW")
        read = described if number < _ROWS_DESCRIBED else value_of
        table.append([read(cell, outer) for cell in (row.expressions if is_row else [row])])
    width = len(table[0]) if table else 0
    for row, cells in zip(node.expressions, table, strict=True):
        if len(cells) != width:
            doubt = session.mistake(
                diagnostics.column_count("Each row of VALUES", width, len(cells), session.place(row))
            )
            cells[:] = [value.doubted(doubt) for value in [*cells, *[Value()] * width][:width]]
    pattern = _VALUES_NAMES.get(session.dialect.family, "column{1}")
    merged = [cells[0] if len(cells) == 1 else one_of("values", cells) for cells in zip(*table, strict=True)]
    result = Result([(pattern.format(place, place + 1), value) for place, value in enumerate(merged)])
    return result._replace(rows=result.rows.after(f"values {len(table)}"))


# --- CTEs ---


def with_ctes(node: Any, outer: Scope) -> Scope:
    """The scope in which the CTEs of `node` are known. Each is worked out once."""
    with_ = node.args.get("with_")
    if not with_:
        return outer
    scope, dialect = Scope(outer.session, outer), outer.session.dialect
    scope.ctes = dict(outer.ctes)
    ctes = {dialect.key(cte.args["alias"]): cte for cte in with_.expressions}
    may_recurse = with_.args.get("recursive") or dialect.family in _RECURSE_UNASKED
    for key in _in_order_of_use(ctes, scope) if with_.args.get("recursive") else ctes:
        cte = ctes[key]
        if cte.args.get("scalar") or not isinstance(cte.this, exp.Query | exp.DML | exp.Values | exp.Pivot):
            scope.macros = {**(scope.macros or {}), key: cte.this}
        elif may_recurse and _reads_itself(cte, key, scope):
            scope.ctes[key] = _recursive(cte, key, scope, with_)
        else:
            scope.ctes[key] = _with_names(cte, read_query(cte.this, scope), scope)
    return scope


def _with_names(cte: Any, result: Result, scope: Scope) -> Result:
    listed = cte.args["alias"].args.get("columns")
    return Result(renamed(result.columns, listed, scope.session), result.rows) if listed else result


def _tables_named(node: Any, scope: Scope) -> set[str]:
    return {
        scope.session.dialect.key(table) for table in node.find_all(exp.Table) if not table.args.get("db")
    }


def _in_order_of_use(ctes: dict[str, Any], scope: Scope) -> list[str]:
    """Under WITH RECURSIVE, a CTE may read one that is written after it."""
    needs = {key: sorted(_tables_named(cte.this, scope) & ctes.keys() - {key}) for key, cte in ctes.items()}
    try:
        return list(TopologicalSorter(needs).static_order())
    except CycleError:
        raise UnreadableError(
            diagnostics.unsupported("CTEs that read each other", scope.session.place())
        ) from None


def _reads_itself(cte: Any, key: str, scope: Scope) -> bool:
    body = cte.this.unnest()
    if not isinstance(body, exp.SetOperation):
        return False
    return any(key in _tables_named(operator.expression, scope) for operator in _branches(body)[1])


def _recursive(cte: Any, key: str, scope: Scope, with_: Any) -> Result:
    """Feed the CTE to itself until its inputs stop growing."""
    session, body = scope.session, cte.this.unnest()
    inner = with_ctes(body, scope)
    first = read_query(_branches(body)[0], inner)
    result = _with_names(cte, first, scope)
    session.statement.rereading += 1
    while True:
        inner.ctes[key] = before = result
        result = _with_names(
            cte, _with_modifiers(body, _set_operation(body, inner, "table", first), inner), scope
        )
        if _reach(result) == _reach(before):
            break
    session.statement.rereading -= 1
    return _with_search_columns(result, with_, scope)


def _reach(result: Result) -> object:
    """All that can grow as a recursive CTE goes round. Sides are left out: they may alternate."""
    columns = [({edge[:3] for edge in v.inputs}, v.doubts, v.rows.inputs) for _, v in result.columns]
    return columns, result.rows.inputs, result.rows.doubts


def _with_search_columns(result: Result, with_: Any, scope: Scope) -> Result:
    """The columns that `SEARCH ... SET seq` and `CYCLE ... SET flag USING path` add."""
    source, columns = DerivedTable(scope.session, result), list(result.columns)
    for clause in filter(None, map(with_.args.get, ("search", "cycle"))):
        for search in clause if type(clause) is list else [clause]:
            keys = search.expressions or (search.this if type(search.this) is list else [search.this])
            read = [source.column(key.name) for key in keys if key]
            value = one_of("search", [], [("transformation", value) for value in read if value])
            made = filter(None, map(search.args.get, ("expression", "set", "using")))
            columns += [(name.name, value) for name in made]
    return result._replace(columns=columns)
