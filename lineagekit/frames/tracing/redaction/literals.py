"""The literals of a plan that are whole columns of data: a Series, a list or an array.

A plan shows only a literal's values, so what it was made from is looked up by those.
"""

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from typing import Any, NamedTuple

import polars as pl

from lineagekit.frames.plan.nodes import Constant, PlanNode, calls_in, steps_of
from lineagekit.frames.tracing import diagnostics
from lineagekit.frames.tracing.callsite import Script
from lineagekit.frames.tracing.dataflow.ambient import DATA
from lineagekit.frames.tracing.redaction.constants import label_in
from lineagekit.model.build.values import Value, one_of

_SAMPLE = 64
_DAY = re.compile(r"\d{4}-\d\d-\d\d(?=[ T]\d\d:)")


class _Column(NamedTuple):
    """What is left of a Series or a list after the casts that Polars may fold into it."""

    name: str | None
    sample: tuple[str, ...]


class Literals:
    def __init__(self, script: Script) -> None:
        self._script = script
        self._columns: dict[int, dict[_Column, Value]] = {}
        self._data_columns: dict[_Column, Value] = {}

    def register(self, data: pl.Series | Sequence[Any] | dict[str, Any], value: Value) -> None:
        """A literal was made of `data`, which holds `value`."""
        length, column = _described(data)
        known = self._columns.setdefault(length, {})
        known[column] = self._any_of([known.get(column, value), value])
        if is_data(value):
            self._data_columns[column] = value

    def resolve(self, plan: PlanNode) -> None:
        """Give each literal of `plan` that is data its lineage."""
        for constant in _constants_in(plan):
            if not (value := self._value(constant)):
                continue
            if label := DATA if is_data(value) else label_in(value):
                constant.value, constant.text = value._replace(type=None, expression=None), label

    def _value(self, constant: Constant) -> Value | None:
        data = constant.data
        if data is None and (not constant.is_scalar or constant.text.startswith(("[", "{"))):
            try:
                data = ast.literal_eval(constant.text)
            except (SyntaxError, ValueError):
                # The text of a plan leaves the values out.
                return self._guess(list(self._data_columns.values()))
        if not isinstance(data, pl.Series | list | dict):
            return None
        if (value := self._column_value(data)) or not isinstance(data, pl.Series) or self._is_plain(data):
            return value
        return Value(logic="Series", doubts=frozenset([diagnostics.unseen(self._script.location())]))

    def _is_plain(self, series: pl.Series) -> bool:
        """Whether it may be a cast of a literal that was seen, or the nameless list of SQL's `IN`."""
        return len(series) in self._columns or not series.name

    def _column_value(self, data: Any) -> Value | None:
        length, column = _described(data)
        known = self._columns.get(length, {})
        if column.name is not None and column in known:
            return known[column]
        if alike := [value for other, value in known.items() if other.sample == column.sample]:
            return self._any_of(alike)
        if length == 1 and isinstance(only := _items(data)[0], pl.Series | list):
            return self._column_value(only) or self._guess(list(known.values()))
        return self._guess(list(known.values()))

    def _guess(self, values: list[Value]) -> Value | None:
        candidates = [value for value in values if is_data(value)]
        return (
            self._any_of(candidates).doubted(diagnostics.alike(self._script.location()))
            if candidates
            else None
        )

    def _any_of(self, values: Sequence[Value]) -> Value:
        if all(_origin(value) == _origin(values[-1]) for value in values):
            return values[-1]
        return one_of("alike", values).doubted(diagnostics.alike(self._script.location()))


def _constants_in(plan: PlanNode) -> Iterator[Constant]:
    for step in steps_of(plan):
        for expr in step.expressions():
            arguments = [argument for call in calls_in(expr) for argument in call.args]
            yield from (leaf for leaf in (expr, *arguments) if isinstance(leaf, Constant))


def is_data(value: Value) -> bool:
    return bool(value.inputs or value.doubts or value.rows.datasets)


def _origin(value: Value) -> tuple[Any, ...]:
    return value.inputs, value.rows.inputs, frozenset(doubt.confidence for doubt in value.doubts)


def _items(data: Any) -> Any:
    return list(data.values()) if isinstance(data, dict) else data


def _described(data: Any) -> tuple[int, _Column]:
    items = _items(data)
    sample = items[:: len(items) // _SAMPLE + 1]
    if isinstance(data, pl.Series):
        return len(items), _Column(data.name, tuple(map(_spelt, sample.to_list())))
    return len(items), _Column(None, tuple(map(_spelt, sample)))


def _spelt(scalar: Any) -> str:
    """The same for a value and for what a cast makes of it: 5, 5.0 and "5"; a time and its day."""
    if isinstance(scalar, list | tuple):
        return f"[{len(scalar)} {' '.join(map(_spelt, scalar[:_SAMPLE]))}]"
    if isinstance(scalar, bool):
        return str(scalar)
    with suppress(ValueError, TypeError, OverflowError):
        return f"{float(scalar):.6g}"
    text = str(scalar)
    day = _DAY.match(text) if isinstance(scalar, date | str) else None
    return day[0] if day else text
