"""Telling the JSON operator in `f(doc -> 'key')` from a lambda, which sqlglot always takes it for."""

from sqlglot import Token, TokenType

from lineagekit.model.wording import words
from lineagekit.sql.dialects import Dialect
from lineagekit.sql.parse.tokens import TokenSpan

_ONLY_JSON = words("postgres materialize risingwave mysql sqlite")
_ONLY_LAMBDAS = words("spark spark2 databricks hive trino presto athena snowflake clickhouse")
_TAKING_LAMBDAS = words(
    "APPLY ARRAY_APPLY LIST_APPLY TRANSFORM ARRAY_TRANSFORM LIST_TRANSFORM FILTER ARRAY_FILTER LIST_FILTER "
    "REDUCE ARRAY_REDUCE LIST_REDUCE ARRAY_MAP COLUMNS"
)


def with_json_arrows(span: TokenSpan, dialect: Dialect) -> list[Token]:
    """The tokens, with a `+` before each argument that only looks like a lambda. sqlglot drops that `+`."""
    tokens = span.tokens
    if not tokens or dialect.name in _ONLY_LAMBDAS or "->" not in span.text:
        return tokens
    marked: list[Token] = []
    openings: list[int] = []
    for place, token in enumerate(tokens):
        arrow = _arrow_of_parameter(span, place) if openings else None
        if arrow and _is_json(span, dialect, openings[-1], place, arrow):
            marked.append(Token(TokenType.PLUS, "+", token.line, token.col, token.start, token.end))
        marked.append(token)
        if token.token_type is TokenType.L_PAREN:
            openings.append(place)
        elif token.token_type is TokenType.R_PAREN and openings:
            openings.pop()
    return marked


def _arrow_of_parameter(span: TokenSpan, place: int) -> int | None:
    """Where the arrow is, if an argument starts here with `name ->` or `(name) ->`."""
    if span.word(place - 1) not in ("(", ","):
        return None
    arrow = place + (3 if span.word(place) == "(" and span.word(place + 2) == ")" else 1)
    return arrow if span.word(arrow) == "->" else None


def _is_json(span: TokenSpan, dialect: Dialect, opening: int, start: int, arrow: int) -> bool:
    if dialect.name in _ONLY_JSON:
        return True
    has_key = arrow + 1 < span.size and span.tokens[arrow + 1].token_type in (
        TokenType.STRING,
        TokenType.NUMBER,
    )
    if span.word(opening - 1) in _TAKING_LAMBDAS:
        # The first argument is the list, unless that stands before a dot: `items.apply(x -> 1 + x)`.
        return has_key and start == opening + 1 and span.word(opening - 2) != "."
    return has_key or dialect.family == "duckdb"
