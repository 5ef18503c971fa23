"""The row inputs of a `select`: the expressions in it that decide how many rows it gives."""

from collections.abc import Sequence

from lineagekit.frames.plan.nodes import Expr
from lineagekit.frames.rules.expressions import Scope, deciders
from lineagekit.frames.rules.frame import doubted_rows
from lineagekit.frames.rules.lengths import length_of
from lineagekit.model.build.values import Rows


def rows_of_select(exprs: Sequence[Expr], scope: Scope) -> Rows:
    rows = scope.frame.rows
    lengths = list(map(length_of, exprs))
    keeps_height = [] in lengths
    if not any(lengths):
        return rows if keeps_height else rows.after("one row")
    seen = set()
    for resize in [resize for length in lengths if length for resize in length]:
        if resize.is_conjecture and keeps_height:
            continue
        values = deciders(resize, scope)
        if keeps_height and not resize.doubt and not any(value.inputs for value in values):
            continue  # Such as `pl.int_range(pl.len())` beside a plain column.
        if (key := (resize.operation, *[value.logic for value in values])) not in seen:
            seen.add(key)
            rows = rows.decided_by(resize.kind, values, resize.operation)
            rows = doubted_rows(rows, resize.doubt) if resize.doubt else rows
    return rows
