"""What a cast gives when it is asked to account for its losses."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Generic, TypeVar

Data = TypeVar("Data")


@dataclass(frozen=True)
class CastResult(Generic[Data]):
    data: Data
    quarantined: Data | None
    """The rows that did not fit, as they came. None unless quarantine was asked for."""
    _count_losses: Callable[[], dict[str, int]] = field(repr=False)

    @cached_property
    def lost(self) -> dict[str, int]:
        """For each column that has any, how many values did not fit. Lazy data is read to count them."""
        return {name: count for name, count in self._count_losses().items() if count}
