"""The kinds of checks, the checks that projects define, and their recorded runs. A flow is a project."""

from collections import Counter
from collections.abc import Mapping
from datetime import UTC, datetime
from http import HTTPStatus
from itertools import islice
from typing import Annotated, Any, get_args

from fastapi import APIRouter, HTTPException, Response
from pydantic import BaseModel, Field, JsonValue, field_validator

from lineagekit.model.document import LineageDocument
from lineagekit.model.quality.results import CheckRun, Status
from lineagekit.model.quality.states import State
from lineagekit.model.secrets.records import dataset_without_secrets
from lineagekit.model.times import assume_utc
from lineagekit.quality.rules.kinds import catalog
from lineagekit.service import limits
from lineagekit.service.access import RunReader, RunWriter, check_project
from lineagekit.service.bodies import described_as, parsed, up_to
from lineagekit.service.quality.history import DEFAULT_WINDOW, EARLIEST, Summary, start_of, summarise
from lineagekit.service.quality.runs import Recorded
from lineagekit.service.routes.parameters import ProjectFilter, ProjectInQuery
from lineagekit.service.store import TheStore

router = APIRouter(prefix="/quality", tags=["quality"])


class Kinds(BaseModel):
    kinds: list[dict[str, JsonValue]]


class Check(BaseModel):
    flow_name: str
    dataset: str
    name: str
    kind: str
    columns: tuple[str, ...]
    severity: str
    params: dict[str, JsonValue]


class Checks(Kinds):
    checks: list[Check]
    truncated: bool
    """There are more flows than were looked at."""


class PostedRun(CheckRun):
    project: str = Field(max_length=limits.PROJECT_CHARACTERS, pattern=limits.PROJECT_PATTERN)

    @field_validator("started_at")
    @classmethod
    def _in_utc(cls, time: datetime) -> datetime:
        time = assume_utc(time)
        # A run from the future would hide those that follow it.
        if not EARLIEST <= time <= datetime.now(UTC) + limits.CLOCK_SKEW:
            raise ValueError("it lies in the future, or before 1970; check the sender's clock and time zone")
        return time.astimezone(UTC)


class RunReceipt(BaseModel):
    run_id: str
    created: bool
    """False if this very run was recorded before."""


class Run(BaseModel):
    run_id: str
    flow_name: str
    started_at: datetime
    ok: bool
    summary: dict[Status, int]
    results: list[dict[str, JsonValue]]
    """As in a report, each with its `dataset`."""
    not_run: list[dict[str, str]]
    errors: list[str]
    """What failed the run apart from any result, such as an error of the build."""


class StateOfCheck(BaseModel):
    dataset: str
    name: str
    state: State
    blocks: bool
    message: str | None
    reason: str | None
    """Why it did not run. For a failure, why it has not run since."""
    at: datetime | None
    run_id: str | None


class StateOfFlow(BaseModel):
    flow_name: str
    ok: bool
    """No check blocks, and there are no `errors`. Some checks may not have run."""
    counts: dict[State, int]
    errors: list[str]
    checks: list[StateOfCheck]
    """Gravest first."""


@router.get("/catalog")
def check_kinds(caller: RunReader) -> Kinds:
    """The supported kinds of checks."""
    return Kinds(kinds=catalog())


@router.get("/checks")
def list_checks(caller: RunReader, store: TheStore, flow_name: ProjectFilter = None) -> Checks:
    """The kinds, and the checks in the current documents of the 200 flows that changed last."""
    check_project(caller, flow_name)
    flows = {n: d for n, d in store.seen_by(caller).documents.items() if flow_name in (None, n)}
    checks = checks_in(dict(islice(flows.items(), limits.FLOWS)))
    return Checks(kinds=catalog(), checks=checks, truncated=len(flows) > limits.FLOWS)


@router.post(
    "/runs",
    status_code=HTTPStatus.CREATED,
    responses={200: {"model": RunReceipt, "description": "This run was recorded before."}},
    openapi_extra=described_as(PostedRun),
)
def record_run(
    caller: RunWriter, store: TheStore, body: Annotated[bytes, up_to(limits.RUN_BYTES)], response: Response
) -> RunReceipt:
    """Store a run, as `check --out results.json` saves it."""
    run = parsed(PostedRun, body)
    check_project(caller, run.project)
    id_, created = store.runs.store(run)
    if not created:
        response.status_code = HTTPStatus.OK
    return RunReceipt(run_id=id_, created=created)


@router.get("/runs/{run_id}", response_model=Run)
def fetch_run(caller: RunReader, store: TheStore, run_id: str) -> Any:
    """A run's results, summary and verdict."""
    found = store.runs.find(run_id)
    if not found or not caller.may_see(found.run.project):
        raise HTTPException(HTTPStatus.NOT_FOUND, "No run has that id. GET /quality/summary lists the runs.")
    return _shown(found)


@router.get("/summary")
def summary(
    caller: RunReader, store: TheStore, flow_name: ProjectFilter = None, window: str = DEFAULT_WINDOW
) -> Summary:
    """The pass rate of a flow, or of all, over at most the newest 5,000 checks in the window."""
    check_project(caller, flow_name)
    return summarise(store.runs, flow_name or caller.project, window, window_start(window))


@router.get("/state")
def current_state(caller: RunReader, store: TheStore, flow_name: ProjectInQuery) -> StateOfFlow:
    """The current state of each of a flow's checks, however old it is."""
    check_project(caller, flow_name)
    snapshot = store.seen_by(caller)
    health = store.health(flow_name, snapshot)
    if flow_name not in snapshot.documents and health.last_run is None:
        raise HTTPException(HTTPStatus.NOT_FOUND, f"`{flow_name}` has neither a version nor a run.")
    checks = [
        StateOfCheck(
            dataset=dataset,
            name=check.name,
            state=check.state,
            blocks=check.tone == "bad",
            message=check.result.message if check.result else None,
            reason=check.reason,
            at=check.at,
            run_id=run,
        )
        for _, dataset, check, run in health.checks
    ]
    errors = [error.message for error in health.errors]
    return StateOfFlow(
        flow_name=flow_name, ok=health.tone != "bad", counts=health.counts, errors=errors, checks=checks
    )


@router.delete("/state", status_code=HTTPStatus.NO_CONTENT)
def forget_state(
    caller: RunWriter, store: TheStore, flow_name: ProjectInQuery, dataset: str, name: str | None = None
) -> None:
    """Stop listing a dataset's checks, or the one called `name`, unless the current version defines them."""
    check_project(caller, flow_name)
    entries = store.ledger.entries(flow_name)
    ids = [id_ for id_, entry in entries.items() if entry.dataset == dataset and name in (None, entry.name)]
    if not ids:
        raise HTTPException(
            HTTPStatus.NOT_FOUND, "No such check was recorded. GET /quality/state lists them."
        )
    store.ledger.retire(flow_name, ids)


def window_start(window: str) -> datetime:
    if since := start_of(window):
        return since
    message = "The window must be a whole number above 0 and m, h, d or w, such as 30m, 24h, 7d or 2w."
    raise HTTPException(HTTPStatus.BAD_REQUEST, message)


def checks_in(flows: Mapping[str, LineageDocument]) -> list[Check]:
    return [
        Check(
            flow_name=flow,
            dataset=dataset.name,
            name=rule.name,
            kind=rule.kind,
            columns=rule.columns,
            severity=rule.severity,
            params=rule.params,
        )
        for flow, document in flows.items()
        for dataset in document.datasets
        for rule in dataset_without_secrets(dataset).rules
    ]


def _shown(recorded: Recorded) -> Run:
    id_, run, results = recorded
    counts = Counter(result.status for _, result in results)
    return Run(
        run_id=id_,
        flow_name=run.project,
        started_at=run.started_at,
        ok=run.ok,
        summary={status: counts[status] for status in get_args(Status)},
        results=[{"dataset": dataset, **result.to_dict()} for dataset, result in results],
        not_run=[
            {"dataset": each.dataset, "name": name, "reason": reason}
            for each in run.datasets
            for name, reason in each.not_run.items()
        ],
        errors=run.errors,
    )
