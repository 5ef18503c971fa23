"""The line of each step of a lazy query. A plan holds none, and is read only when the query runs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from lineagekit.frames.plan import nodes
from lineagekit.frames.plan.nodes import PlanNode
from lineagekit.model.wording import words

_ATTRIBUTE = "_lineagekit_call"
_CALLS_OF_A_STEP: dict[type[PlanNode], frozenset[str]] = {
    nodes.Distinct: words("unique"),
    nodes.Explode: words("explode"),
    nodes.Filter: words("drop_nans drop_nulls filter remove"),
    nodes.GroupBy: words("agg"),
    nodes.Join: words("join join_asof join_where"),
    nodes.RowIndex: words("with_row_index"),
    nodes.Select: words(
        "cast fill_nan fill_null interpolate select select_seq shift with_columns with_columns_seq"
    ),
    nodes.SideBySide: words("concat"),
    nodes.Slice: words("first head last limit slice tail"),
    nodes.Sort: words("bottom_k sort top_k"),
    nodes.Union: words("concat merge_sorted"),
    nodes.Unpivot: words("unpivot"),
}
_PLACED_CALLS = frozenset[str]().union(*_CALLS_OF_A_STEP.values())


@dataclass(slots=True, eq=False)
class _Call:
    name: str
    line: int | None
    outputs: frozenset[str]
    earlier: Sequence["_Call | None"]
    """The last call on each frame that it was given."""


def note_call(
    made: Any, name: str, line: int | None, given: Sequence[Any], outputs: Iterable[str] = ()
) -> None:
    """The placeholder `made` is the result of a call on the placeholders `given`."""
    earlier = [vars(placeholder).get(_ATTRIBUTE) for placeholder in given]
    if all(made is not placeholder for placeholder in given):
        vars(made)[_ATTRIBUTE] = _Call(name, line, frozenset(outputs), earlier)


def place_steps(plan: PlanNode, placeholder: Any) -> None:
    """Walk down the plan and the calls together. A step that fits no call is left without a line."""
    waiting: list[tuple[PlanNode, _Call | None]] = [(plan, vars(placeholder).get(_ATTRIBUTE))]
    seen = set()
    while waiting:
        step, call = waiting.pop()
        while call and call.name not in _PLACED_CALLS and call.earlier:
            call = call.earlier[0]
        if call is None or step in seen:
            continue
        seen.add(step)
        if _fits(step, call):
            step.line = call.line
            if len(call.earlier) == len(step.inputs):
                waiting += zip(step.inputs, call.earlier, strict=True)
        elif len(step.inputs) == 1:
            waiting.append((step.inputs[0], call))


def _fits(step: PlanNode, call: _Call) -> bool:
    if isinstance(step, nodes.Project):
        return call.name.startswith("select") and not call.outputs.difference(step.names)
    if isinstance(step, nodes.Select) and call.outputs.difference(name for name, _ in step.outputs):
        return False
    return call.name in _CALLS_OF_A_STEP.get(type(step), ())
