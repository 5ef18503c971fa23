"""Tags, as suggestions beside whatever people have set."""

from collections import defaultdict
from functools import partial

from lineagekit.export.openmetadata.addresses import OUR_NAME, Address, address
from lineagekit.export.openmetadata.columns import Json
from lineagekit.export.openmetadata.directory import Entity, columns_in, fetch
from lineagekit.export.openmetadata.draft import Draft, Placed
from lineagekit.export.openmetadata.plan import Change
from lineagekit.export.openmetadata.server import Ref, Server
from lineagekit.model.inputs import STAR
from lineagekit.model.names import split_name

Wanted = dict[int | None, list[Address]]
"""The tags for the column at each position, and under None those for the entity itself."""

_SUGGESTED = {"source": "Classification", "labelType": "Automated", "state": "Suggested"}


def plan_tags(draft: Draft, placed: Placed) -> None:
    wanted = _wanted(draft, placed)
    tags = [tag for by_place in wanted.values() for its_tags in by_place.values() for tag in its_tags]
    draft.directory.look_up(map(_classification, tags))
    draft.ensure(tags)
    draft.changes += [_suggestions(draft, entity, by_place) for entity, by_place in wanted.items()]


def _wanted(draft: Draft, placed: Placed) -> dict[Entity, Wanted]:
    wanted: dict[Entity, Wanted] = defaultdict(lambda: defaultdict(list))
    for dataset, entity in placed:
        for name in dataset.tags:
            wanted[entity][None].append(_tag_address(name))
        for column in (column for column in dataset.columns if column.tags and column.name != STAR):
            if (position := entity.position(column.name)) is None:
                draft.lacks_column(entity, column.name, "its tagging")
            else:
                wanted[entity][position] += [_tag_address(tag.name) for tag in column.tags]
    return wanted


def _tag_address(name: str) -> Address:
    """`PII.Email` is the tag `Email` of the classification `PII`; `pii` is one of our own classification."""
    parts = [part.text for part in split_name(name)]
    return address("tag", *parts) if len(parts) > 1 else address("tag", OUR_NAME, *parts)


def _classification(tag: Address) -> Address:
    return Address("classification", tag.parts[:1])


def _suggestions(draft: Draft, entity: Entity, wanted: Wanted) -> Change:
    operations: list[Json] = []
    shown: list[str] = []
    for position, tags in wanted.items():
        holder = (entity.found or {}) if position is None else entity.columns[position]
        path = "" if position is None else f"{entity.columns_path}/{position}"
        where = entity.address.parts[-1] if position is None else holder["name"]
        new = _new_labels(draft, tags, holder, f"`{where}` of {entity.address.fqn}")
        if new and position is not None:
            operations.append({"op": "test", "path": f"{path}/name", "value": holder["name"]})
        operations += [
            {"op": "add", "path": f"{path}/tags/-", "value": {"tagFQN": t, **_SUGGESTED}} for t in new
        ]
        shown += [f"{tag} on {where}" for tag in new]
    if not operations:
        return Change("keep", "tags", entity.address.fqn)
    write = partial(_suggest, entity.address, entity.ref, operations, _count_labels(entity.found or {}))
    return Change("update", "tags", entity.address.fqn, f"suggests {', '.join(shown)}", write)


def _new_labels(draft: Draft, tags: list[Address], holder: Json, where: str) -> list[str]:
    there = [label["tagFQN"] for label in holder.get("tags") or ()]
    new: list[str] = []
    for tag in tags:
        entity, classification = draft.directory[tag], draft.directory[_classification(tag)]
        fqn = entity.address.fqn
        if not entity.usable or fqn in there + new:
            continue
        rivals = [other for other in there + new if other.startswith(f"{classification.address.fqn}.")]
        if rivals and (classification.found or {}).get("mutuallyExclusive"):
            draft.notes.append(f"{fqn} is not suggested for {where}, whose {rivals[0]} excludes it.")
        else:
            new.append(fqn)
    return new


def _count_labels(found: Json) -> int:
    return sum(len(holder.get("tags") or ()) for holder in (found, *columns_in(found)))


def _suggest(at: Address, ref: Ref, operations: list[Json], labels_before: int, server: Server) -> None:
    def are_there() -> bool:
        return _count_labels(fetch(server, at) or {}) > labels_before

    server.patch(f"{at.collection}/{server.id_of(ref)}", operations, are_there)
