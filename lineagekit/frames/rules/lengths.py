"""What makes an expression longer or shorter than its frame."""

from collections.abc import Sequence
from typing import NamedTuple

from lineagekit.frames import diagnostics
from lineagekit.frames.plan.functions import Height, behaviour
from lineagekit.frames.plan.nodes import Call, Constant, Expr, columns_in
from lineagekit.model.diagnostics import Doubt
from lineagekit.model.inputs import RowKind

_INNER_EXPRESSION = frozenset(["arr.agg", "arr.eval", "cumulative_eval", "list.agg", "list.eval"])
_MOST_RESIZES = 200
_LOOKS_UP = frozenset(["get", "search_sorted"])


class Resize(NamedTuple):
    kind: RowKind
    operation: str
    by: Sequence[Expr]
    doubt: Doubt | None = None
    is_conjecture: bool = False
    """It rests on an option that the plan hides, and a neighbour as long as the frame rules it out."""
    needs_list: bool = False
    """`by` counts only if it is a list."""


_Length = list[Resize] | None
"""None for a scalar."""


def length_of(expr: Expr) -> _Length:
    """Each resize is evaluated by itself, so a chain of very many counts as one."""
    length = _length(expr)
    if length and len(length) > _MOST_RESIZES:
        return [Resize("filter", "resized", [expr], diagnostics.unclear_expression())]
    return length


def _length(expr: Expr) -> _Length:
    if isinstance(expr, str):
        return []
    if isinstance(expr, Constant):
        return None if expr.is_scalar else []
    length = behaviour(expr.name).length
    if length == "one":
        return None
    if isinstance(length, Height):
        resize = Resize(length.kind, f"{expr.name}{expr.options}", expr.args[length.decided_by])
        if expr.name == "reshape":
            resize = resize._replace(needs_list=True)
        return [*(_longest(expr.args[length.follows]) or ()), resize]
    if expr.name == "over":
        return _length_of_window(expr)
    if expr.name == "rolling":
        return []
    args = expr.args[:1] if expr.name in _INNER_EXPRESSION else expr.args
    found = _longest(args[1:] if expr.name in _LOOKS_UP else args)
    if expr.name == "diff" and found is not None:
        return found + _resize_of_diff(expr)
    if length == "unknown":
        return [
            *(found or ()),
            Resize("filter", expr.name, expr.args, diagnostics.unknown_function(expr.name)),
        ]
    return found


def _longest(exprs: Sequence[Expr]) -> _Length:
    found: _Length = None
    for expr in exprs:
        if (length := _length(expr)) is not None:
            found = length if not found else found + length
    return found


def _length_of_window(call: Call) -> _Length:
    """Only `mapping_strategy="explode"` gives each partition as many rows as the expression has."""
    mapping, partitions = call.options[:2]
    if mapping not in ("explode", None) or (inner := _length(call.args[0])) == []:
        return []
    doubt = None if mapping else diagnostics.left_out_of_text("the `mapping_strategy` of `over`")
    by_partition = Resize("group_by", "over", call.args[1 : 1 + partitions])
    return [
        step._replace(doubt=doubt or step.doubt, is_conjecture=bool(doubt or step.doubt))
        for step in [*(inner or ()), by_partition]
    ]


def _resize_of_diff(call: Call) -> list[Resize]:
    """`null_behavior="drop"` drops as many rows as the second argument says."""
    if call.options:
        return [Resize("filter", "diff", call.args[1:])] if call.options[0] == "drop" else []
    if not any(map(columns_in, call.args[1:])):
        return []
    doubt = diagnostics.left_out_of_text("the `null_behavior` of `diff`")
    return [Resize("filter", "diff", call.args[1:], doubt, is_conjecture=True)]
