"""The operands of a call to Polars, each beside the code that gives it."""

import ast
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import date, time, timedelta
from decimal import Decimal
from numbers import Number
from typing import Any, NamedTuple

from lineagekit.frames.tracing.dataflow.sites import is_call_of
from lineagekit.frames.tracing.dataflow.syntax import arguments_of, expressions_in
from lineagekit.frames.tracing.hooks import Call

Slot = int | str
"""An index into a call's `args`, or the name of one of its `kwargs`."""

SCALARS = (str, bytes, int, float, Number, Decimal, date, time, timedelta, type(None))

_MOST_LEAVES = 1000
_COMPARISONS = {ast.Lt: "__lt__", ast.LtE: "__le__", ast.Gt: "__gt__", ast.GtE: "__ge__"}


class Operand(NamedTuple):
    """`*columns` fills any number of slots. Where a library made the call, any argument may fill one."""

    slots: tuple[Slot, ...]
    nodes: tuple[ast.AST, ...]

    def values(self, call: Call) -> list[Any]:
        return [call.args[slot] if isinstance(slot, int) else call.kwargs[slot] for slot in self.slots]


def spelt_name(call: Call) -> str:
    return type(call.args[0]).__name__ if call.name == "__init__" else call.name


def is_method(call: Call) -> bool:
    return "." in call.real.__qualname__


def operands_of(call: Call, node: ast.AST | None) -> list[Operand]:
    """`node` is None where there is no source."""
    first = 1 if call.name == "__init__" else 0
    slots: list[Slot] = [*range(first, len(call.args)), *call.kwargs]
    if node is None:
        return [Operand((slot,), ()) for slot in slots]
    written = _as_written(call, node) if is_call_of(node, spelt_name(call)) else None
    if written is not None:
        return written
    nodes = expressions_in(node) if isinstance(node, ast.Call | ast.stmt) else [node]
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        nodes = [node.func.value, *arguments_of(node)]
    return [Operand((slot,), tuple(nodes)) for slot in slots]


def _as_written(call: Call, node: ast.AST) -> list[Operand] | None:
    if isinstance(node, ast.Call):
        return _arguments(call, node)
    nodes: list[ast.AST] = list(expressions_in(node))
    if len(nodes) != len(call.args):
        return None
    if isinstance(node, ast.Compare):
        is_equality = type(node.ops[0]) not in _COMPARISONS
        is_swapped = (
            isinstance(node.left, ast.Constant) or _COMPARISONS.get(type(node.ops[0]), call.name) != call.name
        )
        if is_equality and not any(isinstance(side, ast.Constant) for side in nodes):
            return [Operand((slot,), tuple(nodes)) for slot in (0, 1)]
    else:
        is_swapped = call.name.startswith("__r")
    return [Operand((slot,), (side,)) for slot, side in enumerate(reversed(nodes) if is_swapped else nodes)]


def _arguments(call: Call, node: ast.Call) -> list[Operand] | None:
    """None if the code has another number of arguments than the call."""
    has_receiver = is_method(call) and call.name != "__len__"
    positional = _positional(call, node.args, 1 if has_receiver else 0)
    if positional is None:
        return None
    if has_receiver and call.name != "__init__" and isinstance(node.func, ast.Attribute):
        positional.insert(0, Operand((0,), (node.func.value,)))
    return [*positional, *_keywords(call, node.keywords)]


def _positional(call: Call, args: list[ast.expr], first: int) -> list[Operand] | None:
    """`first` is the slot that the first of `args` fills."""
    found: list[Operand] = []
    for index, given in enumerate(args):
        slot = first + index
        if isinstance(given, ast.Starred):
            return [*found, Operand(tuple(range(slot, len(call.args))), tuple(args[index:]))]
        found.append(Operand((slot,), (given,)))
    return found if first + len(args) == len(call.args) else None


def _keywords(call: Call, keywords: list[ast.keyword]) -> list[Operand]:
    named = {keyword.arg: keyword.value for keyword in keywords if keyword.arg in call.kwargs}
    found = [Operand((str(name),), (given,)) for name, given in named.items()]
    if unpacked := tuple(keyword.value for keyword in keywords if not keyword.arg):
        found.append(Operand(tuple(name for name in call.kwargs if name not in named), unpacked))
    return found


def leaves(value: Any) -> Iterator[Any]:
    """`value`, or what a list, a set or a dict holds. Of a long one, only the start."""
    waiting = [value]
    for item in waiting:
        if isinstance(item, list | tuple | set | frozenset | dict):
            members = [*item, *item.values()] if isinstance(item, dict) else item
            waiting += [
                member for member, _ in zip(members, range(_MOST_LEAVES - len(waiting)), strict=False)
            ]
        else:
            yield item


def mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    """`value` with `change` made to it, or to each item of a list or a dict."""
    if type(value) in (list, tuple):
        return type(value)(mapped(item, change) for item in value)
    if type(value) is dict:
        return {key: mapped(item, change) for key, item in value.items()}
    return change(value)


def with_operands(call: Call, changed: Mapping[Slot, Any]) -> Call:
    if not changed:
        return call
    args = tuple(changed.get(index, value) for index, value in enumerate(call.args))
    return replace(call, args=args, kwargs={name: changed.get(name, v) for name, v in call.kwargs.items()})


def flattened(values: Iterable[Any]) -> list[Any]:
    """Polars takes `f(a, b)` and `f([a, b])` alike."""
    flat: list[Any] = []
    for value in values:
        flat += value if type(value) in (list, tuple) else [value]
    return flat


def slots_of(call: Call) -> list[tuple[Slot, Any]]:
    return [*enumerate(call.args), *call.kwargs.items()]


def is_function(value: Any) -> bool:
    return callable(value) and not isinstance(value, type)
