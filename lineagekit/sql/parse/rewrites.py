"""Making a statement ready for sqlglot: it is rewritten, and the clauses that scripts add are set aside."""

from typing import NamedTuple

from lineagekit.model.wording import words
from lineagekit.sql.dialects import Dialect
from lineagekit.sql.parse.clients.placeholders import with_placeholders_settled
from lineagekit.sql.parse.headers import TEMPORARY_WORDS
from lineagekit.sql.parse.tokens import TokenSpan
from lineagekit.sql.parse.workarounds.entries import Context
from lineagekit.sql.parse.workarounds.tables import rewritten

_VERBS = words("SELECT WITH INSERT UPDATE DELETE MERGE")
_AFTER_OUTPUT = words("FROM WHERE SELECT VALUES DEFAULT EXEC EXECUTE OPTION OUTPUT")
_INTO = ("INTO", "BULK COLLECT INTO", "RETURNING")
_BEFORE_A_TABLE = TEMPORARY_WORDS | {"TABLE", "#"}


class Repaired(NamedTuple):
    span: TokenSpan
    variables: tuple[str, ...] = ()
    """Those that its result goes INTO."""
    output: TokenSpan | None = None
    """T-SQL's OUTPUT clause, without that word."""
    cursor: str = ""
    """The one in WHERE CURRENT OF."""


def repaired(span: TokenSpan, dialect: Dialect, in_block: bool) -> Repaired:
    span = rewritten(with_placeholders_settled(span, dialect), Context(dialect))
    span, cursor = _without_cursor(span)
    head = span.word(0)
    if dialect.has_output_clause and head in _VERBS:
        span, output = _without_output(span)
        return Repaired(span, output=output, cursor=cursor)
    if (in_block or dialect.into_means_variables) and (head in _VERBS or head == "("):
        span, variables = _without_variables(span, dialect)
        return Repaired(span, variables, cursor=cursor)
    return Repaired(span, cursor=cursor)


def _without_cursor(span: TokenSpan) -> tuple[TokenSpan, str]:
    if span.word(0) in ("UPDATE", "DELETE"):
        where = span.find(["WHERE"])
        if span.says(where, "WHERE", "CURRENT", "OF") and where + 3 < span.size:
            cursor, end = span.variable(span.skip(where + 3, "GLOBAL"))
            return span.replacing(where, end), cursor
    return span, ""


def _without_output(span: TokenSpan) -> tuple[TokenSpan, TokenSpan | None]:
    """Of two OUTPUT clauses, only the first may have INTO."""
    output = None
    while span.word(0) != "SELECT" and span.has(["OUTPUT"]):
        start = span.find(["OUTPUT"])
        end = span.find(_AFTER_OUTPUT, start + 1)
        if output is None:
            output = span.part(start + 1, end)
        span = span.replacing(start, end)
    return span, output


def _without_variables(span: TokenSpan, dialect: Dialect) -> tuple[TokenSpan, tuple[str, ...]]:
    into = _index_of_into(span)
    if into == span.size or span.word(into + 1) in _BEFORE_A_TABLE:
        return span, ()
    name, end = _variable_at(span, span.skip(into + 1, "STRICT"), dialect)
    names = [name]
    while span.word(end) in (",", "STRICT"):
        name, end = _variable_at(span, end + 1, dialect)
        names.append(name)
    start = into - 2 if span.says(into - 2, "BULK", "COLLECT") else into
    return span.replacing(start, end), tuple(names)


def _index_of_into(span: TokenSpan) -> int:
    """In a change, only an INTO after RETURNING is followed by variables."""
    verb = span.word(span.find(["SELECT", "INSERT", "UPDATE", "DELETE", "MERGE"]))
    if verb in ("SELECT", ""):
        return span.find(_INTO)
    return span.find(_INTO, span.find(["RETURNING"]) + 1)


def _variable_at(span: TokenSpan, index: int, dialect: Dialect) -> tuple[str, int]:
    """The name in `v`, `v.member` or `v(i)`, and the index after it."""
    name, end = span.variable(index)
    while span.word(end) == ".":
        member, _ = span.variable(end + 1)
        name = f"{name}.{member}"
        end += 2
    if span.word(end) == "(" and dialect.has_collection_variables:
        end = span.after_brackets(end)
    return name, end
