"""Variables such as `&day` and `$(db)` that get their text from outside the script."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from operator import attrgetter

from sqlglot import Token, TokenType

from lineagekit.model.wording import words
from lineagekit.sql.dialects import Dialect
from lineagekit.sql.parse.tokens import TokenSpan

_BEFORE_A_COUNT = words("LIMIT TOP FIRST NEXT")
_BEFORE_A_CONSTANT = _BEFORE_A_COUNT | words("= <> != < > <= >= LIKE BETWEEN DEFAULT :=")
_BEFORE_CONSTANTS = words("IN VALUES TOP")
_END = attrgetter("end")


def has_placeholders(span: TokenSpan, dialect: Dialect) -> bool:
    return next(_words_with_variables(span, dialect), None) is not None


def with_placeholders_settled(span: TokenSpan, dialect: Dialect) -> TokenSpan:
    """One that is compared with, or inserted, is a constant. One before a table's name is a schema's name.

    Any other could be a column, a table or a whole clause, and stays.
    """
    for start, end in reversed(list(_words_with_variables(span, dialect))):
        text = span.part(start, end).text
        if span.word(end) == ".":
            span = _as_one_token(span, start, end, TokenType.IDENTIFIER, text.removesuffix("."))
        elif _is_constant(span, start):
            is_count = span.word(start - 1) in _BEFORE_A_COUNT
            span = _as_one_token(span, start, end, TokenType.NUMBER if is_count else TokenType.STRING, text)
    return span


def _words_with_variables(span: TokenSpan, dialect: Dialect) -> Iterator[tuple[int, int]]:
    """The first token of each, and the one after its last."""
    if not dialect.client.variable or not span.tokens:
        return
    tokens, end = span.tokens, 0
    pattern = re.compile(rf"(?:{dialect.client.variable})\w*+")
    for found in pattern.finditer(span.source, tokens[0].start, tokens[-1].end + 1):
        start = bisect_left(tokens, found.start(), key=_END)
        is_in_comment = start == span.size or tokens[start].start > found.start()
        if is_in_comment or start < end or not span.word(start) or span.type_at(start) is TokenType.NUMBER:
            continue
        if start > end and span.touches_next(start - 1) and span.word(start - 1).isidentifier():
            start -= 1
        end = bisect_left(tokens, found.end() - 1, key=_END) + 1
        yield start, end


def _is_constant(span: TokenSpan, index: int) -> bool:
    if span.word(index - 1) in _BEFORE_A_CONSTANT:
        return span.word(index - 3) not in ("SELECT", ",")
    opening = span.enclosing_bracket(index)
    if opening is not None and span.word(opening - 1) in _BEFORE_CONSTANTS:
        return span.word(opening + 1) not in ("SELECT", "WITH")
    return span.word(index - 1) == "AND" and span.word(index - 3) == "BETWEEN"


def _as_one_token(span: TokenSpan, start: int, end: int, type_: TokenType, text: str) -> TokenSpan:
    first, last = span.tokens[start], span.tokens[end - 1]
    merged = Token(type_, text, last.line, last.col, first.start, last.end)
    return span._replace(tokens=[*span.tokens[:start], merged, *span.tokens[end:]])
