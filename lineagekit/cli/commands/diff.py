"""`lineagekit diff`."""

from collections.abc import Iterator
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, cast

import typer

from lineagekit.cli.options import Dialect
from lineagekit.cli.server_options import TIMEOUT, CaFile, Timeout
from lineagekit.cli.service_options import ProjectName

if TYPE_CHECKING:
    from lineagekit.analysis.diff.changes import Grade, LineageDiff
    from lineagekit.model.diagnostics import Diagnostic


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


def register(app: typer.Typer) -> None:
    app.command()(diff)


def diff(
    old: Annotated[str, typer.Argument(metavar="OLD", help=f"Before: {_SIDE}")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="After: any of the same.")],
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

    Exits 1 on a breaking change, or on an error that only NEW has. The working tree is left alone.

    \b
    Examples:
      lineagekit diff origin/main .
      lineagekit diff origin/main . --format markdown > comment.md
      lineagekit diff origin/main . --service https://lineage.example.com
      lineagekit diff v1.0 v2.0 --fail-on changes-values
      lineagekit diff origin/main:docs/lineage/lineage.json .
    """
    from lineagekit.analysis.diff import diff_documents
    from lineagekit.cli.annotations import github_annotations
    from lineagekit.cli.printing import print_lines, print_result, progress
    from lineagekit.export.diff.markdown import diff_markdown
    from lineagekit.export.diff.terminal import diff_text
    from lineagekit.project.git.revisions import load_sides

    with progress("Building both sides"):
        sides = load_sides(old, new, dialect)
    for note in sides.notes:
        typer.echo(f"note: {note}", err=True)
    if service:
        from lineagekit.export.catalogs.service import ask_impact, project_name

        name = project_name(sides.new, project)
        with progress("Asking the service"):
            found = ask_impact(sides.old, sides.new, name, service, ca_file=ca_file, timeout=timeout)
    else:
        found = diff_documents(sides.old, sides.new)
    if format_ is Format.TERMINAL:
        print_lines(diff_text(found, colour=True).splitlines())
    else:
        print_result(
            diff_markdown(found) if format_ is Format.MARKDOWN else found.model_dump_json(indent=2) + "\n"
        )
    github_annotations(_diagnostics(found), sides.root)
    if fail_on is not Bar.NEVER and found.fails(cast("Grade", fail_on.value)):
        raise typer.Exit(1)


def _diagnostics(found: "LineageDiff") -> Iterator["Diagnostic"]:
    """The new errors, and each breaking change at the lines that it breaks, or else at its own."""
    from lineagekit.export.diff.wording import happening
    from lineagekit.model.diagnostics import Diagnostic

    yield from found.new_errors
    for change in found.changes:
        if change.grade == "breaking":
            message = f"{happening(change).capitalize()}: {change.place}. {change.message}"
            places: list[tuple[str | None, int | None]]
            places = [(reader.file, reader.line) for reader in change.readers if reader.file]
            for file, line in dict.fromkeys(places or [(change.file, change.line)]):
                yield Diagnostic("error", "breaking-change", message, file, line)
