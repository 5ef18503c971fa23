"""Each project's versions. A version is one row, so it is stored whole or not at all."""

import zlib
from collections.abc import Collection, Iterator
from datetime import UTC, datetime
from hashlib import sha256
from typing import NamedTuple

from pydantic import BaseModel
from sqlalchemy import Connection, case, delete, func, insert, null, select, update

from lineagekit.analysis.carry_over import Causes, keep_known, may_lose
from lineagekit.model.document import LineageDocument, json_pieces, parse_document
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
    kept: Causes
    """The datasets that were carried over from the version before."""


class Head(NamedTuple):
    """A project's current version. `text` is left out where the caller has it already."""

    project: str
    digest: str
    text: bytes | None


class Documents:
    def __init__(self, database: Database) -> None:
        self._database = database

    def store(self, project: str, document: LineageDocument) -> Stored:
        """Make `document` the project's current version. One that it had before keeps its number.

        What it could not read stays as the current version has it.
        """
        (digest, packed), is_partial = _packed(document), may_lose(document)
        own = versions.c.project == project
        kept: Causes = {}
        with self._database.writing() as connection:
            # Inside the transaction, so that no other push comes between.
            if is_partial and (current := _text(connection, project, None)):
                document, kept = keep_known(parse_document(current, project), document)
                digest, packed = _packed(document) if kept else (digest, packed)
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
        return Stored(Version(**stored._mapping), not known, revision, kept)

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
        with self._database.reading() as connection:
            return _text(connection, project, version)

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


def _packed(document: LineageDocument) -> tuple[str, bytes]:
    """Its digest, and its compressed text."""
    text = "".join(json_pieces(document)).encode()
    return sha256(text).hexdigest(), zlib.compress(text, 3)


def _text(connection: Connection, project: str, version: int | None) -> bytes | None:
    wanted = versions.c.version == (projects.c.version if version is None else version)
    query = select(versions.c.document).join(projects).where(versions.c.project == project, wanted)
    packed = connection.scalar(query)
    return zlib.decompress(packed) if packed else None


def _make_current(connection: Connection, project: str, version: int, now: datetime) -> None:
    own = projects.c.name == project
    current = connection.scalar(select(projects.c.version).where(own))
    if current != version:
        change = update(projects).where(own) if current else insert(projects).values(name=project)
        connection.execute(change.values(version=version, pushed_at=now))
        connection.execute(update(state).values(revision=state.c.revision + 1))
