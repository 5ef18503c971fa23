"""Replacing Polars' functions and methods for a while."""

import inspect
import sys
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property, update_wrapper
from pathlib import Path
from types import CodeType
from typing import Any, Literal, Protocol

import polars as pl

from lineagekit.frames.tracing.targets import Target, is_storage, targets

HOOK_FILE = str(Path(pl.__file__).with_name("<lineagekit>"))
"""Polars blames a warning on the first caller outside its folder, which has to stay the script."""

Mode = Literal["script", "polars", "expression", "twin"]
"""Who is calling. What Polars calls on its own behalf is part of the call that the script made.

Literals are heard all the same while it builds an `expression`, and in a `twin`'s call.
"""

Namespaces = Callable[[], Iterable[dict[str, Any]]]


@dataclass
class Call:
    """One call to Polars. A method's `args` start with its object."""

    owner: str
    name: str
    real: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    instead: Callable[[], Any] | None = None
    """Set by an observer that answers the call itself, as a build does for a read or a write."""
    on_error: Callable[[Exception], None] | None = None
    """Set by one that wants to hear if it raises."""

    @cached_property
    def given(self) -> dict[str, Any]:
        """The arguments that were passed, by the names of their parameters."""
        signature = _signature(self.real)
        try:
            return dict(signature.bind(*self.args, **self.kwargs).arguments)
        except TypeError:
            # A deprecated keyword is in no signature.
            return dict(zip(signature.parameters, self.args, strict=False)) | self.kwargs

    @property
    def operands(self) -> list[Any]:
        return [*self.args, *self.kwargs.values()]


_signature = cache(inspect.signature)


class Observer(Protocol):
    def before(self, call: Call) -> None: ...

    def after(self, call: Call, result: Any) -> Any:
        """Gives the result, or for an iterator one that yields the same."""

    def born(self, made: Any) -> None: ...


class _Thread(threading.local):
    def __init__(self) -> None:
        # Polars calls Python functions from threads of its own.
        started = (thread for thread in threading.enumerate() if type(thread).__name__ != "_DummyThread")
        is_pythons = threading.get_ident() in [thread.ident for thread in started]
        self.mode: Mode = "script" if is_pythons else "polars"


_thread = _Thread()
_observers: tuple[Observer, ...] = ()
_installing = threading.Lock()
_generators: set[CodeType] = set()
"""Polars' own, such as `iter_rows`, which go on calling it after their hook has returned."""


@contextmanager
def calling_as(mode: Mode) -> Iterator[None]:
    earlier, _thread.mode = _thread.mode, mode
    try:
        yield
    finally:
        _thread.mode = earlier


def is_on_twins() -> bool:
    return _thread.mode == "twin"


@contextmanager
def hooked(observer: Observer, namespaces: Namespaces) -> Iterator[None]:
    """Hear what is asked of Polars meanwhile. `namespaces` may hold functions imported from it."""
    global _observers
    with _installing:
        _observers = (*_observers, observer)
        _set_all(_replacements(), True)
        _rebind(namespaces, {id(real): hook for _, real, hook in _replacements()})
    try:
        yield
    finally:
        with _installing:
            _observers = tuple(other for other in _observers if other is not observer)
            if not _observers:
                _set_all(_replacements(), False)
                _rebind(namespaces, {id(hook): real for _, real, hook in _replacements()})


def _set_all(replacements: Sequence[tuple[Target, Any, Any]], on: bool) -> None:
    for target, real, hook in replacements:
        # What someone else has put there, such as a test's mock, is theirs to take away.
        if vars(target.holder).get(target.name) is (real if on else hook):
            setattr(target.holder, target.name, hook if on else real)


def _rebind(namespaces: Namespaces, others: dict[int, Any]) -> None:
    for names in namespaces():
        names.update({name: others[id(value)] for name, value in list(names.items()) if id(value) in others})


@cache
def _replacements() -> list[tuple[Target, Any, Any]]:
    reals = [(target, vars(target.holder)[target.name]) for target in targets()]
    return [(target, real, _replacement(target, real)) for target, real in reals]


def _replacement(target: Target, real: Any) -> Any:
    if isinstance(real, classmethod):
        return classmethod(_birth_hook(real.__func__))
    if isinstance(real, property):
        if real.fset:
            return real.setter(_hook(target, real.fset))
        return real.getter(_hook(target, real.fget))
    return _hook(target, real)


def _birth_hook(real: Callable[..., Any]) -> Callable[..., Any]:
    def hook(*args: Any, **kwargs: Any) -> Any:
        made = real(*args, **kwargs)
        for observer in _observers:
            observer.born(made)
        return made

    return _in_place_of(real, hook)


def _hook(target: Target, real: Any) -> Callable[..., Any]:
    owner, name, stores = target.owner, target.name, is_storage(target.name)
    heard_in = ("script", "expression", "twin") if name in ("lit", "is_in") else ("script",)
    inside: Mode = "expression" if owner == "Expr" and name != "is_in" else "polars"
    if inspect.isgeneratorfunction(plain := inspect.unwrap(real)):
        _generators.add(plain.__code__)

    shown, (real, deprecation) = real, _without_deprecation(real)

    def hook(*args: Any, **kwargs: Any) -> Any:
        mode, observers = _thread.mode, _observers
        if deprecation:
            warnings.warn(deprecation, DeprecationWarning, stacklevel=2)
        is_heard = observers and (mode in heard_in or (stores and _is_from_a_callback()))
        if not is_heard or sys._getframe(1).f_code in _generators:
            for observer in observers if name == "__init__" else ():
                observer.born(args[0])
            return real(*args, **kwargs) if mode != "script" else _unheard(real, args, kwargs)
        call = Call(owner, name, real, args, kwargs)
        for observer in observers:
            observer.before(call)
        _thread.mode = inside
        try:
            result = call.instead() if call.instead else real(*call.args, **call.kwargs)
            for observer in observers if result is not NotImplemented else ():
                result = observer.after(call, result)
            return result
        except Exception as error:
            if call.on_error:
                call.on_error(error)
            raise
        finally:
            _thread.mode = mode

    _in_place_of(shown, hook)
    if inspect.ismodule(target.holder):
        # `pickle` looks a function up by its name, as when it is sent to a pool of processes.
        hook.__module__, hook.__qualname__ = target.holder.__name__, name
    return hook


def _without_deprecation(real: Any) -> tuple[Any, str | None]:
    """Python's `deprecated` blames its direct caller, which would be the hook, so the hook warns instead."""
    is_pythons = inspect.isfunction(real) and "stacklevel" in real.__code__.co_freevars
    message = getattr(real, "__deprecated__", None) if is_pythons else None
    return (real.__wrapped__, message) if message else (real, None)


def _unheard(real: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    with calling_as("polars"):
        return real(*args, **kwargs)


def _in_place_of(real: Callable[..., Any], hook: Callable[..., Any]) -> Callable[..., Any]:
    hook.__code__ = hook.__code__.replace(co_filename=HOOK_FILE)
    return update_wrapper(hook, real)


def _is_from_a_callback() -> bool:
    """Whether the hook's caller is the script's own function, which Polars has called."""
    module = sys._getframe(2).f_globals.get("__name__", "")
    return module.partition(".")[0] not in ("polars", "lineagekit")
