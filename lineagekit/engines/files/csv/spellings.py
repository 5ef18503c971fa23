"""The ways in which a CSV file spells numbers, truth values and dates, and the plain form of each."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import polars as pl

from lineagekit.engines.cast_formats import MONTHS

Meaning = Literal["integer", "float", "boolean", "date", "timestamp", "time"]


class ValueFormat(NamedTuple):
    meaning: Meaning
    pattern: str
    """Matches a whole value, in Python and in Polars."""
    plain: Callable[[pl.Expr], pl.Expr]
    """Rewrites a value as casts read it."""
    rival: str = ""
    """How it reads a value that another spelling reads differently."""

    @property
    def anchored(self) -> str:
        return f"(?i)^(?:{self.pattern})$"


def _as_it_is(text: pl.Expr) -> pl.Expr:
    return text


def _without_exponent(text: pl.Expr) -> pl.Expr:
    number = text.cast(pl.Float64, strict=False)
    # From twelve digits on, a spreadsheet writes an exponent in place of digits that it has lost.
    is_whole = (number == number.floor()) & (number.abs() < 1e11)
    return pl.when(is_whole).then(number.cast(pl.Int64, strict=False).cast(pl.String)).otherwise(text)


def _grouped(mark: str, point: str, rival: str) -> list[ValueFormat]:
    whole = f"[+-]?(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{mark}[0-9]{{3}})+)"
    fraction = f"(?:{whole}(?:[{point}][0-9]*)?|[+-]?[{point}][0-9]+)(?:e[+-]?[0-9]+)?"

    def plain(text: pl.Expr) -> pl.Expr:
        return text.str.replace_all(mark, "").str.replace(",", ".", literal=True)

    return [ValueFormat("integer", whole, plain, rival), ValueFormat("float", fraction, plain, rival)]


_SPACES = " \u00a0\u202f'’"
_YEAR = "(?P<y>[0-9]{4})"
_DAY = "(?P<d>3[01]|[12][0-9]|0?[1-9])"
_MONTH = "(?P<m>1[0-2]|0?[1-9])"
_MONTH_NAME = "(?P<m>{})[.]?".format("|".join([*MONTHS, "sept", *(month[:3] for month in MONTHS)]))
_CLOCK = (
    "(?:(?:T|,? +)(?P<h>[0-9]{1,2})(?P<rest>:[0-9]{2})(?P<s>:[0-9]{2}(?:[.][0-9]+)?)? ?(?P<half>[ap]m)?"
    " ?(?P<zone>Z|UTC|[+-][0-9]{2}(?::?[0-9]{2})?)?)?"
)
_MONTH_NUMBERS = {month[:3]: str(number) for number, month in enumerate(MONTHS, 1)}


def _dated(day: str, rival: str = "") -> list[ValueFormat]:
    def plain(text: pl.Expr, with_clock: bool) -> pl.Expr:
        part = text.str.to_lowercase().str.extract_groups(f"(?i)^{day}{_CLOCK}$").struct.field
        month = part("m").str.head(3).replace(_MONTH_NUMBERS).str.zfill(2)
        date = pl.concat_str(part("y"), month, part("d").str.zfill(2), separator="-")
        if not with_clock:
            return date
        hour = part("h").fill_null("0").cast(pl.Int32)
        hour = pl.coalesce(hour % 12 + (part("half") == "pm").cast(pl.Int32) * 12, hour)
        zone = part("zone").replace({"utc": "Z", "z": "Z"}).fill_null("")
        clock = [hour.cast(pl.String).str.zfill(2), part("rest").fill_null(":00"), part("s").fill_null(":00")]
        return pl.concat_str(date, pl.lit("T"), *clock, zone)

    return [
        ValueFormat("date", day, lambda text: plain(text, False), rival),
        ValueFormat("timestamp", day + _CLOCK, lambda text: plain(text, True), rival),
    ]


_ISO_DAY = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
_ISO_CLOCK = "[0-9]{2}:[0-9]{2}(?::[0-9]{2}(?:[.][0-9]+)?)?"
POINT, COMMA = "with a decimal point", "with a decimal comma"

# In order of preference.
SPELLINGS = [
    ValueFormat("integer", "[+-]?[0-9]+", _as_it_is),
    ValueFormat(
        "float", "[+-]?(?:(?:[0-9]+[.]?[0-9]*|[.][0-9]+)(?:e[+-]?[0-9]+)?|inf|infinity|nan)", _as_it_is, POINT
    ),
    *_grouped(f"[,{_SPACES}]", ".", POINT),
    *_grouped(f"[.{_SPACES}]", ",", COMMA),
    ValueFormat("boolean", "true|false", _as_it_is),
    ValueFormat("date", _ISO_DAY, _as_it_is),
    ValueFormat("timestamp", f"{_ISO_DAY}(?:[T ]{_ISO_CLOCK}(?:Z|[+-][0-9]{{2}}:[0-9]{{2}})?)?", _as_it_is),
    *_dated(f"{_YEAR}[-/.]{_MONTH}[-/.]{_DAY}"),
    *_dated(f"{_DAY}[-/.]{_MONTH}[-/.]{_YEAR}", "day first"),
    *_dated(f"{_MONTH}[-/]{_DAY}[-/]{_YEAR}", "month first"),
    *_dated(f"{_DAY}[.]?[- ]{_MONTH_NAME},?[- ]{_YEAR}"),
    *_dated(f"{_MONTH_NAME} {_DAY},? {_YEAR}"),
    ValueFormat("time", _ISO_CLOCK, _as_it_is),
]
# These would misread codes and answers, so they count only where a contract asks for the type.
ON_REQUEST = [
    ValueFormat("boolean", "true|false|t|f|yes|no|1|0", _as_it_is),
    ValueFormat("integer", "[+-]?[0-9]+(?:[.,]00?)?", lambda text: text.str.replace("[.,].*", "")),
    ValueFormat("integer", "[+-]?[0-9]+(?:(?:[.][0-9]+)?e[+]?[0-9]+)?", _without_exponent),
    *_dated(f"{_YEAR}(?P<m>0[1-9]|1[0-2])(?P<d>[0-3][0-9])"),
]
