"""`lineagekit trace`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lineagekit.cli.options import JSON, TABLE, AllDiagnostics, FormatName

if TYPE_CHECKING:
    from lineagekit.model.diagnostics import Diagnostic
    from lineagekit.model.document import LineageDocument

_FORMAT_HELP = "What to write. [default: table, or json with --out]"


def register(app: typer.Typer) -> None:
    # Whatever follows the script is the script's, `--help` included.
    app.command(context_settings={"allow_interspersed_args": False})(trace)


def trace(
    script: Annotated[str, typer.Argument(metavar="SCRIPT", help="A Python script that uses Polars.")],
    arguments: Annotated[
        list[str] | None, typer.Argument(metavar="ARGS", help="Passed on to it.", show_default=False)
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", metavar="FILE", help="Write here, not after the script's output."),
    ] = None,
    format_: Annotated[
        FormatName | None, typer.Option("--format", "-f", case_sensitive=False, help=_FORMAT_HELP)
    ] = None,
    all_diagnostics: AllDiagnostics = False,
) -> None:
    """Run a Polars script unchanged, and give its lineage.

    The script really reads and writes its data, and its exit code is this command's.
    Options go before SCRIPT.

    \b
    Examples:
      lineagekit trace job.py
      lineagekit trace --out traces/job.json job.py --day 2024-03-01
      lineagekit trace --out job.md --format markdown job.py
    """
    from contextlib import redirect_stdout

    from lineagekit.cli.formats import print_document
    from lineagekit.cli.printing import report_diagnostics
    from lineagekit.export.escaping import printable
    from lineagekit.model.errors import LineageError
    from lineagekit.model.io.files import replacing
    from lineagekit.runtime.trace.scripts import trace_script

    if out and (out.is_dir() or out.resolve() == Path(script).resolve()):
        raise LineageError(f"{out} is {'a folder' if out.is_dir() else 'the script'}. Give --out a new file.")
    run = trace_script(script, arguments or [])
    if out and (cause := _cause_to_keep(out, run.document)):
        typer.echo(printable(f"Kept {out} as it was, because of {cause}"), err=True)
    elif out:
        with replacing(out) as scratch, scratch.open("w", encoding="utf-8") as file, redirect_stdout(file):
            print_document(run.document, format_ or JSON)
    else:
        print_document(run.document, format_ or TABLE)
    report_diagnostics(run.document, run.root, every=all_diagnostics)
    raise typer.Exit(run.exit_code)


def _cause_to_keep(out: Path, traced: "LineageDocument") -> "Diagnostic | None":
    """Why `out` may know more than this run. Nothing is carried over, since a trace is of one run."""
    from lineagekit.analysis.carry_over import losses
    from lineagekit.analysis.unread import what_is_unread
    from lineagekit.model.document import LineageDocument
    from lineagekit.model.errors import LineageError

    failures = what_is_unread(traced).failures
    if not failures or not out.is_file() or not out.stat().st_size:
        return None
    try:
        return next(iter(losses(LineageDocument.load(out), traced).values()), None)
    except LineageError:
        return failures[0]  # No other format can be compared.
