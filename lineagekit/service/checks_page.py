"""What the page of checks shows of each flow."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple
from urllib.parse import urlencode

from lineagekit.service.history import CheckTally, RunTally, Summary
from lineagekit.service.snapshots import Snapshot

BARS = 56


class Bar(NamedTuple):
    """The runs of one slice of the window."""

    position: int
    start: datetime
    runs: int
    passed: int
    total: int
    ok: bool


class Row(NamedTuple):
    dataset: str
    name: str
    kind: str
    severity: str
    link: str | None
    tally: CheckTally | None
    """None for a check that has no result in the window."""


class Flow(NamedTuple):
    name: str
    summary: Summary
    bars: list[Bar]
    rows: list[Row]


def flow_of(name: str, summary: Summary, since: datetime, snapshot: Snapshot) -> Flow:
    return Flow(name, summary, list(_bars(summary.runs, since)), _rows(name, summary, snapshot))


def _bars(runs: list[RunTally], since: datetime) -> Iterator[Bar]:
    step = (datetime.now(UTC) - since) / BARS
    slices = defaultdict(list)
    for run in runs:
        slices[min((run.started_at - since) // step, BARS - 1)].append(run)
    for position, inside in sorted(slices.items()):
        if total := sum(run.total for run in inside):
            passed, ok = sum(run.passed for run in inside), all(run.ok for run in inside)
            yield Bar(position, since + position * step, len(inside), passed, total, ok)


def _rows(flow: str, summary: Summary, snapshot: Snapshot) -> list[Row]:
    """The checks that ran, those failing now first, and then those that are only defined."""
    names = snapshot.joined.names.get(flow, {})
    links = {own: "./#" + urlencode({"dataset": name}) for own, name in names.items()}
    rows = {
        (tally.dataset, tally.name): Row(
            tally.dataset, tally.name, tally.kind, tally.severity, links.get(tally.dataset), tally
        )
        for tally in sorted(summary.checks, key=lambda tally: tally.status == "PASS")
    }
    for dataset in snapshot.documents[flow].datasets if flow in snapshot.documents else ():
        for rule in dataset.rules:
            row = Row(dataset.name, rule.name, rule.kind, rule.severity, links[dataset.name], None)
            rows.setdefault((dataset.name, rule.name), row)
    return list(rows.values())
