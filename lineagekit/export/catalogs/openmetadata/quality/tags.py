"""Tags, as suggestions beside whatever people have set. One that a person removed stays removed."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from lineagekit.export.catalogs.links import StoredLineage
from lineagekit.export.catalogs.openmetadata.addresses import OUR_NAME, Address
from lineagekit.export.catalogs.openmetadata.directory import Entity, fetch
from lineagekit.export.catalogs.openmetadata.draft import Draft, Placed
from lineagekit.export.catalogs.openmetadata.lineage.edges import nodes_in, read_graph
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
    labels_of,
    recorded_tags,
)
from lineagekit.export.catalogs.openmetadata.quality.projects import OtherProjects, may_be_unrecorded
from lineagekit.export.catalogs.openmetadata.record import Entry, Record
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


def plan_tags(
    draft: Draft, placed: Placed, lineage: StoredLineage, blind_spots: BlindSpots, others: OtherProjects
) -> dict[Spot, TagClaim]:
    """Returns those in the record that the project no longer has."""
    wanted = _wanted(draft, placed, lineage)
    wishes = (wish for by_place in wanted.values() for wish in by_place.values())
    tags = [tag for wish in wishes for tag in catalog_tags(wish.names)]
    draft.directory.look_up(map(_classification, tags))
    draft.ensure(tags)
    claims = recorded_tags(draft.record)
    if may_be_unrecorded(draft, TAG) and not others.pipelines:
        claims = dict(_unrecorded_tags(draft, placed)) | claims
    for entity, by_place in wanted.items():
        files = blind_spots.writing_files(entity.address.fqn)
        holders = [_Holder(draft, entity, position, wish, claims) for position, wish in by_place.items()]
        for holder in holders:
            holder.plan(files)
        draft.changes.append(_change(draft.record, entity.address, holders, files))
    for spot, claim in claims.items():
        draft.record.note(claim.entry(spot))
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


def _is_of_our_classification(tag: str) -> bool:
    return tag.startswith(f"{OUR_NAME}.")


def _unrecorded_tags(draft: Draft, placed: Placed) -> Iterator[tuple[Spot, TagClaim]]:
    """The suggestions that only lineagekit makes, on the project's entities and on those that its edges touch."""
    server = draft.server
    entities = {entity.address: entity.found for _, entity in placed}
    touched = nodes_in(read_graph(server, draft.pipeline.ref, downstream=1)).values()
    addresses = (address_of(ref.type, ref.fqn) for ref in touched if ref.type in ("table", "container"))
    departed = [address for address in addresses if address not in entities]
    entities.update(zip(departed, server.each(partial(fetch, server), departed), strict=True))
    for address, found in entities.items():
        for column, holder in holders_in(found or {}).items():
            for tag, label in labels_of(holder).items():
                if _is_of_our_classification(tag) and is_like_ours(label):
                    claim = TagClaim(True, identity(found or {}, holder), None)
                    yield Spot(address.type, address.fqn, column, tag), claim


class _Holder:
    """One column or entity, and the tags that it gains and loses. It takes those out of `claims`."""

    def __init__(
        self, draft: Draft, entity: Entity, position: int | None, wish: _Wish, claims: dict[Spot, TagClaim]
    ) -> None:
        self._draft, self._address, self._wish, self._claims = draft, entity.address, wish, claims
        found = entity.found or {}
        planned = found if position is None else entity.columns[position]
        self._column = None if position is None else planned["name"]
        self._identity = identity(found, planned)
        self._identity_before = identity(found, holders_in(found).get(self._column, {}))
        self._labels = labels_of(planned)
        self._tags = {draft.directory[tag].address.fqn: tag for tag in catalog_tags(wish.names)}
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
        return other != SENSITIVE.fqn and self._is_outdated(other) and not self._wish.may_lack_tags

    def _is_outdated(self, fqn: str) -> bool:
        return fqn not in self._tags and self._is_ours(fqn)

    def _is_ours(self, fqn: str) -> bool:
        if not is_like_ours(self._labels.get(fqn, {})):
            return False
        if claim := self._claims.get(self._spot(fqn)):
            return claim.is_ours
        return _is_of_our_classification(fqn) or may_be_unrecorded(self._draft, TAG)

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


def _change(record: Record, at: Address, holders: list[_Holder], files: list[str]) -> Change:
    new = [spot for holder in holders for spot in holder.new]
    gone = [spot for holder in holders for spot in holder.gone]
    if not (new or gone):
        return Change("keep", "tags", at.fqn)
    said = {"suggests": new, "withdraws": gone}
    detail = "; ".join(f"{verb} {', '.join(map(str, spots))}" for verb, spots in said.items() if spots)

    def write(server: Server) -> None:
        found = edit_labels(server, at, new, gone)
        by_name = holders_in(found)
        for spot in new:
            record.note(TagClaim(True, identity(found, by_name[spot.column]), files).entry(spot))

    # If the push is killed, a tag that is absent must not pass for one that a person removed.
    unsure = tuple(TagClaim(True, None, files).entry(spot) for spot in (*new, *gone))
    forgotten = tuple(Entry(TAG, spot.key, None) for spot in gone)
    return Change("update", "tags", at.fqn, detail, write, _before=unsure, _after=forgotten)
