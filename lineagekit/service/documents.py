"""Each project's versions. A version is one row, so it is stored whole or not at all."""

import zlib
from collections.abc import Collection, Iterator
from datetime import UTC, datetime
from hashlib import sha256
from typing import NamedTuple

from pydantic import BaseModel
from sqlalchemy import Connection, case, delete, func, insert, null, select, update

from lineagekit.model.document import LineageDocument, json_pieces
from lineagekit.service.database import Database
from lineagekit.service.tables import projects, state, versions

_CURRENT = projects.join(
    versions, (versions.c.project == projects.c.name) & (versions.c.version == projects.c.version)
)
_VERSIONS = select(
    *versions.c["project", "version", "digest", "pushed_at", "datasets"],
    (versions.c.version == projects.c.version).label("current"),
).join(projects)


class Version(BaseModel):
    project: str
    version: int
    digest: str
    """The SHA-256 of the document as it is fetched."""
    pushed_at: datetime
    datasets: int
    current: bool


class Stored(NamedTuple):
    version: Version
    created: bool
    revision: int


class Head(NamedTuple):
    """A project's current version. `text` is left out where the caller has it already."""

    project: str
    digest: str
    text: bytes | None


class Documents:
    def __init__(self, database: Database) -> None:
        self._database = database

    def store(self, project: str, document: LineageDocument) -> Stored:
        """Make `document` the project's current version. One that it had before keeps its number."""
        text = "".join(json_pieces(document)).encode()
        digest, packed = sha256(text).hexdigest(), zlib.compress(text, 3)
        own = versions.c.project == project
        with self._database.writing() as connection:
            now = datetime.now(UTC)
            known = connection.scalar(select(versions.c.version).where(own, versions.c.digest == digest))
            number = known or (connection.scalar(select(func.max(versions.c.version)).where(own)) or 0) + 1
            _make_current(connection, project, number, now)
            if not known:
                row = {"digest": digest, "pushed_at": now, "datasets": len(document.datasets)}
                connection.execute(
                    insert(versions).values(project=project, version=number, document=packed, **row)
                )
            stored = connection.execute(_VERSIONS.where(own, versions.c.version == number)).one()
            revision = connection.execute(select(state.c.revision)).scalar_one()
        return Stored(Version(**stored._mapping), not known, revision)

    def delete(self, project: str) -> bool:
        with self._database.writing() as connection:
            connection.execute(delete(versions).where(versions.c.project == project))
            connection.execute(update(state).values(revision=state.c.revision + 1))
            return bool(connection.execute(delete(projects).where(projects.c.name == project)).rowcount)

    def current_versions(self, only: str | None) -> list[Version]:
        query = _VERSIONS.where(versions.c.version == projects.c.version)
        with self._database.reading() as connection:
            rows = connection.execute(query.where(projects.c.name == only) if only else query)
            # Sorted here, since each database has its own order of text.
            return sorted((Version(**row._mapping) for row in rows), key=lambda version: version.project)

    def versions_of(self, project: str) -> list[Version]:
        query = _VERSIONS.where(versions.c.project == project).order_by(versions.c.version.desc())
        with self._database.reading() as connection:
            return [Version(**row._mapping) for row in connection.execute(query)]

    def text(self, project: str, version: int | None) -> bytes | None:
        """The `lineage.json` of a version, by default of the current one."""
        wanted = versions.c.version == (projects.c.version if version is None else version)
        query = select(versions.c.document).join(projects).where(versions.c.project == project, wanted)
        with self._database.reading() as connection:
            packed = connection.scalar(query)
        return zlib.decompress(packed) if packed else None

    def revision(self) -> int:
        with self._database.reading() as connection:
            return int(connection.execute(select(state.c.revision)).scalar_one())

    def heads(self, known: Collection[str]) -> Iterator[Head]:
        """The current versions at one moment, the latest pushed first. `known` holds digests."""
        packed = case((versions.c.digest.in_(known), null()), else_=versions.c.document)
        query = select(projects.c.name, versions.c.digest, packed).select_from(_CURRENT)
        with self._database.reading() as connection:
            rows = connection.execute(query.order_by(projects.c.pushed_at.desc())).all()
        return (Head(name, digest, text and zlib.decompress(text)) for name, digest, text in rows)


def _make_current(connection: Connection, project: str, version: int, now: datetime) -> None:
    own = projects.c.name == project
    current = connection.scalar(select(projects.c.version).where(own))
    if current != version:
        change = update(projects).where(own) if current else insert(projects).values(name=project)
        connection.execute(change.values(version=version, pushed_at=now))
        connection.execute(update(state).values(revision=state.c.revision + 1))
