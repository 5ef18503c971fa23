"""`lineagekit push openmetadata` and `lineagekit push openlineage`."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import Annotated, Any

import typer

from lineagekit.cli.options import Dialect, Paths
from lineagekit.cli.server_options import (
    JOBS,
    TIMEOUT,
    CaFile,
    DryRun,
    Jobs,
    Results,
    StorageService,
    Timeout,
    Url,
)
from lineagekit.model.errors import LineageError

push_app = typer.Typer(no_args_is_help=True, rich_markup_mode=None)


class Skipped(StrEnum):
    tags = "tags"
    tests = "tests"
    contracts = "contracts"


CreateMissing = Annotated[
    bool,
    typer.Option(
        "--create-missing", help="Create absent services, databases, schemas, tables and containers."
    ),
]
Prune = Annotated[bool, typer.Option("--prune", help="Delete this project's edges that it no longer has.")]
Pipeline = Annotated[
    str | None,
    typer.Option("--pipeline", metavar="NAME", help="What marks our edges. [default: the project's name]"),
]
Skip = Annotated[list[Skipped] | None, typer.Option("--skip", help="Leave these out. May be repeated.")]
Namespaces = Annotated[
    list[str] | None,
    typer.Option(
        "--namespace",
        metavar="[SERVICE=]URI",
        help="The namespace of all tables, or of one service's, such as postgres://db:5432. May be repeated.",
    ),
]
EventTime = Annotated[
    str | None,
    typer.Option("--event-time", metavar="TIME", help="ISO 8601. [default: that of --results, else now]"),
]
Static = Annotated[bool, typer.Option("--static", help="Send JobEvents, which have no run.")]


def register(app: typer.Typer) -> None:
    app.add_typer(push_app, name="push", help="Send the lineage to a server.")


@push_app.command()
def openmetadata(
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
    from lineagekit.cli.printing import has_findings, progress
    from lineagekit.cli.sending import load_to_send, print_outcome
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
        print_outcome(report.lines(), report.notes, report.failures)
    else:
        print_outcome(plan.lines(), plan.notes, plan.gaps, label="will not arrive")
    if has_findings(document) or (report and not report.ok):
        raise typer.Exit(1)


@push_app.command()
def openlineage(
    url: Url,
    paths: Paths = None,
    dry_run: DryRun = False,
    namespace: Namespaces = None,
    results: Results = None,
    event_time: EventTime = None,
    static: Static = False,
    dialect: Dialect = None,
    ca_file: CaFile = None,
    timeout: Timeout = TIMEOUT,
    jobs: Jobs = JOBS,
) -> None:
    """Send OpenLineage events to Marquez, DataHub or another server.

    The URL is the endpoint; one with no path gets /api/v1/lineage.

    \b
    Examples:
      lineagekit push openlineage --url http://localhost:5000
      lineagekit push openlineage --url http://localhost:5000 --namespace postgres://db:5432 --dry-run
    """
    from lineagekit.cli.printing import has_findings, progress
    from lineagekit.cli.sending import load_to_send, print_outcome
    from lineagekit.export.catalogs.openlineage.events import openlineage_events
    from lineagekit.export.catalogs.openlineage.push import push_openlineage
    from lineagekit.model.wording import counted

    document, run = load_to_send(paths, dialect, results)
    time = _time(event_time) if event_time else run.started_at if run else datetime.now(UTC)
    namespaces = _namespaces(namespace or [])
    events = openlineage_events(document, namespace=namespaces, results=run, event_time=time, static=static)
    failures: list[str] = []
    notes = _partial_outputs(events)
    if dry_run:
        lines = [f"send job {event['job']['name']}" for event in events]
        print_outcome([*lines, f"Plan: {counted(len(events), 'event')} to send."], notes)
    else:
        with progress("Sending") as update:
            failures = push_openlineage(
                events, url, ca_file=ca_file, timeout=timeout, jobs=jobs, progress=update
            )
        print_outcome([f"Sent {counted(len(events) - len(failures), 'event')}."], notes, failures)
    if failures or has_findings(document):
        raise typer.Exit(1)


def _partial_outputs(events: list[dict[str, Any]]) -> list[str]:
    return [
        f"The column lineage of {event['job']['name']} is not all known, so the server keeps what it has."
        for event in events
        if any("columnLineage" not in output["facets"] for output in event["outputs"])
    ]


def _time(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError as error:
        raise LineageError(f"`{text}` is not a time. Write --event-time as 2026-01-31T12:00:00Z.") from error


def _namespaces(given: list[str]) -> dict[str, str]:
    from lineagekit.export.catalogs.openlineage.names import EVERY_SERVICE

    namespaces: dict[str, str] = {}
    for text in given:
        service, is_named, uri = text.partition("=")
        namespaces |= {service: uri} if is_named and "://" not in service else {EVERY_SERVICE: text}
    return namespaces
