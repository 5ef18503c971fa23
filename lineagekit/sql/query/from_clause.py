"""The FROM clause: each table, subquery and function becomes a source of the scope."""

from collections.abc import Sequence
from typing import Any

from sqlglot import exp

from lineagekit.model.build.values import Value
from lineagekit.model.inputs import STAR, Side
from lineagekit.model.wording import words
from lineagekit.sql.diagnostics import UnreadableError
from lineagekit.sql.query.joins import apply_join
from lineagekit.sql.query.pivot import pivoted
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.sources import DerivedTable, Source, TableSource, aliased, stored
from lineagekit.sql.query.table_functions.calls import Expansion, function_name
from lineagekit.sql.query.table_functions.sources import (
    EXPANSION,
    array_join,
    expanded_source,
    function_source,
    path_source,
    super_source,
)
from lineagekit.sql.state.result import Result

_READ_TIME = words("sample when version system_time changes only partition pattern")
"""The options of a table that change which of its rows are read."""


def bind_from(scope: Scope, node: Any, joins: Sequence[Any] = (), side: Side | None = None) -> None:
    """Add to `scope` the sources of `node` and `joins`. `side` is theirs in a join further out."""
    if not joins and _bind_plain_table(scope, node, side):
        return
    if type(node) is exp.Final:
        node = node.this
        scope.rows.logic.append("final")
    if nested := node.args.get("joins"):
        joins = [*nested, *joins]
    last = len(joins) - 1
    while last >= 0 and _is_expansion(joins[last]):
        last -= 1
    start = len(scope.parts)
    first_side = side or ("left" if last >= 0 else None)
    if not (joins and _bind_plain_table(scope, node, first_side)):
        _bind_one(scope, node, first_side)
    for place, join in enumerate(joins):
        args = join.args
        own_side = side or (None if last < 0 else "right" if place == last else "left")
        if len(args) == 1 and _bind_plain_table(scope, args["this"], own_side):
            start = len(scope.parts) - 1
            continue
        middle, sources = len(scope.parts), len(scope.sources)
        is_comma = len([*filter(None, args.values())]) == 1
        if not is_comma and args.get("kind") == "ARRAY":
            array_join(scope, join)
            continue
        bind_from(scope, args["this"], (), own_side)
        if is_comma:
            # A comma binds less tightly than JOIN: a later USING does not see the sources before it.
            start = middle
        else:
            apply_join(scope, join, start, middle, sources)


def _bind_plain_table(scope: Scope, node: Any, side: Side | None) -> bool:
    """The short way for nearly every table: one that a schema knows by one word, with at most an alias."""
    args, session = node.args, scope.session
    if type(node) is not exp.Table or len(args) != 1 + ("alias" in args):
        return False
    if type(this := args.get("this")) is not exp.Identifier or len(name := this.args) != 2 or name["quoted"]:
        return False
    key = name["this"].lower()
    if key in scope.ctes or not (entry := session.known_table(key)):
        return False
    source: Source = TableSource(session, entry)
    if len(args) == 1:
        source.alias, source.path = key, (key,)
    else:
        source = aliased(source, node)
    source.side = side
    scope.add(source)
    return True


def _is_expansion(join: exp.Expression) -> bool:
    """Whether it only spreads an array over rows, which makes nothing the side of a join."""
    this = join.args["this"]
    if type(this) is exp.Table:
        return (
            type(this.args.get("this")) is not exp.Identifier
            and function_name(this.this or this)[:4] != "read"
        )
    return not isinstance(this.this if type(this) is exp.Lateral else this, exp.Query | exp.Values)


def _bind_one(scope: Scope, node: Any, side: Side | None) -> None:
    args = node.args
    if type(node) is exp.Subquery and not args.get("alias") and not args.get("pivots") and _holds_joins(node):
        bind_from(scope, node.this, (), side)
        return
    source = _table(node, scope) if type(node) is exp.Table else source_of(node, scope)
    if pivots := args.get("pivots"):
        for pivot in pivots:
            result = pivoted(pivot, source, scope)
            source = aliased(DerivedTable(scope.session, result, "a pivot"), pivot, source.alias)
    if source.label != EXPANSION:
        source.side = side
    scope.add(source)
    if "laterals" in args and type(node) is exp.Table:
        for lateral in args["laterals"] or ():
            bind_from(scope, lateral)


def _holds_joins(node: Any) -> bool:
    """Whether these are only brackets around tables, as in `(a JOIN b ON ...)`."""
    inner = node.this
    if type(inner) is exp.Subquery:
        return bool(inner.args.get("alias") or inner.args.get("joins")) or _holds_joins(inner)
    return type(inner) in (exp.Table, exp.Unnest)


def source_of(node: Any, scope: Scope) -> Source:
    """One item of a FROM clause, under its alias, without its joins and pivots."""
    session, cls = scope.session, type(node)
    if cls is exp.Table:
        return _table(node, scope)
    if cls is exp.Subquery and _holds_joins(node):
        inner = Scope(session, scope.outer)
        bind_from(inner, node.this)
        columns, starred = inner.star((), node)
        return aliased(DerivedTable(session, Result(columns, inner.rows.finish(), starred)), node)
    if cls is exp.Lateral and isinstance(node.this, exp.Query | exp.Values):
        scope.rows.logic.append(f"lateral {node.args.get('cross_apply')}")
        source = DerivedTable(session, session.read_query(_query_in(node.this), scope, "table"))
        return aliased(source, node if node.args.get("alias") else node.this)
    if cls is exp.Values:
        return aliased(DerivedTable(session, session.read_query(node, scope, "table"), "VALUES"), node)
    if isinstance(node, exp.Query):
        return aliased(
            DerivedTable(session, session.read_query(_query_in(node), _beside(scope), "table")), node
        )
    if cls is exp.TableFromRows and session.constant_text(node.this):
        return _table(node, scope)
    if cls.__name__ in ("AtIndex", "Pivot"):
        return super_source(node, scope)
    return function_source(node, node.this if cls in (exp.Lateral, exp.TableFromRows) else node, scope)


def _query_in(node: Any) -> Any:
    return (
        node.this
        if type(node) is exp.Subquery and (node.args.get("joins") or node.args.get("pivots"))
        else node
    )


def _beside(scope: Scope) -> Scope:
    """The scope around a subquery in FROM, which does not see the sources beside it."""
    outer = scope.outer or Scope(scope.session)
    if scope.session.dialect.family != "duckdb" or not scope.parts:
        return outer
    beside = Scope(scope.session, outer)
    beside.siblings = scope
    return beside


def _table(node: Any, scope: Scope) -> Source:
    session, args = scope.session, node.args
    this = args.get("this")
    dialect = session.dialect
    if type(this) is exp.Identifier and not args.get("db") and not args.get("catalog"):
        key = dialect.key(this)
        if key in scope.ctes and not this.args.get("temporary"):
            return aliased(DerivedTable(session, scope.ctes[key], this.name), node, key)
        if key == "dual" and dialect.family in ("oracle", "mysql", "snowflake"):
            return aliased(DerivedTable(session, Result([("dummy", Value(logic="'X'"))]), "dual"), node, key)
    elif type(this) is exp.Values:
        return aliased(DerivedTable(session, session.read_query(this, scope, "table"), "VALUES"), node)
    elif this is None or (type(this) is not exp.Identifier and _is_call(this) and type(node) is exp.Table):
        return function_source(node, this, scope)
    try:
        name = session.table_name(node)
    except UnreadableError as error:
        value = Value(logic=node.sql()).doubted(error.doubt)
        return expanded_source(node, Expansion([(STAR, value)], [value]), [], scope)
    if len(name) > 1 and session.dialect.family in ("bigquery", "redshift"):
        owner = scope.source([name[0].text])
        if (
            owner
            and (not owner.path or session.dialect.family == "bigquery")
            and not session.catalog.find(name)
        ):
            return path_source(node, scope.path([part.text for part in name], node), scope)
    source = stored(session, *session.table(name, node))
    if not _READ_TIME.isdisjoint(args) and any(map(args.get, _READ_TIME)):
        options = [str(args.get(option) or "") for option in sorted(_READ_TIME)]
        source.rows = source.rows.after(" ".join(options).lower())
    if args.get("alias"):
        return aliased(source, node)
    source.path = tuple([part.text.lower() for part in name])
    source.alias = name[-1].key or source.path[-1]
    return source


def _is_call(node: Any) -> bool:
    is_identifier = type(node).__name__ == "DynamicIdentifier" or function_name(node) == "identifier"
    return not is_identifier and isinstance(node.expression if type(node) is exp.Dot else node, exp.Func)
