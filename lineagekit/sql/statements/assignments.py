"""The SET clause of UPDATE, MERGE and an upsert."""

from typing import Any

from sqlglot import exp

from lineagekit.model.build.values import Value, one_of
from lineagekit.model.inputs import STAR
from lineagekit.sql import diagnostics
from lineagekit.sql.diagnostics import UnreadableError
from lineagekit.sql.dialects import key_of
from lineagekit.sql.expressions import described, value_of
from lineagekit.sql.query.scope import Scope, qualifier_of
from lineagekit.sql.query.select import read_query
from lineagekit.sql.query.sources import (
    Source,
    members_of,
)
from lineagekit.sql.state.session import Session
from lineagekit.sql.statements.targets import ChangedTables


def set_columns(items: list[Any], main: Source, changed: ChangedTables, scope: Scope) -> None:
    for path, value, node in assignments(items, scope):
        owner = scope.source(path[:-1]) if len(path) > 1 else None
        name = path[-1]
        if len(path) > 1 and owner is None:
            # One member of a struct is set, and the others are kept.
            owner = scope.source(path[:1]) if len(path) > 2 else None
            name = path[1] if owner else path[0]
            kept = (owner or main).column(name, node) or Value()
            value = one_of(f"set {path[-1].lower()}", [value], [("transformation", kept)])._replace(
                type=kept.type
            )
        elif scope.session.dialect.family == "mysql" and owner is None and len(scope.sources) > 1:
            owner, value = _owner_among(scope.sources, name, value, node)
        changed.put(owner if owner and scope.session.dialect.family == "mysql" else main, name, value, node)


def _owner_among(sources: list[Source], name: str, value: Value, node: Any) -> tuple[Source, Value]:
    """MySQL may set a column of any table in the join."""
    stored = [source for source in sources if source.entry]
    owners = [source for source in stored if source.listed_as(key_of(name))]
    owners = owners or [source for source in stored if source.is_open] or sources[:1]
    if len(owners) > 1:
        at = sources[0].session.place(node)
        value = value.doubted(diagnostics.unknown_owner(name, [source.label for source in owners], at))
    return owners[0], value


def assignments(items: list[Any], scope: Scope) -> list[tuple[list[str], Value, Any]]:
    """Each column that SET assigns, as the names of its path, with its value and its node."""
    session, found = scope.session, []
    for item in items:
        if not isinstance(item, exp.EQ):
            raise UnreadableError(diagnostics.unsupported("This item of SET", session.place(item)))
        left, right = item.this.unnest(), item.expression
        if type(left) is exp.Parameter:
            is_both = type(right) is exp.EQ
            session.assign(
                f"@{left.name}", value_of(right.expression if is_both else right, scope), adding=True
            )
            found += assignments([right], scope) if is_both else []
        elif type(left) is exp.Tuple:
            values = _row_values(right, len(left.expressions), scope)
            found += [(_path(c, session), v, c) for c, v in zip(left.expressions, values, strict=True)]
        elif type(left) is exp.Bracket:
            column = left.find(exp.Column)
            parts = [("transformation", value_of(left, scope))]
            value = one_of("set item", [described(right, scope)], parts)  # type: ignore[arg-type]
            found.append((_path(column, session), value, column))
        else:
            found.append((_path(left, session), described(right, scope), left))
            if session.dialect.family == "mysql" and len(scope.parts) == 1:
                # MySQL assigns from left to right: later items read the new value.
                scope.parts[0].overrule(found[-1][0][-1], found[-1][1])
    return found


def _path(column: Any, session: Session) -> list[str]:
    if type(column) is exp.Identifier:
        return [session.dialect.name_of(column)]
    if type(column) is not exp.Column:
        raise UnreadableError(diagnostics.unsupported("This item of SET", session.place(column)))
    return [*qualifier_of(column, session), session.dialect.name_of(column.this)]


def _row_values(node: Any, count: int, scope: Scope) -> list[Value]:
    at = scope.session.place(node)
    if isinstance(node, exp.Query):
        result = read_query(node, scope, "scalar")
        logic = result.rows.logic
        columns = [
            (n, v._replace(rows=result.rows.including(v.rows), logic=v.logic + logic))
            for n, v in result.columns
        ]
    elif type(node) is exp.Tuple:
        columns = [("", described(item, scope)) for item in node.expressions]
    else:
        columns = members_of(value_of(node, scope), scope.session, at)
    if len(columns) == count and all(name != STAR for name, _ in columns):
        return [value for _, value in columns]
    doubt = diagnostics.unknown_positions("SET", at)
    if all(name != STAR for name, _ in columns):
        doubt = scope.session.mistake(diagnostics.column_count("SET", count, len(columns), at))
    return [one_of("any of", [value for _, value in columns]).doubted(doubt)] * count
