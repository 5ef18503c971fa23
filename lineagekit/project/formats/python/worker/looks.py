"""Noting where a run looks at its rows, and so might have gone otherwise with other rows or types."""

from functools import partial
from typing import Any

import polars as pl

from lineagekit.frames.diagnostics import guessed_type
from lineagekit.frames.tracing.hooks import GROUPINGS, Call, is_writer
from lineagekit.frames.tracing.operands import flattened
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
        if self.uncertain and not self._picks_by_type:
            self._picks_by_type = _picks_by_type(call)
        own = _frame_of(call)
        is_eager = isinstance(own, pl.DataFrame | pl.Series)
        is_shaped = call.name in _SHAPED_BY_DATA and call.given.get("on_columns") is None
        is_look = is_eager and (is_shaped or _gives_python_values(call, result))
        if not is_look and call.name != "collect_batches":
            return result
        self._outcome.has_seen_values = True
        self.has_lent_rows |= call.name in _GIVES_ROWS
        self._outcome.is_shaped_by_data |= is_shaped
        if is_eager and own.is_empty():
            self._outcome.empty_looks += 1
            is_split = call.name == "__iter__" and call.owner == "GroupBy"
            if is_shaped or is_split:
                self._outcome.doubts.append(self._needs_rows(call.name.strip("_")))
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
            if self._picks_by_type:
                self._outcome.doubts.append(guessed_type(*min(self.uncertain)))


def _frame_of(call: Call) -> Any:
    """The object of a method. For an eager grouping, its frame."""
    own = next(iter(call.args), None)
    return getattr(own, "df", own) if call.owner == "GroupBy" else own


def _gives_python_values(call: Call, result: Any) -> bool:
    if result is None:
        return call.name in _MAY_GIVE_NULL
    return not isinstance(result, (*FRAMES, *GROUPINGS, pl.Expr)) and call.owner != "Series."


def _picks_by_type(call: Call) -> bool:
    if call.owner in ("DataFrame", "LazyFrame") and call.name in _PICKS_BY_TYPE:
        return True
    for part in flattened(call.operands):
        if isinstance(part, pl.Expr) and (part.meta.has_multiple_outputs() or "cs." in str(part)):
            return True
        if call.name == "select" and isinstance(part, pl.DataType | type):
            return True
    return False
