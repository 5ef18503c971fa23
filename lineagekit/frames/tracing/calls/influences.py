"""What Python's values do to a call on frames: the operands they fill, and the frames they choose."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from os import PathLike
from typing import Any, Literal
from weakref import WeakKeyDictionary

import polars as pl

from lineagekit.frames.tracing.calls.expressions import (
    ExpressionPlaceholders,
    spelt_operand,
    takes_columns_as_options,
)
from lineagekit.frames.tracing.dataflow.ambient import DATA
from lineagekit.frames.tracing.decisions import Decision
from lineagekit.frames.tracing.hooks import GROUPINGS, Call, is_constructor, is_reader, is_writer
from lineagekit.frames.tracing.operands import (
    SCALARS,
    Operand,
    Slot,
    is_function,
    is_method,
    leaves,
    slots_of,
    with_operands,
)
from lineagekit.frames.tracing.redaction.constants import Redaction, merged
from lineagekit.frames.tracing.redaction.options import RedactedOptions
from lineagekit.frames.tracing.redaction.queries import with_literals_hidden
from lineagekit.frames.tracing.tracer import FRAMES, Tracer, names_of
from lineagekit.model.build.values import NO_ROWS
from lineagekit.model.wording import words

_FILTERS = words("filter remove")
_TAKE_EXPRESSIONS = _FILTERS | words("agg having select select_seq with_columns with_columns_seq")
_TAKE_QUERIES = words("execute read_database read_database_uri scan_database sql")
_NAME_A_SERIES = words("alias rename to_frame")
_TRACKED = (*FRAMES, *GROUPINGS, pl.Expr, pl.SQLContext)


@dataclass
class _Influence:
    operands: dict[Slot, Any] = field(default_factory=dict)
    """Those that the placeholder is handed in place of the real ones."""
    frames: list[tuple[Any, Decision]] = field(default_factory=list)
    decisions: list[Decision] = field(default_factory=list)
    """Those that bear on the whole result."""
    options: dict[Slot, Redaction] = field(default_factory=dict)
    """The hidden values that no expression holds, such as that of `head`."""


class Influences:
    def __init__(self, tracer: Tracer, expressions: ExpressionPlaceholders) -> None:
        self._tracer, self._python_values, self._expressions = tracer, tracer.python_values, expressions
        self._of_groupings: WeakKeyDictionary[Any, list[Decision | RedactedOptions]] = WeakKeyDictionary()

    def is_pending(self, call: Call) -> bool:
        """Whether the call is on a grouping that was handed a hidden value."""
        return call.owner == "GroupBy" and call.args[0] in self._of_groupings

    def follow(self, call: Call, result: Any, rule: Callable[[Call], Any]) -> Any:
        """Apply `rule`, which knows only of frames and expressions, and add what Python's values did."""
        influence = _Influence()
        for operand in self._python_values.current.operands_of(call):
            influence.operands |= self._expressions.placeholders_in(call, operand)
            self._note_untraced(call, operand)
            self._note_choice(call, operand, influence)
            self._note_values(call, operand, result, influence)
        own = call.args[0] if call.args else None
        changes = [*self._of_groupings.get(own, ())] if isinstance(own, GROUPINGS) else []
        with ExitStack() as stack:
            for frame, decision in influence.frames:
                stack.enter_context(self._tracer.with_lineage_changed(frame, decision.applied_to))
            changes += [*self._options(call, result, influence.options), *influence.decisions]
            replacement = rule(with_operands(call, influence.operands))
            if changes:
                self._apply(changes, own if result is None else result)
        return replacement

    def _apply(self, changes: list[Decision | RedactedOptions], result: Any) -> None:
        if isinstance(result, GROUPINGS):
            self._of_groupings[result] = changes
        for frame in [item for item in leaves(result) if isinstance(item, FRAMES)]:
            relation = self._tracer.relation(frame)
            for change in changes:
                relation = change.applied_to(relation)
            self._tracer.assign(frame, relation)
        for change in changes:
            if isinstance(change, Decision) and change.choice and change.is_by_data:
                self._python_values.note_escape(change.choice, kind="names")

    def _note_untraced(self, call: Call, operand: Operand) -> None:
        """Any literal of a query from before the trace may be a hidden one."""
        queries = [item for item in leaves(operand.values(call)) if isinstance(item, pl.LazyFrame)]
        for query in [query for query in queries if not self._tracer.note(query)]:
            if redaction := self._python_values.redaction(
                None, self._python_values.origins_of(operand, "untraced")
            ):
                relation = self._tracer.relation(query)
                self._tracer.assign(
                    query, with_literals_hidden(relation, redaction, (), self._tracer.script.logic)
                )

    def _note_choice(self, call: Call, operand: Operand, influence: _Influence) -> None:
        values = operand.values(call)
        items = list(leaves(values))
        tracked = [item for item in items if isinstance(item, _TRACKED)]
        if items and not tracked:
            return
        if not (decision := self._python_values.decision(operand)):
            return
        is_one_keyword = len(operand.nodes) == len(operand.slots) == 1 and isinstance(operand.slots[0], str)
        is_one_column = is_one_keyword and values == tracked[:1]
        if tracked and all(isinstance(item, pl.DataFrame | pl.LazyFrame) for item in tracked):
            influence.frames += [(frame, decision) for frame in tracked]
        elif call.name in _FILTERS and decision.choice and operand.slots != (0,):
            rows = decision.gate.decided_by("filter", [decision.choice])
            influence.decisions.append(Decision(None, rows))
        elif decision.choice and is_one_column and isinstance(values[0], pl.Expr):
            slot, redaction = operand.slots[0], Redaction(DATA, decision.choice)
            placeholder = influence.operands.get(slot, values[0])
            influence.operands[slot] = self._expressions.as_expression(placeholder, redaction, is_name=False)
        else:
            influence.decisions.append(decision)

    def _note_values(self, call: Call, operand: Operand, result: Any, influence: _Influence) -> None:
        asks_for_itself = is_constructor(call) or is_writer(call.name) or call.name in _TAKE_QUERIES
        if asks_for_itself or call.name == "__setstate__":
            return
        for slot, value in zip(operand.slots, operand.values(call), strict=True):
            if _holds_nothing_plain(value) or self._is_left_to_the_rule(call, slot, value):
                continue
            found = self._python_values.origins_of(operand, "value", value)
            if redaction := self._python_values.redaction(value, found):
                self._tracer.hide_members(leaves(value))
                self._note_redaction(call, slot, value, redaction, result, influence)
        has_keywords = any(isinstance(slot, str) for slot in operand.slots)
        if has_keywords and call.name in _TAKE_EXPRESSIONS:
            self._note_keywords(call, operand, influence)

    def _note_keywords(self, call: Call, operand: Operand, influence: _Influence) -> None:
        """The keys of `**columns` are names too."""
        if redaction := self._python_values.keys_of(operand):
            influence.decisions.append(Decision(self._expressions.naming(redaction).value, NO_ROWS))

    def _is_left_to_the_rule(self, call: Call, slot: Slot, value: Any) -> bool:
        if is_reader(call.name):
            return not all(isinstance(item, str | int | PathLike) for item in leaves(value))
        is_namespace = slot == 0 and call.owner.startswith("Series.")
        if takes_columns_as_options(call):
            return False
        is_mask = call.name in _FILTERS and isinstance(value, list)
        is_array = bool(getattr(value, "ndim", 0)) or self._python_values.copy_of(value) is not None
        return (
            is_namespace or is_mask or (is_array and not all(isinstance(item, str) for item in leaves(value)))
        )

    def _note_redaction(
        self, call: Call, slot: Slot, value: Any, redaction: Redaction, result: Any, influence: _Influence
    ) -> None:
        if taken_as := _taken_as(call, slot, value):
            influence.operands[slot] = self._expressions.as_expression(
                value, redaction, is_name=taken_as == "name"
            )
            return
        is_data = redaction.label == DATA
        if not is_reader(call.name) and not _are_names(value, call, result, is_data=is_data):
            influence.options[slot] = redaction
        elif is_data:
            influence.decisions.append(Decision(self._expressions.naming(redaction).value, NO_ROWS))
        elif redaction.is_by_chance and not is_reader(call.name):
            choice = self._python_values.chosen_by_chance()
            influence.decisions.append(Decision(choice, NO_ROWS, is_by_data=False))

    def _options(self, call: Call, result: Any, options: dict[Slot, Redaction]) -> list[RedactedOptions]:
        if not options:
            return []
        if isinstance(result, pl.Series) and takes_columns_as_options(call):
            self._tracer.hide_members([result.dtype])
        text, items = _text_of(call, options), list(leaves(call.operands))
        is_grouping = isinstance(result, GROUPINGS) or call.owner == "GroupBy"
        # The logic of the call's expressions is lost with that of its options, so the code stands in for it.
        has_expressions = is_grouping or any(isinstance(item, pl.Expr) for item in items)
        code = self._tracer.script.logic if has_expressions else ""
        redaction = merged(list(options.values()), f"{text} {code}")
        sources = [item for item in items if isinstance(item, FRAMES)]
        if call.owner.startswith("Series."):
            sources.insert(0, call.args[0])
        before = [self._tracer.relation(source) for source in sources]
        return [RedactedOptions(redaction, None if is_grouping else text, before)]


def _text_of(call: Call, options: dict[Slot, Redaction]) -> str:
    """The call without its object, as in `head(<data>)`."""
    texts = []
    for slot, value in slots_of(call):
        if slot == 0 and is_method(call):
            continue
        text = "…" if _holds_tracked(value) else spelt_operand(value, options.get(slot))
        texts.append(text if isinstance(slot, int) else f"{slot}={text}")
    return f"{call.name.strip('_')}({', '.join(texts)})"


def _taken_as(call: Call, slot: Slot, value: Any) -> Literal["literal", "name"] | None:
    """What Polars makes of a plain value where it takes an expression, if the placeholder can do the same."""
    if call.name not in _TAKE_EXPRESSIONS or call.owner.startswith("Series"):
        return None
    if not isinstance(value, str):
        return "literal" if isinstance(value, SCALARS) else None
    if isinstance(slot, int):
        return None
    return "literal" if call.name in _FILTERS else "name"


def _are_names(value: Any, call: Call, result: Any, *, is_data: bool) -> bool:
    """A type from the environment shows in the result like a name, so there is nothing to hide."""
    if call.name == "fill_null" or (call.owner.startswith("Series") and call.name not in _NAME_A_SERIES):
        return False
    names = set()
    for item in leaves([call.operands, result]):
        if isinstance(item, FRAMES):
            names.update(names_of(item))

    def shows_in_the_result(item: Any) -> bool:
        if isinstance(item, pl.DataType | type):
            return not is_data
        return isinstance(item, str) and item in names

    return all(shows_in_the_result(item) for item in leaves(value) if not isinstance(item, _TRACKED))


def _holds_nothing_plain(value: Any) -> bool:
    """Whether it is all frames, expressions and functions. An empty list is a plain value."""
    items = list(leaves(value))
    return bool(items) and all(isinstance(item, _TRACKED) or is_function(item) for item in items)


def _holds_tracked(value: Any) -> bool:
    return any(isinstance(item, _TRACKED) for item in leaves(value))
