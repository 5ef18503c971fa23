"""Rules on a Postgres table. Queries are read-only, and leave the caller's transaction as it was."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import polars as pl
import psycopg
from psycopg.rows import tuple_row

from lineagekit.engines.base import MissingTableError, Route, RowTest
from lineagekit.engines.expr.nodes import RuleError
from lineagekit.engines.sql.dialects.postgres import POSTGRES
from lineagekit.engines.sql.engine import SqlEngine, name_parts, quoted_table
from lineagekit.model.diagnostics import did_you_mean
from lineagekit.model.errors import LineageError
from lineagekit.model.types import ANY, DataType
from lineagekit.types.polars import to_polars_type
from lineagekit.types.sql import parse_sql_type

Connection = psycopg.Connection[Any]

_CONNECT_SECONDS = 15
_COLUMNS = """
SELECT a.attname, t.typtype = 'e',
       CASE WHEN t.typtype = 'd' THEN format_type(t.typbasetype, t.typtypmod)
            ELSE format_type(a.atttypid, a.atttypmod) END
FROM pg_attribute AS a JOIN pg_type AS t ON t.oid = a.atttypid
WHERE a.attrelid = to_regclass(%s) AND a.attnum > 0 AND NOT a.attisdropped
ORDER BY a.attnum
"""
_TABLES = """
SELECT oid::regclass::text FROM pg_class
WHERE relkind IN ('r', 'v', 'm', 'p', 'f') AND relnamespace::regnamespace::text !~ '^(pg_|information_schema)'
LIMIT 5000
"""
_NOT_NUMBERS = {"money": DataType("other", names=("money",)), "citext": DataType("string")}


def fetch_rows(
    connection: Connection, sql: str, values: Sequence[str] | None = None
) -> list[tuple[Any, ...]]:
    try:
        with connection.transaction(force_rollback=True), connection.cursor(row_factory=tuple_row) as cursor:
            cursor.execute("SET TRANSACTION READ ONLY")
            return cursor.execute(sql.encode(), values).fetchall()
    except psycopg.Error as error:
        cause = error.diag.message_primary or str(error).partition("\n")[0]
        raise RuleError(f"Postgres says: {cause}") from error


class PostgresEngine(SqlEngine):
    dialect = POSTGRES

    def __init__(self, connection: Connection, table: str) -> None:
        self._connection = connection
        parts = name_parts(table)
        for spelling in (parts, [part.lower() for part in parts]):
            source = quoted_table(spelling, POSTGRES)
            if columns := fetch_rows(connection, _COLUMNS, [source]):
                break
        else:
            hint = did_you_mean(table, [name for (name,) in fetch_rows(connection, _TABLES)])
            raise MissingTableError(f"Postgres has no table `{table}` that this user can see.{hint}")
        schema = {name: from_postgres_type(spelt, is_enum) for name, is_enum, spelt in columns}
        super().__init__(
            source, schema, home=(connection.info.host, connection.info.port, connection.info.dbname)
        )

    def _fetch(self, sql: str) -> list[tuple[Any, ...]]:
        return fetch_rows(self._connection, sql)

    def to_frame(self) -> pl.DataFrame:
        dtypes = {name: to_polars_type(type_) or pl.String() for name, type_ in self.schema.items()}
        outputs = [
            f"CAST(c{position} AS TEXT)" if dtype in (pl.String, pl.Categorical) else f"c{position}"
            for position, dtype in enumerate(dtypes.values())
        ]
        rows = self._fetch(f"SELECT {', '.join(outputs)} FROM {self._table}")
        return pl.DataFrame(rows, schema=dtypes, orient="row")

    def _deferred(self, sql: str) -> str:
        return sql

    def write_split(self, tests: Sequence[RowTest], reasons: str, paths: Mapping[Route, Path]) -> None:
        raise LineageError("Postgres cannot write Parquet. `split()` gives a query to store for each part.")


def from_postgres_type(spelt: str, is_enum: bool) -> DataType:
    return (
        DataType("enum") if is_enum else _NOT_NUMBERS.get(spelt) or parse_sql_type(spelt, "postgres") or ANY
    )


@contextmanager
def open_url(url: str, table: str) -> Iterator[PostgresEngine]:
    with connect(url) as connection:
        yield PostgresEngine(connection, table)


def connect(url: str) -> Connection:
    patience: dict[str, Any] = {} if "connect_timeout=" in url else {"connect_timeout": _CONNECT_SECONDS}
    plain = re.sub(r"^postgres(?:ql)?(?:\+\w+)?://", "postgresql://", url)
    credentials = plain.removeprefix("postgresql://").partition("?")[0].rpartition("@")[0]
    # The driver would take part of such a password for the host, look it up and print it.
    if re.search("[@/]", credentials) or re.search(r"://[^/@?]*:[^/@?]*\?[^=]*@", plain):
        raise LineageError(
            "The Postgres URL is ambiguous. Write `@`, `/` and `?` in a password as %40, %2F, %3F."
        )
    try:
        return psycopg.connect(plain, autocommit=True, **patience)
    except psycopg.OperationalError as error:
        cause = str(error).partition("\n")[0]
        for secret in filter(None, [credentials.partition(":")[2], *re.findall(r"password=([^&]+)", url)]):
            cause = cause.replace(secret, "***").replace(unquote(secret), "***")
    except (psycopg.Error, ValueError):
        cause = "the URL is not of the form postgresql://user:password@host:port/database"
    # Raised out here, the error holds no trace of the driver's own, which can quote the URL.
    raise LineageError(f"Postgres cannot be reached: {cause}")
