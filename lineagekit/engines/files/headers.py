"""Telling names from values where a file does not say: in a CSV file's first row, and in JSON's keys."""

import re
from collections.abc import Iterable, Sequence

_NUMBER = re.compile(r"[-+(]?[$€£]?\d[\d\s.,']*(e[-+]?\d+)?[%)]?|[-+]?\.\d+", re.IGNORECASE)
_DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}([ T]\d.*)?")
_IDENTIFIER = re.compile(
    r"\S+@\S+\.\w+|\w+://\S+|[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12,}", re.IGNORECASE
)
_YEAR = re.compile(r"(19|20)\d\d")
_PLAIN_NAME = re.compile(r"[a-z][a-z0-9_]*")
_TRUTHS = ("true", "false")
_NO_VALUE = ("na", "n/a", "nan", "none", "null", "unknown")


def is_a_header(first: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """False where a cell of the `first` row is of a kind with those below it, or can only be a value."""
    columns = _columns(first, rows)
    years = [cell for cell, _ in columns if _YEAR.fullmatch(cell)]
    if len(years) > 1 and sorted(set(years)) in (years, years[::-1]):
        # A column for each year, unless the cells below are years too.
        columns = [
            (cell, below)
            for cell, below in columns
            if cell not in years or (below and all(map(_YEAR.fullmatch, below)))
        ]
    like_its_column = [cell for cell, below in columns if _is_one_of(cell, below)]
    if any(map(is_a_value, like_its_column)):
        return False
    # A word that comes again below, as `type` may under `type`, is outweighed by a word above numbers.
    return not like_its_column or any(_names_values(cell, below) for cell, below in columns)


def names_values(first: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """Whether the `first` row has a word above a column of numbers, dates or the like."""
    return any(_names_values(cell, below) for cell, below in _columns(first, rows))


def titles_words(caption: str, first: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """Whether only the `first` row is written as names are: `Orders`, then `name,city`, then `Ann,Rome`."""
    columns = _columns(first, rows)
    if _PLAIN_NAME.fullmatch(caption) or not all(_PLAIN_NAME.fullmatch(cell) for cell, _ in columns):
        return False
    return any(below and not any(value[0].islower() for value in below) for _, below in columns)


def _columns(first: Sequence[str], rows: Sequence[Sequence[str]]) -> list[tuple[str, list[str]]]:
    # Files that were joined end to end repeat their header.
    others = [[cell.strip() for cell in row] for row in rows if row != first]
    return [
        (cell.strip(), [row[position] for row in others if position < len(row) and row[position]])
        for position, cell in enumerate(first)
        if cell.strip()
    ]


def are_values(keys: Iterable[str]) -> bool:
    """Whether an object's keys are data, as in `{"ann@example.com": 3}`."""
    names = list(keys)
    return any(map(_IDENTIFIER.fullmatch, names)) or (bool(names) and all(map(is_a_value, names)))


def is_a_value(text: str) -> bool:
    return text.lower() in _TRUTHS or any(
        pattern.fullmatch(text) for pattern in (_NUMBER, _DATE, _IDENTIFIER)
    )


def _names_values(cell: str, column: list[str]) -> bool:
    is_a_word = cell[0].isalpha() and cell.lower() not in _NO_VALUE
    return is_a_word and bool(column) and all(map(is_a_value, column))


def _is_one_of(cell: str, column: list[str]) -> bool:
    if _IDENTIFIER.fullmatch(cell) or cell in column:
        return True
    if not column:
        return is_a_value(cell)
    return sum(_shape(other) == _shape(cell) for other in column) * 2 >= len(column)


def _shape(cell: str) -> str:
    """What the values of a column share: `C-104` and `C-7` are both `C-9`."""
    if cell.lower() in _TRUTHS:
        return _TRUTHS[0]
    return "9" if _NUMBER.fullmatch(cell) and not _DATE.fullmatch(cell) else re.sub(r"\d+", "9", cell)
