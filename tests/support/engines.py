"""One Polars frame, loaded into each of the four real engines."""

from itertools import count

import polars as pl
import pyarrow as pa
import pytest

from lineagekit.quality import expect

ENGINES = [
    "polars",
    "duckdb",
    pytest.param("postgres", marks=pytest.mark.postgres),
    pytest.param("spark", marks=pytest.mark.spark),
]
# Far from UTC, so that a verdict which depends on the session's zone shows.
SESSION_ZONE = "Pacific/Auckland"

_tables = count()
_POSTGRES_TYPES = {
    pl.Int8: "smallint", pl.Int32: "integer", pl.Int64: "bigint", pl.Float32: "real", pl.Float64: "float8",
    pl.Boolean: "boolean", pl.Date: "date", pl.Time: "time", pl.Duration: "interval",
    # A linguistic order, as most databases have.
    pl.String: 'text COLLATE "und-x-icu"', pl.Categorical: "text",
}  # fmt: skip


class Polars:
    name = "polars"

    def load(self, frame):
        """What `expect` takes: the data, and a table's name if the data is a connection."""
        return frame.lazy(), None

    def expect(self, frame, **others):
        return expect(*self.load(frame), others={name: self._other(each) for name, each in others.items()})

    def _other(self, frame):
        data, table = self.load(frame)
        return (data, table) if table else data

    def rows(self, part):
        return part.collect().to_dicts()

    def filtered(self, data, table, condition):
        return self.rows(data.filter(condition))

    def close(self):
        pass


class Duckdb(Polars):
    name = "duckdb"

    def __init__(self):
        import duckdb

        self.connection = duckdb.connect(config={"autoinstall_known_extensions": False})
        self.connection.execute(f"SET TimeZone = '{SESSION_ZONE}'")

    def load(self, frame):
        table = f"t{next(_tables)}"
        self.connection.from_arrow(frame.to_arrow()).create(table)
        return self.connection.table(table), None

    def rows(self, part):
        return pa.table(part).to_pylist()

    def close(self):
        self.connection.close()


class Postgres(Polars):
    name = "postgres"

    def __init__(self, url):
        import psycopg

        self.connection = psycopg.connect(url, autocommit=True, options=f"-c TimeZone={SESSION_ZONE}")

    def load(self, frame):
        table = f"t{next(_tables)}"
        columns = [
            '"{}" {}'.format(name.replace('"', '""'), _postgres_type(t)) for name, t in frame.schema.items()
        ]
        self.connection.execute(f"CREATE TEMPORARY TABLE {table} ({', '.join(columns)})")
        with self.connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
            for row in frame.rows():
                copy.write_row(row)
        return self.connection, table

    def rows(self, part):
        from psycopg.rows import dict_row

        return self.connection.cursor(row_factory=dict_row).execute(part).fetchall()

    def filtered(self, data, table, condition):
        return self.rows(f"SELECT * FROM {table} WHERE {condition}")

    def close(self):
        self.connection.close()


def _postgres_type(dtype):
    if isinstance(dtype, pl.List):
        return _postgres_type(dtype.inner).split()[0] + "[]"
    if isinstance(dtype, pl.Decimal):
        return f"numeric({dtype.precision}, {dtype.scale})"
    if isinstance(dtype, pl.Datetime):
        return "timestamptz" if dtype.time_zone else "timestamp"
    return _POSTGRES_TYPES[dtype.base_type()]


class Spark(Polars):
    name = "spark"

    def __init__(self, session):
        self.session, self._zone = session, session.conf.get("spark.sql.session.timeZone")
        session.conf.set("spark.sql.session.timeZone", SESSION_ZONE)

    def load(self, frame):
        from pyspark.sql.pandas.types import from_arrow_schema

        table = frame.with_columns(pl.selectors.categorical().cast(pl.String)).to_arrow()
        schema = from_arrow_schema(table.schema, prefer_timestamp_ntz=True)
        return self.session.createDataFrame(table, schema), None

    def rows(self, part):
        return [row.asDict(recursive=True) for row in part.collect()]

    def close(self):
        self.session.conf.set("spark.sql.session.timeZone", self._zone)


def start_engine(name, request):
    if name == "postgres":
        return Postgres(request.getfixturevalue("postgres_url"))
    if name == "spark":
        return Spark(request.getfixturevalue("spark"))
    return Duckdb() if name == "duckdb" else Polars()
