"""Mistakes that are plain whatever the dialect, so that a message may call them mistakes."""

import re
from collections.abc import Collection
from difflib import get_close_matches

from sqlglot import TokenType

from lineagekit.model.diagnostics import Doubt, Location
from lineagekit.model.wording import words
from lineagekit.sql import diagnostics
from lineagekit.sql.dialects import Dialect
from lineagekit.sql.parse.tokens import TokenSpan

VERBS = words("SELECT INSERT UPDATE DELETE MERGE CREATE ALTER DROP WITH TRUNCATE")
_CLAUSE_WORDS = words("SELECT FROM WHERE GROUP ORDER HAVING JOIN UNION VALUES INTO LIMIT DISTINCT")
_LEAST_LIKENESS = 0.75
_AFTER_A_LIST = words("FROM WHERE GROUP ORDER HAVING UNION )")
_SIGN_OF_STRAY_COMMA = re.compile(
    r",\s*(?:[,)]|--|/\*|$|(?i:FROM|WHERE|GROUP|ORDER|HAVING|UNION)\b)|(?i:SELECT)\s*,"
)


def misspelt(word: str, keywords: Collection[str]) -> str | None:
    """The keyword that `word` is one slip away from."""
    if word in keywords:
        return None
    alike = [keyword for keyword in sorted(keywords) if abs(len(keyword) - len(word)) <= 1]
    near = get_close_matches(word, alike, n=1, cutoff=_LEAST_LIKENESS)
    return near[0] if near else None


def plain_mistake(span: TokenSpan, dialect: Dialect, file: str | None) -> Doubt | None:
    if found := _misspelt_start(span) or _stray_bracket(span):
        cause, index = found
        return diagnostics.syntax_error(cause, span.text, dialect.name, Location(file, span.line_at(index)))
    return None


def unknown_start(span: TokenSpan, dialect: Dialect, at: Location) -> Doubt:
    """For words that sqlglot takes for an expression, where a statement should be."""
    cause = f"`{span.word(0)[:40] or 'This'}` starts no known statement."
    return plain_mistake(span, dialect, at.file) or diagnostics.not_parsed(cause, span.text, dialect.name, at)


def misspelt_kind(span: TokenSpan) -> str | None:
    """TABLE, for `CREATE TABEL t`."""
    kind = span.skip(1, "OR", "REPLACE")
    if span.word(0) not in ("CREATE", "ALTER") or span.type_at(kind) is not TokenType.VAR:
        return None
    return misspelt(span.word(kind), ("TABLE", "VIEW"))


def _misspelt_start(span: TokenSpan) -> tuple[str, int] | None:
    if span.type_at(0) is TokenType.VAR and (verb := misspelt(span.word(0), VERBS)):
        return f"`{span.word(0)}` does not start a statement. Did you mean `{verb}`?", 0
    if kind := misspelt_kind(span):
        return f"{span.word(0)} is followed by no known word. Did you mean `{kind}`?", 0
    return None


def _stray_bracket(span: TokenSpan) -> tuple[str, int] | None:
    openings = []
    for index, token in enumerate(span.tokens):
        if token.token_type is TokenType.L_PAREN:
            openings.append(index)
        elif token.token_type is TokenType.R_PAREN:
            if not openings:
                return "A bracket is closed that was never opened.", index
            openings.pop()
    return ("A bracket is never closed.", openings[-1]) if openings else None


def stray_comma(span: TokenSpan, dialect: Dialect) -> int | None:
    """The index of a comma with nothing before or after it. sqlglot passes over those."""
    if not _SIGN_OF_STRAY_COMMA.search(span.text):
        return None
    for index, token in enumerate(span.tokens):
        if token.token_type is TokenType.COMMA:
            is_last = index + 1 == span.size or span.keyword(index + 1).partition(" ")[0] in _AFTER_A_LIST
            is_first = span.word(index - 1) in (",", "SELECT") and not dialect.values_may_be_left_out
            if is_first or (is_last and not dialect.takes_trailing_commas):
                return index
    return None


def keyword_meant(span: TokenSpan, index: int) -> str | None:
    """A keyword that may be misspelt where a parser stopped, or just before, where it passed for an alias."""
    for near in (index, index - 1):
        if span.type_at(near) is TokenType.VAR and (keyword := misspelt(span.word(near), _CLAUSE_WORDS)):
            return keyword
    return None
