"""What a dbt Python model is called with: `dbt`, `session`, and the tables that they give.

A table on its way into or out of Polars is a `StandIn`, which can only be handed on. So its lineage is exact,
and neither pandas, Arrow nor DuckDB need be installed. Where the code does more with one, the run fails, and
the next is given the real thing on that line.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from types import FunctionType, SimpleNamespace
from typing import Any, Literal, NoReturn

from lineagekit.frames.tracing.hooks import Call, Observer
from lineagekit.model.errors import LineageError
from lineagekit.model.names import split_name
from lineagekit.model.wording import words
from lineagekit.project.formats.python.messages import DbtModelJob, Handover
from lineagekit.project.formats.python.worker.code.functions import Frame, Frames
from lineagekit.project.formats.python.worker.workplace import Workplace

_CONVERSIONS = {
    **dict.fromkeys(words("df fetchdf to_df to_pandas toPandas"), "to_pandas"),
    **dict.fromkeys(words("arrow fetch_arrow_table to_arrow to_arrow_table toArrow"), "to_arrow"),
}
"""The methods of each adapter's tables, with that of Polars which gives the same."""
_UPLOADS = words("create_dataframe createDataFrame read_pandas")
_RESHAPES = words("columns schema schema_overrides")
_SESSION = Handover("session", None)


class StandIn:
    def __init__(self, handover: Handover, frame: Frame | None, methods: Mapping[str, Any]) -> None:
        vars(self).update(_handover=handover, _frame=frame, _methods=methods, _uses=set())

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        if name not in self._methods:
            self._refuse()
        self._uses.add("handed on")
        return self._methods[name]

    def _refuse(self, *_: Any) -> NoReturn:
        self._uses.add("other")
        raise TypeError(f"it works on its {self._handover.kind} outside Polars")

    __setattr__ = __getitem__ = __setitem__ = __delitem__ = __len__ = __iter__ = _refuse


class _This(SimpleNamespace):
    def __repr__(self) -> str:
        return str(self.relation)


class _Config:
    def __init__(self, values: Mapping[str, Any]) -> None:
        self.get, self.meta_get = values.get, values.get("meta", {}).get

    def __call__(self, *_: Any, **__: Any) -> None:
        """dbt has read the arguments from the code's text."""


class ModelCall:
    """One call of a model. It is an observer, and keeps the handovers from those that it is given."""

    def __init__(
        self,
        job: DbtModelJob,
        real: frozenset[Handover],
        frames: Frames,
        workplace: Workplace,
        observers: Sequence[Observer],
    ) -> None:
        self._job, self._real, self._frames = job, real, frames
        self._workplace, self._observers = workplace, observers
        self._stand_ins: list[StandIn] = []
        self._answered: set[int] = set()

    def result_of(self, model: Callable[..., Any]) -> Frame:
        job = self._job
        this = _This(**job.this, relation=job.outputs[0])
        dbt = SimpleNamespace(
            ref=self._ref,
            source=self._source,
            config=_Config(job.config),
            this=this,
            is_incremental=job.is_incremental,
        )
        frame = self._returned(model(dbt, self._session()))
        if any("other" in stand_in._uses for stand_in in self._stand_ins):
            raise TypeError("it works on a table outside Polars")
        return frame

    def wanted_for_real(self) -> frozenset[Handover]:
        """Those that may have made the call fail. A library that refuses one need not have touched it."""
        touched = [one for one in self._stand_ins if "other" in one._uses]
        unused = [one for one in self._stand_ins if not one._uses and one._handover != _SESSION]
        handovers = {one._handover for one in touched or unused}
        return frozenset(one for one in handovers if self._job.adapter == "duckdb" or one.kind == "frame")

    # --- What the model is given ---

    def _ref(self, *names: str, v: object = None, version: object = None) -> Any:
        suffix = f".v{v or version}" if v or version else ""
        return self._table(self._parent(f"ref:{'.'.join(names)}{suffix}"))

    def _source(self, source: str, table: str) -> Any:
        return self._table(self._parent(f"source:{source}.{table}"))

    def _parent(self, key: str) -> str:
        if key not in self._job.inputs:
            raise LineageError(
                "It reads a table that dbt does not list for it. Write the name out in the call."
            )
        return self._job.inputs[key]

    def _frame(self, dataset: str, *_: Any, lazy: bool = False, **__: Any) -> Frame:
        frame = self._frames(dataset, not lazy)
        return frame.rename(str.upper) if self._job.adapter == "snowflake" else frame

    def _table(self, dataset: str) -> Any:
        handover = self._handover("table")
        if handover in self._real:
            return _as_dbt(self._connection.sql, f"FROM {self._registered(dataset)}")
        methods = {name: partial(self._fetched, dataset, method) for name, method in _CONVERSIONS.items()}
        return self._stand_in(handover, None, methods | {"pl": partial(self._frame, dataset)}, dataset)

    def _fetched(self, dataset: str, method: str, *_: Any, **__: Any) -> Any:
        frame, handover = self._frame(dataset), self._handover("frame")
        return getattr(frame, method)() if handover in self._real else self._stand_in(handover, frame, {})

    def _session(self) -> Any:
        if _SESSION in self._real:
            return self._connection
        methods: dict[str, Any] = dict.fromkeys(_UPLOADS, lambda frame: frame)
        return self._stand_in(_SESSION, None, methods | {"table": self._table_named})

    def _table_named(self, name: object) -> Any:
        if str(name) != self._job.outputs[0]:
            raise LineageError("It reads a table by its name. Read it with `dbt.ref` or `dbt.source`.")
        return self._table(self._job.outputs[0])

    @cached_property
    def _connection(self) -> Any:
        """To an empty DuckDB in memory, which in an incremental run has the model's own table."""
        import duckdb

        connection = _as_dbt(duckdb.connect)
        if self._job.is_incremental:
            own = self._job.outputs[0]
            database, schema, _ = (_quoted(part.text) for part in split_name(own))
            _as_dbt(connection.register, "stored_rows", self._frame(own))
            _as_dbt(connection.execute, f"ATTACH IF NOT EXISTS ':memory:' AS {database}")
            _as_dbt(connection.execute, f"CREATE SCHEMA IF NOT EXISTS {database}.{schema}")
            _as_dbt(connection.execute, f"CREATE TABLE {own} AS FROM stored_rows")
        return connection

    def _registered(self, dataset: str) -> str:
        name = f"table_{[*self._job.outputs, *self._job.inputs.values()].index(dataset)}"
        _as_dbt(self._connection.register, name, self._frame(dataset))
        return name

    def _handover(self, kind: Literal["table", "frame"]) -> Handover:
        return Handover(kind, self._workplace.callsite().line)

    def _stand_in(
        self, handover: Handover, frame: Frame | None, methods: Mapping[str, Any], dataset: str | None = None
    ) -> StandIn:
        self._stand_ins.append(made := StandIn(handover, frame, methods))
        vars(made)["_dataset"] = dataset
        return made

    # --- What it hands on ---

    def _held_by(self, stand_in: StandIn) -> Frame:
        if stand_in._frame is None and stand_in._dataset is None:
            stand_in._refuse()
        stand_in._uses.add("handed on")
        return self._frame(stand_in._dataset) if stand_in._frame is None else stand_in._frame

    def _returned(self, result: Any) -> Frame:
        if isinstance(result, StandIn):
            return self._held_by(result)
        if isinstance(result, Frame):
            return result
        if type(result).__name__ == "DuckDBPyRelation":
            frame: Frame = _as_dbt(result.pl)
            return frame
        package = type(result).__module__.partition(".")[0]
        raise LineageError(f"What it returns comes from {package}, and not straight from Polars.")

    def before(self, call: Call) -> None:
        if answer := self._answer_to(call):
            call.instead = answer
            self._answered.add(id(call))
            return
        if call.name == "__init__" and call.args[1:] and isinstance(call.args[1], StandIn):
            call.args = call.args[0], self._held_by(call.args[1]), *call.args[2:]
        for observer in self._observers:
            observer.before(call)

    def _answer_to(self, call: Call) -> Callable[[], Any] | None:
        """None unless the call is a handover."""
        if call.owner == "DataFrame" and call.name in _CONVERSIONS.values():
            handover = self._handover("frame")
            if handover in self._real:
                return None
            return partial(self._stand_in, handover, _copy(call.args[0]), {})
        if call.name not in ("from_arrow", "from_pandas") or not call.operands:
            return None
        data, is_reshaped = call.operands[0], call.args[1:] or not _RESHAPES.isdisjoint(call.kwargs)
        if not isinstance(data, StandIn) or is_reshaped:
            return None
        frame = _copy(self._held_by(data))
        return lambda: frame

    def after(self, call: Call, result: Any) -> Any:
        if id(call) in self._answered:
            self._answered.remove(id(call))
            return result
        for observer in self._observers:
            result = observer.after(call, result)
        return result

    def born(self, made: Any) -> None:
        for observer in self._observers:
            observer.born(made)


def _call(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(*arguments)


_as_dbt = FunctionType(_call.__code__, {"__name__": "dbt"})
"""Calls DuckDB on dbt's behalf. The tracer does not hear the calls that our own modules make."""


def _copy(frame: Frame) -> Frame:
    """A DataFrame can be changed in place, which would not reach what it has been turned into."""
    return frame.clone()


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
