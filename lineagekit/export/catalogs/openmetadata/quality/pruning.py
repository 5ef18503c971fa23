"""Removing the test cases and suggestions that we pushed and that the project no longer has."""

from collections import defaultdict
from functools import cached_property, partial

from lineagekit.export.catalogs.openmetadata.addresses import Address
from lineagekit.export.catalogs.openmetadata.columns import Json
from lineagekit.export.catalogs.openmetadata.directory import fetch
from lineagekit.export.catalogs.openmetadata.draft import Draft, Placed
from lineagekit.export.catalogs.openmetadata.plan import Change
from lineagekit.export.catalogs.openmetadata.quality.blind_spots import BlindSpots
from lineagekit.export.catalogs.openmetadata.quality.cases import PlannedCases
from lineagekit.export.catalogs.openmetadata.quality.labels import (
    TAG,
    Spot,
    TagClaim,
    address_of,
    edit_labels,
    holders_in,
    is_like_ours,
    labels_of,
    recorded_tags,
)
from lineagekit.export.catalogs.openmetadata.quality.leftovers import Leftovers
from lineagekit.export.catalogs.openmetadata.quality.projects import OtherProjects
from lineagekit.export.catalogs.openmetadata.quality.stored_cases import (
    CASE,
    CaseClaim,
    Place,
    delete_case,
    fetch_case,
)
from lineagekit.export.catalogs.openmetadata.quality.tags import PlannedTags
from lineagekit.export.catalogs.openmetadata.record import Entry
from lineagekit.export.catalogs.openmetadata.server import Server


class Pruning:
    def __init__(self, draft: Draft, placed: Placed, blind_spots: BlindSpots, others: OtherProjects) -> None:
        self._draft, self._blind_spots, self._others = draft, blind_spots, others
        self._found = {entity.address: entity.found for _, entity in placed}
        self._leftovers = Leftovers(draft, placed, others)

    def plan_cases(self, cases: PlannedCases) -> None:
        server, stale = self._draft.server, self._leftovers.cases(cases.has_rule) | cases.stale
        places = sorted((place for place in stale if stale[place].state != "pruned"), key=lambda p: p.key)
        for place, found in zip(places, server.each(partial(fetch_case, server), places), strict=True):
            self._plan_case(place, stale[place], found)

    def plan_tags(self, tags: PlannedTags) -> None:
        leftovers = self._leftovers.tags(tags.planned)
        server, stale = self._draft.server, leftovers | tags.stale
        by_entity: dict[Address, list[Spot]] = defaultdict(list)
        for spot in sorted(stale, key=lambda spot: spot.key):
            by_entity[address_of(spot.type, spot.fqn)].append(spot)
        departed = [address for address in by_entity if address not in self._found]
        self._found.update(zip(departed, server.each(partial(fetch, server), departed), strict=True))
        for address, spots in by_entity.items():
            found = self._found[address]
            holders = holders_in(found) if found else {}
            ours = [spot for spot in spots if self._is_our_label(spot, stale[spot], holders.get(spot.column))]
            if found and not found.get("deleted"):
                gone = {spot: stale[spot] for spot in ours if self._plan_tag(spot, stale[spot])}
                self._draft.changes += [_withdrawal(address, gone)] if gone else []

    def removes(self, spot: Spot, claim: TagClaim) -> bool:
        return not self._reason_to_keep(spot, claim) and not self._others.values(TAG, spot.key)

    def _plan_case(self, place: Place, claim: CaseClaim, found: Json | None) -> None:
        draft, pruned = self._draft, claim._replace(state="pruned").entry(place)
        if found and found.get("deleted") and claim.state == "pruning":
            draft.record.note(pruned)
        elif not found or found.get("deleted"):
            draft.record.note(Entry(CASE, place.key, None))
        elif reason := self._blind_spots.reason_to_keep(place.table, claim.files):
            draft.record.note(claim.entry(place))
            draft.notes.append(
                f"The test case {found['fullyQualifiedName']} is not pruned, because {reason}."
            )
        elif any(CaseClaim(*value).state == "used" for value in self._others.values(CASE, place.key)):
            # The last project to have it prunes it.
            draft.record.note(Entry(CASE, place.key, None))
        else:
            draft.record.note(claim.entry(place))
            fqn, delete = found["fullyQualifiedName"], partial(delete_case, found["id"])
            begun = claim._replace(state="pruning").entry(place)
            draft.changes.append(Change("delete", CASE, fqn, "", delete, _before=(begun,), _after=(pruned,)))

    def _is_our_label(self, spot: Spot, claim: TagClaim, holder: Json | None) -> bool:
        """The record forgets any other, but for one that a person removed: that is to stay removed."""
        label = labels_of(holder or {}).get(spot.tag)
        if label and claim.is_ours and is_like_ours(label):
            return True
        if label or not holder or not claim.seen_on:
            self._draft.record.note(Entry(TAG, spot.key, None))
        return False

    def _plan_tag(self, spot: Spot, claim: TagClaim) -> bool:
        """Whether it goes. One that another project can prune is left to that one."""
        is_handed_over = any(TagClaim(*value).is_ours for value in self._others.values(TAG, spot.key))
        if reason := self._reason_to_keep(spot, claim):
            self._draft.notes.append(f"{spot} of {spot.fqn} is not pruned, because {reason}.")
        is_forgotten = is_handed_over and not reason
        self._draft.record.note(Entry(TAG, spot.key, None) if is_forgotten else claim.entry(spot))
        return self.removes(spot, claim)

    def _reason_to_keep(self, spot: Spot, claim: TagClaim) -> str | None:
        reason = self._blind_spots.reason_to_keep(spot.fqn, claim.files)
        if spot.column and spot.fqn in self._with_unknown_lineage:
            return reason or "the lineage of its table is partly unknown"
        return reason

    @cached_property
    def _with_unknown_lineage(self) -> set[str]:
        claims = recorded_tags(self._draft.record)
        return self._blind_spots.with_unknown_lineage((spot.fqn, claims[spot].files) for spot in claims)


def _withdrawal(at: Address, gone: dict[Spot, TagClaim]) -> Change:
    def write(server: Server) -> None:
        edit_labels(server, at, (), list(gone))

    unsure = tuple(claim._replace(seen_on=None).entry(spot) for spot, claim in gone.items())
    forgotten = tuple(Entry(TAG, spot.key, None) for spot in gone)
    detail = f"withdraws {', '.join(map(str, gone))}"
    return Change("delete", "tags", at.fqn, detail, write, _before=unsure, _after=forgotten)
