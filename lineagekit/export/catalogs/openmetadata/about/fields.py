"""Writing a field that people edit too. It is ours for as long as it holds what the record says we wrote."""

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

from lineagekit.export.catalogs.openmetadata.columns import Json
from lineagekit.export.catalogs.openmetadata.directory import Entity, columns_in, fetch
from lineagekit.export.catalogs.openmetadata.draft import Draft
from lineagekit.export.catalogs.openmetadata.plan import Change
from lineagekit.export.catalogs.openmetadata.record import Entry
from lineagekit.export.catalogs.openmetadata.server import NotAppliedError, Server

ITSELF = ""
"""In place of a column's name, for the entity's own field."""

Claims = Mapping[str, Collection[str]]
"""By column, the marks of what we may have written there."""


class Field(NamedTuple):
    kind: str
    """What a plan, the record and `--skip` call it."""
    key: str
    permission: str
    mark: Callable[[Any], str | None]
    """The same for a value as it is sent and as the server returns it. None for an empty one."""


class Wish(NamedTuple):
    value: Any
    is_sure: bool
    """The build read all that could say otherwise, so this may replace or remove what we wrote."""


def recorded_claims(draft: Draft, field: Field, entity: Entity) -> dict[str, list[str]]:
    return dict(draft.record.of(field.kind).get(entity.address.key, {}))


def holders_of(entity: Entity) -> dict[str, Json]:
    """The entity and its columns, as they will be once it is created or restructured."""
    return {ITSELF: entity.found or entity.body, **{column["name"]: column for column in entity.columns}}


def plan_field(
    draft: Draft, field: Field, entity: Entity, wishes: Mapping[str, Wish], claims: Claims
) -> None:
    holders, fqn = holders_of(entity), entity.address.fqn
    edits = _edits(field, holders, wishes, claims)
    before = _still_held(field, holders, claims)
    if not edits:
        draft.record.note(_entry(field, entity, before))
        if before:
            draft.changes.append(Change("keep", field.kind, fqn))
        return
    after = _with_edits(field, before, edits)
    either = {name: {*before.get(name, ()), *after.get(name, ())} for name in {*before, *after}}
    refusal = (
        f"The server refused to change some {field.kind}, which are left out. "
        f"Give the bot `{field.permission}`, or pass --skip {field.kind}."
    )
    draft.changes.append(
        Change(
            "update",
            field.kind,
            fqn,
            "; ".join(_remarks(edits, entity)),
            partial(_write, field, entity, {name: wishes[name] for name in edits}, either),
            _before=(_entry(field, entity, either),),
            _after=(_entry(field, entity, after),),
            _if_forbidden=refusal,
        )
    )


def _edits(field: Field, holders: Mapping[str, Json], wishes: Mapping[str, Wish], claims: Claims) -> Json:
    """The new values by column, with None for one to remove."""
    edits = {}
    for name, wish in wishes.items():
        if name not in holders:
            continue
        there = field.mark(holders[name].get(field.key))
        is_free = there is None or (wish.is_sure and there in claims.get(name, ()))
        if is_free and there != field.mark(wish.value):
            edits[name] = wish.value or None
    return edits


def _still_held(field: Field, holders: Mapping[str, Json], claims: Claims) -> Claims:
    marks = {name: field.mark(holders[name].get(field.key)) for name in claims if name in holders}
    return {name: [mark] for name, mark in marks.items() if mark and mark in claims[name]}


def _with_edits(field: Field, claims: Claims, edits: Json) -> Claims:
    kept = {name: marks for name, marks in claims.items() if name not in edits}
    return kept | {name: [mark] for name, value in edits.items() if (mark := field.mark(value))}


def _entry(field: Field, entity: Entity, claims: Claims) -> Entry:
    return Entry(field.kind, entity.address.key, {name: sorted(claims[name]) for name in claims} or None)


def _remarks(edits: Json, entity: Entity) -> Iterator[str]:
    for verb, is_set in (("sets", True), ("removes", False)):
        if names := [name for name, value in edits.items() if bool(value) == is_set]:
            yield f"{verb} {', '.join(name or f'the {entity.address.type}' for name in names)}"


def _write(field: Field, entity: Entity, wishes: Mapping[str, Wish], claims: Claims, server: Server) -> None:
    """A patch finds a column by its position, and a `test` of its name would need `EditAll`.

    So the entity is read just before the patch, and the positions are checked in the answer.
    """
    path = f"{entity.address.collection}/{server.id_of(entity.ref)}"

    def once_written() -> Json | None:
        now = fetch(server, entity.address)
        return now if now and not _edits(field, _holders_in(now), wishes, claims) else None

    before = _holders_in(fetch(server, entity.address) or {})
    if not (edits := _edits(field, before, wishes, claims)):
        return
    after = _holders_in(server.patch(path, list(_operations(field, entity, before, edits)), once_written))
    hit = [now for meant, now in zip(before, after, strict=False) if meant in edits and meant != now]
    if hit:
        undoing = {name: before.get(name, {}).get(field.key) for name in hit}
        server.patch(path, list(_operations(field, entity, after, undoing)))
        raise NotAppliedError("Its columns changed during the push. Push again.")


def _holders_in(found: Json) -> dict[str, Json]:
    return {ITSELF: found, **{column["name"]: column for column in columns_in(found)}}


def _operations(field: Field, entity: Entity, holders: Mapping[str, Json], edits: Json) -> Iterator[Json]:
    for position, (name, holder) in enumerate(holders.items(), start=-1):
        path = f"/{field.key}" if name == ITSELF else f"{entity.columns_path}/{position}/{field.key}"
        if edits.get(name):
            yield {"op": "add", "path": path, "value": edits[name]}
        elif name in edits and field.key in holder:
            yield {"op": "remove", "path": path}
