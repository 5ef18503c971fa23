"""The literals of a plan that are data: a Series, or values that left Polars and came back.

A plan shows only a literal's values, so what it was made from is looked up by those.
"""

from collections.abc import Collection, Hashable, Iterable
from datetime import date, time, timedelta
from decimal import Decimal
from itertools import islice
from typing import Any

import polars as pl

from lineagekit.frames.nodes import Call, Constant, Plan, calls_in, steps_of
from lineagekit.frames.tracing import doubts
from lineagekit.frames.tracing.places import Place, Script, is_written_out
from lineagekit.model.diagnostics import Doubt
from lineagekit.model.values import Rows, Value, one_of

SCALARS = (str, bytes, int, float, Decimal, date, time, timedelta, type(None))
LITERAL = Value(logic="literal")

_SAMPLE = 64
_MOST_SCALARS = 10_000
_CALLS_PYTHON = ("python_udf", "map_batches", "map_elements", "map_groups", "map", "unviewable")


class Literals:
    def __init__(self, script: Script) -> None:
        self._script = script
        self.last_exit: Place | None = None
        """Where data last left Polars."""
        self._exposed: set[str] = set()
        self._scalars: dict[int, tuple[Any, Value, Place]] = {}
        self._origins: dict[Hashable, Value] = {}
        self._data_by_length: dict[int, Place] = {}
        self._calls: dict[str, Value] = {}

    def note_exit(self, datasets: Iterable[str]) -> None:
        self.last_exit = self._script.place()
        self._exposed.update(datasets)

    def note_scalars(self, scalars: Iterable[Any], value: Value) -> None:
        """These very objects were made from `value`."""
        place = self._script.place()
        for scalar in islice(scalars, _MOST_SCALARS):
            if isinstance(scalar, SCALARS) and scalar is not None:
                self._scalars[id(scalar)] = scalar, value, place
        for oldest in list(islice(self._scalars, max(0, len(self._scalars) - _MOST_SCALARS))):
            del self._scalars[oldest]

    def of_scalar(self, scalar: Any) -> Value | None:
        if id(scalar) not in self._scalars or is_written_out(scalar):
            return None
        _, value, left = self._scalars[id(scalar)]
        return value.doubted(doubts.scalar(left, self._script.place()))

    def may_be_data(self, values: Any) -> bool:
        return self.last_exit is not None and not isinstance(values, range) and not is_written_out(values)

    def unknown(self, at: Place | None = None) -> Value:
        """Values from Python. Any dataset whose data has left Polars may be upstream of them."""
        doubt = doubts.from_python(self.last_exit, at or self._script.place())
        rows = Rows(datasets=frozenset(self._exposed))
        return Value(logic="from Python", doubts=frozenset([doubt]), rows=rows)

    def register(self, data: Any, value: Value) -> None:
        """A literal was made of `data`, which holds `value`."""
        key, place = _key(data), self._script.place()
        earlier = self._origins.get(key, value)
        if _origin(earlier) != _origin(value):
            value = one_of("alike", [earlier, value]).doubted(doubts.alike(place))
        self._origins[key] = value
        if _is_data(value) and not isinstance(data, SCALARS):
            self._data_by_length[len(data)] = place

    def suspect(self, function: str) -> None:
        """From now on, a call of this name may have data inside it that the plan does not show."""
        self._calls[function] = self.unknown()

    def resolve(self, plan: Plan) -> None:
        """Give each literal of `plan` that is data its lineage."""
        if not self._origins and not self._calls:
            return
        for expr in [expr for step in steps_of(plan) for expr in step.expressions()]:
            calls = calls_in(expr)
            for leaf in [expr, *(arg for call in calls for arg in call.args)]:
                if isinstance(leaf, Constant) and (value := self._value(leaf)) and _is_data(value):
                    leaf.value = value
            for call in calls:
                call.doubt = self._hidden_data(call) or call.doubt

    def _hidden_data(self, call: Call) -> Doubt | None:
        value = self._calls.get("function" if call.name in _CALLS_PYTHON else call.name)
        return next(iter(value.doubts)) if value else None

    def _value(self, constant: Constant) -> Value | None:
        data = constant.data
        if data is not None and (value := self._origins.get(_key(data))):
            return value
        # A cast changes the values of a literal, and the text of a plan leaves them out.
        if isinstance(data, pl.Series | list | dict):
            place = self._data_by_length.get(len(data))
        elif data is None and (not constant.is_scalar or constant.text.startswith(("[", "Series"))):
            place = next(reversed(self._data_by_length.values()), None)
        else:
            return None
        return place and self.unknown(place)


def _is_data(value: Value) -> bool:
    return bool(value.inputs or value.doubts or value.rows.datasets)


def _origin(value: Value) -> Hashable:
    return value.inputs, value.rows.inputs, frozenset(doubt.confidence for doubt in value.doubts)


def _key(data: Any) -> Hashable:
    if isinstance(data, pl.Series):
        return data.name, len(data), _spelt(data.gather_every(len(data) // _SAMPLE + 1).to_list())
    if isinstance(data, list | tuple):
        return len(data), _spelt(data[:: len(data) // _SAMPLE + 1])
    return _spelt([data])


def _spelt(values: Collection[Any]) -> tuple[str, ...]:
    """Polars turns whole numbers into floats where they meet a float."""
    return tuple(
        str(value).removesuffix(".0") if isinstance(value, float) else repr(value) for value in values
    )
