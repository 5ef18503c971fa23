"""INSERT, with its partitions and upserts, and into several tables at once."""

from sqlglot import exp

from lineagekit.model.build.needs.judge import Noted
from lineagekit.model.build.values import Value
from lineagekit.model.needs import Need, key_of_columns
from lineagekit.sql.expressions import decide_rows, described
from lineagekit.sql.query.ctes import with_ctes
from lineagekit.sql.query.from_clause import bind_from
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.select import read_query
from lineagekit.sql.query.sources import (
    DerivedTable,
    aliased,
    note_layout,
)
from lineagekit.sql.state.result import Columns, Result, RowDraft, is_open
from lineagekit.sql.statements.assignments import assignments
from lineagekit.sql.statements.returning import returned
from lineagekit.sql.statements.targets import Target, table_and_list, target_of


def read_insert(node: exp.Insert, scope: Scope) -> Result:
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
        decide_rows(inner, "filter", "REPLACE WHERE", where)
    inner.rows.logic += [key for key in ("overwrite", "ignore", "alternative") if args.get(key)]
    target.store(inner.rows.finish())
    return returned(node, target, inner)


def _fill(
    target: Target, node: exp.Insert, listed: list[exp.Expression], result: Result, scope: Scope
) -> None:
    keys = _partition_keys(node, scope)
    static = {key.this.name: key.expression for key in keys if type(key) is exp.EQ}
    listed_names = {name.name for name in listed}
    dynamic = [key for key in keys if type(key) is not exp.EQ and key.name not in listed_names]
    if node.args.get("by_name"):
        target.put_by_name(result)
    elif result.columns:
        note_layout(result.starred, scope.session)
        _put_around_partitions(target, result.columns, listed, list(static), dynamic)
    for name, value in static.items():
        target.put(name, described(value, scope), value)


def _partition_keys(node: exp.Insert, scope: Scope) -> list[exp.Expression]:
    """The items of `PARTITION (country = 'NL', day)`. The first is static, and the second dynamic."""
    table, _ = table_and_list(node.this)
    partition = node.args.get("partition") or table.args.get("partition")
    if not partition or scope.session.dialect.partition_clause_names_partitions:
        return []
    return list(partition.expressions)


def _put_around_partitions(
    target: Target,
    columns: Columns,
    listed: list[exp.Expression],
    static: list[str],
    dynamic: list[exp.Expression],
) -> None:
    """The dynamic partition columns take the query's last columns, and the static ones take none."""
    count = len(dynamic)
    if count and not is_open(columns[-count:]):
        target.put_by_position(columns[-count:], dynamic)
        target.put_by_position(columns[:-count], listed, leaving=[*static, *(key.name for key in dynamic)])
    else:
        target.put_by_position(columns, [*listed, *dynamic] if listed else [], leaving=static)


def _upsert(conflict: exp.OnConflict, target: Target, query: exp.Expression | None, scope: Scope) -> None:
    """ON CONFLICT and ON DUPLICATE KEY UPDATE."""
    args = conflict.args
    _bind_proposed_row(target, query, scope)
    if args.get("duplicate") and type(query) is exp.Select and (from_ := query.args.get("from_")):
        # ON DUPLICATE KEY UPDATE may also read the tables of the SELECT.
        scope.outer = Scope(scope.session, scope.outer)
        bind_from(scope.outer, from_.this, query.args.get("joins") or ())
    keys = [_conflict_key(key) for key in args.get("conflict_keys") or []]
    decide_rows(scope, "join", "ON CONFLICT", keys)
    if keys and target.entry.table and all(type(key) is exp.Column for key in keys):
        is_in_turn = scope.session.lives.is_migration and not scope.session.context.root
        need = Need("key", None, key_of_columns(key.name for key in keys), is_in_turn or None)
        scope.session.need_in_the_end(Noted(need, target.entry.table))
    proposed_keys = [scope.path(["excluded", key.name], key) for key in keys if key.name in target.values]
    scope.rows.read("join", proposed_keys)
    scope.rows.logic.append(conflict.text("action").upper())
    for clause in ("where", "index_predicate"):
        if condition := args.get(clause):
            decide_rows(scope, "filter", "ON CONFLICT … WHERE", condition)
    with scope.session.statement.inside("ON CONFLICT"):
        updated = assignments(conflict.expressions, scope)
    for assignment in updated:
        target.put(assignment.path[-1], assignment.value, assignment.node)


def _bind_proposed_row(target: Target, query: exp.Expression | None, scope: Scope) -> None:
    """The row that could not be inserted is called `excluded`, or `new` after `VALUES (...) AS new`."""
    session = scope.session
    defaults = {name: Value(logic="default") for name in target.source.names()}
    proposed = Result(list((defaults | target.values).items()))
    own_alias = query.alias if type(query) is exp.Values else ""
    for alias in ("excluded", own_alias):
        source = DerivedTable(session, proposed, "excluded")
        source.alias = alias.lower()
        scope.sources.append(source)
    if query and own_alias and query.args["alias"].columns:
        # `AS new (x, y)` names only the values that are given.
        scope.sources[-1] = aliased(DerivedTable(session, Result(list(target.values.items()))), query)
        scope.parts.append(scope.sources[-1])


def _conflict_key(key: exp.Expression) -> exp.Expression:
    if type(key) is exp.Ordered:
        key = key.this
    return exp.Column(this=key) if type(key) is exp.Identifier else key


def read_insert_many(node: exp.MultitableInserts, scope: Scope) -> Result:
    scope.session.statement.rereading += 1
    if type(node.expressions[0]) is exp.Insert:
        _insert_from_first(node, scope)
    else:
        _insert_all(node, scope)
    return Result([])


def _insert_from_first(node: exp.MultitableInserts, scope: Scope) -> None:
    """Hive's `FROM t INSERT ... INSERT ...`."""
    for insert in node.expressions:
        select = insert.expression
        select.set("from_", select.args.get("from_") or exp.From(this=node.args["source"]))
        read_insert(insert, with_ctes(insert, scope))


def _insert_all(node: exp.MultitableInserts, scope: Scope) -> None:
    """Oracle's and Snowflake's INSERT ALL and INSERT FIRST."""
    session = scope.session
    result = read_query(node.args["source"], scope)
    takes_first_match = node.text("kind").upper() == "FIRST"
    conditions = [branch.expression for branch in node.expressions if branch.expression]
    deciding: list[exp.Expression] = []
    keyword = "WHEN"
    for branch in node.expressions:
        # An INTO with no WHEN of its own belongs to the one before it.
        if branch.args.get("else_"):
            keyword, deciding = "WHEN none of", conditions
        elif branch.expression:
            deciding = [*deciding, branch.expression] if takes_first_match else [branch.expression]
            keyword = "WHEN only the last of" if len(deciding) > 1 else "WHEN"
        inner = Scope(session, scope)
        inner.add(DerivedTable(session, result))
        decide_rows(inner, "filter", keyword, deciding)
        values = branch.this.expression
        target, listed = target_of(branch.this.this, session)
        target.put_by_position(read_query(values, inner).columns if values else result.columns, listed)
        target.store(inner.rows.finish())
