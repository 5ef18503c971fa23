"""What the commands that talk to a server do before and after."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import typer

from lineagekit.cli.loading import load_build
from lineagekit.cli.printing import has_findings, print_result, printable, report_diagnostics
from lineagekit.model.document import LineageDocument
from lineagekit.model.errors import LineageError
from lineagekit.model.quality.results import CheckRun
from lineagekit.project.annotate.results import results_for
from lineagekit.project.discovery import is_project
from lineagekit.project.settings import SETTINGS_FILE


def load_to_send(
    paths: list[str] | None, dialect: str | None, results: Path | None, *, harm_of_a_part: str | None = None
) -> tuple[LineageDocument, CheckRun | None]:
    built = load_build(paths, dialect)
    if harm_of_a_part and is_project(built.root) and (parts := [p for p in paths or () if _is_part(Path(p))]):
        raise LineageError(
            f"{parts[0]} is only a part of its project, so {harm_of_a_part}. Give the project's folder."
        )
    document = built.graph.to_document()
    report_diagnostics(document, built.root)
    return document, results_for(built.graph, results) if results else None


def _is_part(path: Path) -> bool:
    return not (is_project(path) if path.is_dir() else path.name == SETTINGS_FILE or path.suffix == ".json")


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
