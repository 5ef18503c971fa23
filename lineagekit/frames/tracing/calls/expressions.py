"""The twins of expressions. Only one that is made from a hidden value differs from the real one."""

import os
from collections.abc import Iterator
from itertools import count
from typing import Any, NamedTuple

import polars as pl

from lineagekit.frames.plan.render import spell
from lineagekit.frames.tracing import diagnostics
from lineagekit.frames.tracing.calls import callbacks
from lineagekit.frames.tracing.dataflow.ambient import DATA
from lineagekit.frames.tracing.dataflow.findings import Findings
from lineagekit.frames.tracing.hooks import EXPRESSIONS, Call
from lineagekit.frames.tracing.operands import Operand, Slot, is_method, leaves, mapped, with_operands
from lineagekit.frames.tracing.redaction.constants import Veil, as_operand, merged
from lineagekit.frames.tracing.tracer import FRAMES, RULE_FAILURES, Tracer
from lineagekit.model.wording import words

_CONTINUE_A_CHAIN = words("otherwise then when")
_MAKE_BINS = ("bin_", "cut")
"""Their result is an `Enum` that spells out the breaks."""
_RENAME = words("alias exclude keep map prefix replace suffix to_lowercase to_uppercase")


class Twin(NamedTuple):
    itself: Any
    veils: tuple[Veil, ...]


class ExpressionTwins:
    def __init__(self, tracer: Tracer) -> None:
        self._tracer, self._outside = tracer, tracer.outside
        self._attribute = f"{tracer.attribute}_twin"
        self.has_any = False

    def note_seen(self, expr: Any) -> None:
        if isinstance(expr, EXPRESSIONS):
            vars(expr).setdefault(self._attribute, None)

    def _twin(self, value: Any) -> Twin | None:
        return vars(value).get(self._attribute) if isinstance(value, EXPRESSIONS) else None

    def twin_of(self, value: Any) -> Any:
        twin = self._twin(value)
        return twin.itself if twin else value

    def twins_in(self, call: Call, operand: Operand) -> dict[Slot, Any]:
        """The slots of `operand` that hold an expression whose twin differs, each with the twins."""
        values = operand.values(call)
        expressions = [item for item in leaves(values) if isinstance(item, EXPRESSIONS)]
        for expr in [expr for expr in expressions if self._attribute not in vars(expr)]:
            self._note_untraced(expr, operand)
        if not any(map(self._twin, expressions)):
            return {}
        twins = [mapped(value, self.twin_of) for value in values]
        return dict(zip(operand.slots, twins, strict=True))

    def _note_untraced(self, expr: Any, operand: Operand) -> None:
        """It was made before the trace or by `pl.col`, so any of its constants may be a hidden one."""
        if not isinstance(expr, pl.Expr) or expr._pyexpr is None:
            return
        is_selection = expr.meta.is_column_selection(allow_aliasing=True)
        if is_selection and not (self._outside.has_exits or self._outside.may_read_the_clock):
            return
        found = self._outside.origins_of(operand, "untraced")
        veil = self._outside.veil(None, found)
        if (
            is_selection
            and not found.has_data
            and (found.chances or (veil and veil.is_by_chance and not _is_spelt_out(expr, found)))
        ):
            veil = self._by_chance()
            self._put(expr, self._chosen(expr, veil), [veil])
        elif not veil:
            return
        elif not is_selection:
            self._put(expr, self._tracer.veils.marked(expr, veil), [veil])
        elif veil.label == DATA and not _is_spelt_out(expr, found):
            self._put(expr, self._chosen(expr, self.naming(veil)), [veil])

    def _put(self, expr: Any, twin: Any, veils: list[Veil]) -> None:
        vars(expr)[self._attribute] = Twin(twin, tuple({id(veil): veil for veil in veils}.values()))
        self.has_any = True

    def naming(self, veil: Veil) -> Veil:
        """For data that says which columns to take or make."""
        return veil._replace(value=veil.value.doubted(diagnostics.named_by_data(self._tracer.script.place())))

    def _by_chance(self) -> Veil:
        return Veil(DATA, self._outside.chosen_by_chance())

    def _chosen(self, expr: Any, veil: Veil) -> Any:
        """`expr` as it is, which also reads the value of `veil`."""
        return self._tracer.veils.marked(as_operand(expr, 0), veil) if isinstance(expr, pl.Expr) else expr

    def as_expression(self, value: Any, veil: Veil, *, is_name: bool) -> Any:
        """An operand that Polars takes for a literal or, with `is_name`, for the name of a column."""
        if isinstance(value, pl.Expr):
            return self._chosen(value, veil)
        if not is_name:
            return self._tracer.veils.marked(pl.lit(value), veil)
        if veil.label == DATA:
            return self._chosen(pl.col(value), self.naming(veil))
        return self._chosen(pl.col(value), self._by_chance()) if veil.is_by_chance else value

    def follow(self, call: Call, result: Any) -> None:
        """Give `result` its twin, where the call was handed a hidden value or another twin."""
        twins: dict[Slot, Any] = {}
        hidden: dict[Slot, Veil] = {}
        choices: list[Veil] = []
        for operand in self._outside.operands_of(call):
            twins |= self.twins_in(call, operand)
            items = list(leaves(operand.values(call)))
            if not items or any(isinstance(item, (*EXPRESSIONS, *FRAMES)) for item in items):
                decision = self._outside.decision(operand, ())
                choices += [Veil(DATA, decision.choice)] if decision and decision.choice else []
            hidden |= self._hidden(call, operand, result, choices)
        inherited = [
            veil for item in leaves(call.operands) if (own := self._twin(item)) for veil in own.veils
        ]
        if not (veils := [*inherited, *hidden.values(), *choices]):
            return
        try:
            twin = self._made(with_operands(call, twins), hidden)
        except RULE_FAILURES:
            twin = self._tracer.veils.marked(result, merged(veils, self._tracer.script.logic))
        for choice in choices:
            twin = self._with_choice(twin, choice)
        for made, its_twin in zip(leaves(result), leaves(twin), strict=True):
            self._put(made, its_twin, veils)

    def of_eager(self, call: Call) -> pl.Expr | None:
        """The twin of what a call on plain values would give without `eager=True`, if it hides any."""
        if not call.kwargs.get("eager") or any(isinstance(item, FRAMES) for item in leaves(call.operands)):
            return None
        lazy = with_operands(call, {"eager": False})
        self.follow(lazy, expr := lazy.real(*lazy.args, **lazy.kwargs))
        twin = self._twin(expr)
        return twin.itself if twin else None

    def _with_choice(self, twin: Any, choice: Veil) -> Any:
        """A `when` has to stay one, and a namespace too, so the choice goes inside."""
        if type(twin) is pl.Expr:
            return self._chosen(twin, choice)
        if accessor := _accessor(twin):
            return getattr(self._chosen(_expression_of(twin), choice), accessor)
        never = self._tracer.veils.marked(pl.lit(False), choice)
        return twin.when(never).then(None) if hasattr(twin, "otherwise") else twin.then(None).when(never)

    def _hidden(self, call: Call, operand: Operand, result: Any, choices: list[Veil]) -> dict[Slot, Veil]:
        hidden = {}
        for slot, value in zip(operand.slots, operand.values(call), strict=True):
            plain = [item for item in leaves(value) if not isinstance(item, (*EXPRESSIONS, *FRAMES))]
            if plain and callable(plain[0]) and not isinstance(plain[0], type):
                if call.owner == "Expr" and (brought := callbacks.brought(self._tracer, call)):
                    hidden[slot] = Veil(DATA, brought)
                continue
            if (not plain and list(leaves(value))) or self._outside.copy_of(value):
                hidden |= self._hidden_copy(call, slot, value)
                continue
            if not (veil := self._outside.veil(value, self._outside.origins_of(operand, "value", value))):
                continue
            self._tracer.hide_members(plain)
            if not (plain and _are_names(call, plain, result)):
                hidden[slot] = veil
            elif veil.label == DATA:
                choices.append(self.naming(veil))
            elif veil.is_by_chance:
                choices.append(self._by_chance())
        return hidden

    def _hidden_copy(self, call: Call, slot: Slot, value: Any) -> dict[Slot, Veil]:
        """A Series or its copy is a literal of the plan, which is known by its values, or else an option."""
        is_column = isinstance(value, pl.Series) or self._outside.copy_of(value)
        if is_column and takes_columns_as_options(call):
            option = self._tracer.value(value).doubted(diagnostics.option(self._tracer.script.place()))
            return {slot: Veil(DATA, option)}
        return {}

    def _made(self, call: Call, hidden: dict[Slot, Veil]) -> Any:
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
        texts = {slot: _text(value, hidden.get(slot), numbers) for slot, value in _slots(call)}
        numbers = count()
        marked = with_operands(
            call, {slot: mapped(v, lambda item: _operand(item, numbers)) for slot, v in _slots(call)}
        )
        template = _template(call, texts)
        veil = merged(list(hidden.values()), template)
        is_short = call.name == "lit" or call.name.startswith("__")
        made = call.real(*marked.args, **marked.kwargs)
        if call.name.startswith(_MAKE_BINS):
            bins = call.real(pl.lit(0.0), *call.args[1:], **call.kwargs)
            self._tracer.hide_members(pl.LazyFrame().select(bins).collect_schema().dtypes())
        return mapped(
            made, lambda expr: self._tracer.veils.marked(expr, veil, None if is_short else template)
        )


def takes_columns_as_options(call: Call) -> bool:
    """Such as breaks and weights, which no plan holds as a literal."""
    return call.name.startswith(("bin_", "cut", "ewm_", "qcut", "rolling_"))


def _is_spelt_out(selection: pl.Expr, found: Findings) -> bool:
    """In `sum([pl.col("a"), top])` the data is beside the name, not in it."""
    names = selection.meta.root_names()
    return bool(names) and set(names) <= found.strings and all(role == "untraced" for _, role in found.exits)


def _slots(call: Call) -> list[tuple[Slot, Any]]:
    return [*enumerate(call.args), *call.kwargs.items()]


def _accessor(value: Any) -> str | None:
    """`str` for `expr.str`."""
    return getattr(type(value), "_accessor", None) if isinstance(value, EXPRESSIONS) else None


def _renames(call: Call) -> bool:
    return call.name == "alias" or (call.name in _RENAME and _accessor(call.args[0]) == "name")


def _are_names(call: Call, plain: list[Any], result: Any) -> bool:
    if not all(isinstance(item, str) for item in plain) or call.name in ("lit", "sql_expr"):
        return False
    if _renames(call) or call.name in ("exclude", "field") or (call.name in ("then", "otherwise")):
        return True
    if isinstance(result, pl.Expr) and not result.meta.has_multiple_outputs():
        handed = [_expression_of(item) for item in leaves(call.operands) if hasattr(item, "_pyexpr")]
        return set(plain) <= set(result.meta.root_names()).difference(*(e.meta.root_names() for e in handed))
    return False


def _operand(value: Any, numbers: Iterator[int]) -> Any:
    if accessor := _accessor(value):
        return getattr(as_operand(_expression_of(value), next(numbers)), accessor)
    return as_operand(value, next(numbers)) if isinstance(value, pl.Expr) else value


def _expression_of(namespace: Any) -> pl.Expr:
    return pl.Expr._from_pyexpr(namespace._pyexpr)


def _text(value: Any, veil: Veil | None, numbers: Iterator[int]) -> str:
    """An operand in a template."""
    if isinstance(value, EXPRESSIONS):
        accessor = _accessor(value)
        return f"{{{next(numbers)}}}" + (f".{accessor}" if accessor else "")
    if type(value) in (list, tuple, dict) and any(isinstance(item, EXPRESSIONS) for item in leaves(value)):
        items = value.values() if isinstance(value, dict) else value
        return f"[{', '.join([_text(item, veil, numbers) for item in items])}]"
    return spelt_operand(value, veil).replace("{", "{{").replace("}", "}}")


def spelt_operand(value: Any, veil: Veil | None) -> str:
    if callable(value) and not isinstance(value, type):
        return "<Python function>"
    if veil or isinstance(value, FRAMES) or hasattr(value, "shape"):
        return veil.label if veil else DATA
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
