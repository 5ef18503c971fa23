"""The marks that stand for a routine's parameters while its body is read.

A mark is an input whose dataset names the routine and whose column names the parameter, or `p.a` for a
member of one. So it goes wherever a column would, and gets the same kind. No mark reaches the graph.
"""

from collections.abc import Callable, Iterable
from typing import TypeVar

from lineagekit.model.build.relation import Relation
from lineagekit.model.build.routines import Summary
from lineagekit.model.build.values import NO_ROWS, Rows, Value
from lineagekit.model.inputs import Input, RowInput

_MARK = "\0"
_DEEPEST_MEMBER = 3
"""A loop such as `p := p.next` would go on making longer names."""

_Edge = TypeVar("_Edge", Input, RowInput)


def mark_of(routine: Summary) -> str:
    return _MARK + routine.identity


def is_mark(dataset: str) -> bool:
    return dataset.startswith(_MARK)


def parameter_value(mark: str, name: str, logic: str) -> Value:
    return Value(frozenset([Input(mark, name, "identity")]), logic)


def with_marks_narrowed(member: Value, whole: Value, name: str) -> Value:
    """`member` of `whole`, reading only that member of each parameter that `whole` is a copy of."""
    copied = [
        edge
        for edge in whole.inputs
        if is_mark(edge.dataset) and edge.kind == "identity" and edge.column.count(".") < _DEEPEST_MEMBER
    ]
    if not copied:
        return member
    inputs = member.inputs - {edge._replace(kind="transformation") for edge in copied}
    return member._replace(inputs=inputs | {edge._replace(column=f"{edge.column}.{name}") for edge in copied})


def holds_data(value: Value) -> bool:
    """Whether anything but constants goes into it."""
    return bool(value.inputs or value.doubts or decides_anything(value.rows))


def holds_more_than_marks(value: Value) -> bool:
    """As `holds_data`, where each parameter is a constant."""
    rows = value.rows
    if value.doubts or rows.datasets or rows.doubts:
        return True
    return not all(is_mark(edge[0]) for edges in (value.inputs, rows.inputs) for edge in edges)


def decides_anything(rows: Rows) -> bool:
    return bool(rows.inputs or rows.datasets or rows.doubts)


def unmarked(value: Value) -> Value:
    """`value` as it is if each parameter is a constant."""
    fields = value.fields and {name: unmarked(member) for name, member in value.fields.items()}
    return value._replace(inputs=_real(value.inputs), rows=unmarked_rows(value.rows), fields=fields)


def unmarked_rows(rows: Rows) -> Rows:
    return rows._replace(inputs=_real(rows.inputs)) if rows.inputs else rows


def only_marks(value: Value, mark: str) -> Value:
    """What of one routine's parameters is in `value`."""
    fields = value.fields and {name: only_marks(member, mark) for name, member in value.fields.items()}
    inputs = frozenset(edge for edge in value.inputs if edge.dataset == mark)
    return Value(inputs, value.logic, rows=only_row_marks(value.rows, mark), fields=fields)


def only_row_marks(rows: Rows, mark: str) -> Rows:
    inputs = frozenset(edge for edge in rows.inputs if edge.dataset == mark)
    return Rows(inputs, logic=rows.logic) if inputs else NO_ROWS


def mapped(relation: Relation, value: Callable[[Value], Value], rows: Callable[[Rows], Rows]) -> Relation:
    return Relation([(name, value(each)) for name, each in relation.columns], rows(relation.rows))


def _real(edges: Iterable[_Edge]) -> frozenset[_Edge]:
    return frozenset(edge for edge in edges if not is_mark(edge.dataset))
