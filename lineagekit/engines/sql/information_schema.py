"""The tables and columns in the catalog of a Postgres, DuckDB or SQLite database. No row is read."""

import re
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

from lineagekit.model.errors import LineageError
from lineagekit.model.types import ANY, DataType
from lineagekit.types.sql import parse_sql_type

Table = tuple[str, str]
"""A schema, and a table or view in it."""

_POSTGRES_COLUMNS = """
SELECT n.nspname, c.relname, a.attname, t.typtype = 'e',
       CASE WHEN t.typtype = 'd' THEN format_type(t.typbasetype, t.typtypmod)
            ELSE format_type(a.atttypid, a.atttypmod) END
FROM pg_class AS c
JOIN pg_namespace AS n ON n.oid = c.relnamespace
JOIN pg_attribute AS a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
JOIN pg_type AS t ON t.oid = a.atttypid
WHERE c.relkind IN ('r', 'v', 'm', 'p', 'f') AND n.nspname !~ '^(pg_|information_schema$)'
ORDER BY c.oid, a.attnum
"""
_DUCKDB_COLUMNS = """
SELECT schema_name, table_name, column_name, data_type FROM duckdb_columns()
WHERE NOT internal AND database_name = current_database()
ORDER BY schema_name, table_name, column_index
"""
_SQLITE_TABLES = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
_SQLITE_COLUMNS = "SELECT name, type FROM pragma_table_xinfo(?) WHERE hidden != 1 ORDER BY cid"
_SQLITE_LOG_AHEAD = b"\x02\x02"


@dataclass
class Database:
    name: str
    search_path: list[str]
    """The schemas in which a name with no schema is looked for."""
    tables: dict[Table, dict[str, DataType]] = field(default_factory=dict)
    unreadable: dict[Table, str] = field(default_factory=dict)
    """Why the columns of a table cannot be listed."""
    has_schemas: bool = True

    def add(self, columns: Iterable[tuple[str, str, str, DataType | None]]) -> None:
        for schema, table, column, type_ in columns:
            self.tables.setdefault((schema, table), {})[column] = type_ or ANY


def read_database(url: str) -> Database:
    """`url` may be a file's path. It may also hold a password, so no error quotes it."""
    if re.match(r"postgres(ql)?(\+\w+)?://", url):
        return _postgres(url)
    path = Path(re.sub(r"^(duckdb|sqlite)(\+\w+)?:///([^?]*).*", r"\3", url)).expanduser()
    if "://" in url and path == Path(url):
        raise LineageError("The URL must start with postgresql://, duckdb:/// or sqlite:///.")
    try:
        with path.open("rb") as file:
            opening = file.read(20)
    except OSError as error:
        raise LineageError(f"The database file cannot be read: {error.strerror}. Check the path.") from None
    if opening.startswith(b"SQLite format 3\0"):
        return _sqlite(path, logs_ahead=opening.endswith(_SQLITE_LOG_AHEAD))
    if opening[8:12] == b"DUCK":
        return _duckdb(path)
    raise LineageError("The file is neither a DuckDB nor a SQLite database. Check the path.")


def _need(package: str, extra: str) -> None:
    if find_spec(package) is None:
        raise LineageError(f'This database needs {package}. Install it: pip install ".[{extra}]"')


def _postgres(url: str) -> Database:
    _need("psycopg", "postgres")
    from lineagekit.engines.sql.postgres import connect, fetch_rows, from_postgres_type

    with connect(url) as connection:
        [(name, search_path)] = fetch_rows(connection, "SELECT current_database(), current_schemas(false)")
        rows = fetch_rows(connection, _POSTGRES_COLUMNS)
    database = Database(name, search_path)
    database.add(
        (schema, table, column, from_postgres_type(text, is_enum))
        for schema, table, column, is_enum, text in rows
    )
    return database


def _duckdb(path: Path) -> Database:
    _need("duckdb", "duckdb")
    import duckdb

    try:
        with duckdb.connect(path.absolute(), True, {"autoinstall_known_extensions": False}) as connection:
            [(name,)] = connection.sql("SELECT current_database()").fetchall()
            rows = connection.sql(_DUCKDB_COLUMNS).fetchall()
    except duckdb.Error as error:
        cause = str(error).partition("\n")[0]
        raise LineageError(f"DuckDB says: {cause}") from error
    database = Database(name, ["main"])
    database.add(
        (schema, table, column, parse_sql_type(text or "", "duckdb")) for schema, table, column, text in rows
    )
    return database


def _sqlite(path: Path, *, logs_ahead: bool) -> Database:
    # Even a reader leaves two files beside such a database. With no log there, nobody has it open.
    is_at_rest = logs_ahead and not Path(f"{path.resolve()}-wal").exists()
    options = "mode=ro&immutable=1" if is_at_rest else "mode=ro"
    uri = f"{path.resolve().as_uri()}?{options}"
    database = Database(path.stem, ["main"], has_schemas=False)
    try:
        with closing(sqlite3.connect(uri, uri=True)) as connection:
            for (table,) in connection.execute(_SQLITE_TABLES).fetchall():
                try:
                    columns = connection.execute(_SQLITE_COLUMNS, [table]).fetchall()
                except sqlite3.OperationalError as error:
                    database.unreadable["main", table] = f"SQLite says: {error}."
                else:
                    database.add(("main", table, n, parse_sql_type(text, "sqlite")) for n, text in columns)
    except sqlite3.Error as error:
        raise LineageError(f"SQLite says: {error}.") from error
    return database
