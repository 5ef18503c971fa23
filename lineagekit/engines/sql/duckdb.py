"""Rules on a DuckDB relation or table."""

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

import duckdb
import polars as pl

from lineagekit.engines.base import Engine, MissingTableError, Route, RowTest
from lineagekit.engines.expr.nodes import RuleError
from lineagekit.engines.sql.dialects.duckdb import DUCKDB
from lineagekit.engines.sql.engine import SqlEngine, name_parts, quoted_table
from lineagekit.model.errors import LineageError
from lineagekit.model.secrets.text import text_without_secrets
from lineagekit.model.types import ANY, DataType
from lineagekit.types.sql import parse_sql_type


@contextmanager
def _errors(raised: type[LineageError] = RuleError, about: str = "") -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        cause = text_without_secrets(str(error).partition("\n")[0])
        if about and isinstance(error, duckdb.CatalogException):
            raised = MissingTableError
        raise raised(f"{about}DuckDB says: {cause}") from error


class DuckdbEngine(SqlEngine):
    dialect = DUCKDB

    def __init__(
        self,
        run: Callable[[str], Any],
        source: str,
        shared_source: Callable[[], str] | None = None,
        file: str | None = None,
    ) -> None:
        self._run: Callable[[str], duckdb.DuckDBPyRelation] = run
        self._shared_source, self._file = shared_source, file
        self.handed_out = False
        """Whether relations that read the source are now in the caller's hands."""
        with _errors(LineageError, "The table cannot be read. "):
            relation = run(f"SELECT * FROM {source}")
        types = (_from_duckdb_type(str(type_)) for type_ in relation.types)
        super().__init__(source, dict(zip(relation.columns, types, strict=True)), home=None)

    def _beside(self, table: Engine | None) -> SqlEngine:
        other = copy.copy(super()._beside(table))
        assert isinstance(other, DuckdbEngine)
        if table is not self and not (self._file and self._file == other._file):
            with _errors():
                # A relation does not tell its connection, but refuses to be combined across two.
                self._run("SELECT 1").union(other._run("SELECT 1"))
                other._source = other._shared_source() if other._shared_source else other._source
        return other

    def to_frame(self) -> pl.DataFrame:
        # Polars has no type for DuckDB's intervals, so they travel as microseconds.
        spans = [name for name, type_ in self.schema.items() if type_.family == "duration"]
        outputs = []
        for position, name in enumerate(self.schema):
            value = f"epoch_us(c{position})" if name in spans else f"(c{position})"
            outputs.append(f"{value} AS {DUCKDB.identifier(name)}")
        with _errors():
            frame: pl.DataFrame = self._run(f"SELECT {', '.join(outputs)} FROM {self._table}").pl()
        return frame.cast(dict.fromkeys(spans, pl.Duration("us")))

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
    engine = DuckdbEngine(lambda sql: relation.query(view, sql), view, lambda: f"({relation.sql_query()})")
    try:
        yield engine
    finally:
        if not engine.handed_out:
            with suppress(duckdb.Error):
                relation.query(view, f"DROP VIEW {view}")


def open_table(connection: duckdb.DuckDBPyConnection, table: str, file: str | None = None) -> DuckdbEngine:
    return DuckdbEngine(connection.sql, quoted_table(name_parts(table), DUCKDB), file=file)


def open_database(path: str, table: str) -> DuckdbEngine:
    """The file is closed when the engine, and every relation split from it, is gone."""
    with _errors(LineageError, f"{path} cannot be opened. "):
        return open_table(duckdb.connect(path, read_only=True), table, path)
