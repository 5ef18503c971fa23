"""Calling a step's function with its frames and arguments."""

import inspect
import typing
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

import polars as pl

from lineagekit.frames.tracing.operands import flattened
from lineagekit.model.build.catalog import Catalog
from lineagekit.model.diagnostics import did_you_mean
from lineagekit.model.errors import LineageError
from lineagekit.project.formats.python.messages import FunctionJob

_MOST_WRAPPERS = 50

Frame = pl.LazyFrame | pl.DataFrame
Frames = Callable[[str, bool | None], Frame]
"""Gives a dataset's frame: an eager one, a lazy one, or with None whichever is being tried."""


def defined_function(thing: Callable[..., Any], name: str) -> Callable[..., Any]:
    """The function called `name` inside a decorator's wrapper or object, which may not say what it wraps."""
    waiting: list[Any] = [inspect.unwrap(thing)]
    for holder in islice(waiting, _MOST_WRAPPERS):
        if inspect.isroutine(holder) and getattr(holder, "__name__", None) == name.rpartition(".")[2]:
            return holder
        held = (
            inspect.getclosurevars(holder).nonlocals
            if inspect.isfunction(holder)
            else getattr(holder, "__dict__", {})
        )
        waiting += [
            inspect.unwrap(value) for value in held.values() if callable(value) and not inspect.isclass(value)
        ]
    found: Callable[..., Any] = waiting[0]
    return found


def call_function(function: Callable[..., Any], job: FunctionJob, frames: Frames) -> Any:
    """A function that returns another, as a factory does, has that called with the inputs that are left."""
    is_passed_on = any(p.kind is p.VAR_KEYWORD for p in _signature(function).parameters.values())
    defined = defined_function(function, job.name) if is_passed_on else function
    parameters = _signature(defined).parameters
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    later = {
        name: dataset for name, dataset in job.inputs.items() if name not in parameters and not takes_any
    }
    first = {name: dataset for name, dataset in job.inputs.items() if name not in later}
    if later and not (job.target and _accepts(defined, [*first, *job.arguments])):
        raise _misfit(defined, job.inputs, job.arguments)
    result = _called(function, defined, first, job.arguments, frames)
    if later and not callable(result):
        raise _misfit(defined, job.inputs, job.arguments)
    return _called(result, result, later, {}, frames) if later else result


def _called(
    function: Callable[..., Any],
    defined: Callable[..., Any],
    inputs: Mapping[str, str],
    arguments: Mapping[str, Any],
    frames: Frames,
) -> Any:
    """`defined` has the parameters."""
    if not _accepts(defined, [*inputs, *arguments]):
        raise _misfit(defined, inputs, arguments)
    parameters = _signature(defined).parameters
    annotations = {name: parameter.annotation for name, parameter in parameters.items()}
    given = {name: frames(dataset, _wants_eager(annotations.get(name))) for name, dataset in inputs.items()}
    given |= {name: _converted(value, name, defined) for name, value in arguments.items()}
    only_by_position = [name for name, p in parameters.items() if p.kind is p.POSITIONAL_ONLY]
    return awaited(function(*[given.pop(name) for name in only_by_position if name in given], **given))


def awaited(result: Any) -> Any:
    if not inspect.iscoroutine(result):
        return result
    import asyncio

    return asyncio.run(result)


def _signature(function: Callable[..., Any]) -> inspect.Signature:
    try:
        return inspect.signature(function)
    except ValueError as error:
        raise LineageError(
            "Its parameters cannot be told. Name a function that is written in Python."
        ) from error


def _by_keyword(function: Callable[..., Any]) -> inspect.Signature:
    signature = _signature(function)
    parameters = [
        parameter.replace(kind=parameter.POSITIONAL_OR_KEYWORD)
        if parameter.kind is parameter.POSITIONAL_ONLY
        else parameter
        for parameter in signature.parameters.values()
    ]
    return signature.replace(parameters=parameters)


def _accepts(function: Callable[..., Any], names: list[str]) -> bool:
    try:
        _by_keyword(function).bind(**dict.fromkeys(names))
    except TypeError:
        return False
    return True


def _misfit(
    function: Callable[..., Any], inputs: Mapping[str, str], arguments: Mapping[str, Any]
) -> LineageError:
    parameters = _signature(function).parameters
    stray = [name for name in (*inputs, *arguments) if name not in parameters]
    lacking = [
        name
        for name, p in parameters.items()
        if p.default is p.empty
        and p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)
        and name not in {*inputs, *arguments}
    ]
    causes = [f"it has no parameter `{name}`" for name in stray[:1]]
    causes += [f"nothing is given for `{name}`" for name in lacking[:1]]
    cure = "Give each parameter a dataset in `inputs`, a value in `arguments`, or a default."
    hint = did_you_mean(stray[0], parameters) if stray else ""
    return LineageError(f"`inputs` does not fit its parameters: {', and '.join(causes)}. {cure}{hint}")


def _wants_eager(annotation: Any) -> bool | None:
    text = str(annotation)
    if "LazyFrame" in text:
        return False
    return True if "DataFrame" in text else None


def _converted(value: Any, name: str, function: Callable[..., Any]) -> Any:
    """TOML has no paths, enums or objects of settings, so a value is made into what is annotated."""
    annotation = None
    with suppress(NameError, TypeError):
        annotation = typing.get_type_hints(function).get(name)
    if annotation is None:
        return value
    from pydantic import PydanticUserError, TypeAdapter, ValidationError

    try:
        return TypeAdapter(annotation).validate_python(value)
    except PydanticUserError:
        return annotation(value) if isinstance(annotation, type) else value
    except ValidationError as error:
        first = error.errors(include_url=False)[0]
        where = ".".join(map(str, [name, *first["loc"]]))
        raise LineageError(f"`arguments.{where}` does not fit: {first['msg']}. Correct it.") from error


def returned_frames(result: Any, outputs: list[str], catalog: Catalog) -> dict[str, Frame]:
    """By dataset. Raises if it is not a frame for each."""
    if isinstance(result, Mapping):
        by_name = {catalog.named(str(name)).name: frame for name, frame in result.items()}
        result = [by_name.get(name) for name in outputs]
    results = list(result) if isinstance(result, tuple | list) else [result]
    if len(results) != len(outputs) or not all(isinstance(frame, Frame) for frame in results):
        returned = ", ".join(type(item).__name__ for item in results)
        raise LineageError(f"It returns {returned}. Return a Polars frame for each of: {', '.join(outputs)}.")
    return dict(zip(outputs, results, strict=True))


def holds_frames(result: Any) -> bool:
    items = result.values() if isinstance(result, Mapping) else flattened([result])
    return any(isinstance(item, Frame) for item in items)
