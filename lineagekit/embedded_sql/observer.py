"""Hearing DuckDB's calls. Until one of them reads or writes, there is no need for the SQL reader."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from types import ModuleType
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from lineagekit.embedded_sql.hooks import Call, Sequel, hooked
from lineagekit.embedded_sql.paths import Access, Mover, is_in_memory, paths_in
from lineagekit.frames.tracing.hooks import Namespaces
from lineagekit.frames.tracing.late_imports import when_imported
from lineagekit.frames.tracing.tracer import Tracer
from lineagekit.model.build.relation import Relation


@contextmanager
def following_duckdb(
    tracer: Tracer,
    namespaces: Namespaces,
    before_read: Callable[[str], str] | None = None,
    before_write: Callable[[str], str] | None = None,
) -> Iterator[None]:
    """Give `tracer` the lineage of what DuckDB does meanwhile. `namespaces` may hold its functions.

    `before_read` and `before_write` are told each path or URI before DuckDB opens it, and give the one
    to open instead. Lineage keeps the path as written. A database file that is not opened read-only
    is told to both, and the answer of `before_write` counts.
    """
    with ExitStack() as undo:

        def follow(duckdb: ModuleType) -> None:
            # The script's own `duckdb.py` may hide the library.
            if hasattr(duckdb, "DuckDBPyRelation"):
                observer = DuckDBObserver(duckdb, tracer, Mover(before_read, before_write))
                undo.enter_context(hooked(duckdb, observer, namespaces))
                undo.enter_context(observer.answering_polars())

        with when_imported("duckdb", follow):
            yield


if TYPE_CHECKING:
    from lineagekit.embedded_sql.rules import Rules


class DuckDBObserver:
    def __init__(self, duckdb: ModuleType, tracer: Tracer, mover: Mover) -> None:
        self._duckdb, self._tracer, self._mover = duckdb, tracer, mover
        self._instances: WeakKeyDictionary[Any, object] = WeakKeyDictionary()
        """Equal for the connections that see the same tables."""

    @cached_property
    def _rules(self) -> "Rules":
        # sqlglot takes long to import.
        from lineagekit.embedded_sql.rules import Rules

        return Rules(self._duckdb, self._tracer, self._mover, self._instance_of)

    def before(self, call: Call) -> Sequel | None:
        if call.name == "connect":
            return self._connect(call)
        if call.name in ("cursor", "duplicate"):
            parent = call.connection(self._duckdb)
            return Sequel(lambda cursor: self._share(cursor, self._instance_of(parent)))
        return None if call.name == "close" else self._rules.before(call)

    def _connect(self, call: Call) -> Sequel | None:
        database = call.argument(0, "database")
        path = next(iter(paths_in(database)), "")
        if is_in_memory(path):
            is_named = len(path) > len(":memory:")
            return Sequel(lambda made: self._share(made, path)) if is_named else None
        if path != ":default:":
            access: Access = "read" if call.argument(1, "read_only") else "both"
            call.replace(self._mover.moved_argument(database, access), 0, "database")
        return None

    def _share(self, connection: Any, instance: object) -> None:
        self._instances[connection] = instance

    def _instance_of(self, connection: Any) -> object:
        return self._instances.setdefault(connection, object())

    @contextmanager
    def answering_polars(self) -> Iterator[None]:
        """`pl.read_database` asks what its query gives. Only the connection knows what is a dataset."""
        read_query = self._tracer.read_query

        def answer(sql: str, database: str | None, *rest: Any) -> Relation:
            known = self._rules.last_result(sql) if database == "duckdb" else None
            return known or read_query(sql, database, *rest)

        self._tracer.read_query = answer
        try:
            yield
        finally:
            self._tracer.read_query = read_query
