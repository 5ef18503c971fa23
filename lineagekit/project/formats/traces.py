"""A saved trace, or any `lineage.json`, as tasks of a project."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from lineagekit.model.build.builder import GraphBuilder
from lineagekit.model.build.catalog import Catalog, CatalogEntry, Field
from lineagekit.model.build.fingerprints import source_mark, with_marks
from lineagekit.model.build.relation import Relation
from lineagekit.model.build.values import Rows, Value
from lineagekit.model.build.work.restoring import Restored, as_stored
from lineagekit.model.build.work.steps import Work
from lineagekit.model.datasets import Column, ColumnName, Dataset, Step
from lineagekit.model.diagnostics import Confidence, Diagnostic, Doubt
from lineagekit.model.document import LineageDocument
from lineagekit.model.inputs import Input
from lineagekit.model.names import Part
from lineagekit.project.formats.reader import FormatReader
from lineagekit.project.formats.traced_code import changes_since
from lineagekit.project.order import Dependencies, Reference
from lineagekit.project.tasks import ReaderTask, Task, Tracker


class SavedTraces(FormatReader):
    def tasks(self, track: Tracker) -> list[Task]:
        tasks: list[Task] = []
        for path in self.files:
            with self.inventory.reporting(path):
                tasks += _tasks(LineageDocument.load(path), self.inventory.shown(path))
        return tasks


def _tasks(document: LineageDocument, file: str) -> Iterator[Task]:
    """The code that was traced is looked for under the root of the catalog that the tasks are read with."""
    saved = _SavedTrace(document, file)
    for dataset in document.datasets:
        if not dataset.is_source:
            sources = [saved.datasets[name] for name in dataset.upstream]
            guess = Dependencies(reads=_references(sources), creates=_references([dataset]))
            yield ReaderTask(partial(saved.read, dataset), file, guess)
    about = [
        saved.datasets[found.dataset] for found in document.diagnostics if found.dataset in saved.datasets
    ]
    yield ReaderTask(saved.report, file, Dependencies(reads=_references(about)))


def _references(datasets: Iterable[Dataset]) -> tuple[Reference, ...]:
    return tuple(_reference(dataset) for dataset in datasets if _is_stored(dataset))


def _is_stored(dataset: Dataset) -> bool:
    return dataset.kind == "file" or dataset.catalog_name is not None


def _reference(dataset: Dataset) -> Reference:
    if dataset.catalog_name and dataset.kind != "file":
        return tuple(map(Part, dataset.catalog_name.parts))
    return dataset.name


def _note_intake(
    dataset: Dataset, entry: CatalogEntry, sources: Mapping[str, CatalogEntry], builder: GraphBuilder
) -> None:
    if dataset.source_fingerprints is None:
        return
    builder.note_intake(entry, {})
    # Two of the saved names may be one dataset here, so each is noted alone.
    for name, way in dataset.source_fingerprints.items():
        source = sources[name].name if name in sources else name
        builder.note_intake(entry, {source: way})


class _SavedTrace:
    def __init__(self, document: LineageDocument, file: str) -> None:
        self._document, self._file = document, file
        self.datasets = {dataset.name: dataset for dataset in document.datasets}
        self._staleness = cache(self._doubts_of_changed_code)
        self._steps: dict[str, list[Step]] = {}
        for step in document.steps:
            for name in step.writes:
                self._steps.setdefault(name, []).append(step)

    def read(self, dataset: Dataset, builder: GraphBuilder) -> None:
        sources = {name: self._source(self.datasets[name], builder.catalog) for name in dataset.upstream}
        pairs = {(name, "") for name in sources} | dataset.columns_read()
        marks = {source_mark(name, column): source_mark(sources[name].name, column) for name, column in pairs}
        stale = self._staleness(builder.catalog.root)

        def meaning(source: ColumnName) -> tuple[frozenset[Input], Work]:
            entry = sources.get(source.dataset)
            return as_stored(ColumnName(entry.name, source.column) if entry else source)

        restored = Restored(dataset, meaning)
        rows = Rows(
            frozenset(row._replace(dataset=sources[row.dataset].name) for row in dataset.row_inputs),
            frozenset(entry.name for entry in sources.values()),
            self._doubts(dataset, dataset.row_confidence) | stale,
            with_marks(dataset.row_fingerprint or "", marks),
            restored.rows(),
        )
        columns = []
        for column in dataset.columns:
            value = self._value(dataset, column, sources, marks)
            columns.append(
                (column.name, value._replace(doubts=value.doubts | stale, work=restored.column(column)))
            )
        entry = self._entry(dataset, builder.catalog, declare=True)
        first, *later = self._steps.get(dataset.name) or [Step("polars", dataset.file, dataset.line)]
        builder.create(entry, Relation(columns, rows), first)
        _note_intake(dataset, entry, sources, builder)
        # A document holds only the sum of what its steps wrote.
        for step in later:
            reads = frozenset(sources[name].name for name in step.reads if name in sources)
            builder.write(entry, Relation([], Rows(datasets=reads)), step)

    def report(self, builder: GraphBuilder) -> None:
        if all(dataset.is_source for dataset in self.datasets.values()):
            # No dataset carries the doubt, though the code may write some by now.
            for doubt in self._staleness(builder.catalog.root):
                builder.report(replace(doubt.diagnostic, file=self._file))
        for found in self._document.diagnostics:
            about = self.datasets.get(found.dataset or "")
            builder.report(
                replace(found, dataset=self._entry(about, builder.catalog).name if about else None)
            )

    def _doubts_of_changed_code(self, root: Path | None) -> frozenset[Doubt]:
        changes = list(changes_since(self._document.code_fingerprints or {}, root)) if root else []
        if not changes:
            return frozenset()
        message = (
            f"{self._file} is out of date, so its lineage is inferred: {', '.join(changes)}. "
            f"Run `lineagekit trace --out {self._file}` on the script again, or take it out of `traces`."
        )
        return frozenset([Doubt("inferred", Diagnostic("warning", "stale-trace", message))])

    def _value(
        self, dataset: Dataset, column: Column, sources: Mapping[str, CatalogEntry], marks: Mapping[str, str]
    ) -> Value:
        return Value(
            frozenset(edge._replace(dataset=sources[edge.dataset].name) for edge in column.inputs),
            with_marks(column.fingerprint or "", marks),
            column.type,
            column.type_guessed,
            column.expression,
            column.line,
            self._doubts(dataset, column.confidence),
        )

    def _doubts(self, dataset: Dataset, confidence: Confidence) -> frozenset[Doubt]:
        if confidence == "exact":
            return frozenset()
        said = (found for found in self._document.diagnostics if found.dataset == dataset.name)
        message = f"{self._file} does not know this lineage exactly. Declare it in lineagekit.toml."
        return frozenset([Doubt(confidence, next(said, Diagnostic("warning", "saved-doubt", message)))])

    def _entry(self, dataset: Dataset, catalog: Catalog, *, declare: bool = False) -> CatalogEntry:
        if not _is_stored(dataset):
            return catalog.frame(f"{dataset.name}@{self._file}")
        name = _reference(dataset)
        if isinstance(name, str):
            return catalog.at(name)
        return catalog.declare(name) if declare else catalog.table(name)

    def _source(self, dataset: Dataset, catalog: Catalog) -> CatalogEntry:
        entry = self._entry(dataset, catalog)
        if entry.fields is None and dataset.columns_complete:
            catalog.set_fields(
                entry, [Field(column.name, column.type, column.type_guessed) for column in dataset.columns]
            )
        return entry
