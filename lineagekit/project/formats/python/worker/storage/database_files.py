"""SQLite and DuckDB files that have the tables that the code expects, and none of the real rows."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import polars as pl

_SQLITE, _DUCKDB = b"SQLite format 3\0", b"DUCK"
_DEFINITIONS = (
    "SELECT sql FROM sqlite_master WHERE type IN ('table', 'view', 'index') AND name NOT LIKE 'sqlite%'"
)


def copy_without_rows(database: Path, copy: Path) -> bool:
    """False if the file is no database."""
    with database.open("rb") as file:
        header = file.read(len(_SQLITE))
    is_sqlite, is_duckdb = header == _SQLITE, header[8:12] == _DUCKDB
    if is_sqlite or is_duckdb:
        copy.unlink()
        (_copy_sqlite_tables if is_sqlite else _copy_duckdb_tables)(database, copy)
    return is_sqlite or is_duckdb


def _copy_sqlite_tables(database: Path, copy: Path) -> None:
    import sqlite3

    with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro&immutable=1", uri=True)) as real:
        definitions = [sql for (sql,) in real.execute(_DEFINITIONS)]
    with closing(sqlite3.connect(copy)) as empty:
        empty.executescript(";".join(definitions))


def _copy_duckdb_tables(database: Path, copy: Path) -> None:
    import duckdb

    real, empty = ("'" + str(path).replace("'", "''") + "'" for path in (database, copy))
    with duckdb.connect() as connection:
        connection.execute(f"ATTACH {real} AS real (READ_ONLY); ATTACH {empty} AS empty")
        connection.execute("COPY FROM DATABASE real TO empty (SCHEMA)")


def add_duckdb_tables(database: Path, tables: Sequence[tuple[Sequence[str], pl.DataFrame]]) -> None:
    """Each with the parts of its name. The file is made if it is not there."""
    import duckdb

    with duckdb.connect(database) as connection:
        for name, frame in tables:
            *schema, table = map(_quoted, name[-2:])
            for part in schema:
                connection.execute(f"CREATE SCHEMA IF NOT EXISTS {part}")
            connection.register("given", frame.to_arrow())
            connection.execute(f"CREATE TABLE IF NOT EXISTS {'.'.join([*schema, table])} AS FROM given")
            connection.unregister("given")


def add_sqlite_tables(database: Path, tables: Sequence[tuple[Sequence[str], pl.DataFrame]]) -> None:
    import sqlite3

    with closing(sqlite3.connect(database)) as connection, connection:
        for name, frame in tables:
            table, columns = _quoted(name[-1]), ", ".join(map(_quoted, frame.columns))
            rows = [
                [cell if isinstance(cell, int | float | None) else str(cell) for cell in row]
                for row in frame.rows()
            ]
            connection.execute(f"CREATE TABLE IF NOT EXISTS {table} ({columns})")
            connection.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * frame.width)})", rows)


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
