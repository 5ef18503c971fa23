"""Runs and outcomes over time. The database sums them, so a window of any length is read whole."""

from collections import defaultdict
from collections.abc import Collection
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Executable, Select, case, func, select, tuple_

from lineagekit.model.quality.results import Extent
from lineagekit.model.quality.states import State, Tone
from lineagekit.service.database import Database
from lineagekit.service.tables import outcomes, tallies

BARS = 56
_TICKS = 20


class RunCounts(NamedTuple):
    run: str
    started_at: datetime
    extent: Extent
    ok: bool
    has_errors: bool
    passed: int
    failed: int
    """With those that are `ERROR`."""
    not_run: int

    @property
    def tone(self) -> Tone:
        if not self.ok:
            return "bad"
        return "warn" if self.failed or self.not_run or not self.passed else "good"

    @property
    def verdict(self) -> str:
        if not self.ok:
            return "failed"
        if self.failed:
            return "passed with warnings"
        if not self.passed:
            return "checked nothing"
        return "passed in part" if self.not_run else "passed"


class Bar(NamedTuple):
    """The runs of one slice of a window."""

    position: int
    start: datetime
    runs: int
    passed: int
    failed: int
    not_run: int
    worst: RunCounts


class Outcome(NamedTuple):
    run: str
    started_at: datetime
    state: State
    tone: Tone


class Record(NamedTuple):
    """How one check did in a window."""

    passed: int
    ran: int
    latest: list[Outcome]
    """Newest first."""


_RUN_COUNTS = tallies.c[RunCounts._fields]
_OUTCOME = outcomes.c[Outcome._fields]
_NEWEST_FIRST = tallies.c.started_at.desc(), tallies.c.run.desc()


class Rates:
    def __init__(self, database: Database) -> None:
        self._database = database

    def projects(self, since: datetime) -> list[str]:
        query = select(tallies.c.project).where(tallies.c.started_at >= since).distinct()
        return [project for (project,) in self._rows(query)]

    def runs(self, project: str, most: int, offset: int = 0) -> list[RunCounts]:
        """Newest first."""
        query = _runs_of(project).order_by(*_NEWEST_FIRST).limit(most).offset(offset)
        return [RunCounts(*row) for row in self._rows(query)]

    def newest(self, project: str, extent: Extent, *, without_errors: bool = False) -> RunCounts | None:
        query = _runs_of(project).where(tallies.c.extent == extent).order_by(*_NEWEST_FIRST)
        return self._first(query.where(~tallies.c.has_errors) if without_errors else query)

    def run(self, project: str, run: str) -> RunCounts | None:
        return self._first(_runs_of(project).where(tallies.c.run == run))

    def around(self, project: str, run: RunCounts) -> tuple[RunCounts | None, RunCounts | None]:
        """The run before it, and the one after."""
        order = tallies.c.started_at, tallies.c.run
        place, own = tuple_(*order), (run.started_at, run.run)
        earlier = _runs_of(project).where(place < own).order_by(*_NEWEST_FIRST)
        return self._first(earlier), self._first(_runs_of(project).where(place > own).order_by(*order))

    def bars(self, project: str, since: datetime) -> list[Bar]:
        """Those slices of the window that have runs, oldest first."""
        step = (datetime.now(UTC) - since) / BARS
        ends = ((tallies.c.started_at < since + (at + 1) * step, at) for at in range(BARS - 1))
        runs = _runs_of(project).where(tallies.c.started_at >= since)
        placed = runs.add_columns(case(*ends, else_=BARS - 1).label("bar")).subquery()
        c = placed.c
        worst_first = c.ok, c.failed.desc(), c.not_run.desc(), c.started_at.desc()
        totals = func.count(), func.sum(c.passed), func.sum(c.failed), func.sum(c.not_run)
        summed = select(
            func.row_number().over(partition_by=c.bar, order_by=worst_first).label("place"),
            c.bar,
            *(total.over(partition_by=c.bar) for total in totals),
            *c[RunCounts._fields],
        ).subquery()
        rows = self._rows(select(summed).where(summed.c.place == 1).order_by(summed.c.bar))
        return [
            Bar(at, since + at * step, count, passed, failed, not_run, RunCounts(*worst))
            for _, at, count, passed, failed, not_run, *worst in rows
        ]

    def records(self, checks: Collection[str], since: datetime) -> dict[str, Record]:
        """By the id of each of `checks` that a run in the window told of."""
        own = outcomes.c.check_id
        inside = own.in_(checks), outcomes.c.started_at >= since
        sums = _count(outcomes.c.state == "passed"), _count(outcomes.c.state != "not run")
        place = func.row_number().over(partition_by=own, order_by=outcomes.c.started_at.desc())
        ranked = select(place.label("place"), own, *_OUTCOME).where(*inside).subquery()
        ticks = select(ranked).where(ranked.c.place <= _TICKS).order_by(ranked.c.place)
        latest = defaultdict(list)
        for _, id_, *outcome in self._rows(ticks):
            latest[id_].append(Outcome(*outcome))
        counts = self._rows(select(own, *sums).where(*inside).group_by(own))
        return {id_: Record(passed, ran, latest[id_]) for id_, passed, ran in counts}

    def history(self, check: str, most: int, offset: int) -> list[Outcome]:
        """Newest first."""
        query = select(*_OUTCOME).where(outcomes.c.check_id == check)
        query = query.order_by(outcomes.c.started_at.desc(), outcomes.c.run.desc())
        return [Outcome(*row) for row in self._rows(query.limit(most).offset(offset))]

    def _first(self, query: Select[Any]) -> RunCounts | None:
        return next((RunCounts(*row) for row in self._rows(query.limit(1))), None)

    def _rows(self, query: Executable) -> list[Any]:
        with self._database.reading() as connection:
            return list(connection.execute(query))


def _runs_of(project: str) -> Select[Any]:
    return select(*_RUN_COUNTS).where(tallies.c.project == project)


def _count(condition: ColumnElement[bool]) -> ColumnElement[int]:
    return func.count().filter(condition)
