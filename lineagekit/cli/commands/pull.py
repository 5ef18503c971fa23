"""`lineagekit pull`."""

from pathlib import Path
from typing import Annotated

import typer

from lineagekit.cli.options import Dialect, Paths
from lineagekit.cli.server_options import JOBS, TIMEOUT, CaFile, DryRun, Jobs, StorageService, Timeout, Url
from lineagekit.model.errors import LineageError

pull_app = typer.Typer(no_args_is_help=True, rich_markup_mode=None)

Out = Annotated[
    Path | None,
    typer.Option(
        "--out", "-o", metavar="FILE", help="[default: lineagekit.schemas.yaml, which every build reads]"
    ),
]
DataPaths = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="PATH", help="The project's folder, or data files, globs and folders.", show_default=False
    ),
]
UrlVariable = Annotated[
    str | None,
    typer.Option(
        "--url-env", metavar="VARIABLE", help="The environment variable that holds a database's URL."
    ),
]
DatabaseFile = Annotated[
    str | None, typer.Option("--file", metavar="DATABASE", help="A DuckDB or SQLite file.")
]


def register(app: typer.Typer) -> None:
    app.add_typer(pull_app, name="pull", help="Fetch the schemas of the project's sources.")


@pull_app.command()
def openmetadata(
    url: Url,
    paths: Paths = None,
    out: Out = None,
    dry_run: DryRun = False,
    storage_service: StorageService = None,
    dialect: Dialect = None,
    ca_file: CaFile = None,
    timeout: Timeout = TIMEOUT,
    jobs: Jobs = JOBS,
) -> None:
    """Write the sources' schemas into a file to commit, so that SELECT * is exact with no DDL.

    Exit 1 if the catalog lacks a source; the others are still written.

    \b
    Examples:
      lineagekit pull openmetadata --url https://catalog.example.com/api
    """
    from lineagekit.cli.loading import load_build
    from lineagekit.cli.printing import has_findings, print_result, progress
    from lineagekit.cli.sending import print_outcome
    from lineagekit.export.catalogs.openmetadata.client import OpenMetadataCatalog
    from lineagekit.model.io.files import write_text
    from lineagekit.model.wording import counted
    from lineagekit.project.formats.pulled_schemas import PulledFile
    from lineagekit.project.inventory import PULLED_SCHEMAS

    built = load_build(paths, dialect)
    document, out = built.graph.to_document(), out or built.root / PULLED_SCHEMAS
    with progress("Pulling") as update:
        pulled = OpenMetadataCatalog(
            url, ca_file=ca_file, timeout=timeout, jobs=jobs, storage_service=storage_service, progress=update
        ).pull(document)
    text, lines = PulledFile(out).text_with(pulled.schemas), []
    if dry_run:
        print_result(text)
    elif pulled.schemas:
        write_text(out, text)
        lines = [f"Wrote {counted(len(pulled.schemas), 'schema')} to {out}."]
    notes = ["The build has errors, which may hide some sources. See `lineagekit extract`."]
    print_outcome(lines, notes if has_findings(document) else (), pulled.gaps, label="not pulled")
    if pulled.gaps:
        raise typer.Exit(1)


@pull_app.command()
def files(paths: DataPaths = None, out: Out = None, dry_run: DryRun = False, dialect: Dialect = None) -> None:
    """Write the schemas of Parquet, CSV, JSON, IPC and Delta files into a file to commit.

    With no data named, it builds the project to learn which files that reads. No values are stored.
    Exit 1 if a file cannot be read; the others are still written.

    \b
    Examples:
      lineagekit pull files
      lineagekit pull files data/orders.csv "data/events/*.parquet"
    """
    from lineagekit.cli.printing import track
    from lineagekit.cli.pulling import finish_pull, is_a_project, start_pull
    from lineagekit.runtime.pull.files import pull_named_files, pull_project_files

    projects = [path for path in paths or () if is_a_project(Path(path))]
    data = [path for path in paths or () if path not in projects]
    if len(projects) > 1:
        raise LineageError(f"{' and '.join(projects)} are projects. Pull for one at a time.")
    pull = start_pull(Path(*projects), out)
    if data:
        pull_named_files(pull, data)
    else:
        pull_project_files(pull, dialect, track)
    finish_pull(pull, dry_run, "The project reads no files. Name some, or list its code in lineagekit.toml.")


@pull_app.command()
def database(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The project's folder.")] = Path(),
    url_env: UrlVariable = None,
    file: DatabaseFile = None,
    every_table: Annotated[bool, typer.Option("--all", help="Also the tables that nothing reads.")] = False,
    out: Out = None,
    dry_run: DryRun = False,
    dialect: Dialect = None,
) -> None:
    """Write the schemas of Postgres, DuckDB or SQLite tables into a file to commit.

    It uses the project's [connections] unless you name a database, and reads only the catalog.
    Exit 1 if a table is not there; the others are still written.

    \b
    Examples:
      lineagekit pull database
      lineagekit pull database --url-env WAREHOUSE_URL
      lineagekit pull database --file shop.duckdb --all
    """
    from lineagekit.cli.printing import track
    from lineagekit.cli.pulling import finish_pull, given_connection, start_pull
    from lineagekit.runtime.pull.tables import pull_tables

    given = given_connection(url_env, file)
    pull = start_pull(folder, out)
    pull_tables(pull, given, every_table=every_table, dialect=dialect, track=track)
    nothing = (
        "The database has no tables." if every_table else "The project needs no table's schema. Try --all."
    )
    finish_pull(pull, dry_run, nothing)
