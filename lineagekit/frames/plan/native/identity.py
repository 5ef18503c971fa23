"""Which in-memory frames of a plan are one. A plan holds a shallow copy for each use."""

from typing import Any

import polars as pl

from lineagekit.frames.plan.native.objects import table_of

_SAMPLE = 1000


class Frames:
    """The in-memory frames met so far that have the same column names."""

    def __init__(self) -> None:
        self._count = 0
        self._by_addresses: dict[tuple[int, ...], list[tuple[int, pl.DataFrame]]] = {}

    def number_of(self, data: Any) -> int:
        """Counts from 1. Two frames are one if their numbers share addresses and their first rows agree."""
        if data is not None and data.height():
            frame = table_of(data)
            if addresses := _addresses(frame):
                alike = self._by_addresses.setdefault(addresses, [])
                for number, other in alike:
                    if other.shape == frame.shape and _start_alike(frame, other):
                        return number
                alike.append((self._count + 1, frame))
        self._count += 1
        return self._count


def _addresses(frame: pl.DataFrame) -> tuple[int, ...]:
    numbers = [column for column in frame.head(1) if column.dtype.is_integer() or column.dtype.is_float()]
    return tuple(column._s.as_single_ptr() for column in numbers)


def _start_alike(one: pl.DataFrame, other: pl.DataFrame) -> bool:
    return one.schema == other.schema and one.head(_SAMPLE).equals(other.head(_SAMPLE))
