"""A typed expression as SQL. The dialect quotes every name and value."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from lineagekit.engines.expr.nodes import NOT_FINITE_NAMES, Expr, RuleError
from lineagekit.engines.expr.regex import portable_pattern
from lineagekit.engines.sql.casts import cast_text
from lineagekit.engines.sql.dialects.base import SqlDialect
from lineagekit.model.types import DataType

_COMPARISONS = {"eq": "=", "ne": "<>", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_CHAINED = {"and": "AND", "or": "OR", "add": "+", "sub": "-", "mul": "*", "concat": "||", **_COMPARISONS}
_FUNCTIONS = ("coalesce", "greatest", "least", "abs", "lower", "upper", "count", "sum", "avg", "min", "max")
_BY_ORDER = ("lt", "le", "gt", "ge", "greatest", "least", "min", "max")


@dataclass(frozen=True)
class SqlWriter:
    dialect: SqlDialect
    columns: Mapping[str, str] = field(default_factory=dict)
    """The SQL for each column that is not simply its quoted name."""

    def write(self, expr: Expr) -> str:
        if expr.op == "native":
            raise RuleError(
                f"a Polars expression cannot run on {self.dialect.name}. Write the rule as SQL text"
            )
        operands = [self.write(argument) for argument in expr.args]
        collation = self.dialect.code_point_collation
        if collation and expr.op in _BY_ORDER and expr.args[0].type.family == "string":
            operands[0] = f"({operands[0]}{collation})"
        if expr.op in _CHAINED:
            return "(" + f" {_CHAINED[expr.op]} ".join(operands) + ")"
        if expr.op in _FUNCTIONS:
            return f"{expr.op.upper()}({', '.join(operands)})"
        if expr.op in _SPECIAL:
            return _SPECIAL[expr.op](self, expr, operands)
        return self.from_template(expr, operands)

    def from_template(self, expr: Expr, operands: list[str]) -> str:
        functions, types = self.dialect.functions, self.dialect.working_types
        first = expr.args[0].type if expr.args else expr.type
        family = "instant" if first.timezone else first.family
        template = functions.get(f"{expr.op}:{family}") or functions[expr.op]
        return template.format(*operands, v=expr.value, double=types["float"], text=types["string"])

    def cast(self, sql: str, type_: DataType) -> str:
        return f"CAST({sql} AS {self.dialect.working_type_name(type_)})"

    def constant(self, expr: Expr) -> str:
        value = expr.value
        if value is None:
            return "NULL" if expr.type.family == "null" else self.cast("NULL", expr.type)
        if isinstance(value, bool):
            return str(value).upper()
        if isinstance(value, str):
            return self.dialect.rule_literal(value)
        if isinstance(value, float) and not math.isfinite(value):
            text = NOT_FINITE_NAMES[str(value)]
        elif expr.type.family == "decimal":
            text = f"{value:f}"
        else:
            text = str(value)
        return self.cast(self.dialect.rule_literal(text), expr.type)


def _case(writer: SqlWriter, expr: Expr, parts: list[str]) -> str:
    branches = [f"WHEN {test} THEN {value}" for test, value in zip(parts[:-1:2], parts[1::2], strict=True)]
    return f"(CASE {' '.join(branches)} ELSE {parts[-1]} END)"


def _cast(writer: SqlWriter, expr: Expr, operands: list[str]) -> str:
    return f"({cast_text(operands[0], expr.args[0].type, expr.type, writer.dialect, expr.value)})"


def _replace(writer: SqlWriter, expr: Expr, operands: list[str]) -> str:
    old, new = map(writer.dialect.rule_literal, expr.value)
    return f"REPLACE({operands[0]}, {old}, {new})"


def _with_text(writer: SqlWriter, expr: Expr, operands: list[str]) -> str:
    text = portable_pattern(expr.value, writer.dialect.regex) if expr.op == "matches" else expr.value
    return writer.from_template(expr, [*operands, writer.dialect.rule_literal(text)])


_SPECIAL: dict[str, Callable[[SqlWriter, Expr, list[str]], str]] = {
    "literal": lambda writer, expr, _: writer.constant(expr),
    "column": lambda writer, expr, _: writer.columns.get(expr.value) or writer.dialect.identifier(expr.value),
    "convert": lambda writer, expr, sql: writer.cast(sql[0], expr.type),
    "cast": _cast,
    "in": lambda writer, expr, sql: f"({sql[0]} IN ({', '.join(sql[1:])}))",
    "replace": _replace,
    "case": _case,
    "matches": _with_text,
    "member": _with_text,
}
