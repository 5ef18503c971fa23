"""A query as a statement. Its result goes into variables, into a table, or is the script's own."""

from functools import partial

from sqlglot import exp

from lineagekit.model.build.catalog import CatalogEntry
from lineagekit.model.build.relation import Relation
from lineagekit.sql.diagnostics import UnreadableError
from lineagekit.sql.parse.rewrites import Repaired
from lineagekit.sql.parse.slips import unknown_start
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.select import read_query
from lineagekit.sql.state.parameters import unmarked, unmarked_rows
from lineagekit.sql.state.result import Result, stored_columns
from lineagekit.sql.state.session import Session
from lineagekit.sql.statements.endings import renew


def read_select(tree: exp.Expression, statement: Repaired, scope: Scope, *, is_last: bool) -> Result:
    session = scope.session
    if not isinstance(tree, exp.Query | exp.Values | exp.Pivot):
        raise UnreadableError(unknown_start(statement.span, session.dialect, session.place()))
    first: exp.Expression = tree
    while isinstance(first, exp.SetOperation | exp.Subquery):
        first = first.this
    variables = _take_assignments(first) if session.dialect.select_items_set_variables else []
    result = read_query(tree, scope)
    if variables:
        for name, (_, value) in zip(variables, result.columns, strict=False):
            session.assign(name, value._replace(rows=value.rows.including(result.rows)))
    elif type(first) is exp.Select and (into := first.args.get("into")):
        entry = session.define(session.table_name(into.this), temporary=bool(into.args.get("temporary")))
        session.need_distinct([name for name, _ in result.columns])
        renew(entry, session, has_query=True)
        session.create(entry, result)
    elif session.results is not None or not statement.variables:
        _send(result, session, is_last)
    return result


def _send(result: Result, session: Session, is_last: bool) -> None:
    """The result goes to whoever runs the script, or calls the routine."""
    own = result
    if frames := session.context.frames:
        frames[-1].selected.append(result._replace(rows=session.context.guarded(result.rows)))
        own = Result([(name, unmarked(value)) for name, value in result.columns], unmarked_rows(result.rows))
    if session.results is not None:
        session.results.append(_on_line(own, session.only_line))
    elif _is_worth_storing(own, session, is_last):
        session.writer.change_catalog(partial(_store, result, session))


def result_entry(reads: frozenset[str], session: Session) -> CatalogEntry:
    """The dataset for the script's next result."""
    session.results_stored += 1
    name = session.script.target
    if session.results_stored > 1:
        name += f"_{session.results_stored}"
    entry = session.catalog.named(name, declare=True)
    # A file is often named after a table that it reads or makes; a dbt model may truly read itself.
    if session.script.name is None and (entry.name in reads or entry.name in session.written):
        return session.catalog.named(f"{name}_result", declare=True)
    return entry


def _store(result: Result, session: Session) -> None:
    # A model's result is made into a table or a view.
    if session.script.name is not None and not session.dialect.repeated_columns_are_numbered:
        session.need_distinct([name for name, _ in result.columns])
    session.create(result_entry(result.rows.datasets, session), result)


def _is_worth_storing(result: Result, session: Session, is_last: bool) -> bool:
    """`SELECT setval(...)` in the midst of a script is not its result."""
    if result.rows.datasets or result.rows.doubts or any(value.inputs for _, value in result.columns):
        return True
    names_every_column = all(name for name, _ in result.columns)
    return is_last and (session.statements_read == 0 or names_every_column)


def _on_line(result: Result, line: int | None) -> Relation:
    columns = [(str(name), value._replace(line=line)) for name, value in stored_columns(result.columns)]
    return Relation(columns, result.rows)


def _take_assignments(select: exp.Expression) -> list[str]:
    """Turn `SELECT @a = x` into `SELECT x`, and return the variables."""
    items = select.expressions if type(select) is exp.Select else []
    if not items or not all(type(item) is exp.EQ and type(item.this) is exp.Parameter for item in items):
        return []
    names = [f"@{item.this.name}" for item in items]
    select.set("expressions", [item.expression for item in items])
    return names
