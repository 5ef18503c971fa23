"""The lineage of Series methods. Most are the expression of the same name, over a frame of one column."""

from typing import Any

import polars as pl

from lineagekit.frames.tracing.calls import frames
from lineagekit.frames.tracing.calls.callbacks import brought
from lineagekit.frames.tracing.calls.escapes import escaped
from lineagekit.frames.tracing.calls.frames import Rule
from lineagekit.frames.tracing.hooks import Call
from lineagekit.frames.tracing.tracer import Data, Tracer
from lineagekit.model.build.relation import Relation, union_by_name
from lineagekit.model.build.values import Value, computed

_NOT_OF_EXPRESSIONS = ("in_place", "multithreaded")


def namespace(tracer: Tracer, call: Call, result: Any) -> None:
    """`series.str` is an object of its own, which does not lead back to the Series."""
    own = call.args[0]
    tracer.put(result, relation=tracer.relation(own), empty=own.clear().to_frame())


def as_expression(tracer: Tracer, call: Call, result: Any) -> None:
    if not isinstance(result, Data):
        return _summed_up(tracer, call, result)
    own, *args = call.args
    placeholder = tracer.placeholder(own)
    column: Any = pl.nth(0)
    if accessor := call.owner.partition(".")[2]:
        column = getattr(column, accessor)
    kwargs = {name: value for name, value in call.kwargs.items() if name not in _NOT_OF_EXPRESSIONS}
    if call.name.startswith("__") and not accessor:
        args = [pl.lit(arg) if isinstance(arg, str) else arg for arg in args]
    placeholder = placeholder.select(getattr(column, call.name)(*args, **kwargs))
    if isinstance(result, pl.DataFrame) and placeholder.collect_schema().names() != result.columns:
        placeholder = placeholder.unnest(placeholder.collect_schema().names())
    relation = tracer.read(placeholder)
    if isinstance(result, pl.DataFrame):
        values = [value for _, value in relation.columns]
        relation = Relation(list(zip(result.columns, values, strict=True)), relation.rows)
    tracer.assign(result, relation)
    return None


def _summed_up(tracer: Tracer, call: Call, result: Any) -> None:
    """A Python value, which `dot` or `max_by` makes of a second Series too."""
    own = tracer.relation(call.args[0])
    others = [("", tracer.value(other)) for other in call.operands[1:] if isinstance(other, pl.Series)]
    escaped(tracer, call, result, Relation([*own.columns, *others], own.rows))


def _to_frame(tracer: Tracer, call: Call, result: pl.DataFrame) -> None:
    relation = tracer.relation(call.args[0])
    tracer.assign(result, Relation([(result.columns[0], relation.columns[0][1])], relation.rows))


def joined(tracer: Tracer, parts: list[pl.Series], result: pl.Series) -> None:
    relations = [tracer.relation(part) for part in parts]
    tracer.assign(result, union_by_name([Relation([("", r.columns[0][1])], r.rows) for r in relations]))


def _appended(tracer: Tracer, call: Call, result: Any) -> None:
    joined(tracer, [call.args[0], call.given["other"]], result)


def _scattered(tracer: Tracer, call: Call, result: Any) -> None:
    own, where, new = call.given.values()
    relation = tracer.relation(own)
    value = frames.scattered(tracer, relation.columns[0][1], where, new)
    tracer.assign(own if result is None else result, Relation([("", value)], relation.rows))


def _row_by_row(tracer: Tracer, call: Call, result: Any, operands: list[Value], name: str) -> None:
    value = tracer.described(computed(name, [("transformation", value) for value in operands]), f"{name}()")
    tracer.assign(result, Relation([("", value)], tracer.relation(call.args[0]).rows))


def _mapped(tracer: Tracer, call: Call, result: Any) -> None:
    own, other = tracer.value(call.args[0]), brought(tracer, call)
    own = own.used_as("aggregation") if call.name == "rolling_map" else own
    _row_by_row(tracer, call, result, [own, *([other] if other else [])], call.name)


def _zipped(tracer: Tracer, call: Call, result: Any) -> None:
    own, mask, other = call.given["self"], call.given["mask"], call.given["other"]
    chosen = tracer.value(mask).used_as("conditional")
    _row_by_row(tracer, call, result, [tracer.value(own), tracer.value(other), chosen], call.name)


def _numpy_function(tracer: Tracer, call: Call, result: Any) -> None:
    _, function, method, *inputs = call.args
    if not isinstance(result, pl.Series):
        return _summed_up(tracer, call, result)
    values = [tracer.value(operand) for operand in inputs]
    if method != "__call__" or function.signature:
        values = [value.used_as("aggregation") for value in values]
    return _row_by_row(tracer, call, result, values, function.__name__)


_GROUPS: list[tuple[str, Rule]] = [
    ("alias rename clone rechunk shrink_to_fit set_sorted __copy__ __deepcopy__", frames.copied),
    ("head tail limit slice sample clear new_from_index", frames.some_rows),
    ("__getitem__", frames.indexed),
    ("to_dummies", frames.dummies),
    ("describe", frames.summary),
    ("hist", frames.mixed),
    ("to_frame", _to_frame),
    ("append extend", _appended),
    ("__setitem__ scatter set", _scattered),
    ("map_elements rolling_map", _mapped),
    ("zip_with", _zipped),
    ("__array_ufunc__", _numpy_function),
]
SERIES_RULES = {name: rule for names, rule in _GROUPS for name in names.split()}
