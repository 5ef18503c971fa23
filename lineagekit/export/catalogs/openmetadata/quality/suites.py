"""Before 1.8 a test case names its table's suite, which has to be made first."""

from functools import partial

from lineagekit.export.catalogs.openmetadata.addresses import entity_name, in_path
from lineagekit.export.catalogs.openmetadata.columns import Json
from lineagekit.export.catalogs.openmetadata.directory import Entity
from lineagekit.export.catalogs.openmetadata.draft import Draft
from lineagekit.export.catalogs.openmetadata.plan import Change
from lineagekit.export.catalogs.openmetadata.server import Ref, Server

SUITES_MADE_FOR_US_SINCE = (1, 8)

_SUITES = "/v1/dataQuality/testSuites"


def suite_fqn(table: Entity) -> str:
    return f"{table.address.fqn}.testSuite"


def plan_suites(draft: Draft, tables: list[Entity]) -> None:
    server = draft.server
    found = server.each(lambda table: table.found and _fetch(server, suite_fqn(table)), tables)
    for table in (table for table, suite in zip(tables, found, strict=True) if not suite):
        fqn = suite_fqn(table)
        body = {"name": entity_name(fqn), "basicEntityReference": table.address.fqn}
        draft.changes.append(Change("create", "testSuite", fqn, "", partial(_create, fqn, body)))


def _fetch(server: Server, fqn: str) -> Json | None:
    found: Json | None = server.get(f"{_SUITES}/name/{in_path(fqn)}")
    return found


def _create(fqn: str, body: Json, server: Server) -> None:
    server.create(Ref("testSuite", fqn, None), f"{_SUITES}/basic", body, lambda: _fetch(server, fqn))
