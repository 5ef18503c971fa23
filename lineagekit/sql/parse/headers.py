"""Where CREATE, ALTER or DROP names its table."""

from lineagekit.model.wording import words
from lineagekit.sql.parse.tokens import TokenSpan

TEMPORARY_WORDS = words("TEMP TEMPORARY VOLATILE")


def created_at(span: TokenSpan) -> tuple[int, int]:
    """In CREATE, ALTER or DROP, the places of the word TABLE or VIEW and of the name; else the size twice."""
    for kind in range(1, min(span.size, 16)):
        if span.word(kind) in ("TABLE", "VIEW"):
            name = kind + 1
            while span.word(name) in ("IF", "NOT", "EXISTS", "ONLY"):
                name += 1
            return kind, name
        if span.word(kind) in ("ON", "AS", "FOR", "("):
            break
    return span.size, span.size


def is_temporary(span: TokenSpan, kind: int) -> bool:
    return any(span.word(place) in TEMPORARY_WORDS for place in range(kind))
