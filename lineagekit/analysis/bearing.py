"""Which of a document's diagnostics could change an answer about a part of it."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from lineagekit.analysis.unread import what_is_unread
from lineagekit.model.datasets import Dataset
from lineagekit.model.diagnostics import Diagnostic
from lineagekit.model.document import LineageDocument
from lineagekit.model.edges import Direction, Node

# Each of these makes some columns or the rows of its dataset `inferred`, and says nothing of the others.
_DOUBTS = frozenset({"unknown-schema", "unresolved-column", "unknown-position"})
_NOT_ABOUT_EDGES = frozenset({"documented-column-missing", "optional-column-missing"})
# Each tells of code that runs unseen, whichever dataset it is placed at.
_UNSEEN = frozenset({"dbt-hook", "not-followed", "needs-data", "dbt-stale-manifest"})
# Whatever else is not known of such a model, dbt has named the tables that it reads.
_TABLES_ARE_KNOWN = ("dbt-python-model", "dbt-not-compiled", "dbt-unreadable-model", "dbt-needs-warehouse")


def bearing_on(
    document: LineageDocument, answer: Iterable[Node], directions: Collection[Direction]
) -> list[Diagnostic]:
    """Those about the columns and datasets of `answer`, and those that may hide more of it.

    `directions` are those in which the answer claims to be complete.
    """
    judge = _Judge(document, answer, directions)
    return [found for found in document.diagnostics if judge.bears(found)]


def hiding_readers(document: LineageDocument) -> list[Diagnostic]:
    """Those about code that may read any table, since not even its tables are known for sure."""
    unread = what_is_unread(document)
    blind = {dataset.name for dataset in document.datasets if _has_unknown_inputs(dataset)}
    hiding = {*unread.failures, *unread.opaque, *(d for d in document.diagnostics if d.code in _UNSEEN)}
    return [
        found
        for found in document.diagnostics
        if found.code not in _TABLES_ARE_KNOWN
        and (found in hiding or (found.code == "opaque-function" and found.dataset in blind))
    ]


def _has_unknown_inputs(dataset: Dataset) -> bool:
    return dataset.row_confidence == "unknown" or any(c.confidence == "unknown" for c in dataset.columns)


class _Judge:
    def __init__(
        self, document: LineageDocument, answer: Iterable[Node], directions: Collection[Direction]
    ) -> None:
        self._datasets = {dataset.name: dataset for dataset in document.datasets}
        self._asked: dict[str, set[str | None]] = defaultdict(set)
        for node in answer:
            self._asked[node.dataset].add(node.column)
        self._is_downstream = "downstream" in directions
        self._hiding = set(hiding_readers(document))
        self._files = {step.file for step in document.steps if not self._asked.keys().isdisjoint(step.writes)}
        self._other_files = {step.file for step in document.steps if step.file} - self._files
        self._ends_at_a_source = "upstream" in directions and any(
            self._datasets[name].is_source for name in self._asked if name in self._datasets
        )

    def bears(self, found: Diagnostic) -> bool:
        dataset = self._datasets.get(found.dataset or "")
        if dataset is None or found.code == "dbt-hook":
            # Code that names no target may write or read anything, and settings hold for all.
            return found in self._hiding or found.file not in self._other_files
        if dataset.name in self._asked and self._is_about_the_answer(found, dataset):
            return True
        if self._is_downstream and self._may_read_the_answer(found, dataset):
            return True
        # What stopped a script also kept it from its later writes.
        is_in_a_script = str(found.file).endswith((".py", ".ipynb"))
        return (
            found in self._hiding and is_in_a_script and (self._ends_at_a_source or found.file in self._files)
        )

    def _is_about_the_answer(self, found: Diagnostic, dataset: Dataset) -> bool:
        names = self._asked[dataset.name]
        if None in names or found.severity == "error":
            return True
        if found.code in _DOUBTS and not dataset.is_exact:
            return any(column.confidence != "exact" for column in dataset.columns if column.name in names)
        return found.code not in _NOT_ABOUT_EDGES

    def _may_read_the_answer(self, found: Diagnostic, reader: Dataset) -> bool:
        if found in self._hiding:
            return True
        if found.code == "ambiguous-table":
            return any(name in found.message for name in self._asked)
        is_a_reader = not self._asked.keys().isdisjoint(reader.upstream)
        # Where a name is only in doubt, each column that it could mean is listed as an input.
        lists_all = reader.is_exact or (found.code in _DOUBTS and not _has_unknown_inputs(reader))
        return is_a_reader and not lists_all and found.code not in _NOT_ABOUT_EDGES
