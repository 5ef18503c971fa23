"""Where CREATE, ALTER or DROP names its table."""

from typing import NamedTuple

from lineagekit.model.wording import words
from lineagekit.sql.parse.tokens import TokenSpan

TEMPORARY_WORDS = words("TEMP TEMPORARY VOLATILE")
LONGEST_PREAMBLE = 16
"""How many tokens, such as `OR REPLACE DEFINER = ...`, may come before the kind of what is created."""


class Header(NamedTuple):
    """Two indexes of tokens. Both are the statement's size if it is not about a table or a view."""

    kind: int
    """That of the word TABLE or VIEW."""
    name: int


def created_at(span: TokenSpan) -> Header:
    for kind in range(1, min(span.size, LONGEST_PREAMBLE)):
        if span.word(kind) in ("TABLE", "VIEW"):
            name = kind + 1
            while span.word(name) in ("IF", "NOT", "EXISTS", "ONLY"):
                name += 1
            return Header(kind, name)
        if span.word(kind) in ("ON", "AS", "FOR", "("):
            break
    return Header(span.size, span.size)


def modifiers(span: TokenSpan) -> set[str]:
    """The words before TABLE or VIEW, such as GLOBAL and TEMPORARY."""
    return {span.word(index) for index in range(created_at(span).kind)}
