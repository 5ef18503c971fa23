"""Exposures as dashboards, with an edge from each dataset that they read."""

import re
from collections.abc import Iterator
from functools import partial

from lineagekit.export.catalogs.http import NOT_ALLOWED, RefusedError
from lineagekit.export.catalogs.openmetadata.addresses import Address, address
from lineagekit.export.catalogs.openmetadata.bodies import creation_body
from lineagekit.export.catalogs.openmetadata.columns import Json
from lineagekit.export.catalogs.openmetadata.directory import Entity
from lineagekit.export.catalogs.openmetadata.draft import Draft, Placed
from lineagekit.export.catalogs.openmetadata.lineage.claims import Ends
from lineagekit.export.catalogs.openmetadata.lineage.edges import Edge
from lineagekit.export.catalogs.openmetadata.lineage.gaps import Gaps
from lineagekit.export.catalogs.openmetadata.plan import Change
from lineagekit.export.catalogs.openmetadata.server import Ref, Server
from lineagekit.model.datasets import Exposure
from lineagekit.model.document import LineageDocument
from lineagekit.model.names import split_name

EXPOSURE_DETAILS: Json = {"source": "PipelineLineage", "columnsLineage": []}
_WEB_ADDRESS = re.compile(r"https?://\S+")


def shown_exposures(document: LineageDocument) -> list[Exposure]:
    """Those that name their columns are metrics, which are no dashboards."""
    return [exposure for exposure in document.exposures if exposure.columns is None]


def dashboard_address(exposure: Exposure, document: LineageDocument) -> Address:
    return address("dashboard", f"{document.project.name}_exposures", exposure.name)


def dashboard_body(place: Address, exposure: Exposure) -> Json:
    link = {"sourceUrl": exposure.url} if _WEB_ADDRESS.fullmatch(exposure.url or "") else {}
    return creation_body(place) | link


def plan_dashboards(draft: Draft, document: LineageDocument) -> list[tuple[Exposure, Entity]]:
    """An exposure is the dashboard that has its URL, which a connector may have made, or else a new one."""
    exposures = shown_exposures(document)
    try:
        listed = list(draft.server.listing("/v1/dashboards", {"fields": "owners"})) if exposures else []
    except RefusedError as error:
        if error.status not in NOT_ALLOWED:
            raise
        draft.notes.append(f"Exposures are skipped, as dashboards cannot be listed: {error}")
        return []
    by_name = {found["fullyQualifiedName"]: found for found in listed}
    by_url: dict[str, list[Json]] = {}
    for found in listed:
        by_url.setdefault((found.get("sourceUrl") or "").rstrip("/"), []).append(found)
    placed = []
    for exposure in exposures:
        own = dashboard_address(exposure, document)
        alike = by_url.get(exposure.url.rstrip("/"), []) if exposure.url else []
        service = own.parts[0]
        others = [found for found in alike if found["service"]["name"] != service]
        chosen = others[0] if len(others) == 1 else by_name.get(own.fqn)
        placed.append((exposure, Entity(_address_of(chosen), chosen) if chosen else Entity(own)))
        if chosen and chosen["service"]["name"] == service:
            _plan_link(draft, own, chosen, dashboard_body(own, exposure).get("sourceUrl"))
    _create_absent(draft, placed)
    return [(exposure, entity) for exposure, entity in placed if entity.usable]


def _address_of(dashboard: Json) -> Address:
    return Address("dashboard", tuple(part.text for part in split_name(dashboard["fullyQualifiedName"])))


def _plan_link(draft: Draft, place: Address, stored: Json, link: str | None) -> None:
    if link and link != stored.get("sourceUrl"):
        write = partial(_set_link, f"{place.collection}/{stored['id']}", link)
        draft.changes.append(Change("update", "dashboard", place.fqn, "changes sourceUrl", write))


def _set_link(path: str, link: str, server: Server) -> None:
    server.patch(path, [{"op": "add", "path": "/sourceUrl", "value": link}])


def _create_absent(draft: Draft, placed: list[tuple[Exposure, Entity]]) -> None:
    absent = {entity.address: (exposure, entity) for exposure, entity in placed if not entity.found}
    draft.ensure(place.parent for place in absent if place.parent)
    draft.directory.look_up(absent)
    for place, (exposure, entity) in absent.items():
        if obstacle := draft.directory[place].obstacle:
            draft.notes.append(f"The exposure `{exposure.name}` is skipped: {obstacle}")
            continue
        entity.planned = True
        draft.changes.append(Change("create", "dashboard", place.fqn, "", partial(_create, place, exposure)))


def _create(place: Address, exposure: Exposure, server: Server) -> None:
    ref = Ref(place.type, place.fqn, None)
    server.create(ref, place.collection, dashboard_body(place, exposure), lambda: server.get(place.path))


def dashboard_edges(dashboards: list[tuple[Exposure, Entity]], placed: Placed, gaps: Gaps) -> Iterator[Edge]:
    entities = {dataset.name: entity for dataset, entity in placed if entity.usable}
    pairs = ((entities.get(name), dashboard) for exposure, dashboard in dashboards for name in exposure.reads)
    for ends in dict.fromkeys(Ends(source.ref, dashboard.ref) for source, dashboard in pairs if source):
        yield Edge(ends, dict(EXPOSURE_DETAILS), gaps)
