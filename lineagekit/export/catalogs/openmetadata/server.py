"""The calls to an OpenMetadata server that every part of a push shares."""

import re
from collections.abc import Callable, Iterator, Mapping
from http import HTTPStatus
from typing import Any, NamedTuple, Protocol

from lineagekit.export.catalogs.http import RefusedError
from lineagekit.export.catalogs.openmetadata.columns import Json
from lineagekit.export.catalogs.parallel import Workers
from lineagekit.model.errors import LineageError

_PAGE = 1000
_OLDEST_RELEASE = (1, 7)


class Transport(Protocol):
    """`HttpClient`, or the SDK's client made to look like it."""

    def get(self, path: str, params: Mapping[str, str | int] | None = None) -> Any: ...

    def send(
        self,
        method: str,
        path: str,
        body: object = None,
        *,
        content_type: str = "application/json",
        took_effect: Callable[[], object] | None = None,
    ) -> Any: ...


class NotAppliedError(LineageError):
    """One change did not take effect; the others go on."""


class Ref(NamedTuple):
    """An entity as a plan knows it: with no id if the plan creates it."""

    type: str
    fqn: str
    id: str | None


class Server:
    def __init__(self, transport: Transport, version: str, workers: Workers) -> None:
        self.get, self.send, self.each = transport.get, transport.send, workers.each
        self.version = version
        self.release = tuple(map(int, re.findall(r"\d+", version)[:2]))
        if self.release < _OLDEST_RELEASE:
            raise LineageError(
                f"The server runs OpenMetadata {version}, and lineagekit needs 1.7 or later. Upgrade it."
            )
        self._created: dict[tuple[str, str], str] = {}

    def listing(self, path: str, params: Mapping[str, str]) -> Iterator[Json]:
        after: dict[str, str] = {}
        while page := self.get(path, {**params, "limit": _PAGE, **after}):
            yield from page["data"]
            cursor = page.get("paging", {}).get("after")
            if not cursor or cursor == after.get("after"):
                return
            after = {"after": cursor}

    def create(self, ref: Ref, collection: str, body: Json, look_up: Callable[[], Json | None]) -> Json:
        """POST an entity. A PUT would replace one that somebody made meanwhile; this finds it instead."""
        try:
            made: Json = self.send("POST", collection, body)
        except RefusedError as error:
            found = look_up() if error.status in (HTTPStatus.CONFLICT, HTTPStatus.BAD_REQUEST) else None
            if not found:
                raise
            made = found
        self._created[ref.type, ref.fqn] = made["id"]
        return made

    def patch(
        self, path: str, operations: list[Json], took_effect: Callable[[], object] | None = None
    ) -> Any:
        return self.send(
            "PATCH", path, operations, content_type="application/json-patch+json", took_effect=took_effect
        )

    def set_fields(self, path: str, fields: Json) -> Any:
        return self.patch(path, [{"op": "add", "path": f"/{key}", "value": fields[key]} for key in fields])

    def id_of(self, ref: Ref) -> str:
        if found := ref.id or self._created.get((ref.type, ref.fqn)):
            return found
        raise NotAppliedError(f"It needs the {ref.type} {ref.fqn}, which was not created.")

    def reference(self, ref: Ref) -> Json:
        return {"id": self.id_of(ref), "type": ref.type}
