"""Cursors. A cursor's query is read each time that it is used, with the variables as they are then."""

from lineagekit.model.build.values import Value
from lineagekit.sql import diagnostics
from lineagekit.sql.diagnostics import UnreadableError
from lineagekit.sql.parse.tokens import TokenSpan
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.select import read_query
from lineagekit.sql.state.result import Result
from lineagekit.sql.state.session import Session


class Cursors:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.queries: dict[str, TokenSpan] = {}
        """What follows FOR, which may also be the name of another cursor."""
        self.parameters: dict[str, list[str]] = {}

    def result(self, name: str) -> Result:
        session = self._session
        query = self.queries.get(name)
        if query is None:
            doubt = diagnostics.unsupported("A cursor that is not declared here", session.place())
            raise UnreadableError(doubt)
        if query.word(0) != "(" and not is_query(query):
            other, _ = query.variable(0)
            if other != name and other in self.queries:
                return self.result(other)
            raise UnreadableError(diagnostics.dynamic_sql(session.place()))
        for parameter in self.parameters.get(name, ()):
            session.variables.setdefault(parameter, Value(logic="parameter"))
        return query_result(_without_locking(query), session)


def is_query(span: TokenSpan) -> bool:
    return span.word(0) in ("SELECT", "WITH", "FROM") or span.has(["|>"])


def query_result(span: TokenSpan, session: Session) -> Result:
    """The result of a query, which is not stored."""
    return read_query(session.parse(span), Scope(session))


def _without_locking(query: TokenSpan) -> TokenSpan:
    """Leave out FOR READ ONLY or FOR UPDATE."""
    for index in query.outside_brackets():
        if query.word(index) == "FOR" and query.word(index + 1) in ("READ", "UPDATE"):
            return query.part(0, index)
    return query
