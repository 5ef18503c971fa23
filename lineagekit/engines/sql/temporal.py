"""Casts to dates, times and timestamps, as SQL. None depends on the session's time zone."""

from lineagekit.engines.cast_formats import MONTHS, TimeFormat, read_format
from lineagekit.engines.cast_rules import ISO_TIME, ISO_TIMESTAMP, TIMESTAMP
from lineagekit.engines.sql.dialects.base import SqlDialect
from lineagekit.model.types import DATE, STRING, DataType
from lineagekit.model.zones import offset_minutes

_DAY = 24 * 60
_CLOCK = "[0-9]{2}:[0-9]{2}(?::[0-9]{2}(?:[.][0-9]{1,6})?)?"
_FRACTIONS = {"s": "", "ms": "[.][0-9]{3}"}
_NANOSECOND_RANGE = ("1677-09-21 00:12:43.145225", "2262-04-11 23:47:16.854775")


def to_date(sql: str, source: DataType, dialect: SqlDialect, time_format: str | None) -> str:
    if source.family != "timestamp":
        sql = to_timestamp(sql, source, TIMESTAMP, dialect, time_format)
    elif source.timezone:
        sql = dialect.wall_time.format(sql, dialect.literal(source.timezone))
    return dialect.cast(sql, DATE)


def to_time(text: str, target: DataType, dialect: SqlDialect, time_format: str | None) -> str:
    if time_format:
        text = _as_iso(f"TRIM({text})", read_format(time_format, is_clock=True), dialect)
    return dialect.cast(dialect.extract(dialect.matching(f"TRIM({text})", ISO_TIME), f"({_CLOCK})"), target)


def to_timestamp(
    sql: str, source: DataType, target: DataType, dialect: SqlDialect, time_format: str | None
) -> str:
    if source.family == "string":
        text = f"TRIM({sql})"
        text = _as_iso(text, read_format(time_format), dialect) if time_format else text
        valid = dialect.naming(text, lambda name: dialect.matching(name, ISO_TIMESTAMP))
        utc = dialect.naming(valid, lambda name: _read_iso(name, target.timezone, dialect))
    elif source.timezone:
        utc = dialect.wall_time.format(sql, "'UTC'")
    else:
        utc = _wall_time_in_utc(dialect.cast(sql, TIMESTAMP), target.timezone, dialect)
    utc = _in_unit(utc, target, dialect)
    return dialect.instant.format(utc) if target.timezone else utc


def timestamp_text(sql: str, source: DataType, dialect: SqlDialect) -> str:
    naive = dialect.wall_time.format(sql, "'UTC'") if source.timezone else sql
    text = dialect.replaced(dialect.timestamp_text.format(naive), "(?:[.]000)?000$")
    return f"({text} || '+00:00')" if source.timezone else text


def _in_unit(naive: str, target: DataType, dialect: SqlDialect) -> str:
    if target.unit in _FRACTIONS:
        kept = dialect.extract(dialect.timestamp_text.format(naive), f"^([^.]*{_FRACTIONS[target.unit]})")
        return dialect.cast(kept, TIMESTAMP)
    if target.unit != "ns":
        return naive
    first, last = (dialect.cast(f"'{bound}'", TIMESTAMP) for bound in _NANOSECOND_RANGE)
    return dialect.naming(naive, lambda name: f"CASE WHEN {name} BETWEEN {first} AND {last} THEN {name} END")


def _read_iso(text: str, zone: str | None, dialect: SqlDialect) -> str:
    written = dialect.cast(dialect.extract(text, f"^(.{{10}}(?:.{_CLOCK})?)"), TIMESTAMP)
    hours, minutes = (
        f"COALESCE(CAST({dialect.extract(text, pattern)} AS INT), 0)"
        for pattern in (":.*[+-]([0-9]{2})", ":.*[+-][0-9]{2}:?([0-9]{2})")
    )
    sign = f"CASE WHEN {text} LIKE '%:%-%' THEN 1 ELSE -1 END"
    utc = dialect.plus_minutes.format(written, f"({hours} * 60 + {minutes}) * {sign}")
    if zone in (None, "UTC"):
        return utc
    has_offset = dialect.matches.format(text, "':.*[Z+-]'")
    return f"CASE WHEN {has_offset} THEN {utc} ELSE {_wall_time_in_utc(written, zone, dialect)} END"


def _wall_time_in_utc(naive: str, zone: str | None, dialect: SqlDialect) -> str:
    """Try the offsets of the day before and the day after: exactly one instant must show this time."""
    if zone is None or zone == "UTC":
        return naive
    if (ahead := offset_minutes(zone)) is not None:
        # As the name of a zone, DuckDB refuses an offset, and Postgres reads its sign the other way.
        return dialect.plus_minutes.format(naive, -ahead)
    quoted = dialect.literal(zone)

    def resolve(local: str) -> str:
        early, late = (
            dialect.plus_minutes.format(
                dialect.in_utc.format(dialect.plus_minutes.format(local, shift), quoted), -shift
            )
            for shift in (-_DAY, _DAY)
        )
        early_fits, late_fits = (
            f"{dialect.wall_time.format(dialect.instant.format(utc), quoted)} = {local}"
            for utc in (early, late)
        )
        return (
            f"CASE WHEN {early} = {late} OR {early_fits} AND NOT {late_fits} THEN {early} "
            f"WHEN {late_fits} AND NOT {early_fits} THEN {late} END"
        )

    return dialect.naming(naive, resolve)


def _as_iso(text: str, layout: TimeFormat, dialect: SqlDialect) -> str:
    """Text in a field's format, spelt again as ISO-8601."""

    def respell(valid: str) -> str:
        parts = {
            directive: dialect.extract(valid, f"^{layout.pattern}$", group)
            for group, directive in enumerate(layout.directives, 1)
        }
        return _joined(parts, dialect)

    return dialect.naming(dialect.matching(text, layout.pattern), respell)


def _joined(parts: dict[str, str], dialect: SqlDialect) -> str:
    if short := parts.get("%y"):
        parts["%Y"] = f"CASE WHEN {short} < '70' THEN '20' ELSE '19' END || {short}"
    if name := parts.get("%b") or parts.get("%B"):
        numbers = " ".join(f"WHEN '{month[:3]}' THEN '{number}'" for number, month in enumerate(MONTHS, 1))
        parts["%m"] = f"CASE LOWER(LEFT({name}, 3)) {numbers} END"
    if hour := parts.get("%I"):
        afternoon = f"CASE LOWER({parts['%p']}) WHEN 'pm' THEN 12 ELSE 0 END"
        parts["%H"] = dialect.cast(f"MOD(CAST({hour} AS INT), 12) + {afternoon}", STRING)
    month, day, hour, minute, second = (
        f"LPAD({parts[directive]}, 2, '0')" if directive in parts else "'00'"
        for directive in ("%m", "%d", "%H", "%M", "%S")
    )
    tail = [f"COALESCE({parts[directive]}, '')" for directive in ("%.f", "%z") if directive in parts]
    date = [parts["%Y"], "'-'", month, "'-'", day, "' '"] if "%Y" in parts else []
    pieces = [*date, hour, "':'", minute, "':'", second, *tail]
    return f"({' || '.join(pieces)})"
