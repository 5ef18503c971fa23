"""Choosing the engine from the data. No engine's library is imported until its data arrives."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from importlib.util import find_spec
from typing import Any

import polars as pl

from lineagekit.engines.base import Engine
from lineagekit.engines.files.open import open_file
from lineagekit.engines.files.records import open_in_memory, package_of, parse_records
from lineagekit.engines.polars.engine import PolarsEngine
from lineagekit.model.errors import LineageError
from lineagekit.model.types import DataType


@contextmanager
def open_data(
    data: Any,
    table: str | None = None,
    types: Mapping[str, DataType] | None = None,
    columns: Sequence[str] = (),
) -> Iterator[Engine]:
    """`data` on its engine. `table` goes with a connection.

    `types` says what a CSV file should hold, and `columns` what else its header should name.
    """
    if isinstance(data, os.PathLike):
        data = os.fspath(data)
    if isinstance(data, Engine):
        yield data
    else:
        opened = _open_frame(data, types or {}, columns) if table is None else _open_table(data, table)
        with opened as engine:
            yield engine


def _open_frame(
    data: Any, types: Mapping[str, DataType], columns: Sequence[str]
) -> AbstractContextManager[Engine]:
    package = package_of(data)
    if isinstance(data, pl.LazyFrame):
        return nullcontext(PolarsEngine(data))
    if isinstance(data, str) and re.match(r'\ufeff?\s*(?:\[\s*[\]{]|\{\s*["}])', data):
        return nullcontext(open_in_memory(parse_records(data.removeprefix("\ufeff"), "The text")))
    if package == "duckdb" and hasattr(data, "sql_query"):
        from lineagekit.engines.sql.duckdb import open_relation

        return open_relation(data)
    if package == "pyspark" and hasattr(data, "createTempView"):
        from lineagekit.engines.sql.spark import open_frame

        return open_frame(data)
    if package in ("duckdb", "psycopg", "pyspark") or _database_of(data):
        raise LineageError('A database holds many tables. Say which to check: table="orders".')
    return nullcontext(open_file(data, types, columns) if isinstance(data, str) else open_in_memory(data))


def _open_table(data: Any, table: str) -> AbstractContextManager[Engine]:
    package = _database_of(data) or package_of(data)
    if package in ("duckdb", "psycopg") and find_spec(package) is None:
        extra = "postgres" if package == "psycopg" else package
        raise LineageError(f'Checking this table needs {package}. Install it: pip install ".[{extra}]"')
    if package == "duckdb" and not hasattr(data, "sql_query"):
        from lineagekit.engines.sql.duckdb import open_database, open_table

        if isinstance(data, str):
            return nullcontext(open_database(data.removeprefix("duckdb:///"), table))
        return nullcontext(open_table(data, table))
    if package == "psycopg":
        from lineagekit.engines.sql.postgres import PostgresEngine, open_url

        return open_url(data, table) if isinstance(data, str) else nullcontext(PostgresEngine(data, table))
    if package == "pyspark" and hasattr(data, "catalog"):
        from lineagekit.engines.sql.spark import open_frame, table_frame

        return open_frame(table_frame(data, table))
    raise LineageError(
        "`table` goes with a DuckDB or psycopg connection, a SparkSession, "
        "or a URL that starts with postgresql:// or duckdb:///."
    )


def _database_of(data: object) -> str | None:
    """The driver that a URL or a database file's path calls for."""
    if not isinstance(data, str):
        return None
    if re.match(r"postgres(?:ql)?(?:\+\w+)?://", data):
        return "psycopg"
    return "duckdb" if data.startswith("duckdb:///") or data.endswith((".duckdb", ".ddb")) else None
