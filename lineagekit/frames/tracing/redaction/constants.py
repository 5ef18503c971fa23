"""Hiding the constants of a plan that are not the code's own: data, the environment, the clock.

A plan cannot tell `2` that is written out from `2` that was counted. So the placeholder of an expression
marks the call that was handed such a value, and the expressions that this call was handed. Between the two
marks lies what the call itself added to the plan.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import polars as pl

from lineagekit.frames.markers import MARK
from lineagekit.frames.plan.functions import REDACTED
from lineagekit.frames.plan.nodes import (
    Call,
    Constant,
    Expr,
    PlanNode,
    calls_in,
    replace_expressions,
    steps_of,
)
from lineagekit.frames.tracing.dataflow.ambient import BY_CHANCE, DATA
from lineagekit.model.build.values import Value, computed
from lineagekit.model.types import DataType
from lineagekit.model.wording import words
from lineagekit.types.polars import from_polars_type

_MARKED = re.compile(rf'"{MARK}\|(veil|operand)\|(\d+)"')
_LABEL = re.compile(r"\0veil (.*?)\0")
"""A redaction is spelt `veil` in logic. Another word would change the fingerprints that users have stored."""
_STRUCTURAL = words("""
    cast cum_fold cum_reduce field name.map_fields name.prefix_fields name.suffix_fields over struct
    struct.drop struct.eval struct.field struct.rename_fields struct.with_fields
""")
"""The rules need their options, which are names and types."""


class Redaction(NamedTuple):
    label: str
    value: Value
    """The same for whatever the hidden value is."""

    @property
    def is_by_chance(self) -> bool:
        return any(label in self.label for label in BY_CHANCE)


def redaction_of(label: str, logic: str) -> Redaction:
    """For a value that is no data."""
    return Redaction(label, Value(logic=f"\0veil {label}\0{logic}"))


def label_in(value: Value) -> str | None:
    """That of a redaction which `value` is made from."""
    found = _LABEL.search(value.logic)
    return found[1] if found else None


def merged(redactions: Sequence[Redaction], logic: str = "") -> Redaction:
    labels = sorted({redaction.label for redaction in redactions})
    value = computed(logic, [("identity", redaction.value) for redaction in redactions])
    return Redaction(DATA if DATA in labels else " ".join(labels), value)


class _Redacted(NamedTuple):
    redaction: Redaction
    template: str | None
    """The call's text, with `{0}` for the first expression that it was handed."""


class Redactions:
    def __init__(self) -> None:
        self._calls: list[_Redacted] = []
        self._enums: set[tuple[str, ...]] = set()

    def marked(self, expr: pl.Expr, redaction: Redaction, template: str | None = None) -> pl.Expr:
        """`expr`, all of whose constants and options are hidden, but for those of its marked operands."""
        self._calls.append(_Redacted(redaction, template))
        return _marked(expr, "veil", len(self._calls) - 1)

    def hide_members(self, type_: DataType | None) -> None:
        """Those of each `Enum` in `type_`."""
        if type_ and type_.family == "enum":
            self._enums.add(type_.names)
        for item in type_.items if type_ else ():
            self.hide_members(item)

    def shown(self, type_: DataType | None) -> DataType | None:
        """`type_` without the members of an `Enum` that was not written out."""
        if type_ is None or not self._enums:
            return type_
        if type_.family == "enum" and type_.names in self._enums:
            return DataType("enum")
        return replace(type_, items=tuple(self.shown(item) or item for item in type_.items))

    def lift(self, plan: PlanNode) -> None:
        """Take the marks out of `plan`, and hide what lies between them."""
        for step in steps_of(plan) if self._calls else ():
            replace_expressions(step, lambda expr: self._lifted(expr, None, {}))
        for step in steps_of(plan) if self._enums else ():
            for call in [call for expr in step.expressions() for call in calls_in(expr)]:
                call.options = tuple(map(self._shown_option, call.options))

    def _shown_option(self, option: Any) -> Any:
        is_hidden = isinstance(option, pl.DataType) and self.shown(type_ := from_polars_type(option)) != type_
        return f"Enum({DATA})" if is_hidden else option

    def _lifted(self, expr: Expr, redaction: Redaction | None, operands: dict[int, Expr]) -> Expr:
        if isinstance(expr, Constant) and redaction and not expr.value:
            return Constant(redaction.label, "", expr.is_scalar, value=redaction.value)
        if not isinstance(expr, Call):
            return expr
        if mark := _mark_of(expr):
            kind, number = mark
            inner = _without_casts(expr.args[1]) if kind == "operand" else expr.args[1]
            if kind == "veil":
                return self._call(inner, self._calls[number])
            operands[number] = self._lifted(inner, None, {})
            return operands[number]
        if expr.hidden and any(map(_mark_of, calls_in(expr))):
            expr.hidden = ""
        expr.args = [self._lifted(arg, redaction, operands) for arg in expr.args]
        if redaction and expr.name not in _STRUCTURAL and (expr.options or expr.hidden):
            expr.options, expr.hidden = (), expr.hidden and ""
            expr.args.append(Constant(redaction.label, "", value=redaction.value))
        return expr

    def _call(self, expr: Expr, redacted: _Redacted) -> Expr:
        operands: dict[int, Expr] = {}
        redaction, template = redacted
        inner = self._lifted(expr, redaction, operands)
        if isinstance(plain := _without_casts(inner), Constant):
            return plain
        shown = [operands.get(number, inner) for number in range(max(operands, default=-1) + 1)]
        is_whole = template is not None and f"{{{len(shown)}}}" not in template
        hidden = Constant(redaction.label, "", value=redaction.value)
        return Call(REDACTED, [inner, hidden], written=(template, shown) if template and is_whole else None)


def as_operand(expr: pl.Expr, number: int) -> pl.Expr:
    """`expr`, which keeps its constants inside a marked call."""
    return _marked(expr, "operand", number)


def _marked(expr: pl.Expr, kind: str, number: int) -> pl.Expr:
    """It has the name, the type and the length of `expr`."""
    return pl.when(pl.lit(f"{MARK}|{kind}|{number}").is_not_null()).then(expr).otherwise(None)


def _mark_of(call: Call) -> tuple[str, int] | None:
    match call:
        case Call("when", [Call("is_not_null", [Constant(text)]), _, _]) if found := _MARKED.fullmatch(text):
            return found[1], int(found[2])
    return None


def _without_casts(expr: Expr) -> Expr:
    """Those that Polars puts in to bring two sides to one type."""
    while isinstance(expr, Call) and expr.name == "cast" and not expr.options[1]:
        expr = expr.args[0]
    return expr
