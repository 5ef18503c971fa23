"""The descriptions of tables, containers, their columns, and dashboards."""

import html
import re
from collections.abc import Mapping, Sequence

from lineagekit.export.catalogs.openmetadata.about.fields import (
    ITSELF,
    Claims,
    Field,
    Wish,
    holders_of,
    plan_field,
    recorded_claims,
)
from lineagekit.export.catalogs.openmetadata.about.subjects import Subject, is_fully_read
from lineagekit.export.catalogs.openmetadata.bodies import description_text
from lineagekit.export.catalogs.openmetadata.directory import Entity
from lineagekit.export.catalogs.openmetadata.draft import Draft
from lineagekit.export.catalogs.openmetadata.record import mark_of
from lineagekit.export.catalogs.openmetadata.sight import Sight
from lineagekit.export.catalogs.openmetadata.structure.roles import predates_record
from lineagekit.model.datasets import Dataset

_FIRST_VERSION = 0.1
# The server's sanitiser drops control characters, and parts `{{` with a comment.
_NO_TEXT = re.compile(r"<!-- -->|[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# What the catalog's editor leaves of a text that a person has cleared.
_CLEARED = ("", "<p></p>")


def _mark(description: str | None) -> str | None:
    text = (description or "").strip()
    return None if text in _CLEARED else mark_of(html.unescape(_NO_TEXT.sub("", text)).strip())


_DESCRIPTION = Field("descriptions", "description", "EditDescription", _mark)


def plan_descriptions(draft: Draft, subjects: Mapping[Entity, Sequence[Subject]], sight: Sight) -> None:
    for entity, described in subjects.items():
        wishes = _wishes(entity, described, sight)
        claims = {**recorded_claims(draft, _DESCRIPTION, entity), **_given_at_creation(draft, entity, wishes)}
        plan_field(draft, _DESCRIPTION, entity, wishes, claims)


def _wishes(entity: Entity, subjects: Sequence[Subject], sight: Sight) -> dict[str, Wish]:
    is_read = is_fully_read(subjects, sight)
    datasets = [subject for subject in subjects if isinstance(subject, Dataset)]
    # A column behind a `*` may inherit a description that this build cannot see.
    sees_all = is_read and all(dataset.is_source or dataset.columns_complete for dataset in datasets)
    wishes = {column["name"]: Wish(None, sees_all) for column in entity.columns} | {
        ITSELF: Wish(None, is_read)
    }
    for subject in reversed(subjects):
        if text := description_text(subject.description):
            wishes[ITSELF] = Wish(text, not sight.unread.hides_annotations)
    for column in (column for dataset in reversed(datasets) for column in dataset.columns):
        if not (stored := entity.column(column.name)):
            continue
        if text := description_text(column.description):
            is_sure = is_read if column.description_from else not sight.unread.hides_annotations
            wishes[stored["name"]] = Wish(text, is_sure)
        elif not wishes[stored["name"]].value:
            wishes[stored["name"]] = Wish(None, is_read and column.confidence == "exact")
    return wishes


def _given_at_creation(draft: Draft, entity: Entity, wishes: Mapping[str, Wish]) -> Claims:
    """Those that came with an entity that lineagekit created, whether or not it kept a record then."""
    if not entity.follows_us:
        return {}
    is_untouched = predates_record(draft) and _is_as_created(draft, entity)
    claims = {}
    for name, holder in holders_of(entity).items():
        there, wanted = _mark(holder.get("description")), _mark(wishes[name].value)
        if there and wanted and (there == wanted or is_untouched):
            claims[name] = [there]
    return claims


def _is_as_created(draft: Draft, entity: Entity) -> bool:
    found = entity.found or {}
    is_by_our_bot = found.get("updatedBy") == (draft.pipeline.found or {}).get("updatedBy")
    return is_by_our_bot and found.get("version", _FIRST_VERSION) == _FIRST_VERSION
