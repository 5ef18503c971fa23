"""The spellings of unnest: UNNEST, `explode`, `inline` and FLATTEN."""

from collections.abc import Sequence

from sqlglot import exp

from lineagekit.model.build.values import Value, one_of
from lineagekit.model.inputs import STAR
from lineagekit.model.types import INT64, STRING, DataType
from lineagekit.sql import diagnostics
from lineagekit.sql.expressions import value_of
from lineagekit.sql.query.members import member_names, members_of
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.table_functions.expansion import (
    Expansion,
    arguments_of,
    element_of,
    part_of,
    position_in,
    unlisted_columns,
)
from lineagekit.sql.state.result import Columns

_JSON = DataType("json")


def _has_family(value: Value, family: str) -> bool:
    return value.type is not None and value.type.family == family


def _key_and_value(mapping: Value) -> Columns:
    key_type = value_type = None
    if mapping.type and mapping.type.family == "map" and mapping.type.items:
        key_type, value_type = mapping.type.items
    return [("key", part_of(mapping, "key", key_type)), ("value", part_of(mapping, "value", value_type))]


def items_of(array: Value, alias: str, scope: Scope, node: exp.Expression) -> Expansion:
    """An array as a table. BigQuery gives each member of a struct a column; any other item is one column."""
    element, session = element_of(array), scope.session
    columns = [(alias, element)]
    if session.dialect.unnest_gives_items:
        if member_names(element):
            columns = members_of(element, session, session.place(node))
        elif element.type is None or element.type.family == "struct":
            columns = [unlisted_columns(element, "an array with no known type", scope, node)]
    return Expansion(columns, [array], element)


def unnest(call: exp.Expression, names: Sequence[str], scope: Scope) -> Expansion:
    session, dialect = scope.session, scope.session.dialect
    arrays = [value_of(argument, scope) for argument in call.expressions]
    if dialect.unnest_gives_items and arrays:
        return items_of(arrays[0], names[0] if names else "", scope, call)

    elements = [element_of(array) for array in arrays]
    columns: Columns = []
    for array, element in zip(arrays, elements, strict=True):
        columns += _unnested_columns(array, element, call, names, scope)
    if [name for name, _ in columns].count(STAR) > 1:
        doubt = diagnostics.unknown_positions("UNNEST", session.place(call))
        whole = one_of("any of", elements).doubted(doubt)
        columns = [(name, whole) for name in names]
    alias_is_element = len(elements) == 1 and not names
    return Expansion(columns, arrays, elements[0] if alias_is_element else None)


def _unnested_columns(
    array: Value, element: Value, call: exp.Expression, names: Sequence[str], scope: Scope
) -> Columns:
    """The columns that one argument of UNNEST gives."""
    session = scope.session
    if _has_family(array, "map"):
        return _key_and_value(array)
    # More names than arguments show that some argument gives several columns.
    has_more_names = len(names) > len(call.expressions)
    may_spread = has_more_names or not names
    if may_spread and member_names(element) and not session.dialect.unnest_takes_structs:
        return members_of(element, session, session.place(call))
    if has_more_names and element.type is None:
        return [unlisted_columns(element, "an array with no known type", scope, call)]
    return [(session.dialect.unnest_column_name, element)]


def explode(call: exp.Expression, names: Sequence[str], scope: Scope) -> Expansion:
    session, dialect = scope.session, scope.session.dialect
    if dialect.explode_is_flatten:
        return _flatten(call, scope)
    array = value_of(call.this, scope)
    element = element_of(array)
    if dialect.unnest_takes_structs:
        if _has_family(array, "struct"):
            return Expansion(members_of(array, session, session.place(call)))
        if call.expressions and member_names(element):
            # The further argument is `recursive := true`.
            return Expansion(members_of(element, session, session.place(call)), [array])

    columns: Columns = []
    if isinstance(call, exp.Posexplode):
        columns.append(("pos", position_in([array])))
    if _has_family(array, "map") or len(names) == len(columns) + 2:
        columns += _key_and_value(array)
    else:
        columns.append((dialect.explode_column_name, element))
    return Expansion(columns, [array])


def _flatten(call: exp.Expression, scope: Scope) -> Expansion:
    whole = flattened = arguments_of(call, scope)
    if not call.expressions:
        argument = call.this
        if type(argument) is exp.Kwarg and argument.this.name.lower() == "input":
            argument = argument.expression
        flattened = value_of(argument, scope)
    columns = [
        ("SEQ", Value(logic="flatten seq", type=INT64, type_guessed=True)),
        ("KEY", part_of(whole, "key", STRING)),
        ("PATH", part_of(whole, "path", STRING)),
        ("INDEX", part_of(whole, "index", INT64)),
        (
            "VALUE",
            element_of(flattened) if _has_family(flattened, "list") else part_of(whole, "value", _JSON),
        ),
        ("THIS", part_of(whole, "this", _JSON)),
    ]
    return Expansion(columns, [whole])


def inline(call: exp.Expression, names: Sequence[str], scope: Scope) -> Expansion:
    array = value_of(call.expressions[0] if type(call) is exp.Anonymous else call.this, scope)
    return Expansion(members_of(element_of(array), scope.session, scope.session.place(call)), [array])
