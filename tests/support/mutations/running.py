"""Runs a project's steps on real DuckDB or Postgres, and on real Polars."""

import re
from contextlib import contextmanager
from decimal import Decimal
from types import SimpleNamespace
from typing import NamedTuple

import duckdb
import polars as pl

from tests.support.mutations.sql_text import declared_tables
from tests.support.mutations.values import fits, insert, made_up

_PYTHON_ERRORS = (pl.exceptions.PolarsError, AttributeError, NameError, TypeError, ValueError)
_TABLES = (
    "SELECT table_schema || '.' || table_name FROM information_schema.tables "
    "WHERE table_schema NOT IN ('pg_catalog', 'information_schema')"
)


class Run(NamedTuple):
    # Each dataset's values by column, under the names from before the edit.
    datasets: dict[str, dict[str, list]]
    error: str = ""
    # Errors of this kind can come from a value, as a failed cast or a violated constraint does.
    may_be_the_rows: bool = False


class Duckdb:
    errors = (duckdb.Error,)

    @contextmanager
    def empty_database(self):
        # One thread keeps the order of ties. An edit must not be able to fetch an extension or read a file.
        config = {"threads": 1, "autoinstall_known_extensions": False, "enable_external_access": False}
        with duckdb.connect(config=config) as connection:
            yield connection

    def type_of(self, described):
        return str(described[1])

    def may_be_the_rows(self, error):
        kinds = (duckdb.DataError, duckdb.IntegrityError, duckdb.InvalidInputException)
        # No value at all can take such a cast, though DuckDB says so only when it meets one.
        return isinstance(error, kinds) and "Unimplemented type for cast" not in str(error)


class Postgres:
    def __init__(self, connection):
        import psycopg

        self._connection, self.errors = connection, (psycopg.Error,)

    @contextmanager
    def empty_database(self):
        with self._connection.transaction(force_rollback=True):
            yield self._connection

    def type_of(self, described):
        return described.type_display

    def may_be_the_rows(self, error):
        # The classes of SQLSTATE for cardinality, data and integrity.
        return (error.sqlstate or "")[:2] in ("21", "22", "23")


@contextmanager
def postgres_engine(url):
    import psycopg

    with psycopg.connect(url, autocommit=True, prepare_threshold=None) as connection:
        yield Postgres(connection)


def run(engine, project, edit, with_rows=True):
    """Makes the whole database anew from the edit's steps, and stops at the first that is refused."""
    place = "the database"
    with engine.empty_database() as database:
        database.execute(project.outside)
        try:
            for place, text in edit.steps.items():
                if place.endswith(".py"):
                    _call_steps(database, text)
                    continue
                database.execute(_rendered(project, text))
                for table, _ in declared_tables(text) if with_rows else ():
                    _load(engine, database, table, project, edit.old_names)
            place = "a contract"
            for query in project.contract_queries:
                database.execute(query)
            datasets = {}
            for (place,) in sorted(database.execute(_TABLES).fetchall()):
                datasets[edit.old_names.get(place, place)] = _values(database, place, edit.old_names)
        except engine.errors as error:
            return Run({}, _message(place, error), engine.may_be_the_rows(error))
        except _PYTHON_ERRORS as error:
            if not place.endswith(".py"):
                raise
            return Run({}, _message(place, error), isinstance(error, pl.exceptions.PolarsError))
    return Run(datasets)


def _message(place, error):
    return f"{place}: {type(error).__name__}: {str(error).splitlines()[0]}"


def _rendered(project, text):
    settings = project.others["lineagekit.toml"]
    return re.sub(r"\{\{ (\w+) }}", lambda name: re.search(rf'{name[1]} = "(.*)"', settings)[1], text)


def _load(engine, database, table, project, old_names):
    """A column keeps its values through a rename, a move, and a change to any type that can hold them."""
    known = project.rows.get(old_names.get(table, table))
    if not known:
        return
    count, columns = len(next(iter(known.values()))), []
    for described in database.execute(f"SELECT * FROM {table} LIMIT 0").description:
        name, sql_type = old_names.get(described[0], described[0]), engine.type_of(described)
        kept = name in known and all(fits(value, sql_type) for value in known[name])
        columns.append(known[name] if kept else made_up(name, sql_type, count))
    database.execute(insert(table, columns))


def _call_steps(database, source):
    """Calls each decorated function itself, so that lineagekit's runner has no say in the outcome."""
    steps = []

    def dataset(name, inputs):
        return lambda function: steps.append((name, inputs, function))

    namespace = {"lineagekit": SimpleNamespace(dataset=dataset)}
    exec(source.replace("import lineagekit\n", "\n"), namespace)
    for name, inputs, function in steps:
        frames = {key: database.sql(f"FROM {table}").pl().lazy() for key, table in inputs.items()}
        database.register("result", function(**frames).collect().to_arrow())
        database.execute(f"CREATE TABLE {name} AS FROM result")
        database.unregister("result")


def _values(database, dataset, old_names):
    result = database.execute(f"SELECT * FROM {dataset}")
    names, rows, columns = [described[0] for described in result.description], result.fetchall(), {}
    for at, name in enumerate(names):
        values = [row[at] for row in rows]
        if values and isinstance(values[0], dict):
            for member in values[0]:
                columns[f"{name}.{old_names.get(member, member)}"] = [_plain(v[member]) for v in values]
        else:
            old = old_names.get(name, name)
            columns[name if old in names else old] = [_plain(value) for value in values]
    return columns


def _plain(value):
    """A number is the same whatever its width, and whatever the order in which it was summed."""
    return f"{float(value) + 0:.9g}" if isinstance(value, int | float | Decimal) else repr(value)
