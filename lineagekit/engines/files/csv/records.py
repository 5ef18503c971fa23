"""The records of CSV text as Python's csv module reads them, and whether Polars would read the same."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, TextIO

import polars as pl

from lineagekit.engines.expr.nodes import RuleError
from lineagekit.engines.files.text import pieces
from lineagekit.model.io.files import MEGABYTE

# A quote that is never closed makes one cell of the rest of the file, so a cell needs a bound.
_LONGEST_CELL = 16 * MEGABYTE
_CTRL_Z = "\x1a"
_QUOTED = '"(?:[^"]|"")*+"'
_TEXT_AFTER_A_QUOTE = re.compile(rf"{_QUOTED}\s*\S")


class Dialect(NamedTuple):
    separator: str
    is_spaced: bool = False
    """Typed by hand as `a, b`: the space belongs to the separator."""


class Record(NamedTuple):
    cells: list[str]
    lines_before: int
    last_line: int

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


@contextmanager
def long_cells() -> Iterator[None]:
    """Python's reader stops at 128 kB, and its limit is one for the whole process."""
    before = csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    try:
        yield
    finally:
        csv.field_size_limit(before)


def read_records(lines: Iterable[str], dialect: Dialect) -> Iterator[Record]:
    """Every line is in a record. A quote that is left open raises `RuleError`, as it would swallow rows."""
    line = ""

    def remembered() -> Iterator[str]:
        nonlocal line
        for line in lines:
            # DOS ends a file with Ctrl-Z, which stays between files that are joined.
            line = line.strip(_CTRL_Z)
            yield line

    reader = csv.reader(
        remembered(), delimiter=dialect.separator, skipinitialspace=dialect.is_spaced, strict=True
    )
    while True:
        lines_before = reader.line_num
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            cells = _with_text_after_a_quote(line, dialect) if reader.line_num == lines_before + 1 else []
            if not cells:
                raise RuleError(
                    f"A quote opens a cell in the row at line {lines_before + 1:,} and does not close it. "
                    'Close it, and write a quote inside a quoted cell as "".'
                ) from None
        yield Record(cells, lines_before, reader.line_num)


def _with_text_after_a_quote(line: str, dialect: Dialect) -> list[str]:
    """The cells of a line such as `1,"Big" TV`, where the quotes are text; none if a quote is left open."""
    ended = line.rstrip("\r\n") + "\n"
    try:
        [cells] = csv.reader([ended], delimiter=dialect.separator, skipinitialspace=dialect.is_spaced)
    except csv.Error:
        return []
    # In `1,"TV,"new"`, the quote that opens the last cell would close the one before it.
    swallows = cells[-1].endswith("\n") or any(dialect.separator in cell and '"' in cell for cell in cells)
    if swallows:
        return []
    written = _written_cells(ended[:-1], dialect)
    return [
        text if _TEXT_AFTER_A_QUOTE.match(text) else cell for cell, text in zip(cells, written, strict=True)
    ]


def _written_cells(line: str, dialect: Dialect) -> list[str]:
    """The text of each cell with its quotes, which Python's reader takes out."""
    mark = re.escape(dialect.separator)
    spaces = " *" if dialect.is_spaced else ""
    return re.findall(f"{spaces}((?:{_QUOTED})?[^{mark}]*){mark}", line + dialect.separator)


def is_regular(text: TextIO, separator: str) -> bool:
    """Whether quotes only enclose cells, and lines end in LF or CRLF. Polars loses rows of other text."""
    mark = f"\\x{{{ord(separator):x}}}"
    cell = f'(?:"(?:[^"\\r]|""|\\r\\n)*"|[^"\\r\\n{mark}]*)'
    cells = f"\\A(?:{cell}(?:{mark}|\\r?\\n))*{cell}\\z"
    open_quote = ""
    for piece in pieces(text):
        if _CTRL_Z in piece:
            return False
        if '"' in piece or "\r" in piece:
            # A cell that goes on in the next piece is closed here, and opened again there.
            continued = open_quote + piece
            open_quote = '"' * (continued.count('"') % 2)
            # Polars' patterns are several times as fast as Python's.
            if not pl.Series([continued + open_quote]).str.contains(cells).item():
                return False
    return not open_quote
