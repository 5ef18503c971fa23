"""Connections that connect to nothing, so that code gets as far as the `read_database` that we answer."""

from collections.abc import Callable
from functools import partial
from types import ModuleType, SimpleNamespace
from typing import TYPE_CHECKING, Any, NoReturn, Self

import polars as pl

from lineagekit.frames.tracing.late_imports import when_imported
from lineagekit.sandbox.guard import Refused

if TYPE_CHECKING:
    from lineagekit.project.python.worker.workplace import Workplace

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
_RUNS_SQL = frozenset(["execute", "executemany", "exec_driver_sql", "copy", "copy_expert", "callproc"])
_GIVES_ROWS = ("fetch", "scalar", "all", "one", "first", "mappings")


class Unconnected:
    """An engine, a connection, a cursor or a transaction. It takes any call, but has no rows to give."""

    def __init__(self, dialect: str | None, on_statement: Callable[[], None] = lambda: None) -> None:
        self.dialect, self._on_statement = SimpleNamespace(name=dialect), on_statement
        self.bind = self

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._refuse if name.startswith(_GIVES_ROWS) else partial(self._take, name)

    def _take(self, name: str, *arguments: Any, **options: Any) -> Self:
        if name in _RUNS_SQL:
            self._on_statement()
        return self

    def _refuse(self, *arguments: Any, **options: Any) -> NoReturn:
        raise Refused("connection", "a database")

    __iter__ = _refuse

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        return None


def stand_in_for_drivers(workplace: "Workplace") -> None:
    def tell(*, gives_rows: bool) -> None:
        if workplace.listener:
            workplace.listener.on_statement(gives_rows=gives_rows)

    def replace_connect(dialect: str | None, module: ModuleType) -> None:
        vars(module)["connect"] = lambda *_, **__: Unconnected(dialect, partial(tell, gives_rows=False))

    def replace_engine(module: ModuleType) -> None:
        real = module.create_engine

        def create_engine(url: Any, **options: Any) -> Any:
            scheme, is_url, _ = str(url).partition("://")
            dialect = scheme.partition("+")[0] if is_url else None
            return (
                real(url, **options)
                if dialect == "sqlite"
                else Unconnected(dialect, partial(tell, gives_rows=False))
            )

        vars(module)["create_engine"] = vars(module.engine)["create_engine"] = create_engine

    def note_statement(sql: str) -> None:
        verb = sql.lstrip()[:6].lower()
        if verb in ("insert", "update") or "select" in sql.lower():
            tell(gives_rows=verb not in ("insert", "update", "create"))

    def replace_in_pandas(module: ModuleType) -> None:
        """pandas would ask the server what tables there are."""
        write, read = module.DataFrame.to_sql, module.read_sql

        def to_sql(frame: Any, name: str, con: Any, *arguments: Any, **options: Any) -> Any:
            if workplace.listener:
                workplace.listener.on_table_written(
                    ".".join(filter(None, [options.get("schema"), name])), list(map(str, frame))
                )
            with workplace.calls.paused():
                return (
                    None
                    if isinstance(con, Unconnected | str)
                    else write(frame, name, con, *arguments, **options)
                )

        def read_sql(sql: Any, con: Any, *arguments: Any, **options: Any) -> Any:
            if isinstance(con, Unconnected | str):
                return pl.read_database(str(sql), con).to_pandas()
            return read(sql, con, *arguments, **options)

        module.DataFrame.to_sql = to_sql
        vars(module).update(read_sql=read_sql, read_sql_query=read_sql)

    def move_sqlite(module: ModuleType) -> None:
        real = module.connect

        def connect(database: Any, *arguments: Any, **options: Any) -> Any:
            connection = real(_in_the_copy(workplace, database), *arguments, **options)
            connection.set_trace_callback(note_statement)
            return connection

        vars(module)["connect"] = vars(module.dbapi2)["connect"] = connect

    actions: dict[str, Callable[[ModuleType], None]] = {
        "sqlalchemy": replace_engine,
        "sqlite3": move_sqlite,
        "pandas": replace_in_pandas,
    }
    actions |= {name: partial(replace_connect, dialect) for name, dialect in _DIALECTS.items()}
    for name, action in actions.items():
        workplace.enter_context(when_imported(name, action))


def _in_the_copy(workplace: "Workplace", database: Any) -> Any:
    """`database` is a path, or SQLite's URI of one."""
    text = str(database)
    path, mark, query = (
        text.removeprefix("file:").partition("?") if text.startswith("file:") else (text, "", "")
    )
    if (
        path in ("", ":memory:")
        or "mode=memory" in query
        or workplace.calls.is_paused
        or not workplace.listener
    ):
        return database
    moved = workplace.listener.for_sqlite(path)
    return f"file:{moved}{mark}{query.replace('mode=ro', 'mode=rwc')}" if text.startswith("file:") else moved
