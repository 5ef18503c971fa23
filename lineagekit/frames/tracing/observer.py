"""Choosing the rule for each call. A call that has none, or whose rule fails, gives `unknown`."""

import re
import threading
import warnings
from collections.abc import Iterator, ValuesView
from contextlib import contextmanager, suppress
from itertools import repeat
from typing import Any

import polars as pl

from lineagekit.frames.tracing import diagnostics
from lineagekit.frames.tracing.calls import callbacks, constructors, frames, series
from lineagekit.frames.tracing.calls.escapes import Watched, as_one, count, escaped, with_values_put_in
from lineagekit.frames.tracing.calls.expressions import ExpressionPlaceholders
from lineagekit.frames.tracing.calls.frames import Rule
from lineagekit.frames.tracing.calls.influences import Influences
from lineagekit.frames.tracing.callsite import is_polars_calling
from lineagekit.frames.tracing.dataflow.sites import Stack
from lineagekit.frames.tracing.hooks import (
    EXPRESSIONS,
    GROUPINGS,
    Call,
    calling_as,
    is_reader,
    is_storage,
    is_writer,
)
from lineagekit.frames.tracing.io import paths, reads, writes
from lineagekit.frames.tracing.tracer import FRAMES, RULE_FAILURES, Data, Tracer, names_of
from lineagekit.model.build.relation import Relation
from lineagekit.model.inputs import STAR
from lineagekit.model.wording import words

_IN_PLACE = words("""
    __setitem__ append columns drop_in_place extend hstack insert_column replace_column scatter sort vstack
""")
_EAGER = ("DataFrame", "GroupBy", "Series")
_SIZES = words("__len__ height is_empty len shape")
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
        if call.name in _IN_PLACE and isinstance(call.args[0], Data):
            with self.on_placeholders(), suppress(*RULE_FAILURES):
                self._tracer.relation(call.args[0])

    def after(self, call: Call, result: Any) -> Any:
        with self._tracer.lock:
            self._tracer.secrets.note(call.operands)
        if call.owner.startswith("Expr") or call.name == "lit":
            self._after_expression(call, result)
            return result
        if _is_size(call) and is_polars_calling():
            return result
        python_values = self._tracer.python_values
        with self.on_placeholders(), python_values.under_way(call, stack := self._stack(call)):
            try:
                rule = _not_followed if _is_outdated(self._tracer, call) else _rule(call, result)
                if call.owner == "Enum" or self._is_plain(call, stack):
                    replacement = rule(self._tracer, call, result)
                else:
                    replacement = self._influences.follow(
                        call, result, lambda changed: rule(self._tracer, changed, result)
                    )
            except RULE_FAILURES:
                with suppress(*RULE_FAILURES):
                    _not_followed(self._tracer, call, result)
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
        if call.name in _LITERALS and is_polars_calling():
            with self.on_placeholders(), suppress(*RULE_FAILURES):
                self._after_inner_literal(call, result)
            return
        is_eager = isinstance(result, pl.Series)
        with tracer.lock:
            stack = tracer.python_values.note_call(call, builds_expression=not is_eager)
            is_plain = self._is_plain(call, stack)
        if call.name in _LITERALS or self._thread.has_made_a_series or is_eager or not is_plain:
            with self.on_placeholders(), tracer.python_values.under_way(call, stack):
                try:
                    self._follow_expression(call, result, is_plain=is_plain)
                except RULE_FAILURES:
                    return  # It stays untraced, so whatever takes it looks into how it was made.
        self._expressions.note_seen(result)

    def _after_inner_literal(self, call: Call, result: Any) -> None:
        """An expression such as `replace` makes a Series of a list, which only its own call can tell of."""
        value, outer = call.operands[0], self._tracer.python_values.call
        is_new = isinstance(value, pl.Series) and (note := self._tracer.note(value)) and not note.relation
        if is_new and (outer is None or outer.owner == "Expr"):
            self._thread.has_made_a_series = outer is None
        else:
            _LITERALS[call.name](self._tracer, call, result)

    def _follow_expression(self, call: Call, result: Any, *, is_plain: bool) -> None:
        if self._thread.has_made_a_series:
            self._thread.has_made_a_series = False
            constructors.operands_as_literals(self._tracer, call, result)
        if call.name in _LITERALS:
            _LITERALS[call.name](self._tracer, call, result)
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


def _is_size(call: Call) -> bool:
    return call.name in _SIZES and call.owner in ("DataFrame", "Series")


def _lasting(value: Any) -> Any:
    """A file, a grouping and a stream of Arrow batches are iterators too, but Polars takes them whole."""
    if not isinstance(value, Iterator | ValuesView) or isinstance(value, GROUPINGS):
        return value
    return value if hasattr(value, "read") or hasattr(value, "__arrow_c_stream__") else list(value)


def _asked_once(value: Any) -> Any:
    return callbacks.Renaming(value) if callable(value) else value


def _is_outdated(tracer: Tracer, call: Call) -> bool:
    """Whether the call is on a grouping whose frame has since been changed in place."""
    frame = getattr(call.args[0], "df", None) if call.owner == "GroupBy" else None
    now, then = (None, None) if frame is None else map(tracer.note, (frame, call.args[0]))
    return bool(now and now.relation and then and now.relation is not then.relation)


def _rule(call: Call, result: Any) -> Rule:
    owner, name = call.owner, call.name
    if is_storage(name):
        return reads.read if is_reader(name) else writes.write
    if owner == "Enum":
        return constructors.enum
    if _is_size(call):
        return count
    if name == "__init__" or (not owner and name.startswith(("from_", "json_"))):
        return constructors.constructed
    if name == "__setstate__":
        return _not_followed
    if owner.startswith("Series") and isinstance(result, pl.Expr):
        return constructors.operands_as_literals
    if rule := _RULES.get(owner, {}).get(name) or _RULES_OF_OWNERS.get(owner):
        return rule
    if owner.startswith("Series"):
        return series.as_expression
    if not owner:
        return _not_followed
    return frames.mirrored if isinstance(result, (*FRAMES, *GROUPINGS)) else escaped


def _not_followed(tracer: Tracer, call: Call, result: Any) -> None:
    shown = "pickle.loads" if call.name == "__setstate__" else call.name.strip("_")
    doubt = diagnostics.not_followed(shown, tracer.script.location())
    sources = []
    for operand in [] if call.name in ("__init__", "__setstate__") else _frames_in(call.operands):
        with suppress(*RULE_FAILURES):
            sources.append(tracer.relation(operand))
    changed = call.args[:1] if call.name in (*_IN_PLACE - {"sort"}, "__init__", "__setstate__") else ()
    made = _frames_in([result, *(changed if result is None or call.name == "drop_in_place" else ())])
    for frame in made:
        tracer.put(frame)
        with suppress(*RULE_FAILURES):
            tracer.assign(frame, tracer.opaque(names_of(frame), sources, doubt))
    if is_writer(call.name) and (name := paths.name_written(call)):
        writes.store(tracer, writes.write_of(tracer, call, name, tracer.opaque([STAR], sources, doubt)))
    elif not made:
        tracer.python_values.note_escape(as_one(tracer.opaque([STAR], sources, doubt), "identity", call.name))


def _frames_in(values: list[Any]) -> list[Any]:
    parts = [part for value in values for part in (value if type(value) in (list, tuple) else [value])]
    return [part for part in parts if isinstance(part, FRAMES)]


def _collected(tracer: Tracer, call: Call, result: Any) -> None:
    """Also `collect_all`. Only now does a lazy sink write."""
    planned = _frames_in(call.operands[:1])
    pending = [write for frame in planned if (note := tracer.note(frame)) for write in note.writes]
    writes.write_when_run(tracer, result, pending)
    if isinstance(result, pl.LazyFrame):
        return
    for frame, made in zip(planned, result if isinstance(result, list) else repeat(result), strict=False):
        if isinstance(made, pl.DataFrame):
            tracer.settle(made, tracer.relation(frame))
        else:
            escaped(tracer, call, None, tracer.relation(frame))


def _combined(tracer: Tracer, call: Call, result: Any) -> None:
    """A function of several frames, such as `concat`."""
    if isinstance(result, pl.Series):
        series.joined(tracer, _frames_in(call.operands), result)
    elif not isinstance(result, pl.Expr):
        kwargs = {name: tracer.placeholders(_with_columns(value)) for name, value in call.kwargs.items()}
        placeholders = call.real(*[tracer.placeholders(_with_columns(arg)) for arg in call.args], **kwargs)
        for made, placeholder in zip(_frames_in([result]), _frames_in([placeholders]), strict=True):
            tracer.follow(made, placeholder)


def _with_columns(frames: Any) -> Any:
    """A loop may start from `pl.DataFrame()`, which only the eager `concat` passes over."""
    if not isinstance(frames, list | tuple):
        return frames
    return [frame for frame in frames if not isinstance(frame, pl.DataFrame) or frame.width] or frames


def _lazy_slice(tracer: Tracer, call: Call, result: Any) -> None:
    """Polars plans a slice of no rows as a new frame, which has lost its markers."""
    if call.name == "clear" or 0 in (call.given.get("n"), call.given.get("length")):
        tracer.follow(result, tracer.placeholder(call.args[0]).head(1))
    else:
        frames.mirrored(tracer, call, result)


def _groups(tracer: Tracer, call: Call, result: Any) -> Any:
    grouping = call.args[0]
    keys = tracer.read(tracer.placeholder(grouping).agg())
    relation = Relation(tracer.relation(grouping).columns, keys.rows)
    tracer.python_values.note_escape(as_one(keys, "identity", "key"), kind="keys")
    return Watched(result, lambda group: tracer.assign(group[1], relation))


def _slices(tracer: Tracer, call: Call, result: Any) -> Any:
    """How many there are is data, so each has the logic of the first."""
    frame, length = call.args[0], call.given.get("n_rows", 10_000)
    redaction = tracer.python_values.redaction(length)
    first = tracer.read(tracer.placeholder(frame).slice(0, 1 if redaction else length))
    relation = (
        Relation(first.columns, first.rows.decided_by("filter", [redaction.value])) if redaction else first
    )
    tracer.python_values.note_escape(as_one(Relation([], relation.rows), "identity", "slices"), kind="keys")
    return Watched(result, lambda part: tracer.assign(part, relation))


def _grouping(tracer: Tracer, call: Call, result: Any) -> None:
    """It remembers the frame's columns, for when it is iterated."""
    frames.mirrored(tracer, call, result)
    tracer.put(result, placeholder=tracer.placeholder(result), relation=tracer.relation(call.args[0]))


def _narrowed(tracer: Tracer, call: Call, result: Any) -> None:
    (_grouping if hasattr(result, "df") else frames.mirrored)(tracer, call, result)


def _mapped_groups(tracer: Tracer, call: Call, result: Any) -> None:
    schema = result.schema if isinstance(result, pl.DataFrame) else call.given["schema"]
    tracer.follow(result, tracer.placeholder(call.args[0]).map_groups(call.given["function"], schema))
    _doubt_what_it_brings(tracer, call, result)


def _mapped_batches(tracer: Tracer, call: Call, result: Any) -> None:
    frames.mirrored(tracer, call, result)
    _doubt_what_it_brings(tracer, call, result)


def _doubt_what_it_brings(tracer: Tracer, call: Call, result: Any) -> None:
    if callbacks.brought(tracer, call):
        _not_followed(tracer, call, result)


def _in_sql_context(tracer: Tracer, call: Call, result: Any) -> None:
    context, *args = call.args
    if not tracer.note(context):
        tracer.put(context, placeholder=pl.SQLContext())
    args = [tracer.placeholder(arg) if isinstance(arg, FRAMES) else arg for arg in args]
    kwargs = {name: tracer.placeholders(value) for name, value in call.kwargs.items() if name != "eager"}
    placeholder = call.real(tracer.placeholder(context), *args, **kwargs)
    if call.name == "execute":
        _executed(tracer, call, result, placeholder)


def _sql(tracer: Tracer, call: Call, result: Any) -> None:
    own, *args = call.args
    _executed(tracer, call, result, tracer.placeholder(own).sql(*args, **call.kwargs))


def _executed(tracer: Tracer, call: Call, result: Any, placeholder: pl.LazyFrame) -> None:
    if re.search(r"\bcopy\b", call.given["query"], re.IGNORECASE) and (
        pending := writes.sinks_of(tracer, placeholder)
    ):
        writes.write_when_run(tracer, result, pending)
    elif tracer.python_values.text_redaction():
        tracer.assign(result, with_values_put_in(tracer, tracer.read(placeholder)))
    else:
        tracer.follow(result, placeholder)


def _nothing(tracer: Tracer, call: Call, result: Any) -> None:
    """The call is hooked only so that its inner calls go unheard."""


_LITERALS: dict[str, Rule] = {"lit": constructors.literal, "is_in": constructors.members}
_RULES: dict[str, dict[str, Rule]] = {
    "": {
        **dict.fromkeys(["collect_all", "collect_all_async"], _collected),
        **dict.fromkeys(["align_frames", "concat", "merge_sorted", "union"], _combined),
    },
    "DataFrame": frames.FRAME_RULES
    | {"iter_slices": _slices, "sql": _sql, "glimpse": _nothing, "show": _nothing}
    | dict.fromkeys(["group_by", "group_by_dynamic", "rolling"], _grouping),
    "Series": series.SERIES_RULES,
    "GroupBy": {"having": _narrowed, "__iter__": _groups, "map_groups": _mapped_groups},
    "LazyFrame": {
        "describe": frames.summary,
        "map_batches": _mapped_batches,
        "gather": frames.gathered,
        "show": _nothing,
        "sql": _sql,
        **dict.fromkeys(["collect", "collect_async", "execute", "fetch"], _collected),
        **dict.fromkeys(["filter", "remove"], frames.filtered),
        **dict.fromkeys(["inspect", "lazy", "clone", "__copy__", "__deepcopy__"], frames.copied),
        **dict.fromkeys(["clear", "head", "limit", "slice", "tail"], _lazy_slice),
    },
}
_RULES_OF_OWNERS: dict[str, Rule] = {
    "SQLContext": _in_sql_context,
    "Series.": series.namespace,
}
