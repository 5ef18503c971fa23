"""A typed expression as SQL for DuckDB, Postgres or Spark. Every name and value is quoted here."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from lineagekit.engines.expr.coercion import signed_bits
from lineagekit.engines.expr.nodes import MOST_DIGITS, Expr, RuleError
from lineagekit.engines.expr.regex import portable_pattern
from lineagekit.engines.sql.casts import cast_text
from lineagekit.model.types import DataType

_COMPARISONS = {"eq": "=", "ne": "<>", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_CHAINED = {"and": "AND", "or": "OR", "add": "+", "sub": "-", "mul": "*", "concat": "||", **_COMPARISONS}
_FUNCTIONS = ("coalesce", "greatest", "least", "abs", "lower", "upper", "count", "sum", "avg", "min", "max")
_BY_ORDER = ("lt", "le", "gt", "ge", "greatest", "least", "min", "max")

# `{0}` is the first operand and `{v}` the node's value. An entry `op:family` is for that type of operand.
_STANDARD = {
    "not": "(NOT {0})",
    "is_null": "({0} IS NULL)",
    "is_nan": "({0} = CAST('NaN' AS {double}))",
    "div": "({0} / NULLIF({1}, 0))",
    "mod": "({0} % NULLIF({1}, 0))",
    "round": "ROUND({0}, {v})",
    "floor": "FLOOR({0})",
    "ceil": "CEIL({0})",
    "sqrt": "SQRT(CASE WHEN {0} >= 0 THEN {0} END)",
    "power": "POWER({0}, {v})",
    "length": "LENGTH({0})",
    "byte_length": "OCTET_LENGTH({0})",
    "trim": "TRIM(BOTH ' ' FROM {0})",
    "ltrim": "TRIM(LEADING ' ' FROM {0})",
    "rtrim": "TRIM(TRAILING ' ' FROM {0})",
    "substring": "SUBSTRING({0}, {v[0]}, {v[1]})",
    "part": "CAST(EXTRACT({v} FROM {0}) AS BIGINT)",
    "add_months": "({0} + INTERVAL '{v}' MONTH)",
    "days_between": "({0} - {1})",
    "element": "item{v}",
    "count_rows": "COUNT(*)",
    "count_distinct": "COUNT(DISTINCT {0})",
    "stddev": "STDDEV_SAMP({0})",
    "read": "{0}",
    "read:enum": "CAST({0} AS {text})",
}
_DUCKDB = {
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
_POSTGRES = {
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
_SPARK = {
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
    "read:duration": "CAST(CAST(CAST({0} AS INTERVAL DAY TO SECOND) AS DECIMAL(24, 6)) * 1000000 AS BIGINT)",
    "read:instant": "(TIMESTAMP_NTZ '1970-01-01 00:00:00' + INTERVAL '0.000001' SECOND * unix_micros({0}))",
}
_TEMPLATES = {"duckdb": _STANDARD | _DUCKDB, "postgres": _STANDARD | _POSTGRES, "spark": _STANDARD | _SPARK}

_TYPE_NAMES = {
    "duckdb": {"float": "DOUBLE", "string": "VARCHAR", "wide": "HUGEINT", "decimal": "DECIMAL(38, {1})"},
    "postgres": {"float": "DOUBLE PRECISION", "string": "TEXT", "wide": "NUMERIC", "decimal": "NUMERIC"},
    "spark": {
        "float": "DOUBLE", "string": "STRING", "wide": "DECIMAL(38, 0)", "decimal": "DECIMAL({0}, {1})",
        "timestamp": "TIMESTAMP_NTZ",
    },
}  # fmt: skip


@dataclass(frozen=True)
class SqlWriter:
    dialect: str
    columns: Mapping[str, str] = field(default_factory=dict)
    """The SQL for each column that is not simply its quoted name."""

    def write(self, expr: Expr) -> str:
        if expr.op == "native":
            raise RuleError(f"a Polars expression cannot run on {self.dialect}. Write the rule as SQL text")
        operands = [self.write(argument) for argument in expr.args]
        if self.dialect == "postgres" and expr.op in _BY_ORDER and expr.args[0].type.family == "string":
            # The others order text by code point; Postgres would use the database's locale.
            operands[0] = f'({operands[0]} COLLATE "C")'
        if expr.op in _CHAINED:
            return "(" + f" {_CHAINED[expr.op]} ".join(operands) + ")"
        if expr.op in _FUNCTIONS:
            return f"{expr.op.upper()}({', '.join(operands)})"
        if expr.op in _SPECIAL:
            return _SPECIAL[expr.op](self, expr, operands)
        return self.from_template(expr, operands)

    def from_template(self, expr: Expr, operands: list[str]) -> str:
        templates, names = _TEMPLATES[self.dialect], _TYPE_NAMES[self.dialect]
        first = expr.args[0].type if expr.args else expr.type
        template = templates.get(f"{expr.op}:{'instant' if first.timezone else first.family}")
        return (template or templates[expr.op]).format(
            *operands, v=expr.value, double=names["float"], text=names["string"]
        )

    def name(self, name: str) -> str:
        quote = "`" if self.dialect == "spark" else '"'
        return quote + name.replace(quote, quote * 2) + quote

    def text(self, text: str) -> str:
        if self.dialect == "spark":
            # Spark replaces `${name}` even inside quotes.
            return "'" + re.sub(r"['\\$]", lambda found: f"\\u{ord(found[0]):04X}", text) + "'"
        if "\0" in text:
            raise RuleError(f"{self.dialect} cannot take text that holds a NUL character")
        doubled = text.replace("'", "''")
        # The E form means the same whatever the server's `standard_conforming_strings`.
        return "E'" + doubled.replace("\\", "\\\\") + "'" if self.dialect == "postgres" else f"'{doubled}'"

    def cast(self, sql: str, type_: DataType) -> str:
        family: str = "integer" if type_.family == "duration" else type_.family
        if family == "integer" and signed_bits(type_) > 64:
            family = "wide"
        name = _TYPE_NAMES[self.dialect].get(family) or {"integer": "BIGINT"}.get(family, family.upper())
        return f"CAST({sql} AS {name.format(type_.precision or MOST_DIGITS, type_.scale or 0)})"

    def constant(self, expr: Expr) -> str:
        value = expr.value
        if value is None:
            return "NULL" if expr.type.family == "null" else self.cast("NULL", expr.type)
        if isinstance(value, bool):
            return str(value).upper()
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, float) and not math.isfinite(value):
            value = "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
        return self.cast(self.text(f"{value:f}" if expr.type.family == "decimal" else str(value)), expr.type)


def _case(writer: SqlWriter, expr: Expr, parts: list[str]) -> str:
    branches = [f"WHEN {test} THEN {value}" for test, value in zip(parts[:-1:2], parts[1::2], strict=True)]
    return f"(CASE {' '.join(branches)} ELSE {parts[-1]} END)"


def _with_text(writer: SqlWriter, expr: Expr, operands: list[str]) -> str:
    text = portable_pattern(expr.value, writer.dialect) if expr.op == "matches" else expr.value
    return writer.from_template(expr, [*operands, writer.text(text)])


_SPECIAL: dict[str, Callable[[SqlWriter, Expr, list[str]], str]] = {
    "literal": lambda writer, expr, _: writer.constant(expr),
    "column": lambda writer, expr, _: writer.columns.get(expr.value) or writer.name(expr.value),
    "convert": lambda writer, expr, sql: writer.cast(sql[0], expr.type),
    "cast": lambda w, expr, sql: (
        f"({cast_text(sql[0], expr.args[0].type, expr.type, w.dialect, expr.value)})"
    ),
    "in": lambda writer, expr, sql: f"({sql[0]} IN ({', '.join(sql[1:])}))",
    "replace": lambda writer, expr, sql: f"REPLACE({sql[0]}, {', '.join(map(writer.text, expr.value))})",
    "case": _case,
    "matches": _with_text,
    "member": _with_text,
}
