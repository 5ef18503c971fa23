"""Spark's SQL."""

import re
from collections.abc import Callable, Mapping
from typing import ClassVar

from lineagekit.engines.sql.dialects.base import STANDARD_FUNCTIONS, SqlDialect
from lineagekit.model.types import DataType

# The sizes between which Java's own digits are the shortest, and the decimal places to try outside them.
_JAVA_FLOATS = {32: ("1e-6", "1e7", (5, 6, 7, 8)), 64: ("1e-6", "1e15", (14, 15, 16))}


class SparkDialect(SqlDialect):
    name = "spark"
    quote = "`"

    types: ClassVar[Mapping[str, str]] = {
        "boolean": "BOOLEAN",
        "date": "DATE",
        "float32": "REAL",
        "float64": "DOUBLE",
        "string": "STRING",
        "binary": "BINARY",
        "timestamp": "TIMESTAMP_NTZ",
        "instant": "TIMESTAMP",
        "duration": "INTERVAL DAY TO SECOND",
        "any": "VOID",
        "null": "VOID",
    }
    working_types: ClassVar[Mapping[str, str]] = {
        "float": "DOUBLE",
        "string": "STRING",
        "wide": "DECIMAL(38, 0)",
        "decimal": "DECIMAL({precision}, {scale})",
        "timestamp": "TIMESTAMP_NTZ",
    }
    functions: ClassVar[Mapping[str, str]] = {
        **STANDARD_FUNCTIONS,
        "matches": "({0} RLIKE {1})",
        "member": "{0}[{1}]",
        "list_length": "array_size({0})",
        "distinct_length": "array_size(array_distinct({0}))",
        "every": "(array_size(filter({0}, item{v} -> NOT {1})) = 0)",
        # Spark's FLOOR and CEIL give a BIGINT, which has no NaN and no large values.
        "floor:float": "(rint({0}) - CASE WHEN rint({0}) > {0} THEN 1 ELSE 0 END)",
        "ceil:float": "(rint({0}) + CASE WHEN rint({0}) < {0} THEN 1 ELSE 0 END)",
        "add_micros": "({0} + INTERVAL '0.000001' SECOND * {1})",
        "days_between": "datediff({0}, {1})",
        "micros_between": "CAST(CAST({0} - {1} AS DECIMAL(24, 6)) * 1000000 AS BIGINT)",
        "read:duration": "CAST(CAST(CAST({0} AS INTERVAL DAY TO SECOND) AS DECIMAL(24, 6)) "
        "* 1000000 AS BIGINT)",
        "read:instant": "(TIMESTAMP_NTZ '1970-01-01 00:00:00' "
        "+ INTERVAL '0.000001' SECOND * unix_micros({0}))",
    }
    non_null_list = "filter(array({}), reason -> reason IS NOT NULL)"

    cast_truncates_floats = True

    matches = "{0} RLIKE {1}"
    # Java's `$` also matches before a final newline.
    end_of_text = r"\z"
    truncate = "CASE WHEN {0} < 0 THEN CEIL({0}) ELSE FLOOR({0}) END"
    plus_minutes = "({0} + MAKE_DT_INTERVAL(0, 0, {1}))"
    # Spark reads and shows instants in the session's zone, so they are reached by counting from 1970.
    wall_time = (
        "CONVERT_TIMEZONE('UTC', {1}, TIMESTAMP_NTZ '1970-01-01 00:00:00' "
        "+ INTERVAL '0.000001' SECOND * UNIX_MICROS({0}))"
    )
    instant = (
        "TIMESTAMP_MICROS(CAST(CAST(CAST({0} - TIMESTAMP_NTZ '1970-01-01 00:00:00' AS INTERVAL SECOND) "
        "AS DECIMAL(20, 6)) * 1000000 AS BIGINT))"
    )
    in_utc = "CONVERT_TIMEZONE({1}, 'UTC', {0})"
    timestamp_text = "RPAD(SUBSTRING_INDEX(CAST({0} AS STRING) || '.', '.', 2), 26, '0')"

    def rule_literal(self, text: str) -> str:
        # Spark replaces `${name}` even inside quotes.
        return "'" + re.sub(r"['\\$]", lambda found: f"\\u{ord(found[0]):04X}", text) + "'"

    def naming(self, sql: str, body: Callable[[str], str]) -> str:
        # Spark computes a repeated operand again in each branch.
        return f"TRANSFORM(ARRAY({sql}), __bound -> {body('__bound')})[0]"

    def shortest_digits(self, sql: str, source: DataType) -> str:
        # Before version 19, Java writes some very large or small floats with needless digits.
        least, most, places = _JAVA_FLOATS[32 if source.bits == 32 else 64]
        tries = ", ".join(f"FORMAT_STRING('%.{count}e', {sql})" for count in places)
        first = f"GET(FILTER(ARRAY({tries}), __try -> {self.cast('__try', source)} = {sql}), 0)"
        is_extreme = f"{sql} <> 0 AND ABS({sql}) NOT BETWEEN {least} AND {most}"
        javas_own = super().shortest_digits(sql, source)
        return f"CASE WHEN {is_extreme} THEN {self.replaced(first, '[.]?0*e', 'e')} ELSE {javas_own} END"

    def _type_name(self, type_: DataType) -> str | None:
        if type_.family == "struct":
            members = (
                f"{self.identifier(name)}: {self.type_name(item)}" for name, item in type_.members.items()
            )
            return f"STRUCT<{', '.join(members)}>"
        if type_.family in ("list", "map") and type_.items:
            word = "ARRAY" if type_.family == "list" else "MAP"
            return f"{word}<{', '.join(map(self.type_name, type_.items))}>"
        return super()._type_name(type_)


SPARK = SparkDialect()
