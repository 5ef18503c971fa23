"""INSERT, with its partitions and upserts, and into several tables at once."""

from typing import Any

from sqlglot import exp

from lineagekit.model.build.values import Value
from lineagekit.model.inputs import STAR
from lineagekit.sql.expressions import decide_rows, described
from lineagekit.sql.query.from_clause import bind_from
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.select import read_query, with_ctes
from lineagekit.sql.query.sources import (
    DerivedTable,
    aliased,
)
from lineagekit.sql.state.result import Result, RowDraft
from lineagekit.sql.statements.assignments import assignments
from lineagekit.sql.statements.returning import returned
from lineagekit.sql.statements.targets import Target, target_of


def read_insert(node: Any, scope: Scope) -> Result:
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
    return returned(node, target, inner)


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
    for name, value, column in assignments(conflict.expressions, scope):
        target.put(name[-1], value, column)


def read_insert_many(node: Any, scope: Scope) -> Result:
    """Oracle's and Snowflake's INSERT ALL, and Hive's `FROM t INSERT ... INSERT ...`."""
    session, query = scope.session, node.args["source"]
    session.rereading += 1
    if type(node.expressions[0]) is exp.Insert:
        for insert in node.expressions:
            insert.expression.set("from_", insert.expression.args.get("from_") or exp.From(this=query))
            read_insert(insert, with_ctes(insert, scope))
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
