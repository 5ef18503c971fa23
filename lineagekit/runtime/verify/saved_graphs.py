"""Finding the code to run when `verify` is given only a saved `lineage.json`."""

from dataclasses import replace
from pathlib import Path

from lineagekit.model.build.catalog import Catalog, Field
from lineagekit.model.graph import LineageGraph
from lineagekit.project.build import Build
from lineagekit.project.discovery import is_project


def project_of(saved: Path, graph: LineageGraph) -> Path | None:
    """The nearest project around the file, if it has the files that the graph was read from."""
    root = next(filter(is_project, saved.absolute().parents), None)
    return root if root and any(step.file and (root / step.file).is_file() for step in graph.steps) else None


def with_catalog(build: Build) -> Build:
    """A saved graph holds the SQL of its steps, which can run once its datasets are known by name."""
    catalog = Catalog(build.graph.project)
    for dataset in build.graph.datasets.values():
        entry = catalog.named(dataset.name, declare=True) if dataset.kind in ("table", "view") else None
        if entry is None or entry.name != dataset.name:
            entry = catalog.frame(dataset.name)
        catalog.set_kind(entry, dataset.kind)
        catalog.set_uri(entry, dataset.uri)
        catalog.add_aliases(entry, dataset.aliases)
        catalog.set_fields(entry, [Field(column.name, column.type) for column in dataset.columns])
    return replace(build, catalog=catalog)
