"""Whether two in-memory frames of a plan are one. A plan holds a shallow copy for each use."""

from typing import Any

import polars as pl

_SAMPLE = 1000


def is_same_frame(first: Any, second: Any) -> bool:
    """True if their numbers are at the same addresses and their first rows agree. It reads no more."""
    if first is None or second is None or not first.height() or first.height() != second.height():
        return False
    one, other = (pl.DataFrame._from_pydf(frame) for frame in (first, second))
    if one.schema != other.schema or not (addresses := _addresses(one)):
        return False
    return addresses == _addresses(other) and one.head(_SAMPLE).equals(other.head(_SAMPLE))


def _addresses(frame: pl.DataFrame) -> list[int]:
    numbers = [column for column in frame.head(1) if column.dtype.is_integer() or column.dtype.is_float()]
    return [column._s.as_single_ptr() for column in numbers]
