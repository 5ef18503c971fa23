"""Making what was read of one stored column a read of another. Logic stays, as nothing is computed anew."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from lineagekit.model.build.values import NO_ROWS, Rows, Value
from lineagekit.model.inputs import Input, RowInput

Redirect = Callable[[str, str], tuple[str, str]]
"""From a dataset and a column to those that are meant now. The column "" stands for the dataset's rows."""

_Edge = TypeVar("_Edge", Input, RowInput)


def to_datasets(names: Mapping[str, str]) -> Redirect:
    return lambda dataset, column: (names.get(dataset, dataset), column)


def to_column(old: tuple[str, str], new: tuple[str, str]) -> Redirect:
    return lambda dataset, column: new if (dataset, column) == old else (dataset, column)


def redirected_value(value: Value, to: Redirect) -> Value:
    members = value.fields and {name: redirected_value(member, to) for name, member in value.fields.items()}
    return value._replace(
        inputs=_moved(value.inputs, to), rows=redirected_rows(value.rows, to), fields=members
    )


def redirected_rows(rows: Rows, to: Redirect) -> Rows:
    if rows is NO_ROWS:
        return rows
    return rows._replace(
        inputs=_moved(rows.inputs, to), datasets=frozenset(to(name, "")[0] for name in rows.datasets)
    )


def _moved(edges: frozenset[_Edge], to: Redirect) -> frozenset[_Edge]:
    found = set()
    for edge in edges:
        dataset, column = to(edge.dataset, edge.column)
        found.add(edge._replace(dataset=dataset, column=column))
    return frozenset(found)
