"""`lineagekit token create`, `list` and `revoke`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from lineagekit.cli.service_options import DATABASE, DatabaseUrl, open_database

_SQLITE_ENDINGS = (".db", ".sqlite", ".sqlite3")
_SCHEMA_BYTES = 1 << 20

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
    existing: Annotated[
        bool, typer.Option("--existing", help="Fail if the SQLite file is not there yet.")
    ] = False,
) -> None:
    """Make a token and print it. Only its hash is stored.

    \b
    Examples:
      lineagekit token create shop-ci --scope lineage.write --scope runs.write --project shop
      lineagekit token create analysts --scope lineage.read,runs.read
    """
    source = context.get_parameter_source("database")
    # A new database may be meant for a service yet to start, but hardly beside that of another.
    is_a_slip = source is not None and source.name == "DEFAULT" and _has_a_database(Path.cwd())
    with open_database(database, must_exist=existing or is_a_slip) as opened:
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


def _has_a_database(folder: Path) -> bool:
    """The tables of a running service may so far be only in its write-ahead log."""
    for path in folder.iterdir():
        if path.name.removesuffix("-wal").endswith(_SQLITE_ENDINGS) and path.is_file():
            with suppress(OSError), path.open("rb") as file:
                if b"lineagekit_tokens" in file.read(_SCHEMA_BYTES):
                    return True
    return False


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
