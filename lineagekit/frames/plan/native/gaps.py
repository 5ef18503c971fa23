"""Filling in, from the text of a plan, what its typed view will not show."""

from collections.abc import Collection

from lineagekit.frames import diagnostics
from lineagekit.frames.plan import nodes
from lineagekit.frames.plan.explain.file_schemas import mark_path_column
from lineagekit.frames.plan.explain.plans import parse_plan
from lineagekit.frames.plan.explain.scanner import PlanTextError
from lineagekit.frames.plan.native.expressions import UNVIEWABLE, Expressions
from lineagekit.frames.plan.nodes import Call, Expr, PlanNode, calls_in, columns_in
from lineagekit.frames.plan.signatures import has_options


def fill_gaps(plan: PlanNode, text: str, expressions: Expressions, names: Collection[str]) -> None:
    """Complete `plan` in place from `text`, which prints the same steps. `names` holds all its columns."""
    try:
        printed_step: PlanNode | None = parse_plan(text, names)
    except PlanTextError:
        printed_step = None
    waiting, seen = [(plan, printed_step)], set()
    while waiting:
        node, printed_step = waiting.pop()
        if node in seen:
            continue
        seen.add(node)
        if printed_step is not None and (
            type(printed_step) is not type(node) or len(printed_step.inputs) != len(node.inputs)
        ):
            printed_step = None
        _fill_step(node, printed_step, expressions)
        waiting += zip(
            node.inputs, printed_step.inputs if printed_step else [None] * len(node.inputs), strict=True
        )


def _fill_step(node: PlanNode, printed_step: PlanNode | None, expressions: Expressions) -> None:
    if (
        isinstance(node, nodes.Source)
        and isinstance(printed_step, nodes.Source)
        and node.format == "unviewable"
    ):
        node.added, node.limit, node.format, node.files = (
            printed_step.added,
            printed_step.limit,
            printed_step.format,
            printed_step.files,
        )
        node.file_count = printed_step.file_count
        mark_path_column(node)
    elif isinstance(node, nodes.Join) and isinstance(printed_step, nodes.Join) and node.by is None:
        if printed_step.predicate is not None:
            node.predicate, node.by = printed_step.predicate, ()
        return
    waiting = _paired(node.expressions(), printed_step.expressions() if printed_step else [])
    while waiting:
        expr, printed = waiting.pop()
        if isinstance(expr, Call) and expr.name == UNVIEWABLE:
            _fill_expression(expr, printed, expressions)
        elif isinstance(expr, Call):
            waiting += _paired(expr.args, printed.args if isinstance(printed, Call) else [])


def _paired(exprs: list[Expr], printed: list[Expr]) -> list[tuple[Expr, Expr | None]]:
    return list(zip(exprs, printed if len(printed) == len(exprs) else [None] * len(exprs), strict=True))


def _fill_expression(gap: Call, printed: Expr | None, expressions: Expressions) -> None:
    if isinstance(printed, Call) and printed.name in ("field", "element"):
        gap.name, gap.options = printed.name, printed.options
        return
    columns, logic, has_exploding_window, options = expressions.below(gap.options[0])
    for call in calls_in(printed) if printed and not has_exploding_window else ():
        if call.name == "over":
            call.options = ("groups_to_rows", *call.options[1:])
    for call in calls_in(printed)[1:] if printed else ():
        if call.name in options and has_options(call.name) and ... in (call.shown or [...]):
            call.shown = options[call.name]
    gap.options, gap.hidden = (), logic
    if isinstance(printed, nodes.Constant):
        gap.name, gap.args = "lit", [printed]
    elif isinstance(printed, Call) and columns <= columns_in(printed):
        gap.name, gap.args, gap.options, gap.doubt = (
            printed.name,
            printed.args,
            printed.options,
            printed.doubt,
        )
        gap.shown = printed.shown
    else:
        gap.args = [*sorted(columns | columns_in(printed or gap))]
        gap.doubt = diagnostics.unclear_expression()
