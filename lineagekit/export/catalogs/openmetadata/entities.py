"""Giving each dataset its table or container."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial

from lineagekit.analysis.unread import Unread
from lineagekit.export.catalogs.openmetadata.addresses import (
    Address,
    dataset_address,
    original_name,
    stored_name,
)
from lineagekit.export.catalogs.openmetadata.bodies import (
    MADE_IN_PART,
    MADE_WHOLE,
    as_far_as_read,
    column_bodies,
)
from lineagekit.export.catalogs.openmetadata.columns import Json
from lineagekit.export.catalogs.openmetadata.directory import Directory, Entity, columns_in, fetch
from lineagekit.export.catalogs.openmetadata.draft import Draft, Placed
from lineagekit.export.catalogs.openmetadata.plan import Change
from lineagekit.export.catalogs.openmetadata.server import Server
from lineagekit.model.datasets import Dataset, Project


def find_entities(
    directory: Directory, datasets: Iterable[Dataset], project: Project, storage_service: str | None
) -> Placed:
    """The entity of each dataset but the unnamed frames, whether the catalog has it or not."""
    named = [dataset for dataset in datasets if dataset.kind != "frame"]
    addresses = [dataset_address(dataset, project, storage_service) for dataset in named]
    directory.look_up(addresses)
    placed = [(dataset, directory[address]) for dataset, address in zip(named, addresses, strict=True)]
    for dataset, entity in placed:
        entity.claimed.update(stored_name(column.name) for column in dataset.columns)
    return placed


def plan_entities(draft: Draft, placed: Placed, unread: Unread, *, create_missing: bool) -> None:
    held: dict[Entity, list[Dataset]] = defaultdict(list)
    for dataset, entity in placed:
        held[entity].append(as_far_as_read(dataset, unread))
    if create_missing:
        draft.create(held)
    for entity, datasets in held.items():
        if entity.found:
            draft.changes.append(_completed(entity, datasets, create_missing))
        elif not entity.planned:
            cure = "Pass --create-missing to create it, or correct its name in lineagekit.toml."
            draft.gaps.append(entity.obstacle or f"{absence(entity)} {cure}")


def absence(entity: Entity) -> str:
    return f"{entity.address.type} {entity.address.fqn} is not in the catalog."


def _completed(entity: Entity, datasets: list[Dataset], create_missing: bool) -> Change:
    """Add new columns to an entity that we created. Any other's columns are its connector's business."""
    address = entity.address
    new = _lacking_columns(entity, datasets) if create_missing else []
    if not new:
        return Change("keep", address.type, address.fqn)
    entity.add_columns(new)
    write = partial(_add_columns, address, str(entity.ref.id), entity.columns_path, new)
    return Change("update", address.type, address.fqn, f"adds {', '.join(c['name'] for c in new)}", write)


def _lacking_columns(entity: Entity, datasets: list[Dataset]) -> list[Json]:
    made = (entity.found or {}).get("sourceHash")
    if made == MADE_WHOLE:
        # The columns that readers ask of an unreadable table are no news to one that was made whole.
        datasets = [dataset for dataset in datasets if not _is_a_blank(dataset)]
    elif made != MADE_IN_PART:
        return []
    return [body for body in column_bodies(datasets) if not entity.column(original_name(body["name"]))]


def _is_a_blank(dataset: Dataset) -> bool:
    return dataset.row_confidence == "unknown" and not dataset.columns_complete


def _add_columns(address: Address, entity_id: str, path: str, columns: list[Json], server: Server) -> None:
    def are_there() -> bool:
        return columns[0]["name"] in [column["name"] for column in columns_in(fetch(server, address) or {})]

    operations = [{"op": "add", "path": f"{path}/-", "value": column} for column in columns]
    server.patch(f"{address.collection}/{entity_id}", operations, are_there)
