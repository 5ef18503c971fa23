"""Tags, as suggestions beside whatever people have set. One that a person removed stays removed."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from lineagekit.export.catalogs.links import StoredLineage
from lineagekit.export.catalogs.openmetadata.addresses import Address
from lineagekit.export.catalogs.openmetadata.directory import Entity
from lineagekit.export.catalogs.openmetadata.draft import Draft, Placed
from lineagekit.export.catalogs.openmetadata.plan import Change
from lineagekit.export.catalogs.openmetadata.quality.blind_spots import BlindSpots
from lineagekit.export.catalogs.openmetadata.quality.classifying import (
    NOT_PERSONAL,
    SENSITIVE,
    catalog_tags,
    is_built_in,
    says_not_personal,
    wrongly_cleared,
)
from lineagekit.export.catalogs.openmetadata.quality.labels import (
    TAG,
    Spot,
    TagClaim,
    address_of,
    edit_labels,
    holders_in,
    identity,
    is_like_ours,
    is_of_our_classification,
    labels_of,
    recorded_tags,
)
from lineagekit.export.catalogs.openmetadata.quality.projects import may_be_unrecorded
from lineagekit.export.catalogs.openmetadata.record import Entry
from lineagekit.export.catalogs.openmetadata.server import Server
from lineagekit.model.edges import Node
from lineagekit.model.inputs import STAR

_NOT_MASKED = " Its samples are not masked until someone changes that."


@dataclass(slots=True)
class _Wish:
    """What the project says of one column or entity."""

    names: list[str] = field(default_factory=list)
    is_wrongly_cleared: bool = False
    may_lack_tags: bool = False


Wanted = dict[int | None, _Wish]
"""By the column's position, and under None for the entity itself."""


IsPruned = Callable[[Spot, TagClaim], bool]
"""Whether this push removes a suggestion of ours that the project no longer has."""


class PlannedTags(NamedTuple):
    planned: set[Spot]
    """Those that the project has, and those that give way to them."""
    stale: dict[Spot, TagClaim]
    """Those in the record that the project no longer has."""


def plan_tags(
    draft: Draft, placed: Placed, lineage: StoredLineage, blind_spots: BlindSpots, is_pruned: IsPruned
) -> PlannedTags:
    wanted = _wanted(draft, placed, lineage)
    wishes = (wish for by_place in wanted.values() for wish in by_place.values())
    tags = [tag for wish in wishes for tag in catalog_tags(wish.names)]
    draft.directory.look_up(map(_classification, tags))
    draft.ensure(tags)
    claims = _claims_on_what_is_there(draft, placed)
    spots: set[Spot] = set()
    for entity, by_place in wanted.items():
        files = blind_spots.writing_files(entity.address.fqn)
        holders = [_Holder(draft, entity, place, wish, claims, is_pruned) for place, wish in by_place.items()]
        for holder in holders:
            holder.plan(files)
            spots.update(holder.wanted, holder.gone)
        draft.changes.append(_change(entity.address, holders, files))
    return PlannedTags(spots, claims)


def _claims_on_what_is_there(draft: Draft, placed: Placed) -> dict[Spot, TagClaim]:
    """A column that is dropped takes its tags along, and gets them again if it comes back."""
    columns = {entity.address.fqn: {column["name"] for column in entity.columns} for _, entity in placed}
    claims = {}
    for spot, claim in recorded_tags(draft.record).items():
        if spot.column and spot.fqn in columns and spot.column not in columns[spot.fqn]:
            draft.record.note(Entry(TAG, spot.key, None))
        else:
            claims[spot] = claim
    return claims


def _wanted(draft: Draft, placed: Placed, lineage: StoredLineage) -> dict[Entity, Wanted]:
    wrong = wrongly_cleared(lineage.datasets.values())
    wanted: dict[Entity, Wanted] = defaultdict(lambda: defaultdict(_Wish))
    for dataset, entity in placed:
        if dataset.tags:
            wanted[entity][None].names += dataset.tags
        for column in (column for column in dataset.columns if column.tags and column.name != STAR):
            if (position := entity.position(column.name)) is None:
                draft.lacks_column(entity, column.name, "its tagging")
                continue
            wish, is_wrong = wanted[entity][position], Node(dataset.name, column.name) in wrong
            wish.names += [tag.name for tag in column.tags if not (is_wrong and says_not_personal(tag.name))]
            wish.is_wrongly_cleared |= is_wrong
            wish.may_lack_tags |= lineage.unread.may_lack_annotations(dataset)
    return wanted


def _classification(tag: Address) -> Address:
    return Address("classification", tag.parts[:1])


class _Holder:
    """One column or entity, and the tags that it gains and loses. It takes those out of `claims`."""

    def __init__(
        self,
        draft: Draft,
        entity: Entity,
        position: int | None,
        wish: _Wish,
        claims: dict[Spot, TagClaim],
        is_pruned: IsPruned,
    ) -> None:
        self._draft, self._address, self._wish, self._claims = draft, entity.address, wish, claims
        self._is_pruned = is_pruned
        found = entity.found or {}
        planned = found if position is None else entity.columns[position]
        self._column = None if position is None else planned["name"]
        self._identity = identity(found, planned)
        self._identity_before = identity(found, holders_in(found).get(self._column, {}))
        self._labels = labels_of(planned)
        self._tags = {draft.directory[tag].address.fqn: tag for tag in catalog_tags(wish.names)}
        self.wanted = list(map(self._spot, self._tags))
        self.new: list[Spot] = []
        self.gone: list[Spot] = []

    def plan(self, files: list[str]) -> None:
        if self._wish.is_wrongly_cleared and not self._wish.may_lack_tags:
            # The server's classifier passes over a column that has any tag of `PII`.
            self._withdraw([tag.fqn for tag in NOT_PERSONAL if self._is_outdated(tag.fqn)])
        for fqn, tag in self._tags.items():
            spot, is_ours = self._spot(fqn), self._is_ours(fqn)
            claim = self._claims.pop(spot, None)
            if fqn in self._labels:
                self._draft.record.note(TagClaim(is_ours, self._identity, files).entry(spot))
            elif claim and claim.seen_on == self._identity_before:
                self._draft.record.note(claim._replace(seen_on=self._identity, files=files).entry(spot))
                self._say_why_not(tag, fqn, "because someone removed it")
            elif self._draft.directory[tag].usable:
                self._suggest(tag, fqn)

    def _suggest(self, tag: Address, fqn: str) -> None:
        classification = self._draft.directory[_classification(tag)]
        is_exclusive = is_built_in(tag) or (classification.found or {}).get("mutuallyExclusive")
        there = [*self._labels, *(spot.tag for spot in self.new)] if is_exclusive else []
        rivals = [other for other in there if other.startswith(f"{classification.address.fqn}.")]
        if staying := [other for other in rivals if not self._gives_way(other, tag)]:
            self._say_why_not(tag, fqn, f"whose {staying[0]} excludes it")
        else:
            self._withdraw(rivals)
            self.new.append(self._spot(fqn))

    def _gives_way(self, other: str, tag: Address) -> bool:
        if tag == SENSITIVE:
            return self._labels[other].get("state") == "Suggested"
        if self._wish.may_lack_tags or not self._is_outdated(other):
            return False
        spot = self._spot(other)
        return other != SENSITIVE.fqn or self._is_pruned(spot, self._claims[spot])

    def _is_outdated(self, fqn: str) -> bool:
        return fqn not in self._tags and self._is_ours(fqn)

    def _is_ours(self, fqn: str) -> bool:
        if not is_like_ours(self._labels.get(fqn, {})):
            return False
        if claim := self._claims.get(self._spot(fqn)):
            return claim.is_ours
        if is_of_our_classification(fqn):
            return True
        # Release 0.1 may have suggested it. `PII.Sensitive` masks samples, so it is never ours on a guess.
        is_likely = fqn in self._tags or is_built_in(address_of(TAG, fqn))
        return is_likely and fqn != SENSITIVE.fqn and may_be_unrecorded(self._draft, TAG)

    def _withdraw(self, fqns: list[str]) -> None:
        for fqn in fqns:
            del self._labels[fqn]
            self._claims.pop(self._spot(fqn), None)
            self.gone.append(self._spot(fqn))

    def _say_why_not(self, tag: Address, fqn: str, reason: str) -> None:
        where = f"`{self._column or self._address.parts[-1]}` of {self._address.fqn}"
        effect = _NOT_MASKED if tag == SENSITIVE else ""
        self._draft.notes.append(f"{fqn} is not suggested for {where}, {reason}.{effect}")

    def _spot(self, tag: str) -> Spot:
        return Spot(self._address.type, self._address.fqn, self._column, tag)


def _change(at: Address, holders: list[_Holder], files: list[str]) -> Change:
    new = [spot for holder in holders for spot in holder.new]
    gone = [spot for holder in holders for spot in holder.gone]
    if not (new or gone):
        return Change("keep", "tags", at.fqn)
    said = {"suggests": new, "withdraws": gone}
    detail = "; ".join(f"{verb} {', '.join(map(str, spots))}" for verb, spots in said.items() if spots)

    def write(server: Server) -> list[Entry]:
        found = edit_labels(server, at, new, gone)
        by_name = holders_in(found)
        seen = [TagClaim(True, identity(found, by_name[spot.column]), files).entry(spot) for spot in new]
        return [*seen, *(Entry(TAG, spot.key, None) for spot in gone)]

    # If the push is killed, a tag that is absent must not pass for one that a person removed.
    unsure = tuple(TagClaim(True, None, files).entry(spot) for spot in (*new, *gone))
    return Change("update", "tags", at.fqn, detail, write, _before=unsure)
