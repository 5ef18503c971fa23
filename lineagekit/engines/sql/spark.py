"""Rules on a Spark DataFrame or table."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

import polars as pl
from py4j.protocol import Py4JError  # type: ignore[import-untyped]
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import types as spark

from lineagekit.engines.base import MissingTableError, Route, RowTest
from lineagekit.engines.expr.nodes import RuleError
from lineagekit.engines.sql.dialects.spark import SPARK
from lineagekit.engines.sql.engine import SqlEngine, name_parts, quoted_table
from lineagekit.model.errors import LineageError
from lineagekit.model.secrets.text import text_without_secrets
from lineagekit.model.types import ANY, DataType
from lineagekit.types.sql import parse_sql_type


@contextmanager
def _errors(raised: type[LineageError] = RuleError, about: str = "") -> Iterator[None]:
    try:
        yield
    except (PySparkException, Py4JError) as error:
        cause = " ".join(str(error).strip().splitlines()[: 2 if isinstance(error, Py4JError) else 1])
        if about and "TABLE_OR_VIEW_NOT_FOUND" in cause:
            raised = MissingTableError
        raise raised(f"{about}Spark says: {text_without_secrets(cause)[:400]}") from error


def from_spark_type(type_: spark.DataType) -> DataType:
    match type_:
        case spark.TimestampType():
            return DataType("timestamp", unit="us", timezone="UTC")
        case spark.TimestampNTZType():
            return DataType("timestamp", unit="us")
        case spark.DayTimeIntervalType():
            return DataType("duration", unit="us")
        case spark.NullType():
            return DataType("null")
        case spark.StringType():
            return DataType("string")
        case spark.BinaryType():
            return DataType("binary")
        case spark.YearMonthIntervalType():
            return DataType("other", names=(type_.simpleString(),))
        case spark.ArrayType():
            return DataType("list", items=(from_spark_type(type_.elementType),))
        case spark.MapType():
            return DataType("map", items=(from_spark_type(type_.keyType), from_spark_type(type_.valueType)))
        case spark.StructType():
            items = tuple(from_spark_type(member.dataType) for member in type_.fields)
            return DataType("struct", items=items, names=tuple(type_.names))
    return parse_sql_type(type_.simpleString(), "spark") or ANY


class SparkEngine(SqlEngine):
    dialect = SPARK

    def __init__(self, frame: DataFrame, view: str) -> None:
        self._session = frame.sparkSession
        schema = from_spark_type(frame.schema)
        if len(schema.members) < len(schema.names):
            raise LineageError("The Spark DataFrame has two columns of one name. Rename one of them.")
        super().__init__(view, schema.members, home=None)

    def _fetch(self, sql: str) -> list[tuple[Any, ...]]:
        with _errors():
            return [tuple(row) for row in self._session.sql(sql).collect()]

    def to_frame(self) -> pl.DataFrame:
        with _errors():
            return pl.DataFrame(self._session.sql(f"SELECT * FROM {self._source}").toArrow())

    def _deferred(self, sql: str) -> DataFrame:
        with _errors():
            return self._session.sql(sql)

    def write_split(self, tests: Sequence[RowTest], reasons: str, paths: Mapping[Route, Path]) -> None:
        raise LineageError(
            "Spark writes to its own storage. Call `.write` on each part that `split()` gives."
        )


@contextmanager
def open_frame(frame: DataFrame) -> Iterator[SparkEngine]:
    view = f"lineagekit_{uuid4().hex}"
    with _errors(LineageError, "The DataFrame cannot be read. "):
        # Dropping a view drops the cache of its plan. The filter makes it a plan other than the caller's.
        frame.where("TRUE").createTempView(view)
    try:
        yield SparkEngine(frame, view)
    finally:
        # A Spark Connect plan names the view again each time that it runs.
        if "connect" not in type(frame).__module__:
            frame.sparkSession.catalog.dropTempView(view)


def table_frame(session: SparkSession, table: str) -> DataFrame:
    with _errors(LineageError, "The table cannot be read. "):
        return session.table(quoted_table(name_parts(table), SPARK))
