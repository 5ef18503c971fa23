"""A change while it is being worked out, before its reach is known."""

from dataclasses import dataclass, field

from lineagekit.analysis.diff.changes import ChangeKind, Grade, Reader
from lineagekit.model.edges import Node
from lineagekit.model.needs import Need

Refusal = tuple[Need, str]
"""Where a database would refuse a statement, and why."""


@dataclass(slots=True)
class Finding:
    kind: ChangeKind
    grade: Grade
    node: Node
    """A column, or a dataset's rows."""
    message: str
    file: str | None
    line: int | None
    before: str | None = None
    after: str | None = None
    starts: list[Node] = field(default_factory=list)
    """Where in the new graph its effect starts; empty where it has none downstream."""
    copies: dict[Node, Node] = field(default_factory=dict)
    """Each copy that shares its fate, with what that is a copy of."""
    readers: list[Reader] = field(default_factory=list)


def reader_of(need: Need) -> Reader:
    """A statement that writes nothing, such as an index, goes by its file."""
    return Reader("step", need.reader or need.file or "script", need.file, need.line)
