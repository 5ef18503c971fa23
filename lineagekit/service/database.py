"""Opening the SQLite file or the Postgres database, and bringing its tables up to date."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import Any, Self

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError

from lineagekit.export.escaping import one_line
from lineagekit.model.errors import LineageError

_WRITERS_LOCK = int.from_bytes(b"lineagek")
_SECONDS_TO_WAIT = 60
_CURE = "Give a SQLite file, or a URL such as postgresql://user@host/database."


class Database:
    """Any number of threads and processes may use one database at once."""

    def __init__(self, address: str, *, must_exist: bool = False) -> None:
        url = _url(address)
        self._is_sqlite = url.drivername == "sqlite"
        self.name = str(url.database) if self._is_sqlite else _without_password(url)
        if must_exist and self._is_sqlite and not Path(self.name).exists():
            raise LineageError(f"{self.name} does not exist. Give the service's database with --database.")
        self._engine = _sqlite_engine(url) if self._is_sqlite else _postgres_engine(url)
        self._readers = self._engine.execution_options(isolation_level="AUTOCOMMIT")
        self._writer = Lock()
        try:
            self._migrate()
        except DBAPIError as error:
            cause = one_line(str(error.orig).strip().partition("\n")[0])
            raise LineageError(f"The database {self.name} cannot be opened: {cause}. {_CURE}") from None
        except CommandError as error:
            raise LineageError(f"{self.name} was written by a later release. Upgrade lineagekit.") from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self._engine.dispose()

    def reading(self) -> Connection:
        """A connection on which each statement sees all that was committed before it."""
        return self._readers.connect()

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """A transaction that has the database to itself among writers, and is on disk once the block ends."""
        # Threads queue here, so that those who wait hold none of the connections that readers need.
        with self._writer, self._engine.begin() as connection:
            connection.exec_driver_sql(
                "BEGIN IMMEDIATE" if self._is_sqlite else f"SELECT pg_advisory_xact_lock({_WRITERS_LOCK})"
            )
            yield connection

    def _migrate(self) -> None:
        config = Config()
        config.set_main_option("script_location", "lineagekit.service:migrations")
        with self.writing() as connection:
            config.attributes["connection"] = connection
            command.upgrade(config, "head")


def _url(address: str) -> URL:
    if "://" not in address and "password=" not in address:
        url = URL.create("sqlite", database=address)
    else:
        try:
            url = make_url(address)
        except (ArgumentError, ValueError):
            # Not quoted, because it may hold a password.
            raise LineageError(f"The database's URL is malformed. {_CURE}") from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        if "@" in (url.host or ""):
            raise LineageError("The database's URL has an `@` in its password. Write that as %40.")
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        raise LineageError(f"The service keeps its data only in a SQLite file or in Postgres. {_CURE}")
    return URL.create("sqlite", database=url.database)


def _without_password(url: URL) -> str:
    return str(URL.create("postgresql", url.username, None, url.host, url.port, url.database))


def _postgres_engine(url: URL) -> Engine:
    try:
        return create_engine(
            url.update_query_dict({"connect_timeout": url.query.get("connect_timeout", "10")}),
            isolation_level="READ COMMITTED",
            pool_pre_ping=True,
            hide_parameters=True,
        )
    except ImportError as error:
        raise LineageError(
            'Postgres needs the `postgres` extra. In the checkout, run: pip install ".[postgres]"'
        ) from error


def _sqlite_engine(url: URL) -> Engine:
    engine = create_engine(url, connect_args={"timeout": _SECONDS_TO_WAIT}, hide_parameters=True)
    event.listen(engine, "connect", _prepare_sqlite)
    return engine


def _prepare_sqlite(connection: sqlite3.Connection, record: Any) -> None:
    """With a write-ahead log, readers never wait for the writer."""
    deadline = time.monotonic() + _SECONDS_TO_WAIT
    while True:
        try:
            connection.executescript(
                "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA foreign_keys=ON"
            )
        except sqlite3.OperationalError as error:
            # When two processes switch a new file to the log together, SQLite fails one without waiting.
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.05)
        else:
            return
