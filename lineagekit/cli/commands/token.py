"""`lineagekit token create`, `list` and `revoke`."""

from typing import Annotated

import typer

from lineagekit.cli.service_options import DATABASE, DatabaseUrl, open_database

token_app = typer.Typer(no_args_is_help=True, rich_markup_mode=None)

Scopes = Annotated[
    list[str],
    typer.Option(
        "--scope", metavar="SCOPE", help="lineage.read, lineage.write, runs.read or runs.write. Repeatable."
    ),
]


def register(app: typer.Typer) -> None:
    app.add_typer(token_app, name="token", help="Make, list and revoke the tokens of `serve`.")


@token_app.command()
def create(
    context: typer.Context,
    name: Annotated[str, typer.Argument(metavar="NAME", help="What it is for.")],
    scope: Scopes,
    project: Annotated[
        str | None, typer.Option("--project", metavar="NAME", help="Limit it to this project.")
    ] = None,
    database: DatabaseUrl = DATABASE,
) -> None:
    """Make a token and print it. Only its hash is stored.

    \b
    Examples:
      lineagekit token create shop-ci --scope lineage.write --scope runs.write --project shop
      lineagekit token create analysts --scope lineage.read,runs.read
    """
    # A database that is named may be meant for a service yet to start. The default one is then a slip.
    source = context.get_parameter_source("database")
    with open_database(database, must_exist=source is not None and source.name == "DEFAULT") as opened:
        from lineagekit.service.tokens import Tokens

        tokens = Tokens(opened)
        is_unused = not tokens.all()
        typer.echo(tokens.create(name, [s.strip() for each in scope for s in each.split(",")], project))
        typer.echo(f"Its hash is in {opened.name}. It is not shown again.", err=True)
        if is_unused:
            typer.echo(
                f"warning: {opened.name} is a new database. The token opens only a service that is started "
                "on it, and none that is running now.",
                err=True,
            )


@token_app.command("list")
def list_(database: DatabaseUrl = DATABASE) -> None:
    """List the tokens, without their secrets.

    \b
    Examples:
      lineagekit token list --database postgresql://lineage@db.example.com/lineage
    """
    rows = [("id", "name", "scopes", "project", "created", "state")]
    with open_database(database, must_exist=True) as opened:
        from lineagekit.service.tokens import Tokens

        for token in Tokens(opened).all():
            grant = ",".join(token.scopes), token.project or "(all)"
            state = "revoked" if token.revoked else "active"
            rows.append((token.id, token.name, *grant, f"{token.created_at:%Y-%m-%d}", state))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        typer.echo("  ".join(map(str.ljust, row, widths)).rstrip())


@token_app.command()
def revoke(
    token: Annotated[str, typer.Argument(metavar="ID", help="Its id, or its name.")],
    database: DatabaseUrl = DATABASE,
) -> None:
    """Revoke a token, and the browser sessions made with it, on every instance at once.

    \b
    Examples:
      lineagekit token revoke shop-ci
    """
    with open_database(database, must_exist=True) as opened:
        from lineagekit.service.tokens import Tokens

        revoked = Tokens(opened).revoke(token)
    typer.echo(f"Revoked {revoked.id} ({revoked.name}).")
