"""The answer of `/quality/summary`, which lists every result and so has a limit."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel

from lineagekit.model.quality.durations import parse_duration
from lineagekit.model.quality.results import Status
from lineagekit.service.quality.runs import Recorded, Runs

DEFAULT_WINDOW = "7d"
EARLIEST = datetime(1970, 1, 1, tzinfo=UTC)


class Tally(BaseModel):
    total: int
    passed: int
    failed: int
    errors: int
    pass_rate: float | None
    """From 0 to 1; null where nothing was checked."""


class RunTally(Tally):
    run_id: str
    flow_name: str
    started_at: datetime
    ok: bool


class CheckTally(Tally):
    flow_name: str
    dataset: str
    name: str
    kind: str
    severity: str
    status: Status
    """In its newest run, as is `message`."""
    message: str
    statuses: list[Status]
    """Newest first."""


class Summary(Tally):
    flow_name: str | None
    window: str
    truncated: bool
    """Older checks in the window were left unread."""
    runs: list[RunTally]
    """Newest first."""
    checks: list[CheckTally]
    """Lowest pass rate first."""


def start_of(window: str) -> datetime | None:
    """When a window such as `24h` began; None if it is not one."""
    if not re.fullmatch(r"0*[1-9][0-9]*[mhdw]", window):
        return None
    try:
        return max(datetime.now(UTC) - parse_duration(window), EARLIEST)
    except ValueError:  # Over a thousand years.
        return EARLIEST


def summarise(runs: Runs, flow: str | None, window: str, since: datetime) -> Summary:
    recorded, truncated = runs.newest(flow, since)
    return Summary(
        flow_name=flow,
        window=window,
        truncated=truncated,
        runs=[_run_tally(each) for each in recorded],
        checks=_check_tallies(recorded),
        **_tally(result.status for each in recorded for _, result in each.results),
    )


def _run_tally(recorded: Recorded) -> RunTally:
    id_, run, results = recorded
    counts = _tally(result.status for _, result in results)
    return RunTally(run_id=id_, flow_name=run.project, started_at=run.started_at, ok=run.ok, **counts)


def _check_tallies(recorded: list[Recorded]) -> list[CheckTally]:
    histories = defaultdict(list)
    for _, run, results in recorded:
        for dataset, result in results:
            histories[run.project, dataset, result.name].append(result)
    tallies = [
        CheckTally(
            flow_name=flow,
            dataset=dataset,
            name=name,
            kind=history[0].kind,
            severity=history[0].severity,
            status=history[0].status,
            message=history[0].message,
            statuses=[result.status for result in history],
            **_tally(result.status for result in history),
        )
        for (flow, dataset, name), history in sorted(histories.items())
    ]
    return sorted(tallies, key=lambda tally: tally.passed / tally.total)


def _tally(statuses: Iterable[Status]) -> dict[str, Any]:
    counts = Counter(statuses)
    total, passed = counts.total(), counts["PASS"]
    rate = passed / total if total else None
    return {
        "total": total,
        "passed": passed,
        "failed": counts["FAIL"],
        "errors": counts["ERROR"],
        "pass_rate": rate,
    }
