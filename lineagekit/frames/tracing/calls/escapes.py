"""The rules for calls through which data escapes to Python."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import polars as pl

from lineagekit.frames.tracing.hooks import Call, calling_as
from lineagekit.frames.tracing.operands import SCALARS
from lineagekit.frames.tracing.redaction.literals import is_data
from lineagekit.frames.tracing.redaction.queries import with_literals_hidden
from lineagekit.frames.tracing.tracer import RULE_FAILURES, Tracer
from lineagekit.model.build.relation import Relation
from lineagekit.model.build.values import NO_DOUBTS, Value, computed, logic_of
from lineagekit.model.inputs import Kind
from lineagekit.model.wording import words

_MOST_ITEMS = 100
_COPIES = words("__getitem__ __iter__ __array__ item row rows iter_rows rows_by_key")


def escaped(tracer: Tracer, call: Call, result: Any, relation: Relation | None = None) -> None:
    """`result` is a Python object that was made from the call's frame."""
    relation = relation or tracer.relation(call.args[0])
    is_copy = call.name in _COPIES or call.name.startswith(("to_", "write_"))
    value = as_one(relation, "identity" if is_copy else "aggregation", call.name)
    tracer.python_values.note_escape(value, islice(_scalars(result), _MOST_ITEMS))
    is_list = call.name == "to_list" and not call.args[0].dtype.is_nested()
    is_column = isinstance(call.args[0], pl.Series)
    is_view = call.name == "to_numpy" and is_column and not result.flags.writeable
    if is_list or is_view or call.name == "to_arrow":
        tracer.python_values.note_copy(result, relation)


def as_one(relation: Relation, kind: Kind, operation: str) -> Value:
    """A value that was made from all of `relation`, and carries its row inputs."""
    value = computed(operation, [(kind, value) for _, value in relation.columns])
    return value._replace(rows=relation.rows.including(value.rows))


def count(tracer: Tracer, call: Call, result: Any) -> None:
    """As with `COUNT(*)`, a number of rows reads no column, but for those that decide the rows."""
    rows = tracer.relation(call.args[0]).rows
    value = Value(
        logic=logic_of("count", [rows.logic]), doubts=rows.doubts, rows=rows._replace(doubts=NO_DOUBTS)
    )
    if is_data(value):
        tracer.python_values.note_escape(value, kind="count")


def with_values_put_in(tracer: Tracer, query: Relation) -> Relation:
    """The result of SQL whose text or parameters the script may have made from data, or the environment."""
    found = tracer.python_values.text_redaction()
    return with_literals_hidden(query, *found, tracer.script.logic) if found else query


def note_named_by_data(tracer: Tracer, result: pl.DataFrame, names: Sequence[str]) -> None:
    """Values have given `result` its columns `names`, so its width and its schema are data too."""
    made = [value for name, value in tracer.relation(result).columns if name in names]
    tracer.python_values.note_escape(
        computed("", [("conditional", v) for v in made]).with_logic("names"), kind="names"
    )


def _scalars(result: Any) -> Iterator[Any]:
    if isinstance(result, SCALARS):
        yield result
    elif isinstance(result, list | tuple | dict):
        for item in result.values() if isinstance(result, dict) else result:
            yield from _scalars(item)


class Watched(Iterator[Any]):
    """`items`, each of which is shown to `note` first. Unlike a generator, it holds none between calls."""

    def __init__(self, items: Iterator[Any], note: Callable[[Any], None]) -> None:
        self._items, self._note = items, note

    def __next__(self) -> Any:
        with calling_as("polars"):
            item = next(self._items)
            with suppress(*RULE_FAILURES):
                self._note(item)
            return item
