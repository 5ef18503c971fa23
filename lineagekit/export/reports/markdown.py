"""The lineage docs: an overview, and a page for each dataset."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from lineagekit.analysis.causes import by_cause
from lineagekit.analysis.coverage import coverage, unguarded_columns
from lineagekit.analysis.origins import original_sources
from lineagekit.analysis.unread import what_is_unread
from lineagekit.export.escaping import markdown_code
from lineagekit.export.reports.diagrams import dataset_diagram, project_diagram
from lineagekit.export.reports.page_formulas import PageFormulas
from lineagekit.export.reports.page_names import PAGES_FOLDER, page_names
from lineagekit.export.reports.source_links import Address, no_address
from lineagekit.export.templating import render
from lineagekit.model.datasets import Column, Dataset
from lineagekit.model.derivation import meaning
from lineagekit.model.diagnostics import place, weakest
from lineagekit.model.document import LineageDocument, count_confidences
from lineagekit.model.edges import Node, dataset_graph
from lineagekit.model.quality.demands import demand
from lineagekit.model.times import to_the_minute

_LONGEST_NAME = 32


def markdown_report(document: LineageDocument, templates: Path | None = None) -> str:
    """The overview and every page, as one document."""
    docs = MarkdownDocs(document, templates, linked=False)
    return "\n".join([docs.overview(), *map(docs.page, document.datasets)])


class MarkdownDocs:
    def __init__(
        self,
        document: LineageDocument,
        templates: Path | None,
        address: Address = no_address,
        *,
        linked: bool = True,
    ) -> None:
        self._document, self._templates, self._address, self._linked = document, templates, address, linked
        self._pages = page_names(document.datasets) if linked else {}
        self._short_names = _short_names(document.datasets)
        self._origins = original_sources(document.datasets)
        self._datasets = {dataset.name: dataset for dataset in document.datasets}
        self._graph = dataset_graph(document.datasets)
        self._steps = _grouped(document.steps, lambda step: step.writes)
        self._exposures = _grouped(document.exposures, lambda exposure: exposure.reads)
        self._diagnostics = _grouped(document.diagnostics, lambda found: [found.dataset])

    def overview(self) -> str:
        datasets = self._document.datasets
        return self._render(
            "markdown/overview.md.j2",
            "",
            counts=count_confidences(self._document),
            is_partial=bool(what_is_unread(self._document).failures),
            coverage=coverage(datasets),
            diagram=project_diagram(datasets),
        )

    def page(self, dataset: Dataset) -> str:
        name, folder = dataset.name, f"{PAGES_FOLDER}/"
        readers = [self._datasets[reader] for reader in self._graph.successors(name)]
        return self._render(
            "markdown/dataset.md.j2",
            folder,
            dataset=dataset,
            diagram=dataset_diagram(dataset, readers),
            origins={column.name: self._origins[Node(name, column.name)] for column in dataset.columns},
            derivation=PageFormulas(dataset),
            meaning=partial(meaning, code=markdown_code),
            readers=readers,
            steps=self._steps[name],
            unlinked_steps=[s for s in self._steps[name] if not (s.file and self._address(s.file, folder))],
            exposures=self._exposures[name],
            diagnostics=self._diagnostics[name],
            unguarded=unguarded_columns(dataset),
            declaration=partial(_declaration, dataset),
        )

    def _render(self, template: str, folder: str, **context: Any) -> str:
        shared = {
            "document": self._document,
            "linked": self._linked,
            "link": partial(self._link, folder),
            "column_name": self._column,
            "source": partial(self._source, folder),
            "place": place,
            "certainty": _certainty,
            "demand": demand,
            "minute": to_the_minute,
            "by_cause": by_cause,
        }
        return render(template, self._templates, **shared, **context).strip() + "\n"

    def _link(self, folder: str, name: str, column: str | None = None) -> str:
        label = markdown_code(name) if column is None else self._column(name, column)
        return f"[{label}]({self._pages[name].removeprefix(folder)})" if name in self._pages else label

    def _column(self, name: str, column: str) -> str:
        return markdown_code(f"{self._short_names.get(name, name)}.{column}")

    def _source(self, folder: str, file: str | None, line: int | None = None, home: str | None = None) -> str:
        """In the file `home`, which the page has named already, the line is enough."""
        label = f"line {line}" if line and file == home else markdown_code(place(file, line))
        if not (file and (address := self._address(file, folder))):
            return label
        # MkDocs and Docusaurus refuse a Markdown link that leaves the docs, and pass HTML as it is.
        return f'<a href="{address}{f"#L{line}" if line else ""}">{label}</a>'


def _short_names(datasets: Sequence[Dataset]) -> dict[str, str]:
    """A long name stands in every row of a table. Its last part will do, if no other dataset has that."""
    tables = {each.name: each.catalog_name.parts[-1] for each in datasets if each.catalog_name}
    claims = Counter(table.lower() for table in tables.values())
    return {
        name: table
        for name, table in tables.items()
        if len(name) > _LONGEST_NAME and claims[table.lower()] == 1
    }


def _certainty(dataset: Dataset) -> str:
    least = weakest([dataset.row_confidence, *(column.confidence for column in dataset.columns)])
    return "declared" if least == "exact" and any(column.declared for column in dataset.columns) else least


def _declaration(dataset: Dataset, column: Column, tag: str) -> tuple[str, int | None] | None:
    """The file and line at which the dataset's contract gives the column the tag."""
    if not (dataset.contract and dataset.contract.file):
        return None
    for field in dataset.contract.fields:
        if tag in field.tags and dataset.column(field.name) is column:
            return dataset.contract.file, field.line
    return None


def _grouped(items: Iterable[Any], keys: Callable[[Any], Iterable[Any]]) -> defaultdict[str, list[Any]]:
    groups = defaultdict(list)
    for item in items:
        for key in keys(item):
            groups[key].append(item)
    return groups
