"""The lineage of a result that data has picked in Python: by a branch, a loop or an index."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from lineagekit.model.build.relation import Relation
from lineagekit.model.build.values import Rows, Value, computed, logic_of, source_mark
from lineagekit.model.build.work.rewriting import rewritten
from lineagekit.model.build.work.steps import NO_WORK, Work
from lineagekit.model.inputs import Input, Kind, RowInput

_ONE_WAY = "Python decides at run time which steps are taken, and how often"


class Decision(NamedTuple):
    choice: Value | None
    """What picked the result from others."""
    gate: Rows
    """What decided only whether there is one at all."""
    is_by_data: bool = True
    """As against only the clock or chance."""

    def applied_to(self, relation: Relation) -> Relation:
        """The plan shows only the way that this run took, so the code stands in for its logic."""
        if not (choice := self.choice):
            return Relation(relation.columns, relation.rows.including(self.gate))
        columns, rows = _with_each_step_once(relation, choice)
        rows = rows.including(self.gate)
        code = choice.logic
        chosen = [(name, chosen_by(value, choice)) for name, value in columns]
        rows = rows.decided_by("filter", [choice])
        return Relation(
            [(name, v.with_logic(logic_by_code(f"{name!r} {code}", v.inputs))) for name, v in chosen],
            rows._replace(logic=logic_by_code(code, rows.inputs)),
        )


def _with_each_step_once(relation: Relation, choice: Value) -> Relation:
    """How often a loop went round is data too, and would differ from run to run."""
    first: dict[tuple[str | None, int | None], Work] = {}
    once = rewritten(relation, lambda step: first.setdefault((step.text, step.line), step))
    caveat = "", choice.inputs, Work("value", _ONE_WAY, (("", choice.inputs, NO_WORK),))

    def with_caveat(value: Value) -> Value:
        if not value.work.text or any(used.text == _ONE_WAY for _, _, used in value.work.uses):
            return value
        return value._replace(work=replace(value.work, uses=(*value.work.uses, caveat)))

    return Relation([(name, with_caveat(value)) for name, value in once.columns], once.rows)


def chosen_by(value: Value, choice: Value, kind: Kind = "conditional") -> Value:
    """`value`, which also reads `choice`."""
    both = computed("with", [("identity", value), (kind, choice)])
    fields = value.fields and {name: chosen_by(member, choice, kind) for name, member in value.fields.items()}
    return value._replace(
        inputs=both.inputs, logic=both.logic, doubts=both.doubts, rows=both.rows, fields=fields
    )


def logic_by_code(code_logic: str, inputs: Iterable[Input | RowInput]) -> str:
    return logic_of(f"code {code_logic}", sorted({source_mark(edge.dataset, edge.column) for edge in inputs}))
