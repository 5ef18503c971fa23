"""Following DuckDB for as long as a trace lasts."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import ModuleType

from lineagekit.embedded_sql.hooks import hooked
from lineagekit.embedded_sql.observer import DuckDBObserver
from lineagekit.embedded_sql.paths import Mover
from lineagekit.frames.tracing.hooks import Namespaces
from lineagekit.frames.tracing.late_imports import when_imported
from lineagekit.frames.tracing.tracer import Tracer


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
