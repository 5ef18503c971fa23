"""`lineagekit pull openmetadata`."""

import json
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

_HEADER = "# The columns of this project's sources. `lineagekit pull openmetadata` rewrites those it finds.\n"


def register(app: typer.Typer) -> None:
    app.add_typer(pull_app, name="pull", help="Fetch the schemas of the project's sources from a catalog.")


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
    from lineagekit.cli.printing import counted, has_findings, print_result, progress
    from lineagekit.cli.sending import print_outcome
    from lineagekit.export.openmetadata.client import OpenMetadataCatalog
    from lineagekit.model.files import write_text
    from lineagekit.project.discovery import PULLED_SCHEMAS

    built = load_build(paths, dialect)
    document, out = built.graph.to_document(), out or built.root / PULLED_SCHEMAS
    with progress("Pulling") as update:
        pulled = OpenMetadataCatalog(
            url, ca_file=ca_file, timeout=timeout, jobs=jobs, storage_service=storage_service, progress=update
        ).pull(document)
    text, lines = _updated(out, pulled.schemas), []
    if dry_run:
        print_result(text)
    elif pulled.schemas:
        write_text(out, text)
        lines = [f"Wrote {counted(len(pulled.schemas), 'schema')} to {out}."]
    notes = ["The build has errors, which may hide some sources. See `lineagekit extract`."]
    print_outcome(lines, notes if has_findings(document) else (), pulled.gaps, label="not pulled")
    if pulled.gaps:
        raise typer.Exit(1)


def _updated(path: Path, schemas: dict[str, dict[str, str]]) -> str:
    """The file's text with `schemas` in it. Tables that were not pulled this time stay."""
    from lineagekit.model.yaml_files import read_yaml, yaml_text

    earlier = (read_yaml(path) if path.exists() else None) or {}
    if not isinstance(earlier, dict) or not all(isinstance(table, dict | list) for table in earlier.values()):
        raise LineageError(
            f"{path} is not a file of schemas, so it is left as it is. Choose another with --out."
        )
    plain = json.loads(json.dumps(earlier))
    return _HEADER + yaml_text(dict(sorted((plain | schemas).items())))
