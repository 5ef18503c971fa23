"""Which project a table follows. Several may name it, and one that only reads it may have an old schema."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from lineagekit.export.catalogs.openmetadata.addresses import OUR_NAME
from lineagekit.export.catalogs.openmetadata.directory import Entity
from lineagekit.export.catalogs.openmetadata.draft import Draft
from lineagekit.export.catalogs.openmetadata.lineage import claims
from lineagekit.export.catalogs.openmetadata.lineage.requests import read_graph
from lineagekit.export.catalogs.openmetadata.record import Entry

_KIND = "role"

Role = Literal["writer", "maker", "reader"]
"""A maker created the table from the schema of a source."""


class Standing(NamedTuple):
    """What the record says of a project's part in a table that lineagekit created."""

    role: Role
    code: str = ""
    """The mark of the SQL that wrote it when its columns were last known."""

    def entry(self, entity: Entity) -> Entry:
        return Entry(_KIND, entity.address.key, list(self))


def recorded_standing(draft: Draft, entity: Entity) -> Standing | None:
    stored = draft.record.of(_KIND).get(entity.address.key)
    return Standing(*stored) if stored else None


def predates_record(draft: Draft) -> bool:
    """Whether the project was pushed only by release 0.1, or from `openmetadata.json`."""
    return bool(draft.pipeline.found) and not (draft.record.of(_KIND) or draft.record.of(claims.KIND))


def role_in_source(draft: Draft, entity: Entity, *, would_change: bool) -> Role:
    if entity.planned:
        return "maker"
    if predates_record(draft):
        return "reader" if _has_other_projects(draft, entity, "upstreamEdges", "downstreamEdges") else "maker"
    standing = recorded_standing(draft, entity)
    if standing is None or standing.role != "maker":
        return "reader"
    return "reader" if would_change and _has_other_projects(draft, entity, "upstreamEdges") else "maker"


def _has_other_projects(draft: Draft, entity: Entity, *sides: str) -> bool:
    graph = read_graph(draft.server, entity.ref, downstream=1)
    details: Iterable[dict[str, dict[str, str]]] = (
        edge.get("lineageDetails") or {} for side in sides for edge in graph.get(side) or ()
    )
    pipelines = {(found.get("pipeline") or {}).get("fullyQualifiedName", "") for found in details}
    return any(name.startswith(f"{OUR_NAME}.") for name in pipelines - {draft.pipeline.address.fqn})
