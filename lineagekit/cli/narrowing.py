"""What the commands share that answer for less than a whole project."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import typer

from lineagekit.analysis.bearing import bearing_on
from lineagekit.analysis.selection.narrowed import NARROWED, is_narrowed, narrowed
from lineagekit.analysis.selection.selecting import select
from lineagekit.analysis.unread import what_is_unread
from lineagekit.cli.printing import Answer, has_findings, report_diagnostics
from lineagekit.model.document import DOCUMENT_LIMIT_MB, LineageDocument
from lineagekit.model.edges import Node
from lineagekit.model.errors import LineageError
from lineagekit.model.graph import LineageGraph
from lineagekit.model.io.files import read_text
from lineagekit.project.build import Build
from lineagekit.project.parts import as_the_whole_has_it, may_miss_the_rest

_ONLY_A_PART = "Only a part of the project was read, and its other files may define what is missed below."


@contextmanager
def looking_up(built: Build, document: LineageDocument, *, every: bool | None) -> Iterator[None]:
    """If a name is not found, first prints what could not be read, since that may be why."""
    try:
        yield
    except LineageError:
        unread = what_is_unread(document)
        hiding = {*unread.failures, *unread.opaque}
        answer = Answer([found for found in document.diagnostics if found in hiding])
        report_diagnostics(document, built.root, answer=answer, every=every)
        raise


def selected(
    built: Build,
    document: LineageDocument,
    selectors: Sequence[str] | None,
    excluded: Sequence[str] | None,
    *,
    every: bool | None = None,
) -> Answer | None:
    """None if neither option is given."""
    if not selectors and not excluded:
        return None
    with looking_up(built, document, every=every):
        names, directions = select(LineageGraph.from_document(document), selectors or (), excluded or ())
    return Answer(bearing_on(document, map(Node, names), directions), names)


def narrow(
    document: LineageDocument, answer: Answer | None, *, for_a_catalog: bool = False
) -> LineageDocument:
    if answer is None or answer.selected is None:
        return document
    return narrowed(document, answer.selected, answer.diagnostics, for_a_catalog=for_a_catalog)


def part_within_the_whole(
    built: Build, part: LineageDocument, load_whole: Callable[[], tuple[Build, LineageDocument]]
) -> tuple[Build, LineageDocument, Answer] | None:
    """Reads all of the project if its files, read alone, show faults that the others may cure."""
    inventory = built.inventory
    if inventory is None or inventory.piped_sql is not None:
        return None
    if not may_miss_the_rest(part.diagnostics, inventory):
        return None
    try:
        whole_build, whole = load_whole()
    except LineageError:
        return None  # The settings list nothing to read, so the part is all there is.
    if (found := as_the_whole_has_it(part, whole, inventory)) is None:
        return None
    names, diagnostics = found
    return whole_build, whole.model_copy(update={"diagnostics": diagnostics}), Answer(diagnostics, names)


def refuse_to_narrow_docs(folder: Path, shown: LineageDocument) -> None:
    """A selection may replace another selection, but not the docs of a whole project."""
    from lineagekit.export.reports.docs_folder import own_pages
    from lineagekit.export.reports.page_names import DOCUMENT, OVERVIEW

    if not is_narrowed(shown) or not (any(own_pages(folder)) or (folder / DOCUMENT).exists()):
        return
    # A team may commit the pages alone, and its own template may leave the diagnostics out.
    witnesses = [path for path in (folder / OVERVIEW, folder / DOCUMENT) if path.is_file()]
    if not any(NARROWED.message in read_text(path, limit_mb=DOCUMENT_LIMIT_MB) for path in witnesses):
        raise LineageError(
            f"{folder} holds the docs of a whole project, and a selection would remove the other pages. "
            "Give another --out folder, or delete that one first."
        )


def finish(
    built: Build, document: LineageDocument, answer: Answer | None, *, every: bool, strict: bool = False
) -> None:
    """Print the diagnostics and the counts, and give the exit code."""
    if may_miss_the_rest(answer.diagnostics if answer else document.diagnostics, built.inventory):
        typer.echo(_ONLY_A_PART, err=True)
    report_diagnostics(document, built.root, answer=answer, every=every)
    if has_findings(document, strict=strict, allow=built.settings.allow, answer=answer):
        raise typer.Exit(1)
