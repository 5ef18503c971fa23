"""INSERT, UPDATE, DELETE and MERGE. Each returns what its RETURNING or OUTPUT clause selects."""

from copy import copy
from typing import Any

from sqlglot import exp

from lineagekit.model.build.catalog import CatalogEntry
from lineagekit.model.build.values import Rows, Value, one_of
from lineagekit.model.inputs import STAR
from lineagekit.sql import diagnostics
from lineagekit.sql.builtins import FILE_READERS
from lineagekit.sql.dialects import key_of
from lineagekit.sql.expressions import decide_rows, described, value_of
from lineagekit.sql.query.ctes import with_ctes
from lineagekit.sql.query.from_clause import bind_from
from lineagekit.sql.query.members import members_of
from lineagekit.sql.query.order_by import sort_and_limit
from lineagekit.sql.query.projections import SelectList
from lineagekit.sql.query.scope import Scope, qualifier_of
from lineagekit.sql.query.select import read_query
from lineagekit.sql.query.sources import DerivedTable, Source, TableSource, aliased, stored
from lineagekit.sql.query.table_functions.calls import function_name
from lineagekit.sql.state.result import Columns, Result, RowDraft
from lineagekit.sql.state.session import Session, UnreadableError
from lineagekit.sql.statements.targets import Target


def read_change(node: Any, scope: Scope) -> Result:
    """`scope` already knows the statement's CTEs."""
    return _CHANGES[type(node)](node, scope)


def target_of(node: Any, session: Session) -> tuple[Target, list[Any]]:
    """The table that `t` or `t (a, b)` names, and the columns listed."""
    table, listed = (node.this, node.expressions) if type(node) is exp.Schema else (node, [])
    if type(table) is exp.Directory:
        return Target(session, session.catalog.at(table.name)), []
    call = table.this if type(table) is exp.Table else table
    if function_name(call) in FILE_READERS and call.expressions and call.expressions[0].is_string:
        return Target(session, session.catalog.at(call.expressions[0].name)), []
    if type(table) is not exp.Table:
        raise UnreadableError(diagnostics.unsupported("The target of this statement", session.place(node)))
    target = Target(session, *session.table(session.table_name(table), table))
    alias = table.args.get("alias")
    target.source.alias = session.dialect.key(alias.this if alias and alias.this else table.this)
    target.source.path = tuple(part.text.lower() for part in target.entry.table)
    return target, listed or (alias.args.get("columns") if alias else None) or []


# --- INSERT ---


def _insert(node: Any, scope: Scope) -> Result:
    session, args = scope.session, node.args
    query = args.get("expression") or args.get("source")
    result = read_query(query, scope) if query else Result([])
    target, listed = target_of(node.this, session)
    if type(node.this) is exp.Directory or args.get("is_function"):
        session.create(target.entry, result)
        return Result([])
    _fill(target, node, listed, result, scope)
    inner = Scope(session, scope)
    inner.add(target.source)
    inner.rows = RowDraft(result.rows)
    if conflict := args.get("conflict"):
        _upsert(conflict, target, query, inner)
    if where := args.get("where"):
        decide_rows(inner, "filter", where)
    inner.rows.logic += [key for key in ("overwrite", "ignore", "alternative") if args.get(key)]
    target.store(inner.rows.finish())
    return _returned(node, target, inner)


def _fill(target: Target, node: Any, listed: list[Any], result: Result, scope: Scope) -> None:
    """Hive's partition columns come last, unless the PARTITION clause gives them a value."""
    table = node.this.this if type(node.this) is exp.Schema else node.this
    partition = node.args.get("partition") or table.args.get("partition")
    keys = (
        partition.expressions if partition and scope.session.dialect.family not in ("mysql", "oracle") else []
    )
    fixed = {key.this.name: key.expression for key in keys if type(key) is exp.EQ}
    moving = [
        key for key in keys if type(key) is not exp.EQ and key.name not in [name.name for name in listed]
    ]
    columns = result.columns
    if node.args.get("by_name"):
        target.put_by_name(result)
    elif columns:
        if moving and not any(name == STAR for name, _ in columns[-len(moving) :]):
            columns, last = columns[: -len(moving)], columns[-len(moving) :]
            target.put_by_position(last, moving)
            target.put_by_position(columns, listed, leaving=[*fixed, *(key.name for key in moving)])
        else:
            target.put_by_position(columns, [*listed, *moving] if listed else [], leaving=list(fixed))
    for name, value in fixed.items():
        target.put(name, described(value, scope), value)


def _upsert(conflict: Any, target: Target, query: Any, scope: Scope) -> None:
    session, args = scope.session, conflict.args
    given = [(name, target.values.get(name, Value(logic="default"))) for name in target.source.names()]
    proposed = Result(list({**dict(given), **target.values}.items()))
    for alias in ("excluded", query.alias if type(query) is exp.Values else ""):
        source = DerivedTable(session, proposed, "excluded")
        source.alias = alias.lower()
        scope.sources.append(source)
    if type(query) is exp.Values and query.alias and query.args["alias"].columns:
        scope.sources[-1] = aliased(DerivedTable(session, Result(list(target.values.items()))), query)
        scope.parts.append(scope.sources[-1])
    if args.get("duplicate") and type(query) is exp.Select and (from_ := query.args.get("from_")):
        # MySQL's UPDATE may also read the tables of the SELECT.
        scope.outer = Scope(session, scope.outer)
        bind_from(scope.outer, from_.this, query.args.get("joins") or ())
    keys = [key.this if type(key) is exp.Ordered else key for key in args.get("conflict_keys") or []]
    keys = [exp.Column(this=key) if type(key) is exp.Identifier else key for key in keys]
    decide_rows(scope, "join", keys)
    scope.rows.read(
        "join", [scope.path(["excluded", key.name], key) for key in keys if key.name in target.values]
    )
    scope.rows.logic.append(conflict.text("action").upper())
    for key in ("where", "index_predicate"):
        if condition := args.get(key):
            decide_rows(scope, "filter", condition)
    for name, value, column in _assignments(conflict.expressions, scope):
        target.put(name[-1], value, column)


def _insert_many(node: Any, scope: Scope) -> Result:
    """Oracle's and Snowflake's INSERT ALL, and Hive's `FROM t INSERT ... INSERT ...`."""
    session, query = scope.session, node.args["source"]
    session.rereading += 1
    if type(node.expressions[0]) is exp.Insert:
        for insert in node.expressions:
            insert.expression.set("from_", insert.expression.args.get("from_") or exp.From(this=query))
            _insert(insert, with_ctes(insert, scope))
        return Result([])
    result = read_query(query, scope)
    conditions = [branch.expression for branch in node.expressions if branch.expression]
    deciding: list[Any] = []
    for branch in node.expressions:
        if branch.args.get("else_"):
            deciding = conditions
        elif branch.expression:
            deciding = [*(deciding if node.text("kind").upper() == "FIRST" else ()), branch.expression]
        inner = Scope(session, scope)
        inner.add(DerivedTable(session, result))
        decide_rows(inner, "filter", deciding)
        values = branch.this.expression
        target, listed = target_of(branch.this.this, session)
        target.put_by_position(read_query(values, inner).columns if values else result.columns, listed)
        target.store(inner.rows.finish())
    return Result([])


# --- UPDATE and DELETE ---


class _Changed:
    """The tables that a statement changes in place, by way of the sources that stand for them."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self.targets: dict[str, Target] = {}

    def table(self, source: Source) -> Target:
        """A CTE or a subquery can be changed if it reads one table."""
        names = [source.entry.name] if source.entry else sorted(source.starred or source.rows.datasets)
        if len(names) != 1:
            what = f"A change to {source.label}, which does not read exactly one table,"
            raise UnreadableError(diagnostics.unsupported(what, self._scope.session.place()))
        return self._target(source.entry or self._scope.session.catalog[names[0]])

    def put(self, source: Source, name: str, value: Value, node: Any) -> None:
        behind = None if source.entry else source.column(name, node)
        if behind and len(behind.inputs) == 1:
            [edge] = behind.inputs
            self._target(self._scope.session.catalog[edge.dataset]).put(edge.column, value, node)
        else:
            self.table(source).put(name, value, node)

    def store(self, operation: str) -> Rows:
        rows = self._scope.rows.finish().after(operation)
        for name, target in self.targets.items():
            # A table is upstream of itself only if the statement reads a column of it.
            target.store(rows._replace(datasets=rows.datasets - {name}))
        return rows

    def _target(self, entry: CatalogEntry) -> Target:
        if entry.name not in self.targets:
            self.targets[entry.name] = Target(self._scope.session, entry)
        return self.targets[entry.name]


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


def _assignments(items: list[Any], scope: Scope) -> list[tuple[list[str], Value, Any]]:
    """Each column that SET assigns, as the names of its path, with its value and its node."""
    session, found = scope.session, []
    for item in items:
        if not isinstance(item, exp.EQ):
            raise UnreadableError(diagnostics.unsupported("This item of SET", session.place(item)))
        left, right = item.this.unnest(), item.expression
        if type(left) is exp.Parameter:
            is_both = type(right) is exp.EQ
            session.assign(
                f"@{left.name}", value_of(right.expression if is_both else right, scope), adding=True
            )
            found += _assignments([right], scope) if is_both else []
        elif type(left) is exp.Tuple:
            values = _row_values(right, len(left.expressions), scope)
            found += [(_path(c, session), v, c) for c, v in zip(left.expressions, values, strict=True)]
        elif type(left) is exp.Bracket:
            column = left.find(exp.Column)
            parts = [("transformation", value_of(left, scope))]
            value = one_of("set item", [described(right, scope)], parts)  # type: ignore[arg-type]
            found.append((_path(column, session), value, column))
        else:
            found.append((_path(left, session), described(right, scope), left))
            if session.dialect.family == "mysql" and len(scope.parts) == 1:
                # MySQL assigns from left to right: later items read the new value.
                scope.parts[0].overrule(found[-1][0][-1], found[-1][1])
    return found


def _path(column: Any, session: Session) -> list[str]:
    if type(column) is exp.Identifier:
        return [session.dialect.name_of(column)]
    if type(column) is not exp.Column:
        raise UnreadableError(diagnostics.unsupported("This item of SET", session.place(column)))
    return [*qualifier_of(column, session), session.dialect.name_of(column.this)]


def _row_values(node: Any, count: int, scope: Scope) -> list[Value]:
    at = scope.session.place(node)
    if isinstance(node, exp.Query):
        result = read_query(node, scope, "scalar")
        logic = result.rows.logic
        columns = [
            (n, v._replace(rows=result.rows.including(v.rows), logic=v.logic + logic))
            for n, v in result.columns
        ]
    elif type(node) is exp.Tuple:
        columns = [("", described(item, scope)) for item in node.expressions]
    else:
        columns = members_of(value_of(node, scope), scope.session, at)
    if len(columns) == count and all(name != STAR for name, _ in columns):
        return [value for _, value in columns]
    doubt = diagnostics.unknown_positions("SET", at)
    if all(name != STAR for name, _ in columns):
        doubt = scope.session.mistake(diagnostics.column_count("SET", count, len(columns), at))
    return [one_of("any of", [value for _, value in columns]).doubted(doubt)] * count


def _set(items: list[Any], main: Source, changed: _Changed, scope: Scope) -> None:
    for path, value, node in _assignments(items, scope):
        owner = scope.source(path[:-1]) if len(path) > 1 else None
        name = path[-1]
        if len(path) > 1 and owner is None:
            # One member of a struct is set, and the others are kept.
            owner = scope.source(path[:1]) if len(path) > 2 else None
            name = path[1] if owner else path[0]
            kept = (owner or main).column(name, node) or Value()
            value = one_of(f"set {path[-1].lower()}", [value], [("transformation", kept)])._replace(
                type=kept.type
            )
        elif scope.session.dialect.family == "mysql" and owner is None and len(scope.sources) > 1:
            owner, value = _owner_among(scope.sources, name, value, node)
        changed.put(owner if owner and scope.session.dialect.family == "mysql" else main, name, value, node)


def _owner_among(sources: list[Source], name: str, value: Value, node: Any) -> tuple[Source, Value]:
    """MySQL may set a column of any table in the join."""
    stored = [source for source in sources if source.entry]
    owners = [source for source in stored if source.listed_as(key_of(name))]
    owners = owners or [source for source in stored if source.is_open] or sources[:1]
    if len(owners) > 1:
        at = sources[0].session.place(node)
        value = value.doubted(diagnostics.unknown_owner(name, [source.label for source in owners], at))
    return owners[0], value


def _narrow(node: Any, scope: Scope) -> None:
    if where := node.args.get("where"):
        decide_rows(scope, "filter", where.this)
    sort_and_limit(node, scope, SelectList([], scope))
    scope.group_logic = scope.window_logic = scope.rows.logic_so_far()


def _update(node: Any, outer: Scope) -> Result:
    scope, from_ = Scope(outer.session, outer), node.args.get("from_")
    main = _bind_changed(scope, node.this, [from_.this] if from_ else [])
    _narrow(node, scope)
    changed = _Changed(scope)
    _set(node.expressions, main, changed, scope)
    changed.store("update")
    return _returned(node, next(iter(changed.targets.values()), None), scope)


def _delete(node: Any, outer: Scope) -> Result:
    scope, args = Scope(outer.session, outer), node.args
    using = args.get("using") or []
    others = using if type(using) is list else [using]
    if (tables := args.get("tables")) and node.this:
        bind_from(scope, node.this, [exp.Join(this=other) for other in others])
        sources = [_named_source(scope, table) for table in tables]
    else:
        sources = [_bind_changed(scope, node.this or tables[0], others)]
    _narrow(node, scope)
    changed = _Changed(scope)
    targets = [changed.table(source) for source in sources]
    changed.store("delete")
    return _returned(node, targets[0], scope)


# --- MERGE ---


def _merge(node: Any, outer: Scope) -> Result:
    scope, args = Scope(outer.session, outer), node.args
    join = exp.Join(this=args["using"], on=args.get("on"), using=args.get("using_cond"), kind="INNER")
    bind_from(scope, node.this, [join])
    main, *sources = scope.sources
    changed = _Changed(scope)
    target = changed.table(main)
    for when in args["whens"].expressions:
        seen = scope.sources if when.args.get("matched") else [main] if when.args.get("source") else sources
        branch = copy(scope)
        branch.parts = scope.parts if seen is scope.sources else seen
        action = when.args["then"]
        if scope.session.dialect.family == "oracle" and type(action) is exp.Var:
            _see_new_values(branch, target)
        scope.rows.logic.append(f"when {when.args.get('matched')} {when.args.get('source')} {action.key}")
        for condition in filter(None, [when.args.get("condition"), action.args.get("where")]):
            decide_rows(branch, "filter", condition)
        if type(action) is exp.Var:
            scope.rows.logic.append(action.name.upper())
        else:
            _merge_action(action, target, sources, changed, branch)
    changed.store("merge")
    return _returned(node, target, scope)


def _see_new_values(scope: Scope, target: Target) -> None:
    """Oracle's DELETE WHERE judges the row as the UPDATE before it has left it."""
    updated = copy(scope.sources[0])
    for name, value in target.values.items():
        updated.overrule(name, value)
    scope.sources, scope.parts = [updated, *scope.sources[1:]], [updated, *scope.parts[1:]]


def _merge_action(
    action: Any, target: Target, sources: list[Source], changed: _Changed, scope: Scope
) -> None:
    at = scope.session.place(action)
    items = action.args.get("expressions") if type(action) is exp.Update else action.this
    items = items if type(items) is list else [items] if items else []
    if type(action) is exp.Update and items and not items[0].is_star:
        _set(items, scope.sources[0], changed, scope)
        return
    listed = items[0].expressions if items and type(items[0]) is exp.Tuple else []
    if [name.sql().upper() for name in listed] == ["DEFAULT"]:
        return
    if values := action.args.get("expression"):
        cells = values.expressions if type(values) is exp.Tuple else []
        target.put_by_position([("", described(cell, scope)) for cell in cells], listed) if cells else None
        return
    whole: Columns = [column for source in sources for column in source.columns(at)]
    if items and items[0].is_star:
        left_out = {column.name.lower() for column in items[0].args.get("except_") or ()}
        kept = [column for column in whole if column[0].lower() not in left_out]
        target.put_by_name(Result(kept), skip_others=True)
    else:
        target.put_by_position(whole, listed)


# --- RETURNING and OUTPUT ---


def _returned(node: Any, target: Target | None, scope: Scope) -> Result:
    returning = node.args.get("returning")
    if not returning or target is None:
        return Result([])
    session, inner = scope.session, Scope(scope.session, scope.outer)
    inner.sources, inner.parts = list(scope.sources), scope.parts
    for alias in ("inserted", "deleted", "new", "old"):
        source = stored(session, target.entry)
        source.alias = alias
        inner.sources.append(source)
    rows = scope.rows.finish().including(target.source.rows)
    result = Result(SelectList(returning.expressions, inner).columns(), rows)
    if into := returning.args.get("into"):
        log, listed = target_of(into, session)
        log.put_by_position(result.columns, listed)
        log.store(rows)
    return result


_CHANGES = {
    exp.Insert: _insert,
    exp.MultitableInserts: _insert_many,
    exp.Update: _update,
    exp.Delete: _delete,
    exp.Merge: _merge,
}
