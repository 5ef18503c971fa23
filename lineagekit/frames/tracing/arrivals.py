"""Data on its way into Polars: constructors, literals, and what a Python function brings along."""

import inspect
from collections.abc import Mapping
from functools import partial
from types import CodeType, FunctionType, ModuleType
from typing import Any

import polars as pl

from lineagekit.engines.polars_types import from_polars_type
from lineagekit.frames.tracing.hooks import Call
from lineagekit.frames.tracing.literals import SCALARS
from lineagekit.frames.tracing.places import is_library
from lineagekit.frames.tracing.tracer import FRAMES, Data, Tracer, names_of
from lineagekit.model.relation import Relation, combined_rows
from lineagekit.model.values import NO_ROWS, Rows, Value, computed


def constructed(tracer: Tracer, call: Call, result: Any) -> None:
    """`pl.DataFrame(data)`, `pl.from_pandas(data)` and their like."""
    is_constructor = call.name == "__init__"
    made = call.args[0] if is_constructor else result
    given = list(call.given.items())[1 if is_constructor else 0 :]
    data = next((value for name, value in given if name in ("data", "df", "tensor", "source")), None)
    if isinstance(made, pl.Series) and is_constructor:
        data = call.given.get("values", None if isinstance(name := call.given.get("name"), str) else name)
    is_recast = any(value is not None for name, value in given if name.startswith(("schema", "dtype")))
    if data is None and is_constructor:
        relation = Relation([(name, Value(logic="no rows")) for name in names_of(made)])
    else:
        relation = _followed(tracer, data, made) or arrived(tracer, data, made)
    if is_recast:
        relation = _recast(relation, made)
    tracer.assign(made, relation)


def _followed(tracer: Tracer, data: Any, made: Any) -> Relation | None:
    if isinstance(data, Data):
        relation = tracer.relation(data)
    elif id(data) in tracer.exported:
        relation = tracer.exported[id(data)]
    elif isinstance(made, pl.Series):
        return None
    elif isinstance(data, Mapping) and any(isinstance(part, pl.Series) for part in data.values()):
        relation = _side_by_side(tracer, data)
    elif isinstance(data, list | tuple) and data and all(isinstance(part, pl.Series) for part in data):
        relation = _side_by_side(tracer, {part.name: part for part in data})
    else:
        return None
    names = [name for name, _ in relation.columns]
    if len(names) == len(names_of(made)) == 1:
        return Relation([(names_of(made)[0], relation.columns[0][1])], relation.rows)
    return relation if names == names_of(made) else _unknown(tracer, made, relation.rows)


def _side_by_side(tracer: Tracer, parts: Mapping[str, Any]) -> Relation:
    columns = [(name, tracer.value(part)) for name, part in parts.items()]
    rows = [tracer.relation(part).rows for part in parts.values() if isinstance(part, pl.Series)]
    return Relation(columns, combined_rows("side by side", rows))


def arrived(tracer: Tracer, data: Any, made: Any) -> Relation:
    """A frame or a Series that was made of Python's own objects."""
    if tracer.literals.may_be_data(data) or _holds_frames(data):
        return _unknown(tracer, made, NO_ROWS)
    if isinstance(made, pl.Series):
        return (
            _unknown(tracer, made, NO_ROWS)
            if hasattr(data, "shape")
            else Relation([("", tracer.value(data))])
        )
    return tracer.unnamed(made)


def _holds_frames(data: Any) -> bool:
    """Looks at the first row alone."""
    if isinstance(data, Mapping):
        return any(map(_holds_frames, data.values()))
    if isinstance(data, list | tuple):
        return any(map(_holds_frames, data[:1] if isinstance(data, list) else data))
    return isinstance(data, FRAMES)


def _unknown(tracer: Tracer, made: Any, rows: Rows) -> Relation:
    value = tracer.literals.unknown()
    rows = rows.including(value.rows._replace(doubts=value.doubts))
    return Relation([(name, value) for name in names_of(made)], rows)


def _recast(relation: Relation, made: Any) -> Relation:
    dtypes = [made.dtype] if isinstance(made, pl.Series) else made.collect_schema().dtypes()
    columns = [
        (
            name,
            value if value.type == from_polars_type(dtype) else computed("cast", [("transformation", value)]),
        )
        for (name, value), dtype in zip(relation.columns, dtypes, strict=True)
    ]
    return Relation(columns, relation.rows)


def literal(tracer: Tracer, call: Call, result: Any) -> None:
    data = call.given["value"]
    if isinstance(data, SCALARS):
        if value := tracer.literals.of_scalar(data):
            tracer.literals.register(data, value)
    elif getattr(data, "ndim", 0):
        tracer.literals.register(pl.Series("literal", data), tracer.value(data))
    elif isinstance(data, pl.Series | list | tuple | dict):
        is_nested = not isinstance(data, pl.Series) and _holds_frames(data)
        tracer.literals.register(data, tracer.literals.unknown() if is_nested else tracer.value(data))


def hidden_arguments(tracer: Tracer, call: Call, result: Any) -> None:
    """The arguments that a plan does not hold as expressions: a Python function, the breaks of `cut`."""
    if call.name == "cut":
        breaks = tracer.value(call.given["breaks"])
        if breaks.inputs or breaks.doubts:
            tracer.literals.suspect("cut")
    elif brings_data(tracer, call.given["function"]):
        tracer.literals.suspect("function")


def brings_data(tracer: Tracer, function: Any, seen: set[int] | None = None) -> bool:
    """Whether `function` can reach a frame, or after data has left Polars, an object that could hold it."""
    seen = set() if seen is None else seen
    if isinstance(function, (*SCALARS, ModuleType, type, pl.Expr, pl.DataType)) or id(function) in seen:
        return tracer.literals.of_scalar(function) is not None
    seen.add(id(function))
    if isinstance(function, FRAMES):
        return True
    if isinstance(function, FunctionType):
        reached = [] if is_library(function.__code__.co_filename) else _reached_by(function)
    elif isinstance(function, partial):
        reached = [function.func, *function.args, *function.keywords.values()]
    elif inspect.isroutine(function) or type(function).__name__ == "ufunc":
        reached = [getattr(function, "__self__", None)]
    else:
        return tracer.literals.may_be_data(function)
    return any(brings_data(tracer, item, seen) for item in reached)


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
