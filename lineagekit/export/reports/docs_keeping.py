"""What a build that could not read everything may change in a docs folder that an earlier build wrote."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

from lineagekit.analysis.carry_over import keep_known, may_lose, what_was_kept
from lineagekit.analysis.diff.sides import Side, is_defined
from lineagekit.analysis.unread import NOT_ASKED_FOR, what_is_unread, with_downstream
from lineagekit.export.reports.committed_pages import CommittedPages
from lineagekit.export.reports.git_files import ignored_in
from lineagekit.export.reports.page_names import DOCUMENT, page_names
from lineagekit.model.datasets import Project
from lineagekit.model.diagnostics import Diagnostic
from lineagekit.model.document import LineageDocument
from lineagekit.model.errors import LineageError


class Update(NamedTuple):
    document: LineageDocument
    """What the folder is to show."""
    kept: Collection[str] = ()
    """Sentences that say what stays as it was, and why."""
    only: Collection[str] | None = None
    """If given, no other file is written and none is removed."""


def plan_update(
    folder: Path, new: LineageDocument, is_passed_over: Callable[[str], bool] | None, templates: Path | None
) -> Update:
    """For a build of a part of a project, `is_passed_over` is true of the files of the rest."""
    pages, wanted = CommittedPages(folder), set(page_names(new.datasets).values())
    is_first = not pages.names and not (folder / DOCUMENT).exists()
    is_whole = not is_passed_over and not may_lose(new)
    if is_first or (is_whole and pages.names <= wanted):
        return Update(new)
    old = _saved_document(folder)
    may_be_outdated = pages.names and not is_whole and ignored_in(folder)(DOCUMENT)
    if old and not (may_be_outdated and not pages.agree_with(old, templates)):
        return _with_a_document(folder, old, new, _not_asked_for(_files(old), is_passed_over))
    if not pages.names:
        return Update(new)
    return _without_a_document(folder, new, pages, _not_asked_for(pages.files(), is_passed_over))


def _not_asked_for(known: set[str], is_passed_over: Callable[[str], bool] | None) -> list[Diagnostic]:
    if is_passed_over is None:
        return []
    message = "It was not asked for. Give the project's folder."
    files = filter(is_passed_over, sorted(known))
    return [Diagnostic("warning", NOT_ASKED_FOR, message, file) for file in files]


def _with_a_document(
    folder: Path, old: LineageDocument, new: LineageDocument, passed_over: list[Diagnostic]
) -> Update:
    """What the new build could not read is carried over from the old document."""
    shown, causes = keep_known(old, new.model_copy(update={"diagnostics": [*new.diagnostics, *passed_over]}))
    # A build that read nothing shows no sign of whose it is.
    if (not causes or any(map(is_defined, new.datasets))) and _is_another_project(old, new):
        raise _another_project(folder)
    if not causes:
        return Update(new)
    # With nothing new to show, committed files stay the same to the byte.
    unseen = {"diagnostics", "needs"}
    has_news = shown.model_dump(exclude=unseen) != old.model_dump(exclude=unseen)
    return Update(shown, list(what_was_kept(causes)), None if has_news else ())


def _saved_document(folder: Path) -> LineageDocument | None:
    try:
        return LineageDocument.load(folder / DOCUMENT)
    except LineageError:
        return None


def _files(document: LineageDocument) -> set[str]:
    return set(filter(None, Side(document).files()))


def _without_a_document(
    folder: Path, new: LineageDocument, pages: CommittedPages, passed_over: list[Diagnostic]
) -> Update:
    """Only the pages were committed, so nothing can be carried over, and only sure pages are written."""
    unread, names = what_is_unread(new), page_names(new.datasets)
    if passed_over:
        # Any page may lack its readers, and what its inputs are made of.
        return Update(new, [f"Kept every page, because of {passed_over[0]}"], ())
    causes = pages.causes_of_loss(new, unread)
    if (not causes or any(map(is_defined, new.datasets))) and pages.are_of_another_project(new):
        raise _another_project(folder)
    if not causes:
        return Update(new)
    doubted = unread.affected | with_downstream(set(pages.knowing_more(new)), new)
    sure = {
        names[dataset.name]
        for dataset in new.datasets
        if not (dataset.is_source or dataset.name in doubted or unread.may_lack_lineage(dataset))
    }
    only = sure | (set(names.values()) - pages.names)
    return Update(new, [f"Kept the overview and the pages that may know more, because of {causes[0]}"], only)


def _is_another_project(old: LineageDocument, new: LineageDocument) -> bool:
    if old.project.name != new.project.name:
        defined = _defined_names(old)
        return bool(defined) and defined.isdisjoint(_defined_names(new))
    if old.project.name != Project().name:
        return False
    # Neither has a name, so only what they hold tells them apart.
    old_names = {dataset.name for dataset in old.datasets}
    new_files = {*_files(new), *(found.file for found in new.diagnostics)}
    return old_names.isdisjoint(dataset.name for dataset in new.datasets) and _files(old).isdisjoint(
        new_files
    )


def _defined_names(document: LineageDocument) -> set[str]:
    return {dataset.name for dataset in document.datasets if is_defined(dataset)}


def _another_project(folder: Path) -> LineageError:
    return LineageError(
        f"{folder} holds the docs of another project, so it is kept as it is. "
        "Check the paths, give another --out folder, or delete that one to start afresh."
    )
