"""What a SQL engine must say of itself, with standard SQL for all that it leaves out."""

from collections.abc import Callable, Mapping
from typing import ClassVar

from sqlglot import exp

from lineagekit.engines.expr.coercion import signed_bits
from lineagekit.engines.expr.nodes import MOST_DIGITS, RuleError
from lineagekit.engines.expr.regex import RegexSyntax
from lineagekit.model.types import DataType
from lineagekit.types.errors import CastError
from lineagekit.types.properties import TEXT_FAMILIES, decimal_size

INTEGER_NAMES = {8: "TINYINT", 16: "SMALLINT", 32: "INT", 64: "BIGINT"}
STANDARD_TYPES = {
    "boolean": "BOOLEAN",
    "date": "DATE",
    "float32": "REAL",
    "float64": "DOUBLE PRECISION",
    "string": "TEXT",
    "time": "TIME",
    "timestamp": "TIMESTAMP",
    "instant": "TIMESTAMPTZ",
}
STANDARD_FUNCTIONS = {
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


class SqlDialect:
    """One engine's SQL. Templates are for `str.format`, and `{0}` is their first operand."""

    name: str
    """sqlglot's name for it, which messages use too."""
    quote = '"'
    regex = RegexSyntax()

    types: ClassVar[Mapping[str, str]] = STANDARD_TYPES
    """The names of a cast's targets. An `instant` is a timestamp with a time zone."""
    working_types: ClassVar[Mapping[str, str]]
    """The types in which rules compute, by family. `wide` is for integers of over 64 bits."""
    narrowest_integer = 8

    functions: ClassVar[Mapping[str, str]] = STANDARD_FUNCTIONS
    """The template of each `Expr.op`, with its value as `{v}`. `op:family` is for that type of operand."""
    non_null_list: str
    """The list of those of the values `{}` that are not NULL."""

    code_point_collation = ""
    """What makes text sort by code point, where it does not by itself."""
    keeps_row_order = False
    has_try_cast = True
    has_unsigned_integers = False
    try_cast_checks_integers = False
    """`TRY_CAST` takes whole numbers of any size, and gives NULL for those that are out of range."""
    cast_truncates_floats = False

    # The operations that casts are built from.
    matches: str
    group = "REGEXP_EXTRACT({0}, {1}, {2})"
    """The numbered group `{2}` of the pattern `{1}`."""
    end_of_text = "$"
    truncate = "TRUNC({0})"
    plus_minutes: str
    wall_time = "TIMEZONE({1}, {0})"
    """An instant as the clocks of the zone `{1}` show it."""
    instant = "TIMEZONE('UTC', {0})"
    """The instant at which UTC clocks show a naive timestamp."""
    in_utc = "TIMEZONE('UTC', TIMEZONE({1}, {0}))"
    """A wall time of the zone `{1}` as UTC clocks show it."""
    timestamp_text: str
    """A naive timestamp as text, with six decimal places."""

    def identifier(self, name: str) -> str:
        return self.quote + name.replace(self.quote, self.quote * 2) + self.quote

    def literal(self, text: str) -> str:
        """Text that a cast needs, such as a pattern or the name of a zone."""
        return exp.Literal.string(text).sql(self.name)

    def rule_literal(self, text: str) -> str:
        """Text from a rule, which must mean the same whatever it holds and however the session is set."""
        if "\0" in text:
            raise RuleError(f"{self.name} cannot take text that holds a NUL character")
        return "'" + text.replace("'", "''") + "'"

    def whole(self, pattern: str) -> str:
        return self.literal(f"^(?:{pattern}){self.end_of_text}")

    def matching(self, text: str, pattern: str) -> str:
        """The text where all of it matches `pattern`, else NULL."""
        return f"CASE WHEN {self.matches.format(text, self.whole(pattern))} THEN {text} END"

    def extract(self, text: str, pattern: str, group: int = 1) -> str:
        return f"NULLIF({self.group.format(text, self.literal(pattern), group)}, '')"

    def replaced(self, text: str, pattern: str, replacement: str = "") -> str:
        return f"REGEXP_REPLACE({text}, {self.literal(pattern)}, {self.literal(replacement)})"

    def naming(self, sql: str, body: Callable[[str], str]) -> str:
        """`body(sql)`, with `sql` computed once however often `body` names it."""
        return body(sql)

    def shortest_digits(self, sql: str, source: DataType) -> str:
        """A float as the shortest text that reads back as it."""
        return self.cast(sql, DataType("string"))

    def cast(self, sql: str, target: DataType) -> str:
        return f"CAST({sql} AS {self.type_name(target)})"

    def type_name(self, type_: DataType) -> str:
        name = self._type_name(type_)
        if name is None:
            raise CastError(f"{self.name} has no type for {type_}")
        return name

    def working_type_name(self, type_: DataType) -> str:
        """The type in which a rule computes with such values. A duration is a count of microseconds."""
        if type_.family in ("integer", "duration"):
            return self.working_types["wide"] if signed_bits(type_) > 64 else "BIGINT"
        template = self.working_types.get(type_.family, type_.family.upper())
        return template.format(precision=type_.precision or MOST_DIGITS, scale=type_.scale or 0)

    def _type_name(self, type_: DataType) -> str | None:
        match type_.family:
            case "integer":
                return self._integer_name(type_.bits or 64, type_.unsigned)
            case "float" | "number":
                return self.types.get(f"float{type_.bits or 64}")
            case "decimal":
                return "DECIMAL({}, {})".format(*decimal_size(type_))
            case "timestamp" if type_.timezone:
                return self.types["instant"]
        return self.types.get("string" if type_.family in TEXT_FAMILIES else type_.family)

    def _integer_name(self, bits: int, unsigned: bool) -> str | None:
        if bits > 64:
            return None
        needed = bits * 2 if unsigned else bits
        return INTEGER_NAMES.get(max(needed, self.narrowest_integer), "DECIMAL(20, 0)")
