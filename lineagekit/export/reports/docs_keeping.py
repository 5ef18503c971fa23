"""What a build that could not read everything may change in a docs folder that an earlier build wrote."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

from lineagekit.analysis.carry_over import keep_known, may_lose, what_was_kept
from lineagekit.analysis.diff.sides import Side, is_defined
from lineagekit.analysis.unread import NOT_ASKED_FOR, what_is_unread
from lineagekit.export.escaping import markdown_message
from lineagekit.export.reports.docs_folder import DOCUMENT, OVERVIEW, own_pages, page_names
from lineagekit.model.datasets import Project
from lineagekit.model.diagnostics import Diagnostic
from lineagekit.model.document import DOCUMENT_LIMIT_MB, LineageDocument
from lineagekit.model.errors import LineageError
from lineagekit.model.io.files import read_text


class Update(NamedTuple):
    document: LineageDocument
    """What the folder is to show."""
    kept: Collection[str] = ()
    """Sentences that say what stays as it was, and why."""
    only: Collection[str] | None = None
    """If given, no other file is written and none is removed."""


def plan_update(folder: Path, new: LineageDocument, is_passed_over: Callable[[str], bool] | None) -> Update:
    """For a build of a part of a project, `is_passed_over` is true of the files of the rest."""
    pages, wanted = set(own_pages(folder)), set(page_names(new).values())
    is_first = not pages and not (folder / DOCUMENT).exists()
    if is_first or (pages <= wanted and not is_passed_over and not may_lose(new)):
        return Update(new)
    old = _saved_document(folder)
    if old is None:
        return _without_a_document(folder, new, pages) if pages else Update(new)
    return _with_a_document(folder, old, new, _not_asked_for(old, is_passed_over))


def _not_asked_for(old: LineageDocument, is_passed_over: Callable[[str], bool] | None) -> list[Diagnostic]:
    if is_passed_over is None:
        return []
    message = "It was not asked for. Give the project's folder."
    files = filter(is_passed_over, sorted(_files(old)))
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
    return Update(shown if has_news else old, list(what_was_kept(causes)))


def _saved_document(folder: Path) -> LineageDocument | None:
    try:
        return LineageDocument.load(folder / DOCUMENT)
    except LineageError:
        return None


def _files(document: LineageDocument) -> set[str]:
    return set(filter(None, Side(document).files()))


def _without_a_document(folder: Path, new: LineageDocument, pages: set[str]) -> Update:
    """Only the pages were committed, so nothing can be carried over, and only sure pages are written."""
    unread, names = what_is_unread(new), page_names(new)
    overview = folder / OVERVIEW
    shown = read_text(overview, limit_mb=DOCUMENT_LIMIT_MB) if overview.is_file() else ""
    fresh = [failure for failure in unread.failures if markdown_message(failure.message) not in shown]
    if not fresh:
        if pages.isdisjoint(names.values()):
            raise _another_project(folder)
        return Update(new)
    sure = {
        names[dataset.name]
        for dataset in new.datasets
        if not (dataset.is_source or dataset.name in unread.affected or unread.may_lack_lineage(dataset))
    }
    only = sure | (set(names.values()) - pages)
    return Update(new, [f"Kept the overview and the pages that may know more, because of {fresh[0]}"], only)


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
