"""Which variables a routine shares with what is around it."""

from collections.abc import Iterator, Sequence

from sqlglot import TokenType

from lineagekit.model.build.values import Value, one_of
from lineagekit.sql.parse.splitter import Block, Declaration, Routine, ScriptNode
from lineagekit.sql.parse.tokens import TokenSpan
from lineagekit.sql.script.nodes import routines_in, spans_in
from lineagekit.sql.state.parameters import holds_data, unmarked
from lineagekit.sql.state.session import Session
from lineagekit.sql.state.shared_variables import name_in, share, shared_key

_OF_TABLES = (TokenType.SELECT, TokenType.INSERT, TokenType.UPDATE, TokenType.DELETE, TokenType.MERGE)
_INTO = ("INTO", "BULK COLLECT INTO")


def shared_in(body: Sequence[ScriptNode], owners: tuple[str, ...], session: Session) -> tuple[str, ...]:
    """The `Context.shared` of a body: with its variables that are set, if it declares routines."""
    outer = session.context.shared
    routines = [node for node in body if isinstance(node, Routine) and node.heading.is_local]
    if not routines:
        return outer
    names = set(_set_in(body))
    for routine in routines:
        names |= set(_set_in(routine.body)) - _declared_by(routine)
    names -= {name_in(session.context, key) for key in outer} - set(_declared_in(body))
    return (*outer, *(shared_key(owners[0], name) for name in sorted(names)))


def share_with(routine: Routine, keys: Sequence[str], session: Session) -> None:
    """Give a routine those of `keys`, and of the variables of the session, that it names."""
    of_session = session.dialect.expressions_set_variables
    if not keys and not of_session:
        return
    named = {span.variable(index)[0] for span in spans_in(routine.body) for index in range(span.size)}
    named -= _declared_by(routine)
    used = [key for key in keys if name_in(session.context, key) in named]
    if of_session:
        used += [shared_key("", name) for name in sorted(named) if name[:1] == "@" and name[1:2] != "@"]
    for key in used:
        share(key, session.context, session.variables)


def keep(key: str, value: Value, session: Session) -> None:
    """Note what a package's variable may be left holding."""
    value, earlier = unmarked(value), session.variables.get(key)
    if earlier is None:
        if holds_data(value):
            session.variables[key] = value
        return
    both = one_of("either", [earlier, value])
    if (both.inputs, both.doubts, both.rows[:3]) != (earlier.inputs, earlier.doubts, earlier.rows[:3]):
        session.variables[key] = both


def touches_tables(package: Routine) -> bool:
    bodies = [package.body, *(routine.body for routine, _ in routines_in(package.body, (), None))]
    tokens = (token for body in bodies for span in spans_in(body) for token in span.tokens)
    return any(token.token_type in _OF_TABLES for token in tokens)


def _set_in(body: Sequence[ScriptNode]) -> Iterator[str]:
    declarations = {id(node.span) for node in body if isinstance(node, Declaration)}
    for span in spans_in(body):
        if id(span) not in declarations:
            yield from _set_by(span)


def _set_by(span: TokenSpan) -> Iterator[str]:
    if span.has([":="]):
        yield span.variable(0)[0]
    elif span.word(0) in ("SELECT", "WITH", "FETCH") or span.has(["RETURNING"]):
        into = span.find(_INTO, span.find(["RETURNING"]) if span.has(["RETURNING"]) else 0)
        yield from (item.variable(0)[0] for item in span.part(into + 1, span.find(["FROM"], into)).split())


def _declared_by(routine: Routine) -> set[str]:
    return {*(parameter.name for parameter in routine.heading.parameters), *_declared_in(routine.body)}


def _declared_in(body: Sequence[ScriptNode]) -> Iterator[str]:
    for node in body:
        if isinstance(node, Declaration):
            yield node.span.variable(0)[0]
        elif isinstance(node, Block):
            yield from _declared_in(node.body)
