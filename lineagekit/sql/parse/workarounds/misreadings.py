"""Rewrites of expressions and names that sqlglot would take for something else than the database does."""

from collections.abc import Collection

from sqlglot import Token, TokenType, exp, parse_one

from lineagekit.model.wording import words
from lineagekit.sql.dialects import Dialect, tools_for
from lineagekit.sql.parse.tokens import DOT, TokenSpan
from lineagekit.sql.parse.workarounds.entries import Context, Rewrite

_CALLS_AFTER_A_DOT = not isinstance(parse_one("t.current_date"), exp.Column)
"""Older versions of sqlglot read a function there."""
_AFTER_A_VALUE = words("* / % || IN NOT BETWEEN")
_NAMES_IN_SQLITE = words("ANY FETCH LATERAL TABLESAMPLE")
"""Keywords to sqlglot that mean nothing to SQLite."""
_TAKING_LAMBDAS = words(
    "APPLY ARRAY_APPLY LIST_APPLY TRANSFORM ARRAY_TRANSFORM LIST_TRANSFORM FILTER ARRAY_FILTER LIST_FILTER "
    "REDUCE ARRAY_REDUCE LIST_REDUCE ARRAY_MAP COLUMNS"
)


def with_names_after_dots(span: TokenSpan, context: Context) -> TokenSpan:
    if not _CALLS_AFTER_A_DOT:
        return span
    functions = tools_for(context.dialect).parsers[0].NO_PAREN_FUNCTIONS
    names = []
    for index, token in enumerate(span.tokens):
        if token.token_type in functions and span.word(index - 1) == "." and span.word(index + 1) != "(":
            names.append(index)
    return span.with_names_at(names)


def with_interval_as_operand(span: TokenSpan, context: Context) -> TokenSpan:
    return _with_interval_as_name(span, _AFTER_A_VALUE)


def with_interval_as_summand(span: TokenSpan, context: Context) -> TokenSpan:
    """For the dialects in which no sign follows the keyword INTERVAL."""
    return _with_interval_as_name(span, ("+", "-"))


def _with_interval_as_name(span: TokenSpan, operators: Collection[str]) -> TokenSpan:
    keyword = TokenType.INTERVAL
    names = []
    for index, token in enumerate(span.tokens):
        if token.token_type is keyword and span.word(index + 1) in operators:
            is_type = span.word(index - 1) == "::" or span.says(index + 1, "NOT", "NULL")
            if not is_type:
                names.append(index)
    return span.with_names_at(names)


def without_recurring(span: TokenSpan, context: Context) -> TokenSpan:
    """In a CTE `r` that is USING KEY, `recurring.r` is all of `r` so far."""
    if not any(span.says(index, "USING", "KEY") for index in range(span.size)):
        return span
    for index in reversed(range(span.size)):
        if span.says(index, "RECURRING", ".") and span.word(index - 1) in ("FROM", "JOIN", ","):
            span = span.replacing(index, index + 2)
    return span


def with_frequencies_kept(span: TokenSpan, context: Context) -> TokenSpan:
    """sqlglot drops the third argument of `percentile`, unless the call names its schema."""
    for index in reversed(range(span.size)):
        is_call = span.keyword(index) == "PERCENTILE" and span.word(index + 1) == "("
        if is_call and len(span.inside_brackets(index + 1).split()) == 3:
            span = span.inserting(index, (TokenType.VAR, "builtin"), DOT)
    return span


def with_foreign_keywords_as_names(span: TokenSpan, context: Context) -> TokenSpan:
    names = [index for index in range(span.size) if span.keyword(index) in _NAMES_IN_SQLITE]
    return span.with_names_at(names, TokenType.IDENTIFIER)


def with_defined_functions_as_plain_calls(span: TokenSpan, context: Context) -> TokenSpan:
    """A function that the project defines is no built-in, whatever sqlglot knows by that name."""
    functions = context.functions
    if functions is None or not functions.has_any:
        return span
    tokens = list(span.tokens)
    for index, token in enumerate(span.tokens[:-1]):
        if tokens[index + 1].token_type is not TokenType.L_PAREN or span.word(index - 1) == ".":
            continue
        name = token.text.lower()
        if not functions.knows(name):
            continue
        closing = span.after_brackets(index + 1) - 1
        arguments = span.part(index + 2, closing).split()
        if functions.takes_bare_call(name, len(arguments)):
            tokens[closing] = _with_comment(tokens[closing], "sqlglot.anonymous")
    return span._replace(tokens=tokens)


def _with_comment(token: Token, comment: str) -> Token:
    return Token(token.token_type, token.text, token.line, token.col, token.start, token.end, [comment])


def with_json_arrows(span: TokenSpan, context: Context) -> TokenSpan:
    """To sqlglot, `f(doc -> 'key')` always has a lambda. A `+` before `doc` prevents that, and is dropped."""
    if context.dialect.arrow_means == "lambda":
        return span
    marked: list[Token] = []
    openings: list[int] = []
    for index, token in enumerate(span.tokens):
        if openings and _starts_json_argument(span, index, openings[-1], context.dialect):
            marked.append(Token(TokenType.PLUS, "+", token.line, token.col, token.start, token.end))
        marked.append(token)
        if token.token_type is TokenType.L_PAREN:
            openings.append(index)
        elif token.token_type is TokenType.R_PAREN and openings:
            openings.pop()
    return span._replace(tokens=marked)


def _starts_json_argument(span: TokenSpan, start: int, opening: int, dialect: Dialect) -> bool:
    """Whether an argument starts here with `name ->` or `(name) ->`, and yet is no lambda."""
    if span.word(start - 1) not in ("(", ","):
        return False
    is_bracketed = span.word(start) == "(" and span.word(start + 2) == ")"
    arrow = start + 3 if is_bracketed else start + 1
    if span.word(arrow) != "->":
        return False
    if dialect.arrow_means == "json":
        return True
    has_key = span.type_at(arrow + 1) in (TokenType.STRING, TokenType.NUMBER)
    if span.word(opening - 1) in _TAKING_LAMBDAS:
        # The first argument is the list, unless that stands before a dot: `items.apply(x -> 1 + x)`.
        is_the_list = start == opening + 1 and span.word(opening - 2) != "."
        return has_key and is_the_list
    return has_key or dialect.arrow_means == "by function"


REWRITES = (
    Rewrite(with_names_after_dots, example="SELECT w.current_date AS v FROM w"),
    Rewrite(with_interval_as_operand, contains="interval", example="SELECT interval * 2 AS v FROM w"),
    Rewrite(
        with_interval_as_summand,
        dialects=words("duckdb oracle postgres redshift snowflake sqlite tsql"),
        contains="interval",
        example="SELECT interval - 2 AS v FROM w",
    ),
    Rewrite(
        without_recurring,
        dialects={"duckdb"},
        contains="recurring",
        example="WITH RECURSIVE r (k, v) USING KEY (k) AS "
        "(SELECT a, b FROM t UNION SELECT k, v + 1 FROM recurring.r) SELECT v FROM r",
    ),
    Rewrite(
        with_frequencies_kept,
        dialects={"spark"},
        contains="percentile",
        example="SELECT percentile(a, 0.5, b) AS v FROM t",
    ),
    Rewrite(with_foreign_keywords_as_names, dialects={"sqlite"}, example="SELECT any AS v FROM w"),
    Rewrite(
        with_defined_functions_as_plain_calls,
        example="CREATE MACRO levenshtein(p, q) AS (SELECT max(d) FROM u); "
        "SELECT levenshtein(a, b) AS v FROM t",
    ),
    Rewrite(with_json_arrows, contains="->", example="SELECT upper(doc -> 'key') AS v FROM n"),
)
