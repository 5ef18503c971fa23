"""Giving each dataset its table or container."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from lineagekit.analysis.unread import Unread
from lineagekit.export.catalogs.openmetadata.addresses import dataset_address, stored_name
from lineagekit.export.catalogs.openmetadata.bodies import as_far_as_read, without_descriptions
from lineagekit.export.catalogs.openmetadata.directory import Directory, Entity
from lineagekit.export.catalogs.openmetadata.draft import Draft, Placed
from lineagekit.export.catalogs.openmetadata.folders import connectors_containers
from lineagekit.model.datasets import Dataset, Project


def find_entities(
    directory: Directory, datasets: Iterable[Dataset], project: Project, storage_service: str | None
) -> Placed:
    """The entity of each dataset but the unnamed frames, whether the catalog has it or not."""
    named = [dataset for dataset in datasets if dataset.kind != "frame"]
    addresses = [dataset_address(dataset, project, storage_service) for dataset in named]
    directory.look_up(addresses)
    pairs = list(zip(named, addresses, strict=True))
    files = {address: dataset.name for dataset, address in pairs if address.type == "container"}
    theirs = connectors_containers(directory, files)
    placed = [(dataset, theirs.get(address) or directory[address]) for dataset, address in pairs]
    for dataset, entity in placed:
        entity.claimed.update(stored_name(column.name) for column in dataset.columns)
    return placed


def plan_entities(
    draft: Draft, placed: Placed, unread: Unread, *, create_missing: bool, describe: bool = True
) -> Mapping[Entity, Sequence[Dataset]]:
    """Create or report the absent ones. Returns each entity with its datasets, as far as they were read."""
    held: dict[Entity, list[Dataset]] = defaultdict(list)
    for dataset, entity in placed:
        held[entity].append(as_far_as_read(dataset if describe else without_descriptions(dataset), unread))
    if create_missing:
        draft.create(held)
    for entity in held:
        if not entity.usable:
            cure = "Pass --create-missing to create it, or correct its name in lineagekit.toml."
            draft.gaps.append(entity.obstacle or f"{absence(entity)} {cure}")
    return held


def absence(entity: Entity) -> str:
    return f"{entity.address.type} {entity.address.fqn} is not in the catalog."
