"""Noting where a run looks at its rows, and so might have gone otherwise with other rows or types."""

from functools import partial
from types import NoneType
from typing import Any

import polars as pl

from lineagekit.frames.diagnostics import guessed_type
from lineagekit.frames.tracing.hooks import GROUPINGS, Call, is_writer
from lineagekit.frames.tracing.tracer import FRAMES, Tracer
from lineagekit.model.diagnostics import Diagnostic, Doubt
from lineagekit.model.wording import words
from lineagekit.project.formats.python.worker.storage.calls import Context

_SHAPED_BY_DATA = words("map_rows partition_by pivot to_dummies transpose unstack")
_PICKS_BY_TYPE = words("cast describe drop_nans fill_nan fill_null")
_MAY_GIVE_NULL = words("first item last max mean median min quantile std var")
_GIVES_ROWS = words("iter_rows rows to_arrow to_dict to_dicts to_pandas")
_MOST_PARTS = 64
_COLLECTS = words("collect collect_all collect_async collect_batches")


class Looks:
    """An observer."""

    def __init__(self, context: Context, tracer: Tracer) -> None:
        self._workplace, self._outcome, self._tracer = context.workplace, context.outcome, tracer
        self.uncertain: set[tuple[str, str]] = set()
        """The columns given to the run whose types are guessed or unknown."""
        self.passed_over: list[Diagnostic] = []
        self.has_lent_rows = False
        self.last_collected: tuple[pl.LazyFrame, int | None] | None = None
        self._is_eager = self._picks_by_type = False

    def note_eager(self) -> None:
        self._is_eager = self._outcome.has_computed = True

    def note_use(self, thing: Any) -> None:
        if isinstance(thing, FRAMES) and self._tracer.is_known_elsewhere(thing):
            self._outcome.met_foreign_frame = True

    def born(self, made: Any) -> None:
        """It keeps nothing on frames."""

    def before(self, call: Call) -> None:
        self._outcome.calls += 1
        call.on_error = partial(self._note_error, call.name)
        if call.name in _COLLECTS:
            self._outcome.has_collected = True
            self.note_eager()
        if call.name == "collect" and call.owner == "LazyFrame":
            self.last_collected = call.args[0], self._tracer.script.line()
        for operand in call.operands:
            for part in operand[:_MOST_PARTS] if type(operand) in (list, tuple) else [operand]:
                self.note_use(part)

    def after(self, call: Call, result: Any) -> Any:
        self._picks_by_type = self._picks_by_type or bool(self.uncertain and _picks_by_type(call))
        own = next(iter(call.args), None)
        own = getattr(own, "df", own) if call.owner == "GroupBy" else own
        is_shaped = call.name in _SHAPED_BY_DATA and call.given.get("on_columns") is None
        is_split = call.name == "__iter__" and call.owner == "GroupBy"
        gives_python = (
            not isinstance(result, (*FRAMES, *GROUPINGS, pl.Expr, NoneType)) and call.owner != "Series."
        )
        is_look = is_shaped or gives_python or (result is None and call.name in _MAY_GIVE_NULL)
        if call.name == "collect_batches" or (is_look and isinstance(own, pl.DataFrame | pl.Series)):
            self._outcome.has_seen_values = True
            self.has_lent_rows |= call.name in _GIVES_ROWS
            self._outcome.is_shaped_by_data |= is_shaped
            if isinstance(own, pl.DataFrame | pl.Series) and own.is_empty():
                self._outcome.empty_looks += 1
                self._outcome.doubts += [self._needs_rows(call.name.strip("_"))] * (is_shaped or is_split)
        return result

    def _note_error(self, name: str, error: Exception) -> None:
        if not isinstance(error, pl.exceptions.PolarsError):
            return
        self._outcome.caught_errors += 1
        if is_writer(name) or name in _COLLECTS:
            message = (
                f"`{name}` raises {type(error).__name__} here, and the code goes on. What it would have "
                "made may be missing. Fix the query, or let the error through to see it."
            )
            self.passed_over.append(
                Diagnostic("warning", "caught-error", message, *self._workplace.callsite())
            )

    def _needs_rows(self, name: str) -> Doubt:
        message = (
            f"None of the generated rows reach this `{name}`, so with data the code may do something else. "
            "Give its sources contracts that say which values they hold, or list a saved `lineagekit trace`."
        )
        return Doubt("unknown", Diagnostic("warning", "needs-data", message, *self._workplace.callsite()))

    def finish(self) -> None:
        self._outcome.has_eager_sources = self._is_eager or self._tracer.has_unnamed_frames
        # Only a lazy plan can be read again with other types.
        if self._is_eager and self.uncertain:
            self._outcome.guessed = self.uncertain
            self._outcome.doubts += [guessed_type(*min(self.uncertain))] * self._picks_by_type


def _picks_by_type(call: Call) -> bool:
    if call.owner in ("DataFrame", "LazyFrame") and call.name in _PICKS_BY_TYPE:
        return True
    parts = [part for value in call.operands for part in (value if type(value) in (list, tuple) else [value])]
    return any(
        part.meta.has_multiple_outputs() or "cs." in str(part)
        if isinstance(part, pl.Expr)
        else call.name == "select" and isinstance(part, pl.DataType | type)
        for part in parts
    )
