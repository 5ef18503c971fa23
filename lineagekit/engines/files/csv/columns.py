"""The types of a CSV file's columns for a schema, and a note wherever another type may have been meant.

A note shows the form of a value and never the value, which may be personal or secret.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

import polars as pl

from lineagekit.engines.files.csv.scans import CsvFile, records_below_header
from lineagekit.engines.files.csv.table import TextTable, read_table
from lineagekit.engines.files.csv.types import ParsedColumn, read_columns
from lineagekit.engines.polars.engine import collect
from lineagekit.model.types import ANY, STRING, DataType
from lineagekit.types.polars import from_polars_type

_NUMBER = r"[-+]?[0-9][0-9.,' \u00a0\u202f]*"
_WHOLE_NUMBER = "[-+]?[0-9]+(?:[.,]0+|(?:[.,][0-9]+)?e[+]?[0-9]+)"
_UNIT = (
    r"[$€£¥₹%‰]|°[CF]?|usd|eur|gbp|jpy|chf|[mk]?g|t|lbs?|oz|[mck]?m[23²³]?|in|ft|mi|m?l|m?s|sec|min|h|hrs?|"
    r"days?|years?|km/h|m/s|mph|[km]?wh?|[kmgt]b|pcs"
)
_UNIT_CELL = rf"(?i)^(?:{_UNIT}|[-–#]|\[[^\]]+\]|\([^0-9)][^)]*\))$"
_TOTAL_CELL = r"(?i)^(?:(?:grand |sub-?)?totals?|sum|summe|gesamt|totaal|totale|合計|合计|总计):?$"
_SHOWN_AS_IT_IS = re.compile(
    rf"#[A-Z/0]+[!?]$|[.,]0+$|(?<=\d)[eE](?=[-+]\d)|(?<![^\W\d_])(?i:{_UNIT})(?![^\W\d_])"
)
_LONGEST_FORM = 24
# Spreadsheets count days from 1900, so these are the years from 1990 to 2039.
_SERIAL_DAY = "(?:3[3-9]|4[0-9]|50)[0-9]{3}"
_SERIAL_DOUBT = "could be a spreadsheet's number for a date. If it is, save the column like 2024-01-31"
_CONTRACT = "give it that type in a contract"


class _Lookalike(NamedTuple):
    """Values of one type that people also write for another."""

    family: str
    pattern: str
    doubt: str
    others: str = ""
    """What the values that do not match `pattern` must be, for the doubt to stand."""


_LOOKALIKES = [
    _Lookalike(
        "float",
        _WHOLE_NUMBER,
        f"is a whole number, as all are. If they are integers, save them with no decimals, or {_CONTRACT}",
        "[-+]?[0-9]+",
    ),
    _Lookalike(
        "integer",
        "(?:19|20)[0-9]{2}(?:0[1-9]|1[0-2])(?:0[1-9]|[12][0-9]|3[01])",
        f"could be a date. If it is, save the column like 2024-01-31, or {_CONTRACT}",
    ),
    _Lookalike("integer", _SERIAL_DAY, _SERIAL_DOUBT),
    _Lookalike("float", f"{_SERIAL_DAY}(?:[.,][0-9]+)?", _SERIAL_DOUBT),
    _Lookalike(
        "string",
        rf"[-+]?(?:{_UNIT})\s?{_NUMBER}|{_NUMBER}(?:{_UNIT})|\({_NUMBER}\)",
        "is a number with a unit or in brackets. For a column of numbers, save them bare",
        _NUMBER,
    ),
    _Lookalike(
        "string",
        r"[0-9]{1,2}[-/. ](?:[0-9]{1,2}|[a-z]{3})[-/. ][0-9]{2}(?: .*)?",
        "could be a date whose year has two digits. If it is, save the column like 2024-01-31",
    ),
]


class CsvColumns(NamedTuple):
    types: dict[str, DataType]
    notes: list[str]


def csv_columns(
    files: Sequence[CsvFile], expected: Mapping[str, DataType], most_rows: int | None = None
) -> CsvColumns:
    """A column has its `expected` type if every value can be read as that."""
    return read_table(files, expected, lambda table: _columns(files, table, expected), most_rows)


def _columns(files: Sequence[CsvFile], table: TextTable, expected: Mapping[str, DataType]) -> CsvColumns:
    names = table.text.collect_schema().names()
    labels = _labels(len(names))
    unlabelled = (
        pl.when(~label).then(pl.nth(position)).alias(names[position]) for position, label in enumerate(labels)
    )
    wanted = {name: expected.get(name, ANY) for name in names}
    text, readings = read_columns(table.text.select(unlabelled), wanted, files[0].layout.dialect.separator)
    label_rows = _first_rows(table.text, labels)
    found = CsvColumns({}, [])
    for position, (name, reading) in enumerate(readings.items()):
        type_ = _type(text, reading, wanted[name], has_label=label_rows[position] is not None)
        written = table.written_names.get(name, name)
        found.types[written] = type_
        doubts = [(reading.row, reading.fault + _cure(reading))] if reading.row else []
        if wanted[name] == ANY:
            doubts = [*_lookalikes(text, position, reading, type_)][:1] or doubts
        if (row := label_rows[position]) and type_ != STRING:
            doubts.append((row, "is a unit or the label of a total, and is left out. Remove that row"))
        stored_as = "text" if type_ == STRING else type_
        for row, doubt in doubts:
            value = collect(table.text.select(pl.nth(position)).slice(row - 1, 1)).item()
            found.notes.append(
                f"`{written}` is stored as {stored_as}: the value like `{_form(value)}` at "
                f"{_place(files, row)} {doubt}."
            )
    return found


def _labels(width: int) -> list[pl.Expr]:
    """For each column, whether a cell is in a row of units below the header, or labels a row of totals."""
    cells = [pl.nth(position).fill_null("").str.strip_chars() for position in range(width)]
    are_totals = [cell.str.contains(_TOTAL_CELL) for cell in cells]
    is_summary = pl.all_horizontal(
        is_total | cell.str.contains(f"^(?:{_NUMBER})?$")
        for cell, is_total in zip(cells, are_totals, strict=True)
    )
    holds_units = pl.all_horizontal((cell == "") | cell.str.contains(_UNIT_CELL) for cell in cells)
    is_first = pl.int_range(pl.len()) == 0
    return [
        (is_total & is_summary) | (is_first & holds_units & (cell != ""))
        for cell, is_total in zip(cells, are_totals, strict=True)
    ]


def _first_rows(text: pl.LazyFrame, tests: Sequence[pl.Expr]) -> tuple[int | None, ...]:
    """The number of the first row that passes each test."""
    firsts = ((test.arg_true().first() + 1).alias(str(position)) for position, test in enumerate(tests))
    return collect(text.select(firsts)).row(0)


def _type(text: pl.LazyFrame, reading: ParsedColumn, expected: DataType, *, has_label: bool) -> DataType:
    if reading.converted and (expected.bits or expected.precision):
        return expected
    type_ = from_polars_type(text.select(reading.values).collect_schema().dtypes()[0]) or ANY
    if type_.family != "null":
        return type_
    # A column that is empty so far shows no type, and must not replace one that is known.
    return STRING if has_label else ANY


def _cure(reading: ParsedColumn) -> str:
    return "" if reading.ambiguous else ". Correct it, or leave the cell empty"


def _lookalikes(
    text: pl.LazyFrame, position: int, reading: ParsedColumn, type_: DataType
) -> Iterator[tuple[int, str]]:
    """The first row of each doubt that holds for the whole column."""
    cell = pl.nth(position).str.strip_chars()
    for family, pattern, doubt, others in _LOOKALIKES:
        if family != type_.family:
            continue
        is_alike = cell.str.contains(f"(?i)^(?:{pattern})$")
        fits = is_alike | cell.str.contains(f"^(?:{others})$")
        if pattern == _WHOLE_NUMBER:
            # An exponent hides whether there is a fraction.
            fits &= reading.values == reading.values.floor()
        has_value = reading.values.is_not_null() & (cell != "")
        first, exception = _first_rows(text, [is_alike, has_value & ~fits])
        if first and not exception:
            yield first, doubt


def _form(value: str) -> str:
    """`$9999` for `$1450`, and `xxxxx 99` for `about 12`. Units and error codes are no data."""
    value = value.strip()
    if re.match(_TOTAL_CELL, value):
        return value
    masked = [
        "9"
        if character.isnumeric()
        else "x"
        if character.isalpha() or not character.isprintable()
        else character
        for character in value[:_LONGEST_FORM]
    ]
    for shown in _SHOWN_AS_IT_IS.finditer(value[:_LONGEST_FORM]):
        masked[shown.start() : shown.end()] = shown[0]
    return "".join(masked) + "…" * (len(value) > _LONGEST_FORM)


def _place(files: Sequence[CsvFile], row: int) -> str:
    """The line of a row, which counts neither titles nor empty lines."""
    records = (
        (file, record)
        for file in files
        for record in records_below_header(file)
        if record.filled or (record.cells == [""] and len(file.layout.header.cells) == 1)
    )
    file, record = next(islice(records, row - 1, None))
    line = f"line {record.lines_before + 1:,}"
    return f"{line} of {file.text.path.name}" if len(files) > 1 else line
