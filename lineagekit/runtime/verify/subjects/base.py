"""What an experiment needs of a step, in either language."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Protocol

from lineagekit.generation.hints import Hints
from lineagekit.generation.tables import Frames
from lineagekit.model.build.catalog import Catalog
from lineagekit.model.errors import LineageError

MOST_RESULT_ROWS = 20_000


class Rejected(LineageError):
    """The step failed on these tables. It may accept others."""


class Subject(Protocol):
    reads: Sequence[str]
    has_order: bool
    """Whether the order of its rows is part of its result."""
    carried: Collection[str]
    """The columns in which a statement that changes its table in place may leave the stored value."""

    def hints(self) -> Hints: ...

    def run(self, frames: Frames, only: Mapping[str, Sequence[str]] | None = None) -> Frames:
        """The rows that it writes, by dataset. `only` names the columns that are needed.

        Raises `Rejected`, or `NotRunnable` if no tables would do.
        """


def column_names(datasets: Iterable[str], catalog: Catalog) -> set[str]:
    return {field.name for name in datasets for field in catalog[name].fields or ()}
