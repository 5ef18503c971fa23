"""What one side of a diff can be trusted to say."""

from collections import defaultdict
from functools import cached_property

from lineagekit.model.datasets import Column, Dataset, Step
from lineagekit.model.diagnostics import Diagnostic
from lineagekit.model.document import LineageDocument
from lineagekit.model.edges import Network
from lineagekit.model.inputs import STAR
from lineagekit.model.needs import Need, word_marks
from lineagekit.model.secrets.records import dataset_without_secrets


class Side:
    """A document, indexed."""

    def __init__(self, document: LineageDocument) -> None:
        # A stored document may hold a secret that the other side hides, which is no change.
        self.datasets = {dataset.name: dataset_without_secrets(dataset) for dataset in document.datasets}
        self.exposures = document.exposures
        self.errors = [found for found in document.diagnostics if found.severity == "error"]
        self.writers: dict[str, list[Step]] = defaultdict(list)
        for step in document.steps:
            for name in step.writes:
                self.writers[name].append(step)
        self.diagnostics: dict[str | None, list[Diagnostic]] = defaultdict(list)
        for found in document.diagnostics:
            self.diagnostics[found.dataset].append(found)
        self.knows_needs = document.needs is not None
        self._needs: dict[str, list[Need]] = defaultdict(list)
        for need in document.needs or ():
            self._needs[need.kind].append(need)
        self.unread = [error for error in self.errors if not self._is_about_a_known_dataset(error)]
        """The errors of code that left no other trace in the document."""

    @cached_property
    def network(self) -> Network:
        return Network(self.datasets)

    def _is_about_a_known_dataset(self, error: Diagnostic) -> bool:
        dataset = self.datasets.get(error.dataset or "")
        return dataset is not None and (is_defined(dataset) or dataset.contract is not None)

    def needs(self, *kinds: str) -> list[Need]:
        return [need for kind in kinds for need in self._needs[kind]]

    def sql_of(self, dataset: str) -> str:
        return "\n".join(step.sql or "" for step in self.writers.get(dataset, ()))

    def words_of(self, dataset: Dataset) -> str:
        """The marks of the words in the SQL that makes it, read or not. Empty if there is none."""
        if sql := self.sql_of(dataset.name).strip():
            return word_marks(sql)
        name = dataset.name.rpartition(".")[2].lower()
        own = (need for need in self._needs["unread"] if (need.reader or "").lower() == name)
        return next((need.detail for need in own if need.detail), "")

    def code_of(self, dataset: str) -> list[str] | None:
        """What its steps say, whatever their layout. None if that is not known of each."""
        steps = self.writers.get(dataset, ())
        codes = [step.code_fingerprint or "".join((step.sql or "").lower().split()) for step in steps]
        return sorted(codes) if all(codes) else None

    def files(self) -> set[str | None]:
        of_steps = {step.file for steps in self.writers.values() for step in steps}
        return of_steps | {dataset.file for dataset in self.datasets.values()}

    def files_of(self, dataset: Dataset) -> set[str | None]:
        return {dataset.file, *(step.file for step in self.writers.get(dataset.name, ()))}


def is_defined(dataset: Dataset) -> bool:
    """Whether the project's code makes it. Any other dataset is there only because something mentions it."""
    return not dataset.is_source or dataset.file is not None or dataset.line is not None


def is_private(dataset: Dataset) -> bool:
    """Whether nothing outside the project's own steps could read it."""
    return dataset.kind == "temporary"


def is_unreadable(dataset: Dataset) -> bool:
    return dataset.row_confidence == "unknown"


def stated_columns(dataset: Dataset) -> dict[str, Column]:
    """Its columns, less those that are listed only because a reader asks for them."""
    columns = {column.name: column for column in dataset.columns}
    if dataset.columns_complete:
        return columns
    star = columns.get(STAR)
    borrowed = (None, star and star.fingerprint)
    return {
        name: column
        for name, column in columns.items()
        if column.fingerprint not in borrowed or (column is star and not dataset.is_source)
    }
