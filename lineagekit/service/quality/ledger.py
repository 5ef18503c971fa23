"""The newest that runs have said of each check. The order in which they arrive makes no difference."""

import json
from collections.abc import Collection, Iterable, Iterator
from datetime import UTC, datetime
from hashlib import sha256
from itertools import islice
from typing import NamedTuple

from pydantic import BaseModel
from sqlalchemy import Connection, delete, insert, select, update

from lineagekit.model.quality.results import CheckResult, Extent
from lineagekit.model.quality.states import CheckState
from lineagekit.service.database import Database
from lineagekit.service.tables import checks, state

_IDS_IN_A_STATEMENT = 5000


class Mention(NamedTuple):
    """The run that told of a check."""

    at: datetime
    run: str


class Entry(BaseModel):
    dataset: str
    name: str
    result: CheckResult | None = None
    result_in: Mention | None = None
    reason: str | None = None
    reason_in: Mention | None = None
    is_the_projects: bool = False
    """`lineagekit check` has told of it, so a run of the whole project would too."""
    retired_at: datetime | None = None
    """When its project stopped defining it, or was told to forget it."""

    def is_older_than(self, moment: datetime | None) -> bool:
        mentions = filter(None, (self.result_in, self.reason_in))
        return moment is not None and all(mention.at < moment for mention in mentions)

    def note(self, check: CheckState, mention: Mention, extent: Extent) -> None:
        self.is_the_projects |= extent != "table"
        if check.result is None:
            if self.reason_in is None or mention.at >= self.reason_in.at:
                self.reason, self.reason_in = check.reason, mention
        elif self.result_in is None or mention.at >= self.result_in.at:
            self.result, self.result_in = check.result, mention


def id_of(*names: str) -> str:
    """Users' names may be longer than an index allows, or hold a NUL, which Postgres refuses in text."""
    return sha256(json.dumps(names).encode()).hexdigest()[:24]


class Ledger:
    def __init__(self, database: Database) -> None:
        self._database = database

    def entries(self, project: str) -> dict[str, Entry]:
        """By the id of the check."""
        query = select(checks.c.id, checks.c.entry).where(checks.c.project == project)
        with self._database.reading() as connection:
            return {id_: Entry.model_validate_json(text) for id_, text in connection.execute(query)}

    def projects(self) -> list[str]:
        with self._database.reading() as connection:
            return list(connection.scalars(select(checks.c.project).distinct()))

    def marks(self) -> int:
        """It grows with each change to an entry, and with each run."""
        with self._database.reading() as connection:
            return int(connection.execute(select(state.c.marks)).scalar_one())

    def retire(self, project: str, ids: Collection[str]) -> None:
        """Each is then listed only while the project defines it, or once a later run tells of it."""
        if ids:
            with self._database.writing() as connection:
                entries = read_entries(connection, ids)
                for entry in entries.values():
                    entry.retired_at = datetime.now(UTC)
                write_entries(connection, project, entries)


def read_entries(connection: Connection, ids: Iterable[str]) -> dict[str, Entry]:
    return {
        id_: Entry.model_validate_json(text)
        for some in _in_batches(ids)
        for id_, text in connection.execute(select(checks.c.id, checks.c.entry).where(checks.c.id.in_(some)))
    }


def write_entries(connection: Connection, project: str, entries: dict[str, Entry]) -> None:
    for some in _in_batches(entries):
        connection.execute(delete(checks).where(checks.c.id.in_(some)))
        connection.execute(
            insert(checks),
            [
                {"id": id_, "project": project, "entry": entries[id_].model_dump_json().encode()}
                for id_ in some
            ],
        )
    connection.execute(update(state).values(marks=state.c.marks + 1))


def _in_batches(ids: Iterable[str]) -> Iterator[list[str]]:
    rest = iter(ids)
    while some := list(islice(rest, _IDS_IN_A_STATEMENT)):
        yield some
