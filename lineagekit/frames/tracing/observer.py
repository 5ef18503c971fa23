"""Hearing each call to Polars, and applying its rule. A rule that fails gives `unknown`."""

import re
import threading
import warnings
from collections.abc import Iterator, ValuesView
from contextlib import contextmanager, suppress
from typing import Any

import polars as pl

from lineagekit.frames.tracing.calls import callbacks, constructors
from lineagekit.frames.tracing.calls.expressions import ExpressionPlaceholders
from lineagekit.frames.tracing.calls.groups import is_outdated
from lineagekit.frames.tracing.calls.influences import Influences
from lineagekit.frames.tracing.callsite import is_polars_calling
from lineagekit.frames.tracing.dataflow.sites import Stack
from lineagekit.frames.tracing.dispatch import IN_PLACE, LITERAL_RULES, is_size, not_followed, rule_for
from lineagekit.frames.tracing.hooks import (
    EXPRESSIONS,
    GROUPINGS,
    Call,
    calling_as,
    is_storage,
)
from lineagekit.frames.tracing.tracer import FRAMES, RULE_FAILURES, Data, Tracer

_EAGER = ("DataFrame", "GroupBy", "Series")

_PLACEHOLDER_WARNINGS = ("ignore", None, Warning, re.compile(r"lineagekit\."), 0)


class _Thread(threading.local):
    has_made_a_series = False


class TraceObserver:
    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer
        self._thread = _Thread()
        self._expressions = ExpressionPlaceholders(tracer)
        self._influences = Influences(tracer, self._expressions)

    def born(self, made: Any) -> None:
        if isinstance(made, FRAMES):
            self._tracer.put(made)

    def before(self, call: Call) -> None:
        if call.owner in _EAGER or call.name.startswith("collect"):
            # If it fails, a `try` around it may take another way.
            with self._tracer.lock:
                self._tracer.python_values.note_call(
                    call, computes=call.name != "__init__" and not is_storage(call.name)
                )
        if call.name != "__init__" and not call.name.startswith("from_") and not is_storage(call.name):
            # The placeholder needs the arguments too, and a generator gives them only once.
            call.args = tuple(_lasting(value) for value in call.args)
            call.kwargs = {name: _lasting(value) for name, value in call.kwargs.items()}
        if call.name in ("select", "with_columns") and [*map(type, call.args[1:])] == [pl.DataFrame]:
            call.args = call.args[0], call.args[1].get_columns()
        if call.owner == "Expr.name" or call.name == "rename":
            call.args = (call.args[0], *map(_asked_once, call.args[1:]))
            call.kwargs = {name: _asked_once(value) for name, value in call.kwargs.items()}
        if call.name in IN_PLACE and isinstance(call.args[0], Data):
            with self.on_placeholders(), suppress(*RULE_FAILURES):
                self._tracer.relation(call.args[0])

    def after(self, call: Call, result: Any) -> Any:
        with self._tracer.lock:
            self._tracer.secrets.note(call.operands)
        if call.owner.startswith("Expr") or call.name == "lit":
            self._after_expression(call, result)
            return result
        if is_size(call) and is_polars_calling():
            return result
        python_values = self._tracer.python_values
        with self.on_placeholders(), python_values.current.under_way(call, stack := self._stack(call)):
            try:
                rule = not_followed if is_outdated(self._tracer, call) else rule_for(call, result)
                if call.owner == "Enum" or self._is_plain(call, stack):
                    replacement = rule(self._tracer, call, result)
                else:
                    replacement = self._influences.follow(
                        call, result, lambda changed: rule(self._tracer, changed, result)
                    )
            except RULE_FAILURES:
                with suppress(*RULE_FAILURES):
                    not_followed(self._tracer, call, result)
                return result
        return result if replacement is None else replacement

    def _stack(self, call: Call) -> Stack:
        """An `Enum` carries no note, so a walk has to go on through the call that makes one."""
        return (
            self._tracer.script.stack()
            if call.owner == "Enum"
            else self._tracer.python_values.note_call(call)
        )

    def _is_plain(self, call: Call, stack: Stack) -> bool:
        """Whether the rules alone give the right answer, as no value of Python's has a part in the call."""
        python_values = self._tracer.python_values
        if self._expressions.has_any or self._influences.is_pending(call):
            return False
        return python_values.is_plainly_written(call.operands) or python_values.is_self_contained(call, stack)

    def _after_expression(self, call: Call, result: Any) -> None:
        tracer = self._tracer
        if call.name in LITERAL_RULES and is_polars_calling():
            with self.on_placeholders(), suppress(*RULE_FAILURES):
                self._after_inner_literal(call, result)
            return
        is_eager = isinstance(result, pl.Series)
        with tracer.lock:
            stack = tracer.python_values.note_call(call, builds_expression=not is_eager)
            is_plain = self._is_plain(call, stack)
        if call.name in LITERAL_RULES or self._thread.has_made_a_series or is_eager or not is_plain:
            with self.on_placeholders(), tracer.python_values.current.under_way(call, stack):
                try:
                    self._follow_expression(call, result, is_plain=is_plain)
                except RULE_FAILURES:
                    return  # It stays untraced, so whatever takes it looks into how it was made.
        self._expressions.note_seen(result)

    def _after_inner_literal(self, call: Call, result: Any) -> None:
        """An expression such as `replace` makes a Series of a list, which only its own call can tell of."""
        value, outer = call.operands[0], self._tracer.python_values.current.call
        is_new = isinstance(value, pl.Series) and (note := self._tracer.note(value)) and not note.relation
        if is_new and (outer is None or outer.owner == "Expr"):
            self._thread.has_made_a_series = outer is None
        else:
            LITERAL_RULES[call.name](self._tracer, call, result)

    def _follow_expression(self, call: Call, result: Any, *, is_plain: bool) -> None:
        if self._thread.has_made_a_series:
            self._thread.has_made_a_series = False
            constructors.operands_as_literals(self._tracer, call, result)
        if call.name in LITERAL_RULES:
            LITERAL_RULES[call.name](self._tracer, call, result)
        if isinstance(result, pl.Series):
            placeholder = None if is_plain else self._expressions.of_eager(call)
            constructors.computed_at_once(self._tracer, call, result, placeholder)
        elif isinstance(result, (*EXPRESSIONS, list)) and not is_plain:
            self._expressions.follow(call, result)

    @contextmanager
    def on_placeholders(self) -> Iterator[None]:
        # `catch_warnings` would make Python forget which warnings it has already shown.
        filters: Any = warnings.filters
        with self._tracer.lock, calling_as("placeholder"):
            filters.insert(0, _PLACEHOLDER_WARNINGS)
            try:
                yield
            finally:
                filters.remove(_PLACEHOLDER_WARNINGS)


def _lasting(value: Any) -> Any:
    """A file, a grouping and a stream of Arrow batches are iterators too, but Polars takes them whole."""
    if not isinstance(value, Iterator | ValuesView) or isinstance(value, GROUPINGS):
        return value
    return value if hasattr(value, "read") or hasattr(value, "__arrow_c_stream__") else list(value)


def _asked_once(value: Any) -> Any:
    return callbacks.Renaming(value) if callable(value) else value
