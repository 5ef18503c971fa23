"""The `lineagekit` command."""

import gc
import pkgutil
import sys
from importlib import import_module
from typing import Annotated

import typer

from lineagekit.cli import commands
from lineagekit.model.errors import LineageError
from lineagekit.model.secrets.text import text_without_secrets

# Plain help keeps rich unimported, which would otherwise double the time that `--help` takes.
app = typer.Typer(
    no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False, add_completion=False
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"lineagekit {version('lineagekit')}")
        raise typer.Exit


@app.callback()
def _overview(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Column-level lineage for Polars and SQL pipelines.

    \b
    Examples:
      lineagekit build --out docs/lineage       write the lineage docs
      lineagekit upstream mart.revenue.total    where does this column come from?
      lineagekit diff origin/main...            what does my change break?

    \b
    Exit codes: 0 fine, 1 a finding, 2 it could not run.
    """


for _module in pkgutil.iter_modules(commands.__path__):
    import_module(f"{commands.__name__}.{_module.name}").register(app)


def main() -> None:
    # A build makes millions of objects that live on, which the collector would walk over and over.
    # Its garbage is parse trees, which die young, so the old generations are left alone.
    # `trace` runs the user's own script in this process, which may make any garbage.
    if sys.argv[1:2] != ["trace"]:
        gc.set_threshold(5_000, 10_000, 10_000)
    try:
        app(prog_name="lineagekit")
    except LineageError as error:
        typer.echo(f"error: {text_without_secrets(str(error))}", err=True)
        sys.exit(2)
    except OSError as error:
        # The machine refused something: a folder that may not be read, a full disk, an overlong name.
        subject = f"{error.filename}: " if error.filename else ""
        typer.echo(text_without_secrets(f"error: {subject}{error.strerror or error}."), err=True)
        sys.exit(2)
