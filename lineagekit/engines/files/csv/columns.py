"""The types of a CSV file's columns for a schema, and a note wherever another type may have been meant.

A note shows the form of a value and never the value, which may be personal or secret.
"""

import re
from collections.abc import Mapping, Sequence
from itertools import islice
from operator import or_
from typing import Any, NamedTuple

import polars as pl

from lineagekit.engines.files.csv.scans import CsvFile, records_below_header
from lineagekit.engines.files.csv.table import TextTable, read_table
from lineagekit.engines.files.csv.types import ParsedColumn, read_columns
from lineagekit.engines.polars.engine import collect
from lineagekit.model.types import ANY, STRING, DataType
from lineagekit.types.polars import from_polars_type

_ROW = "\x1frow"
_ROWS_SEEN = 1000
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
_LABEL = "is a unit or the label of a total, and is left out. Remove that row"
_CONTRACT = "give it that type in a contract"

_Doubt = tuple[int, str]
"""A row, and a clause on its value."""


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
    labels = _label_rows(table.text, len(names))
    wanted = {name: expected.get(name, ANY) for name in names}
    separator = files[0].layout.dialect.separator
    text, readings = read_columns(_without_labels(table.text, labels), wanted, separator)
    read = text.select(reading.values.alias(name) for name, reading in readings.items()).collect_schema()
    types = {
        name: _type(read[name], readings[name], wanted[name], has_label=bool(rows))
        for name, rows in zip(names, labels, strict=True)
    }
    lookalikes = _lookalikes(text, readings, {name: types[name] for name in names if wanted[name] == ANY})
    found = CsvColumns({table.written_names.get(name, name): types[name] for name in names}, [])
    for position, (name, (written, type_)) in enumerate(zip(names, found.types.items(), strict=True)):
        doubts = [lookalikes.get(name) or _fault(readings[name])]
        if labels[position] and type_ != STRING:
            doubts.append((labels[position][0], _LABEL))
        for row, doubt in filter(None, doubts):
            value = collect(table.text.select(pl.nth(position)).slice(row - 1, 1)).item()
            found.notes.append(
                f"`{written}` is stored as {'text' if type_ == STRING else type_}: "
                f"the value like `{_form(value)}` at {_place(files, row)} {doubt}."
            )
    return found


def _label_rows(text: pl.LazyFrame, width: int) -> list[list[int]]:
    """For each column, the rows in which it holds a unit below the header, or the label of a total."""
    cells = [pl.nth(position + 1).fill_null("").str.strip_chars() for position in range(width)]
    are_totals = [cell.str.contains(_TOTAL_CELL) for cell in cells]
    are_numbers = [cell.str.contains(f"^(?:{_NUMBER})?$") for cell in cells]
    numbered = text.with_row_index(_ROW, offset=1)
    totals = collect(numbered.filter(pl.any_horizontal(are_totals))).filter(map(or_, are_totals, are_numbers))
    units = collect(numbered.head(1)).filter((cell == "") | cell.str.contains(_UNIT_CELL) for cell in cells)
    return [
        [*units.filter(cell != "")[_ROW], *totals.filter(is_total)[_ROW]]
        for cell, is_total in zip(cells, are_totals, strict=True)
    ]


def _without_labels(text: pl.LazyFrame, labels: Sequence[list[int]]) -> pl.LazyFrame:
    if not any(labels):
        return text
    values = (
        pl.when(~pl.col(_ROW).is_in(rows)).then(pl.nth(position + 1))
        for position, rows in enumerate(labels)
        if rows
    )
    return text.with_row_index(_ROW, offset=1).with_columns(values).drop(_ROW)


def _type(dtype: pl.DataType, reading: ParsedColumn, expected: DataType, *, has_label: bool) -> DataType:
    if reading.converted and (expected.bits or expected.precision):
        return expected
    if dtype != pl.Null:
        return from_polars_type(dtype) or ANY
    # A column that is empty so far shows no type, and must not replace one that is known.
    return STRING if has_label else ANY


def _fault(reading: ParsedColumn) -> _Doubt | None:
    cure = "" if reading.ambiguous else ". Correct it, or leave the cell empty"
    return (reading.row, reading.fault + cure) if reading.row else None


def _lookalikes(
    text: pl.LazyFrame, readings: Mapping[str, ParsedColumn], guessed: Mapping[str, DataType]
) -> dict[str, _Doubt]:
    """For each column whose type is `guessed`, the first doubt that holds for all of its values."""
    tests = [
        (name, lookalike.doubt, _test(lookalike, pl.nth(position), reading.values))
        for position, (name, reading) in enumerate(readings.items())
        for lookalike in _LOOKALIKES
        if name in guessed and guessed[name].family == lookalike.family
    ]

    numbered = text.with_row_index(_ROW, offset=1).select(pl.exclude(_ROW), _ROW)

    def outcomes(rows: pl.LazyFrame) -> tuple[Any, ...]:
        selected = [test.alias(str(number)) for number, (*_, test) in enumerate(tests)]
        return collect(rows.select(selected)).row(0) if tests else ()

    # The first rows end most doubts.
    tests = [
        test for test, found in zip(tests, outcomes(numbered.head(_ROWS_SEEN)), strict=True) if found["holds"]
    ]
    doubts: dict[str, _Doubt] = {}
    for (name, doubt, _), found in zip(tests, outcomes(numbered), strict=True):
        if found["holds"] and found["row"]:
            doubts.setdefault(name, (found["row"], doubt))
    return doubts


def _test(lookalike: _Lookalike, written: pl.Expr, values: pl.Expr) -> pl.Expr:
    """Whether it `holds` for every value, and the first `row` that shows it."""
    cell = written.str.strip_chars()
    is_alike = cell.str.contains(f"(?i)^(?:{lookalike.pattern})$")
    fits = is_alike | cell.str.contains(f"^(?:{lookalike.others})?$")
    if lookalike.pattern == _WHOLE_NUMBER:
        # An exponent hides whether there is a fraction.
        fits &= values == values.floor()
    return pl.struct(holds=(values.is_null() | fits).all(), row=pl.when(is_alike).then(pl.col(_ROW)).min())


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
