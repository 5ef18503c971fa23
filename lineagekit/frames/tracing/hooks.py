"""Replacing Polars' functions and methods for a while."""

import inspect
import re
import sys
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property, update_wrapper
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any, Literal, NamedTuple, Protocol

import polars as pl
import polars.functions
from polars.dataframe.group_by import DynamicGroupBy, GroupBy, RollingGroupBy
from polars.expr.whenthen import ChainedThen, ChainedWhen, Then, When
from polars.lazyframe.group_by import LazyGroupBy

from lineagekit.model.wording import words

_OPERATORS = words("add sub mul truediv floordiv mod pow matmul and or xor")
_PROTOCOLS = words("""
    eq ne lt le gt ge neg pos abs invert len contains getitem setitem iter reversed
    copy deepcopy getstate setstate array array_ufunc arrow_c_stream dataframe
""")
_SPECIAL = frozenset(f"__{name}__" for name in (*_OPERATORS, *(f"r{n}" for n in _OPERATORS), *_PROTOCOLS))
_NO_DATA = words("collect_schema explain get_column_index show_graph")
_MADE_OF_OTHERS = frozenset(["pipe"])
_SERIES_NAMESPACES = ("arr", "bin", "cat", "dt", "ext", "list", "map", "str", "struct")
_FUNCTIONS = (
    "align_frames",
    "collect_all",
    "collect_all_async",
    "concat",
    "defer",
    "json_normalize",
    "merge_sorted",
    "union",
)
_EXPRESSION_NAMESPACES = {
    name: type(getattr(pl.all().alias(""), name))
    for name in (*_SERIES_NAMESPACES, "name")
    if name in vars(pl.Expr)
}
_NOT_OF_EXPRESSIONS = words("__getstate__ __setstate__ from_epoch lit pipe pipe_with_dtype")
_GIVES_AN_EXPRESSION = re.compile(r"\b(Expr|When)\b")
EXPRESSIONS = (pl.Expr, When, ChainedWhen, *_EXPRESSION_NAMESPACES.values())
"""An expression, and what stands between two, such as `expr.str`."""
GROUPINGS = (GroupBy, DynamicGroupBy, RollingGroupBy, LazyGroupBy)


class Target(NamedTuple):
    holder: Any
    owner: str
    """The class as the rules know it, such as `DataFrame` or `Series.str`; empty for a function."""
    name: str


def is_reader(name: str) -> bool:
    return name.startswith(("read_", "scan_")) and not name.endswith(("_schema", "_metadata"))


def is_writer(name: str) -> bool:
    return name.startswith(("write_", "sink_"))


def is_storage(name: str) -> bool:
    return is_reader(name) or is_writer(name)


def targets() -> Iterator[Target]:
    for name in vars(pl):
        if is_reader(name) or name in _FUNCTIONS or (name.startswith("from_") and name != "from_epoch"):
            yield Target(pl, "", name)
    yield from (Target(module, "", "lit") for module in (pl, polars.functions))
    yield from (target for target in _expression_targets() if target.name not in _NOT_OF_EXPRESSIONS)
    yield Target(pl.Enum, "Enum", "__init__")
    yield Target(pl.LazyFrame, "LazyFrame", "_scan_python_function")
    yield from (Target(pl.SQLContext, "SQLContext", name) for name in ("register", "unregister", "execute"))
    for grouping in GROUPINGS:
        yield from _methods(grouping, "GroupBy")
    for kind, wrap in ((pl.DataFrame, "pydf"), (pl.LazyFrame, "pyldf"), (pl.Series, "pyseries")):
        yield from _methods(kind, kind.__name__)
        yield from (Target(kind, kind.__name__, name) for name in ("__init__", f"_from_{wrap}"))
    yield from (Target(pl.DataFrame, "DataFrame", name) for name in ("columns", "height", "shape"))
    yield from (Target(kind, kind.__name__, "__str__") for kind in (pl.DataFrame, pl.Series))
    yield Target(pl.Series, "Series", "shape")
    for name in _SERIES_NAMESPACES:
        if isinstance(vars(pl.Series).get(name), property):
            yield Target(pl.Series, "Series.", name)
            yield from _methods(type(getattr(pl.Series(), name)), f"Series.{name}")


def _expression_targets() -> Iterator[Target]:
    """Any of them may be handed a value that no output may show."""
    for name in polars.functions.__all__:
        function = vars(pl).get(name)
        if isinstance(function, FunctionType) and _GIVES_AN_EXPRESSION.search(
            function.__annotations__.get("return", "")
        ):
            yield Target(pl, "Expr", name)
    for kind in (pl.Expr, When, Then, ChainedWhen, ChainedThen):
        yield from _methods(kind, "Expr")
    for name, namespace in _EXPRESSION_NAMESPACES.items():
        yield Target(pl.Expr, "Expr", name)
        yield from _methods(namespace, "Expr.name" if name == "name" else "Expr")


def _methods(kind: type, owner: str) -> Iterator[Target]:
    for name, member in vars(kind).items():
        is_public = name in _SPECIAL or not name.startswith("_")
        asks_for_a_name = name == "__contains__" and kind is not pl.Series
        is_left_alone = asks_for_a_name or name in _NO_DATA or name in _MADE_OF_OTHERS
        if isinstance(member, FunctionType) and is_public and not is_left_alone:
            yield Target(kind, owner, name)


HOOK_FILE = str(Path(pl.__file__).with_name("<lineagekit>"))
"""Polars blames a warning on the first caller outside its folder, which has to stay the script."""

Mode = Literal["script", "polars", "expression", "placeholder"]
"""Who is calling. What Polars calls on its own behalf is part of the call that the script made.

Literals are heard all the same while it builds an `expression`, and in a `placeholder`'s call.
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


def is_constructor(call: Call) -> bool:
    """`pl.DataFrame(data)`, `pl.from_pandas(data)` and their like."""
    return call.name == "__init__" or (not call.owner and call.name.startswith(("from_", "json_")))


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


def is_on_placeholders() -> bool:
    return _thread.mode == "placeholder"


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
    heard_in = ("script", "expression", "placeholder") if name in ("lit", "is_in") else ("script",)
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
