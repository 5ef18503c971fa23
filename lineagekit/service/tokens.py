"""Bearer tokens and browser sessions. Only their hashes are stored."""

import re
import secrets
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from typing import Literal, get_args

from sqlalchemy import Connection, Executable, bindparam, delete, insert, select, update

from lineagekit.model.diagnostics import did_you_mean
from lineagekit.model.errors import LineageError
from lineagekit.service import limits
from lineagekit.service.database import Database
from lineagekit.service.tables import sessions, state, tokens

Scope = Literal["lineage.read", "lineage.write", "runs.read", "runs.write"]
SCOPES: tuple[Scope, ...] = get_args(Scope)
SESSION_LIFE = timedelta(hours=12)


@dataclass(frozen=True, slots=True)
class Token:
    id: str
    name: str
    scopes: list[str]
    project: str | None
    created_at: datetime
    revoked: bool


@dataclass(frozen=True, slots=True)
class Caller:
    """Who sent a request."""

    token: str
    name: str
    scopes: list[str]
    project: str | None
    """The one project that it may see or change; None for all."""
    revision: int
    """How far the documents had got when it arrived. It is read with the token, to save a query."""

    def may_see(self, project: str) -> bool:
        return self.project in (None, project)


_CALLER = select(
    tokens.c.id, tokens.c.name, tokens.c.scopes, tokens.c.project, select(state.c.revision).scalar_subquery()
).where(~tokens.c.revoked)
_BY_TOKEN = _CALLER.where(tokens.c.digest == bindparam("digest"))
_BY_SESSION = _CALLER.join(sessions).where(
    sessions.c.digest == bindparam("digest"), sessions.c.expires_at > bindparam("now")
)


class Tokens:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(self, name: str, scopes: Collection[str], project: str | None = None) -> str:
        """Returns the token, which cannot be read again."""
        for scope in scopes:
            if scope not in SCOPES:
                hint = did_you_mean(scope, SCOPES)
                raise LineageError(f"`{scope}` is not a scope.{hint} The scopes are {', '.join(SCOPES)}.")
        if not (name.strip() and name.isprintable()):
            raise LineageError(
                "A token's name must be one line of text. Say what it is for, such as shop-ci."
            )
        if project is not None and not re.fullmatch(limits.PROJECT_PATTERN, project):
            raise LineageError("A project's name cannot be empty or hold `/`. Give its `name`.")
        with self._database.writing() as connection:
            return _add(connection, name, scopes, project)

    def create_first(self) -> str | None:
        """A token with every scope, unless one was ever made."""
        with self._database.writing() as connection:
            if connection.scalar(select(tokens.c.id).limit(1)):
                return None
            return _add(connection, "first", SCOPES, None)

    def all(self) -> list[Token]:
        with self._database.reading() as connection:
            rows = connection.execute(select(tokens).order_by(tokens.c.created_at, tokens.c.id))
            return [Token(r.id, r.name, r.scopes.split(), r.project, r.created_at, r.revoked) for r in rows]

    def revoke(self, wanted: str) -> Token:
        """Revoke the token with this id, or the only one in use that has this name."""
        known = self.all()
        found = [token for token in known if token.id == wanted]
        found = found or [token for token in known if token.name == wanted and not token.revoked]
        if len(found) != 1:
            # What was given is not repeated: it may be the token itself.
            cause = "Several tokens have that name" if found else "No token in use has that id or name"
            raise LineageError(f"{cause}. Give an id that `lineagekit token list` shows.")
        with self._database.writing() as connection:
            connection.execute(update(tokens).where(tokens.c.id == found[0].id).values(revoked=True))
        return found[0]

    def bearer_of(self, token: str) -> Caller | None:
        return self._caller(_BY_TOKEN, digest=_digest(token))

    def holder_of(self, session: str) -> Caller | None:
        return self._caller(_BY_SESSION, digest=_digest(session), now=datetime.now(UTC))

    def revoked_behind(self, secret: str) -> str | None:
        """The name of the revoked token that `secret` is, or is a session of."""
        digest = _digest(secret)
        of_session = select(sessions.c.token).where(sessions.c.digest == digest)
        is_meant = (tokens.c.digest == digest) | tokens.c.id.in_(of_session)
        with self._database.reading() as connection:
            name: str | None = connection.scalar(select(tokens.c.name).where(tokens.c.revoked, is_meant))
        return name

    def open_session(self, caller: Caller) -> str:
        session, now = secrets.token_urlsafe(32), datetime.now(UTC)
        with self._database.writing() as connection:
            connection.execute(delete(sessions).where(sessions.c.expires_at < now))
            row = {"digest": _digest(session), "token": caller.token, "expires_at": now + SESSION_LIFE}
            connection.execute(insert(sessions), row)
        return session

    def close_session(self, session: str) -> None:
        with self._database.writing() as connection:
            connection.execute(delete(sessions).where(sessions.c.digest == _digest(session)))

    def _caller(self, query: Executable, **values: object) -> Caller | None:
        with self._database.reading() as connection:
            row = connection.execute(query, values).first()
        return Caller(row[0], row[1], row[2].split(), row[3], row[4]) if row else None


def _add(connection: Connection, name: str, scopes: Collection[str], project: str | None) -> str:
    id_ = secrets.token_hex(6)
    token = f"lk_{id_}_{secrets.token_urlsafe(32)}"
    connection.execute(
        insert(tokens).values(
            id=id_,
            digest=_digest(token),
            name=name,
            scopes=" ".join(scope for scope in SCOPES if scope in scopes),
            project=project,
            created_at=datetime.now(UTC),
            revoked=False,
        )
    )
    return token


def _digest(secret: str) -> str:
    """A secret is 256 random bits, so a slow or salted hash would add nothing."""
    return sha256(secret.encode()).hexdigest()
