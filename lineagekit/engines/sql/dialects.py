"""How DuckDB, Postgres and Spark spell the few operations that casts are built from."""

from collections.abc import Callable
from dataclasses import dataclass

from sqlglot import exp

from lineagekit.model.types import DataType
from lineagekit.types.errors import CastError
from lineagekit.types.properties import TEXT_FAMILIES, decimal_size

_INTEGERS = {8: "TINYINT", 16: "SMALLINT", 32: "INT", 64: "BIGINT", 128: "HUGEINT"}


@dataclass(frozen=True, slots=True)
class Spelling:
    """Templates for `str.format`, in which `{0}` is the operand."""

    name: str
    types: dict[str, str]
    matches: str
    group: str
    """The numbered group `{2}` of the pattern `{1}`."""
    replace: str
    plus_minutes: str
    wall_time: str
    """An instant as the clocks of the zone `{1}` show it."""
    instant: str
    """The instant at which UTC clocks show a naive timestamp."""
    in_utc: str
    """A wall time of the zone `{1}` as UTC clocks show it."""
    timestamp_text: str
    truncate: str

    def literal(self, text: str) -> str:
        return exp.Literal.string(text).sql(self.name)

    def whole(self, pattern: str) -> str:
        # Java's `$` also matches before a final newline.
        return self.literal(f"^(?:{pattern})" + (r"\z" if self.name == "spark" else "$"))

    def matching(self, text: str, pattern: str) -> str:
        """The text where all of it matches `pattern`, else NULL."""
        return f"CASE WHEN {self.matches.format(text, self.whole(pattern))} THEN {text} END"

    def extract(self, text: str, pattern: str, group: int = 1) -> str:
        return f"NULLIF({self.group.format(text, self.literal(pattern), group)}, '')"

    def replaced(self, text: str, pattern: str, replacement: str = "") -> str:
        return self.replace.format(text, self.literal(pattern), self.literal(replacement))

    def naming(self, sql: str, body: Callable[[str], str]) -> str:
        """`body(sql)`. Spark computes a repeated operand again in each branch, so there it is bound once."""
        if self.name != "spark":
            return body(sql)
        return f"TRANSFORM(ARRAY({sql}), __bound -> {body('__bound')})[0]"

    def cast(self, sql: str, target: DataType) -> str:
        return f"CAST({sql} AS {self.type_name(target)})"

    def type_name(self, type_: DataType) -> str:
        name = self._type_name(type_)
        if name is None:
            raise CastError(f"{self.name} has no type for {type_}")
        return name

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
            case "list" | "map" if self.name == "spark" and type_.items:
                inner = ", ".join(map(self.type_name, type_.items))
                return f"{'ARRAY' if type_.family == 'list' else 'MAP'}<{inner}>"
            case "struct" if self.name == "spark":
                members = (
                    f"{backquoted(name)}: {self.type_name(item)}" for name, item in type_.members.items()
                )
                return f"STRUCT<{', '.join(members)}>"
        return self.types.get("string" if type_.family in TEXT_FAMILIES else type_.family)

    def _integer_name(self, bits: int, unsigned: bool) -> str | None:
        if self.name == "duckdb":
            return ("U" * unsigned + _INTEGERS[bits]).replace("UINT", "UINTEGER") if bits <= 128 else None
        if bits > 64:
            return None
        held = max(bits * 2 if unsigned else bits, 16 if self.name == "postgres" else 8)
        return "DECIMAL(20, 0)" if held > 64 else _INTEGERS[held]


def backquoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


_SHARED_TYPES = {"boolean": "BOOLEAN", "date": "DATE", "float32": "REAL"}
_POSTGRES_TYPES = {
    **_SHARED_TYPES,
    "float64": "DOUBLE PRECISION",
    "string": "TEXT",
    "time": "TIME",
    "timestamp": "TIMESTAMP",
    "instant": "TIMESTAMPTZ",
}
SPELLINGS = {
    "duckdb": Spelling(
        name="duckdb",
        types=_POSTGRES_TYPES,
        matches="REGEXP_MATCHES({0}, {1})",
        group="REGEXP_EXTRACT({0}, {1}, {2})",
        replace="REGEXP_REPLACE({0}, {1}, {2})",
        plus_minutes="({0} + TO_MINUTES({1}))",
        wall_time="TIMEZONE({1}, {0})",
        instant="TIMEZONE('UTC', {0})",
        in_utc="TIMEZONE('UTC', TIMEZONE({1}, {0}))",
        timestamp_text="STRFTIME({0}, '%Y-%m-%d %H:%M:%S.%f')",
        truncate="TRUNC({0})",
    ),
    "postgres": Spelling(
        name="postgres",
        types=_POSTGRES_TYPES,
        matches="{0} ~ {1}",
        group="(REGEXP_MATCH({0}, {1}))[{2}]",
        replace="REGEXP_REPLACE({0}, {1}, {2})",
        plus_minutes="({0} + MAKE_INTERVAL(mins => {1}))",
        wall_time="TIMEZONE({1}, {0})",
        instant="TIMEZONE('UTC', {0})",
        in_utc="TIMEZONE('UTC', TIMEZONE({1}, {0}))",
        timestamp_text="TO_CHAR({0}, 'YYYY-MM-DD HH24:MI:SS.US')",
        truncate="TRUNC({0})",
    ),
    # Spark reads and shows instants in the session's zone, so they are reached by counting from 1970.
    "spark": Spelling(
        name="spark",
        types={
            **_SHARED_TYPES,
            "float64": "DOUBLE",
            "string": "STRING",
            "binary": "BINARY",
            "timestamp": "TIMESTAMP_NTZ",
            "instant": "TIMESTAMP",
            "duration": "INTERVAL DAY TO SECOND",
            "any": "VOID",
            "null": "VOID",
        },
        matches="{0} RLIKE {1}",
        group="REGEXP_EXTRACT({0}, {1}, {2})",
        replace="REGEXP_REPLACE({0}, {1}, {2})",
        plus_minutes="({0} + MAKE_DT_INTERVAL(0, 0, {1}))",
        wall_time=(
            "CONVERT_TIMEZONE('UTC', {1}, TIMESTAMP_NTZ '1970-01-01 00:00:00' "
            "+ INTERVAL '0.000001' SECOND * UNIX_MICROS({0}))"
        ),
        instant=(
            "TIMESTAMP_MICROS(CAST(CAST(CAST({0} - TIMESTAMP_NTZ '1970-01-01 00:00:00' AS INTERVAL SECOND) "
            "AS DECIMAL(20, 6)) * 1000000 AS BIGINT))"
        ),
        in_utc="CONVERT_TIMEZONE({1}, 'UTC', {0})",
        timestamp_text="CAST({0} AS STRING)",
        truncate="CASE WHEN {0} < 0 THEN CEIL({0}) ELSE FLOOR({0}) END",
    ),
}
