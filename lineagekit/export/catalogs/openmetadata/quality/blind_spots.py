"""Where the project may still have a rule or a tag that this build does not show."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from lineagekit.analysis.unread import Unread
from lineagekit.export.catalogs.openmetadata.addresses import quoted
from lineagekit.export.catalogs.openmetadata.draft import Placed
from lineagekit.model.datasets import Dataset
from lineagekit.model.document import LineageDocument
from lineagekit.model.edges import dataset_graph
from lineagekit.model.traversal import reachable

Files = Sequence[str] | None
"""Those that wrote a table when the project last had the rule or the tag. None if that was not recorded."""


class BlindSpots:
    def __init__(self, document: LineageDocument, placed: Placed, unread: Unread) -> None:
        self._document, self._unread = document, unread
        self._held: dict[str, list[Dataset]] = defaultdict(list)
        for dataset, entity in placed:
            self._held[entity.address.fqn].append(dataset)
        self._writing_files: dict[str, set[str]] = defaultdict(set)
        for step in document.steps:
            for name in step.writes:
                self._writing_files[name].update(filter(None, [step.file]))
        # A mistyped service makes every table absent, and must not make all that they hold stale.
        absent = [entity.address.parts[-1] for _, entity in placed if not entity.usable]
        self._absent_endings = tuple(f".{quoted(name)}".lower() for name in absent)

    def writing_files(self, fqn: str) -> list[str]:
        return sorted({file for dataset in self._datasets(fqn) for file in self._writing_files[dataset.name]})

    def reason_to_keep(self, fqn: str, files: Files) -> str | None:
        datasets = self._datasets(fqn)
        if fqn.lower().endswith(self._absent_endings):
            return "a dataset of that name was not found"
        is_hidden = self._unread.hides_files and not datasets
        is_affected = any(map(self._unread.may_lack_annotations, datasets))
        if is_hidden or is_affected or self._has_unread_writer(fqn, files):
            return "what defines its table could not be read in full"
        return None

    def with_unknown_lineage(self, once_written: Iterable[tuple[str, Files]]) -> set[str]:
        """The entities into which a tag may flow unseen."""
        written = (dataset for dataset in self._document.datasets if not dataset.is_source)
        starts = {dataset.name for dataset in written if self._unread.may_lack_lineage(dataset)}
        for fqn, files in once_written:
            if self._has_unread_writer(fqn, files):
                starts.update(dataset.name for dataset in self._datasets(fqn))
        graph = dataset_graph(self._document.datasets)
        names = set(reachable(starts, lambda name: graph.succ.get(name, ())))
        return {fqn for fqn, held in self._held.items() if any(dataset.name in names for dataset in held)}

    def _has_unread_writer(self, fqn: str, files: Files) -> bool:
        has_known_writer = not all(dataset.is_source for dataset in self._datasets(fqn))
        unread = self._unread.files if has_known_writer else self._unread.files | self._unread.opaque_files
        return bool(unread) if files is None else not unread.isdisjoint(files)

    def _datasets(self, fqn: str) -> list[Dataset]:
        return self._held.get(fqn, [])
