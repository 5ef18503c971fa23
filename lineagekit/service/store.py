"""All that the routes read and write."""

from collections.abc import Iterable
from typing import Annotated

from fastapi import Depends, Request

from lineagekit.model.document import LineageDocument
from lineagekit.model.quality.states import TONES
from lineagekit.service.database import Database
from lineagekit.service.documents import Documents, Stored
from lineagekit.service.dropped import Dropped
from lineagekit.service.quality.health import Health, defined_checks, health_of
from lineagekit.service.quality.ledger import Ledger
from lineagekit.service.quality.rates import Rates
from lineagekit.service.quality.runs import Runs
from lineagekit.service.snapshots import Snapshot, Snapshots
from lineagekit.service.tokens import Caller, Tokens


class Store:
    def __init__(self, database: Database) -> None:
        self.tokens = Tokens(database)
        self.documents = Documents(database)
        self.dropped = Dropped(database)
        self.runs = Runs(database)
        self.rates = Rates(database)
        self.ledger = Ledger(database)
        self.snapshots = Snapshots(self.documents)
        self.runs.catch_up()

    def seen_by(self, caller: Caller) -> Snapshot:
        return self.snapshots.at(caller.revision, caller.project)

    def push(self, caller: Caller, project: str, document: LineageDocument) -> Stored:
        """What the document takes away is noted first. That has no effect until it is the current one."""
        if before := self.snapshots.current(project):
            self.ledger.retire(
                project, defined_checks(project, before).keys() - defined_checks(project, document)
            )
            if lost := _written(before) - _written(document):
                self.dropped.note(self.snapshots.at(caller.revision).joined, project, lost)
        return self.documents.store(project, document)

    def health(self, project: str, snapshot: Snapshot) -> Health:
        return health_of(project, snapshot.checks(project), self.runs, self.rates, self.ledger)

    def healths(self, caller: Caller, snapshot: Snapshot, also: Iterable[str] = ()) -> list[Health]:
        """Of each project that has a version or a recorded check, or is in `also`, the gravest first."""
        names = filter(caller.may_see, sorted({*snapshot.documents, *self.ledger.projects(), *also}))
        healths = (self.health(name, snapshot) for name in names)
        return sorted(healths, key=lambda health: TONES.index(health.tone))


def _written(document: LineageDocument) -> set[str]:
    return {dataset.name for dataset in document.datasets if not dataset.is_source}


async def store_of(request: Request) -> Store:
    store: Store = request.app.state.store
    return store


TheStore = Annotated[Store, Depends(store_of)]
