"""Taking our part out of the edges that the project no longer has."""

from dataclasses import replace
from functools import partial

from lineagekit.analysis.unread import NO_FILES, NOTHING_READ, Unread
from lineagekit.export.catalogs.openmetadata.addresses import quoted
from lineagekit.export.catalogs.openmetadata.columns import Json
from lineagekit.export.catalogs.openmetadata.draft import Draft, Placed
from lineagekit.export.catalogs.openmetadata.lineage.adoption import claim_on
from lineagekit.export.catalogs.openmetadata.lineage.claims import (
    Claim,
    Ends,
    entry_of,
    has_our_pipeline,
    recorded_ends,
)
from lineagekit.export.catalogs.openmetadata.lineage.edges import Edge, edge_change
from lineagekit.export.catalogs.openmetadata.lineage.merging import withdrawn
from lineagekit.export.catalogs.openmetadata.lineage.requests import (
    Incoming,
    delete_edge,
    nodes_in,
    put_edge,
    read_edge,
    read_graph,
    read_incoming,
)
from lineagekit.export.catalogs.openmetadata.server import Ref, Server
from lineagekit.model.datasets import Dataset

_DATASETS = ("table", "container")


def plan_pruning(
    draft: Draft,
    edges: list[Edge],
    incoming: Incoming,
    placed: Placed,
    unread: Unread,
    dialect: str | None,
    *,
    of_exposures: bool,
) -> None:
    pipeline = draft.pipeline.ref
    if missed := [found for found in unread.failures if found.code in (NO_FILES, NOTHING_READ.code)]:
        draft.notes.append(f"No edge is pruned, because of {missed[0]}")
        return
    blind_spots = _BlindSpots(placed, unread)
    targets = (*_DATASETS, "dashboard") if of_exposures else _DATASETS
    for ends, existing in _stale_edges(draft, edges, incoming, targets):
        claim = claim_on(draft, ends, existing, {}, dialect)
        result = withdrawn(existing, claim, pipeline)
        if not result.changed:
            draft.record.note(entry_of(ends, None))
        elif reason := blind_spots.reason_to_keep(ends, claim):
            draft.notes.append(f"{ends.name} is not pruned, because {reason}.")
        else:
            change = edge_change("delete", ends, existing, result, pipeline)
            detail = "" if result.details is None else "only our part, as others have written to it"
            draft.changes.append(
                replace(change, detail=detail, _write=partial(_withdraw, ends, claim, pipeline))
            )


def _stale_edges(
    draft: Draft, edges: list[Edge], incoming: Incoming, targets: tuple[str, ...]
) -> list[tuple[Ends, Json | None]]:
    """Those in the record, and those with our pipeline, which the server also gives its own edges."""
    server, pipeline = draft.server, draft.pipeline.ref
    if pipeline.id is None:
        return []
    produced = {edge.ends.key for edge in edges}
    recorded = {ends.key: ends for ends in recorded_ends(draft.record) if ends.key not in produced}
    touched = [
        *(ends.target for ends in recorded.values()),
        *nodes_in(read_graph(server, pipeline, downstream=1)).values(),
    ]
    read = {edge.ends.target[:2] for edge in edges}
    unread = {ref[:2]: ref for ref in touched if ref.type in targets and ref[:2] not in read}
    stale: dict[str, tuple[Ends, Json | None]] = {key: (ends, None) for key, ends in recorded.items()}
    for key, (ends, details) in (incoming | read_incoming(server, unread.values())).items():
        if key in recorded or (key not in produced and has_our_pipeline(details, pipeline)):
            stale[key] = ends, details
    return [stale[key] for key in sorted(stale) if stale[key][0].target.type in targets]


class _BlindSpots:
    """Where the project may still have an edge that this build does not show."""

    def __init__(self, placed: Placed, unread: Unread) -> None:
        self._unread = unread
        self._unknown_ids = {entity.ref.id for dataset, entity in placed if _may_lack_inputs(dataset)}
        self._written_ids = {entity.ref.id for dataset, entity in placed if not dataset.is_source}
        # A mistyped service makes every table absent, and must not make every edge stale.
        absent = [entity.address.parts[-1] for _, entity in placed if not entity.usable]
        self._absent_endings = tuple(f".{quoted(name)}".lower() for name in absent)

    def reason_to_keep(self, ends: Ends, claim: Claim) -> str | None:
        if ends.target.id in self._unknown_ids or self._is_from_unread_code(ends, claim):
            return "the lineage of its target is partly unknown"
        if any(end.fqn.lower().endswith(self._absent_endings) for end in ends):
            return "a dataset of that name was not found"
        return None

    def _is_from_unread_code(self, ends: Ends, claim: Claim) -> bool:
        if claim.code.is_in_any(self._unread.files):
            return True
        has_known_writer = ends.target.id in self._written_ids
        return not has_known_writer and claim.code.is_in_any(self._unread.opaque_files)


def _may_lack_inputs(dataset: Dataset) -> bool:
    return "unknown" in (dataset.row_confidence, *(column.confidence for column in dataset.columns))


def _withdraw(ends: Ends, claim: Claim, pipeline: Ref, server: Server) -> None:
    # Another tool may have written to the edge since the plan was made.
    result = withdrawn(read_edge(server, ends), claim, pipeline)
    if result.changed and result.details is None:
        delete_edge(server, ends)
    elif result.changed and result.details is not None:
        put_edge(server, ends, result.details)
