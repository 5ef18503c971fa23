"""Planning and writing lineage edges."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from lineagekit.export.catalogs.links import Link, StoredLineage
from lineagekit.export.catalogs.openmetadata.columns import Json
from lineagekit.export.catalogs.openmetadata.directory import Entity
from lineagekit.export.catalogs.openmetadata.draft import Draft, Placed
from lineagekit.export.catalogs.openmetadata.lineage.details import lineage_details
from lineagekit.export.catalogs.openmetadata.lineage.gaps import Gaps, gaps_in
from lineagekit.export.catalogs.openmetadata.lineage.merging import (
    changed_fields,
    is_ours,
    merged,
    pairs_in,
    spell_pairs,
)
from lineagekit.export.catalogs.openmetadata.plan import Change
from lineagekit.export.catalogs.openmetadata.server import NotAppliedError, Ref, Server
from lineagekit.model.inputs import STAR

_TEMPORARY_TABLES_SINCE = (1, 13)


class Edge(NamedTuple):
    """An edge that the graph has. `details` lacks the pipeline, which may not have an id yet."""

    source: Ref
    target: Ref
    details: Json
    gaps: Gaps

    @property
    def name(self) -> str:
        return f"{self.source.fqn} -> {self.target.fqn}"


Incoming = dict[str, dict[str, tuple[Ref, Json]]]
"""The catalog's edges: by the target's id, then by the source's, the source and the details."""


def wanted_edges(draft: Draft, lineage: StoredLineage, placed: Placed) -> list[Edge]:
    """An edge for each pair of usable entities, with their columns' own FQNs."""
    edges = []
    for (source, target), links in _links_by_ends(draft, lineage, placed).items():
        details = lineage_details(links, source.column_fqn, target.column_fqn)
        gaps = gaps_in(links, target.column_fqn, lineage.unread)
        edges.append(Edge(source.ref, target.ref, details, gaps))
    if draft.server.release < _TEMPORARY_TABLES_SINCE:
        _drop_temporary_tables(draft, edges)
    return edges


def _links_by_ends(
    draft: Draft, lineage: StoredLineage, placed: Placed
) -> dict[tuple[Entity, Entity], list[Link]]:
    entities = {dataset.name: entity for dataset, entity in placed}
    grouped: dict[tuple[Entity, Entity], list[Link]] = defaultdict(list)
    for link in lineage.links():
        source, target = entities.get(link.source.name), entities.get(link.target.name)
        if source is None or target is None:
            frame = link.target if source else link.source
            draft.notes.append(
                f"{frame.name} is an unnamed frame, so it is skipped. Name it with `add_source`."
            )
        elif source is target:
            draft.notes.append(f"{target.address.fqn} reads itself; that edge is skipped, as connectors do.")
        elif source.usable and target.usable:
            grouped[source, target].append(link)
            _report_unmapped(draft, link, source, target)
    return grouped


def _drop_temporary_tables(draft: Draft, edges: list[Edge]) -> None:
    dropped = [edge.details.pop("tempLineageTables", None) for edge in edges]
    if any(dropped):
        draft.notes.append(
            f"OpenMetadata {draft.server.version} cannot list an edge's temporary tables (1.13 can), "
            "so `tempLineageTables` is skipped and only the description names them."
        )


def _report_unmapped(draft: Draft, link: Link, source: Entity, target: Entity) -> None:
    for column, inputs in link.feeds:
        if column.name == STAR or any(edge.column == STAR for edge in inputs):
            draft.notes.append(
                f"{link.target.name} reads `*` from {link.source.name}, whose columns are not known, "
                "so those have no mappings. `lineagekit pull openmetadata` fetches the schemas of sources."
            )
        if column.name == STAR:
            continue
        if not target.column(column.name):
            draft.lacks_column(target, column.name, "its lineage")
        if column.confidence != "exact":
            # It lists every candidate, and the catalog rules out those that it lacks.
            continue
        for edge in inputs:
            if edge.column != STAR and not source.column(edge.column):
                draft.lacks_column(source, edge.column, "its lineage")


def read_incoming(server: Server, targets: Iterable[Ref]) -> Incoming:
    """The edges into each of `targets` that exists, with one request for each."""
    refs = {ref.id: ref for ref in targets if ref.id}
    return dict(zip(refs, server.each(partial(_edges_into, server), refs.values()), strict=True))


def _edges_into(server: Server, target: Ref) -> dict[str, tuple[Ref, Json]]:
    graph = read_graph(server, target, downstream=0)
    nodes = nodes_in(graph) | {str(target.id): target}
    return {
        edge["fromEntity"]: (nodes[edge["fromEntity"]], edge.get("lineageDetails") or {})
        for edge in graph.get("upstreamEdges") or ()
        if edge["toEntity"] == target.id and edge["fromEntity"] in nodes
    }


def read_graph(server: Server, centre: Ref, *, downstream: int) -> Json:
    depths = {"upstreamDepth": 1, "downstreamDepth": downstream}
    return server.get(f"/v1/lineage/{centre.type}/{centre.id}", depths) or {}


def nodes_in(graph: Json) -> dict[str, Ref]:
    nodes = graph.get("nodes") or ()
    return {node["id"]: Ref(node["type"], node.get("fullyQualifiedName", ""), node["id"]) for node in nodes}


def read_edge(server: Server, source: Ref, target: Ref) -> Json | None:
    found = server.get(f"/v1/lineage/getLineageEdge/{server.id_of(source)}/{server.id_of(target)}")
    return None if found is None else found.get("edge") or {}


def plan_edges(draft: Draft, edges: list[Edge], incoming: Incoming, pipeline: Ref) -> None:
    for edge in edges:
        _, existing = incoming.get(edge.target.id or "", {}).get(edge.source.id or "", (None, None))
        write = partial(_write_edge, edge, pipeline)
        if existing is None:
            draft.changes.append(Change("create", "edge", edge.name, "", write))
            continue
        ours = is_ours(existing, pipeline.id)
        whose = [] if ours else [f"not ours: {existing.get('source', 'Manual')}"]
        if details := merged(existing, edge.details, edge.gaps, ours=ours):
            detail = "; ".join([*whose, *_differences(existing, details)])
            draft.changes.append(Change("update", "edge", edge.name, detail, write))
        else:
            draft.changes.append(Change("keep", "edge", edge.name, "".join(whose)))


def _differences(old: Json, new: Json) -> list[str]:
    added, dropped = pairs_in(new) - pairs_in(old), pairs_in(old) - pairs_in(new)
    fields = [name for name in changed_fields(old, new) if name != "columnsLineage" or not (added or dropped)]
    return [
        *([f"adds {len(added)} mapping{'s' * (len(added) > 1)}"] if added else []),
        *([f"drops {spell_pairs(dropped)}"] if dropped else []),
        *([f"changes {', '.join(fields)}"] if fields else []),
    ]


def details_now(server: Server, edge: Edge, pipeline: Ref) -> tuple[Json, bool]:
    """The details that the edge should have, given what it has at this moment, and whether they differ."""
    existing = read_edge(server, edge.source, edge.target)
    wanted = edge.details | {"pipeline": server.reference(pipeline)}
    details = merged(existing, wanted, edge.gaps, ours=is_ours(existing or {}, server.id_of(pipeline)))
    return details or existing or {}, details is not None


def request_body(server: Server, edge: Edge, details: Json) -> Json:
    ends = {"fromEntity": server.reference(edge.source), "toEntity": server.reference(edge.target)}
    return {"edge": {**ends, "lineageDetails": details}}


def _write_edge(edge: Edge, pipeline: Ref, server: Server) -> None:
    # Read again: another tool may have written the edge since the plan was made.
    details, differs = details_now(server, edge, pipeline)
    if not differs:
        return
    server.send("PUT", "/v1/lineage", request_body(server, edge, details))
    stored = read_edge(server, edge.source, edge.target)
    if stored is None:
        raise NotAppliedError("The server accepted the edge but does not have it. See the server's log.")
    if lost := pairs_in(details) - pairs_in(stored):
        raise NotAppliedError(
            f"The server accepted the edge but dropped {spell_pairs(lost)}. "
            "Check that the catalog has these columns, and push again."
        )
