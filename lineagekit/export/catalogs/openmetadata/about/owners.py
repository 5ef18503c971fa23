"""The owners of tables, containers and dashboards, among the catalog's teams and users."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property

from lineagekit.export.catalogs.http import NOT_ALLOWED, RefusedError
from lineagekit.export.catalogs.openmetadata.about.fields import (
    ITSELF,
    Field,
    Wish,
    plan_field,
    recorded_claims,
)
from lineagekit.export.catalogs.openmetadata.about.subjects import Subject, is_fully_read
from lineagekit.export.catalogs.openmetadata.columns import Json
from lineagekit.export.catalogs.openmetadata.directory import Entity
from lineagekit.export.catalogs.openmetadata.draft import Draft
from lineagekit.export.catalogs.openmetadata.record import mark_of
from lineagekit.export.catalogs.openmetadata.sight import Sight

_MATCHED_BY = ("name", "email", "displayName")


def _mark(owners: list[Json] | None) -> str | None:
    """An entity with no owner of its own shows that of its schema or service."""
    ids = sorted(owner["id"] for owner in owners or () if not owner.get("inherited"))
    return mark_of(" ".join(ids)) if ids else None


_OWNERS = Field("owners", "owners", "EditOwners", _mark)


def plan_owners(draft: Draft, subjects: Mapping[Entity, Sequence[Subject]], sight: Sight) -> None:
    people = _People(draft)
    for entity, owned in subjects.items():
        claims = recorded_claims(draft, _OWNERS, entity)
        there = _mark((entity.found or {}).get("owners"))
        label = next((subject.owner for subject in owned if subject.owner), None)
        if there and there not in claims.get(ITSELF, ()):
            wishes = {}
        elif label is None:
            wishes = {ITSELF: Wish(None, is_fully_read(owned, sight))}
        else:
            owners = people.called(label)
            wishes = {ITSELF: Wish(owners, owners is not None and not sight.unread.hides_annotations)}
        plan_field(draft, _OWNERS, entity, wishes, claims)


class _People:
    """The catalog's teams and users, which are listed when first needed."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft

    def called(self, label: str) -> list[Json] | None:
        """References to those that `label` names, parted by commas. None if the server does not say."""
        if self._index is None:
            return None
        names = [label] if self._matches(label) else filter(str.strip, label.split(","))
        owners = list({owner["id"]: owner for name in names if (owner := self._one(name.strip()))}.values())
        if len(owners) > 1 and any(owner["type"] == "team" for owner in owners):
            self._draft.notes.append(
                f"Of the owners `{label}`, only the first is set: the catalog allows one team, or users."
            )
            return owners[:1]
        return owners

    def _one(self, name: str) -> Json | None:
        found = self._matches(name)
        if len(found) == 1:
            return found[0]
        cure = (
            "several teams or users are called that. Give the name or the email address of one"
            if found
            else "the catalog has no such user, or team of the type Group. Add one, or correct the name"
        )
        self._draft.notes.append(f"The owner `{name}` is left out: {cure}.")
        return None

    def _matches(self, name: str) -> list[Json]:
        """A team comes before a user of the same name, as with OpenMetadata's own connectors."""
        index, text = self._index or {}, name.strip().removeprefix("@").casefold()
        keys = ((key, type_, text) for key in _MATCHED_BY for type_ in ("team", "user"))
        return next((index[key] for key in keys if key in index), [])

    @cached_property
    def _index(self) -> Mapping[tuple[str, str, str], list[Json]] | None:
        try:
            listed = {
                type_: list(self._draft.server.listing(f"/v1/{type_}s", {})) for type_ in ("team", "user")
            }
        except RefusedError as error:
            if error.status not in NOT_ALLOWED:
                raise
            self._draft.notes.append(f"Owners are skipped, as teams and users cannot be listed: {error}")
            return None
        index = defaultdict(list)
        for type_, rows in listed.items():
            for found in (row for row in rows if row.get("teamType", "Group") == "Group"):
                for key in filter(found.get, _MATCHED_BY):
                    index[key, type_, found[key].casefold()].append({"id": found["id"], "type": type_})
        return index
