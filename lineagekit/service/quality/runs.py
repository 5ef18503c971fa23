"""Recorded runs of checks."""

import zlib
from datetime import UTC, datetime
from hashlib import sha256
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from sqlalchemy import insert, select

from lineagekit.model.quality.results import CheckResult, CheckRun
from lineagekit.service import limits
from lineagekit.service.database import Database
from lineagekit.service.quality.entering import enter
from lineagekit.service.tables import runs, tallies

_RESULTS_IN_A_TRANSACTION = 20_000


class Recorded(NamedTuple):
    id: str
    run: CheckRun
    results: list[tuple[str, CheckResult]]
    """Each with its dataset; only as many as were read."""


class Runs:
    def __init__(self, database: Database) -> None:
        self._database = database

    def store(self, run: CheckRun) -> tuple[str, bool]:
        """The run's id, and whether it is new. The id is a hash, so a retried request adds nothing."""
        text = run.model_dump_json(exclude=None if run.extent else {"extent"}).encode()
        id_ = sha256(text).hexdigest()[:24]
        row = {"project": run.project, "started_at": run.started_at, "checks": len(_results(run))}
        with self._database.writing() as connection:
            is_new = not connection.scalar(select(runs.c.id).where(runs.c.id == id_))
            if is_new:
                connection.execute(insert(runs).values(id=id_, run=zlib.compress(text), **row))
                enter(connection, run.project, {id_: run})
        return id_, is_new

    def catch_up(self) -> None:
        """Enter the runs that an earlier release stored. One dated in the future waits for its time."""
        query = select(runs.c.id, runs.c.project, runs.c.checks).outerjoin(tallies)
        query = query.where(tallies.c.run.is_(None), runs.c.started_at <= datetime.now(UTC))
        with self._database.reading() as connection:
            waiting = connection.execute(query.order_by(runs.c.project)).all()
        for project, own in groupby(waiting, attrgetter("project")):
            ids, size = [], 0
            for id_, _, checks in own:
                ids.append(id_)
                if (size := size + checks + 1) > _RESULTS_IN_A_TRANSACTION:
                    self._enter_stored(project, ids)
                    ids, size = [], 0
            self._enter_stored(project, ids)

    def _enter_stored(self, project: str, ids: list[str]) -> None:
        # Another instance may have entered some of them meanwhile.
        query = select(runs.c.id, runs.c.run).outerjoin(tallies).where(tallies.c.run.is_(None))
        with self._database.writing() as connection:
            rows = connection.execute(query.where(runs.c.id.in_(ids))).all()
            enter(connection, project, {id_: _unpacked(id_, packed).run for id_, packed in rows})

    def find(self, id_: str) -> Recorded | None:
        if not (id_.isascii() and id_.isalnum()):
            return None
        with self._database.reading() as connection:
            packed = connection.scalar(select(runs.c.run).where(runs.c.id == id_))
        return _unpacked(id_, packed) if packed else None

    def newest(self, project: str | None, since: datetime) -> tuple[list[Recorded], bool]:
        """Runs, newest first, up to the limit of recorded checks; and whether any were left unread."""
        query = select(runs.c.id, runs.c.checks).where(runs.c.started_at >= since)
        query = query.where(runs.c.project == project) if project else query
        query = query.order_by(runs.c.started_at.desc(), runs.c.id).limit(limits.RECORDED_CHECKS + 1)
        room, shares, truncated = limits.RECORDED_CHECKS, {}, False
        with self._database.reading() as connection:
            for id_, checks in connection.execute(query).all():
                # A run with no result takes a place too, or any number of them could be read.
                if room > 0:
                    shares[id_] = min(room, checks)
                room -= max(checks, 1)
                truncated = room < 0
            rows = connection.execute(select(runs.c.id, runs.c.run).where(runs.c.id.in_(list(shares))))
            packed = {row.id: row.run for row in rows}
        return [_unpacked(id_, packed[id_], share) for id_, share in shares.items()], truncated


def _unpacked(id_: str, packed: bytes, most: int | None = None) -> Recorded:
    run = CheckRun.model_validate_json(zlib.decompress(packed))
    return Recorded(id_, run, _results(run)[:most])


def _results(run: CheckRun) -> list[tuple[str, CheckResult]]:
    return [(dataset.dataset, result) for dataset in run.datasets for result in dataset.results]
