"""Our types from SQL's."""

from dataclasses import replace
from functools import lru_cache

from sqlglot import exp
from sqlglot.errors import SqlglotError

from lineagekit.model.types import ANY, BOOLEAN, DATE, FLOAT64, INT64, STRING, DataType


def _each(names: str, type_: DataType) -> dict[str, DataType]:
    return dict.fromkeys(names.split(), type_)


_INTEGER_BITS = {
    "TINYINT": 8,
    "SMALLINT": 16,
    "MEDIUMINT": 32,
    "INT": 32,
    "BIGINT": 64,
    "INT128": 128,
    "INT256": 256,
}
_TYPES: dict[str, DataType] = {
    **{name: DataType("integer", bits) for name, bits in _INTEGER_BITS.items()},
    **{f"U{name}": DataType("integer", bits, unsigned=True) for name, bits in _INTEGER_BITS.items()},
    "SMALLSERIAL": DataType("integer", 16),
    "SERIAL": DataType("integer", 32),
    "BIGSERIAL": DataType("integer", 64),
    "FLOAT": DataType("float", 32),
    **_each("DOUBLE UDOUBLE", FLOAT64),
    **_each("DECIMAL UDECIMAL BIGDECIMAL MONEY SMALLMONEY DECFLOAT", DataType("decimal")),
    **_each("BOOLEAN BIT", BOOLEAN),
    **_each("TEXT VARCHAR NVARCHAR TINYTEXT MEDIUMTEXT LONGTEXT NAME UUID", STRING),
    **_each("CHAR NCHAR BPCHAR FIXEDSTRING", DataType("string", padded=True)),
    **_each("VARBINARY BLOB TINYBLOB MEDIUMBLOB LONGBLOB IMAGE", DataType("binary")),
    "BINARY": DataType("binary", padded=True),
    **_each("DATE DATE32", DATE),
    **_each("TIME TIMETZ TIME_NS", DataType("time")),
    **_each("TIMESTAMP TIMESTAMPNTZ DATETIME DATETIME2 DATETIME64 SMALLDATETIME", DataType("timestamp")),
    **{f"TIMESTAMP_{unit.upper()}": DataType("timestamp", unit=unit) for unit in ("s", "ms", "ns")},
    **_each("TIMESTAMPTZ TIMESTAMPLTZ", DataType("timestamp", timezone="UTC")),
    "INTERVAL": DataType("duration"),
    **_each("JSON JSONB VARIANT SUPER", DataType("json")),
    **_each("ARRAY LIST", DataType("list")),
    **_each("STRUCT OBJECT NESTED", DataType("struct")),
    "MAP": DataType("map"),
    **_each("ENUM ENUM8 ENUM16", DataType("enum")),
    "NULL": DataType("null"),
}

_SMALL_INTEGERS = ("TINYINT", "SMALLINT", "INT")
_DIALECT_TYPES: dict[tuple[str | None, str], DataType] = {
    # In these, every integer type is one and the same, and so is every float.
    **{(dialect, name): INT64 for dialect in ("bigquery", "snowflake", "sqlite") for name in _SMALL_INTEGERS},
    **{(dialect, "FLOAT"): FLOAT64 for dialect in ("bigquery", "snowflake", "sqlite")},
}


@lru_cache(maxsize=4096)
def parse_sql_type(text: str, dialect: str | None = None) -> DataType | None:
    """The type that `dialect` spells as `text`. A spelling that it does not know is kept as `other`."""
    if not text.strip():
        return None
    try:
        return from_sql_type(exp.DataType.build(text, dialect=dialect), dialect)
    except (SqlglotError, ValueError, RecursionError):
        return DataType("other", names=(text,))


def from_sql_type(node: exp.DataType, dialect: str | None = None) -> DataType | None:
    """None where sqlglot does not know the type."""
    name = "INTERVAL" if isinstance(node.this, exp.Interval) else str(getattr(node.this, "name", node.this))
    if name == "UNKNOWN":
        return None
    inner = [_inner_type(item, dialect) for item in node.expressions]
    if name in ("NULLABLE", "LOWCARDINALITY") and inner:
        return inner[0]
    base = _DIALECT_TYPES.get((dialect, name)) or _TYPES.get(name)
    if base is None:
        return DataType("other", names=(node.sql(),))
    sizes = [int(item.name) for item in node.expressions if item.name.isdecimal()]
    match base.family:
        case "decimal" if sizes:
            return DataType("decimal", precision=sizes[0], scale=sizes[1] if len(sizes) > 1 else 0)
        case "string" | "binary":
            return replace(base, length=sizes[0] if sizes else None, padded=base.padded and bool(sizes))
        case "list" | "map" if len(inner) == (1 if base.family == "list" else 2):
            return replace(base, items=tuple(inner))
        case "struct" if all(isinstance(item, exp.ColumnDef) for item in node.expressions):
            return replace(base, items=tuple(inner), names=tuple(item.name for item in node.expressions))
        case "enum":
            labels = (item.find(exp.Literal) for item in node.expressions)
            return replace(base, names=tuple(label.name for label in labels if label))
    return base


def _inner_type(item: exp.Expression, dialect: str | None) -> DataType:
    kind = item.args.get("kind") if isinstance(item, exp.ColumnDef) else item
    return (from_sql_type(kind, dialect) if isinstance(kind, exp.DataType) else None) or ANY
