"""The columns and rows of a call of a table function."""

from collections.abc import Callable, Sequence
from math import ceil

from sqlglot import exp

from lineagekit.model.build.values import Value, computed, one_of
from lineagekit.model.inputs import STAR, Kind
from lineagekit.model.types import INT64
from lineagekit.sql import diagnostics
from lineagekit.sql.builtins import EXPANDERS, FILE_READERS, OPEN_EXPANDERS
from lineagekit.sql.expressions import value_of
from lineagekit.sql.expressions.user_functions import table_function_result
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.table_functions.change_feeds import CHANGE_FEEDS, read_changes
from lineagekit.sql.query.table_functions.expansion import (
    Expansion,
    arguments_of,
    as_defined,
    named_as,
    part_of,
    unlisted_columns,
)
from lineagekit.sql.query.table_functions.file_readers import read_files
from lineagekit.sql.query.table_functions.unnest import explode, inline, unnest
from lineagekit.sql.state.explaining import written_as
from lineagekit.sql.state.result import Columns

_COLUMN_DEFINITIONS = (exp.JSONColumnDef, exp.OpenJSONColumnDef, exp.ColumnDef)


def function_name(call: exp.Expression | None) -> str:
    """The name of the function that is called, in lower case and without its schema; empty for no call."""
    while type(call) is exp.Dot:
        call = call.expression
    if type(call) is exp.Anonymous:
        return call.name.lower()
    return call.sql_name().lower() if isinstance(call, exp.Func) else ""


def written_name(call: exp.Expression | None, scope: Scope) -> str:
    """As `function_name`, for a built-in that sqlglot calls something else than the query does."""
    if call is not None and (start := call.meta.get("start")) is not None and isinstance(call, exp.Func):
        return scope.session.statement.span.source[start : call.meta["end"] + 1].strip('"`').lower()
    return _WRITTEN_NAMES.get(type(call).__name__) or function_name(call)


def expand(call: exp.Expression, names: Sequence[str], scope: Scope) -> Expansion:
    """The rows of a table function. `names` are those that the query gives its columns."""
    name = function_name(call)
    if name in FILE_READERS:
        return read_files(call, name, scope)
    if name in CHANGE_FEEDS and (changes := read_changes(call, name, scope)):
        return changes
    is_built_in = type(call) is not exp.Anonymous and isinstance(call, exp.Func)
    is_scalar = is_built_in and scope.session.dialect.function_alias_names_column
    rule = _RULES.get(type(call).__name__, _scalar if is_scalar else _by_name)
    return rule(call, names, scope)


def is_generator(item: exp.Expression) -> bool:
    """Whether a select item is a function that may give several columns."""
    if type(item) is exp.Anonymous:
        return item.name.lower() in _NAMED_GENERATORS
    return type(item) is exp.Aliases or type(item).__name__ in _GENERATORS


def generated_columns(item: exp.Expression, scope: Scope) -> Columns:
    session = scope.session
    names = [session.dialect.name_of(name) for name in item.expressions] if type(item) is exp.Aliases else []
    call = item.this if names else item
    expansion = expand(call, names, scope)
    scope.expanded += expansion.expanded
    columns = named_as(expansion.columns, names)
    line, text = session.statement.line_of(call), session.statement.text_of(call)
    return [(name, written_as(value, text, line, session)) for name, value in columns]


def _stack(call: exp.Expression, names: Sequence[str], scope: Scope) -> Expansion:
    """`stack(2, a, b, c, d)` makes two rows of its other arguments."""
    count, *cells = call.expressions if type(call) is exp.Anonymous else [call.this, *call.expressions]
    height = int(count.name) if count.is_int else 0
    width = ceil(len(cells) / height) if height > 0 else max(len(names), 1)
    values = [value_of(cell, scope) for cell in cells]
    return Expansion([(f"col{index}", one_of("stack", values[index::width])) for index in range(width)])


def _series(call: exp.Expression, names: Sequence[str], scope: Scope) -> Expansion:
    dialect = scope.session.dialect
    bounds = arguments_of(call, scope)
    start = call.args.get("start")
    type_ = value_of(start, scope).type if start else None
    if type_ is None or type_.family == "integer":
        type_ = INT64
    value = part_of(bounds, "series", type_)
    is_range = call.args.get("is_end_exclusive") or function_name(call) == "range"
    name = dialect.range_column_name if is_range else dialect.series_column_name
    return Expansion([(name, value)], [bounds], None if names else value)


def _scalar(call: exp.Expression, names: Sequence[str], scope: Scope) -> Expansion:
    """Postgres lets any function stand in FROM, where it gives one row."""
    name = function_name(call)
    if name in EXPANDERS or name in OPEN_EXPANDERS:
        return _by_name(call, names, scope)
    value = value_of(call, scope)
    return Expansion([(written_name(call, scope), value)], (), None if names else value)


def _declared(call: exp.Expression, names: Sequence[str], scope: Scope) -> Expansion:
    """JSON_TABLE, XMLTABLE and OPENJSON, which list their own columns."""
    dialect = scope.session.dialect
    document = arguments_of(call, scope, leaving=["schema", "columns", "expressions"])
    columns = []
    for definition in call.find_all(*_COLUMN_DEFINITIONS, bfs=False):
        if definition.this and not definition.find_ancestor(exp.DataType):
            value = part_of(document, definition.sql())
            columns.append((dialect.name_of(definition.this), as_defined(value, definition, dialect)))
    if not columns:
        defaults = ("key", "value", "type") if type(call) is exp.OpenJSON else ("column_value",)
        columns = [(name, part_of(document, name)) for name in defaults]
    return Expansion(columns, [document])


def _transform(call: exp.Expression, names: Sequence[str], scope: Scope) -> Expansion:
    """Hive's `TRANSFORM(...) USING 'script'`: any output may come from any input."""
    handed = arguments_of(call, scope, leaving=["schema"])
    handed = handed.doubted(diagnostics.unknown_choice("a TRANSFORM script", scope.session.place(call)))
    listed = call.args["schema"].expressions if call.args.get("schema") else []
    outputs = [scope.session.dialect.name_of(item) for item in listed] or ["key", "value"]
    return Expansion([(name, part_of(handed, name)) for name in outputs], [handed])


def _by_name(call: exp.Expression, names: Sequence[str], scope: Scope) -> Expansion:
    """A function for which sqlglot has no node of its own."""
    name = function_name(call)
    if name == "range":
        return _series(call, names, scope)
    if name == "inline_outer" and call.expressions:
        return inline(call, names, scope)
    if name == "stack":
        return _stack(call, names, scope)
    if name == "table" and _wraps_a_call(call):
        return expand(call.expressions[0], names, scope)
    if name == "generator":
        return Expansion([], [arguments_of(call, scope)])
    if name in OPEN_EXPANDERS:
        whole = arguments_of(call, scope)
        # These give one row for each row, whatever they are handed.
        is_one_row = name.endswith(("_tuple", "_record"))
        return Expansion([unlisted_columns(whole, name, scope, call)], [] if is_one_row else [whole])
    if name in EXPANDERS:
        return _with_known_columns(call, name, names, scope)
    return _user_function(call, name, scope)


def _wraps_a_call(table: exp.Expression) -> bool:
    """Whether `TABLE(...)` holds a table function, and not a collection."""
    if len(table.expressions) != 1:
        return False
    inner = table.expressions[0]
    if type(inner) is exp.Cast or function_name(inner).startswith("odci"):
        return False
    return isinstance(inner, exp.Func | exp.Dot)


def _with_known_columns(call: exp.Expression, name: str, names: Sequence[str], scope: Scope) -> Expansion:
    whole = arguments_of(call, scope)
    labels = list(EXPANDERS[name])
    if name == "string_split" and len(call.expressions) > 2:
        labels.append("ordinal")
    if name == "json_each" and scope.session.dialect.json_each_walks:
        labels += ["type", "atom", "id", "parent", "fullkey", "path"]
    columns = [(label, part_of(whole, label)) for label in labels]
    element = None
    if len(columns) == 1 and not names and scope.session.dialect.function_alias_is_value:
        _, element = columns[0]
    return Expansion(columns, [whole], element)


def _user_function(call: exp.Expression, name: str, scope: Scope) -> Expansion:
    inner = call.expression if type(call) is exp.Dot else call
    text = inner.sql().lower()
    if defined := table_function_result(inner, scope):
        # The arguments have gone where the function uses them, so only their text is left to note.
        return Expansion(defined.columns, [computed(text, _constants_in(inner, scope))], rows=defined.rows)
    whole = computed(text, [("transformation", value) for value in _handed_to(inner, scope)])
    whole = whole.doubted(diagnostics.opaque_function(name or "here", scope.session.place(call)))
    return Expansion([(STAR, whole)], [whole])


def _constants_in(call: exp.Expression, scope: Scope) -> list[tuple[Kind, Value]]:
    """The logic of the variables in the arguments."""
    names = [
        node for node in call.find_all(exp.Column, exp.Parameter) if node.parent_select is call.parent_select
    ]
    variables = scope.session.variables
    known = [
        node
        for node in names
        if type(node) is exp.Parameter or (node.text("table") or node.name).lower() in variables
    ]
    return [("transformation", Value(logic=value_of(node, scope).logic)) for node in known]


def _handed_to(call: exp.Expression, scope: Scope) -> list[Value]:
    """The tables, columns, variables and subqueries in the arguments of a user's function."""
    around = call.find_ancestor(exp.Subquery)
    values = [
        value_of(exp.Select(expressions=[exp.Star()], from_=exp.From(this=argument.this.copy())), scope)
        for argument in call.iter_expressions()
        if type(argument).__name__ == "TableArgument"
    ]
    for node in call.find_all(exp.Column, exp.Parameter, exp.Subquery):
        if node.find_ancestor(exp.Subquery) is not around:
            continue
        # An argument may as well be a server's or a table's name, so one that is no column is no mistake.
        if type(node) is exp.Column and not scope.source([node.table]) and not scope.lookup(node.name, node):
            continue
        values.append(value_of(node, scope))
    return values


_EXPLODES = ("Explode", "ExplodeOuter", "Posexplode", "PosexplodeOuter", "_ExplodeOuter")
_RULES: dict[str, Callable[[exp.Expression, Sequence[str], Scope], Expansion]] = {
    **dict.fromkeys(_EXPLODES, explode),
    **dict.fromkeys(["GenerateSeries", "ExplodingGenerateSeries"], _series),
    **dict.fromkeys(["JSONTable", "XMLTable", "OpenJSON"], _declared),
    "Unnest": unnest,
    "Inline": inline,
    "Stack": _stack,
    "QueryTransform": _transform,
}
_WRITTEN_NAMES = {
    "ExplodingGenerateSeries": "generate_series",
    "JSONTable": "json_table",
    "XMLTable": "xmltable",
}
_NAMED_GENERATORS = ("json_tuple", "parse_url_tuple", "inline_outer")
_GENERATORS = frozenset([*_EXPLODES, "Inline", "Stack", "QueryTransform"])
