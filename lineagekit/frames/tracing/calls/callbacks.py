"""What a script hands to Polars and a plan does not show: its own functions."""

import inspect
from collections.abc import Callable
from functools import partial
from types import CodeType, FunctionType, ModuleType
from typing import Any

import polars as pl

from lineagekit.frames.tracing.hooks import Call, is_on_placeholders
from lineagekit.frames.tracing.operands import SCALARS, is_function
from lineagekit.frames.tracing.tracer import FRAMES, Tracer
from lineagekit.model.build.values import Value


class Renaming:
    """A function from a name to a name, which is not asked again on a placeholder's behalf."""

    def __init__(self, function: Callable[[Any], str]) -> None:
        self._function = function
        self._answers: dict[Any, str] = {}

    def __call__(self, name: Any) -> str:
        if not (is_on_placeholders() and name in self._answers):
            self._answers[name] = self._function(name)
        return self._answers[name]


def brought(tracer: Tracer, call: Call) -> Value | None:
    """The data that the call's function may read, beside what it is handed."""
    function = next(filter(is_function, call.operands), None)
    if _reaches_data(tracer, function, set()):
        return tracer.python_values.unknown()
    return tracer.python_values.operands() if function else None


def _reaches_data(tracer: Tracer, thing: Any, seen: set[int]) -> bool:
    """Whether `thing` leads to a frame or, after data has left Polars, to an object that could hold it."""
    if isinstance(thing, (*SCALARS, ModuleType, type, pl.Expr, pl.DataType)) or id(thing) in seen:
        return False
    seen.add(id(thing))
    if isinstance(thing, FRAMES):
        return True
    if isinstance(thing, FunctionType):
        reached = _reached_by(thing) if tracer.script.is_own(thing.__code__.co_filename) else []
    elif isinstance(thing, partial):
        reached = [thing.func, *thing.args, *thing.keywords.values()]
    elif inspect.isroutine(thing) or type(thing).__name__ == "ufunc":
        reached = [getattr(thing, "__self__", None), getattr(thing, "__func__", None)]
    elif type(thing).__module__ in ("re", "logging", "zoneinfo"):
        return False
    else:
        members = thing.values() if isinstance(thing, dict) else getattr(thing, "__dict__", {}).values()
        members = thing if isinstance(thing, list | tuple) else members
        return tracer.python_values.may_be_data(thing) or any(
            isinstance(member, FRAMES) for member in members
        )
    return any(_reaches_data(tracer, item, seen) for item in reached)


def _reached_by(function: FunctionType) -> list[Any]:
    codes = [function.__code__]
    for code in codes:
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    names = {name for code in codes for name in code.co_names} & function.__globals__.keys()
    return [
        *(function.__globals__[name] for name in names),
        *inspect.getclosurevars(function).nonlocals.values(),
        *(function.__defaults__ or ()),
        *(function.__kwdefaults__ or {}).values(),
    ]
