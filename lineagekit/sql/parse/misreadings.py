"""Tokens that sqlglot would parse without complaint, but as something else than the database does."""

from sqlglot import Token, TokenType, exp, parse_one

from lineagekit.sql.builtins import words
from lineagekit.sql.dialects import Dialect, tools_for
from lineagekit.sql.parse.arrows import with_json_arrows
from lineagekit.sql.parse.tokens import Phrase
from lineagekit.sql.state.session import Session

_UNSIGNED_INTERVALS = words("postgres redshift duckdb snowflake oracle tsql sqlite")
"""The families in which no sign follows the keyword INTERVAL."""
_AFTER_A_VALUE = words("* / % || IN NOT BETWEEN")
_NAMES_IN_SQLITE = words("ANY FETCH LATERAL TABLESAMPLE")
"""Keywords to sqlglot that mean nothing to SQLite."""
_CALLS_AFTER_A_DOT = not isinstance(parse_one("t.current_date"), exp.Column)
"""Older versions of sqlglot read a function there."""


def as_meant(phrase: Phrase, session: Session) -> list[Token]:
    """The tokens to hand to the parser."""
    text, family = session.lower_sql, session.dialect.family
    if _CALLS_AFTER_A_DOT:
        phrase = _with_names_after_dots(phrase, session.dialect)
    if "interval" in text:
        phrase = _with_interval_as_name(phrase, family)
    if family == "duckdb" and "recurring" in text:
        phrase = _without_recurring(phrase)
    if family == "spark" and "percentile" in text:
        phrase = _with_frequencies(phrase)
    if family == "sqlite":
        places = [place for place in range(phrase.size) if phrase.keyword(place) in _NAMES_IN_SQLITE]
        phrase = phrase.with_names_at(places, TokenType.IDENTIFIER)
    if session.functions.has_any:
        phrase = _with_plain_calls(phrase, session)
    return with_json_arrows(phrase, session.dialect)


def _with_names_after_dots(phrase: Phrase, dialect: Dialect) -> Phrase:
    """`t.current_date` reads a column."""
    functions = tools_for(dialect).parsers[0].NO_PAREN_FUNCTIONS
    places = [
        place
        for place, token in enumerate(phrase.tokens)
        if token.token_type in functions and phrase.word(place - 1) == "." and phrase.word(place + 1) != "("
    ]
    return phrase.with_names_at(places)


def _with_interval_as_name(phrase: Phrase, family: str) -> Phrase:
    """`interval * 2` reads a column."""
    operators = _AFTER_A_VALUE | {"+", "-"} if family in _UNSIGNED_INTERVALS else _AFTER_A_VALUE
    places = [
        place
        for place, token in enumerate(phrase.tokens)
        if token.token_type is TokenType.INTERVAL
        and phrase.word(place + 1) in operators
        and not (phrase.word(place - 1) == "::" or phrase.says(place + 1, "NOT", "NULL"))
    ]
    return phrase.with_names_at(places)


def _without_recurring(phrase: Phrase) -> Phrase:
    """In a CTE `r` that is USING KEY, `recurring.r` is all of `r` so far."""
    if any(phrase.says(place, "USING", "KEY") for place in range(phrase.size)):
        for place in reversed(range(phrase.size)):
            if phrase.says(place, "RECURRING", ".") and phrase.word(place - 1) in ("FROM", "JOIN", ","):
                phrase = phrase.replacing(place, place + 2)
    return phrase


def _with_frequencies(phrase: Phrase) -> Phrase:
    """sqlglot drops the third argument of `percentile`, unless the call names its schema."""
    for place in reversed(range(phrase.size)):
        is_call = phrase.keyword(place) == "PERCENTILE" and phrase.word(place + 1) == "("
        if is_call and len(phrase.inside_brackets(place + 1).split()) == 3:
            phrase = phrase.replacing(place, place, (TokenType.VAR, "builtin"), (TokenType.DOT, "."))
    return phrase


def _with_plain_calls(phrase: Phrase, session: Session) -> Phrase:
    """A function that the project defines is no built-in, whatever sqlglot knows by that name."""
    tokens = list(phrase.tokens)
    for place, token in enumerate(phrase.tokens[:-1]):
        if tokens[place + 1].token_type is not TokenType.L_PAREN or phrase.word(place - 1) == ".":
            continue
        name = token.text.lower()
        if session.functions.knows(name):
            last = phrase.after_brackets(place + 1) - 1
            count = len(phrase.part(place + 2, last).split())
            if session.functions.takes_bare_call(name, count):
                tokens[last] = _with_comment(tokens[last], "sqlglot.anonymous")
    return phrase._replace(tokens=tokens)


def _with_comment(token: Token, comment: str) -> Token:
    return Token(token.token_type, token.text, token.line, token.col, token.start, token.end, [comment])
