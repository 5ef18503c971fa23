"""The checks of all projects and of one, a check's history, and runs."""

from collections.abc import Sequence
from datetime import datetime
from http import HTTPStatus
from typing import NamedTuple

from fastapi import APIRouter, HTTPException, Request, Response

from lineagekit.model.quality.states import CheckState
from lineagekit.service.access import RunReader
from lineagekit.service.pages.frame import PAGE_LENGTH, in_the_explorer, page
from lineagekit.service.quality.entering import checks_of
from lineagekit.service.quality.health import Health, Standing, gravest_first
from lineagekit.service.quality.history import DEFAULT_WINDOW
from lineagekit.service.quality.ledger import id_of
from lineagekit.service.quality.rates import BARS, Bar, Record
from lineagekit.service.routes.parameters import Offset, ProjectInPath
from lineagekit.service.routes.quality import window_start
from lineagekit.service.snapshots import Snapshot
from lineagekit.service.store import Store, TheStore
from lineagekit.service.tokens import Caller

router = APIRouter(include_in_schema=False)

_PROJECTS_ON_A_PAGE = 20
_CHECKS_ON_A_CARD = 10
_WINDOWS = ("24h", "7d", "30d", "90d")


class Row(NamedTuple):
    id: str
    dataset: str
    check: CheckState
    run: str | None
    link: str | None
    """To its column or dataset in the explorer."""
    record: Record | None = None
    """None if no run in the window told of it."""


class Card(NamedTuple):
    health: Health
    has_a_page: bool
    bars: list[Bar]
    rows: list[Row]


@router.get("/checks")
def all_checks(
    request: Request, caller: RunReader, store: TheStore, window: str = DEFAULT_WINDOW, offset: Offset = 0
) -> Response:
    since, snapshot = window_start(window), store.seen_by(caller)
    recent = store.rates.projects(since)
    healths = [
        health
        for health in store.healths(caller, snapshot, also=recent)
        if health.checks
        or health.project in recent
        or (health.errors and health.project in snapshot.documents)
    ]
    shown = healths[offset : offset + _PROJECTS_ON_A_PAGE]
    return page(
        request,
        "checks",
        only=caller.project,
        cards=[_card(store, caller, health, health.checks[:_CHECKS_ON_A_CARD], since) for health in shown],
        offset=offset,
        step=_PROJECTS_ON_A_PAGE,
        has_more=offset + len(shown) < len(healths),
        **_window(window, since),
    )


@router.get("/projects/{project}/checks")
def checks_of_a_project(
    request: Request,
    caller: RunReader,
    store: TheStore,
    project: ProjectInPath,
    window: str = DEFAULT_WINDOW,
    offset: Offset = 0,
) -> Response:
    since, health = window_start(window), _health(store, caller, project)
    card = _card(store, caller, health, health.checks[offset : offset + PAGE_LENGTH], since)
    return page(request, "project_checks", card=card, offset=offset, **_window(window, since))


@router.get("/projects/{project}/checks/{check_id}")
def history(
    request: Request,
    caller: RunReader,
    store: TheStore,
    project: ProjectInPath,
    check_id: str,
    offset: Offset = 0,
) -> Response:
    health = _health(store, caller, project)
    standings = [standing for standing in health.checks if standing.id == check_id]
    is_listed = bool(standings)
    if not is_listed:
        if not (entry := store.ledger.entries(project).get(check_id)):
            raise HTTPException(HTTPStatus.NOT_FOUND, f"{project} has no such check.")
        standings = [Standing(check_id, entry.dataset, CheckState(entry.name))]
    (row,) = _rows(store.seen_by(caller), caller, project, standings)
    outcomes = store.rates.history(check_id, PAGE_LENGTH + 1, offset)
    return page(
        request, "check", project=project, row=row, is_listed=is_listed, outcomes=outcomes, offset=offset
    )


@router.get("/projects/{project}/runs")
def runs(
    request: Request, caller: RunReader, store: TheStore, project: ProjectInPath, offset: Offset = 0
) -> Response:
    found = store.rates.runs(project, PAGE_LENGTH + 1, offset)
    return page(request, "runs", project=project, runs=found, offset=offset)


@router.get("/runs/{run_id}")
def run(request: Request, caller: RunReader, store: TheStore, run_id: str, offset: Offset = 0) -> Response:
    found = store.runs.find(run_id)
    counts = found and caller.may_see(found.run.project) and store.rates.run(found.run.project, run_id)
    if not (found and counts):
        raise HTTPException(HTTPStatus.NOT_FOUND, "No run has that id.")
    project = found.run.project
    standings = gravest_first(
        Standing(id_of(project, dataset, check.name), dataset, check)
        for dataset, check in checks_of(found.run)
    )
    earlier, later = store.rates.around(project, counts)
    return page(
        request,
        "run",
        project=project,
        run=counts,
        errors=found.run.errors,
        rows=_rows(store.seen_by(caller), caller, project, standings[offset : offset + PAGE_LENGTH]),
        offset=offset,
        has_more=offset + PAGE_LENGTH < len(standings),
        earlier=earlier,
        later=later,
    )


def _health(store: Store, caller: Caller, project: str) -> Health:
    snapshot = store.seen_by(caller)
    health = store.health(project, snapshot)
    if project not in snapshot.documents and health.last_run is None:
        raise HTTPException(HTTPStatus.NOT_FOUND, f"No project is called `{project}`.")
    return health


def _window(window: str, since: datetime) -> dict[str, object]:
    return {"window": window, "windows": _WINDOWS, "since": since, "bar_count": BARS}


def _card(store: Store, caller: Caller, health: Health, shown: Sequence[Standing], since: datetime) -> Card:
    snapshot, records = store.seen_by(caller), store.rates.records([each.id for each in shown], since)
    rows = [
        row._replace(record=records.get(row.id)) for row in _rows(snapshot, caller, health.project, shown)
    ]
    has_a_page = "lineage.read" in caller.scopes and health.project in snapshot.documents
    return Card(health, has_a_page, store.rates.bars(health.project, since), rows)


def _rows(snapshot: Snapshot, caller: Caller, project: str, standings: Sequence[Standing]) -> list[Row]:
    names = snapshot.joined.names.get(project, {}) if "lineage.read" in caller.scopes else {}

    def link(standing: Standing) -> str | None:
        if standing.dataset not in names:
            return None
        dataset = snapshot.joined.datasets[names[standing.dataset]]
        about = standing.check.result or standing.check.rule
        column = dataset.column(about.columns[0]) if about and len(about.columns) == 1 else None
        return in_the_explorer(dataset.name, column.name if column else None)

    return [Row(*standing, link(standing)) for standing in standings]
