"""Deleting the edges that we pushed and that the project no longer has."""

from collections.abc import Iterator
from functools import partial
from http import HTTPStatus
from typing import NamedTuple

from lineagekit.analysis.unread import NO_FILES, NOTHING_READ, Unread
from lineagekit.export.catalogs.http import RefusedError
from lineagekit.export.catalogs.openmetadata.addresses import quoted
from lineagekit.export.catalogs.openmetadata.columns import Json
from lineagekit.export.catalogs.openmetadata.draft import Draft, Placed
from lineagekit.export.catalogs.openmetadata.lineage.details import written_by_any
from lineagekit.export.catalogs.openmetadata.lineage.edges import (
    Edge,
    Incoming,
    nodes_in,
    read_edge,
    read_graph,
    read_incoming,
)
from lineagekit.export.catalogs.openmetadata.lineage.merging import is_ours
from lineagekit.export.catalogs.openmetadata.plan import Change
from lineagekit.export.catalogs.openmetadata.server import Ref, Server
from lineagekit.model.datasets import Dataset


class _StaleEdge(NamedTuple):
    """One of ours that the catalog has and the project lacks."""

    source: Ref
    target: Ref
    details: Json


def plan_pruning(
    draft: Draft, edges: list[Edge], incoming: Incoming, pipeline: Ref, placed: Placed, unread: Unread
) -> None:
    if pipeline.id is None:
        return
    if missed := [found for found in unread.failures if found.code in (NO_FILES, NOTHING_READ.code)]:
        draft.notes.append(f"No edge is pruned, because of {missed[0]}")
        return
    blind_spots = _BlindSpots(placed, unread)
    stale = _stale_edges(draft.server, edges, incoming, pipeline)
    for edge in sorted(stale, key=lambda edge: (edge.source, edge.target)):
        name = f"{edge.source.fqn} -> {edge.target.fqn}"
        if reason := blind_spots.reason_to_keep(edge):
            draft.notes.append(f"{name} is not pruned, because {reason}.")
        else:
            delete = partial(_delete, edge.source, edge.target, pipeline)
            draft.changes.append(Change("delete", "edge", name, "", delete))


def _stale_edges(
    server: Server, edges: list[Edge], incoming: Incoming, pipeline: Ref
) -> Iterator[_StaleEdge]:
    touched = nodes_in(read_graph(server, pipeline, downstream=1))
    not_yet_read = [ref for ref in touched.values() if ref.id not in incoming]
    incoming = incoming | read_incoming(server, not_yet_read)
    produced = {(edge.source.id, edge.target.id) for edge in edges}
    for target_id, target in touched.items():
        for source, details in incoming[target_id].values():
            if is_ours(details, pipeline.id) and (source.id, target.id) not in produced:
                yield _StaleEdge(source, target, details)


class _BlindSpots:
    """Where the project may still have an edge that this build does not show."""

    def __init__(self, placed: Placed, unread: Unread) -> None:
        self._unread = unread
        self._unknown_ids = {entity.ref.id for dataset, entity in placed if _may_lack_inputs(dataset)}
        self._written_ids = {entity.ref.id for dataset, entity in placed if not dataset.is_source}
        # A mistyped service makes every table absent, and must not make every edge stale.
        absent = [entity.address.parts[-1] for _, entity in placed if not entity.usable]
        self._absent_endings = tuple(f".{quoted(name)}".lower() for name in absent)

    def reason_to_keep(self, edge: _StaleEdge) -> str | None:
        if edge.target.id in self._unknown_ids or self._is_from_unread_code(edge):
            return "the lineage of its target is partly unknown"
        if any(end.fqn.lower().endswith(self._absent_endings) for end in (edge.source, edge.target)):
            return "a dataset of that name was not found"
        return None

    def _is_from_unread_code(self, edge: _StaleEdge) -> bool:
        if written_by_any(edge.details, self._unread.files):
            return True
        has_known_writer = edge.target.id in self._written_ids
        return not has_known_writer and written_by_any(edge.details, self._unread.opaque_files)


def _may_lack_inputs(dataset: Dataset) -> bool:
    return "unknown" in (dataset.row_confidence, *(column.confidence for column in dataset.columns))


def _delete(source: Ref, target: Ref, pipeline: Ref, server: Server) -> None:
    # Another tool may have taken the edge over since the plan was made.
    if not is_ours(read_edge(server, source, target) or {}, pipeline.id):
        return
    try:
        server.send("DELETE", f"/v1/lineage/{source.type}/{source.id}/{target.type}/{target.id}")
    except RefusedError as error:
        # A retry finds nothing if only the first answer was lost.
        if error.status != HTTPStatus.NOT_FOUND:
            raise
