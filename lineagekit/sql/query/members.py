"""The members of a struct, and of a `*` that stands for columns which cannot be listed."""

from collections.abc import Collection

from lineagekit.model.build.catalog import Field
from lineagekit.model.build.fingerprints import with_marks
from lineagekit.model.build.values import NO_ROWS, Value, logic_of, source_mark, struct_of
from lineagekit.model.diagnostics import Location
from lineagekit.model.inputs import STAR
from lineagekit.model.needs import Need
from lineagekit.sql import diagnostics
from lineagekit.sql.state.parameters import with_marks_narrowed
from lineagekit.sql.state.result import Columns, stored_columns, unlisted
from lineagekit.sql.state.session import Session


def row_of(columns: Columns) -> Value:
    """A whole row as one struct."""
    return struct_of(dict(stored_columns(columns)))


def member_names(value: Value) -> Collection[str]:
    """Those that the query gave the struct, or else those of its type. Empty if neither is known."""
    if value.fields:
        return value.fields
    return value.type.members if value.type else ()


def member_of(value: Value, name: str, session: Session) -> Value:
    """A struct's member, whose name SQL matches in any case."""
    names = member_names(value)
    if name not in names:
        lower = name.lower()
        spelt = next((known for known in names if known.lower() == lower), None)
        if spelt is None and value.fields and STAR in value.fields:
            return named_in_star(value.fields[STAR], name, session)
        unnamed = f"_col_{lower.removeprefix('f')}"
        if session.dialect.row_members_are_numbered and unnamed in names:
            spelt = unnamed
        if spelt is None and names and (value.fields or not session.context.frames):
            _note_missing(value, name, session)
        name = spelt or lower
    member = value.member(str(name))
    if session.context.frames and not value.fields:
        member = with_marks_narrowed(member, value, str(name))
    if value.rows is NO_ROWS:
        return member
    return member._replace(rows=member.rows.including(value.rows))


def _note_missing(struct: Value, member: str, session: Session) -> None:
    """It is no error, since a schema may list only some members, and an object may lack any."""
    if struct.type is None or struct.type.family == "struct":
        columns = sorted({f"{edge.dataset}.{edge.column}" for edge in struct.inputs})
        session.need(Need("member", columns[0] if len(columns) == 1 else None, str(member), False))


def nth_member(value: Value, position: int, session: Session) -> Value:
    """The member at a position counted from 1."""
    names = list(member_names(value))
    is_known = 0 < position <= len(names) and STAR not in names
    return member_of(value, names[position - 1] if is_known else str(position), session)


def members_of(value: Value, session: Session, at: Location) -> Columns:
    """The columns of `struct.*`."""
    if names := member_names(value):
        return [(name, member_of(value, name, session)) for name in names]
    whole = value.used_as("transformation")._replace(type=None)
    return [(STAR, whole.doubted(diagnostics.unknown_schema("a struct", at)))]


def named_in_star(star: Value, name: str, session: Session) -> Value:
    """The column called `name` among those that `star` stands for."""
    inputs = set()
    marks = {}
    for edge in star.inputs:
        if edge.column == STAR:
            column = session.spelling(edge.dataset, name)
            session.statement.needs.presumed.setdefault((edge.dataset, column), None)
            marks[source_mark(edge.dataset, STAR)] = source_mark(edge.dataset, column)
            inputs.add(edge._replace(column=column))
        else:
            inputs.add(edge)
    logic = with_marks(star.logic, marks) if marks else logic_of(f"column {name.lower()!r}", [star.logic])
    doubts = star.doubts - unlisted(star)
    value = star._replace(inputs=frozenset(inputs), logic=logic, doubts=doubts, type=None)
    documented = documented_column(value, session) if marks else None
    return value.typed(documented.type) if documented else value


def documented_column(value: Value, session: Session) -> Field | None:
    """The documented column of which `value` is surely a plain copy, if there is one."""
    if len(value.inputs) != 1 or value.doubts:
        return None
    (edge,) = value.inputs
    entry = session.catalog.get(edge.dataset) if edge.kind == "identity" else None
    return entry.documented_as(edge.column) if entry else None
