"""Comparing two results of a step, whatever the order of their rows."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

import polars as pl


class Output:
    def __init__(self, frame: pl.DataFrame) -> None:
        self.height = frame.height
        self.columns = {series.name: _cells(series) for series in frame}

    def varies(self, column: str) -> bool:
        return len(set(self.columns[column])) > 1

    def in_order(self, columns: Sequence[str]) -> list[tuple[Hashable, ...]]:
        return list(zip(*(self.columns[name] for name in columns), strict=True))

    def differs(self, other: "Output", columns: Sequence[str]) -> bool:
        """Whether the rows differ when only `columns` are looked at."""
        if all(self.columns[name] == other.columns[name] for name in columns):
            return False
        return Counter(self.in_order(columns)) != Counter(other.in_order(columns))

    def differing(self, other: "Output", columns: Sequence[str]) -> list[str]:
        """Those of `columns` that hold other values, else those whose values have moved to other rows."""
        if not self.differs(other, columns):
            return []
        if altered := [name for name in columns if self.differs(other, [name])]:
            return altered
        if moved := self._moved_alone(other, columns):
            return moved
        return [name for name in columns if self.columns[name] != other.columns[name]]

    def _moved_alone(self, other: "Output", columns: Sequence[str]) -> list[str]:
        """Each column without which the rows are the same."""
        moved = []
        for name in columns:
            rest = [column for column in columns if column != name]
            if not self.differs(other, rest):
                moved.append(name)
        return moved

    def gains_values(self, other: "Output", column: str) -> bool:
        return not set(other.columns[column]) <= set(self.columns[column])


def _cells(series: pl.Series) -> list[Hashable]:
    if series.dtype.is_temporal():
        # Python has no date for some of those that an engine can compute.
        series = series.to_physical()
    values = series.to_list()
    is_plain = not (series.dtype.is_float() or series.dtype.is_nested() or series.dtype == pl.Object)
    return values if is_plain else [_comparable(value) for value in values]


def _comparable(value: Any) -> Hashable:
    if isinstance(value, float):
        # The last digits of a sum depend on the order of its terms.
        return f"{round(value, 12) + 0.0:.10g}"
    if isinstance(value, list | dict):
        return tuple(map(_comparable, value.values() if isinstance(value, dict) else value))
    return repr(value)
