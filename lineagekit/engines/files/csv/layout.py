"""Finding the separator and the header of a CSV file from its first records."""

import re
from collections import Counter
from collections.abc import Collection
from io import StringIO
from itertools import islice
from typing import NamedTuple

from lineagekit.engines.expr.nodes import RuleError
from lineagekit.engines.files.csv.records import Dialect, Record, long_cells, read_records
from lineagekit.engines.files.headers import (
    is_a_header,
    is_a_value,
    names_values,
    titles_words,
)
from lineagekit.engines.files.text import TextFile, pieces
from lineagekit.model.io.pasting import FENCE, REMOVE_THE_FENCE

_SEPARATORS = ",;\t|"
_RECORDS_SEEN = 200
_EMPTY = "It is empty. A CSV file needs a header that names its columns."


class Layout(NamedTuple):
    dialect: Dialect
    header: Record
    has_names: bool
    """False if the header looks like the rows below it."""
    rows_end_in_separator: bool
    """Some programs end every row with the separator, but not the header."""


class _Start(NamedTuple):
    dialect: Dialect
    records: list[Record]
    error: RuleError | None = None
    """What ended them early. It need be no fault: the separator may be wrong, or the text cut in a cell."""


class _Division(NamedTuple):
    """The start of a file, as one dialect divides it."""

    dialect: Dialect
    header: Record
    below: list[list[str]]
    fit: tuple[bool, int, int]
    """The greater, the better."""
    is_in_doubt: bool
    """Whether the header could as well be a row, with the true header above it."""


def csv_layout(file: TextFile, expected: Collection[str]) -> Layout:
    """The `expected` column names tell a title from a header where the file does not."""
    with file.open() as text, long_cells():
        opening = next(pieces(text), "")
        if opening.lstrip().startswith(FENCE):
            raise RuleError(REMOVE_THE_FENCE)
        declared = re.match(r'"?sep=(.)"?[\r\n]', opening, re.IGNORECASE)
        starts = [
            _start(opening, Dialect(separator), has_sep_line=bool(declared))
            for separator in (declared[1] if declared else _SEPARATORS)
        ]
        best = _best_division(starts, expected)
        if _is_spaced(best.header):
            spaced = _start(opening, best.dialect._replace(is_spaced=True), has_sep_line=bool(declared))
            best = _best_division([spaced], expected)
    if best.is_in_doubt:
        line = best.header.lines_before + 1
        raise RuleError(
            f"Line {line:,} could be the header below a title, or a row below the header. "
            "If it is the header, put an empty line above it. If it is a row, name every column in the "
            "header, and put quotes around a cell that holds a separator."
        )
    names = best.header.cells
    are_padded = all(len(cells) > len(names) and not cells[-1].strip() for cells in best.below)
    return Layout(best.dialect, best.header, is_a_header(names, best.below), are_padded)


def stated_layout(file: TextFile, separator: str) -> Layout:
    """For a file whose separator is known, and whose first record is its header whatever it holds."""
    if len(separator.encode()) != 1:
        raise RuleError("Its separator must be one ASCII character.")
    with file.open() as text, long_cells():
        header = next((record for record in read_records(text, Dialect(separator)) if record.cells), None)
    if header is None:
        raise RuleError(_EMPTY)
    return Layout(Dialect(separator), header, has_names=True, rows_end_in_separator=False)


def _start(opening: str, dialect: Dialect, *, has_sep_line: bool) -> _Start:
    records: list[Record] = []
    found = read_records(StringIO(opening, newline=""), dialect)
    try:
        records.extend(islice((each for each in found if each.filled), has_sep_line, _RECORDS_SEEN))
    except RuleError as error:
        return _Start(dialect, records, error)
    return _Start(dialect, records)


def _best_division(starts: list[_Start], expected: Collection[str]) -> _Division:
    divisions = [_divided(start.dialect, start.records, expected) for start in starts if start.records]
    best = max(divisions, key=lambda division: division.fit, default=None)
    errors = [start.error for start in starts if start.error]
    # An open quote at the top stops the true separator, and leaves the others with one column.
    if errors and (best is None or (len(best.header.cells) == 1 and len(errors) < len(starts))):
        raise errors[0]
    if best is None:
        raise RuleError(_EMPTY)
    return best


def _divided(dialect: Dialect, records: list[Record], expected: Collection[str]) -> _Division:
    widths = Counter(len(record.cells) for record in records)
    width = max(widths, key=lambda width: (widths[width], width))
    position, is_in_doubt = _header_position(records, width, expected)
    header = records[position]
    names_it = position == 0 or not all(re.fullmatch(r"[\d\s.,+-]+", cell) for cell in header.cells)
    width = width if len(header.cells) > 1 else 1
    fit = width > 1 and names_it, widths[width] * names_it, width
    return _Division(dialect, header, [record.cells for record in records[position + 1 :]], fit, is_in_doubt)


def _header_position(records: list[Record], width: int, expected: Collection[str]) -> tuple[int, bool]:
    """Where the header is, and whether that is in doubt.

    It is the first record as wide as most are. A title is narrower, or padded with empty cells.
    """
    fullest = max(record.filled for record in records if len(record.cells) == width)
    position = next(
        position
        for position, record in enumerate(records)
        if len(record.cells) >= width or record.filled >= max(fullest, 2)
        if record.filled >= min(fullest, max(2, fullest // 2 + 1))
    )
    if _could_be_a_padded_title(records[position:]):
        position += 1
    above, header = records[:position], records[position]
    below = [record.cells for record in records[position + 1 :]]
    if not above or _is_a_title(above, header, below):
        return position, False
    could_be_a_title = not _holds_a_row(above)
    if could_be_a_title and (named := _naming_most([*above, header], expected)) is not None:
        return named, False
    if all(_is_a_caption(record) or _is_padded(record) for record in above) and _could_be_names(
        header, below
    ):
        is_plain_title = _is_a_caption(above[-1]) and titles_words(
            above[-1].cells[0].strip(), header.cells, below
        )
        return position, not is_plain_title
    # The header is above, and the rows are wider or fuller than it is.
    return next((position for position, record in enumerate(above) if not _is_a_caption(record)), 0), False


def _could_be_a_padded_title(records: list[Record]) -> bool:
    """As `orders,january,` is above `name,city,land`, though it fills most of its cells."""
    if len(records) < 2 or not _is_padded(records[0]):
        return False
    first, second, *rest = records
    is_fuller = first.filled < second.filled <= len(first.cells)
    return is_fuller and _could_be_names(second, [record.cells for record in rest])


def _is_a_title(above: list[Record], header: Record, below: list[list[str]]) -> bool:
    """Whether the file itself shows that the records `above` can be left out without the loss of a row."""
    if _holds_a_row(above):
        return False
    is_set_apart = header.lines_before > above[-1].last_line
    if is_set_apart and all(map(_is_a_caption, above)):
        return True
    return is_a_header(header.cells, below) and (is_set_apart or names_values(header.cells, below))


def _holds_a_row(records: list[Record]) -> bool:
    return any(record.filled > 1 and is_a_value(record.cells[0].strip()) for record in records)


def _naming_most(records: list[Record], expected: Collection[str]) -> int | None:
    """The position of the one record that holds the most `expected` names, if there is one."""
    wanted = {name.casefold() for name in expected}
    counts = [len(wanted & {cell.strip().casefold() for cell in record.cells}) for record in records]
    most = max(counts)
    return counts.index(most) if counts.count(most) == 1 else None


def _could_be_names(record: Record, below: list[list[str]]) -> bool:
    if any(is_a_value(cell.strip()) for cell in record.cells):
        return False
    return is_a_header(record.cells, below)


def _is_a_caption(record: Record) -> bool:
    return record.filled == 1 and bool(record.cells[0].strip())


def _is_padded(record: Record) -> bool:
    return bool(record.cells[0].strip()) and not record.cells[-1].strip()


def _is_spaced(header: Record) -> bool:
    return len(header.cells) > 1 and all(cell.startswith(" ") for cell in header.cells[1:])
