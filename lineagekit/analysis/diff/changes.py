"""The diff as a plain value. Its JSON form is what `diff --format json` prints."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

from pydantic import BaseModel

from lineagekit.model.diagnostics import Diagnostic
from lineagekit.model.edges import Node

Grade = Literal["breaking", "cannot-tell", "changes-values", "additive"]
Verdict = Grade | Literal["accepted", "unchanged"]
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
    accepted: str | None = None
    """The reason for which the team accepts it. It then counts for no verdict."""

    @property
    def place(self) -> Node:
        return Node(self.dataset, self.column)


@dataclass(frozen=True, slots=True)
class Edge:
    """A hop that a change takes."""

    source: Node
    target: Node


@dataclass(frozen=True, slots=True)
class AcceptedError:
    error: Diagnostic
    reason: str


class LineageDiff(BaseModel, frozen=True):
    """The changes between two documents, gravest first."""

    format_version: Literal[1] = 1
    project: str
    verdict: Verdict
    changes: tuple[Change, ...] = ()
    new_errors: tuple[Diagnostic, ...] = ()
    """Errors that only the new side has."""
    not_compared: tuple[Diagnostic, ...] = ()
    """Errors that kept part of the old side from being read, and so from being compared."""
    reach: Reach = Reach()
    """All that the changes reach together."""
    edges: tuple[Edge, ...] = ()
    left_out: tuple[Diagnostic, ...] = ()
    """Files that could not be compared, each with the cure. It is an error where they are known to differ."""
    accepted_errors: tuple[AcceptedError, ...] = ()
    """What would be in `new_errors` or `left_out`, had the team not accepted it."""
    unused_acceptances: tuple[Diagnostic, ...] = ()

    def fails(self, bar: Grade = "breaking") -> bool:
        """Whether the verdict is `bar` or graver, the new side has new errors, or a change was left out."""
        misses_a_change = any(gap.severity == "error" for gap in self.left_out)
        return bool(self.new_errors) or misses_a_change or is_at_least(self.verdict, bar)


def is_at_least(verdict: Verdict, bar: Grade) -> bool:
    return verdict in GRADES[: GRADES.index(bar) + 1]


def regraded(diff: LineageDiff, **fields: Any) -> LineageDiff:
    """`diff` with other `fields`, and the verdict that follows from them."""
    diff = diff.model_copy(update=fields)
    verdict = verdict_of(diff.changes, doubted=bool(diff.new_errors or diff.not_compared or diff.left_out))
    is_all_accepted = verdict == "unchanged" and bool(diff.changes or diff.accepted_errors)
    return diff.model_copy(update={"verdict": "accepted" if is_all_accepted else verdict})


def with_elsewhere(diff: LineageDiff, find: Callable[[Change], Iterable[Elsewhere]]) -> LineageDiff:
    """`diff`, with what `find` says that each change reaches in other projects.

    A removal or a rename that reaches another project becomes breaking.
    """
    changes = gravest_first(_reaching(change, tuple(find(change))) for change in diff.changes)
    return regraded(diff, changes=changes)


def gravest_first(changes: Iterable[Change]) -> tuple[Change, ...]:
    return tuple(
        sorted(changes, key=lambda change: (GRADES.index(change.grade), change.dataset, change.column or ""))
    )


def verdict_of(changes: Iterable[Change], *, doubted: bool) -> Grade | Literal["unchanged"]:
    grades = {change.grade for change in changes if not change.accepted} | (
        {"cannot-tell"} if doubted else set()
    )
    return next((grade for grade in GRADES if grade in grades), "unchanged")


def _reaching(change: Change, elsewhere: tuple[Elsewhere, ...]) -> Change:
    if elsewhere and change.kind in ("removed", "renamed") and change.grade != "breaking":
        change = replace(change, grade="breaking", message="Another project still reads it.")
    return replace(change, elsewhere=elsewhere)
