"""One way to put a Polars frame on each engine, and to read the result back."""

import polars as pl
import pytest

from tests.support.cast_cases import comparable
from tests.support.tiers import need_module

ENGINES = ["polars", "lazy", "arrow", "pandas", pytest.param("spark", marks=pytest.mark.spark)]


class Engine:
    def __init__(self, name, session=None):
        self.name, self.session = name, session
        if name not in ("polars", "lazy"):
            need_module("pandas")

    def load(self, frame):
        if self.name == "spark":
            from pyspark.sql.pandas.types import from_arrow_schema

            # Without a schema, Spark takes naive timestamps for instants in the session's zone.
            table = frame.to_arrow()
            schema = from_arrow_schema(table.schema, prefer_timestamp_ntz=True)
            return self.session.createDataFrame(table, schema).coalesce(1)
        if self.name == "pandas":
            return frame.to_pandas(use_pyarrow_extension_array=True)
        return frame.to_arrow() if self.name == "arrow" else frame.lazy() if self.name == "lazy" else frame

    def columns(self, data):
        if self.name in ("polars", "lazy"):
            return comparable(data.lazy().collect().to_dict(as_series=False))
        if self.name == "pandas":
            import pyarrow as pa

            data = pa.Table.from_pandas(data, preserve_index=False)
        return comparable((data.toArrow() if self.name == "spark" else data).to_pydict())

    def cast(self, options, columns):
        data = self.load(pl.DataFrame(columns))
        result = options.cast(data)
        assert type(result) is type(data)
        return self.columns(result)

    @property
    def failure(self):
        """What data that does not fit raises: a deferred engine raises its own error when it runs."""
        from lineagekit.casting import CastError

        if self.name == "spark":
            from py4j.protocol import Py4JJavaError
            from pyspark.errors import PySparkException

            return PySparkException, Py4JJavaError
        return pl.exceptions.InvalidOperationError if self.name == "lazy" else CastError
