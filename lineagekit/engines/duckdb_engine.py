"""Rules on a DuckDB relation or table."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

import duckdb

from lineagekit.engines.engine import Route, RowTest
from lineagekit.engines.sql_engine import SqlEngine, name_parts, quoted_table
from lineagekit.engines.sql_types import parse_sql_type
from lineagekit.engines.terms import RuleError
from lineagekit.model.errors import LineageError
from lineagekit.model.names import text_without_secrets
from lineagekit.model.types import ANY, DataType


@contextmanager
def _errors(raised: type[LineageError] = RuleError, about: str = "") -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        cause = text_without_secrets(str(error).partition("\n")[0])
        raise raised(f"{about}DuckDB says: {cause}") from error


class DuckdbEngine(SqlEngine):
    name = "duckdb"
    keeps_order = True
    reasons_template = "list_filter([{}], lambda reason: reason IS NOT NULL)"

    def __init__(self, run: Callable[[str], duckdb.DuckDBPyRelation], source: str) -> None:
        self._run = run
        self.handed_out = False
        """Whether relations that read the source are now in the caller's hands."""
        with _errors(LineageError, "The table cannot be read. "):
            relation = run(f"SELECT * FROM {source}")
        types = (_from_duckdb_type(str(type_)) for type_ in relation.types)
        # A relation does not tell its connection. DuckDB itself refuses a view from another one.
        super().__init__(source, dict(zip(relation.columns, types, strict=True)), home=None)

    def _fetch(self, sql: str) -> list[tuple[Any, ...]]:
        with _errors():
            return self._run(sql).fetchall()

    def _deferred(self, sql: str) -> duckdb.DuckDBPyRelation:
        self.handed_out = True
        with _errors():
            return self._run(sql)

    def write_split(self, tests: Sequence[RowTest], reasons: str, paths: Mapping[Route, Path]) -> None:
        with _errors():
            for route, sql in self._queries(tests, reasons).items():
                self._run(sql).write_parquet(str(paths[route]))


def _from_duckdb_type(text: str) -> DataType:
    return DataType("null") if text == '"NULL"' else parse_sql_type(text, "duckdb") or ANY


@contextmanager
def open_relation(relation: duckdb.DuckDBPyRelation) -> Iterator[DuckdbEngine]:
    view = f"lineagekit_{uuid4().hex}"
    engine = DuckdbEngine(lambda sql: relation.query(view, sql), view)
    try:
        yield engine
    finally:
        if not engine.handed_out:
            with suppress(duckdb.Error):
                relation.query(view, f"DROP VIEW {view}")


def open_table(connection: duckdb.DuckDBPyConnection, table: str) -> DuckdbEngine:
    return DuckdbEngine(connection.sql, quoted_table(name_parts(table), "duckdb"))


def open_database(path: str, table: str) -> DuckdbEngine:
    """The file is closed when the engine, and every relation split from it, is gone."""
    with _errors(LineageError, f"{path} cannot be opened. "):
        return open_table(duckdb.connect(path, read_only=True), table)
