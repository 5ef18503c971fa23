"""Finding the separator and the header of a CSV file from its first records."""

import re
from collections import Counter
from io import StringIO
from itertools import islice
from typing import NamedTuple

from lineagekit.engines.csv_records import Dialect, Record, long_cells, read_records
from lineagekit.engines.stored_names import is_a_header, is_a_value, names_values
from lineagekit.engines.terms import RuleError
from lineagekit.engines.text_files import TextFile, pieces
from lineagekit.model.pasting import FENCE, REMOVE_THE_FENCE

_SEPARATORS = ",;\t|"
_RECORDS_SEEN = 200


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


def csv_layout(file: TextFile) -> Layout:
    with file.open() as text, long_cells():
        opening = next(pieces(text), "")
        if opening.lstrip().startswith(FENCE):
            raise RuleError(REMOVE_THE_FENCE)
        declared = re.match(r'"?sep=(.)"?[\r\n]', opening, re.IGNORECASE)
        starts = [
            _start(opening, Dialect(separator), has_sep_line=bool(declared))
            for separator in (declared[1] if declared else _SEPARATORS)
        ]
        best = _best_division(starts)
        if _is_spaced(best.header):
            spaced = _start(opening, best.dialect._replace(is_spaced=True), has_sep_line=bool(declared))
            best = _best_division([spaced])
    names = best.header.cells
    are_padded = all(len(cells) > len(names) and not cells[-1].strip() for cells in best.below)
    return Layout(best.dialect, best.header, is_a_header(names, best.below), are_padded)


def _start(opening: str, dialect: Dialect, *, has_sep_line: bool) -> _Start:
    records: list[Record] = []
    found = read_records(StringIO(opening, newline=""), dialect)
    try:
        records.extend(islice((each for each in found if each.filled), has_sep_line, _RECORDS_SEEN))
    except RuleError as error:
        return _Start(dialect, records, error)
    return _Start(dialect, records)


def _best_division(starts: list[_Start]) -> _Division:
    divisions = [_divided(start.dialect, start.records) for start in starts if start.records]
    best = max(divisions, key=lambda division: division.fit, default=None)
    errors = [start.error for start in starts if start.error]
    # An open quote at the top stops the true separator, and leaves the others with one column.
    if errors and (best is None or (len(best.header.cells) == 1 and len(errors) < len(starts))):
        raise errors[0]
    if best is None:
        raise RuleError("It is empty. A CSV file needs a header that names its columns.")
    return best


def _divided(dialect: Dialect, records: list[Record]) -> _Division:
    widths = Counter(len(record.cells) for record in records)
    width = max(widths, key=lambda width: (widths[width], width))
    position = _header_position(records, width)
    header = records[position]
    names_it = position == 0 or not all(re.fullmatch(r"[\d\s.,+-]+", cell) for cell in header.cells)
    width = width if len(header.cells) > 1 else 1
    fit = width > 1 and names_it, widths[width] * names_it, width
    return _Division(dialect, header, [record.cells for record in records[position + 1 :]], fit)


def _header_position(records: list[Record], width: int) -> int:
    """The header is the first record as wide as most are. A title is narrower, or padded with empty cells."""
    fullest = max(record.filled for record in records if len(record.cells) == width)
    position = next(
        position
        for position, record in enumerate(records)
        if len(record.cells) >= width or record.filled >= max(fullest, 2)
        if record.filled >= min(fullest, max(2, fullest // 2 + 1))
    )
    above, below = records[:position], [record.cells for record in records[position + 1 :]]
    if not above or _is_a_title(above, records[position], below):
        return position
    # The header is above, and the rows are wider or fuller than it is.
    return next((position for position, record in enumerate(above) if not _is_a_caption(record)), 0)


def _is_a_title(above: list[Record], header: Record, below: list[list[str]]) -> bool:
    """Whether the records `above` can be left out without the loss of a row."""
    if any(record.filled > 1 and is_a_value(record.cells[0].strip()) for record in above):
        return False
    is_set_apart = header.lines_before > above[-1].last_line
    are_captions = all(map(_is_a_caption, above))
    if is_set_apart and are_captions:
        return True
    if not is_a_header(header.cells, below):
        return False
    if is_set_apart or names_values(header.cells, below):
        return True
    # Where all is words, `name` above `Smith, John` is the header of one column.
    return are_captions and not _is_spaced(header) and not any(is_a_value(c.strip()) for c in header.cells)


def _is_a_caption(record: Record) -> bool:
    return record.filled == 1 and bool(record.cells[0].strip())


def _is_spaced(header: Record) -> bool:
    return len(header.cells) > 1 and all(cell.startswith(" ") for cell in header.cells[1:])
