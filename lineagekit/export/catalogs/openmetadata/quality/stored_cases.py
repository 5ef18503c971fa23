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
_REVIEWERS_SINCE = (1, 10)
# All that people can set of a case and that a PUT resets if it is left out.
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
    """What the record says of a case. One that we pruned may be restored, unlike one that a person deleted."""

    state: Literal["used", "pruning", "pruned"]
    files: Files

    def entry(self, place: Place) -> Entry:
        return Entry(CASE, place.key, list(self))


def recorded_cases(record: Record) -> dict[Place, CaseClaim]:
    return {Place(*json.loads(key)): CaseClaim(*value) for key, value in record.of(CASE).items()}


def place_of(found: Json) -> Place | None:
    link = _LINK.fullmatch(found["entityLink"])
    return Place(link[1], link[2], found["name"]) if link else None


def fetch_case(server: Server, place: Place) -> Json | None:
    """Even one that is soft-deleted."""
    fields = "testDefinition,owners,tags" + (",reviewers" if server.release >= _REVIEWERS_SINCE else "")
    for fqn in place.fqns:
        found: Json | None = server.get(f"{CASES}/name/{in_path(fqn)}", {"fields": fields, "include": "all"})
        if found:
            return found
    return None


def settings_of(found: Json) -> Json:
    """What a case shows only because its table has it is not its own."""
    settings = {key: found[key] for key in _SETTINGS if found.get(key)}
    for key in settings.keys() & {"owners", "reviewers"}:
        settings[key] = [{"id": r["id"], "type": r["type"]} for r in found[key] if not r.get("inherited")]
    if "tags" in settings:
        settings["tags"] = [label for label in found["tags"] if label.get("labelType") != "Derived"]
    return settings


def create_case(ref: Ref, place: Place, body: Json, server: Server) -> None:
    server.create(ref, CASES, body, lambda: fetch_case(server, place))


def replace_case(place: Place, body: Json, server: Server) -> None:
    """Only a PUT changes the definition, or restores the case."""
    server.send("PUT", CASES, body | settings_of(fetch_case(server, place) or {}))


def set_parameters(case_id: str, place: Place, body: Json, server: Server) -> None:
    """A patch touches nothing else, but a bot without `EditAll` may be allowed only the PUT."""
    operation = {"op": "add", "path": "/parameterValues", "value": body["parameterValues"]}
    try:
        server.patch(f"{CASES}/{case_id}", [operation])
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
