"""What a build could not read, and so what its document must not be taken to deny."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from lineagekit.model.datasets import Column, Dataset
from lineagekit.model.diagnostics import Diagnostic
from lineagekit.model.document import LineageDocument
from lineagekit.model.edges import dataset_graph
from lineagekit.model.inputs import STAR
from lineagekit.model.traversal import reachable

NO_FILES, NOT_ASKED_FOR = "no-files", "not-asked-for"
NOTHING_READ = Diagnostic("warning", "nothing-read", "The build found no dataset. Check its folder.")

# These errors are faults in code that was read in full. An error with any other code hides something.
_READ_IN_FULL = frozenset(
    {
        "unknown-column",
        "ambiguous-column",
        "broken-contract",
        "duplicate-contract",
        "rule-unknown-column",
        "metric-unknown-column",
    }
)
_WARNINGS_OF_FAILURE = frozenset(
    {"dbt-not-compiled", "dbt-unreadable-model", "caught-error", "nothing-written", NOT_ASKED_FOR, NO_FILES}
)
_NOT_ABOUT_CODE = frozenset({"bad-contract", "bad-declaration", "bad-setting", "unknown-setting"})
_CHANGES_ROWS = re.compile(r"\b(?:insert|merge|update|delete|copy|load)\s", re.IGNORECASE)
_OPAQUE_STATEMENTS = frozenset({"dynamic-sql", "procedure-call", "unsupported-sql"})


@dataclass(frozen=True)
class Unread:
    """A failure is something to fix, such as a syntax error. An opaque function is none, though unknown."""

    failures: tuple[Diagnostic, ...]
    files: frozenset[str]
    """Those in which something failed, so that they may write more than is seen."""
    opaque: tuple[Diagnostic, ...]
    """The statements that do not say what they write."""
    misread: frozenset[tuple[str, str]]
    """The columns that read one which does not exist, in place of one that may."""
    datasets: frozenset[str]
    """Those with a writer that failed."""
    affected: frozenset[str]
    """`datasets` and all that is downstream of them: these may lack columns, types and tags."""
    hides_files: bool
    """Something failed that names no dataset, so a file that seems to be gone may not be."""
    may_lack_writers: frozenset[str]
    """If code went unread without naming its target, the tables that are filled statement by statement."""
    hides_annotations: bool
    """An error names no dataset, so it may hide a type or a tag of any."""

    @cached_property
    def opaque_files(self) -> frozenset[str]:
        return frozenset(found.file for found in self.opaque if found.file)

    def may_lack_annotations(self, dataset: Dataset) -> bool:
        return self.hides_annotations or dataset.name in self.affected

    def may_lack_lineage(self, dataset: Dataset) -> bool:
        """Whether some column of a written dataset may have an input that the document does not name."""
        is_partial = dataset.name in self.may_lack_writers or may_lack_columns(dataset)
        return is_partial or any(self.may_lack_inputs(dataset, column) for column in dataset.columns)

    def may_lack_inputs(self, dataset: Dataset, column: Column) -> bool:
        is_misread = (dataset.name, column.name) in self.misread
        return (
            is_misread or column.confidence == "unknown" or any(edge.column == STAR for edge in column.inputs)
        )


def what_is_unread(document: LineageDocument) -> Unread:
    failures = _failures(document)
    failed = {found.dataset for found in failures if found.dataset}
    nameless = [found for found in failures if found.dataset is None]
    nameless_errors = {found.code for found in nameless if found.severity == "error"}
    hides_code = not nameless_errors <= _NOT_ABOUT_CODE
    if not failures and not document.datasets:
        failures = [NOTHING_READ]
    return Unread(
        failures=tuple(failures),
        files=_failed_files(failures, failed, document),
        opaque=tuple(found for found in document.diagnostics if found.code in _OPAQUE_STATEMENTS),
        misread=frozenset(_misread_columns(document)),
        datasets=frozenset(failed),
        affected=with_downstream(failed, document),
        hides_files=bool(nameless),
        may_lack_writers=_filled_in_steps(document) if hides_code else frozenset(),
        hides_annotations=bool(nameless_errors),
    )


def _failures(document: LineageDocument) -> list[Diagnostic]:
    unreadable = {dataset.name for dataset in document.datasets if dataset.row_confidence == "unknown"}
    return [found for found in document.diagnostics if _is_failure(found, unreadable)]


def _failed_files(failures: list[Diagnostic], failed: set[str], document: LineageDocument) -> frozenset[str]:
    files = {found.file for found in failures}
    # An error is placed where it was raised, which may be in a module that the step calls.
    files.update(step.file for step in document.steps if not failed.isdisjoint(step.writes))
    return frozenset(filter(None, files))


def _misread_columns(document: LineageDocument) -> Iterator[tuple[str, str]]:
    mistaken = {found.dataset for found in document.diagnostics if found.code == "unknown-column"}
    datasets = {dataset.name: dataset for dataset in document.datasets}
    for name, dataset in datasets.items():
        if name not in mistaken:
            continue
        for column in dataset.columns:
            sources = (datasets[edge.dataset].column(edge.column) for edge in column.inputs)
            if not all(sources):
                yield name, column.name


def may_lack_columns(dataset: Dataset) -> bool:
    """Whether its steps may fill a column that is not listed."""
    return dataset.row_confidence == "unknown" or not (dataset.columns_complete or dataset.is_exact)


def _filled_in_steps(document: LineageDocument) -> frozenset[str]:
    """Not those that one query defines, or one bad file would hide the lineage of all the others."""
    names: set[str] = set()
    for step in document.steps:
        if step.sql and _CHANGES_ROWS.search(step.sql):
            names.update(step.writes)
    return frozenset(names)


def _is_failure(found: Diagnostic, unreadable: set[str]) -> bool:
    if found.severity == "error":
        return found.code not in _READ_IN_FULL
    # Without a schema SQL is still read, but a Python step cannot be run.
    stopped_a_step = found.code == "unknown-schema" and found.dataset in unreadable
    return stopped_a_step or found.code in _WARNINGS_OF_FAILURE


def with_downstream(names: set[str], document: LineageDocument) -> frozenset[str]:
    if not names:
        return frozenset()
    graph = dataset_graph(document.datasets)
    return frozenset(reachable(names, lambda name: graph.succ.get(name, ())))
