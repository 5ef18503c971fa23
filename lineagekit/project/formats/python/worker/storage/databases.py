"""Database libraries, changed so that they reach no server and no real file."""

from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any

import polars as pl

from lineagekit.frames.tracing.late_imports import when_imported
from lineagekit.project.formats.python.worker.storage.unconnected import Unconnected
from lineagekit.project.formats.python.worker.workplace import Workplace

_DIALECTS = {
    "adbc_driver_postgresql.dbapi": "postgres",
    "databricks.sql": "databricks",
    "mysql.connector": "mysql",
    "oracledb": "oracle",
    "psycopg": "postgres",
    "psycopg2": "postgres",
    "pymssql": "tsql",
    "pymysql": "mysql",
    "pyodbc": None,
    "redshift_connector": "redshift",
    "snowflake.connector": "snowflake",
    "trino.dbapi": "trino",
}
_STORING = ("create", "insert", "update")


def disconnect_drivers(workplace: Workplace) -> None:
    """Each library is changed when the code imports it."""
    changes: dict[str, Callable[[Workplace, ModuleType], None]] = {
        "pandas": _change_pandas,
        "sqlalchemy": _change_sqlalchemy,
        "sqlite3": _change_sqlite,
        **dict.fromkeys(_DIALECTS, _change_driver),
    }
    for name, change in changes.items():
        workplace.enter_context(when_imported(name, partial(change, workplace)))


def _unconnected(workplace: Workplace, dialect: str | None) -> Unconnected:
    return Unconnected(dialect, partial(_tell_statement, workplace, gives_rows=False))


def _tell_statement(workplace: Workplace, *, gives_rows: bool) -> None:
    if workplace.listener:
        workplace.listener.on_statement(gives_rows=gives_rows)


def _change_driver(workplace: Workplace, module: ModuleType) -> None:
    vars(module)["connect"] = lambda *_, **__: _unconnected(workplace, _DIALECTS[module.__name__])


def _change_sqlalchemy(workplace: Workplace, module: ModuleType) -> None:
    real = module.create_engine

    def create_engine(url: Any, **options: Any) -> Any:
        scheme, is_url, _ = str(url).partition("://")
        dialect = scheme.partition("+")[0] if is_url else None
        return real(url, **options) if dialect == "sqlite" else _unconnected(workplace, dialect)

    vars(module)["create_engine"] = vars(module.engine)["create_engine"] = create_engine


def _change_pandas(workplace: Workplace, module: ModuleType) -> None:
    """pandas would ask the server what tables there are."""
    write, read = module.DataFrame.to_sql, module.read_sql

    def to_sql(frame: Any, name: str, con: Any, *arguments: Any, **options: Any) -> Any:
        table = ".".join(filter(None, [options.get("schema"), name]))
        if workplace.listener:
            workplace.listener.on_table_written(table, list(map(str, frame)))
        if isinstance(con, Unconnected | str):
            return None
        with workplace.calls.paused():
            return write(frame, name, con, *arguments, **options)

    def read_sql(sql: Any, con: Any, *arguments: Any, **options: Any) -> Any:
        if isinstance(con, Unconnected | str):
            return pl.read_database(str(sql), con).to_pandas()
        return read(sql, con, *arguments, **options)

    module.DataFrame.to_sql = to_sql
    vars(module).update(read_sql=read_sql, read_sql_query=read_sql)


def _change_sqlite(workplace: Workplace, module: ModuleType) -> None:
    real = module.connect

    def note_statement(sql: str) -> None:
        words = sql.lower().lstrip()
        if words.startswith(("insert", "update")) or "select" in words:
            _tell_statement(workplace, gives_rows=not words.startswith(_STORING))

    def connect(database: Any, *arguments: Any, **options: Any) -> Any:
        connection = real(_in_the_copy(workplace, database), *arguments, **options)
        connection.set_trace_callback(note_statement)
        return connection

    vars(module)["connect"] = vars(module.dbapi2)["connect"] = connect


def _in_the_copy(workplace: Workplace, database: Any) -> Any:
    """`database` is a path, or SQLite's URI of one."""
    is_uri = str(database).startswith("file:")
    path, mark, query = (
        str(database).removeprefix("file:").partition("?") if is_uri else (str(database), "", "")
    )
    is_in_memory = path in ("", ":memory:") or "mode=memory" in query
    if is_in_memory or workplace.calls.is_paused or not workplace.listener:
        return database
    moved = workplace.listener.for_sqlite(path)
    return f"file:{moved}{mark}{query.replace('mode=ro', 'mode=rwc')}" if is_uri else moved
