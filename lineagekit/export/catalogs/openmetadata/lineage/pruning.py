"""Deleting the edges that we pushed and that the project no longer has."""

from functools import partial
from http import HTTPStatus

from lineagekit.analysis.unread import NO_FILES, NOTHING_READ, Unread
from lineagekit.export.catalogs.http import RefusedError
from lineagekit.export.catalogs.openmetadata.addresses import quoted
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


def plan_pruning(
    draft: Draft, edges: list[Edge], incoming: Incoming, pipeline: Ref, placed: Placed, unread: Unread
) -> None:
    if pipeline.id is None:
        return
    if missed := [found for found in unread.failures if found.code in (NO_FILES, NOTHING_READ.code)]:
        draft.notes.append(f"No edge is pruned, because of {missed[0]}")
        return
    touched = nodes_in(read_graph(draft.server, pipeline, downstream=1))
    incoming = incoming | read_incoming(
        draft.server, (ref for ref in touched.values() if ref.id not in incoming)
    )
    produced = {(edge.source.id, edge.target.id) for edge in edges}
    unknown = {entity.ref.id for dataset, entity in placed if _may_lack_inputs(dataset)}
    written = {entity.ref.id for dataset, entity in placed if not dataset.is_source}
    # A mistyped service makes every table absent, and must not make every edge stale.
    absent = tuple(f".{quoted(e.address.parts[-1])}".lower() for _, e in placed if not e.usable)
    stale = [
        (source, target)
        for target_id, target in touched.items()
        for source, details in incoming[target_id].values()
        if is_ours(details, pipeline.id) and (source.id, target.id) not in produced
    ]
    for source, target in sorted(stale):
        name = f"{source.fqn} -> {target.fqn}"
        _, details = incoming[str(target.id)][str(source.id)]
        is_hidden = written_by_any(details, unread.files) or (
            target.id not in written and written_by_any(details, unread.opaque_files)
        )
        if target.id in unknown or is_hidden:
            draft.notes.append(f"{name} is not pruned, because the lineage of its target is partly unknown.")
        elif source.fqn.lower().endswith(absent) or target.fqn.lower().endswith(absent):
            draft.notes.append(f"{name} is not pruned, because a dataset of that name was not found.")
        else:
            draft.changes.append(
                Change("delete", "edge", name, "", partial(_delete, source, target, pipeline))
            )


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
