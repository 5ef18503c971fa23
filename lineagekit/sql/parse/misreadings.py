"""Tokens that sqlglot would parse without complaint, but as something else than the database does."""

from typing import Protocol

from sqlglot import Token, TokenType, exp, parse_one

from lineagekit.model.wording import words
from lineagekit.sql.dialects import Dialect, tools_for
from lineagekit.sql.parse.arrows import with_json_arrows
from lineagekit.sql.parse.tokens import TokenSpan

_UNSIGNED_INTERVALS = words("postgres redshift duckdb snowflake oracle tsql sqlite")
"""The families in which no sign follows the keyword INTERVAL."""
_AFTER_A_VALUE = words("* / % || IN NOT BETWEEN")
_NAMES_IN_SQLITE = words("ANY FETCH LATERAL TABLESAMPLE")
"""Keywords to sqlglot that mean nothing to SQLite."""
_CALLS_AFTER_A_DOT = not isinstance(parse_one("t.current_date"), exp.Column)
"""Older versions of sqlglot read a function there."""


class DefinedFunctions(Protocol):
    """The functions that a script or its project defines."""

    @property
    def has_any(self) -> bool: ...

    def knows(self, name: str) -> bool: ...

    def takes_bare_call(self, name: str, arguments: int) -> bool: ...


def as_meant(span: TokenSpan, dialect: Dialect, functions: DefinedFunctions) -> list[Token]:
    """The tokens to hand to the parser."""
    text, family = span.text.lower(), dialect.family
    if _CALLS_AFTER_A_DOT:
        span = _with_names_after_dots(span, dialect)
    if "interval" in text:
        span = _with_interval_as_name(span, family)
    if family == "duckdb" and "recurring" in text:
        span = _without_recurring(span)
    if family == "spark" and "percentile" in text:
        span = _with_frequencies(span)
    if family == "sqlite":
        places = [place for place in range(span.size) if span.keyword(place) in _NAMES_IN_SQLITE]
        span = span.with_names_at(places, TokenType.IDENTIFIER)
    if functions.has_any:
        span = _with_plain_calls(span, functions)
    return with_json_arrows(span, dialect)


def _with_names_after_dots(span: TokenSpan, dialect: Dialect) -> TokenSpan:
    """`t.current_date` reads a column."""
    functions = tools_for(dialect).parsers[0].NO_PAREN_FUNCTIONS
    places = [
        place
        for place, token in enumerate(span.tokens)
        if token.token_type in functions and span.word(place - 1) == "." and span.word(place + 1) != "("
    ]
    return span.with_names_at(places)


def _with_interval_as_name(span: TokenSpan, family: str) -> TokenSpan:
    """`interval * 2` reads a column."""
    operators = _AFTER_A_VALUE | {"+", "-"} if family in _UNSIGNED_INTERVALS else _AFTER_A_VALUE
    places = [
        place
        for place, token in enumerate(span.tokens)
        if token.token_type is TokenType.INTERVAL
        and span.word(place + 1) in operators
        and not (span.word(place - 1) == "::" or span.says(place + 1, "NOT", "NULL"))
    ]
    return span.with_names_at(places)


def _without_recurring(span: TokenSpan) -> TokenSpan:
    """In a CTE `r` that is USING KEY, `recurring.r` is all of `r` so far."""
    if any(span.says(place, "USING", "KEY") for place in range(span.size)):
        for place in reversed(range(span.size)):
            if span.says(place, "RECURRING", ".") and span.word(place - 1) in ("FROM", "JOIN", ","):
                span = span.replacing(place, place + 2)
    return span


def _with_frequencies(span: TokenSpan) -> TokenSpan:
    """sqlglot drops the third argument of `percentile`, unless the call names its schema."""
    for place in reversed(range(span.size)):
        is_call = span.keyword(place) == "PERCENTILE" and span.word(place + 1) == "("
        if is_call and len(span.inside_brackets(place + 1).split()) == 3:
            span = span.replacing(place, place, (TokenType.VAR, "builtin"), (TokenType.DOT, "."))
    return span


def _with_plain_calls(span: TokenSpan, functions: DefinedFunctions) -> TokenSpan:
    """A function that the project defines is no built-in, whatever sqlglot knows by that name."""
    tokens = list(span.tokens)
    for place, token in enumerate(span.tokens[:-1]):
        if tokens[place + 1].token_type is not TokenType.L_PAREN or span.word(place - 1) == ".":
            continue
        name = token.text.lower()
        if functions.knows(name):
            last = span.after_brackets(place + 1) - 1
            count = len(span.part(place + 2, last).split())
            if functions.takes_bare_call(name, count):
                tokens[last] = _with_comment(tokens[last], "sqlglot.anonymous")
    return span._replace(tokens=tokens)


def _with_comment(token: Token, comment: str) -> Token:
    return Token(token.token_type, token.text, token.line, token.col, token.start, token.end, [comment])
