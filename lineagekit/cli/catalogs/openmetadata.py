"""`lineagekit push openmetadata` and `lineagekit pull openmetadata`."""

from enum import StrEnum
from typing import Annotated

import typer

from lineagekit.cli.options import Dialect, Paths
from lineagekit.cli.server_options import (
    JOBS,
    TIMEOUT,
    CaFile,
    DryRun,
    Jobs,
    PullOut,
    Results,
    StorageService,
    Timeout,
    Url,
)


class Skipped(StrEnum):
    tags = "tags"
    tests = "tests"
    contracts = "contracts"
    exposures = "exposures"
    descriptions = "descriptions"
    owners = "owners"


CreateMissing = Annotated[
    bool,
    typer.Option(
        "--create-missing", help="Create absent services, databases, schemas, tables and containers."
    ),
]
Prune = Annotated[bool, typer.Option("--prune", help="Remove what this project pushed and no longer has.")]
Pipeline = Annotated[
    str | None,
    typer.Option("--pipeline", metavar="NAME", help="What marks our edges. [default: the project's name]"),
]
Skip = Annotated[list[Skipped] | None, typer.Option("--skip", help="Leave these out. May be repeated.")]


def push(
    url: Url,
    paths: Paths = None,
    dry_run: DryRun = False,
    create_missing: CreateMissing = False,
    prune: Prune = False,
    results: Results = None,
    skip: Skip = None,
    pipeline: Pipeline = None,
    storage_service: StorageService = None,
    dialect: Dialect = None,
    ca_file: CaFile = None,
    timeout: Timeout = TIMEOUT,
    jobs: Jobs = JOBS,
) -> None:
    """Push lineage, tests, contracts and tags to OpenMetadata.

    Other tools' edges and people's edits are kept. Exit 1 if anything did not arrive.

    \b
    Examples:
      lineagekit push openmetadata --url https://catalog.example.com/api --dry-run
      lineagekit push openmetadata --url https://catalog.example.com/api --create-missing --prune
    """
    from lineagekit.cli.printing import progress
    from lineagekit.cli.sending import finish_push, load_to_send
    from lineagekit.export.catalogs.openmetadata.client import OpenMetadataCatalog, PushOptions

    harm = "--prune would delete the edges of the rest" if prune and not pipeline else None
    document, run = load_to_send(paths, dialect, results, harm_of_a_part=harm)
    skipped = [part.value for part in skip or ()]
    options = PushOptions(
        create_missing=create_missing, prune=prune, pipeline=pipeline, results=run, skip=skipped
    )
    with progress("Planning" if dry_run else "Pushing") as update:
        catalog = OpenMetadataCatalog(
            url, ca_file=ca_file, timeout=timeout, jobs=jobs, storage_service=storage_service, progress=update
        )
        plan = catalog.plan(document, **options)
        report = None if dry_run else catalog.apply(plan)
    if report:
        finish_push(document, report.lines(), report.notes, report.failures)
    else:
        finish_push(document, plan.lines(), plan.notes, gaps=plan.gaps)


def pull(
    url: Url,
    paths: Paths = None,
    out: PullOut = None,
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
