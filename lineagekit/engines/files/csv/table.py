"""CSV files as one table: naming each column, and giving it its type."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple, TypeVar

import polars as pl

from lineagekit.engines.expr.nodes import RuleError
from lineagekit.engines.expr.typecheck import find_column
from lineagekit.engines.files.csv.scans import CsvFile, scan_rows
from lineagekit.engines.files.csv.types import read_columns
from lineagekit.engines.polars.engine import PolarsEngine, collect
from lineagekit.model.types import ANY, DataType

_T = TypeVar("_T")
_Scan = Callable[..., pl.LazyFrame]


class TextTable(NamedTuple):
    text: pl.LazyFrame
    written_names: dict[str, str]
    """The header's spelling of each column that goes by the caller's."""


def open_csv(files: Sequence[CsvFile], types: Mapping[str, DataType]) -> PolarsEngine:
    return read_table(files, types, lambda table: _typed(table, types, files[0].layout.dialect.separator))


def read_table(
    files: Sequence[CsvFile],
    names: Collection[str],
    read: Callable[[TextTable], _T],
    most_rows: int | None = None,
) -> _T:
    """What `read` makes of the files' text, whose columns are spelt as in `names`."""
    if most_rows is None:
        try:
            return read(_text_table(files, names, partial(scan_rows, line_by_line=False)))
        except RuleError as error:
            if not isinstance(error.__cause__, pl.exceptions.PolarsError):
                raise
    # Polars refuses a row with too many cells, even empty ones, and does not say where it is.
    return read(_text_table(files, names, partial(scan_rows, line_by_line=True, most_rows=most_rows)))


def _text_table(files: Sequence[CsvFile], names: Collection[str], scan: _Scan) -> TextTable:
    frames = []
    written_names: dict[str, str] = {}
    for _, alike in groupby(files, lambda file: (file.layout.dialect, file.layout.header.cells)):
        frame = _scan(list(alike), scan)
        respelt = _respelt(frame.collect_schema().names(), names)
        frames.append(frame.rename(respelt))
        written_names |= {name: written for written, name in respelt.items()}
    return TextTable(pl.concat(frames, how="diagonal"), written_names)


def _typed(table: TextTable, types: Mapping[str, DataType], separator: str) -> PolarsEngine:
    text, written_names = table
    names = text.collect_schema().names()
    expected = {name: types.get(name, ANY) for name in names}
    text, readings = read_columns(text, expected, separator)
    texts = {name: f"\x1ftext of {name}" for name, reading in readings.items() if reading.converted}
    frame = text.select(
        *(reading.values.alias(name) for name, reading in readings.items()),
        *(pl.nth(names.index(name)).alias(hidden) for name, hidden in texts.items()),
    )
    return PolarsEngine(
        frame,
        texts=texts,
        written_names=written_names,
        notes={name: reading.note for name, reading in readings.items() if reading.note},
        ambiguous=frozenset(name for name, reading in readings.items() if reading.ambiguous),
    )


def _scan(files: Sequence[CsvFile], scan: _Scan) -> pl.LazyFrame:
    """The columns of files with one header, as text, without their empty rows."""
    layout = files[0].layout
    header = [cell.strip() for cell in layout.header.cells]
    schema = {f"column_{position + 1}": pl.String for position in range(len(header))}
    frame = scan(files, schema=schema)
    blank = pl.all_horizontal(_is_blank(pl.all()))
    if len(header) == 1:
        # A lone `""` is how programs write a null, so that it is not taken for an empty row.
        blank &= pl.first().ne_missing("")
    frame = frame.filter(~blank)
    named = [pl.nth(position).alias(name) for position, name in enumerate(_names(header, frame))]
    if layout.dialect.is_spaced:
        named = [each.str.strip_chars_start(" ") for each in named]
    return frame.select(pl.when(each != "").then(each) for each in named)


def _is_blank(cell: pl.Expr) -> pl.Expr:
    return cell.fill_null("").str.strip_chars() == ""


def _names(header: list[str], rows: pl.LazyFrame) -> list[str]:
    """The name of each column. Those at the end that have neither a name nor a value are padding."""
    names = [name or f"column_{position + 1}" for position, name in enumerate(header)]
    if not header[-1]:
        are_empty = collect(rows.select(_is_blank(pl.all()).all())).row(0)
        while not header[len(names) - 1] and are_empty[len(names) - 1]:
            names.pop()
    if twins := [name for name, times in Counter(names).items() if times > 1]:
        # In a file with no header these names are values, so they are not quoted.
        first, second, *_ = (position for position, name in enumerate(names, 1) if name == twins[0])
        raise RuleError(f"Columns {first} and {second} of its header have the same name. Rename one of them.")
    return names


def _respelt(names: list[str], callers: Collection[str]) -> dict[str, str]:
    """The caller's spelling of each name that the header spells in another letter case."""
    found = {find_column(wanted, names): wanted for wanted in callers if wanted not in names}
    return {name: found[name] for name in names if name in found and name not in callers}
