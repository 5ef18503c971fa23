"""Where CREATE, ALTER or DROP names its table."""

from lineagekit.sql.builtins import words
from lineagekit.sql.parse.tokens import Phrase

TEMPORARY_WORDS = words("TEMP TEMPORARY VOLATILE")


def created_at(phrase: Phrase) -> tuple[int, int]:
    """In CREATE, ALTER or DROP, the places of the word TABLE or VIEW and of the name; else the size twice."""
    for kind in range(1, min(phrase.size, 16)):
        if phrase.word(kind) in ("TABLE", "VIEW"):
            name = kind + 1
            while phrase.word(name) in ("IF", "NOT", "EXISTS", "ONLY"):
                name += 1
            return kind, name
        if phrase.word(kind) in ("ON", "AS", "FOR", "("):
            break
    return phrase.size, phrase.size


def is_temporary(phrase: Phrase, kind: int) -> bool:
    return any(phrase.word(place) in TEMPORARY_WORDS for place in range(kind))
