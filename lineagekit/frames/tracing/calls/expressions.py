"""The placeholders of expressions. Only one that is made from a hidden value differs from the real one."""

import os
from collections.abc import Iterator
from itertools import count
from typing import Any, NamedTuple

import polars as pl

from lineagekit.frames.plan.native.objects import expression_of, has_expression, is_unbuilt
from lineagekit.frames.plan.render import spell
from lineagekit.frames.tracing import diagnostics
from lineagekit.frames.tracing.calls import callbacks
from lineagekit.frames.tracing.dataflow.ambient import DATA
from lineagekit.frames.tracing.dataflow.findings import Findings
from lineagekit.frames.tracing.hooks import EXPRESSIONS, Call
from lineagekit.frames.tracing.operands import (
    Operand,
    Slot,
    is_function,
    is_method,
    leaves,
    mapped,
    slots_of,
    with_operands,
)
from lineagekit.frames.tracing.redaction.constants import Redaction, as_operand, merged
from lineagekit.frames.tracing.tracer import FRAMES, RULE_FAILURES, Tracer
from lineagekit.model.wording import words

_CONTINUE_A_CHAIN = words("otherwise then when")
_MAKE_BINS = ("bin_", "cut")
"""Their result is an `Enum` that spells out the breaks."""
_RENAME = words("alias exclude keep map prefix replace suffix to_lowercase to_uppercase")


class Placeholder(NamedTuple):
    itself: Any
    redactions: tuple[Redaction, ...]


class ExpressionPlaceholders:
    def __init__(self, tracer: Tracer) -> None:
        self._tracer, self._python_values = tracer, tracer.python_values
        self._attribute = f"{tracer.attribute}_placeholder"
        self.has_any = False

    def note_seen(self, expr: Any) -> None:
        if isinstance(expr, EXPRESSIONS):
            vars(expr).setdefault(self._attribute, None)

    def _placeholder(self, value: Any) -> Placeholder | None:
        return vars(value).get(self._attribute) if isinstance(value, EXPRESSIONS) else None

    def placeholder_of(self, value: Any) -> Any:
        placeholder = self._placeholder(value)
        return placeholder.itself if placeholder else value

    def placeholders_in(self, call: Call, operand: Operand) -> dict[Slot, Any]:
        """The placeholders for the slots of `operand`, if any differs from its real expression."""
        values = operand.values(call)
        expressions = [item for item in leaves(values) if isinstance(item, EXPRESSIONS)]
        for expr in [expr for expr in expressions if self._attribute not in vars(expr)]:
            self._note_untraced(expr, operand)
        if not any(map(self._placeholder, expressions)):
            return {}
        placeholders = [mapped(value, self.placeholder_of) for value in values]
        return dict(zip(operand.slots, placeholders, strict=True))

    def _note_untraced(self, expr: Any, operand: Operand) -> None:
        """It was made before the trace or by `pl.col`, so any of its constants may be a hidden one."""
        if not isinstance(expr, pl.Expr) or is_unbuilt(expr):
            return
        is_selection = expr.meta.is_column_selection(allow_aliasing=True)
        if is_selection and not (self._python_values.has_escapes or self._python_values.may_read_the_clock):
            return
        found = self._python_values.origins_of(operand, "untraced")
        redaction = self._python_values.redaction(None, found)
        if (
            is_selection
            and not found.has_data
            and (found.chances or (redaction and redaction.is_by_chance and not _is_spelt_out(expr, found)))
        ):
            redaction = self._by_chance()
            self._put(expr, self._chosen(expr, redaction), [redaction])
        elif not redaction:
            return
        elif not is_selection:
            self._put(expr, self._tracer.redactions.marked(expr, redaction), [redaction])
        elif redaction.label == DATA and not _is_spelt_out(expr, found):
            self._put(expr, self._chosen(expr, self.naming(redaction)), [redaction])

    def _put(self, expr: Any, placeholder: Any, redactions: list[Redaction]) -> None:
        vars(expr)[self._attribute] = Placeholder(
            placeholder, tuple({id(redaction): redaction for redaction in redactions}.values())
        )
        self.has_any = True

    def naming(self, redaction: Redaction) -> Redaction:
        """For data that says which columns to take or make."""
        return redaction._replace(
            value=redaction.value.doubted(diagnostics.named_by_data(self._tracer.script.location()))
        )

    def _by_chance(self) -> Redaction:
        return Redaction(DATA, self._python_values.chosen_by_chance())

    def _chosen(self, expr: Any, redaction: Redaction) -> Any:
        """`expr` as it is, which also reads the value of `redaction`."""
        return (
            self._tracer.redactions.marked(as_operand(expr, 0), redaction)
            if isinstance(expr, pl.Expr)
            else expr
        )

    def as_expression(self, value: Any, redaction: Redaction, *, is_name: bool) -> Any:
        """An operand that Polars takes for a literal or, with `is_name`, for the name of a column."""
        if isinstance(value, pl.Expr):
            return self._chosen(value, redaction)
        if not is_name:
            return self._tracer.redactions.marked(pl.lit(value), redaction)
        if redaction.label == DATA:
            return self._chosen(pl.col(value), self.naming(redaction))
        return self._chosen(pl.col(value), self._by_chance()) if redaction.is_by_chance else value

    def follow(self, call: Call, result: Any) -> None:
        """Give `result` its placeholder, where the call was handed a hidden value or another placeholder."""
        placeholders: dict[Slot, Any] = {}
        hidden: dict[Slot, Redaction] = {}
        choices: list[Redaction] = []
        for operand in self._python_values.current.operands_of(call):
            placeholders |= self.placeholders_in(call, operand)
            items = list(leaves(operand.values(call)))
            if not items or any(isinstance(item, (*EXPRESSIONS, *FRAMES)) for item in items):
                decision = self._python_values.decision(operand, ())
                choices += [Redaction(DATA, decision.choice)] if decision and decision.choice else []
            hidden |= self._hidden(call, operand, result, choices)
        inherited = [
            redaction
            for item in leaves(call.operands)
            if (own := self._placeholder(item))
            for redaction in own.redactions
        ]
        if not (redactions := [*inherited, *hidden.values(), *choices]):
            return
        try:
            placeholder = self._made(with_operands(call, placeholders), hidden)
        except RULE_FAILURES:
            placeholder = self._tracer.redactions.marked(
                result, merged(redactions, self._tracer.script.logic)
            )
        for choice in choices:
            placeholder = self._with_choice(placeholder, choice)
        for made, its_placeholder in zip(leaves(result), leaves(placeholder), strict=True):
            self._put(made, its_placeholder, redactions)

    def of_eager(self, call: Call) -> pl.Expr | None:
        """The placeholder of what a call on plain values would give without `eager=True`, if it hides any."""
        if not call.kwargs.get("eager") or any(isinstance(item, FRAMES) for item in leaves(call.operands)):
            return None
        lazy = with_operands(call, {"eager": False})
        self.follow(lazy, expr := lazy.real(*lazy.args, **lazy.kwargs))
        placeholder = self._placeholder(expr)
        return placeholder.itself if placeholder else None

    def _with_choice(self, placeholder: Any, choice: Redaction) -> Any:
        """A `when` has to stay one, and a namespace too, so the choice goes inside."""
        if type(placeholder) is pl.Expr:
            return self._chosen(placeholder, choice)
        if accessor := _accessor(placeholder):
            return getattr(self._chosen(expression_of(placeholder), choice), accessor)
        never = self._tracer.redactions.marked(pl.lit(False), choice)
        return (
            placeholder.when(never).then(None)
            if hasattr(placeholder, "otherwise")
            else placeholder.then(None).when(never)
        )

    def _hidden(
        self, call: Call, operand: Operand, result: Any, choices: list[Redaction]
    ) -> dict[Slot, Redaction]:
        hidden = {}
        for slot, value in zip(operand.slots, operand.values(call), strict=True):
            plain = [item for item in leaves(value) if not isinstance(item, (*EXPRESSIONS, *FRAMES))]
            if plain and is_function(plain[0]):
                if call.owner == "Expr" and (brought := callbacks.brought(self._tracer, call)):
                    hidden[slot] = Redaction(DATA, brought)
                continue
            if (not plain and list(leaves(value))) or self._python_values.copy_of(value):
                hidden |= self._hidden_copy(call, slot, value)
                continue
            if not (
                redaction := self._python_values.redaction(
                    value, self._python_values.origins_of(operand, "value", value)
                )
            ):
                continue
            self._tracer.hide_members(plain)
            if not (plain and _are_names(call, plain, result)):
                hidden[slot] = redaction
            elif redaction.label == DATA:
                choices.append(self.naming(redaction))
            elif redaction.is_by_chance:
                choices.append(self._by_chance())
        return hidden

    def _hidden_copy(self, call: Call, slot: Slot, value: Any) -> dict[Slot, Redaction]:
        """A Series or its copy is a literal of the plan, which is known by its values, or else an option."""
        is_column = isinstance(value, pl.Series) or self._python_values.copy_of(value)
        if is_column and takes_columns_as_options(call):
            option = self._tracer.value(value).doubted(diagnostics.option(self._tracer.script.location()))
            return {slot: Redaction(DATA, option)}
        return {}

    def _made(self, call: Call, hidden: dict[Slot, Redaction]) -> Any:
        if call.name in _CONTINUE_A_CHAIN:
            operands = {
                slot: call.kwargs[slot] if isinstance(slot, str) else call.args[slot] for slot in hidden
            }
            call = with_operands(
                call, {s: self.as_expression(operands[s], hidden[s], is_name=False) for s in hidden}
            )
        if not hidden or call.name in _CONTINUE_A_CHAIN:
            return call.real(*call.args, **call.kwargs)
        numbers = count()
        texts = {slot: _text(value, hidden.get(slot), numbers) for slot, value in slots_of(call)}
        numbers = count()
        marked = with_operands(
            call, {slot: mapped(v, lambda item: _operand(item, numbers)) for slot, v in slots_of(call)}
        )
        template = _template(call, texts)
        redaction = merged(list(hidden.values()), template)
        is_short = call.name == "lit" or call.name.startswith("__")
        made = call.real(*marked.args, **marked.kwargs)
        if call.name.startswith(_MAKE_BINS):
            bins = call.real(pl.lit(0.0), *call.args[1:], **call.kwargs)
            self._tracer.hide_members(pl.LazyFrame().select(bins).collect_schema().dtypes())
        return mapped(
            made, lambda expr: self._tracer.redactions.marked(expr, redaction, None if is_short else template)
        )


def takes_columns_as_options(call: Call) -> bool:
    """Such as breaks and weights, which no plan holds as a literal."""
    return call.name.startswith(("bin_", "cut", "ewm_", "qcut", "rolling_"))


def _is_spelt_out(selection: pl.Expr, found: Findings) -> bool:
    """In `sum([pl.col("a"), top])` the data is beside the name, not in it."""
    names = selection.meta.root_names()
    return (
        bool(names) and set(names) <= found.strings and all(role == "untraced" for _, role in found.escapes)
    )


def _accessor(value: Any) -> str | None:
    """`str` for `expr.str`."""
    return getattr(type(value), "_accessor", None) if isinstance(value, EXPRESSIONS) else None


def _renames(call: Call) -> bool:
    return call.name == "alias" or (call.name in _RENAME and _accessor(call.args[0]) == "name")


def _are_names(call: Call, plain: list[Any], result: Any) -> bool:
    if not all(isinstance(item, str) for item in plain) or call.name in ("lit", "sql_expr"):
        return False
    if _renames(call) or call.name in ("exclude", "field", "otherwise", "then"):
        return True
    if not isinstance(result, pl.Expr) or result.meta.has_multiple_outputs():
        return False
    newly_read = set(result.meta.root_names())
    for handed in filter(has_expression, leaves(call.operands)):
        newly_read -= set(expression_of(handed).meta.root_names())
    return set(plain) <= newly_read


def _operand(value: Any, numbers: Iterator[int]) -> Any:
    if accessor := _accessor(value):
        return getattr(as_operand(expression_of(value), next(numbers)), accessor)
    return as_operand(value, next(numbers)) if isinstance(value, pl.Expr) else value


def _text(value: Any, redaction: Redaction | None, numbers: Iterator[int]) -> str:
    """An operand in a template."""
    if isinstance(value, EXPRESSIONS):
        accessor = _accessor(value)
        return f"{{{next(numbers)}}}" + (f".{accessor}" if accessor else "")
    if type(value) in (list, tuple, dict) and any(isinstance(item, EXPRESSIONS) for item in leaves(value)):
        items = value.values() if isinstance(value, dict) else value
        return f"[{', '.join([_text(item, redaction, numbers) for item in items])}]"
    return spelt_operand(value, redaction).replace("{", "{{").replace("}", "}}")


def spelt_operand(value: Any, redaction: Redaction | None) -> str:
    if is_function(value):
        return "<Python function>"
    if redaction or isinstance(value, FRAMES) or hasattr(value, "shape"):
        return redaction.label if redaction else DATA
    if isinstance(value, set | frozenset):
        return spell(sorted(value, key=repr))
    return (
        spell(os.fspath(value) if isinstance(value, os.PathLike) else value)
        if " at 0x" not in repr(value)
        else "…"
    )


def _template(call: Call, texts: dict[Slot, str]) -> str:
    given = [text if isinstance(slot, int) else f"{slot}={text}" for slot, text in texts.items()]
    if is_method(call):
        return f"{given[0]}.{call.name}({', '.join(given[1:])})"
    return f"{call.name}({', '.join(given)})"
