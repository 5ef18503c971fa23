"""Planning and writing the columns of the entities that lineagekit created."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from lineagekit.export.catalogs.openmetadata.addresses import stored_name
from lineagekit.export.catalogs.openmetadata.bodies import (
    MADE_IN_PART,
    MADE_WHOLE,
    are_whole,
    column_bodies,
    is_made_by_us,
    without_descriptions,
)
from lineagekit.export.catalogs.openmetadata.columns import Json
from lineagekit.export.catalogs.openmetadata.directory import Entity, columns_in, fetch
from lineagekit.export.catalogs.openmetadata.draft import Draft
from lineagekit.export.catalogs.openmetadata.plan import Change
from lineagekit.export.catalogs.openmetadata.record import mark_of
from lineagekit.export.catalogs.openmetadata.server import NotAppliedError, Server
from lineagekit.export.catalogs.openmetadata.sight import Sight
from lineagekit.export.catalogs.openmetadata.structure.fitting import (
    Model,
    differences,
    fitted,
    structure_mark,
)
from lineagekit.export.catalogs.openmetadata.structure.outdated import is_outdated, outdated_entry
from lineagekit.export.catalogs.openmetadata.structure.remapping import plan_remapping
from lineagekit.export.catalogs.openmetadata.structure.roles import (
    Role,
    Standing,
    recorded_standing,
    role_in_source,
)
from lineagekit.model.datasets import Dataset, Step

_NOT_PULLED = "Until then, `pull` leaves it out."


def plan_structures(
    draft: Draft,
    held: Mapping[Entity, Sequence[Dataset]],
    sight: Sight,
    steps: Iterable[Step],
    *,
    may_add: bool,
) -> None:
    """Any other entity's columns are its connector's business."""
    statements: dict[str, list[str]] = defaultdict(list)
    for step in steps:
        for name in step.writes:
            statements[name].append(step.sql or "")
    changed = []
    for entity, datasets in held.items():
        change = Change("keep", entity.address.type, entity.address.fqn)
        if entity.planned or is_made_by_us(entity.found):
            code = mark_of(";".join(sql for dataset in datasets for sql in statements[dataset.name]))
            change = _Follower(draft, entity, datasets, sight, code).plan(may_add=may_add) or change
        if entity.found:
            draft.changes.append(change)
        if change.action == "update":
            changed.append(entity)
    plan_remapping(draft, changed)


class _Follower:
    """One entity that lineagekit created, with its datasets and the mark of the SQL that writes them."""

    def __init__(
        self, draft: Draft, entity: Entity, datasets: Sequence[Dataset], sight: Sight, code: str
    ) -> None:
        self._draft, self._entity, self._stored = draft, entity, list(entity.columns)
        self._was_whole = (entity.found or {}).get("sourceHash") != MADE_IN_PART
        self._is_source = all(dataset.is_source for dataset in datasets)
        self._earlier = recorded_standing(draft, entity) or Standing("reader")
        self._code = code
        self._has_failed = any(dataset.name in sight.unread.datasets for dataset in datasets)
        sure = (column for dataset in datasets for column in dataset.columns if not column.type_guessed)
        self._claimed = Model(
            column_bodies(map(without_descriptions, datasets)),
            is_whole=are_whole(datasets),
            typed=frozenset(stored_name(column.name) for column in sure),
        )
        # A push of some files may leave out the one that adds a column.
        names = {column["name"].lower() for column in self._claimed.columns}
        self._may_lack_a_file = sight.may_be_a_part and any(
            c["name"].lower() not in names for c in self._stored
        )
        self._is_in_doubt = self._may_lack_a_file or any(map(sight.unread.may_lack_annotations, datasets))

    def plan(self, *, may_add: bool) -> Change | None:
        entity, record = self._entity, self._draft.record
        role = self._role()
        entity.follows_us = role != "reader"
        is_known = self._claimed.is_whole and not self._is_in_doubt
        record.note(self._standing(role, is_known=is_known).entry(entity))
        if entity.planned:
            return None
        model = self._model(role, may_add=may_add)
        columns = fitted(self._stored, model)
        is_settled = is_known or (role == "reader" and not self._is_in_doubt)
        was_outdated = is_outdated(record, entity) and not is_settled
        stays_outdated = self._stays_outdated(role, model, columns) or was_outdated
        left = outdated_entry(entity, columns if stays_outdated else None)
        if change := self._change(model, columns):
            entity.set_columns(columns)
            return replace(change, _before=(outdated_entry(entity, self._stored),), _after=(left,))
        record.note(left)
        return None

    def _role(self) -> Role:
        if not self._is_source:
            return "writer"
        return role_in_source(self._draft, self._entity, would_change=self._differs(self._stored))

    def _standing(self, role: Role, *, is_known: bool) -> Standing:
        if self._earlier.role == "writer" and (self._is_in_doubt or (role == "writer" and not is_known)):
            return self._earlier
        return Standing(role, self._code) if role == "writer" else Standing(role)

    def _differs(self, columns: list[Json]) -> bool:
        return structure_mark(fitted(columns, self._claimed)) != structure_mark(columns)

    def _model(self, role: Role, *, may_add: bool) -> Model:
        if role != "reader" and not self._is_in_doubt:
            return self._claimed._replace(may_add=may_add)
        # What readers ask of a table is no news to one that was made whole: it may have been dropped.
        is_blank = not self._claimed.is_whole and (self._has_failed or self._is_source)
        may_add &= not (self._was_whole and (role == "reader" or is_blank))
        return Model(self._claimed.columns, is_whole=False, may_add=may_add, typed=frozenset())

    def _stays_outdated(self, role: Role, model: Model, columns: list[Json]) -> bool:
        """Notes why, if so."""
        if role == "reader" or self._has_failed or not (self._was_whole or model.is_whole):
            return False
        if self._differs(columns) and not self._is_in_doubt:
            reason = "lacks columns that the project has. Pass --create-missing to add them"
        elif self._differs(columns) and self._claimed.is_whole and self._may_lack_a_file:
            reason = "keeps its columns, as this may be only a part of the project. If not, pass --prune"
        elif self._differs(columns) and self._claimed.is_whole:
            reason = "keeps its columns, as the build could not read everything. Correct that, and push again"
        elif role == "writer" and not self._claimed.is_whole and self._has_other_code():
            reason = "keeps its columns, as not all of its new ones are known. Give its sources schemas"
        else:
            return False
        self._draft.notes.append(f"{self._entity.address.fqn} {reason}. {_NOT_PULLED}")
        return True

    def _has_other_code(self) -> bool:
        return not self._is_in_doubt and self._earlier.code not in ("", self._code)

    def _change(self, model: Model, columns: list[Json]) -> Change | None:
        address = self._entity.address
        remarks = list(differences(self._stored, columns))
        if _is_completed(model, columns) and not self._was_whole:
            remarks.append("has all its columns now")
        if not remarks:
            return None
        refusal = (
            f"{address.fqn} keeps its columns, as the server refused to change them. "
            f"Give the bot `EditAll` on it. {_NOT_PULLED}"
        )
        write = partial(_write, self._entity, model)
        return Change("update", address.type, address.fqn, "; ".join(remarks), write, _if_forbidden=refusal)


def _is_completed(model: Model, columns: Sequence[Json]) -> bool:
    return model.is_whole and len(columns) == len(model.columns)


def _write(entity: Entity, model: Model, server: Server) -> None:
    """With the entity as it is at this moment: someone may have edited it since the plan was made."""
    address = entity.address
    found = fetch(server, address)
    if found is None:
        raise NotAppliedError("It is no longer in the catalog. Push again.")
    if not is_made_by_us(found):
        raise NotAppliedError("A connector has taken it over since the plan was made. Push again.")
    stored = columns_in(found)
    columns = fitted(stored, model)
    is_grown = not model.is_whole and len(columns) > len(stored)
    was_whole = found["sourceHash"] != MADE_IN_PART
    is_whole = _is_completed(model, columns) or (was_whole and not is_grown)
    # The server does not take another order for a change, and stores it only along with one.
    new_hash = f"{MADE_WHOLE}:{structure_mark(columns)}" if is_whole else MADE_IN_PART
    operations: list[Json] = [
        {"op": "add", "path": entity.columns_path, "value": columns},
        {"op": "add", "path": "/sourceHash", "value": new_hash},
    ]

    def has_them() -> bool:
        now = fetch(server, address) or {}
        return (now.get("sourceHash"), structure_mark(columns_in(now))) == (new_hash, structure_mark(columns))

    server.patch(f"{address.collection}/{found['id']}", operations, has_them)
