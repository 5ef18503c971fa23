"""Tags as the catalog and the record hold them, and the request that changes those of one entity."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lineagekit.export.catalogs.openmetadata.addresses import OUR_NAME, Address
from lineagekit.export.catalogs.openmetadata.columns import Json
from lineagekit.export.catalogs.openmetadata.directory import Entity, columns_in, fetch
from lineagekit.export.catalogs.openmetadata.quality.blind_spots import Files
from lineagekit.export.catalogs.openmetadata.record import Entry, Record, mark_of
from lineagekit.export.catalogs.openmetadata.server import NotAppliedError, Server

TAG = "tag"

_SUGGESTED = {"source": "Classification", "labelType": "Automated", "state": "Suggested"}
_FQN_PART = re.compile(r'"[^"]*"|[^.]+')


class Spot(NamedTuple):
    """A tag on an entity, or on one of its columns."""

    type: str
    fqn: str
    column: str | None
    tag: str

    def __str__(self) -> str:
        return f"{self.tag} on {self.column or address_of(self.type, self.fqn).parts[-1]}"

    @property
    def key(self) -> str:
        return json.dumps(self)


class TagClaim(NamedTuple):
    """What the record says of a tag that the project has, or had."""

    is_ours: bool
    """We suggested it, and did not just find it there."""
    seen_on: str | None
    """The `identity` of what it was seen on. None while a write may or may not have taken effect."""
    files: Files

    def entry(self, spot: Spot) -> Entry:
        return Entry(TAG, spot.key, list(self))


def recorded_tags(record: Record) -> dict[Spot, TagClaim]:
    return {Spot(*json.loads(key)): TagClaim(*value) for key, value in record.of(TAG).items()}


def address_of(type_: str, fqn: str) -> Address:
    return Address(type_, tuple(part.strip('"') for part in _FQN_PART.findall(fqn)))


def identity(found: Json, holder: Json) -> str:
    """Tags go with no person's doing when a table is made anew, or a column gets another type."""
    return mark_of(f"{found.get('id')} {holder.get('dataType')} {holder.get('arrayDataType')}")


def holders_in(found: Json) -> dict[str | None, Json]:
    """Its columns by name, and under None the entity itself."""
    return {None: found, **{column["name"]: column for column in columns_in(found)}}


def labels_of(holder: Json) -> dict[str, Json]:
    return {label["tagFQN"]: label for label in holder.get("tags") or ()}


def is_like_ours(label: Json) -> bool:
    """Connectors suggest tags in the same form. So does the classifier, unless it gives its reason."""
    return _SUGGESTED.items() <= label.items() and not label.get("reason")


def is_of_our_classification(tag: str) -> bool:
    return tag.startswith(f"{OUR_NAME}.")


def edit_labels(server: Server, at: Address, new: Sequence[Spot], gone: Sequence[Spot]) -> Json:
    """Returns the entity as it was just before. A label that a person has confirmed meanwhile stays.

    A patch finds a column by its position, and a `test` of its name would need `EditAll`. So the
    positions are read just before the patch, and checked in its answer.
    """
    found = fetch(server, at)
    if found is None:
        raise NotAppliedError(f"The {at.type} is not in the catalog.")
    if lacking := {spot.column for spot in new} - holders_in(found).keys():
        raise NotAppliedError(f"It has no column `{lacking.pop()}` now. Push again.")
    if operations := list(_operations(at, found, new, gone)):
        after = _patch(server, at, found, operations)
        if strays := _strays(found, after, new):
            _patch(server, at, after, list(_operations(at, after, (), strays)))
            raise NotAppliedError("Its columns changed during the push. Push again.")
    return found


def _operations(at: Address, found: Json, new: Sequence[Spot], gone: Sequence[Spot]) -> Iterator[Json]:
    columns_path = Entity(at).columns_path
    for position, (name, holder) in enumerate(holders_in(found).items(), start=-1):
        path = "/tags" if name is None else f"{columns_path}/{position}/tags"
        withdrawn = {spot.tag for spot in gone if spot.column == name}
        for index, label in reversed(list(enumerate(holder.get("tags") or ()))):
            if label["tagFQN"] in withdrawn and label.get("state") == "Suggested":
                for key in ("tagFQN", "state"):
                    yield {"op": "test", "path": f"{path}/{index}/{key}", "value": label[key]}
                yield {"op": "remove", "path": f"{path}/{index}"}
        for spot in new:
            if spot.column == name and spot.tag not in labels_of(holder):
                yield {"op": "add", "path": f"{path}/-", "value": {"tagFQN": spot.tag, **_SUGGESTED}}


def _patch(server: Server, at: Address, found: Json, operations: list[Json]) -> Json:
    def once_changed() -> Json | None:
        now = fetch(server, at)
        return now if now and _all_labels(now) != _all_labels(found) else None

    answer: Json = server.patch(f"{at.collection}/{found['id']}", operations, once_changed)
    return answer


def _all_labels(found: Json) -> set[tuple[str | None, str]]:
    return {(name, tag) for name, holder in holders_in(found).items() for tag in labels_of(holder)}


def _strays(before: Json, after: Json, new: Sequence[Spot]) -> list[Spot]:
    """The tags that landed on a column which had just taken another's position."""
    successors = dict(zip(holders_in(before), holders_in(after), strict=False))
    moved = [spot for spot in new if successors.get(spot.column, spot.column) != spot.column]
    return [spot._replace(column=successors[spot.column]) for spot in moved]
