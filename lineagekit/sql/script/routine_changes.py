"""DROP and ALTER of a routine."""

from collections.abc import Iterator

from lineagekit.model.build.routines import RoutineKind, Summary
from lineagekit.model.build.scopes import routine_root
from lineagekit.model.names import spell_name
from lineagekit.sql.parse.routines import parameters_in
from lineagekit.sql.parse.table_names import name_at
from lineagekit.sql.parse.tokens import TokenSpan
from lineagekit.sql.script.summaries import types_of
from lineagekit.sql.state.session import Session

_KINDS: dict[str, RoutineKind] = {
    "FUNCTION": "function",
    "MACRO": "function",
    "PROCEDURE": "procedure",
    "PROC": "procedure",
}


def drops_a_routine(span: TokenSpan) -> bool:
    return span.word(0) == "DROP" and span.word(1) in _KINDS


def renames_a_routine(span: TokenSpan) -> bool:
    is_of_routine = span.word(0) == "ALTER" and span.word(1) in _KINDS
    return is_of_routine and (span.has(["RENAME"]) or span.says(span.size - 3, "SET", "SCHEMA"))


def read_drop(span: TokenSpan, session: Session) -> list[Summary]:
    """Returns the routines that it drops."""
    dropped = list(_drop(span, session))
    for routine in dropped if session.lives.root else ():
        session.builder.end_routine(routine_root(routine.identity), session.lives.root)
    return dropped


def read_rename(span: TokenSpan, session: Session) -> None:
    """RENAME TO and SET SCHEMA."""
    to = span.find(["RENAME"]) + 2
    for routine in list(_drop(span, session)):
        schema, dot, name = routine.name.rpartition(".")
        if to < span.size:
            new = spell_name(name_at(span, to, session.dialect)[0]).lower()
            new = new if "." in new else f"{schema}{dot}{new}"
        else:
            new = f"{span.tokens[-1].text.lower()}.{name}"
        session.functions.define(routine._replace(name=new, first_key=routine.identity), is_temporary=False)


def _drop(span: TokenSpan, session: Session) -> Iterator[Summary]:
    for item in span.part(span.skip(2, "IF", "EXISTS")).split():
        name, end = name_at(item, 0, session.dialect)
        signature = None
        if item.word(end) == "(":
            listed = parameters_in(item.part(end), session.dialect, may_lack_names=True)
            signature = types_of(listed, session.dialect)
        yield from session.functions.drop(spell_name(name).lower(), _KINDS[span.word(1)], signature)
