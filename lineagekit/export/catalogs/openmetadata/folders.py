"""The container that a storage connector makes for an object, a glob or a hive folder."""

import re
from typing import NamedTuple

from lineagekit.export.catalogs.openmetadata.addresses import Address, address
from lineagekit.export.catalogs.openmetadata.bodies import is_made_by_us
from lineagekit.export.catalogs.openmetadata.directory import Directory, Entity

_PATTERN_OR_PARTITION = re.compile(r"[*?\[{=]")
_WHOLE_FOLDER = re.compile(r"\*+(\.[\w*]+)*|[^=]+=.*")


class _Candidate(NamedTuple):
    address: Address
    needs_columns: bool
    """It holds more than the location names, so it fits only if the connector took it for one dataset."""


def connectors_containers(directory: Directory, locations: dict[Address, str]) -> dict[Address, Entity]:
    """For each address that no connector's container has, the one that stands for its location, if any."""
    candidates = {
        own: _candidates(own.parts[0], location)
        for own, location in locations.items()
        if "://" in location and not _is_a_connectors(directory[own])
    }
    directory.look_up(candidate.address for listed in candidates.values() for candidate in listed)
    chosen: dict[Address, Entity] = {}
    for own, listed in candidates.items():
        for candidate in listed:
            entity = directory[candidate.address]
            if _is_a_connectors(entity) and (entity.columns or not candidate.needs_columns):
                chosen.setdefault(own, entity)
    return chosen


def _is_a_connectors(entity: Entity) -> bool:
    return entity.found is not None and not is_made_by_us(entity.found)


def _candidates(service: str, location: str) -> list[_Candidate]:
    """A connector names a dataset by its folder's whole path, and nests the folders of other objects."""
    bucket, _, key = location.partition("://")[2].partition("/")
    names = list(filter(None, key.split("/")))
    end = next((at for at, name in enumerate(names) if _PATTERN_OR_PARTITION.search(name)), len(names))
    folder, inside = names[:end], names[end:]
    if not folder:
        return []
    needs_columns = not all(map(_WHOLE_FOLDER.fullmatch, inside))
    paths = ["/".join(folder)], folder
    return [_Candidate(address("container", service, bucket, *path), needs_columns) for path in paths]
