"""UPDATE and DELETE, which find their rows in the same way."""

from sqlglot import exp

from lineagekit.sql.dialects import Dialect
from lineagekit.sql.expressions import decide_rows
from lineagekit.sql.query.from_clause import bind_from
from lineagekit.sql.query.order_by import sort_and_limit
from lineagekit.sql.query.projections import SelectList
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.sources import (
    Source,
    TableSource,
)
from lineagekit.sql.state.result import Result
from lineagekit.sql.statements.assignments import set_columns
from lineagekit.sql.statements.returning import returned
from lineagekit.sql.statements.targets import ChangedTables


def read_update(node: exp.Update, outer: Scope) -> Result:
    scope, from_ = Scope(outer.session, outer), node.args.get("from_")
    main = _bind_changed(scope, node.this, [from_.this] if from_ else [])
    changed = ChangedTables(scope)
    with scope.session.statement.inside("UPDATE"):
        _narrow(node, scope)
        set_columns(node.expressions, main, changed, scope)
    changed.store("update")
    return returned(node, next(iter(changed.targets.values()), None), scope)


def read_delete(node: exp.Delete, outer: Scope) -> Result:
    scope, args = Scope(outer.session, outer), node.args
    using = args.get("using") or []
    others: list[exp.Expression] = using if isinstance(using, list) else [using]
    tables = args.get("tables") or []
    if tables and node.this:
        # `DELETE a, b FROM a JOIN b ON ...`
        bind_from(scope, node.this, [exp.Join(this=other) for other in others])
        sources = [_named_source(scope, table) for table in tables]
    else:
        sources = [_bind_changed(scope, node.this or tables[0], others)]
    with scope.session.statement.inside("DELETE"):
        _narrow(node, scope)
    changed = ChangedTables(scope)
    targets = [changed.table(source) for source in sources]
    changed.store("delete")
    return returned(node, targets[0], scope)


def _narrow(node: exp.Expression, scope: Scope) -> None:
    if where := node.args.get("where"):
        decide_rows(scope, "filter", "WHERE", where.this)
    sort_and_limit(node, scope, SelectList([], scope))
    scope.group_logic = scope.window_logic = scope.rows.logic_so_far()


def _bind_changed(scope: Scope, table: exp.Table, others: list[exp.Expression]) -> Source:
    """Bind the table to change and the `others` beside it, and return the source that stands for it."""
    if _is_repeated(table, others, scope.session.dialect):
        for other in others:
            bind_from(scope, other)
        return _named_source(scope, table)
    bind_from(scope, table, [exp.Join(this=other) for other in others])
    return scope.sources[0]


def _is_repeated(table: exp.Table, others: list[exp.Expression], dialect: Dialect) -> bool:
    """Whether the target only names one of the `others`, as in `UPDATE x SET ... FROM t AS x`."""
    if not others or not dialect.from_may_repeat_target or table.args.get("alias") or table.args.get("joins"):
        return False
    names = [part.name.lower() for part in table.parts]
    return any(_is_named(found, names, dialect) for other in others for found in _tables_in(other))


def _tables_in(node: exp.Expression) -> list[exp.Expression]:
    tables = [node]
    for join in node.args.get("joins") or ():
        tables += _tables_in(join.this)
    return tables


def _is_named(table: exp.Expression, names: list[str], dialect: Dialect) -> bool:
    if [table.alias.lower()] == names:
        return True
    if type(table) is not exp.Table or (table.alias and not dialect.target_sees_through_aliases):
        return False
    own = [part.name.lower() for part in table.parts]
    shared = min(len(own), len(names))
    return shared > 0 and own[-shared:] == names[-shared:]


def _named_source(scope: Scope, table: exp.Table) -> Source:
    name = scope.session.table_name(table)
    if source := scope.source([part.text for part in name]):
        return source
    entry, _ = scope.session.table(name, table)
    for source in scope.sources:
        if source.entry is entry:
            return source
    return TableSource(scope.session, entry)
