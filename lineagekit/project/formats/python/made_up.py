"""Keeping generated values out of a result, by comparing it with one from other values.

Whatever differs between the two came from the rows: the columns of a pivot, or a value that Python carried
back into Polars by a way that the tracer did not see.
"""

from collections import defaultdict
from dataclasses import replace

from lineagekit.frames.rules.frame import doubted_rows
from lineagekit.frames.tracing.dataflow.ambient import DATA
from lineagekit.model.build.relation import Relation
from lineagekit.model.build.results import Change
from lineagekit.model.build.values import Value, one_of
from lineagekit.model.build.work.rewriting import reworded, steps_of
from lineagekit.model.build.work.steps import NO_WORK
from lineagekit.model.diagnostics import Diagnostic, Doubt
from lineagekit.model.inputs import STAR
from lineagekit.project.formats.python.messages import Outcome

_CURE = (
    'List a saved `lineagekit trace` under `traces`, or declare its lineage under [datasets."NAME".lineage].'
)
_NAMES = f"Some of the columns are named after values in the data, so they stand as `*`. {_CURE}"
_VALUES = f"What this computes changes with the values in the data, in a way that was not followed. {_CURE}"


def without_generated_values(first: Outcome, second: Outcome) -> Outcome:
    others: dict[str, list[Relation]] = defaultdict(list)
    for change in second.changes:
        if change.method == "create":
            others[change.arguments[0].name].append(change.arguments[1])
    returned = second.results if len(second.results) == len(first.results) else first.results
    changes = [_settled_change(change, others) for change in first.changes]
    results = [
        (name, _settled(ours, theirs))
        for (name, ours), (_, theirs) in zip(first.results, returned, strict=True)
    ]
    made = {change.arguments[0].name for change in changes if change.method == "create"}
    # An entry would bring back the columns that were taken out.
    listed = {entry.name: entry.fields for entry in second.entries}
    entries = [e for e in first.entries if e.name not in made or listed.get(e.name, e.fields) == e.fields]
    return replace(first, changes=changes, results=results, entries=entries)


def _settled_change(change: Change, others: dict[str, list[Relation]]) -> Change:
    if change.method != "create" or not (waiting := others[change.arguments[0].name]):
        return change
    entry, relation, step = change.arguments
    other = waiting.pop(0) if len(waiting) > 1 else waiting[0]
    return Change("create", (entry, _settled(relation, other), step))


def _settled(relation: Relation, other: Relation) -> Relation:
    theirs, rows = dict(other.columns), relation.rows
    columns = [(name, _settled_value(v, theirs[name])) for name, v in relation.columns if name in theirs]
    if named_by_data := [value for name, value in relation.columns if name not in theirs]:
        star = one_of("named by data", named_by_data).with_logic(named_by_data[0].logic)
        columns.append(
            (STAR, star._replace(expression=None, fields=None, work=NO_WORK).doubted(_doubt(_NAMES)))
        )
    if rows.logic != other.rows.logic and not rows.doubts:
        rows = doubted_rows(rows, _doubt(_VALUES))
    steady = {step.text for step in steps_of(other)}
    return reworded(Relation(columns, rows), lambda text: text if text in steady else DATA)


def _settled_value(value: Value, other: Value) -> Value:
    if value.expression != other.expression:
        value = value._replace(expression=DATA)
    if value.type != other.type:
        value = value._replace(type=None)
    is_steady = (value.logic, value.inputs) == (other.logic, other.inputs)
    if is_steady or value.doubts:
        return value
    return value._replace(inputs=value.inputs | other.inputs).doubted(_doubt(_VALUES))


def _doubt(message: str) -> Doubt:
    return Doubt("inferred", Diagnostic("warning", "needs-data", message))
