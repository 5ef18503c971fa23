"""`lineagekit serve` and `lineagekit push service`."""

import gc
from typing import Annotated

import typer

from lineagekit.cli.commands.push import push_app
from lineagekit.cli.options import Dialect, Paths
from lineagekit.cli.server_options import TIMEOUT, CaFile, DryRun, Timeout, Url
from lineagekit.cli.service_options import DATABASE, DatabaseUrl, ProjectName, open_database


def register(app: typer.Typer) -> None:
    app.command()(serve)
    push_app.command("service")(push_service)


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
        from lineagekit.service.serving import listen, server_for, url_of
        from lineagekit.service.tokens import Tokens

        server = server_for(opened)
        with listen(host, port) as listener:
            if token := Tokens(opened).create_first():
                typer.echo(f"Your first token has every scope, and is not shown again:\n  {token}")
            typer.echo(f"Serving {opened.name} at {url_of(listener)}")
            # The documents are millions of objects with no cycle, which the collector would keep visiting.
            gc.set_threshold(50_000, 20, 20)
            server.run([listener])


def push_service(
    url: Url,
    paths: Paths = None,
    dry_run: DryRun = False,
    project: ProjectName = None,
    dialect: Dialect = None,
    ca_file: CaFile = None,
    timeout: Timeout = TIMEOUT,
) -> None:
    """Store the project's lineage in `lineagekit serve`, as its current version.

    \b
    Examples:
      lineagekit push service --url http://localhost:8000
      lineagekit push service docs/lineage/lineage.json --url https://lineage.example.com
    """
    from lineagekit.cli.printing import has_findings, progress
    from lineagekit.cli.sending import load_to_send, print_outcome
    from lineagekit.export.catalogs.service import project_name, push_document
    from lineagekit.model.wording import counted

    harm = None if project else "the service would drop the rest"
    document, _ = load_to_send(paths, dialect, None, harm_of_a_part=harm)
    name, size = project_name(document, project), counted(len(document.datasets), "dataset")
    if dry_run:
        print_outcome([f"Plan: store {size} as the current version of {name}."])
    else:
        with progress("Pushing"):
            version, created, warnings = push_document(document, name, url, ca_file=ca_file, timeout=timeout)
        said = f"Stored version {version} of {name}" if created else f"{name} has this as version {version}"
        print_outcome([f"{said}: {size}."], warnings)
    if has_findings(document):
        raise typer.Exit(1)
