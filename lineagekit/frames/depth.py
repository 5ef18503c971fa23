"""Room for recursion. Plans are trees, and a loop of `with_columns` makes one thousands of steps deep."""

import sys
from collections.abc import Callable
from threading import RLock
from typing import TypeVar

from lineagekit.model.errors import LineageError

T = TypeVar("T")

_CALLS_PER_LEVEL = 6
_LEVELS_THAT_FIT = 80
_MOST_LEVELS = 10_000
_RAISED_LIMIT = RLock()


def however_deep(text: str, read: Callable[[], T]) -> T:
    """Call `read`, which recurses over the plan that is printed as `text`.

    The room is made beforehand, because Polars panics if the limit is reached while it builds a schema.
    """
    # Each step takes a line, and each function a bracket.
    levels = text.count("\n") + text.count("(")
    if levels <= _LEVELS_THAT_FIT:
        return read()
    with _RAISED_LIMIT:
        limit = sys.getrecursionlimit()
        sys.setrecursionlimit(limit + _CALLS_PER_LEVEL * min(levels, _MOST_LEVELS))
        try:
            return read()
        except RecursionError:
            raise LineageError(
                f"The query is nested more than {_MOST_LEVELS:,} deep. Split it into several steps."
            ) from None
        finally:
            sys.setrecursionlimit(limit)
