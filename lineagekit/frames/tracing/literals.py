"""The literals of a plan that are data: a Series, or values that left Polars and came back.

A plan shows only a literal's values, so what it was made from is looked up by those.
"""

import ast
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import date
from typing import Any, NamedTuple

import polars as pl

from lineagekit.frames.nodes import Call, Constant, Plan, calls_in, columns_in, steps_of
from lineagekit.frames.tracing import doubts
from lineagekit.frames.tracing.places import Script
from lineagekit.model.values import Value, one_of

DATA = "<data>"
"""Takes the place of such a literal in an expression's text, since no output may hold data."""

_SAMPLE = 64
_DAY = re.compile(r"\d{4}-\d\d-\d\d(?=[ T]\d\d:)")


class _Column(NamedTuple):
    """What is left of a Series or a list after the casts that Polars may fold into it."""

    name: str | None
    sample: tuple[str, ...]


class _Suspect(NamedTuple):
    functions: Collection[str]
    columns: frozenset[str]
    """Those that the call reads; none where a selector picks them."""


class Literals:
    def __init__(self, script: Script) -> None:
        self._script = script
        self._scalars: dict[str, Value] = {}
        self._columns: dict[int, dict[_Column, Value]] = {}
        self._data_columns: dict[_Column, Value] = {}
        self._suspects: dict[_Suspect, Value] = {}

    def register_scalar(self, scalar: Any, value: Value) -> None:
        key = _spelt(scalar)
        self._scalars[key] = self._any_of([self._scalars.get(key, value), value])

    def register(self, data: pl.Series | Sequence[Any] | dict[str, Any], value: Value) -> None:
        """A literal was made of `data`, which holds `value`."""
        length, column = _described(data)
        known = self._columns.setdefault(length, {})
        known[column] = self._any_of([known.get(column, value), value])
        if is_data(value):
            self._data_columns[column] = value

    def suspect(self, functions: Collection[str], columns: Collection[str], value: Value) -> None:
        """A call of one of `functions` on `columns` also reads `value`, which its plan does not show."""
        key = _Suspect(functions, frozenset(columns))
        # The plan may hold another such call, which reads nothing else.
        value = value if value.doubts else value.doubted(doubts.option(self._script.place()))
        self._suspects[key] = self._any_of([self._suspects.get(key, value), value])

    def resolve(self, plan: Plan) -> None:
        """Give each literal of `plan` that is data its lineage."""
        for expr in [expr for step in steps_of(plan) for expr in step.expressions()]:
            calls = calls_in(expr)
            for leaf in [expr, *(arg for call in calls for arg in call.args)]:
                if isinstance(leaf, Constant) and (value := self._value(leaf)) and is_data(value):
                    leaf.value, leaf.text = value._replace(type=None, expression=None), DATA
            for call in calls:
                self._add_hidden_arguments(call)

    def _add_hidden_arguments(self, call: Call) -> None:
        for (functions, columns), value in self._suspects.items():
            read = columns_in(call) if call.name in functions else None
            if read is not None and (not columns or not read or columns & read):
                call.args.append(Constant(DATA, "", value=value))
                call.options = ()

    def _value(self, constant: Constant) -> Value | None:
        data = constant.data
        if data is None and (not constant.is_scalar or constant.text.startswith(("[", "{"))):
            try:
                data = ast.literal_eval(constant.text)
            except (SyntaxError, ValueError):
                # The text of a plan leaves the values out.
                return self._guess(list(self._data_columns.values()))
        if not isinstance(data, pl.Series | list | dict):
            shown = constant.text.strip('"') if data is None else data
            return self._scalars.get(_spelt(shown)) if self._scalars else None
        if (value := self._column_value(data)) or not isinstance(data, pl.Series) or self._is_plain(data):
            return value
        return Value(logic="Series", doubts=frozenset([doubts.unseen(self._script.place())]))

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
        scalar = self._scalars.get(column.sample[0]) if length == 1 else None
        return scalar or self._guess(list(known.values()))

    def _guess(self, values: list[Value]) -> Value | None:
        candidates = [value for value in values if is_data(value)]
        return self._any_of(candidates).doubted(doubts.alike(self._script.place())) if candidates else None

    def _any_of(self, values: Sequence[Value]) -> Value:
        if all(_origin(value) == _origin(values[-1]) for value in values):
            return values[-1]
        return one_of("alike", values).doubted(doubts.alike(self._script.place()))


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
