"""Our types from SQL's."""

from dataclasses import replace
from functools import lru_cache

from sqlglot import exp
from sqlglot.errors import SqlglotError

from lineagekit.model.types import ANY, BOOLEAN, DATE, FLOAT64, INT64, ITEM_COUNTS, STRING, DataType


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
    """The type that a database of this dialect calls `text`. One that is not known is kept as `other`.

    Text that a person may have written goes through `parse_type`, which reads our spelling too.
    """
    if not text.strip():
        return None
    unknown = DataType("other", names=(text,))
    try:
        node = exp.DataType.build(text, dialect=dialect)
        # sqlglot takes `list<int>(3)` for a cast, which its compiled build refuses with a `TypeError`.
        return from_sql_type(node, dialect) if isinstance(node, exp.DataType) else unknown
    except (SqlglotError, ValueError, TypeError, RecursionError):
        return unknown


def from_sql_type(node: exp.DataType, dialect: str | None = None) -> DataType | None:
    """None where sqlglot does not know the type."""
    name = "INTERVAL" if isinstance(node.this, exp.Interval) else str(getattr(node.this, "name", node.this))
    if name == "UNKNOWN":
        return None
    if name in ("NULLABLE", "LOWCARDINALITY") and node.expressions:
        return _inner_type(node.expressions[0], dialect)
    base = _DIALECT_TYPES.get((dialect, name)) or _TYPES.get(name)
    if base is None:
        return DataType("other", names=(node.sql(),))
    if base.family in ("list", "map", "struct"):
        return _with_items(base, node.expressions, dialect)
    if base.family == "enum":
        labels = (item.find(exp.Literal) for item in node.expressions)
        return replace(base, names=tuple(label.name for label in labels if label))
    return _with_sizes(base, [int(item.name) for item in node.expressions if item.name.isdecimal()])


def _with_sizes(base: DataType, sizes: list[int]) -> DataType:
    if not sizes:
        return replace(base, padded=False) if base.padded else base
    if base.family == "decimal":
        return DataType("decimal", precision=sizes[0], scale=sizes[1] if len(sizes) > 1 else 0)
    if base.family in ("string", "binary"):
        return replace(base, length=sizes[0])
    return base


def _with_items(base: DataType, items: list[exp.Expression], dialect: str | None) -> DataType:
    types = tuple(_inner_type(item, dialect) for item in items)
    if base.family != "struct":
        return replace(base, items=types) if len(types) == ITEM_COUNTS[base.family] else base
    if all(isinstance(item, exp.ColumnDef) for item in items):
        return replace(base, items=types, names=tuple(item.name for item in items))
    return base


def _inner_type(item: exp.Expression, dialect: str | None) -> DataType:
    kind = item.args.get("kind") if isinstance(item, exp.ColumnDef) else item
    return (from_sql_type(kind, dialect) if isinstance(kind, exp.DataType) else None) or ANY


_PLAIN_SPELLINGS = {
    "boolean": "BOOLEAN",
    "date": "DATE",
    "time": "TIME",
    "duration": "INTERVAL",
    "json": "JSON",
}
_INTEGER_SPELLINGS = {bits: name for name, bits in _INTEGER_BITS.items()}


@lru_cache(maxsize=4096)
def to_sql_type(type_: DataType, dialect: str | None = None) -> str | None:
    """How a database of this dialect spells `type_`. None if what is known of it does not settle that."""
    node = _type_node(type_)
    return node.sql(dialect) if node else None


def _type_node(type_: DataType) -> exp.DataType | None:
    if type_.family not in ("list", "map", "struct"):
        name = _scalar_spelling(type_)
        return exp.DataType.build(name) if name else None
    items: list[exp.Expression | None] = [_type_node(item) for item in type_.items]
    if not items or not all(items):
        return None
    if type_.family == "struct":
        items = [
            exp.ColumnDef(this=exp.to_identifier(name), kind=item)
            for name, item in zip(type_.names, items, strict=True)
        ]
    kind = {"list": "ARRAY", "map": "MAP", "struct": "STRUCT"}[type_.family]
    return exp.DataType(this=exp.DataType.Type[kind], expressions=items, nested=True)


def _scalar_spelling(type_: DataType) -> str | None:
    match type_.family:
        case "integer":
            return "U" * type_.unsigned + _INTEGER_SPELLINGS.get(type_.bits or 64, "BIGINT")
        case "float":
            return "FLOAT" if type_.bits == 32 else "DOUBLE"
        case "decimal":
            return f"DECIMAL({type_.precision}, {type_.scale or 0})" if type_.precision else "DECIMAL"
        case "string":
            return f"{'CHAR' if type_.padded else 'VARCHAR'}({type_.length})" if type_.length else "VARCHAR"
        case "binary":
            return "VARBINARY"
        case "timestamp":
            return "TIMESTAMPTZ" if type_.timezone else "TIMESTAMP"
    return _PLAIN_SPELLINGS.get(type_.family)
