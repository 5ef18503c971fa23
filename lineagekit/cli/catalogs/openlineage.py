"""`lineagekit push openlineage`."""

from datetime import UTC, datetime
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
    Timeout,
    Url,
)
from lineagekit.model.errors import LineageError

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


def push(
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
    from lineagekit.cli.printing import progress
    from lineagekit.cli.sending import finish_push, load_to_send
    from lineagekit.export.catalogs.openlineage.events import openlineage_events
    from lineagekit.export.catalogs.openlineage.push import may_be_marquez, push_openlineage
    from lineagekit.model.wording import counted

    document, run = load_to_send(paths, dialect, results)
    time = _time(event_time) if event_time else run.started_at if run else datetime.now(UTC)
    namespaces = _namespaces(namespace or [])
    events = openlineage_events(document, namespace=namespaces, results=run, event_time=time, static=static)
    notes = _partial_outputs(events)
    if static and may_be_marquez(url):
        notes.append(
            "Marquez links columns only for an event with a run. Leave out --static to see them there."
        )
    if dry_run:
        lines = [f"send job {event['job']['name']}" for event in events]
        finish_push(document, [*lines, f"Plan: {counted(len(events), 'event')} to send."], notes)
    else:
        with progress("Sending") as update:
            failures = push_openlineage(
                events, url, ca_file=ca_file, timeout=timeout, jobs=jobs, progress=update
            )
        finish_push(document, [f"Sent {counted(len(events) - len(failures), 'event')}."], notes, failures)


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
