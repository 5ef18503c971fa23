"""One diff for all the projects that two sides hold."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeVar

from lineagekit.analysis.diff.acceptance import names_to_accept, with_acceptances
from lineagekit.analysis.diff.changes import (
    Change,
    Grade,
    LineageDiff,
    Reach,
    Reader,
    gravest_first,
    regraded,
    with_elsewhere,
)
from lineagekit.analysis.diff.elsewhere import diff_across_projects
from lineagekit.analysis.diff.sides import is_defined
from lineagekit.model.datasets import Dataset
from lineagekit.model.diagnostics import Diagnostic, by_place
from lineagekit.model.document import LineageDocument
from lineagekit.model.secrets.text import text_without_secrets
from lineagekit.project.git.gaps import Gap
from lineagekit.project.git.revisions import Comparison, Versions
from lineagekit.project.settings import SETTINGS_FILE

T = TypeVar("T")
Placed = TypeVar("Placed", Change, Reader, Diagnostic)


class Outcome(NamedTuple):
    diff: LineageDiff
    to_accept: dict[str, list[str]]
    """The names that fail at the bar, by the file of settings that could accept them."""


def judge(comparison: Comparison, compare: Callable[[Versions], LineageDiff], bar: Grade | None) -> Outcome:
    """File names start at the root of the first project."""
    top = comparison.projects[0]
    diffs, to_accept = [], {}
    for project in comparison.projects:
        diff = compare(project)
        if others := [other for other in comparison.projects if other is not project]:
            diff = _among(diff, project, others, top.root)
        if project is top:
            diff = regraded(diff, left_out=tuple(by_place(_told(gap, top.root) for gap in comparison.gaps)))
        diff = with_acceptances(diff, project.old_acceptances, project.new_acceptances)
        if bar and (names := names_to_accept(diff, bar)):
            to_accept[_from(Path.cwd(), project.root / SETTINGS_FILE)] = names
        diffs.append(diff if project.root == top.root else _under(_from(top.root, project.root), diff))
    return Outcome(_together(diffs) if diffs[1:] else diffs[0], to_accept)


def _from(root: Path, path: Path) -> str:
    return Path(os.path.relpath(path, root)).as_posix()


def _told(gap: Gap, root: Path) -> Diagnostic:
    message = text_without_secrets(gap.message)
    return Diagnostic("error" if gap.has_changed else "warning", gap.code, message, _from(root, gap.path))


def _made(document: LineageDocument) -> dict[str, Dataset]:
    return {dataset.name: dataset for dataset in document.datasets if is_defined(dataset)}


def _among(diff: LineageDiff, project: Versions, others: Sequence[Versions], top: Path) -> LineageDiff:
    """`diff`, with what its changes reach in the other projects as they now are."""
    beside = {_from(top, other.root): other for other in others if other.new.datasets}
    if not beside or all(change.grade == "additive" for change in diff.changes):
        return diff
    before = {folder: _made(other.old) for folder, other in beside.items()}
    after = {folder: _made(other.new) for folder, other in beside.items()}
    documents = {folder: other.new for folder, other in beside.items()}
    across = diff_across_projects(_from(top, project.root), project.old, project.new, documents)
    # A project that makes a dataset of the same name reads its own.
    reached = {
        (c.kind, c.place): [found for found in c.elsewhere if c.dataset not in after[found.project]]
        for c in across.changes
    }
    diff = with_elsewhere(diff, lambda c: _each([c.elsewhere, reached.get((c.kind, c.place), ())]))
    gained = {name: (f, made) for f in beside for name, made in after[f].items() if name not in before[f]}
    own = _made(project.old)
    changes = (
        _handed_over(c, own[c.dataset], *gained[c.dataset]) if c.dataset in own and c.dataset in gained else c
        for c in diff.changes
    )
    return regraded(diff, changes=gravest_first(changes))


def _handed_over(change: Change, was: Dataset, folder: str, now: Dataset) -> Change:
    """A dataset that the project in `folder` now makes, with all of its columns, breaks no reader."""
    is_removal = change.kind == "removed" and change.column is None
    if not is_removal or not all(now.column(column.name) for column in was.columns):
        return change
    message = f"The project in `{folder}` now makes it, so its logic was not compared."
    return replace(change, grade="cannot-tell", message=message, readers=(), elsewhere=())


def _under(folder: str, diff: LineageDiff) -> LineageDiff:
    def placed(item: Placed) -> Placed:
        return replace(item, file=_from(Path(), Path(folder, item.file))) if item.file else item

    return regraded(
        diff,
        changes=tuple(replace(placed(c), readers=tuple(map(placed, c.readers))) for c in diff.changes),
        new_errors=tuple(map(placed, diff.new_errors)),
        not_compared=tuple(map(placed, diff.not_compared)),
        accepted_errors=tuple(replace(found, error=placed(found.error)) for found in diff.accepted_errors),
        unused_acceptances=tuple(map(placed, diff.unused_acceptances)),
    )


def _each(groups: Iterable[Iterable[T]]) -> tuple[T, ...]:
    return tuple(dict.fromkeys(item for group in groups for item in group))


def _together(diffs: Sequence[LineageDiff]) -> LineageDiff:
    listed = "new_errors", "not_compared", "left_out", "accepted_errors", "unused_acceptances", "edges"
    reached = "datasets", "checks", "contracts", "exposures", "owners"
    reach = {name: _each(getattr(diff.reach, name) for diff in diffs) for name in reached}
    return regraded(
        diffs[0],
        changes=gravest_first(_each(diff.changes for diff in diffs)),
        reach=Reach(**reach, complete=True),
        **{name: _each(getattr(diff, name) for diff in diffs) for name in listed},
    )
