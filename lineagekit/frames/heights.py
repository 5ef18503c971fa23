"""The row inputs of a `select`: the expressions in it that decide how many rows it gives."""

from collections.abc import Sequence
from typing import NamedTuple

from lineagekit.frames import doubts
from lineagekit.frames.expressions import Scope, evaluate
from lineagekit.frames.frame import doubted_rows
from lineagekit.frames.functions import Height, behaviour
from lineagekit.frames.nodes import Call, Constant, Expr
from lineagekit.model.diagnostics import Doubt
from lineagekit.model.inputs import RowKind
from lineagekit.model.values import Rows

_INNER_EXPRESSION = frozenset(["arr.agg", "arr.eval", "cumulative_eval", "list.agg", "list.eval"])
_MOST_RESIZES = 200
_LOOKS_UP = frozenset(["get", "search_sorted"])


class _Resize(NamedTuple):
    kind: RowKind
    operation: str
    by: Sequence[Expr]
    doubt: Doubt | None = None
    is_window: bool = False


_Length = list[_Resize] | None
"""What makes an expression longer or shorter than its frame; None for a scalar."""


def rows_of_select(exprs: Sequence[Expr], scope: Scope) -> Rows:
    rows = scope.frame.rows
    lengths = list(map(_limited_length, exprs))
    keeps_height = [] in lengths
    if not any(lengths):
        return rows if keeps_height else rows.after("one row")
    seen = set()
    for resize in [resize for length in lengths if length for resize in length]:
        if resize.is_window and resize.doubt and keeps_height:
            continue
        values = [evaluate(expr, scope) for expr in resize.by]
        if keeps_height and not resize.doubt and not any(value.inputs for value in values):
            continue  # Such as `pl.int_range(pl.len())` beside a plain column.
        if (key := (resize.operation, *[value.logic for value in values])) not in seen:
            seen.add(key)
            rows = rows.decided_by(resize.kind, values, resize.operation)
            rows = doubted_rows(rows, resize.doubt) if resize.doubt else rows
    return rows


def _limited_length(expr: Expr) -> _Length:
    """Each resize is evaluated by itself, so a chain of very many counts as one."""
    length = _length(expr)
    if length and len(length) > _MOST_RESIZES:
        return [_Resize("filter", "resized", [expr], doubts.unclear_expression())]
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
        resize = _Resize(length.kind, f"{expr.name}{expr.options}", expr.args[length.decided_by])
        return [*(_longest(expr.args[length.follows]) or ()), resize]
    if expr.name == "over":
        return _length_of_window(expr)
    if expr.name == "rolling":
        return []
    args = expr.args[:1] if expr.name in _INNER_EXPRESSION else expr.args
    found = _longest(args[1:] if expr.name in _LOOKS_UP else args)
    if length == "unknown":
        return [*(found or ()), _Resize("filter", expr.name, expr.args, doubts.unknown_function(expr.name))]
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
    doubt = None if mapping else doubts.left_out_of_text("the `mapping_strategy` of `over`")
    by_partition = _Resize("group_by", "over", call.args[1 : 1 + partitions])
    return [
        step._replace(doubt=doubt or step.doubt, is_window=True) for step in [*(inner or ()), by_partition]
    ]
