"""`lineagekit check`."""

import os
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from lineagekit.cli.options import Dialect, OnePath
from lineagekit.cli.server_options import CaFile
from lineagekit.cli.service_options import ProjectName


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    MARKDOWN = "markdown"
    JUNIT = "junit"


_BY_SUFFIX = {".json": Format.JSON, ".md": Format.MARKDOWN, ".xml": Format.JUNIT}


def register(app: typer.Typer) -> None:
    app.command()(check)


def check(
    path: OnePath = None,
    data: Annotated[
        Path | None, typer.Option("--data", metavar="DIR", help="Look for the data files in this folder.")
    ] = None,
    run: Annotated[
        bool, typer.Option("--run", help="First compute the project's steps locally. Nothing is written.")
    ] = False,
    format_: Annotated[
        Format | None,
        typer.Option(
            "--format",
            "-f",
            case_sensitive=False,
            help="What to print, or to write to --out. [default: table]",
        ),
    ] = None,
    out: Annotated[
        list[Path] | None,
        typer.Option(
            "--out", "-o", metavar="FILE", help="Also write a report: .json, .md or .xml. Repeatable."
        ),
    ] = None,
    samples: Annotated[
        int,
        typer.Option(
            "--samples", metavar="N", min=0, max=1000, help="Failing values to show for each check."
        ),
    ] = 5,
    strict: Annotated[bool, typer.Option("--strict", help="Also exit 1 if a check could not run.")] = False,
    dialect: Dialect = None,
    record: Annotated[
        str | None,
        typer.Option(
            "--record", metavar="URL", help="Store the run, without sample values, in this service."
        ),
    ] = None,
    project: ProjectName = None,
    ca_file: CaFile = None,
) -> None:
    """Run the project's contracts and rules on its data.

    Each failure comes with sample values, the columns it comes from, and the columns and owners it reaches.

    \b
    Examples:
      lineagekit check                            the files and tables as they are
      lineagekit check --run --data fixtures      compute every step from other files
      lineagekit check --out results.json --out junit.xml
    """
    from lineagekit.cli.printing import print_result, report_diagnostics, track
    from lineagekit.export.reports.checks import check_report, check_table
    from lineagekit.model.errors import LineageError
    from lineagekit.model.io.files import write_text
    from lineagekit.project.loading import load
    from lineagekit.project.parts import is_a_part
    from lineagekit.runtime.check.checker import check_project

    files = {file: format_ or _BY_SUFFIX.get(file.suffix.lower()) for file in out or ()}
    if unknown := [str(file) for file, kind in files.items() if kind is None]:
        raise LineageError(
            f"The name {unknown[0]} tells no format. End it in .json, .md or .xml, or give --format."
        )
    build = load([path] if path else [], dialect, track=track)
    document = build.graph.to_document()
    report_diagnostics(document, build.root)
    name = project or document.project.name
    if record:
        from lineagekit.export.catalogs.service import project_name, record_run

        name = project_name(document, project)
    outcome = check_project(build, data=data, run=run, samples=samples, strict=strict, track=track)
    outcome.project, outcome.extent = name, "part" if is_a_part(build.inventory) else "project"
    if format_ is None or format_ is Format.TABLE or files:
        print_result(check_table(outcome, colour=sys.stdout.isatty() and not os.environ.get("NO_COLOR")))
    else:
        print_result(check_report(outcome, format_))
    for file, kind in files.items():
        write_text(file, check_report(outcome, str(kind)))
    if record:
        typer.echo(f"Recorded as run {record_run(outcome, record, ca_file=ca_file)}.", err=True)
    if not outcome.ok:
        raise typer.Exit(1)
