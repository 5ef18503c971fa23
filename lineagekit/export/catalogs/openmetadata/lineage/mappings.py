"""The column mappings of an edge. Several may feed one column, and several tools may have written them."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from lineagekit.export.catalogs.openmetadata.columns import Json

Pair = tuple[str, str]
"""The FQN of a source column, with that of a column that it feeds."""
Sources = Mapping[str, Sequence[str]]
"""For the FQN of each column that is fed, those of its sources."""


def mappings_of(details: Json) -> list[Json]:
    return details.get("columnsLineage") or []


def sources_of(mapping: Json) -> list[str]:
    return mapping.get("fromColumns") or []


def pairs_in(mappings: Iterable[Json]) -> set[Pair]:
    return {(source, mapping.get("toColumn", "")) for mapping in mappings for source in sources_of(mapping)}


def by_column(pairs: Iterable[Pair]) -> dict[str, list[str]]:
    sources: dict[str, list[str]] = {}
    for source, column in sorted(pairs):
        sources.setdefault(column, []).append(source)
    return sources


def without(mappings: Iterable[Json], pairs: set[Pair]) -> list[Json]:
    kept = []
    for mapping in mappings:
        sources = [source for source in sources_of(mapping) if (source, mapping.get("toColumn")) not in pairs]
        if sources or not sources_of(mapping):
            kept.append(mapping | {"fromColumns": sources} if sources else mapping)
    return kept


def divided(mappings: Sequence[Json], claimed: Sources) -> tuple[list[Json], list[Json]]:
    """Ours, and everyone else's.

    We write one mapping for a column. A person may have added a source to it, and a connector a second
    mapping with some of the same sources, which stay the connector's.
    """
    places: dict[str, list[int]] = {}
    for place, mapping in enumerate(mappings):
        places.setdefault(mapping.get("toColumn", ""), []).append(place)
    ours, theirs = [], [[mapping] for mapping in mappings]
    for column in claimed.keys() & places.keys():
        own = set(claimed[column])
        place = max(places[column], key=partial(_likeness, mappings, own))
        if held := [source for source in sources_of(mappings[place]) if source in own]:
            ours.append((place, mappings[place] | {"fromColumns": held}))
            theirs[place] = without([mappings[place]], pairs_in([ours[-1][1]]))
    return [mapping for _, mapping in sorted(ours, key=lambda own: own[0])], [
        mapping for rest in theirs for mapping in rest
    ]


def _likeness(mappings: Sequence[Json], own: set[str], place: int) -> tuple[int, int, bool]:
    mapping = mappings[place]
    sources = set(sources_of(mapping))
    return len(sources & own), -len(sources - own), "function" in mapping


def spell_pairs(pairs: Iterable[Pair]) -> list[str]:
    return [f"{source} -> {target}" for source, target in sorted(pairs)]
