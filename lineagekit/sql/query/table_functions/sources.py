"""Table functions and array paths as sources of a FROM clause."""

from collections.abc import Sequence
from typing import Any

from sqlglot import exp

from lineagekit.model.build.values import Value
from lineagekit.sql.dialects import key_of
from lineagekit.sql.expressions import value_of
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.sources import DerivedTable, Source, renamed
from lineagekit.sql.query.table_functions.calls import (
    Expansion,
    element_of,
    expand,
    function_name,
    items_of,
    named_as,
    position_in,
)
from lineagekit.sql.state.result import Result, RowDraft
from lineagekit.types.sql import from_sql_type

EXPANSION = "a table function"


def function_source(node: Any, call: Any, scope: Scope) -> Source:
    session = scope.session
    holder = node if node.args.get("alias") or type(call) is not exp.Unnest else call
    alias = holder.args.get("alias")
    listed = (alias.args.get("columns") or []) if alias else []
    names = [session.dialect.name_of(name) for name in listed]
    offset = call.args.get("offset") if type(call) is exp.Unnest else None
    is_numbered = bool(offset or node.args.get("ordinality"))
    # In BigQuery the one name is that of the item, and renames no column.
    is_item_named = bool(names) and session.dialect.family == "bigquery" and type(call) is exp.Unnest
    counter = session.dialect.name_of(offset) if isinstance(offset, exp.Identifier) else "ordinality"
    if call is None:
        calls = [item.this if type(item) is exp.Table else item for item in node.args.get("rows_from") or []]
        parts = [expand(item, [], scope) for item in calls]
        expansion = Expansion([c for p in parts for c in p.columns], [v for p in parts for v in p.expanded])
    else:
        expansion = expand(call, names, scope)
    if node.args.get("outer"):
        scope.rows.logic.append("outer")
    if is_numbered:
        expansion = expansion._replace(
            columns=[*expansion.columns, (counter, position_in(expansion.expanded))]
        )
    source = expanded_source(holder, expansion, [] if is_item_named else listed, scope)
    source.alias = key_of(names[0]) if is_item_named else source.alias or function_name(call)
    return source


def expanded_source(node: Any, expansion: Expansion, listed: Sequence[Any], scope: Scope) -> Source:
    session = scope.session
    if expansion.starred and listed:
        columns = renamed(expansion.columns, listed, session)
    else:
        columns = named_as(expansion.columns, [session.dialect.name_of(name) for name in listed])
    for place, definition in enumerate(listed[: len(columns)]):
        if isinstance(kind := definition.args.get("kind"), exp.DataType):
            label, value = columns[place]
            columns[place] = (
                label,
                value._replace(type=from_sql_type(kind, session.dialect.family), type_guessed=False),
            )
    alias = node.args.get("alias")
    name = alias.args.get("this") if alias else None
    if name and expansion.element and session.dialect.family == "postgres" and columns[0][0] != "value":
        columns = [(session.dialect.name_of(name), columns[0][1]), *columns[1:]]
    rows = RowDraft(expansion.rows)
    if expansion.expanded:
        rows.decide("filter", expansion.expanded, "unnest")
    label = " and ".join(expansion.starred) or EXPANSION
    source = DerivedTable(session, Result(columns, rows.finish(), expansion.starred), label)
    source.element, source.alias = expansion.element, session.dialect.key(name) if name else ""
    return source


def path_source(node: Any, array: Value, scope: Scope) -> Source:
    """`FROM orders AS o, o.lines AS l`."""
    source = expanded_source(node, items_of(array, node.alias_or_name, scope, node), [], scope)
    source.alias = source.alias or node.name.lower()
    return source


def super_source(node: Any, scope: Scope) -> Source:
    """Redshift's `o.lines AS l AT i` and `UNPIVOT o.attributes AS v AT k`."""
    node = node.this if type(node) is exp.Pivot else node
    counter, item = (node.expression, node.this) if type(node).__name__ == "AtIndex" else (None, node)
    path = item.unalias()
    array = scope.path([part.name for part in path.parts], path)
    items = items_of(array, item.alias_or_name, scope, item)
    if counter:
        items = items._replace(columns=[*items.columns, (counter.name, position_in([array]))])
    source = expanded_source(exp.Table(), items, [], scope)
    source.alias = item.alias_or_name.lower()
    return source


def array_join(scope: Scope, join: Any) -> None:
    """ClickHouse's ARRAY JOIN: without an alias, the elements take the array's name."""
    scope.bound = scope.bound or {}
    for item in [join.this, *join.expressions]:
        path = item.unalias()
        is_table = type(path) is exp.Table and type(path.this) is exp.Identifier
        if is_table:
            array = scope.path([scope.session.dialect.name_of(part) for part in path.parts], path)
        else:
            array = value_of(path.this if type(path) is exp.Table else path, scope)
        scope.rows.decide("filter", [array], f"array join {join.side}")
        named = item.args.get("alias") or path.this
        scope.bound[scope.session.dialect.key(named)] = element_of(array)
