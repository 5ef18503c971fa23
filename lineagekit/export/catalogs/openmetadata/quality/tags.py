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


@dataclass(slots=True)
class _TagEdit:
    """The labels that one column or entity has, the tags to add, and the labels to take away."""

    labels: list[Json]
    new: list[str] = field(default_factory=list)
    gone: list[Json] = field(default_factory=list)

    @property
    def kept(self) -> list[Json]:
        return [label for label in self.labels if label not in self.gone]

    def has(self, fqn: str) -> bool:
        return fqn in self.new or any(label["tagFQN"] == fqn for label in self.kept)

    def displace_rivals(self, tag: Address, classification: str, wish: _Wish) -> str | None:
        """Take away the other labels of an exclusive classification, or give the tag that has to stay."""
        prefix = f"{classification}."
        rivals = [label for label in self.kept if label["tagFQN"].startswith(prefix)]
        for label in rivals:
            if not _gives_way(label, tag, wish):
                return str(label["tagFQN"])
        for other in self.new:
            if other.startswith(prefix):
                return other
        self.gone += rivals
        return None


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


@dataclass(slots=True)
class _Patch:
    """The JSON Patch for one entity, and what it does in words."""

    operations: list[Json] = field(default_factory=list)
    suggested: list[str] = field(default_factory=list)
    withdrawn: list[str] = field(default_factory=list)

    @property
    def detail(self) -> str:
        said = {"suggests": self.suggested, "withdraws": self.withdrawn}
        return "; ".join(f"{verb} {', '.join(tags)}" for verb, tags in said.items() if tags)

    def add(self, path: str, name: str, edit: _TagEdit) -> None:
        """`path` leads to the column or the entity that is called `name`."""
        for index in sorted(map(edit.labels.index, edit.gone), reverse=True):
            self.operations += _removal(f"{path}/tags/{index}", edit.labels[index])
        for tag in edit.new:
            label = {"tagFQN": tag, **_SUGGESTED}
            self.operations.append({"op": "add", "path": f"{path}/tags/-", "value": label})
            self.suggested.append(f"{tag} on {name}")
        self.withdrawn += [f"{label['tagFQN']} on {name}" for label in edit.gone]


def _suggestions(draft: Draft, entity: Entity, wanted: Wanted) -> Change:
    found, patch = entity.found or {}, _Patch()
    for position, wish in wanted.items():
        if position is None:
            holder, path, name = found, "", entity.address.parts[-1]
        else:
            holder, path = entity.columns[position], f"{entity.columns_path}/{position}"
            name = holder["name"]
        edit = _tag_edit(draft, wish, holder.get("tags") or [], f"`{name}` of {entity.address.fqn}")
        if (edit.new or edit.gone) and position is not None:
            patch.operations.append({"op": "test", "path": f"{path}/name", "value": name})
        patch.add(path, name, edit)
    if not patch.operations:
        return Change("keep", "tags", entity.address.fqn)
    write = partial(_suggest, entity.address, entity.ref, patch.operations, _labels_in(found))
    return Change("update", "tags", entity.address.fqn, patch.detail, write)


def _removal(path: str, label: Json) -> list[Json]:
    """It fails if a person has confirmed or moved the label since the plan was made."""
    tests = [{"op": "test", "path": f"{path}/{key}", "value": label[key]} for key in ("tagFQN", "state")]
    return [*tests, {"op": "remove", "path": path}]


def _tag_edit(draft: Draft, wish: _Wish, labels: list[Json], where: str) -> _TagEdit:
    edit = _TagEdit(labels)
    if wish.is_wrongly_cleared and not wish.may_lack_tags:
        # The server's classifier passes over a column that has any tag of `PII`.
        edit.gone += filter(_is_our_clearing, labels)
    for tag in catalog_tags(wish.names):
        entity, classification = draft.directory[tag], draft.directory[_classification(tag)]
        fqn = entity.address.fqn
        if not entity.usable or edit.has(fqn):
            continue
        is_exclusive = is_built_in(tag) or (classification.found or {}).get("mutuallyExclusive")
        if is_exclusive and (staying := edit.displace_rivals(tag, classification.address.fqn, wish)):
            effect = " Its samples are not masked until someone changes that." if tag == SENSITIVE else ""
            draft.notes.append(f"{fqn} is not suggested for {where}, whose {staying} excludes it.{effect}")
        else:
            edit.new.append(fqn)
    return edit


def _is_our_clearing(label: Json) -> bool:
    return any(label["tagFQN"] == tag.fqn for tag in NOT_PERSONAL) and _is_like_ours(label)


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
