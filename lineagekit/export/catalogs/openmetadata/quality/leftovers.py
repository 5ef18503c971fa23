"""The test cases and suggestions that release 0.1 pushed, and that no project has any more.

Nothing in one names its project. So they are looked for only once every other project has recorded what it
has, and then, if there are others, only on this project's tables.
"""

from collections.abc import Callable, Collection
from functools import cached_property, partial

from lineagekit.export.catalogs.openmetadata.addresses import Address
from lineagekit.export.catalogs.openmetadata.columns import Json
from lineagekit.export.catalogs.openmetadata.directory import fetch
from lineagekit.export.catalogs.openmetadata.draft import Draft, Placed
from lineagekit.export.catalogs.openmetadata.lineage.requests import nodes_in, read_graph
from lineagekit.export.catalogs.openmetadata.quality.labels import (
    TAG,
    Spot,
    TagClaim,
    address_of,
    holders_in,
    identity,
    is_like_ours,
    is_of_our_classification,
    labels_of,
)
from lineagekit.export.catalogs.openmetadata.quality.projects import (
    OtherProjects,
    may_have_leftovers,
    note_leftovers_recorded,
)
from lineagekit.export.catalogs.openmetadata.quality.stored_cases import (
    CASE,
    CASES,
    CaseClaim,
    Place,
    place_of,
)
from lineagekit.export.catalogs.openmetadata.quality.wanted_cases import is_by_lineagekit


class Leftovers:
    def __init__(self, draft: Draft, placed: Placed, others: OtherProjects) -> None:
        self._draft, self._placed, self._others = draft, placed, others

    def cases(self, has_rule: Callable[[Place], bool]) -> dict[Place, CaseClaim]:
        if not self._begin(CASE):
            return {}
        made = filter(is_by_lineagekit, self._draft.server.listing(CASES, {}))
        places = [place for place in map(place_of, made) if place and not has_rule(place)]
        if self._others.exist:
            tables = {address.fqn for address in self._addresses}
            places = [p for p in places if p.table in tables and not self._others.values(CASE, p.key)]
        return dict.fromkeys(places, CaseClaim("used"))

    def tags(self, planned: Collection[Spot]) -> dict[Spot, TagClaim]:
        """Only those of our own classification: a connector suggests any other in the same form."""
        if not self._begin(TAG):
            return {}
        claims = {}
        for address, found in self._entities().items():
            for column, holder in holders_in(found).items():
                for tag, label in labels_of(holder).items():
                    spot = Spot(address.type, address.fqn, column, tag)
                    is_unused = spot not in planned and not self._others.values(TAG, spot.key)
                    if is_unused and is_of_our_classification(tag) and is_like_ours(label):
                        claims[spot] = TagClaim(True, identity(found, holder), None)
        return claims

    def _begin(self, kind: str) -> bool:
        is_due = may_have_leftovers(self._draft, kind) and self._others.have_recorded(kind)
        if is_due:
            note_leftovers_recorded(self._draft, kind)
        return is_due

    @cached_property
    def _addresses(self) -> list[Address]:
        """Those of the project's entities, and of all that its edges still touch."""
        touched = nodes_in(read_graph(self._draft.server, self._draft.pipeline.ref, downstream=1)).values()
        former = [address_of(ref.type, ref.fqn) for ref in touched if ref.type in ("table", "container")]
        return list(dict.fromkeys([*(entity.address for _, entity in self._placed), *former]))

    def _entities(self) -> dict[Address, Json]:
        server = self._draft.server
        entities = {entity.address: entity.found for _, entity in self._placed}
        departed = [address for address in self._addresses if address not in entities]
        entities.update(zip(departed, server.each(partial(fetch, server), departed), strict=True))
        return {address: found for address, found in entities.items() if found}
