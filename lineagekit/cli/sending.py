"""What the commands that talk to a server do before and after."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import typer

from lineagekit.analysis.selection.narrowed import is_narrowed
from lineagekit.cli.loading import load_build
from lineagekit.cli.printing import has_findings, print_result, report_diagnostics
from lineagekit.export.escaping import printable
from lineagekit.model.document import LineageDocument
from lineagekit.model.errors import LineageError
from lineagekit.model.quality.results import CheckRun
from lineagekit.project.annotate.results import results_for
from lineagekit.project.loading import refuse_a_part


def load_to_send(
    paths: list[str] | None, dialect: str | None, results: Path | None, *, harm_of_a_part: str | None = None
) -> tuple[LineageDocument, CheckRun | None]:
    built = load_build(paths, dialect)
    if harm_of_a_part:
        refuse_a_part(built, paths or [], harm_of_a_part)
    document = built.graph.to_document()
    if is_narrowed(document):
        raise LineageError(
            "This document was written with --select, and a catalog would lose what it leaves out. "
            "Push the project, or a lineage.json of all of it."
        )
    report_diagnostics(document, built.root)
    return document, results_for(built.graph, results) if results else None


def finish_push(
    document: LineageDocument,
    lines: Iterable[str],
    notes: Iterable[str] = (),
    failures: Sequence[str] = (),
    *,
    gaps: Iterable[str] = (),
) -> None:
    """Print the outcome and give the exit code. `gaps` are what a dry run foresees, so they fail nothing."""
    print_outcome(lines, notes, failures)
    print_outcome((), failures=gaps, label="will not arrive")
    if failures or has_findings(document):
        raise typer.Exit(1)


def print_outcome(
    lines: Iterable[str],
    notes: Iterable[str] = (),
    failures: Iterable[str] = (),
    label: str = "did not arrive",
) -> None:
    """The result on standard output; what was left out, and what failed, on standard error."""
    print_result(f"{printable(line)}\n" for line in lines)
    for note in notes:
        typer.secho(f"note: {printable(note)}", fg="yellow", err=True)
    for failure in failures:
        typer.secho(f"{label}: {printable(failure)}", fg="red", err=True)
