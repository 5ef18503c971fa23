"""Scalar casts as SQL for DuckDB, Postgres and Spark. A bad value becomes NULL, as on Polars.

Each `CAST` here has its guard inside it, never around it: Postgres folds constants before it
looks at a `CASE`.
"""

from collections.abc import Callable

from lineagekit.engines.cast_rules import FALSE_WORDS, NUMBER, TRUE_WORDS, require_cast
from lineagekit.engines.sql import temporal
from lineagekit.engines.sql.dialects.base import SqlDialect
from lineagekit.model.types import FLOAT64, INT64, STRING, DataType
from lineagekit.types.errors import CastError
from lineagekit.types.properties import FRACTION_DIGITS, TEXT_FAMILIES, decimal_size, integer_range

_WIDEST_INTEGER = DataType("decimal", precision=38, scale=0)
# The least size that rounds to infinity, and the least that does not round to zero.
_FLOAT_LIMITS = {
    32: ("3.4028235677973366e38", "7.006492321624086e-46"),
    64: ("1.797693134862315807e308", "2.4703282292062328e-324"),
}
# The sizes between which Polars writes a float without an exponent.
_PLAIN_FLOATS = {32: (1e-6, 1e13), 64: (1e-5, 1e16)}


def cast_text(
    sql: str, source: DataType, target: DataType, dialect: SqlDialect, time_format: str | None = None
) -> str:
    """`sql`, of type `source`, as `target`. `time_format` is how text spells a date or timestamp."""
    if source == target or target.family in ("any", "null"):
        return sql
    require_cast(source, target)
    if source.family == "null":
        return dialect.cast("NULL", target)
    if source.family in TEXT_FAMILIES:
        sql, source = dialect.cast(sql, STRING), STRING
    elif source.family == "boolean" and target.is_numeric:
        sql, source = f"CAST({sql} AS INT)", DataType("integer", 8)
    match target.family:
        case "date":
            return temporal.to_date(sql, source, dialect, time_format)
        case "timestamp":
            return temporal.to_timestamp(sql, source, target, dialect, time_format)
        case "time":
            return temporal.to_time(sql, target, dialect, time_format) if source == STRING else sql
    if target.family not in _CASTS:
        raise CastError(f"there is no cast to {target} in {dialect.name}'s SQL")
    return _CASTS[target.family](sql, source, target, dialect)


def _to_integer(sql: str, source: DataType, target: DataType, dialect: SqlDialect) -> str:
    if source == STRING:
        sql = dialect.matching(
            f"TRIM({sql})", "[+]?0*[0-9]{1,38}" if target.unsigned else "[+-]?0*[0-9]{1,38}"
        )
    elif source.family == "float":
        return _float_to_integer(dialect.cast(sql, FLOAT64), target, dialect)
    elif source.family != "integer":
        sql = dialect.truncate.format(sql)
    if dialect.try_cast_checks_integers:
        return f"TRY_CAST({sql} AS {dialect.type_name(target)})"
    number = dialect.cast(sql, _WIDEST_INTEGER) if source == STRING else sql
    low, high = integer_range(target)
    return dialect.cast(f"CASE WHEN {number} BETWEEN {low} AND {high} THEN {number} END", target)


def _float_to_integer(sql: str, target: DataType, dialect: SqlDialect) -> str:
    low, high = integer_range(target)
    least, below, above = (dialect.cast(f"'{bound}'", FLOAT64) for bound in (low, low - 1, high + 1))
    fitting = f"CASE WHEN ({sql} > {below} OR {sql} = {least}) AND {sql} < {above} THEN {sql} END"
    whole = fitting if dialect.cast_truncates_floats else f"TRUNC({fitting})"
    if high < 2**63 or dialect.has_unsigned_integers:
        return dialect.cast(whole, target)
    # A float reaches a decimal through its shortest digits, which are not its value.
    upper = dialect.cast(dialect.cast(f"{whole} - {2**63}", INT64), target)
    return dialect.cast(
        f"CASE WHEN {sql} < {2**63} THEN {dialect.cast(whole, INT64)} ELSE {upper} + {2**63} END", target
    )


def _to_float(sql: str, source: DataType, target: DataType, dialect: SqlDialect) -> str:
    if source.family == "integer" or (
        source.family == "float" and (source.bits or 64) <= (target.bits or 64)
    ):
        return dialect.cast(sql, target)
    text = f"TRIM({dialect.cast(sql, STRING)})"
    words = " ".join(
        f"WHEN LOWER({text}) IN ({spellings}) THEN {dialect.cast(value, target)}"
        for spellings, value in (
            ("'nan', '+nan', '-nan'", "'NaN'"),
            ("'inf', '+inf', 'infinity', '+infinity'", "'Infinity'"),
            ("'-inf', '-infinity'", "'-Infinity'"),
        )
    )
    number = sql if source.family == "float" else dialect.matching(text, NUMBER)
    return f"CASE {words} ELSE {_finite(number, target, dialect)} END"


def _finite(number: str, target: DataType, dialect: SqlDialect) -> str:
    if not dialect.has_try_cast:
        too_large, too_small = _FLOAT_LIMITS[target.bits or 64]
        size = f"ABS(CAST({number} AS NUMERIC))"
        fitting = f"CASE WHEN {size} < {too_small} THEN '0' WHEN {size} < {too_large} THEN {number} END"
        return dialect.cast(fitting, target)
    value = f"TRY_CAST({number} AS {dialect.type_name(target)})"
    return f"CASE WHEN ABS({value}) < {dialect.cast(dialect.literal('Infinity'), target)} THEN {value} END"


def _to_decimal(sql: str, source: DataType, target: DataType, dialect: SqlDialect) -> str:
    if source.family == "float":
        sql = dialect.naming(
            dialect.shortest_digits(sql, source), lambda text: dialect.matching(text, NUMBER)
        )
    elif source.family in ("string", "number"):
        sql = dialect.matching(f"TRIM({dialect.cast(sql, STRING)})", NUMBER)
    if dialect.has_try_cast:
        return f"TRY_CAST({sql} AS {dialect.type_name(target)})"
    precision, scale = decimal_size(target)
    rounded = f"ROUND(CAST({sql} AS NUMERIC), {scale})"
    return dialect.cast(f"CASE WHEN ABS({rounded}) < 1e{precision - scale} THEN {rounded} END", target)


def _to_boolean(sql: str, source: DataType, target: DataType, dialect: SqlDialect) -> str:
    if source != STRING:
        return f"CASE WHEN {sql} = 1 THEN TRUE WHEN {sql} = 0 THEN FALSE END"
    word = f"LOWER(TRIM({sql}))"
    return f"CASE WHEN {word} IN {TRUE_WORDS} THEN TRUE WHEN {word} IN {FALSE_WORDS} THEN FALSE END"


def _to_text(sql: str, source: DataType, target: DataType, dialect: SqlDialect) -> str:
    text = dialect.cast(sql, STRING)
    if source.family == "timestamp":
        text = temporal.timestamp_text(sql, source, dialect)
    elif source.family == "float":
        digits = f"LOWER({dialect.shortest_digits(sql, source)})"
        text = dialect.naming(digits, lambda name: _float_text(sql, name, source, dialect))
    elif source.family == "binary":
        dialect.type_name(source)
        text = f"TRY_VALIDATE_UTF8({text})"
    if target.family == "enum" and target.names:
        return f"CASE WHEN {text} IN ({', '.join(map(dialect.literal, target.names))}) THEN {text} END"
    return text if target.length is None else f"CASE WHEN LENGTH({text}) <= {target.length} THEN {text} END"


def _float_text(sql: str, text: str, source: DataType, dialect: SqlDialect) -> str:
    """Its shortest digits, `text`, laid out as Polars does: `1.0`, `0.00001`, `1e+16`, `NaN`."""
    least, most = (
        dialect.cast(f"'{bound}'", source) for bound in _PLAIN_FLOATS[32 if source.bits == 32 else 64]
    )
    in_range = f"CASE WHEN ABS({sql}) < {most} THEN {text} END"
    padded = dialect.cast(f"CAST({in_range} AS DECIMAL(38, 22))", STRING)
    plain = dialect.extract(padded, "^(.*[.](?:[0-9]*[1-9]|0))")
    digits = dialect.replaced(text, "(?:[.]0)?e.*")
    exponent = (
        f"CASE WHEN ABS({sql}) < 1 THEN 'e-' ELSE 'e+' END || {dialect.extract(text, 'e[+-]?0*([0-9]+)')}"
    )
    return (
        f"CASE WHEN {text} LIKE '%nan' THEN 'NaN' WHEN {text} LIKE '%inf%' THEN REPLACE({text}, 'inity', '') "
        f"WHEN {sql} = 0 THEN {dialect.replaced(text, '[.]0')} || '.0' "
        f"WHEN ABS({sql}) >= {least} AND ABS({sql}) < {most} THEN {plain} "
        f"WHEN {text} LIKE '%e%' THEN {digits} || {exponent} ELSE {text} END"
    )


def _to_binary(sql: str, source: DataType, target: DataType, dialect: SqlDialect) -> str:
    data = dialect.cast(sql, target)
    if target.length is None:
        return data
    return f"CASE WHEN LENGTH({data}) {'=' if target.padded else '<='} {target.length} THEN {data} END"


def _to_duration(sql: str, source: DataType, target: DataType, dialect: SqlDialect) -> str:
    digits = FRACTION_DIGITS[target.unit or "us"]
    if digits >= 6:
        return dialect.cast(sql, target)
    seconds = f"CAST(CAST({sql} AS INTERVAL SECOND) AS DECIMAL(20, 6))"
    return dialect.cast(f"CAST(FLOOR({seconds}, {digits}) AS INTERVAL SECOND)", target)


_CASTS: dict[str, Callable[[str, DataType, DataType, SqlDialect], str]] = {
    **dict.fromkeys(TEXT_FAMILIES, _to_text),
    "integer": _to_integer,
    "float": _to_float,
    "number": _to_float,
    "decimal": _to_decimal,
    "boolean": _to_boolean,
    "binary": _to_binary,
    "duration": _to_duration,
}
