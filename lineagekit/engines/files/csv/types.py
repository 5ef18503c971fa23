"""Choosing the type of each CSV column from all of its values. What does not fit one type stays text."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import polars as pl

from lineagekit.engines.files.csv.spellings import COMMA, ON_REQUEST, POINT, SPELLINGS, ValueFormat
from lineagekit.engines.polars.casts import cast_expression
from lineagekit.engines.polars.engine import collect
from lineagekit.model.types import BOOLEAN, DATE, FLOAT64, INT64, STRING, DataType

UNREAD = DataType("other")
"""Expected of a column that is not text, and that the caller will read itself."""

_ROWS_SEEN = 1000
_NO_VALUE = ["", "NULL", "null", "NA", "N/A", "n/a", "#N/A", "None", "\\N"]
_FULL_WIDTH = {chr(ord(plain) + 0xFEE0): plain for plain in "0123456789+-.,/:"}
"""What a Chinese or Japanese input method types for each character of a number or a date."""
_NARROWING = str.maketrans(_FULL_WIDTH)
_LEADING_ZERO = "^0[0-9]+$"
_OFFSET = "(?i):[0-9.]+ ?(?:Z|UTC|[+-][0-9:]+)$"
_MEANINGS = {
    **dict.fromkeys(["integer", "float", "decimal", "number"], ("integer", "float")),
    **dict.fromkeys(["date", "timestamp"], ("date", "timestamp")),
    "boolean": ("boolean",),
    "time": ("time",),
    "any": ("integer", "float", "boolean", "date", "timestamp", "time"),
}
_PLAIN_TYPES = {
    "integer": INT64,
    "float": FLOAT64,
    "boolean": BOOLEAN,
    "date": DATE,
    "time": DataType("time"),
}


class ParsedColumn(NamedTuple):
    values: pl.Expr
    converted: bool = False
    fault: str = ""
    """Why it stays text: a clause on the value in `row`, or on the column if there is no such row."""
    ambiguous: bool = False
    row: int | None = None

    @property
    def note(self) -> str:
        return f"data row {self.row:,} {self.fault}" if self.row else self.fault


class _Column:
    """One column's candidates, narrowed by a look at its start and then by counts over the whole file."""

    def __init__(self, position: int, expected: DataType, start: list[str]) -> None:
        self.raw, self.expected = pl.nth(position), expected
        # Each stage is a column of its own: the next one names it many times.
        self._stages = f"\x1ftrimmed {position}", f"\x1fplain {position}"
        self.text, self.plain = map(pl.col, self._stages)
        self.guessing = expected.family == "any"
        meanings = _MEANINGS.get(expected.family, ())
        known = [s for s in SPELLINGS + ([] if self.guessing else ON_REQUEST) if s.meaning in meanings]
        seen = {value.strip().translate(_NARROWING) for value in start}.difference(_NO_VALUE)
        self.spellings = [s for s in known if not seen or _reads_most(s, seen, self.guessing)]
        self.counted: dict[str, int] = {}
        self.best: list[ValueFormat] = []
        self.chosen: ValueFormat | None = None

    def trimming(self) -> pl.Expr:
        trimmed = self.raw.str.strip_chars()
        if self.spellings:
            trimmed = trimmed.str.replace_many(_FULL_WIDTH)
        return pl.when(~trimmed.is_in(_NO_VALUE)).then(trimmed).alias(self._stages[0])

    def counts(self) -> pl.Expr:
        tests = {
            str(i): self.text.str.contains(spelling.anchored) for i, spelling in enumerate(self.spellings)
        }
        if self.spellings:
            tests |= {"values": self.text.is_not_null(), "codes": self.text.str.contains(_LEADING_ZERO)}
        if self.expected.family in ("integer", "number"):
            overflows = self.text.cast(pl.Int64, strict=False).is_null()
            tests["huge"] = self.text.str.contains("^[+-]?[0-9]+$") & overflows
        if any(spelling.meaning == "timestamp" for spelling in self.spellings):
            tests["offsets"] = self.text.str.contains(_OFFSET)
        return pl.struct(
            self.raw.count().alias("cells"), *(test.sum().alias(name) for name, test in tests.items())
        )

    def choose(self, counts: dict[str, int], separator: str) -> None:
        self.counted = counts
        fits = [counts[str(position)] for position in range(len(self.spellings))]
        self.best = [s for s, fit in zip(self.spellings, fits, strict=True) if fit == max(fits) > 0]
        if self.expected.family == "integer":
            self.best.sort(key=lambda spelling: spelling.meaning != "integer" or bool(spelling.rival))
        if separator != ";" and self.best and self.best[0] is SPELLINGS[1]:
            # Where commas or tabs part the columns, `1.234` is what programs write for a fraction.
            self.best = [spelling for spelling in self.best if spelling.rival != COMMA]
        is_code = self.guessing and counts.get("codes", 0) > 0
        self.chosen = self.best[0] if self.best and not is_code else None

    def respelling(self) -> pl.Expr:
        return (self._respelt(self.chosen) if self.chosen else self.text).alias(self._stages[1])

    def _respelt(self, spelling: ValueFormat) -> pl.Expr:
        return pl.when(self.text.str.contains(spelling.anchored)).then(spelling.plain(self.text))

    def typed(self, spelling: ValueFormat) -> pl.Expr:
        if spelling.meaning in ("integer", "float") and self.expected.family in ("float", "decimal"):
            target = FLOAT64
        elif spelling.meaning == "timestamp" or self.expected.family == "timestamp":
            zone = self.expected.timezone or ("UTC" if self.counted.get("offsets") else None)
            target = DataType("timestamp", unit="us", timezone=zone)
        elif spelling.meaning == "integer" and self.counted.get("huge"):
            target = DataType("decimal", precision=38, scale=0)
        else:
            target = _PLAIN_TYPES[spelling.meaning]
        if self.expected.family == "decimal" and self.expected.scale is not None:
            # Room for more places than are declared: rounding here would hide a fault.
            target = DataType("decimal", precision=38, scale=max(self.expected.scale, 12))
        return cast_expression(self.plain, STRING, target)

    @property
    def rival(self) -> ValueFormat | None:
        ours = self.best[0].rival
        return next((other for other in self.best if ours and other.rival not in ("", ours)), None)

    def faults(self, row: pl.Expr) -> pl.Expr:
        """The first row that does not convert, and the first that could be read in two ways."""
        assert self.chosen
        unfit = self.text.is_not_null() & self.typed(self.chosen).is_null()
        disputed = self.plain != self._respelt(self.rival) if self.rival else self.plain != self.plain
        return pl.struct(unfit=pl.when(unfit).then(row).min(), disputed=pl.when(disputed).then(row).min())

    def reading(self, faults: dict[str, int | None] | None) -> ParsedColumn:
        if not self.counted.get("values", self.counted["cells"]) and not (
            self.guessing and self.counted["cells"]
        ):
            return ParsedColumn(pl.when(self.raw.is_null()).then(None))
        if self.chosen is None or faults is None:
            values = self.text if self.expected == UNREAD else self.raw
            return ParsedColumn(values, fault=self._why_text())
        if faults["disputed"] and self.rival:
            ways = f"{self.chosen.rival} or {self.rival.rival}"
            cure = "1234.5, with no mark between thousands" if POINT in ways else "2024-01-31"
            fault = f"could be read {ways}. Save the column like {cure}"
            return ParsedColumn(self.raw, fault=fault, ambiguous=True, row=faults["disputed"])
        if faults["unfit"]:
            values = self.raw if self.guessing else pl.coalesce(self.plain, self.text)
            return ParsedColumn(values, fault=f"is not a valid {self.chosen.meaning}", row=faults["unfit"])
        return ParsedColumn(self.typed(self.chosen), converted=True)

    def _why_text(self) -> str:
        if self.best:
            return "some values start with a zero, as codes do"
        wanted = self.expected.family in _MEANINGS and not self.guessing
        return f"none of its values is spelt as a {self.expected.family} that can be read" if wanted else ""


def _reads_most(spelling: ValueFormat, values: set[str], guessing: bool) -> bool:
    read = sum(1 for _ in filter(re.compile(spelling.anchored).match, values))
    return read * 2 >= len(values) if guessing else read > 0


def read_columns(
    text: pl.LazyFrame, expected: Mapping[str, DataType], separator: str
) -> tuple[pl.LazyFrame, dict[str, ParsedColumn]]:
    """How to read each column of `text`, which `expected` lists in order, and the frame to read from."""
    start = collect(text.head(_ROWS_SEEN))
    columns = {
        name: _Column(position, type_, start.to_series(position).drop_nulls().to_list())
        for position, (name, type_) in enumerate(expected.items())
    }
    text = text.with_columns(column.trimming() for column in columns.values())
    counts = collect(text.select(column.counts().alias(name) for name, column in columns.items())).row(0)
    for column, counted in zip(columns.values(), counts, strict=True):
        column.choose(counted, separator)
    text = text.with_columns(column.respelling() for column in columns.values())
    numbered = text.with_row_index("\x1frow", offset=1).select(pl.exclude("\x1frow"), "\x1frow")
    wanted = [
        column.faults(pl.col("\x1frow")).alias(name) for name, column in columns.items() if column.chosen
    ]
    faults = collect(numbered.select(wanted)).row(0, named=True) if wanted else {}
    return text, {name: column.reading(faults.get(name)) for name, column in columns.items()}
