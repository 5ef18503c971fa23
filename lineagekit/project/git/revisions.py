"""From OLD and NEW to the documents of each project that they hold, and what had to be left out."""

import filecmp
import os
import shlex
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from lineagekit.analysis.diff.acceptance import Acceptance
from lineagekit.model.document import LineageDocument
from lineagekit.model.errors import LineageError
from lineagekit.model.wording import counted
from lineagekit.project.discovery import project_around
from lineagekit.project.git.arguments import Argument, read_arguments
from lineagekit.project.git.building import Build
from lineagekit.project.git.checkouts import moved
from lineagekit.project.git.gaps import (
    Gap,
    Pair,
    leave_out_absent_submodules,
    lend_ignored,
    lfs_gaps,
    linked_folder_gaps,
    outside_gaps,
    restore_from_lfs,
    submodule_gaps,
)
from lineagekit.project.git.pairing import file_names, followed, nested_projects, paired
from lineagekit.project.git.reading import files_read
from lineagekit.project.git.sides import Side, locate
from lineagekit.project.settings import SETTINGS_FILE, SettingsFile


class Versions(NamedTuple):
    """One project, before and after."""

    old: LineageDocument
    new: LineageDocument
    root: Path
    """The folder in the working tree that the new side's file names are relative to."""
    old_acceptances: list[Acceptance]
    new_acceptances: list[Acceptance]


class Comparison(NamedTuple):
    projects: list[Versions]
    """The first is that of the folder that was named, and may be empty. The others lie below it."""
    gaps: list[Gap]
    notes: list[str]


def load_sides(old: str, new: str | None, dialect: str | None = None) -> Comparison:
    first, second, subject = read_arguments(old, new)
    with TemporaryDirectory(prefix="lineagekit-") as scratch:
        before = locate(first, second, subject, Path(scratch, "old").resolve())
        after = locate(second, first, subject, Path(scratch, "new").resolve())
        for side in (before, after):
            if side.path.suffix == ".json" and not restore_from_lfs(side, side.path):
                raise LineageError(f"{side.text} is only a pointer to Git LFS. Run `git lfs fetch --all`.")
        try:
            before, after = followed(before, after), followed(after, before)
            leave_out_absent_submodules(before, after)
            comparison = _compared(before, after, dialect)
        except LineageError as error:
            raise LineageError(_said(error, (before, after))) from error
        comparison.notes.extend(_notes_on_history(first, before, after))
    return comparison


def _compared(old: Side, new: Side, dialect: str | None) -> Comparison:
    is_of_files = any(side.is_document or side.path.is_file() for side in (old, new))
    pairs = [(old, new)] if is_of_files else paired(old, new)
    comparison = Comparison([], list(_beside_a_document(old, new)), [])
    for pair in pairs:
        try:
            comparison.projects.append(_versions(pair, dialect, comparison.gaps))
        except LineageError as error:
            if pair is pairs[0]:
                raise
            comparison.gaps.append(_unbuilt(pair, error))
        else:
            comparison.notes.extend(_notes_on_files(pair))
    if len(pairs) == 1 and not comparison.gaps:
        absent = [side for side in pairs[0] if side.is_absent]
        if absent[1:]:
            raise LineageError(
                f"Neither {old.text} nor {new.text} holds SQL files or a lineagekit.toml. Run this in the "
                "project's folder, or name the folder, as in `origin/main:analytics`."
            )
        comparison.notes.extend(
            f"{side.text} has no project there, so it counts as empty." for side in absent
        )
    if old.is_document and not old.is_revision and comparison.projects[0].new_acceptances:
        comparison.notes.append(f"{old.text} does not say which acceptances are spent, so all of them count.")
    return comparison


def _versions(pair: Pair, dialect: str | None, gaps: list[Gap]) -> Versions:
    old, new = pair
    ignored, lent = lend_ignored(pair)
    gaps += [*submodule_gaps(pair), *ignored, *outside_gaps(pair), *lfs_gaps(pair), *linked_folder_gaps(new)]
    documents = _documents(pair, dialect, gaps)
    # An ignored copy of a step would go on making what the step itself no longer does.
    if twins := {*_twins(old, documents[0], lent), *_twins(new, documents[1], lent)}:
        for side in pair:
            side.left_out.update(Path(os.path.normpath(side.path / name)) for name in twins)
        documents = _documents(pair, dialect, [])
    root = new.present(new.root)
    spent = [] if old.is_document and not old.is_revision else _acceptances(old, root)
    return Versions(documents[0], documents[1], root, spent, _acceptances(new, root))


def _documents(pair: Pair, dialect: str | None, gaps: list[Gap]) -> list[LineageDocument]:
    builds = [Build(side, dialect) for side in pair]
    gaps += [gap for build in builds for gap in build.gaps]
    # Were one side read from what dbt compiled, the two would differ in what a warehouse told dbt.
    always_parse = any(build.unparsed for build in builds)
    with ThreadPoolExecutor(len(builds)) as pool:
        return list(pool.map(lambda build: build.document(always_parse=always_parse), builds))


def _twins(side: Side, document: LineageDocument, lent: set[Path]) -> Iterator[Path]:
    """Those of `lent` that write a dataset which a file in git writes too."""
    writers = defaultdict(set)
    for step in document.steps if lent else ():
        for name in step.writes:
            writers[name].add(Path(os.path.relpath(side.root / (step.file or ""), side.path)))
    for files in writers.values():
        yield from files & lent if files - lent else ()


def _acceptances(side: Side, present: Path) -> list[Acceptance]:
    """A saved document has no settings, so those at `present` in its revision or the working tree count."""
    if side.is_document and side.checkout:
        present = moved(present, side.checkout.repository.top, side.checkout.folder)
    root = project_around(present if side.is_document else side.root)
    if root is None or not (root / SETTINGS_FILE).is_file():
        return []
    entries = SettingsFile(root / SETTINGS_FILE).acceptances
    return [Acceptance(entry.change, entry.reason, SETTINGS_FILE, line) for entry, line in entries]


def _unbuilt(pair: Pair, error: LineageError) -> Gap:
    old, new = pair
    names = file_names(old)
    has_changed = names != file_names(new) or not all(
        filecmp.cmp(old.path / name, new.path / name, shallow=False)
        for name in names
        if (old.path / name).is_file() and (new.path / name).is_file()
    )
    message = f"{_said(error, pair)} `{_command(pair)}` compares this project alone."
    return Gap(new.present(new.path), "unbuilt-project", message, has_changed)


def _said(error: LineageError, pair: Pair) -> str:
    """A copy is gone by the time that the user reads of it, so its files are named as git names them."""
    said = str(error)
    for side in pair:
        if side.checkout and side.checkout.scratch:
            start = f"{side.text.partition(':')[0]}:" if side.is_revision else ""
            said = said.replace(f"{side.checkout.folder}{os.sep}", start)
    return said


def _beside_a_document(old: Side, new: Side) -> Iterator[Gap]:
    """A saved document is of one project, so those in the other side's subfolders have nothing to meet."""
    for side, other in ((old, new), (new, old)):
        for folder in sorted(nested_projects(side)) if other.is_document else ():
            path = side.present(side.path / folder)
            command = f"lineagekit diff REVISION {shlex.quote(os.path.relpath(path))}"
            message = f"This is a project of its own, whose settings were not used. `{command}` compares it."
            yield Gap(path, "nested-project", message)


def _command(pair: Pair) -> str:
    words = []
    for side in pair:
        folder = Path(os.path.relpath(side.present(side.path))).as_posix()
        words.append(f"{side.text.partition(':')[0]}:./{folder}" if side.is_revision else folder)
    return shlex.join(["lineagekit", "diff", *words])


def _notes_on_files(pair: Pair) -> Iterator[str]:
    old, new = pair
    if not old.is_revision or old.is_document:
        return
    was, now = (os.path.relpath(side.present(side.path)) for side in pair)
    if was != now and not old.is_absent and not new.is_absent:
        yield f"{now} is compared with {was} of {old.text}."
    if new.checkout and new.checkout.untracked:
        untracked = files_read(new) & {new.checkout.folder / path for path in new.checkout.untracked}
        for path in sorted(untracked)[:1]:
            more = f" and {counted(len(untracked) - 1, 'other file')}" if len(untracked) > 1 else ""
            yield f"The new side has {os.path.relpath(new.present(path))}{more}, which git does not track."


def _notes_on_history(first: Argument, old: Side, new: Side) -> Iterator[str]:
    if not (old.checkout and new.checkout and first.revision) or new.is_revision:
        return
    for path, is_ahead in new.checkout.drifted.items():
        if is_ahead:
            yield f"The submodule {path} is read as it is checked out, which is ahead of the recorded commit."
    repository = old.checkout.repository
    commit = None if first.parted_from else repository.find(first.revision, "commit")
    if commit and repository.merge_base(commit, "HEAD") not in (commit, None):
        yield (
            f"{first.revision} has commits that HEAD lacks, and what they added looks removed. "
            f"`{first.revision}...` compares with the merge base."
        )
