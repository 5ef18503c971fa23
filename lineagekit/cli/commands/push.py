"""`lineagekit push`."""

import typer

from lineagekit.cli.catalogs import catalog_commands


def register(app: typer.Typer) -> None:
    push_app = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
    for catalog, push in catalog_commands("push"):
        push_app.command(catalog)(push)
    app.add_typer(push_app, name="push", help="Send the lineage to a server.")
