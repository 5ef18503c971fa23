"""`lineagekit init`."""

from pathlib import Path
from typing import Annotated

import typer

from lineagekit.cli.options import Dialect


def register(app: typer.Typer) -> None:
    app.command()(init)


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The project's folder.")] = Path(),
    dialect: Dialect = None,
) -> None:
    """Write a lineagekit.toml for the files in a folder.

    It lists the SQL, Polars steps, scripts, notebooks, contracts and dbt project that it finds.
    It runs none of them.

    \b
    Examples:
      lineagekit init
      lineagekit init analytics --dialect snowflake
    """
    from lineagekit.project.scaffold import write_settings

    path, found, unfinished = write_settings(folder, dialect)
    typer.echo(
        f"Wrote {path}. {f'Found {found}.' if found else 'Found nothing to read yet: list your files there.'}"
    )
    if unfinished:
        typer.echo(f"Fill in the arguments of the scripts that are commented out there ({unfinished}).")
    typer.echo(f"Next: lineagekit build{'' if folder == Path() else f' {folder}'} --out docs/lineage")
