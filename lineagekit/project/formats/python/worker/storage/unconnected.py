"""A connection to nothing, with which code gets as far as the `read_database` that we answer."""

from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any, NoReturn, Self

from lineagekit.sandbox.guard import Refused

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
