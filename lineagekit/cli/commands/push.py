"""`lineagekit push`."""

import typer

push_app = typer.Typer(no_args_is_help=True, rich_markup_mode=None)


def register(app: typer.Typer) -> None:
    app.add_typer(push_app, name="push", help="Send the lineage to a server.")
