"""The diff as a plain value. Its JSON form is what `diff --format json` prints."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import BaseModel

from lineagekit.model.diagnostics import Diagnostic
from lineagekit.model.edges import Node

Grade = Literal["breaking", "cannot-tell", "changes-values", "additive"]
ChangeKind = Literal[
    "added", "removed", "renamed", "retyped", "logic", "rows", "refused", "rebound", "contract", "rule",
    "pii", "unknown",
]  # fmt: skip

GRADES: tuple[Grade, ...] = ("breaking", "cannot-tell", "changes-values", "additive")
"""Gravest first. What cannot be told might be anything, so it ranks above a known change of values."""


@dataclass(frozen=True, slots=True)
class Reader:
    """Something that still uses a name that is gone. A step is named by the dataset that it writes."""

    kind: Literal["step", "check", "contract", "exposure"]
    name: str
    file: str | None = None
    line: int | None = None


@dataclass(frozen=True, slots=True)
class ReachedDataset:
    name: str
    columns: tuple[str, ...]
    rows: bool
    """Its rows may differ, and with them every column."""


@dataclass(frozen=True, slots=True)
class ReachedCheck:
    dataset: str
    name: str


@dataclass(frozen=True, slots=True)
class Reach:
    """What lies downstream, nearest first. The checks, contracts and owners include the changed dataset's."""

    datasets: tuple[ReachedDataset, ...] = ()
    checks: tuple[ReachedCheck, ...] = ()
    contracts: tuple[str, ...] = ()
    exposures: tuple[str, ...] = ()
    owners: tuple[str, ...] = ()
    complete: bool = True
    """False where only the nearest are listed. The reach of the whole diff is always complete."""


@dataclass(frozen=True, slots=True)
class Elsewhere:
    """A column, or with no `column` a dataset's rows, that a change reaches in another project."""

    project: str
    dataset: str
    column: str | None = None
    owner: str | None = None


@dataclass(frozen=True, slots=True)
class Change:
    """One change. What was renamed goes by its old name, which is the one that its readers know."""

    kind: ChangeKind
    grade: Grade
    dataset: str
    column: str | None
    message: str
    before: str | None = None
    """The name, type or expression that it had, where that differs."""
    after: str | None = None
    file: str | None = None
    line: int | None = None
    copies: tuple[Node, ...] = ()
    """Plain copies downstream, such as by `SELECT *`, that were added, removed or renamed with it."""
    readers: tuple[Reader, ...] = ()
    reach: Reach = Reach()
    elsewhere: tuple[Elsewhere, ...] = ()

    @property
    def place(self) -> Node:
        return Node(self.dataset, self.column)


@dataclass(frozen=True, slots=True)
class Edge:
    """A hop that a change takes."""

    source: Node
    target: Node


class LineageDiff(BaseModel, frozen=True):
    """The changes between two documents, gravest first."""

    format_version: Literal[1] = 1
    project: str
    verdict: Grade | Literal["unchanged"]
    changes: tuple[Change, ...] = ()
    new_errors: tuple[Diagnostic, ...] = ()
    """Errors that only the new side has."""
    not_compared: tuple[Diagnostic, ...] = ()
    """Errors that kept part of the old side from being read, and so from being compared."""
    reach: Reach = Reach()
    """All that the changes reach together."""
    edges: tuple[Edge, ...] = ()

    def fails(self, bar: Grade = "breaking") -> bool:
        """Whether the verdict is `bar` or graver, or the new side has errors that the old one lacks."""
        return bool(self.new_errors) or self.verdict in GRADES[: GRADES.index(bar) + 1]


def with_elsewhere(diff: LineageDiff, find: Callable[[Change], Iterable[Elsewhere]]) -> LineageDiff:
    """`diff`, with what `find` says that each change reaches in other projects.

    A removal or a rename that reaches another project becomes breaking.
    """
    changes = gravest_first(_reaching(change, tuple(find(change))) for change in diff.changes)
    verdict = verdict_of(changes, doubted=bool(diff.new_errors or diff.not_compared))
    return diff.model_copy(update={"changes": changes, "verdict": verdict})


def gravest_first(changes: Iterable[Change]) -> tuple[Change, ...]:
    return tuple(
        sorted(changes, key=lambda change: (GRADES.index(change.grade), change.dataset, change.column or ""))
    )


def verdict_of(changes: Iterable[Change], *, doubted: bool) -> Grade | Literal["unchanged"]:
    grades = {change.grade for change in changes} | ({"cannot-tell"} if doubted else set())
    return next((grade for grade in GRADES if grade in grades), "unchanged")


def _reaching(change: Change, elsewhere: tuple[Elsewhere, ...]) -> Change:
    if elsewhere and change.kind in ("removed", "renamed") and change.grade != "breaking":
        change = replace(change, grade="breaking", message="Another project still reads it.")
    return replace(change, elsewhere=elsewhere)
