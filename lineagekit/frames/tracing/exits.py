"""Data on its way out of Polars."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from lineagekit.frames.functions import words
from lineagekit.frames.tracing.hooks import Call, calling_as
from lineagekit.frames.tracing.literals import SCALARS
from lineagekit.frames.tracing.tracer import Tracer
from lineagekit.model.inputs import Kind
from lineagekit.model.relation import Relation
from lineagekit.model.values import computed

_MOST_ITEMS = 100
_COPIES = words("__getitem__ __iter__ item row rows iter_rows to_dict to_dicts to_list")


def leave(tracer: Tracer, call: Call, result: Any, relation: Relation | None = None) -> Any:
    """`result` is a Python object that was made from the call's frame."""
    relation = relation or tracer.relation(call.args[0])
    tracer.literals.note_exit(relation.rows.datasets)
    kind: Kind = "identity" if call.name in _COPIES else "aggregation"
    value = computed(call.name, [(kind, value) for _, value in relation.columns])
    value = value._replace(rows=relation.rows.including(value.rows))
    if isinstance(result, Iterator) and call.name in _COPIES:
        return _first_noted(result, lambda item: tracer.literals.note_scalars(_scalars(item), value))
    tracer.literals.note_scalars(_scalars(result), value)
    if call.name == "to_arrow":
        tracer.export(result, relation)
    return None


def _scalars(result: Any) -> Iterator[Any]:
    if isinstance(result, SCALARS):
        yield result
    elif isinstance(result, list | tuple | dict):
        for item in islice(result.values() if isinstance(result, dict) else result, _MOST_ITEMS):
            yield from _scalars(item)


def _first_noted(items: Iterator[Any], note: Callable[[Any], None]) -> Iterator[Any]:
    for item in islice(items, _MOST_ITEMS):
        note(item)
        yield item
    yield from items


def watched(items: Iterator[Any], note: Callable[[Any], None]) -> Iterator[Any]:
    """`items`, each frame of which is shown to `note` first."""
    while True:
        with calling_as("polars"):
            if (item := next(items, None)) is None:
                return
            note(item)
        yield item
