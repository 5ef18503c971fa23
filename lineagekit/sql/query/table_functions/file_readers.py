"""Table functions that read files, such as `read_csv`."""

from sqlglot import exp

from lineagekit.model.build.values import Value
from lineagekit.model.inputs import STAR
from lineagekit.model.types import STRING
from lineagekit.sql import diagnostics
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.set_operations import union_by_name
from lineagekit.sql.query.sources import TableSource, stored
from lineagekit.sql.query.table_functions.expansion import (
    Expansion,
)
from lineagekit.sql.state.result import Columns, Result, RowDraft, is_open, values_of
from lineagekit.types.sql import parse_sql_type

_NAMED_ARGUMENTS = (exp.EQ, exp.PropertyEQ, exp.Kwarg)


def read_files(call: exp.Expression, function: str, scope: Scope) -> Expansion:
    session = scope.session
    at = session.place(call)
    arguments: list[exp.Expression] = list(call.iter_expressions())
    paths = _paths(arguments[0], scope) if arguments else []
    if not paths or None in paths:
        value = Value(logic=call.sql()).doubted(diagnostics.dynamic_sql(at))
        return Expansion([(STAR, value)], [value])

    named = [argument for argument in arguments[1:] if isinstance(argument, _NAMED_ARGUMENTS)]
    options = {argument.this.name.lower(): argument.expression for argument in named}
    sources = [stored(session, session.file(path)) for path in paths if path]
    results = [Result(_file_columns(source, options, function, call), source.rows) for source in sources]
    result = results[0] if len(results) == 1 else union_by_name(results, session)
    rows = RowDraft(result.rows)
    rows.logic += sorted(f"{name}={option.sql()}" for name, option in options.items())
    columns = result.columns + _filename_column(options.get("filename"))
    return Expansion(columns, rows=rows.finish(), starred=tuple(source.label for source in sources))


def _paths(argument: exp.Expression, scope: Scope) -> list[str | None]:
    """The one path or the list of them, with None for each that is known only when the query runs."""
    items = argument.expressions if type(argument) is exp.Array else [argument]
    return [scope.session.constant_text(item) for item in items]


def _filename_column(option: exp.Expression | None) -> Columns:
    """The column that `filename = true` or `filename = 'path'` adds, if any."""
    if option is None or option.sql().lower() in ("false", "0"):
        return []
    name = option.name if option.is_string else "filename"
    return [(name, Value(logic="filename", type=STRING))]


def _file_columns(
    source: TableSource, options: dict[str, exp.Expression], function: str, call: exp.Expression
) -> Columns:
    """A file's columns, under the names and types that the call's options give them."""
    at = source.session.place(call)
    columns = source.columns(at)
    stated = options.get("columns") or options.get("names") or options.get("column_names")
    if stated is None or not stated.expressions:
        return columns
    by_position = values_of(columns) if "csv" in function and not is_open(columns) else []
    renamed: Columns = []
    for index, item in enumerate(stated.expressions):
        if index < len(by_position):
            value = by_position[index]
        else:
            value = source.column(item.name, call) or source.through_star(item.name, at)
        if type(item) is exp.PropertyEQ:
            value = value.typed(parse_sql_type(item.expression.name, "duckdb"))
        renamed.append((item.name, value))
    if "columns" in options:
        return renamed
    return renamed + (columns if is_open(columns) else columns[len(renamed) :])
