"""What a project describes and gives owners to: its datasets and its exposures."""

from collections.abc import Iterable, Sequence

from lineagekit.export.catalogs.openmetadata.addresses import Address
from lineagekit.export.catalogs.openmetadata.directory import Entity
from lineagekit.export.catalogs.openmetadata.sight import Sight
from lineagekit.model.datasets import Dataset, Exposure

Subject = Dataset | Exposure


def subjects_by_entity(placed: Iterable[tuple[Subject, Entity]]) -> dict[Entity, list[Subject]]:
    """Of several that share an entity, the first that says something is heard."""
    first: dict[Address, Entity] = {}
    subjects: dict[Entity, list[Subject]] = {}
    for subject, entity in placed:
        if entity.usable:
            subjects.setdefault(first.setdefault(entity.address, entity), []).append(subject)
    return subjects


def is_fully_read(subjects: Sequence[Subject], sight: Sight) -> bool:
    """Whether what the build does not say of them is not said anywhere in the project."""
    datasets = (subject for subject in subjects if isinstance(subject, Dataset))
    hides_some = sight.may_be_a_part or sight.unread.hides_files
    return not hides_some and not any(map(sight.unread.may_lack_annotations, datasets))
