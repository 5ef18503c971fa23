"""Planning and writing lineage edges."""

from collections import defaultdict
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from lineagekit.export.catalogs.links import Link, StoredLineage
from lineagekit.export.catalogs.openmetadata.columns import Json
from lineagekit.export.catalogs.openmetadata.directory import Entity
from lineagekit.export.catalogs.openmetadata.draft import Draft, Placed
from lineagekit.export.catalogs.openmetadata.lineage.adoption import claim_on
from lineagekit.export.catalogs.openmetadata.lineage.claims import Claim, Ends, entry_of, has_our_pipeline
from lineagekit.export.catalogs.openmetadata.lineage.details import lineage_details
from lineagekit.export.catalogs.openmetadata.lineage.gaps import Gaps, gaps_in
from lineagekit.export.catalogs.openmetadata.lineage.mappings import mappings_of, pairs_in, spell_pairs
from lineagekit.export.catalogs.openmetadata.lineage.merging import Merged, merged
from lineagekit.export.catalogs.openmetadata.lineage.requests import Incoming, put_edge, read_edge
from lineagekit.export.catalogs.openmetadata.plan import Action, Change
from lineagekit.export.catalogs.openmetadata.record import Entry
from lineagekit.export.catalogs.openmetadata.server import NotAppliedError, Ref, Server
from lineagekit.model.inputs import STAR
from lineagekit.model.wording import counted

_TEMPORARY_TABLES_SINCE = (1, 13)


class Edge(NamedTuple):
    """An edge that the graph has. `details` lacks the pipeline, which may not have an id yet."""

    ends: Ends
    details: Json
    gaps: Gaps


def wanted_edges(draft: Draft, lineage: StoredLineage, placed: Placed) -> list[Edge]:
    """An edge for each pair of usable entities, with their columns' own FQNs."""
    edges = []
    for (source, target), links in _links_by_ends(draft, lineage, placed).items():
        details = lineage_details(links, source.column_fqn, target.column_fqn)
        gaps = gaps_in(links, target.column_fqn, lineage.unread)
        edges.append(Edge(Ends(source.ref, target.ref), details, gaps))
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


def plan_edges(draft: Draft, edges: list[Edge], incoming: Incoming, dialect: str | None) -> None:
    pipeline = draft.pipeline.ref
    for edge in edges:
        _, existing = incoming.get(edge.ends.key, (None, None))
        claim = claim_on(draft, edge.ends, existing, edge.details, dialect)
        result = merged(existing, claim, edge.details, edge.gaps, pipeline)
        action: Action = "create" if existing is None else "update" if result.changed else "keep"
        change = edge_change(action, edge.ends, existing, result, pipeline)
        if action != "keep":
            claimed = entry_of(edge.ends, claim.joined(result.claim or claim))
            change = replace(change, _write=partial(_write_edge, edge, claim, pipeline), _before=(claimed,))
        draft.changes.append(change)


def edge_change(action: Action, ends: Ends, existing: Json | None, result: Merged, pipeline: Ref) -> Change:
    """It has no write yet."""
    before, after = (pairs_in(mappings_of(side or {})) for side in (existing, result.details))
    added, dropped = spell_pairs(after - before), spell_pairs(before - after)
    remarks = []
    if existing is not None and not has_our_pipeline(existing, pipeline):
        remarks.append(f"not ours: {existing.get('source', 'Manual')}")
    if action == "update":
        remarks += (
            f"{verb} {counted(len(pairs), 'mapping')}"
            for verb, pairs in (("adds", added), ("drops", dropped))
            if pairs
        )
        fields = [name for name in result.changed if name != "columnsLineage"]
        if before == after and "columnsLineage" in result.changed:
            fields.insert(0, "function")
        if fields:
            remarks.append(f"changes {', '.join(fields)}")
    entry = entry_of(ends, result.claim)
    return Change(
        action,
        "edge",
        ends.name,
        "; ".join(remarks),
        added=tuple(added),
        dropped=tuple(dropped),
        _after=(entry,),
    )


def merged_now(server: Server, edge: Edge, claim: Claim, pipeline: Ref) -> Merged:
    """With the edge as it is at this moment: another tool may have written it since the plan was made."""
    wanted = edge.details | {"pipeline": server.reference(pipeline)}
    return merged(
        read_edge(server, edge.ends), claim, wanted, edge.gaps, pipeline._replace(id=server.id_of(pipeline))
    )


def _write_edge(edge: Edge, claim: Claim, pipeline: Ref, server: Server) -> list[Entry]:
    result = merged_now(server, edge, claim, pipeline)
    if result.details is not None and result.changed:
        put_edge(server, edge.ends, result.details)
        stored = read_edge(server, edge.ends)
        if stored is None:
            raise NotAppliedError("The server accepted the edge but does not have it. See the server's log.")
        if lost := pairs_in(mappings_of(edge.details)) - pairs_in(mappings_of(stored)):
            raise NotAppliedError(
                f"The server accepted the edge but dropped {', '.join(spell_pairs(lost))}. "
                "Check that the catalog has these columns, and push again."
            )
    return [entry_of(edge.ends, result.claim)]
