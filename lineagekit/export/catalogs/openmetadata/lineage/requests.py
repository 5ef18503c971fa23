"""Reading, writing and deleting edges on the server."""

from collections.abc import Iterable
from functools import partial
from http import HTTPStatus

from lineagekit.export.catalogs.http import RefusedError
from lineagekit.export.catalogs.openmetadata.addresses import COLLECTIONS, in_path
from lineagekit.export.catalogs.openmetadata.columns import Json
from lineagekit.export.catalogs.openmetadata.directory import columns_in
from lineagekit.export.catalogs.openmetadata.lineage.claims import Ends
from lineagekit.export.catalogs.openmetadata.lineage.mappings import mappings_of, pairs_in, without
from lineagekit.export.catalogs.openmetadata.server import Ref, Server

_DROPS_UNKNOWN_COLUMNS_SINCE = (1, 9)

Incoming = dict[str, tuple[Ends, Json]]
"""Edges that the catalog has, by the keys of their ends."""


def read_incoming(server: Server, targets: Iterable[Ref]) -> Incoming:
    """The edges into each of `targets`, with one request for each."""
    found = server.each(partial(_edges_into, server), dict.fromkeys(targets))
    return {ends.key: (ends, details) for edges in found for ends, details in edges}


def _edges_into(server: Server, target: Ref) -> list[tuple[Ends, Json]]:
    graph = read_graph(server, target, downstream=0)
    if not graph:
        return []
    target = target._replace(id=graph["entity"]["id"])
    nodes = nodes_in(graph)
    return [
        (Ends(nodes[edge["fromEntity"]], target), edge.get("lineageDetails") or {})
        for edge in graph.get("upstreamEdges") or ()
        if edge["toEntity"] == target.id and edge["fromEntity"] in nodes
    ]


def read_graph(server: Server, centre: Ref, *, downstream: int) -> Json:
    depths = {"upstreamDepth": 1, "downstreamDepth": downstream}
    return server.get(f"/v1/lineage/{centre.type}/{centre.id or f'name/{in_path(centre.fqn)}'}", depths) or {}


def nodes_in(graph: Json) -> dict[str, Ref]:
    nodes = graph.get("nodes") or ()
    return {node["id"]: Ref(node["type"], node.get("fullyQualifiedName", ""), node["id"]) for node in nodes}


def read_edge(server: Server, ends: Ends) -> Json | None:
    found = server.get(f"/v1/lineage/getLineageEdge/{server.id_of(ends.source)}/{server.id_of(ends.target)}")
    return None if found is None else found.get("edge") or {}


def request_body(server: Server, ends: Ends, details: Json) -> Json:
    references = {"fromEntity": server.reference(ends.source), "toEntity": server.reference(ends.target)}
    return {"edge": {**references, "lineageDetails": details}}


def put_edge(server: Server, ends: Ends, details: Json) -> None:
    try:
        server.send("PUT", "/v1/lineage", request_body(server, ends, details))
    except RefusedError as error:
        if (
            error.status != HTTPStatus.BAD_REQUEST
            or (live := with_live_mappings(server, ends, details)) == details
        ):
            raise
        server.send("PUT", "/v1/lineage", request_body(server, ends, live))


def with_live_mappings(server: Server, ends: Ends, details: Json) -> Json:
    """An old server keeps the mappings of a column that was dropped, and refuses an edge that has one."""
    if server.release >= _DROPS_UNKNOWN_COLUMNS_SINCE:
        return details
    sources, targets = (_column_names(server, end) for end in ends)
    mappings = mappings_of(details)
    dead = {pair for pair in pairs_in(mappings) if pair[0] not in sources or pair[1] not in targets}
    return details | {"columnsLineage": without(mappings, dead)} if dead else details


def _column_names(server: Server, entity: Ref) -> set[str]:
    """Each as an FQN and bare, as a mapping may have either."""
    fields = {"table": {"fields": "columns"}, "container": {"fields": "dataModel"}}.get(entity.type)
    columns = list(
        columns_in(server.get(f"/v1/{COLLECTIONS[entity.type]}/{server.id_of(entity)}", fields) or {})
    )
    for column in columns:
        columns += column.get("children") or ()
    names = {column["fullyQualifiedName"] for column in columns}
    return names | {name.removeprefix(f"{entity.fqn}.") for name in names}


def delete_edge(server: Server, ends: Ends) -> None:
    source, target = ends
    try:
        server.send("DELETE", f"/v1/lineage/{source.type}/{source.id}/{target.type}/{target.id}")
    except RefusedError as error:
        # A retry finds nothing if only the first answer was lost.
        if error.status != HTTPStatus.NOT_FOUND:
            raise
