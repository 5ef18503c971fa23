"""`lineagekit diff`."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

from lineagekit.cli.options import Dialect
from lineagekit.cli.server_options import TIMEOUT, CaFile, Timeout
from lineagekit.cli.service_options import ProjectName

if TYPE_CHECKING:
    from lineagekit.analysis.diff.changes import Grade, LineageDiff
    from lineagekit.model.diagnostics import Diagnostic
    from lineagekit.project.git.revisions import Versions


class Format(StrEnum):
    TERMINAL = "terminal"
    MARKDOWN = "markdown"
    JSON = "json"


class Bar(StrEnum):
    BREAKING = "breaking"
    CANNOT_TELL = "cannot-tell"
    CHANGES_VALUES = "changes-values"
    ADDITIVE = "additive"
    NEVER = "never"


_SIDE = "a project, a saved lineage.json, a git revision, or REVISION:PATH."
_RANGES = "`REVISION...` is its merge base with HEAD; `A...B` and `A..B` name both sides, as in git."


def register(app: typer.Typer) -> None:
    app.command()(diff)


def diff(
    old: Annotated[str, typer.Argument(metavar="OLD", help=f"Before: {_SIDE} {_RANGES}")],
    new: Annotated[
        str | None,
        typer.Argument(metavar="NEW", help="After: any of the same. By default, the current folder."),
    ] = None,
    format_: Annotated[
        Format,
        typer.Option("--format", "-f", case_sensitive=False, help="markdown fits a pull request comment."),
    ] = Format.TERMINAL,
    fail_on: Annotated[
        Bar, typer.Option(case_sensitive=False, help="Exit 1 on this grade or one listed before it.")
    ] = Bar.BREAKING,
    dialect: Dialect = None,
    service: Annotated[
        str | None,
        typer.Option(
            "--service", metavar="URL", help="Add what the changes reach in this service's other projects."
        ),
    ] = None,
    project: ProjectName = None,
    ca_file: CaFile = None,
    timeout: Timeout = TIMEOUT,
) -> None:
    """Show what changed, what that breaks, and whom it reaches.

    Exits 1 on a breaking change, on an error that only NEW has, or on a change that could not be compared,
    unless `accept` in NEW's lineagekit.toml names it. The working tree is left alone.

    \b
    Examples:
      lineagekit diff origin/main...
      lineagekit diff origin/main... analytics --format markdown > comment.md
      lineagekit diff origin/main... --service https://lineage.example.com
      lineagekit diff v1.0 v2.0 --fail-on changes-values
      lineagekit diff origin/main...:docs/lineage/lineage.json .
    """
    from lineagekit.cli.annotations import github_annotations
    from lineagekit.cli.printing import print_lines, print_result, progress
    from lineagekit.export.diff.markdown import diff_markdown
    from lineagekit.export.diff.terminal import diff_text
    from lineagekit.export.escaping import printable
    from lineagekit.project.git.revisions import load_sides
    from lineagekit.project.git.verdict import judge

    with progress("Building both sides"):
        sides = load_sides(old, new, dialect)
    for note in sides.notes:
        typer.echo(f"note: {printable(note)}", err=True)
    compare = _asking(service, sides.projects, project, ca_file, timeout) if service else _here
    bar = None if fail_on is Bar.NEVER else cast("Grade", fail_on.value)
    found, to_accept = judge(sides, compare, bar)
    if format_ is Format.TERMINAL:
        print_lines(diff_text(found, colour=True, to_accept=to_accept).splitlines())
    else:
        print_result(
            diff_markdown(found, to_accept)
            if format_ is Format.MARKDOWN
            else found.model_dump_json(indent=2) + "\n"
        )
    github_annotations(_diagnostics(found), sides.projects[0].root)
    if bar and found.fails(bar):
        raise typer.Exit(1)


def _here(versions: "Versions") -> "LineageDiff":
    from lineagekit.analysis.diff import diff_documents

    return diff_documents(versions.old, versions.new)


def _asking(
    service: str, projects: list["Versions"], given: str | None, ca_file: Path | None, timeout: float
) -> Callable[["Versions"], "LineageDiff"]:
    """`--project` names the first project that has any datasets. The others go by their own names."""
    from lineagekit.cli.printing import progress
    from lineagekit.export.catalogs.service import ask_impact, project_name

    first = next((found for found in projects if found.old.datasets or found.new.datasets), projects[0])

    def ask(versions: "Versions") -> "LineageDiff":
        if versions is not first and not (versions.old.datasets or versions.new.datasets):
            return _here(versions)
        named = versions.new if versions.new.datasets else versions.old
        name = project_name(named, given if versions is first else None)
        with progress("Asking the service"):
            return ask_impact(versions.old, versions.new, name, service, ca_file=ca_file, timeout=timeout)

    return ask


def _diagnostics(found: "LineageDiff") -> Iterator["Diagnostic"]:
    """A breaking change is at the lines that it breaks, or else at its own. What is accepted is a notice."""
    from lineagekit.export.diff.wording import happening
    from lineagekit.model.diagnostics import Diagnostic

    yield from (*found.new_errors, *found.left_out, *found.unused_acceptances)
    for accepted in found.accepted_errors:
        message = f"{accepted.error.message} Accepted: {accepted.reason}"
        yield replace(accepted.error, severity="info", message=message)
    for change in found.changes:
        if change.grade == "breaking":
            message = f"{happening(change).capitalize()}: {change.place}. {change.message}"
            places: list[tuple[str | None, int | None]]
            places = [(reader.file, reader.line) for reader in change.readers if reader.file]
            for file, line in dict.fromkeys(places or [(change.file, change.line)]):
                if change.accepted:
                    yield Diagnostic(
                        "info", "accepted-change", f"{message} Accepted: {change.accepted}", file, line
                    )
                else:
                    yield Diagnostic("error", "breaking-change", message, file, line)
