"""Functions that make rows: every spelling of unnest, and those that read files."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from sqlglot import exp

from lineagekit.model.build.values import NO_ROWS, Rows, Value, computed, one_of
from lineagekit.model.inputs import STAR
from lineagekit.model.types import INT64, STRING, DataType
from lineagekit.sql import diagnostics
from lineagekit.sql.builtins import EXPANDERS, FILE_READERS, OPEN_EXPANDERS
from lineagekit.sql.expressions import ExpressionVisitor, value_of
from lineagekit.sql.expressions.type_inference import element_type
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.set_operations import union_by_name
from lineagekit.sql.query.sources import TableSource, members_of, stored
from lineagekit.sql.state.result import Columns, Result, RowDraft, is_open
from lineagekit.types.sql import from_sql_type, parse_sql_type


class Expansion(NamedTuple):
    columns: Columns
    expanded: Sequence[Value] = ()
    """What is turned into rows."""
    element: Value | None = None
    """What the alias alone means."""
    rows: Rows = NO_ROWS
    starred: tuple[str, ...] = ()


def function_name(call: Any) -> str:
    while type(call) is exp.Dot:
        call = call.expression
    return (
        call.name if type(call) is exp.Anonymous else call.sql_name() if isinstance(call, exp.Func) else ""
    ).lower()


def expand(call: Any, names: Sequence[str], scope: Scope) -> Expansion:
    """The rows of a table function. `names` are those that the query gives its columns."""
    if function_name(call) in FILE_READERS:
        return _files(call, scope)
    return _RULES.get(type(call).__name__, _by_name)(call, names, scope)


def is_generator(item: exp.Expression) -> bool:
    """Whether a select item is a function that may give several columns."""
    cls = type(item)
    return (
        cls is exp.Aliases
        or cls.__name__ in _GENERATORS
        or (cls is exp.Anonymous and item.name.lower() in _NAMED_GENERATORS)
    )


def generated_columns(item: exp.Expression, scope: Scope) -> Columns:
    session = scope.session
    names = [session.dialect.name_of(name) for name in item.expressions] if type(item) is exp.Aliases else []
    call = item.this if names else item
    expansion = expand(call, names, scope)
    scope.expanded += expansion.expanded
    columns = named_as(expansion.columns, names)
    line, text = session.statement.line_of(call), session.statement.text_of(call)
    return [(name, value.placed(text, line)) for name, value in columns]


def named_as(columns: Columns, names: Sequence[str]) -> Columns:
    """A function's columns under the query's names. All its unlisted columns have the same inputs."""
    if not names:
        return columns
    listed = [column for column in columns if column[0] != STAR]
    if len(listed) < len(columns) and len(names) > len(listed):
        place, star = next((place, value) for place, (name, value) in enumerate(columns) if name == STAR)
        star = star._replace(
            doubts=frozenset(d for d in star.doubts if d.diagnostic.code != diagnostics.UNKNOWN_SCHEMA)
        )
        listed[place:place] = [("", _part(star, str(number))) for number in range(len(names) - len(listed))]
    return [
        (names[place] if place < len(names) else name, value) for place, (name, value) in enumerate(listed)
    ]


def _part(whole: Value, label: str, type_: DataType | None = None) -> Value:
    value = computed(f"expanded {label.lower()}", [("transformation", whole)])
    return value._replace(type=type_, type_guessed=type_ is not None)


def element_of(array: Value) -> Value:
    fields = array.fields and {
        name: member.used_as("transformation") for name, member in array.fields.items()
    }
    return _part(array, "element", element_type(array.type))._replace(fields=fields)


def position_in(arrays: Sequence[Value]) -> Value:
    return _part(computed("arrays", [("identity", array) for array in arrays]), "position", INT64)


def _arguments(call: exp.Expression, scope: Scope, leaving: Sequence[str] = ()) -> Value:
    if type(call) is exp.Dot:
        return value_of(call, scope)
    visitor = ExpressionVisitor(scope)
    visitor.read(visitor.open(call, leaving), "transformation")
    return visitor.value()


def _unlisted(value: Value, what: str, scope: Scope, call: Any) -> tuple[str, Value]:
    doubt = diagnostics.unknown_columns(what, "Name them in the query.", scope.session.place(call))
    return STAR, _part(value, "columns").doubted(doubt)


def _is_map(value: Value) -> bool:
    return value.type is not None and value.type.family == "map"


def _has_members(value: Value) -> bool:
    return bool(value.fields or (value.type and value.type.members))


def _pair(mapping: Value) -> Columns:
    key, value = (
        mapping.type.items if _is_map(mapping) and mapping.type and mapping.type.items else (None, None)
    )
    return [("key", _part(mapping, "key", key)), ("value", _part(mapping, "value", value))]


def items_of(array: Value, alias: str, scope: Scope, node: Any) -> Expansion:
    """An array as a table. BigQuery gives each member of a struct a column; any other item is one column."""
    element, session = element_of(array), scope.session
    if session.dialect.family != "bigquery":
        columns = [(alias, element)]
    elif _has_members(element):
        columns = members_of(element, session, session.place(node))
    elif element.type is None or element.type.family == "struct":
        columns = [_unlisted(element, "an array with no known type", scope, node)]
    else:
        columns = [(alias, element)]
    return Expansion(columns, [array], element)


def _unnest(call: Any, names: Sequence[str], scope: Scope) -> Expansion:
    session, family = scope.session, scope.session.dialect.family
    arrays = [value_of(argument, scope) for argument in call.expressions]
    elements = [element_of(array) for array in arrays]
    columns: Columns = []
    if family == "bigquery" and elements:
        return items_of(arrays[0], names[0] if names else "", scope, call)
    has_more_names = len(names) > len(arrays)
    for array, element in zip(arrays, elements, strict=True):
        if _is_map(array):
            columns += _pair(array)
        elif _has_members(element) and family != "duckdb" and (has_more_names or not names):
            columns += members_of(element, session, session.place(call))
        elif has_more_names and element.type is None:
            columns.append(_unlisted(element, "an array with no known type", scope, call))
        else:
            columns.append(("col" if family == "spark" else "unnest", element))
    if sum(name == STAR for name, _ in columns) > 1:
        whole = one_of("any of", elements).doubted(
            diagnostics.unknown_positions("UNNEST", session.place(call))
        )
        columns = [(name, whole) for name in names]
    return Expansion(columns, arrays, elements[0] if len(elements) == 1 and not names else None)


def _explode(call: Any, names: Sequence[str], scope: Scope) -> Expansion:
    session = scope.session
    if session.dialect.family == "snowflake":
        return _flatten(call, scope)
    array = value_of(call.this, scope)
    element = element_of(array)
    if session.dialect.family == "duckdb":
        is_struct = array.type.family == "struct" if array.type else False
        if is_struct or (call.expressions and _has_members(element)):
            members = members_of(array if is_struct else element, session, session.place(call))
            return Expansion(members, [] if is_struct else [array])
    position = [("pos", position_in([array]))] if isinstance(call, exp.Posexplode) else []
    is_map = _is_map(array) or len(names) == len(position) + 2
    name = {"spark": "col", "hive": "col", "postgres": "unnest"}.get(session.dialect.family, "")
    columns = _pair(array) if is_map else [(name, element)]
    return Expansion(position + columns, [array])


def _flatten(call: Any, scope: Scope) -> Expansion:
    whole = _arguments(call, scope)
    given = [call.this, *call.expressions]
    named = [
        item.expression for item in given if type(item) is exp.Kwarg and item.this.name.lower() == "input"
    ]
    built = value_of(named[0] if named else given[0], scope) if len(given) == 1 else whole
    json = DataType("json")
    columns = [
        ("SEQ", Value(logic="flatten seq", type=INT64, type_guessed=True)),
        *(
            (name, _part(whole, name, type_))
            for name, type_ in [("KEY", STRING), ("PATH", STRING), ("INDEX", INT64)]
        ),
        (
            "VALUE",
            element_of(built) if built.type and built.type.family == "list" else _part(whole, "value", json),
        ),
        ("THIS", _part(whole, "this", json)),
    ]
    return Expansion(columns, [whole])


def _inline(call: Any, names: Sequence[str], scope: Scope) -> Expansion:
    array = value_of(call.expressions[0] if type(call) is exp.Anonymous else call.this, scope)
    return Expansion(members_of(element_of(array), scope.session, scope.session.place(call)), [array])


def _stack(call: Any, names: Sequence[str], scope: Scope) -> Expansion:
    count, *cells = [call.this, *call.expressions] if type(call) is not exp.Anonymous else call.expressions
    height = int(count.name) if count.is_int else 0
    width = -(-len(cells) // height) if height > 0 else max(len(names), 1)
    values = [value_of(cell, scope) for cell in cells]
    return Expansion([(f"col{place}", one_of("stack", values[place::width])) for place in range(width)])


def _series(call: Any, names: Sequence[str], scope: Scope) -> Expansion:
    bounds = _arguments(call, scope)
    first = value_of(call.args.get("start"), scope).type if call.args.get("start") else None
    value = _part(bounds, "series", first if first and first.family != "integer" else INT64)
    family = scope.session.dialect.family
    is_range = call.args.get("is_end_exclusive") or function_name(call) == "range"
    name = "value" if family in ("tsql", "sqlite") else "generate_series"
    name = ("id" if family == "spark" else "range") if is_range else name
    return Expansion([(name, value)], [bounds], value if not names else None)


def _declared(call: Any, names: Sequence[str], scope: Scope) -> Expansion:
    """JSON_TABLE, XMLTABLE and OPENJSON, which list their own columns."""
    dialect = scope.session.dialect
    document = _arguments(call, scope, leaving=["schema", "columns", "expressions"])
    kinds = (exp.JSONColumnDef, exp.OpenJSONColumnDef, exp.ColumnDef)
    columns = []
    for definition in call.find_all(*kinds, bfs=False):
        if definition.this and not definition.find_ancestor(exp.DataType):
            kind = definition.args.get("kind")
            value = _part(document, definition.sql())
            type_ = from_sql_type(kind, dialect.family) if isinstance(kind, exp.DataType) else None
            columns.append((dialect.name_of(definition.this), value._replace(type=type_)))
    if not columns:
        defaults = ("key", "value", "type") if type(call) is exp.OpenJSON else ("column_value",)
        columns = [(name, _part(document, name)) for name in defaults]
    return Expansion(columns, [document])


def _transform(call: Any, names: Sequence[str], scope: Scope) -> Expansion:
    """Hive's `TRANSFORM(...) USING 'script'`: any output may come from any input."""
    handed = _arguments(call, scope, leaving=["schema"])
    handed = handed.doubted(diagnostics.unknown_choice("a TRANSFORM script", scope.session.place(call)))
    listed = call.args["schema"].expressions if call.args.get("schema") else []
    outputs = [scope.session.dialect.name_of(item) for item in listed] or ["key", "value"]
    return Expansion([(name, _part(handed, name)) for name in outputs], [handed])


def _by_name(call: Any, names: Sequence[str], scope: Scope) -> Expansion:
    name, session = function_name(call), scope.session
    if name == "range":
        return _series(call, names, scope)
    if name == "inline_outer" and call.expressions:
        return _inline(call, names, scope)
    if name == "stack":
        return _stack(call, names, scope)
    if name == "table" and len(call.expressions) == 1 and isinstance(call.expressions[0], exp.Func | exp.Dot):
        inner = call.expressions[0]
        if type(inner) is not exp.Cast and not function_name(inner).startswith("odci"):
            return expand(inner, names, scope)
    if name == "generator":
        return Expansion([], [_arguments(call, scope)])
    is_known = name in EXPANDERS or name in OPEN_EXPANDERS
    if not is_known:
        return _user_function(call, name, scope)
    whole = _arguments(call, scope)
    if name in OPEN_EXPANDERS:
        # These give one row for each row, whatever they are handed.
        is_one_row = name.endswith(("_tuple", "_record"))
        return Expansion([_unlisted(whole, name, scope, call)], [] if is_one_row else [whole])
    labels = EXPANDERS[name] + (("ordinal",) if name == "string_split" and len(call.expressions) > 2 else ())
    columns = [(label, _part(whole, label)) for label in labels]
    is_scalar = len(columns) == 1 and not names and session.dialect.family in ("postgres", "")
    return Expansion(columns, [whole], columns[0][1] if is_scalar else None)


def _user_function(call: Any, name: str, scope: Scope) -> Expansion:
    session = scope.session
    inner = call.expression if type(call) is exp.Dot else call
    # An argument may as well be a server's or a table's name, so one that is no column is no mistake.
    handed = [
        value_of(column, scope)
        for column in inner.find_all(exp.Column, exp.Parameter, exp.Subquery)
        if column.find_ancestor(exp.Subquery) is inner.find_ancestor(exp.Subquery)
        and (
            type(column) is not exp.Column
            or scope.source([column.table])
            or scope.lookup(column.name, column)
        )
    ]
    whole = computed(inner.sql().lower(), [("transformation", value) for value in handed])
    qualifier = call.this.name if type(call) is exp.Dot else inner.parent.text("db")
    defined = session.functions.result(f"{qualifier}.{name}", len(inner.expressions), session.place(call))
    if defined is None:
        whole = whole.doubted(diagnostics.opaque_function(name or "here", session.place(call)))
        return Expansion([(STAR, whole)], [whole])
    if not whole.inputs:
        return Expansion(defined.columns, [whole], rows=defined.rows)
    whole = whole.doubted(diagnostics.unknown_choice(f"the function {name}", session.place(call)))
    columns = [
        (label, one_of("call", [value], [("transformation", whole)])) for label, value in defined.columns
    ]
    return Expansion(columns, [whole], rows=defined.rows)


def _files(call: Any, scope: Scope) -> Expansion:
    session = scope.session
    first, *rest = list(call.iter_expressions()) or [None]
    paths = [
        session.constant_text(item) for item in (first.expressions if type(first) is exp.Array else [first])
    ]
    if not paths or None in paths:
        value = Value(logic=call.sql()).doubted(diagnostics.dynamic_sql(session.place(call)))
        return Expansion([(STAR, value)], [value])
    named = (exp.EQ, exp.PropertyEQ, exp.Kwarg)
    options = {item.this.name.lower(): item.expression for item in rest if isinstance(item, named)}
    sources = [stored(session, session.file(path)) for path in paths if path]
    results = [Result(_file_columns(source, options, scope, call), source.rows) for source in sources]
    result = results[0] if len(results) == 1 else union_by_name(results, session)
    columns = list(result.columns)
    if "filename" in options and options["filename"].sql().lower() not in ("false", "0"):
        label = options["filename"].name if options["filename"].is_string else "filename"
        columns.append((label, Value(logic="filename", type=STRING)))
    rows = RowDraft(result.rows)
    rows.logic += sorted(f"{name}={value.sql()}" for name, value in options.items())
    return Expansion(columns, rows=rows.finish(), starred=tuple(source.label for source in sources))


def _file_columns(source: TableSource, options: dict[str, Any], scope: Scope, call: Any) -> Columns:
    at = scope.session.place(call)
    columns = source.columns(at)
    stated = options.get("columns") or options.get("names") or options.get("column_names")
    if stated is None or not stated.expressions:
        return columns
    is_by_position = not is_open(columns) and "csv" in function_name(call)
    renamed = []
    for place, item in enumerate(stated.expressions):
        value = (
            columns[place][1] if is_by_position and place < len(columns) else source.column(item.name, call)
        )
        value = value or source.through_star(item.name, at)
        if type(item) is exp.PropertyEQ:
            value = value._replace(type=parse_sql_type(item.expression.name, "duckdb"), type_guessed=False)
        renamed.append((item.name, value))
    return renamed if "columns" in options else renamed + columns[0 if is_open(columns) else len(renamed) :]


_EXPLODES = ("Explode", "ExplodeOuter", "Posexplode", "PosexplodeOuter", "_ExplodeOuter")
_RULES: dict[str, Callable[[Any, Sequence[str], Scope], Expansion]] = {
    **dict.fromkeys(_EXPLODES, _explode),
    **dict.fromkeys(["GenerateSeries", "ExplodingGenerateSeries"], _series),
    **dict.fromkeys(["JSONTable", "XMLTable", "OpenJSON"], _declared),
    "Unnest": _unnest,
    "Inline": _inline,
    "Stack": _stack,
    "QueryTransform": _transform,
}
_NAMED_GENERATORS = ("json_tuple", "parse_url_tuple", "inline_outer")
_GENERATORS = frozenset([*_EXPLODES, "Inline", "Stack", "QueryTransform"])
