"""Replacing DuckDB's functions and methods for a while, without hiding the caller's variables from it.

The classes stay the same objects, so `isinstance` holds, and so does a connection from before the trace.
"""

import inspect
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial, update_wrapper
from types import FrameType, ModuleType, TracebackType
from typing import Any, Literal, NamedTuple, Protocol

from lineagekit.frames.tracing.hooks import HOOK_FILE, Namespaces, calling_as

Owner = Literal["module", "connection", "relation", "grouping"]

_CLASSES: dict[Owner, str] = {
    "connection": "DuckDBPyConnection",
    "relation": "DuckDBPyRelation",
    "grouping": "GroupedRelation",
}
_SPECIAL_METHODS = ("__arrow_c_stream__", "__getattr__", "__getitem__", "__len__", "__repr__", "__str__")
_FUNCTIONS_OF_FRAMES = ("aggregate", "alias", "distinct", "filter", "limit", "order", "project", "query_df")
_OTHER_FUNCTIONS = ("arrow", "connect", "write_csv")
_UNHOOKED = ("interrupt", "query_progress")
"""Another thread calls these while a query runs."""

_CALL = "_lineagekit_call"
_CALLING = compile(f"{_CALL}()", HOOK_FILE, "eval")


@dataclass
class Call:
    """One call to DuckDB. A method's `args` start with its object."""

    owner: Owner
    name: str
    args: list[Any]
    kwargs: dict[str, Any]
    caller: FrameType

    @property
    def operands(self) -> list[Any]:
        """The arguments, less a method's object and a function's connection."""
        named = [value for name, value in self.kwargs.items() if name != "connection"]
        return [*self.args[self._first :], *named]

    @property
    def is_on_relation(self) -> bool:
        return self.owner in ("relation", "grouping")

    @property
    def is_from_polars(self) -> bool:
        return _module_of(self.caller).startswith("polars.")

    def forget(self) -> None:
        """What the reader leaves behind has cycles, which must not keep a connection's file locked."""
        del self.args, self.kwargs, self.caller

    def connection(self, duckdb: ModuleType) -> Any:
        """That of a function, or of a connection's own method."""
        if self.owner == "connection":
            return self.args[0]
        return self.kwargs.get("connection") or duckdb.default_connection()

    def argument(self, place: int, *names: str) -> Any:
        """The one at `place`, not counting a method's object, or else the one with any of `names`."""
        if self._first + place < len(self.args):
            return self.args[self._first + place]
        return next((self.kwargs[name] for name in names if name in self.kwargs), None)

    def replace(self, value: Any, place: int, *names: str) -> None:
        if self._first + place < len(self.args):
            self.args[self._first + place] = value
        else:
            self.kwargs.update({name: value for name in names if name in self.kwargs})

    @property
    def _first(self) -> int:
        return 0 if self.owner == "module" else 1


class Sequel(NamedTuple):
    """What an observer does once a call has given its result, or has raised."""

    returned: Callable[[Any], None]
    raised: Callable[[], None] | None = None


class Observer(Protocol):
    def before(self, call: Call) -> Sequel | None:
        """May change the arguments."""


class _Replacement(NamedTuple):
    holder: Any
    name: str
    real: Any
    hook: Any


_observers: tuple[Observer, ...] = ()
_installing = threading.Lock()


@contextmanager
def hooked(duckdb: ModuleType, observer: Observer, namespaces: Namespaces) -> Iterator[None]:
    global _observers
    with _installing:
        _observers = (*_observers, observer)
        _swap(_replacements(duckdb), namespaces)
    try:
        yield
    finally:
        with _installing:
            _observers = tuple(other for other in _observers if other is not observer)
            if not _observers:
                undone = [one._replace(real=one.hook, hook=one.real) for one in _replacements(duckdb)]
                _swap(undone, namespaces)


def _swap(replacements: list[_Replacement], namespaces: Namespaces) -> None:
    for holder, name, real, hook in replacements:
        # What someone else has put there, such as a test's mock, is theirs to take away.
        if vars(holder).get(name) is real:
            setattr(holder, name, hook)
    functions = {id(real): hook for holder, _, real, hook in replacements if inspect.ismodule(holder)}
    for names in namespaces():
        names.update({name: functions[id(old)] for name, old in list(names.items()) if id(old) in functions})


@cache
def _replacements(duckdb: ModuleType) -> list[_Replacement]:
    found = []
    # DuckDB 2 has groupings, whose class it does not export.
    classes = vars(sys.modules.get(duckdb.DuckDBPyRelation.__module__, duckdb)) | vars(duckdb)
    for owner, class_name in _CLASSES.items():
        holder = classes.get(class_name)
        for name, real in vars(holder).items() if holder else ():
            is_public = name in _SPECIAL_METHODS or not name.startswith("_")
            if name == "shape":
                found.append(_Replacement(holder, name, real, property(_hook(owner, name, real.fget))))
            elif is_public and callable(real) and name not in _UNHOOKED:
                found.append(_Replacement(holder, name, real, _hook(owner, name, getattr(holder, name))))
    methods = [one.name for one in found if one.holder is duckdb.DuckDBPyConnection]
    hooks: dict[int, Any] = {}
    for name in dict.fromkeys([*methods, *_FUNCTIONS_OF_FRAMES, *_OTHER_FUNCTIONS]):
        if callable(real := vars(duckdb).get(name)):
            # `query` may be another name for `sql`, and a variable that holds it has to get one hook.
            hook = hooks.setdefault(id(real), _hook("module", name, real))
            # `pickle` looks a function up by its name.
            hook.__module__, hook.__qualname__ = duckdb.__name__, name
            found.append(_Replacement(duckdb, name, real, hook))
    return found


def _hook(owner: Owner, name: str, real: Callable[..., Any]) -> Callable[..., Any]:
    def hook(*args: Any, **kwargs: Any) -> Any:
        caller = sys._getframe(1)
        call = Call(owner, name, list(args), kwargs, _outside_duckdb(caller))
        heard = [] if _is_internal(caller) else [observer.before(call) for observer in _observers]
        sequels = [sequel for sequel in heard if sequel]
        # DuckDB looks for a table among the variables of the frame that calls it, and blames warnings
        # on that frame's line. So it is called from one that has the caller's variables and place.
        frame = call.caller
        code = _CALLING.replace(co_filename=frame.f_code.co_filename, co_firstlineno=frame.f_lineno or 1)
        variables = {**frame.f_locals, _CALL: partial(real, *call.args, **call.kwargs)}
        try:
            with calling_as("polars"):
                result = eval(code, frame.f_globals, variables)
        except BaseException as error:
            for sequel in sequels:
                if sequel.raised:
                    sequel.raised()
            _skip_next_entry(error.__traceback__)
            raise
        else:
            for sequel in sequels:
                sequel.returned(result)
            return result
        finally:
            call.forget()

    hook.__code__ = hook.__code__.replace(co_filename=HOOK_FILE)
    return update_wrapper(hook, real, updated=())


def _skip_next_entry(traceback: TracebackType | None) -> None:
    """The caller's line would be shown twice."""
    if traceback and traceback.tb_next:
        traceback.tb_next = traceback.tb_next.tb_next


def _module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def _is_duckdbs(frame: FrameType) -> bool:
    """Its Spark interface is a user of the rest, like any other library."""
    package, _, rest = _module_of(frame).partition(".")
    return package == "duckdb" and not rest.startswith("experimental")


def _is_internal(frame: FrameType) -> bool:
    return _is_duckdbs(frame) or _module_of(frame).startswith("lineagekit.")


def _outside_duckdb(frame: FrameType) -> FrameType:
    """Where DuckDB's methods are written in Python they call each other, and it looks past them."""
    while _is_duckdbs(frame) and frame.f_back:
        frame = frame.f_back
    return frame
