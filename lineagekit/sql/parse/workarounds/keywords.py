"""Columns that are named like keywords, which SQLite allows wherever the keyword would make no sense."""

from sqlglot import TokenType

from lineagekit.model.wording import words
from lineagekit.sql.parse.tokens import TokenSpan
from lineagekit.sql.parse.workarounds.entries import Context, Rewrite

_MAY_BE_NAMES = words(
    "ASC ATTACH CROSS DESC DETACH FOR FULL GLOB IF INDEXED INNER LEFT LIKE MATCH NATURAL OUTER OVER "
    "RECURSIVE REGEXP RIGHT ROLLBACK WITH COLUMN EXCLUDE GRANT ILIKE INTERVAL OFFSET OVERLAPS QUALIFY RLIKE "
    "WINDOW XOR"
)
_BEFORE_A_NAME = words(
    "SELECT DISTINCT WHERE HAVING ON AND OR CASE WHEN THEN ELSE AS SET IS BETWEEN COLUMN "
    "( , . + - / % = == < > <= >= <> != || & |"
) | {"GROUP BY", "ORDER BY", "PARTITION BY"}
_AFTER_AS = words("( NOT MATERIALIZED")
_COMPARING = words("LIKE GLOB MATCH REGEXP NOT *")
"""A name follows these where they are operators."""


def with_keywords_as_columns(span: TokenSpan, context: Context) -> TokenSpan:
    names: set[int] = set()
    for index in range(1, span.size):
        word = span.word(index)
        if word in _MAY_BE_NAMES and _is_place_for_name(span, index, names) and not _is_keyword(span, index):
            names.add(index)
    return span.with_names_at(names, TokenType.IDENTIFIER) if names else span


def _is_place_for_name(span: TokenSpan, index: int, names: set[int]) -> bool:
    before = span.word(index - 1)
    if index - 1 in names:
        return False
    if before == "NOT":
        # After a value, it is the first word of an operator such as NOT LIKE.
        return _is_place_for_name(span, index - 1, names)
    return before in _BEFORE_A_NAME or before in _COMPARING


def _is_keyword(span: TokenSpan, index: int) -> bool:
    """Whether what follows makes it a call, the start of a query, or a part of `COLUMN IF EXISTS`."""
    word, after = span.word(index), span.word(index + 1)
    if word == "ROLLBACK" and span.word(index - 2) in ("INSERT", "UPDATE", "RAISE"):
        return True
    if word == "WITH":
        is_cte = after == "RECURSIVE" or (span.word(index + 2) == "AS" and span.word(index + 3) in _AFTER_AS)
        has_list = span.word(index + 2) == "(" and span.says(span.after_brackets(index + 2), "AS", "(")
        return is_cte or has_list
    if word == "INTERVAL" and span.type_at(index + 1) in (TokenType.STRING, TokenType.NUMBER):
        return True
    is_call = after == "(" and span.word(index - 1) not in (".", "AS")
    return is_call or (word == "IF" and span.word(index - 1) == "COLUMN" and after in ("NOT", "EXISTS"))


REWRITES = (Rewrite(with_keywords_as_columns, dialects={"sqlite"}, example="SELECT cross AS v FROM w"),)
