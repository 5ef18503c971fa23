"""The lineage docs: an overview, and a page for each dataset."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any
from zlib import crc32

from lineagekit.analysis.coverage import coverage, unguarded_columns
from lineagekit.analysis.origins import original_sources
from lineagekit.export.escaping import markdown_code
from lineagekit.export.reports.diagrams import dataset_diagram, project_diagram
from lineagekit.export.templating import render
from lineagekit.model.datasets import Dataset
from lineagekit.model.diagnostics import place, weakest
from lineagekit.model.document import LineageDocument, count_confidences
from lineagekit.model.edges import Node, dataset_graph

PAGES_FOLDER = "datasets"
_LONGEST_STEM = 100
_WINDOWS_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


def markdown_report(document: LineageDocument, templates: Path | None = None) -> str:
    """The overview and every page, as one document."""
    docs = MarkdownDocs(document, templates, linked=False)
    return "\n".join([docs.overview(), *map(docs.page, document.datasets)])


class MarkdownDocs:
    def __init__(self, document: LineageDocument, templates: Path | None, *, linked: bool = True) -> None:
        self._document, self._templates, self._linked = document, templates, linked
        self._origins = original_sources(document.datasets)
        self._datasets = {dataset.name: dataset for dataset in document.datasets}
        self._graph = dataset_graph(document.datasets)
        self._steps = _grouped(document.steps, lambda step: step.writes)
        self._exposures = _grouped(document.exposures, lambda exposure: exposure.reads)
        self._diagnostics = _grouped(document.diagnostics, lambda found: [found.dataset])

    @cached_property
    def file_names(self) -> dict[str, str]:
        """Each page's file. No two are alike, also where file names ignore case."""
        stems = {dataset.name: _stem(dataset.name) for dataset in self._document.datasets}
        claims = Counter(stem.lower() for stem in stems.values())
        return {
            name: f"{stem}.md" if claims[stem.lower()] == 1 else f"{stem}-{crc32(name.encode()):08x}.md"
            for name, stem in stems.items()
        }

    def overview(self) -> str:
        datasets = self._document.datasets
        return self._render(
            "markdown/overview.md.j2",
            f"{PAGES_FOLDER}/",
            counts=count_confidences(self._document),
            coverage=coverage(datasets),
            diagram=project_diagram(datasets),
        )

    def page(self, dataset: Dataset) -> str:
        name = dataset.name
        readers = [self._datasets[reader] for reader in self._graph.successors(name)]
        return self._render(
            "markdown/dataset.md.j2",
            "",
            dataset=dataset,
            diagram=dataset_diagram(dataset, readers),
            origins={column.name: self._origins[Node(name, column.name)] for column in dataset.columns},
            readers=readers,
            steps=self._steps[name],
            exposures=self._exposures[name],
            diagnostics=self._diagnostics[name],
            unguarded=unguarded_columns(dataset),
        )

    def _render(self, template: str, pages: str, **context: Any) -> str:
        def link(name: str) -> str:
            has_page = self._linked and name in self.file_names
            return (
                f"[{markdown_code(name)}]({pages}{self.file_names[name]})"
                if has_page
                else markdown_code(name)
            )

        shared = {"document": self._document, "linked": self._linked, "place": place, "certainty": _certainty}
        return render(template, self._templates, link=link, **shared, **context).strip() + "\n"


def _certainty(dataset: Dataset) -> str:
    least = weakest([dataset.row_confidence, *(column.confidence for column in dataset.columns)])
    return "declared" if least == "exact" and any(column.declared for column in dataset.columns) else least


def _stem(name: str) -> str:
    stem = re.sub(r"[^A-Za-z0-9._-]+", "_", name)[-_LONGEST_STEM:].strip("._-") or "dataset"
    return f"_{stem}" if _WINDOWS_DEVICES.match(stem) else stem


def _grouped(items: Iterable[Any], keys: Callable[[Any], Iterable[Any]]) -> defaultdict[str, list[Any]]:
    groups = defaultdict(list)
    for item in items:
        for key in keys(item):
            groups[key].append(item)
    return groups
