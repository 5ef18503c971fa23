"""Which columns a rule or a contract guards, and which nothing does."""

from collections.abc import Iterable
from typing import NamedTuple

from lineagekit.model.datasets import Dataset
from lineagekit.model.inputs import STAR


class Coverage(NamedTuple):
    guarded: int
    total: int


def unguarded_columns(dataset: Dataset) -> list[str]:
    """The columns that no rule reads and of which no contract promises a type or the presence."""
    fields = dataset.contract.fields if dataset.contract else ()
    promised = {field.name.lower() for field in fields if field.required or field.type.family != "any"}
    return [
        column.name
        for column in dataset.columns
        if not column.rules and column.name != STAR and column.name.lower() not in promised
    ]


def coverage(datasets: Iterable[Dataset]) -> Coverage:
    """How many columns are guarded, of how many. Temporary tables do not count."""
    total = unguarded = 0
    for dataset in datasets:
        if dataset.kind != "temporary":
            total += len([column for column in dataset.columns if column.name != STAR])
            unguarded += len(unguarded_columns(dataset))
    return Coverage(total - unguarded, total)
