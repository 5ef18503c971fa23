"""All that the routes read and write."""

from typing import Annotated

from fastapi import Depends, Request

from lineagekit.service.database import Database
from lineagekit.service.documents import Documents
from lineagekit.service.runs import Runs
from lineagekit.service.snapshots import Snapshot, Snapshots
from lineagekit.service.tokens import Caller, Tokens


class Store:
    def __init__(self, database: Database) -> None:
        self.tokens = Tokens(database)
        self.documents = Documents(database)
        self.runs = Runs(database)
        self.snapshots = Snapshots(self.documents)

    def seen_by(self, caller: Caller) -> Snapshot:
        return self.snapshots.at(caller.revision, caller.project)


async def store_of(request: Request) -> Store:
    store: Store = request.app.state.store
    return store


TheStore = Annotated[Store, Depends(store_of)]
