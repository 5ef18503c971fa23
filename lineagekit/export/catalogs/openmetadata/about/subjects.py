"""What a project describes and gives owners to: its datasets and its exposures."""

from collections.abc import Iterable, Sequence

from lineagekit.analysis.unread import Unread
from lineagekit.export.catalogs.openmetadata.addresses import Address
from lineagekit.export.catalogs.openmetadata.directory import Entity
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


def is_fully_read(subjects: Sequence[Subject], unread: Unread) -> bool:
    """Whether what the build does not say of them is not said anywhere in the project."""
    datasets = (subject for subject in subjects if isinstance(subject, Dataset))
    return not unread.hides_files and not any(map(unread.may_lack_annotations, datasets))
