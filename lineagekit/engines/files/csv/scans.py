"""Polars scans of CSV files that account for every line."""

import csv
from collections.abc import Collection, Iterator, Sequence
from io import StringIO
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from lineagekit.engines.expr.nodes import RuleError
from lineagekit.engines.files.csv.layout import Layout, csv_layout
from lineagekit.engines.files.csv.records import Record, is_regular, long_cells, read_records
from lineagekit.engines.files.text import TextFile, pieces, text_files, utf8_copy

_ROWS_AT_ONCE = 1000


class CsvFile(NamedTuple):
    text: TextFile
    layout: Layout


def csv_files(paths: list[Path], expected: Collection[str] = ()) -> list[CsvFile]:
    return [CsvFile(file, csv_layout(file, expected)) for file in text_files(paths)]


def scan_rows(
    files: Sequence[CsvFile], *, line_by_line: bool, most_rows: int | None = None, **options: Any
) -> pl.LazyFrame:
    """The rows below the header that `files` share. `options` are those of `pl.scan_csv`.

    Python's reader, which is slower, takes the files that Polars would misread; with `line_by_line`, all.
    It stops after `most_rows` of each file.
    """
    options |= {"has_header": False, "separator": files[0].layout.dialect.separator}
    regular = [not line_by_line and _is_regular(file) for file in files]
    if all(regular) and all(file.text.is_plain_utf8 for file in files):
        return pl.concat(
            pl.scan_csv(
                file.text.path, glob=False, skip_lines=file.layout.header.lines_before, **options
            ).slice(1)
            for file in files
        )
    # One copy serves them all, because a process may hold only so many files open.
    with utf8_copy(_as_one_file(files, regular, most_rows)) as copy:
        return pl.scan_csv(copy, **options).slice(1)


def _is_regular(file: CsvFile) -> bool:
    with file.text.open() as text:
        return is_regular(text, file.layout.dialect.separator)


def _as_one_file(files: Sequence[CsvFile], regular: Sequence[bool], most_rows: int | None) -> Iterator[str]:
    separator = files[0].layout.dialect.separator
    yield _written([files[0].layout.header.cells], separator)
    for file, can_stay in zip(files, regular, strict=True):
        if can_stay:
            with file.text.open() as text:
                for _ in range(file.layout.header.last_line):
                    text.readline()
                yield from pieces(text)
            yield "\n"
        else:
            rows = (record.cells for record in islice(records_below_header(file), most_rows))
            while batch := list(islice(rows, _ROWS_AT_ONCE)):
                yield _written(batch, separator)


def _written(rows: list[list[str]], separator: str) -> str:
    text = StringIO(newline="")
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()


def records_below_header(file: CsvFile) -> Iterator[Record]:
    dialect, header, _, rows_end_in_separator = file.layout
    width = len(header.cells)
    with file.text.open() as text, long_cells():
        for cells, lines_before, last_line in read_records(text, dialect):
            if lines_before <= header.lines_before:
                continue
            if len(cells) > width and any(map(str.strip, cells[width:] if rows_end_in_separator else cells)):
                raise RuleError(
                    f"The row at line {lines_before + 1:,} has {len(cells):,} cells, and the header at line "
                    f"{header.last_line:,} has {width:,}. Put quotes around a cell that holds the separator."
                )
            yield Record(cells[:width], lines_before, last_line)
