"""DuckDB's SQL."""

from collections.abc import Mapping
from typing import ClassVar

from lineagekit.engines.expr.regex import RegexSyntax
from lineagekit.engines.sql.dialects.base import INTEGER_NAMES, STANDARD_FUNCTIONS, SqlDialect

_SIGNED = {**INTEGER_NAMES, 128: "HUGEINT"}
_UNSIGNED = {8: "UTINYINT", 16: "USMALLINT", 32: "UINTEGER", 64: "UBIGINT", 128: "UHUGEINT"}


class DuckdbDialect(SqlDialect):
    name = "duckdb"
    regex = RegexSyntax(word_boundary=r"\{letter}")

    working_types: ClassVar[Mapping[str, str]] = {
        "float": "DOUBLE",
        "string": "VARCHAR",
        "wide": "HUGEINT",
        "decimal": "DECIMAL(38, {scale})",
    }
    functions: ClassVar[Mapping[str, str]] = {
        **STANDARD_FUNCTIONS,
        "matches": "regexp_matches({0}, {1})",
        "member": "struct_extract({0}, {1})",
        "list_length": "len({0})",
        "distinct_length": "(list_unique({0}) + CAST(list_count({0}) < len({0}) AS INTEGER))",
        "every": "(len(list_filter({0}, lambda item{v}: NOT {1})) = 0)",
        "add_micros": "({0} + to_microseconds({1}))",
        "add_months": "({0} + to_months({v}))",
        "micros_between": "(epoch_us({0}) - epoch_us({1}))",
        # DuckDB raises on the deviation of a value that is not finite; the others answer NaN.
        "stddev": "(CASE WHEN COUNT({0}) > 1 THEN "
        "COALESCE(STDDEV_SAMP(CASE WHEN isfinite({0}) THEN {0} END), 0) + SUM({0} - {0}) END)",
        # Parquet statistics leave NaN out. DuckDB cannot answer for this identity out of them.
        "read:float": "nextafter({0}, {0})",
        "read:string": "CAST({0} AS VARCHAR)",
        "read:duration": "epoch_us({0})",
        "read:timestamp": "CAST({0} AS TIMESTAMP)",
        "read:instant": "make_timestamp(epoch_us({0}))",
    }
    non_null_list = "list_filter([{}], lambda reason: reason IS NOT NULL)"

    keeps_row_order = True
    has_unsigned_integers = True
    try_cast_checks_integers = True

    matches = "REGEXP_MATCHES({0}, {1})"
    plus_minutes = "({0} + TO_MINUTES({1}))"
    timestamp_text = "STRFTIME({0}, '%Y-%m-%d %H:%M:%S.%f')"

    def _integer_name(self, bits: int, unsigned: bool) -> str | None:
        return (_UNSIGNED if unsigned else _SIGNED).get(bits)


DUCKDB = DuckdbDialect()
