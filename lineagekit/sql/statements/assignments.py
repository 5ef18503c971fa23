"""The SET clause of UPDATE, MERGE and an upsert."""

from typing import NamedTuple

from sqlglot import exp

from lineagekit.model.build.values import Value, one_of
from lineagekit.sql import diagnostics
from lineagekit.sql.diagnostics import UnreadableError
from lineagekit.sql.dialects import key_of
from lineagekit.sql.expressions import described, value_of
from lineagekit.sql.query.members import members_of
from lineagekit.sql.query.scope import Scope, qualifier_of
from lineagekit.sql.query.select import read_query
from lineagekit.sql.query.sources import Source
from lineagekit.sql.state.result import Columns, is_open, values_of
from lineagekit.sql.state.session import Session
from lineagekit.sql.statements.targets import ChangedTables


class Assignment(NamedTuple):
    path: list[str]
    """The column's name, after its table's if that is given, and before that of any member."""
    value: Value
    node: exp.Expression


def set_columns(items: list[exp.Expression], main: Source, changed: ChangedTables, scope: Scope) -> None:
    """Put what each item assigns into the table that it changes, which as a rule is that of `main`."""
    may_be_any_table = scope.session.dialect.updates_any_joined_table
    for assignment in assignments(items, scope):
        path, value, node = assignment
        name, is_qualified = path[-1], len(path) > 1
        owner = scope.source(path[:-1]) if is_qualified else None
        if is_qualified and owner is None:
            owner, name, value = _with_member_set(assignment, main, scope)
        elif owner is None and may_be_any_table and len(scope.sources) > 1:
            owner, value = _owner_among(scope.sources, name, value, node)
        changed.put(owner if owner and may_be_any_table else main, name, value, node)


def _with_member_set(assignment: Assignment, main: Source, scope: Scope) -> tuple[Source, str, Value]:
    """The table, name and new value of the column in `SET s.a = 1`, which keeps its other members."""
    path, value, node = assignment
    if len(path) > 2 and (table := scope.source(path[:1])):
        owner, name = table, path[1]
    else:
        owner, name = main, path[0]
    kept = owner.column(name, node) or Value()
    whole = one_of(f"set {path[-1].lower()}", [value], [("transformation", kept)])
    return owner, name, whole._replace(type=kept.type)


def _owner_among(
    sources: list[Source], name: str, value: Value, node: exp.Expression
) -> tuple[Source, Value]:
    """The table of the join that has the column."""
    stored = [source for source in sources if source.entry]
    owners = [source for source in stored if source.listed_as(key_of(name))]
    owners = owners or [source for source in stored if source.is_open] or sources[:1]
    if len(owners) > 1:
        at = sources[0].session.place(node)
        value = value.doubted(diagnostics.unknown_owner(name, [source.label for source in owners], at))
    return owners[0], value


def assignments(items: list[exp.Expression], scope: Scope) -> list[Assignment]:
    found = []
    for item in items:
        if not isinstance(item, exp.EQ):
            raise UnreadableError(diagnostics.unsupported("This item of SET", scope.session.place(item)))
        found += _assigned(item.this.unnest(), item.expression, scope)
    return found


def _assigned(left: exp.Expression, right: exp.Expression, scope: Scope) -> list[Assignment]:
    session = scope.session
    if type(left) is exp.Parameter:
        # `SET @v = a = a + 1` sets both the variable and the column.
        sets_column = type(right) is exp.EQ
        value = value_of(right.expression if sets_column else right, scope)
        session.assign(f"@{left.name}", value, adding=True)
        return assignments([right], scope) if sets_column else []
    if type(left) is exp.Tuple:
        values = _row_values(right, len(left.expressions), scope)
        pairs = zip(left.expressions, values, strict=True)
        return [Assignment(_path(column, session), value, column) for column, value in pairs]
    if type(left) is exp.Bracket:
        column = left.find(exp.Column)
        if column is None:
            raise UnreadableError(diagnostics.unsupported("This item of SET", session.place()))
        kept = value_of(left, scope)
        value = one_of("set item", [described(right, scope)], [("transformation", kept)])
        return [Assignment(_path(column, session), value, column)]
    path, value = _path(left, session), described(right, scope)
    if session.dialect.assigns_left_to_right and len(scope.parts) == 1:
        scope.parts[0].overrule(path[-1], value)
    return [Assignment(path, value, left)]


def _path(column: exp.Expression, session: Session) -> list[str]:
    if type(column) is exp.Identifier:
        return [session.dialect.name_of(column)]
    if type(column) is not exp.Column:
        raise UnreadableError(diagnostics.unsupported("This item of SET", session.place(column)))
    return [*qualifier_of(column, session), session.dialect.name_of(column.this)]


def _row_values(node: exp.Expression, count: int, scope: Scope) -> list[Value]:
    """The right side of `SET (a, b) = ...`, as `count` values."""
    at = scope.session.place(node)
    columns = _row_columns(node, scope)
    if is_open(columns):
        doubt = diagnostics.unknown_positions("SET", at)
    elif len(columns) != count:
        doubt = scope.session.mistake(diagnostics.column_count("SET", count, len(columns), at))
    else:
        return values_of(columns)
    return [one_of("any of", values_of(columns)).doubted(doubt)] * count


def _row_columns(node: exp.Expression, scope: Scope) -> Columns:
    if isinstance(node, exp.Query):
        result = read_query(node, scope, "scalar")
        rows = result.rows
        return [
            (name, value._replace(rows=rows.including(value.rows), logic=value.logic + rows.logic))
            for name, value in result.columns
        ]
    if type(node) is exp.Tuple:
        return [("", described(item, scope)) for item in node.expressions]
    return members_of(value_of(node, scope), scope.session, scope.session.place(node))
