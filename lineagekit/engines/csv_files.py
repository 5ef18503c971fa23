"""CSV as people save it: finding the separator and the header, and giving each column its type."""

import codecs
import csv
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from io import StringIO
from pathlib import Path
from typing import NamedTuple

import polars as pl

from lineagekit.engines.binding import find_column
from lineagekit.engines.csv_types import read_columns
from lineagekit.engines.polars_engine import PolarsEngine
from lineagekit.engines.terms import RuleError
from lineagekit.model.files import MEGABYTE
from lineagekit.model.types import ANY, DataType

_SEPARATORS = ",;\t|"
_RECORDS_SEEN = 200


class _Record(NamedTuple):
    cells: list[str]
    lines_before: int

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


class _Layout(NamedTuple):
    separator: str
    header: _Record
    fit: tuple[bool, int, int]
    """How well the separator divides the file: the greater, the better."""


def open_csv(files: Sequence[Path], types: Mapping[str, DataType]) -> PolarsEngine:
    scans = [_scan(file, types) for file in files]
    text = pl.concat([frame for frame, _ in scans], how="diagonal")
    names = text.collect_schema().names()
    text, readings = read_columns(text, {name: types.get(name, ANY) for name in names}, scans[0][1])
    texts = {name: f"\x1ftext of {name}" for name, reading in readings.items() if reading.converted}
    frame = text.select(
        *(reading.values.alias(name) for name, reading in readings.items()),
        *(pl.nth(names.index(name)).alias(hidden) for name, hidden in texts.items()),
    )
    return PolarsEngine(
        frame,
        texts=texts,
        notes={name: reading.note for name, reading in readings.items() if reading.note},
        ambiguous=frozenset(name for name, reading in readings.items() if reading.ambiguous),
    )


def _scan(file: Path, types: Mapping[str, DataType]) -> tuple[pl.LazyFrame, str]:
    """The file's columns as text, without its empty rows, and its separator."""
    start = csv_opening(file)
    separator, header, _ = csv_layout(start)
    frame = pl.scan_csv(
        file,
        glob=False,
        has_header=False,
        separator=separator,
        skip_lines=header.lines_before,
        eol_char="\n" if "\n" in start or "\r" not in start else "\r",
        schema={f"column_{position + 1}": pl.String for position in range(len(header.cells))},
    ).slice(1)
    blank = pl.all_horizontal(pl.all().fill_null("").str.strip_chars() == "")
    if len(header.cells) == 1:
        # A lone `""` is how programs write a null, so that it is not taken for an empty row.
        blank &= pl.first().ne_missing("")
    named = [pl.nth(position).alias(name) for position, name in _names(header.cells, types).items()]
    if len(header.cells) > 1 and all(cell.startswith(" ") for cell in header.cells[1:]):
        # Typed by hand as `a, b`: the space belongs to the separator.
        named = [each.str.strip_prefix(" ") for each in named]
    return frame.filter(~blank).select(pl.when(each != "").then(each) for each in named), separator


def csv_opening(file: Path) -> str:
    with file.open("rb") as stream:
        start = stream.read(MEGABYTE)
    try:
        text = codecs.getincrementaldecoder("utf-8-sig")().decode(start)
    except UnicodeDecodeError as error:
        line = start.count(b"\n", 0, error.start) + 1
        raise RuleError(f"It is not UTF-8 text (see line {line}). Save it as UTF-8.") from error
    if "\0" in text.partition("\n")[0]:
        raise RuleError("It is not UTF-8 text. Save it as UTF-8.")
    return text


def csv_records(text: str, separator: str) -> Iterator[_Record]:
    reader = csv.reader(StringIO(text, newline=""), delimiter=separator)
    lines_before = 0
    try:
        for cells, _ in zip(reader, range(_RECORDS_SEEN), strict=False):
            yield _Record(cells, lines_before)
            lines_before = reader.line_num
    except csv.Error:
        # Python's reader stops at a very long field. The records before it are enough.
        return


def csv_layout(text: str) -> _Layout:
    declared = re.match(r'"?sep=(.)"?\r?\n', text, re.IGNORECASE)
    layouts = []
    for separator in declared[1] if declared else _SEPARATORS:
        records = [record for record in csv_records(text, separator) if record.filled][bool(declared) :]
        if records:
            layouts.append(_find_header(records, separator))
    if not layouts:
        raise RuleError("It is empty. A CSV file needs a header that names its columns.")
    return max(layouts, key=lambda layout: layout.fit)


def _find_header(records: list[_Record], separator: str) -> _Layout:
    """The header is the first record as wide as most are. A title is narrower, or padded with empty cells."""
    widths = Counter(len(record.cells) for record in records)
    width = max(widths, key=lambda width: (widths[width], width))
    fullest = max(record.filled for record in records if len(record.cells) == width)
    wide = [record for record in records if len(record.cells) >= width or record.filled >= max(fullest, 2)]
    header = next(record for record in wide if record.filled >= min(fullest, max(2, fullest // 2 + 1)))
    names_it = not all(re.fullmatch(r"[\d\s.,+-]+", cell) for cell in header.cells) or header is records[0]
    return _Layout(separator, header, (width > 1 and names_it, widths[width] * names_it, width))


def _names(cells: list[str], types: Mapping[str, DataType]) -> dict[int, str]:
    """The name of each column by position, spelt as the caller spells it."""
    written = [cell.strip() for cell in cells]
    while not written[-1]:
        written.pop()
    names = [name or f"column_{position + 1}" for position, name in enumerate(written)]
    if twins := [name for name, times in Counter(names).items() if times > 1]:
        # In a file with no header these names are values, so they are not quoted.
        first, second, *_ = (position for position, name in enumerate(names, 1) if name == twins[0])
        raise RuleError(f"Columns {first} and {second} of its header have the same name. Rename one of them.")
    respelt = {find_column(wanted, names): wanted for wanted in types if wanted not in names}
    return {
        position: name if name in types else respelt.get(name, name) for position, name in enumerate(names)
    }
