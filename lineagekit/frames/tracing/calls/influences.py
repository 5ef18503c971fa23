"""What Python's values do to a call on frames: the operands they fill, and the frames they choose."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from os import PathLike
from typing import Any
from weakref import WeakKeyDictionary

import polars as pl

from lineagekit.frames.plan.render import spell
from lineagekit.frames.tracing.calls.expressions import (
    ExpressionPlaceholders,
    spelt_operand,
    takes_columns_as_options,
)
from lineagekit.frames.tracing.dataflow.ambient import DATA
from lineagekit.frames.tracing.decisions import Decision, chosen_by
from lineagekit.frames.tracing.hooks import GROUPINGS, Call, is_reader, is_writer
from lineagekit.frames.tracing.operands import SCALARS, Operand, Slot, is_method, leaves, with_operands
from lineagekit.frames.tracing.redaction.constants import Redaction, merged
from lineagekit.frames.tracing.redaction.queries import with_literals_hidden
from lineagekit.frames.tracing.tracer import FRAMES, Tracer, names_of
from lineagekit.model.build.relation import Relation
from lineagekit.model.build.values import NO_ROWS, Value, logic_of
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


@dataclass
class _Options:
    """The hidden options of a call, with the frames as they were before it."""

    redaction: Redaction
    text: str | None
    before: Sequence[Relation]

    def applied_to(self, relation: Relation) -> Relation:
        """Whatever the call has changed gets a logic and a text that do not hold the options' values."""
        earlier = [value for source in self.before for _, value in source.columns]
        logics, rows_logics = (
            {value.logic for value in earlier},
            [source.rows.logic for source in self.before],
        )

        def reworded(name: str, value: Value) -> Value:
            read = {edge[:2] for edge in value.inputs}
            same = [dict(source.columns).get(name) for source in self.before]
            sources = [
                old.logic for old in earlier if old in same or read & {edge[:2] for edge in old.inputs}
            ]
            receiver = f"col({spell(name)})." if any(same) else ""
            text = receiver + self.text if self.text else value.expression
            plain = value._replace(
                logic=logic_of(repr(name), [*sources, *rows_logics]), expression=text, fields=None
            )
            return chosen_by(plain, self.redaction.value, "transformation")

        columns = [(name, v if v.logic in logics else reworded(name, v)) for name, v in relation.columns]
        rows = relation.rows
        if rows.logic not in rows_logics or (
            self.redaction.label == DATA and columns == list(relation.columns)
        ):
            read = {edge[:2] for edge in rows.inputs}
            keys = [old.logic for old in earlier if read & {edge[:2] for edge in old.inputs}]
            rows = rows._replace(logic=logic_of("options", [*rows_logics, *keys]))
            rows = rows.decided_by("filter", [self.redaction.value])
        return Relation(columns, rows)


class Influences:
    def __init__(self, tracer: Tracer, expressions: ExpressionPlaceholders) -> None:
        self._tracer, self._python_values, self._expressions = tracer, tracer.python_values, expressions
        self._of_groupings: WeakKeyDictionary[Any, list[Decision | _Options]] = WeakKeyDictionary()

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

    def _apply(self, changes: list[Decision | _Options], result: Any) -> None:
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
        is_one_column = (
            len(operand.nodes) == 1 and [*map(type, operand.slots)] == [str] and values == tracked[:1]
        )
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
        is_constructor = call.name in ("__init__", "__setstate__") or (
            not call.owner and call.name.startswith(("from_", "json_"))
        )
        if is_constructor or is_writer(call.name) or call.name in _TAKE_QUERIES:
            return  # Their rules ask for themselves.
        for slot, value in zip(operand.slots, operand.values(call), strict=True):
            items = list(leaves(value))
            plain = [item for item in items if not isinstance(item, _TRACKED) and not _is_function(item)]
            if (items and not plain) or self._is_left_to_the_rule(call, slot, value):
                continue
            if redaction := self._python_values.redaction(
                value, self._python_values.origins_of(operand, "value", value)
            ):
                self._tracer.hide_members(plain)
                self._note_redaction(call, slot, value, redaction, result, influence)
        if any(isinstance(slot, str) for slot in operand.slots) and call.name in _TAKE_EXPRESSIONS:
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
        plain = [item for item in leaves(value) if not isinstance(item, _TRACKED)]
        takes_expression = call.name in _TAKE_EXPRESSIONS and not call.owner.startswith("Series")
        is_constraint = call.name in _FILTERS and isinstance(slot, str)
        if takes_expression and isinstance(value, SCALARS) and (is_constraint or not isinstance(value, str)):
            influence.operands[slot] = self._expressions.as_expression(value, redaction, is_name=False)
        elif takes_expression and isinstance(slot, str) and isinstance(value, str):
            influence.operands[slot] = self._expressions.as_expression(value, redaction, is_name=True)
        elif not (
            is_reader(call.name) or self._are_names(plain, call, result, is_data=redaction.label == DATA)
        ):
            influence.options[slot] = redaction
        elif redaction.label == DATA:
            influence.decisions.append(Decision(self._expressions.naming(redaction).value, NO_ROWS))
        elif redaction.is_by_chance and not is_reader(call.name):
            influence.decisions.append(
                Decision(self._python_values.chosen_by_chance(), NO_ROWS, is_by_data=False)
            )

    def _are_names(self, plain: list[Any], call: Call, result: Any, *, is_data: bool) -> bool:
        """A type from the environment shows in the result like a name, so there is nothing to hide."""
        if call.name == "fill_null" or (call.owner.startswith("Series") and call.name not in _NAME_A_SERIES):
            return False
        frames = [item for item in leaves([call.operands, result]) if isinstance(item, FRAMES)]
        names = {name for frame in frames for name in names_of(frame)}
        is_type = [not is_data and isinstance(item, pl.DataType | type) for item in plain]
        return all(
            typed or (isinstance(item, str) and item in names)
            for item, typed in zip(plain, is_type, strict=True)
        )

    def _options(self, call: Call, result: Any, options: dict[Slot, Redaction]) -> list[_Options]:
        if not options:
            return []
        if isinstance(result, pl.Series) and takes_columns_as_options(call):
            self._tracer.hide_members([result.dtype])
        slots: list[tuple[Slot, Any]] = [*list(enumerate(call.args))[is_method(call) :], *call.kwargs.items()]
        texts = [
            (slot, "…" if _holds_tracked(v) else spelt_operand(v, options.get(slot))) for slot, v in slots
        ]
        text = (
            f"{call.name.strip('_')}({', '.join(t if isinstance(s, int) else f'{s}={t}' for s, t in texts)})"
        )
        is_grouping = isinstance(result, GROUPINGS) or call.owner == "GroupBy"
        # The logic of the call's expressions is lost with that of its options, so the code stands in for it.
        has_expressions = is_grouping or any(isinstance(item, pl.Expr) for item in leaves(call.operands))
        redaction = merged(
            list(options.values()), f"{text} {self._tracer.script.logic if has_expressions else ''}"
        )
        sources = [
            item
            for item in leaves(call.operands)
            if isinstance(item, FRAMES) or (call.owner.startswith("Series.") and item is call.args[0])
        ]
        return [
            _Options(
                redaction, None if is_grouping else text, [self._tracer.relation(item) for item in sources]
            )
        ]


def _is_function(value: Any) -> bool:
    return callable(value) and not isinstance(value, type)


def _holds_tracked(value: Any) -> bool:
    return any(isinstance(item, _TRACKED) for item in leaves(value))
