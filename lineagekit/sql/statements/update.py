"""UPDATE and DELETE, which find their rows in the same way."""

from typing import Any

from sqlglot import exp

from lineagekit.sql.expressions import decide_rows
from lineagekit.sql.query.from_clause import bind_from
from lineagekit.sql.query.projections import SelectList
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.select import sort_and_limit
from lineagekit.sql.query.sources import (
    Source,
    TableSource,
)
from lineagekit.sql.state.result import Result
from lineagekit.sql.statements.assignments import set_columns
from lineagekit.sql.statements.returning import returned
from lineagekit.sql.statements.targets import ChangedTables


def read_update(node: Any, outer: Scope) -> Result:
    scope, from_ = Scope(outer.session, outer), node.args.get("from_")
    main = _bind_changed(scope, node.this, [from_.this] if from_ else [])
    _narrow(node, scope)
    changed = ChangedTables(scope)
    set_columns(node.expressions, main, changed, scope)
    changed.store("update")
    return returned(node, next(iter(changed.targets.values()), None), scope)


def read_delete(node: Any, outer: Scope) -> Result:
    scope, args = Scope(outer.session, outer), node.args
    using = args.get("using") or []
    others = using if type(using) is list else [using]
    if (tables := args.get("tables")) and node.this:
        bind_from(scope, node.this, [exp.Join(this=other) for other in others])
        sources = [_named_source(scope, table) for table in tables]
    else:
        sources = [_bind_changed(scope, node.this or tables[0], others)]
    _narrow(node, scope)
    changed = ChangedTables(scope)
    targets = [changed.table(source) for source in sources]
    changed.store("delete")
    return returned(node, targets[0], scope)


def _narrow(node: Any, scope: Scope) -> None:
    if where := node.args.get("where"):
        decide_rows(scope, "filter", where.this)
    sort_and_limit(node, scope, SelectList([], scope))
    scope.group_logic = scope.window_logic = scope.rows.logic_so_far()


def _bind_changed(scope: Scope, table: Any, others: list[Any]) -> Source:
    """Bind the table to change and those beside it.

    T-SQL and MySQL may name it again, or by alias, among them.
    """
    if others and not table.args.get("alias") and not table.args.get("joins"):
        names = [part.name.lower() for part in table.parts]
        may_repeat = scope.session.dialect.family in ("tsql", "mysql", "redshift", "teradata", "")
        if may_repeat and any(
            _is_named(found, names, scope) for other in others for found in _tables_in(other)
        ):
            for other in others:
                bind_from(scope, other)
            return _named_source(scope, table)
    bind_from(scope, table, [exp.Join(this=other) for other in others])
    return scope.sources[0]


def _tables_in(node: Any) -> list[Any]:
    return [node, *(table for join in node.args.get("joins") or () for table in _tables_in(join.this))]


def _is_named(table: Any, names: list[str], scope: Scope) -> bool:
    if [table.alias.lower()] == names:
        return True
    is_hidden = table.alias and scope.session.dialect.family != "tsql"
    own = [part.name.lower() for part in table.parts] if type(table) is exp.Table and not is_hidden else []
    shared = min(len(own), len(names))
    return shared > 0 and own[-shared:] == names[-shared:]


def _named_source(scope: Scope, table: Any) -> Source:
    name = scope.session.table_name(table)
    if source := scope.source([part.text for part in name]):
        return source
    entry = scope.session.table(name, table)[0]
    return next((source for source in scope.sources if source.entry is entry), None) or TableSource(
        scope.session, entry
    )
