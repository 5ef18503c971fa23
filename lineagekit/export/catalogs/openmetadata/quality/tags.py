"""Tags, as suggestions beside whatever people have set."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial

from lineagekit.analysis.unread import Unread
from lineagekit.export.catalogs.links import StoredLineage
from lineagekit.export.catalogs.openmetadata.addresses import Address
from lineagekit.export.catalogs.openmetadata.columns import Json
from lineagekit.export.catalogs.openmetadata.directory import Entity, columns_in, fetch
from lineagekit.export.catalogs.openmetadata.draft import Draft, Placed
from lineagekit.export.catalogs.openmetadata.plan import Change
from lineagekit.export.catalogs.openmetadata.quality.classifying import (
    NOT_PERSONAL,
    SENSITIVE,
    catalog_tags,
    is_built_in,
    says_not_personal,
    wrongly_cleared,
)
from lineagekit.export.catalogs.openmetadata.server import Ref, Server
from lineagekit.model.edges import Node
from lineagekit.model.inputs import STAR

_SUGGESTED = {"source": "Classification", "labelType": "Automated", "state": "Suggested"}


@dataclass(slots=True)
class _Wish:
    """What the project says of one column or entity."""

    names: list[str] = field(default_factory=list)
    is_wrongly_cleared: bool = False
    may_lack_tags: bool = False


Wanted = dict[int | None, _Wish]
"""By the column's position, and under None for the entity itself."""


def plan_tags(draft: Draft, placed: Placed, lineage: StoredLineage) -> None:
    wanted = _wanted(draft, placed, wrongly_cleared(lineage.datasets.values()), lineage.unread)
    wishes = (wish for by_place in wanted.values() for wish in by_place.values())
    tags = [tag for wish in wishes for tag in catalog_tags(wish.names)]
    draft.directory.look_up(map(_classification, tags))
    draft.ensure(tags)
    draft.changes += [_suggestions(draft, entity, by_place) for entity, by_place in wanted.items()]


def _wanted(draft: Draft, placed: Placed, wrong: set[Node], unread: Unread) -> dict[Entity, Wanted]:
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
            wish.may_lack_tags |= unread.may_lack_annotations(dataset)
    return wanted


def _classification(tag: Address) -> Address:
    return Address("classification", tag.parts[:1])


def _suggestions(draft: Draft, entity: Entity, wanted: Wanted) -> Change:
    operations: list[Json] = []
    suggested: list[str] = []
    withdrawn: list[str] = []
    for position, wish in wanted.items():
        holder = (entity.found or {}) if position is None else entity.columns[position]
        path = "" if position is None else f"{entity.columns_path}/{position}"
        where = entity.address.parts[-1] if position is None else holder["name"]
        labels = holder.get("tags") or []
        new, gone = _new_and_gone(draft, wish, labels, f"`{where}` of {entity.address.fqn}")
        if (new or gone) and position is not None:
            operations.append({"op": "test", "path": f"{path}/name", "value": holder["name"]})
        for place in sorted(map(labels.index, gone), reverse=True):
            operations += _removal(f"{path}/tags/{place}", labels[place])
        operations += [
            {"op": "add", "path": f"{path}/tags/-", "value": {"tagFQN": t, **_SUGGESTED}} for t in new
        ]
        suggested += [f"{tag} on {where}" for tag in new]
        withdrawn += [f"{label['tagFQN']} on {where}" for label in gone]
    if not operations:
        return Change("keep", "tags", entity.address.fqn)
    write = partial(_suggest, entity.address, entity.ref, operations, _labels_in(entity.found or {}))
    said = {"suggests": suggested, "withdraws": withdrawn}
    detail = "; ".join(f"{verb} {', '.join(tags)}" for verb, tags in said.items() if tags)
    return Change("update", "tags", entity.address.fqn, detail, write)


def _removal(path: str, label: Json) -> list[Json]:
    """It fails if a person has confirmed or moved the label since the plan was made."""
    tests = [{"op": "test", "path": f"{path}/{key}", "value": label[key]} for key in ("tagFQN", "state")]
    return [*tests, {"op": "remove", "path": path}]


def _new_and_gone(draft: Draft, wish: _Wish, labels: list[Json], where: str) -> tuple[list[str], list[Json]]:
    """The tags to add, and the labels to take away."""
    new: list[str] = []
    gone: list[Json] = []
    if wish.is_wrongly_cleared and not wish.may_lack_tags:
        # The server's classifier passes over a column that has any tag of `PII`.
        clearing = [tag.fqn for tag in NOT_PERSONAL]
        gone += [label for label in labels if label["tagFQN"] in clearing and _is_like_ours(label)]
    for tag in catalog_tags(wish.names):
        entity, classification = draft.directory[tag], draft.directory[_classification(tag)]
        fqn, prefix = entity.address.fqn, f"{classification.address.fqn}."
        there = [label for label in labels if label not in gone]
        if not entity.usable or fqn in [*(label["tagFQN"] for label in there), *new]:
            continue
        is_exclusive = is_built_in(tag) or (classification.found or {}).get("mutuallyExclusive")
        rivals = [label for label in there if is_exclusive and label["tagFQN"].startswith(prefix)]
        staying = [label["tagFQN"] for label in rivals if not _gives_way(label, tag, wish)]
        staying += [other for other in new if is_exclusive and other.startswith(prefix)]
        if staying:
            effect = " Its samples are not masked until someone changes that." if tag == SENSITIVE else ""
            draft.notes.append(f"{fqn} is not suggested for {where}, whose {staying[0]} excludes it.{effect}")
        else:
            new.append(fqn)
            gone += rivals
    return new, gone


def _gives_way(label: Json, tag: Address, wish: _Wish) -> bool:
    if tag == SENSITIVE:
        return label.get("state") == "Suggested"
    is_protecting = label["tagFQN"] == SENSITIVE.fqn
    return is_built_in(tag) and _is_like_ours(label) and not is_protecting and not wish.may_lack_tags


def _is_like_ours(label: Json) -> bool:
    return _SUGGESTED.items() <= label.items()


def _labels_in(found: Json) -> list[list[str]]:
    holders = (found, *columns_in(found))
    return [[holder["name"], label["tagFQN"]] for holder in holders for label in holder.get("tags") or ()]


def _suggest(at: Address, ref: Ref, operations: list[Json], before: list[list[str]], server: Server) -> None:
    def have_changed() -> bool:
        return _labels_in(fetch(server, at) or {}) != before

    server.patch(f"{at.collection}/{server.id_of(ref)}", operations, have_changed)
