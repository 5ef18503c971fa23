"""Table functions and array paths as sources of a FROM clause."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sqlglot import exp

from lineagekit.model.build.values import Value
from lineagekit.sql.dialects import key_of
from lineagekit.sql.expressions import value_of
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.sources import DerivedTable, Source, renamed
from lineagekit.sql.query.table_functions.calls import expand, written_name
from lineagekit.sql.query.table_functions.expansion import (
    Expansion,
    as_defined,
    element_of,
    named_as,
    position_in,
)
from lineagekit.sql.query.table_functions.unnest import items_of
from lineagekit.sql.state.explaining import step_of
from lineagekit.sql.state.result import Columns, Result, RowDraft

EXPANSION = "a table function"


def function_source(node: exp.Expression, call: exp.Expression | None, scope: Scope) -> Source:
    """The source that `node` makes of a call. Postgres' `ROWS FROM (f(), g())` has no single call."""
    dialect = scope.session.dialect
    unnest = call if type(call) is exp.Unnest else None
    holder = unnest if unnest and not node.args.get("alias") else node
    alias = holder.args.get("alias")
    listed = alias.columns if alias else []
    names = [dialect.name_of(name) for name in listed]

    expansion = _rows_from(node, scope) if call is None else expand(call, names, scope)
    if call is not None and not expansion.starred:
        expansion = _explained(expansion, call, scope)
    if node.args.get("outer"):
        scope.rows.logic.append("outer")
    offset = unnest.args.get("offset") if unnest else None
    if offset or node.args.get("ordinality"):
        counter = dialect.name_of(offset) if isinstance(offset, exp.Identifier) else "ordinality"
        expansion = _numbered(expansion, counter)

    if unnest and names and dialect.unnest_gives_items:
        # The one name is that of the item, and renames no column.
        source = expanded_source(holder, expansion, [], scope)
        source.alias = key_of(names[0])
    else:
        source = expanded_source(holder, expansion, listed, scope)
        source.alias = source.alias or written_name(call or _first_call(node), scope)
    return source


def _explained(expansion: Expansion, call: exp.Expression, scope: Scope) -> Expansion:
    """The call is the last step of each column that it makes, and says which rows there are."""
    uses = tuple(use for value in expansion.expanded for use in value.uses())
    condition = step_of(call, "filter", uses, scope.session)

    def made(value: Value) -> Value:
        if value.work.text:
            return value
        last = replace(condition, role="value", uses=value.uses())
        return value.computed_by(last).placed(value.expression, value.line)

    columns = [(name, made(value)) for name, value in expansion.columns]
    element = expansion.element and made(expansion.element)
    return expansion._replace(columns=columns, element=element, rows=expansion.rows.explained_by(condition))


def _first_call(node: exp.Expression) -> exp.Expression | None:
    items = node.args.get("rows_from") or [None]
    first: exp.Expression | None = items[0].this if type(items[0]) is exp.Table else items[0]
    return first


def _rows_from(node: exp.Expression, scope: Scope) -> Expansion:
    columns: Columns = []
    expanded: list[Value] = []
    for item in node.args.get("rows_from") or []:
        expansion = expand(item.this if type(item) is exp.Table else item, [], scope)
        columns += expansion.columns
        expanded += expansion.expanded
    return Expansion(columns, expanded)


def _numbered(expansion: Expansion, counter: str) -> Expansion:
    return expansion._replace(columns=[*expansion.columns, (counter, position_in(expansion.expanded))])


def expanded_source(
    node: exp.Expression, expansion: Expansion, listed: Sequence[exp.Expression], scope: Scope
) -> Source:
    """An expansion under the alias of `node`, and under the names and types that are `listed`."""
    session, dialect = scope.session, scope.session.dialect
    columns = _as_listed(expansion, listed, scope)
    alias = node.args.get("alias")
    name = alias.this if alias else None
    if name and expansion.element and dialect.function_alias_names_column:
        own_name, value = columns[0]
        if own_name != "value":
            columns[0] = dialect.name_of(name), value
    rows = RowDraft(expansion.rows)
    if expansion.expanded:
        rows.decide("filter", expansion.expanded, "unnest")
    label = " and ".join(expansion.starred) or EXPANSION
    source = DerivedTable(session, Result(columns, rows.finish(), expansion.starred), label)
    source.element = expansion.element
    source.alias = dialect.key(name) if name else ""
    return source


def _as_listed(expansion: Expansion, listed: Sequence[exp.Expression], scope: Scope) -> Columns:
    dialect = scope.session.dialect
    if expansion.starred and listed:
        columns = renamed(expansion.columns, listed, scope.session)
    else:
        columns = named_as(expansion.columns, [dialect.name_of(name) for name in listed])
    pairs = zip(columns, listed, strict=False)
    defined = [(name, as_defined(value, definition, dialect)) for (name, value), definition in pairs]
    return defined + columns[len(defined) :]


def path_source(node: exp.Expression, array: Value, scope: Scope) -> Source:
    """`FROM orders AS o, o.lines AS l`."""
    source = expanded_source(node, items_of(array, node.alias_or_name, scope, node), [], scope)
    source.alias = source.alias or node.name.lower()
    return source


def super_source(node: exp.Expression, scope: Scope) -> Source:
    """Redshift's `o.lines AS l AT i` and `UNPIVOT o.attributes AS v AT k`."""
    if type(node) is exp.Pivot:
        node = node.this
    has_counter = type(node).__name__ == "AtIndex"
    item: Any = node.this if has_counter else node
    path = item.unalias()
    array = scope.path([part.name for part in path.parts], path)
    items = items_of(array, item.alias_or_name, scope, item)
    if has_counter:
        items = _numbered(items, node.expression.name)
    source = expanded_source(exp.Table(), items, [], scope)
    source.alias = item.alias_or_name.lower()
    return source


def array_join(scope: Scope, join: exp.Join) -> None:
    """ClickHouse's ARRAY JOIN: without an alias, the elements take the array's name."""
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
