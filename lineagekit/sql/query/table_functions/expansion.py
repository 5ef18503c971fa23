"""What a table function gives, and the values that its columns are made of."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlglot import exp

from lineagekit.model.build.values import NO_ROWS, Rows, Value, computed
from lineagekit.model.inputs import STAR
from lineagekit.model.types import INT64, DataType
from lineagekit.sql import diagnostics
from lineagekit.sql.dialects import Dialect
from lineagekit.sql.expressions import ExpressionVisitor, value_of
from lineagekit.sql.expressions.type_inference import element_type
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.state.result import Columns, is_open, unlisted, values_of
from lineagekit.types.sql import from_sql_type


class Expansion(NamedTuple):
    columns: Columns
    expanded: Sequence[Value] = ()
    """What is turned into rows."""
    element: Value | None = None
    """What the alias alone means."""
    rows: Rows = NO_ROWS
    starred: tuple[str, ...] = ()


def named_as(columns: Columns, names: Sequence[str]) -> Columns:
    """A function's columns under the query's names. All its unlisted columns have the same inputs."""
    if not names:
        return columns
    listed = [(name, value) for name, value in columns if name != STAR]
    if is_open(columns):
        index = [name for name, _ in columns].index(STAR)
        _, star = columns[index]
        star = star._replace(doubts=star.doubts - unlisted(star))
        listed[index:index] = [("", part_of(star, str(number))) for number in range(len(names) - len(listed))]
    return list(zip(names, values_of(listed), strict=False)) + listed[len(names) :]


def part_of(whole: Value, label: str, type_: DataType | None = None) -> Value:
    value = computed(f"expanded {label.lower()}", [("transformation", whole)])
    return value.typed(type_, guessed=type_ is not None)


def element_of(array: Value) -> Value:
    fields = array.fields and {
        name: member.used_as("transformation") for name, member in array.fields.items()
    }
    return part_of(array, "element", element_type(array.type))._replace(fields=fields)


def position_in(arrays: Sequence[Value]) -> Value:
    return part_of(computed("arrays", [("identity", array) for array in arrays]), "position", INT64)


def arguments_of(call: exp.Expression, scope: Scope, leaving: Sequence[str] = ()) -> Value:
    if type(call) is exp.Dot:
        return value_of(call, scope)
    visitor = ExpressionVisitor(scope)
    visitor.read(visitor.open(call, leaving), "transformation")
    return visitor.value()


def unlisted_columns(value: Value, what: str, scope: Scope, call: exp.Expression) -> tuple[str, Value]:
    doubt = diagnostics.unknown_columns(what, "Name them in the query.", scope.session.place(call))
    return STAR, part_of(value, "columns").doubted(doubt)


def as_defined(value: Value, definition: exp.Expression, dialect: Dialect) -> Value:
    """`value` with the type that a definition such as `a INT` states, if it states one."""
    kind = definition.args.get("kind")
    if isinstance(kind, exp.DataType):
        return value.typed(from_sql_type(kind, dialect.family))
    return value
