"""The types that name the members of a record, or the columns of a table variable."""

from sqlglot import TokenType

from lineagekit.model.build.relation import Relation
from lineagekit.model.build.routines import Body, Summary
from lineagekit.model.build.values import Value
from lineagekit.model.inputs import STAR
from lineagekit.model.names import spell_name
from lineagekit.sql import diagnostics
from lineagekit.sql.diagnostics import UnreadableError
from lineagekit.sql.expressions.calls import call_here
from lineagekit.sql.parse.routines import parameters_in
from lineagekit.sql.parse.table_names import name_at
from lineagekit.sql.parse.tokens import CLOSE, COMMA, OPEN, TokenSpan
from lineagekit.sql.state.session import Session


def index_of_type(span: TokenSpan) -> int | None:
    """That of the word TYPE, in a statement that creates one."""
    index = span.skip_one_of(span.skip(1, "OR", "REPLACE"), ("EDITIONABLE", "NONEDITIONABLE"))
    is_type = span.word(0) == "CREATE" and span.word(index) == "TYPE" and span.word(index + 1) != "BODY"
    return index if is_type else None


def define_type(span: TokenSpan, session: Session) -> None:
    """`CREATE TYPE t AS ...`, or `TYPE t IS ...` among declarations."""
    start = index_of_type(span)
    name, end = name_at(span, (start or 0) + 1, session.dialect)
    shape = span.part(span.find(["AS", "IS"], end) + 1)
    owners = session.context.owners if start is None else ()
    summary = Summary("type", spell_name(name).lower(), "".join(owners[:1]))
    if shape.says(0, "TABLE", "("):
        text = session.secrets.hidden(shape.part(1, shape.after_brackets(1)).text)
        summary = summary._replace(body=Body(text, session.script.file, span.line))
    elif shape.word(0) in ("RECORD", "OBJECT", "("):
        listed = parameters_in(shape.part(shape.find(["("])), session.dialect)
        summary = summary._replace(returned=Relation([(each.name, Value()) for each in listed]))
    elif shape.has(["OF"]):
        members = members_of_type(shape.part(shape.find(["OF"]) + 1), session)
        columns = [(member, Value()) for member in members]
        summary = summary._replace(returned=Relation(columns), is_collection=True)
    else:
        return
    session.functions.define(summary, is_temporary=start is None and not owners)


def type_named(span: TokenSpan, session: Session) -> Summary | None:
    """The type of the project's own that `span` starts with."""
    is_name = span.type_at(0) in (TokenType.VAR, TokenType.IDENTIFIER) or span.word(1) == "."
    if not is_name or not session.functions.has_any:
        return None
    name, _ = name_at(span, 0, session.dialect)
    found = session.functions.meant_by(call_here(spell_name(name), "type", (), session))
    return found[0] if len(found) == 1 else None


def members_of_type(span: TokenSpan, session: Session) -> list[str]:
    """Those of a record of the type that `span` starts with, or of each item of it. Empty if not known."""
    name, end = name_at(span, 0, session.dialect)
    if not name or span.says(end, "%", "TYPE") or span.word(end) == "[":
        return []
    if not span.says(end, "%", "ROWTYPE"):
        if defined := type_named(span, session):
            return [member for member, _ in defined.returned.columns] if defined.returned else []
        if not session.dialect.functions_return_table_rows or span.type_at(end - 1) is not TokenType.VAR:
            return []
    tables = map(session.catalog.find, session.search_path.candidates(name))
    table = next((table for table in tables if table and table.lists_its_columns), None)
    return [field.name.lower() for field in table.fields or ()] if table else []


def with_record_spread(span: TokenSpan, session: Session) -> TokenSpan:
    """PL/SQL's `INSERT INTO t VALUES rows(i)` and `UPDATE t SET ROW = rows(i)`, for sqlglot to read."""
    start = span.find(["VALUES"]) + 1 if span.word(0) == "INSERT" else span.find(["SET"]) + 3
    name, end = span.variable(start)
    if name not in session.variables or span.word(start - 1) not in ("VALUES", "="):
        return span
    end = span.after_brackets(end) if span.word(end) == "(" else end
    if span.word(0) == "INSERT":
        _note_as_record(name, session)
        return span.inserting(end, CLOSE).inserting(start, OPEN)
    if not span.says(start - 3, "SET", "ROW", "="):
        return span
    entry, _ = session.table(name_at(span, 1, session.dialect)[0])
    if not entry.lists_its_columns:
        raise UnreadableError(diagnostics.unsupported("SET ROW for a table with no schema", session.place()))
    _note_as_record(name, session)
    listed = [token for field in entry.fields or () for token in (COMMA, (TokenType.VAR, field.name))]
    return span.replacing(start - 2, start - 1, OPEN, *listed[1:], CLOSE)


def _note_as_record(name: str, session: Session) -> None:
    """A variable that stands for a whole row has members, even if none is known."""
    value = session.variables[name]
    if not value.fields:
        session.variables[name] = value._replace(fields={STAR: value})
