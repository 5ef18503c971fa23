"""A change while it is being worked out, before its reach is known."""

from dataclasses import dataclass, field

from lineagekit.analysis.diff.changes import ChangeKind, Grade, Reader

Spot = tuple[str, str | None]
"""A column, or with None a dataset's rows. A plain tuple, because the walk hashes millions of them."""


@dataclass(slots=True)
class Finding:
    kind: ChangeKind
    grade: Grade
    spot: Spot
    message: str
    file: str | None
    line: int | None
    before: str | None = None
    after: str | None = None
    starts: list[Spot] = field(default_factory=list)
    """Where in the new graph its effect starts; empty where it has none downstream."""
    copies: dict[Spot, Spot] = field(default_factory=dict)
    """Each copy that shares its fate, with what that is a copy of."""
    readers: list[Reader] = field(default_factory=list)
