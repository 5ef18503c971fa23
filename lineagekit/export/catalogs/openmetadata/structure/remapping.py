"""Putting back everyone's mappings of a column that gets another type, which the server deletes."""

from collections.abc import Iterator, Mapping
from functools import partial

from lineagekit.export.catalogs.openmetadata.columns import Json
from lineagekit.export.catalogs.openmetadata.directory import Entity, columns_in
from lineagekit.export.catalogs.openmetadata.draft import Draft
from lineagekit.export.catalogs.openmetadata.lineage.claims import Ends
from lineagekit.export.catalogs.openmetadata.lineage.mappings import (
    mappings_of,
    pairs_in,
    sources_of,
    without,
)
from lineagekit.export.catalogs.openmetadata.lineage.requests import (
    nodes_in,
    put_edge,
    read_edge,
    read_graph,
)
from lineagekit.export.catalogs.openmetadata.plan import Change
from lineagekit.export.catalogs.openmetadata.record import Entry
from lineagekit.export.catalogs.openmetadata.server import Ref, Server
from lineagekit.export.catalogs.openmetadata.structure.fitting import kinds_by_fqn

_KIND = "mappings"


def plan_remapping(draft: Draft, entities: list[Entity]) -> None:
    """The mappings wait in the record, so that the next push puts them back if this one is killed."""
    waiting = {Ends(Ref(*a), Ref(*b)): saved for a, b, saved in draft.record.of(_KIND).values()}
    retyped, gone = _changed_columns(entities)
    lost = set().union(*retyped.values())
    for edges in draft.server.each(partial(_edges_at, draft.server), retyped):
        for ends, details in edges.items():
            known = waiting.setdefault(ends, [])
            touched = [m for m in mappings_of(details) if not lost.isdisjoint(_columns_of(m))]
            waiting[ends] = known + [mapping for mapping in touched if mapping not in known]
    for ends, saved in sorted(waiting.items(), key=lambda item: item[0].key):
        if saved:
            live = without(saved, {pair for pair in pairs_in(saved) if not gone.isdisjoint(pair)})
            draft.changes.append(_change(ends, live))


def _changed_columns(entities: list[Entity]) -> tuple[Mapping[Entity, set[str]], set[str]]:
    """The FQNs of those that get another type, and of those that are dropped."""
    retyped, gone = {}, set[str]()
    for entity in entities:
        before = kinds_by_fqn(columns_in(entity.found or {}), entity.address.fqn)
        after = kinds_by_fqn(entity.columns, entity.address.fqn)
        gone |= before.keys() - after.keys()
        if names := {name for name in before.keys() & after.keys() if before[name] != after[name]}:
            retyped[entity] = names
    return retyped, gone


def _columns_of(mapping: Json) -> Iterator[str]:
    yield mapping.get("toColumn", "")
    yield from sources_of(mapping)


def _edges_at(server: Server, entity: Entity) -> dict[Ends, Json]:
    graph = read_graph(server, entity.ref, downstream=1)
    refs = nodes_in(graph) | {str(entity.ref.id): entity.ref}
    return {
        Ends(refs[edge["fromEntity"]], refs[edge["toEntity"]]): edge.get("lineageDetails") or {}
        for side in ("upstreamEdges", "downstreamEdges")
        for edge in graph.get(side) or ()
        if edge["fromEntity"] in refs and edge["toEntity"] in refs
    }


def _change(ends: Ends, saved: list[Json]) -> Change:
    return Change(
        "update",
        _KIND,
        ends.name,
        "puts back those of retyped columns",
        partial(_put_back, ends, saved),
        _before=(Entry(_KIND, ends.key, [*map(list, ends), saved]),),
        _after=(Entry(_KIND, ends.key, None),),
    )


def _put_back(ends: Ends, saved: list[Json], server: Server) -> None:
    details = read_edge(server, ends)
    if details is None or pairs_in(saved) <= pairs_in(mappings_of(details)):
        return
    mappings = list(mappings_of(details))
    for whole in saved:
        if whole not in mappings:
            rest = next((m for m in mappings if m not in saved and _is_what_is_left(m, whole)), None)
            mappings = [whole if m is rest else m for m in mappings] if rest else [*mappings, whole]
    put_edge(server, ends, details | {"columnsLineage": mappings})


def _is_what_is_left(mapping: Json, whole: Json) -> bool:
    return mapping.get("function") == whole.get("function") and pairs_in([mapping]) <= pairs_in([whole])
