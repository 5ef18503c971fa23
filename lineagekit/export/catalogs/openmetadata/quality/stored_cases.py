"""Test cases as the catalog and the record hold them, and the requests that change one."""

import json
import re
from http import HTTPStatus
from typing import Literal, NamedTuple

from lineagekit.export.catalogs.http import RefusedError
from lineagekit.export.catalogs.openmetadata.addresses import in_path, quoted
from lineagekit.export.catalogs.openmetadata.columns import Json
from lineagekit.export.catalogs.openmetadata.quality.blind_spots import Files
from lineagekit.export.catalogs.openmetadata.record import Entry, Record
from lineagekit.export.catalogs.openmetadata.server import Ref, Server

CASES = "/v1/dataQuality/testCases"
CASE = "testCase"

_LINK = re.compile(r"<#E::table::(.+?)(?:::columns::(.+))?>")
# All that people can set of a case, and that a request to make one takes.
_SETTINGS = (
    "displayName",
    "description",
    "owners",
    "reviewers",
    "tags",
    "computePassedFailedRowCount",
    "useDynamicAssertion",
    "dimensionColumns",
    "topDimensions",
)


class Place(NamedTuple):
    """Where a case is: on a table, or on one of its columns."""

    table: str
    column: str | None
    name: str

    @property
    def link(self) -> str:
        column = f"::columns::{self.column}" if self.column else ""
        return f"<#E::table::{self.table}{column}>"

    @property
    def fqns(self) -> list[str]:
        """Not every server quotes a column that holds a dot."""
        columns = dict.fromkeys([self.column, quoted(self.column)]) if self.column else [None]
        return [".".join(filter(None, (self.table, column, self.name))) for column in columns]

    @property
    def key(self) -> str:
        return json.dumps(self)


class CaseClaim(NamedTuple):
    """What the record says of a case. We restore one that we pruned, and none that a person deleted."""

    state: Literal["used", "pruning", "pruned"]
    files: Files = None
    shape: str | None = None
    """That of its rule, until another case succeeds it."""
    texts: dict[str, str] | None = None
    """The marks of those that we gave it."""

    def entry(self, place: Place) -> Entry:
        return Entry(CASE, place.key, list(self))


def recorded_cases(record: Record) -> dict[Place, CaseClaim]:
    return {Place(*json.loads(key)): CaseClaim(*value) for key, value in record.of(CASE).items()}


def place_of(found: Json) -> Place | None:
    link = _LINK.fullmatch(found["entityLink"])
    return Place(link[1], link[2], found["name"]) if link else None


def fetch_case(server: Server, place: Place, fields: str = "testDefinition") -> Json | None:
    """Even one that is soft-deleted."""
    for fqn in place.fqns:
        found: Json | None = server.get(f"{CASES}/name/{in_path(fqn)}", {"fields": fields, "include": "all"})
        if found:
            return found
    return None


def read_settings(server: Server, place: Place) -> Json:
    """The owners and reviewers that a case inherits are not its own."""
    found = fetch_case(server, place, "*") or {}
    settings = {key: found[key] for key in _SETTINGS if found.get(key)}
    for key in settings.keys() & {"owners", "reviewers"}:
        settings[key] = [{"id": r["id"], "type": r["type"]} for r in found[key] if not r.get("inherited")]
    return settings


def create_case(server: Server, ref: Ref, place: Place, body: Json) -> None:
    server.create(ref, CASES, body, lambda: fetch_case(server, place))


def replace_case(place: Place, body: Json, server: Server) -> None:
    """Only a PUT changes the definition, or restores the case. It resets all that it leaves out, but tags."""
    settings = read_settings(server, place)
    settings.pop("tags", None)
    server.send("PUT", CASES, body | settings)


def set_fields(case_id: str, fields: Json, server: Server) -> None:
    server.set_fields(f"{CASES}/{case_id}", fields)


def set_parameters(case_id: str, place: Place, body: Json, server: Server) -> None:
    """A patch touches nothing else, but a bot without `EditAll` may be allowed only the PUT."""
    try:
        set_fields(case_id, {"parameterValues": body["parameterValues"]}, server)
    except RefusedError as error:
        if error.status != HTTPStatus.FORBIDDEN:
            raise
        replace_case(place, body, server)


def delete_case(case_id: str, server: Server) -> None:
    """Softly, so that its results and settings are there if the rule comes back."""
    try:
        server.send("DELETE", f"{CASES}/{case_id}?recursive=true")
    except RefusedError as error:
        # A retry finds nothing if only the first answer was lost.
        if error.status != HTTPStatus.NOT_FOUND:
            raise
