"""The FROM clause: each table, subquery and function becomes a source of the scope."""

from collections.abc import Sequence

from sqlglot import exp

from lineagekit.model.build.values import Value
from lineagekit.model.inputs import STAR, Side
from lineagekit.model.names import TableName
from lineagekit.sql.diagnostics import UnreadableError
from lineagekit.sql.query.joins import apply_join, explain_commas
from lineagekit.sql.query.pivot import pivoted
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.sources import DerivedTable, Source, Subquery, aliased, stored
from lineagekit.sql.query.table_functions.calls import function_name
from lineagekit.sql.query.table_functions.expansion import Expansion
from lineagekit.sql.query.table_functions.sources import (
    EXPANSION,
    array_join,
    expanded_source,
    function_source,
    path_source,
    super_source,
)
from lineagekit.sql.query.table_options import (
    READ_TIME,
    is_final_by_setting,
    read_final,
    read_options,
    read_sampling_key,
)
from lineagekit.sql.state.result import Result


def bind_from(
    scope: Scope, node: exp.Expression, joins: Sequence[exp.Join] = (), side: Side | None = None
) -> None:
    """Add to `scope` the sources of `node` and `joins`. `side` is theirs in a join further out."""
    if type(node) is exp.Final:
        scope.rows.logic.append("final")
        first = len(scope.sources)
        bind_from(scope, node.this, joins, side)
        read_final(scope.sources[first], node, scope)
        return
    if nested := node.args.get("joins"):
        joins = [*nested, *joins]
    if not joins:
        _bind_one(scope, node, side)
        return

    first_side, *sides = _sides(joins)
    left_part = len(scope.parts)
    _bind_one(scope, node, side or first_side)
    _join(scope, joins, [side or own_side for own_side in sides], left_part)


def bind_joins(scope: Scope, joins: Sequence[exp.Join]) -> None:
    """Join more sources to all that `scope` has."""
    first_side, *sides = _sides(joins)
    for source in {*scope.sources, *scope.parts}:
        if first_side and source.label != EXPANSION:
            source.move_to(first_side)
    _join(scope, joins, sides, 0)


def _join(scope: Scope, joins: Sequence[exp.Join], sides: Sequence[Side | None], left_part: int) -> None:
    first_source, has_commas = max(len(scope.sources) - 1, 0), False
    for join, side in zip(joins, sides, strict=True):
        if join.args.get("kind") == "ARRAY":
            array_join(scope, join)
            continue
        right_part, right_source = len(scope.parts), len(scope.sources)
        is_comma = len(list(filter(None, join.args.values()))) == 1
        bind_from(scope, join.this, (), side)
        if is_comma:
            # A comma binds less tightly than JOIN: a later USING does not see the sources before it.
            left_part, has_commas = right_part, has_commas or not _is_expansion(join)
        else:
            apply_join(scope, join, left_part, right_part, right_source)
    if has_commas:
        explain_commas(scope, first_source, joins[0])


def _sides(joins: Sequence[exp.Join]) -> list[Side | None]:
    """The side of the first source and of each joined one, in the last join that is no expansion."""
    for index in reversed(range(len(joins))):
        if not _is_expansion(joins[index]):
            sides: list[Side | None] = ["left"] * (len(joins) + 1)
            sides[index + 1] = "right"
            return sides
    return [None] * (len(joins) + 1)


def _is_expansion(join: exp.Expression) -> bool:
    """Whether it only spreads an array over rows, which makes nothing the side of a join."""
    joined = join.this
    if type(joined) is exp.Table:
        if type(joined.this) is exp.Identifier:
            return False
        return not function_name(joined.this or joined).startswith("read")
    if type(joined) is exp.Lateral:
        joined = joined.this
    return not isinstance(joined, exp.Query | exp.Values)


def _bind_one(scope: Scope, node: exp.Expression, side: Side | None) -> None:
    pivots = node.args.get("pivots") or ()
    if _is_bracketed_join(node) and not node.args.get("alias") and not pivots:
        bind_from(scope, node.this, (), side)
        return
    source = source_of(node, scope)
    for pivot in pivots:
        result = pivoted(pivot, source, scope)
        source = aliased(DerivedTable(scope.session, result, "a pivot"), pivot, source.alias)
    if source.label != EXPANSION:
        source.side = side
    scope.add(source)
    if type(node) is exp.Table:
        for lateral in node.args.get("laterals") or ():
            bind_from(scope, lateral)


def _is_bracketed_join(node: exp.Expression) -> bool:
    """Whether these are only brackets around tables, as in `(a JOIN b ON ...)`."""
    if type(node) is not exp.Subquery:
        return False
    inner = node.this
    if type(inner) is exp.Subquery:
        return bool(inner.args.get("alias") or inner.args.get("joins")) or _is_bracketed_join(inner)
    return type(inner) in (exp.Table, exp.Unnest)


def source_of(node: exp.Expression, scope: Scope) -> Source:
    """One item of a FROM clause, under its alias, without its joins and pivots."""
    session, cls = scope.session, type(node)
    if cls is exp.Table:
        return _table(node, scope)
    if _is_bracketed_join(node):
        inner = Scope(session, scope.outer)
        bind_from(inner, node.this)
        columns, starred = inner.star((), node)
        return aliased(DerivedTable(session, Result(columns, inner.rows.finish(), starred)), node)
    if cls is exp.Lateral and isinstance(node.this, exp.Query | exp.Values):
        scope.rows.logic.append(f"lateral {node.args.get('cross_apply')}")
        query = node.args["this"]
        result = session.read_part(node.alias or query.alias or "subquery", _query_in(query), scope, "table")
        return aliased(DerivedTable(session, result), node if node.args.get("alias") else query)
    if cls is exp.Values:
        return aliased(_values(node, scope), node)
    if isinstance(node, exp.Query):
        result = session.read_part(node.alias or "subquery", _query_in(node), _beside(scope), "table")
        return aliased(Subquery(session, result), node)
    if cls is exp.TableFromRows and session.constant_text(node.this):
        return _table(node, scope)
    if cls.__name__ in ("AtIndex", "Pivot"):
        return super_source(node, scope)
    call = node.this if cls in (exp.Lateral, exp.TableFromRows) else node
    return function_source(node, call, scope)


def _values(node: exp.Expression, scope: Scope) -> Source:
    return DerivedTable(scope.session, scope.session.read_query(node, scope, "table"), "VALUES")


def _query_in(node: exp.Expression) -> exp.Expression:
    """The query alone, where its brackets also hold the joins or pivots that follow it."""
    if type(node) is exp.Subquery and (node.args.get("joins") or node.args.get("pivots")):
        query: exp.Expression = node.this
        return query
    return node


def _beside(scope: Scope) -> Scope:
    """The scope around a subquery in FROM, which does not see the sources beside it."""
    outer = scope.outer or Scope(scope.session)
    if not scope.session.dialect.subqueries_are_lateral or not scope.parts:
        return outer
    beside = Scope(scope.session, outer)
    beside.siblings = scope
    return beside


def _table(node: exp.Expression, scope: Scope) -> Source:
    """What sqlglot takes for a table: a CTE, VALUES, a call, a path to an array, or indeed a table."""
    this = node.this
    if type(this) is exp.Identifier:
        if source := _cte_or_dual(node, scope):
            return source
    elif type(this) is exp.Values:
        return aliased(_values(this, scope), node)
    elif this is None or (type(node) is exp.Table and _is_call(this)):
        return function_source(node, this, scope)
    try:
        name = scope.session.table_name(node)
    except UnreadableError as error:
        value = Value(logic=node.sql()).doubted(error.doubt)
        return expanded_source(node, Expansion([(STAR, value)], [value]), [], scope)
    if _is_array_path(name, scope):
        return path_source(node, scope.path([part.text for part in name], node), scope)
    return _stored_table(node, name, scope)


def _cte_or_dual(node: exp.Expression, scope: Scope) -> Source | None:
    if node.args.get("db") or node.args.get("catalog"):
        return None
    session, identifier = scope.session, node.this
    key = session.dialect.key(identifier)
    if key in scope.ctes and not identifier.args.get("temporary"):
        return aliased(Subquery(session, scope.ctes[key], identifier.name), node, key)
    if key == "dual" and session.dialect.has_dual:
        return aliased(DerivedTable(session, Result([("dummy", Value(logic="'X'"))]), "dual"), node, key)
    return None


def _is_call(node: exp.Expression) -> bool:
    if type(node).__name__ == "DynamicIdentifier" or function_name(node) == "identifier":
        return False
    return isinstance(node.expression if type(node) is exp.Dot else node, exp.Func)


def _is_array_path(name: TableName, scope: Scope) -> bool:
    """Whether `o.lines` is a column of the source `o`, and not a table in the schema `o`."""
    start = scope.session.dialect.array_paths_start_at
    if len(name) < 2 or start == "nothing":
        return False
    owner = scope.source([name[0].text])
    if owner is None or (start == "alias" and owner.path):
        return False
    return scope.session.catalog.find(name) is None


def _stored_table(node: exp.Expression, name: TableName, scope: Scope) -> Source:
    session, args = scope.session, node.args
    source = stored(session, *session.table(name, node))
    if source.entry.table:
        session.statement.needs.tables[source.label] = source.entry.fields is not None
    if any(map(args.get, READ_TIME)):
        read_options(node, source, scope)
    if session.dialect.has_table_engines:
        read_sampling_key(node, source)
        if source.entry.merge_keys and is_final_by_setting(node):
            read_final(source, node, scope)
    if args.get("alias"):
        return aliased(source, node)
    source.path = tuple([part.text.lower() for part in name])
    source.alias = name[-1].key or source.path[-1]
    return source
