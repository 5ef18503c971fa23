"""`lineagekit serve`."""

import gc
from typing import Annotated

import typer

from lineagekit.cli.service_options import DATABASE, DatabaseUrl, open_database


def register(app: typer.Typer) -> None:
    app.command()(serve)


def serve(
    port: Annotated[
        int, typer.Option("--port", metavar="N", min=0, max=65535, help="0 takes any free port.")
    ] = 8000,
    host: Annotated[str, typer.Option("--host", metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
    database: DatabaseUrl = DATABASE,
) -> None:
    """Serve one catalog of many projects, with check history.

    The first start prints a token that has every scope.

    \b
    Examples:
      lineagekit serve
      lineagekit serve --host 0.0.0.0 --database postgresql://lineage@db.example.com/lineage
    """
    with open_database(database) as opened:
        from lineagekit.service.server import listen, server_for, url_of
        from lineagekit.service.tokens import Tokens

        server = server_for(opened)
        with listen(host, port) as listener:
            if token := Tokens(opened).create_first():
                typer.echo(f"Your first token has every scope, and is not shown again:\n  {token}")
            typer.echo(f"Serving {opened.name} at {url_of(listener)}")
            # The documents are millions of objects with no cycle, which the collector would keep visiting.
            gc.set_threshold(50_000, 20, 20)
            server.run([listener])
