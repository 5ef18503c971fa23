"""What a table's `CREATE TABLE` puts into the columns that an `INSERT` leaves out."""

from dataclasses import dataclass, field
from typing import Any

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from lineagekit.sql.dialects import Dialect

_GIVING_NO_VALUE = (
    exp.NotNullColumnConstraint, exp.UniqueColumnConstraint, exp.CheckColumnConstraint, exp.Reference,
    exp.CommentColumnConstraint, exp.CollateColumnConstraint, exp.EncodeColumnConstraint,
)  # fmt: skip
_CONSTANT = (
    exp.Literal, exp.National, exp.Boolean, exp.Null, exp.Neg, exp.Paren, exp.Cast, exp.DataType,
    exp.DataTypeParam, exp.CurrentDate, exp.CurrentTimestamp,
)  # fmt: skip
_RECOMPUTED = (exp.ComputedColumnConstraint, exp.OnUpdateColumnConstraint)


@dataclass(frozen=True)
class Defaults:
    """Names are in lower case."""

    values: dict[str, str] = field(default_factory=dict)
    """In DuckDB's SQL, for each column whose default is a constant or null."""
    computed: frozenset[str] = frozenset()
    """The columns that the database works out anew when a row changes."""


def read_defaults(create: str, dialect: Dialect) -> Defaults:
    try:
        tree = sqlglot.parse_one(create, read=dialect.grammars[0])
    except (SqlglotError, RecursionError):
        return Defaults()
    listed = tree.this.expressions if isinstance(tree.this, exp.Schema) else []
    columns = {each.name.lower(): each for each in listed if isinstance(each, exp.ColumnDef)}
    # ClickHouse puts a zero of the type where others put null.
    otherwise = None if dialect.name == "clickhouse" else "NULL"
    return Defaults(
        {name: value for name, column in columns.items() if (value := _default(column, otherwise))},
        frozenset(name for name, column in columns.items() if any(map(_recomputes, _constraints(column)))),
    )


def _constraints(column: exp.ColumnDef) -> list[Any]:
    return [each.args.get("kind") or each for each in column.constraints]


def _recomputes(constraint: Any) -> bool:
    is_identity = isinstance(constraint, exp.GeneratedAsIdentityColumnConstraint)
    return isinstance(constraint, _RECOMPUTED) or (is_identity and bool(constraint.args.get("expression")))


def _default(column: exp.ColumnDef, otherwise: str | None) -> str | None:
    """None where only the database can tell, as for a sequence or a domain."""
    type_ = column.kind
    if type_ is None or "SERIAL" in type_.sql().upper() or type_.args.get("kind"):
        return None
    match [each for each in _constraints(column) if not isinstance(each, _GIVING_NO_VALUE)]:
        case []:
            return otherwise
        case [exp.DefaultColumnConstraint(this=value)] if all(isinstance(n, _CONSTANT) for n in value.walk()):
            return str(value.sql("duckdb"))
    return None
