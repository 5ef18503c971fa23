"""Table functions that give the changed rows of a table, with a few columns about each change."""

from sqlglot import exp

from lineagekit.model.build.values import Value
from lineagekit.model.names import TableName, split_name
from lineagekit.sql.expressions import value_of
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.sources import stored
from lineagekit.sql.query.table_functions.expansion import Expansion
from lineagekit.sql.state.result import Columns

CHANGE_FEEDS = {
    "appends": ("_CHANGE_TYPE", "_CHANGE_TIMESTAMP"),
    "changes": ("_CHANGE_TYPE", "_CHANGE_TIMESTAMP", "_CHANGE_IS_FOR_UPDATE"),
    "table_changes": ("_change_type", "_commit_version", "_commit_timestamp"),
}
"""By a function's name, the columns that it adds to the table's."""


def read_changes(call: exp.Expression, function: str, scope: Scope) -> Expansion | None:
    """None if the first argument names no table."""
    session = scope.session
    name = _table_in(call.expressions[0], function, scope) if call.expressions else None
    if not name:
        return None
    source = stored(session, *session.table(name, call))
    period = [value_of(argument, scope) for argument in call.expressions[1:]]
    added: Columns = [(label, Value(logic=label.lower())) for label in CHANGE_FEEDS[function]]
    rows = source.rows.decided_by("filter", period, function)
    return Expansion(source.columns(session.place(call)) + added, rows=rows, starred=source.starred)


def _table_in(argument: exp.Expression, function: str, scope: Scope) -> TableName | None:
    if function == "table_changes":
        text = scope.session.constant_text(argument)
        return split_name(text) if text else None
    table = argument.find(exp.Table)
    return scope.session.table_name(table) if table else None
