"""Postgres' SQL."""

from collections.abc import Mapping
from typing import ClassVar

from lineagekit.engines.expr.regex import RegexSyntax
from lineagekit.engines.sql.dialects.base import STANDARD_FUNCTIONS, SqlDialect


class PostgresDialect(SqlDialect):
    name = "postgres"
    regex = RegexSyntax(end_of_text=r"\Z", code_point=r"\U{:08X}", most_repeats=255)

    working_types: ClassVar[Mapping[str, str]] = {
        "float": "DOUBLE PRECISION",
        "string": "TEXT",
        "wide": "NUMERIC",
        "decimal": "NUMERIC",
    }
    narrowest_integer = 16
    functions: ClassVar[Mapping[str, str]] = {
        **STANDARD_FUNCTIONS,
        "matches": "({0} ~ {1})",
        "list_length": "cardinality({0})",
        "distinct_length": "(SELECT COUNT(*) FROM (SELECT DISTINCT unnest({0})) AS items)",
        "every": "(CASE WHEN {0} IS NOT NULL THEN "
        "NOT EXISTS (SELECT FROM unnest({0}) AS item{v} WHERE NOT {1}) END)",
        "round:float": "(TRUNC({0}) + CASE WHEN ABS({0} - TRUNC({0})) >= 0.5 THEN SIGN({0}) ELSE 0 END)",
        "add_micros": "({0} + {1} * INTERVAL '1 microsecond')",
        "micros_between": "CAST(EXTRACT(EPOCH FROM {0} - {1}) * 1000000 AS BIGINT)",
        "read:string": "CAST({0} AS TEXT)",
        "read:duration": "CAST(EXTRACT(EPOCH FROM {0}) * 1000000 AS BIGINT)",
        "read:instant": "({0} AT TIME ZONE 'UTC')",
    }
    non_null_list = "array_remove(ARRAY[{}], NULL)"

    # Without it, the database's locale would set the order.
    code_point_collation = ' COLLATE "C"'
    has_try_cast = False

    matches = "{0} ~ {1}"
    group = "(REGEXP_MATCH({0}, {1}))[{2}]"
    plus_minutes = "({0} + MAKE_INTERVAL(mins => {1}))"
    timestamp_text = "TO_CHAR({0}, 'YYYY-MM-DD HH24:MI:SS.US')"

    def rule_literal(self, text: str) -> str:
        # The E form means the same whatever the server's `standard_conforming_strings`.
        return "E" + super().rule_literal(text).replace("\\", "\\\\")


POSTGRES = PostgresDialect()
