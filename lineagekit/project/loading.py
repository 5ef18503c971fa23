"""From the `PATH`s that a user gives to a build."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from lineagekit.analysis.projects import joined_graph
from lineagekit.analysis.temporaries import fold_temporaries
from lineagekit.model.build.catalog import Catalog
from lineagekit.model.diagnostics import did_you_mean
from lineagekit.model.document import LineageDocument
from lineagekit.model.errors import LineageError
from lineagekit.model.graph import LineageGraph
from lineagekit.model.merge.join import join_documents
from lineagekit.project.build import Build, build
from lineagekit.project.discovery import (
    is_empty,
    is_project,
    loose_inventory,
    nothing_to_read,
    project_inventory,
)
from lineagekit.project.inventory import DBT_PROJECT
from lineagekit.project.settings import SETTINGS_FILE, Settings
from lineagekit.project.tasks import Tracker, untracked


def from_project(*paths: str | os.PathLike[str], dialect: str | None = None) -> LineageGraph:
    """The graph of a project, a folder of SQL, single files, a dbt manifest or a saved `lineage.json`.

    With no path, of the current folder. `dialect` overrides the project's.
    """
    return folded_if_set(load([os.fspath(path) for path in paths], dialect))


def folded_if_set(built: Build) -> LineageGraph:
    return folded(built.graph) if built.settings.fold_temporary else built.graph


def folded(graph: LineageGraph) -> LineageGraph:
    return LineageGraph.from_document(fold_temporaries(graph.to_document()))


def load(
    paths: Sequence[str],
    dialect: str | None = None,
    *,
    piped_sql: str | None = None,
    track: Tracker = untracked,
) -> Build:
    """Projects and saved documents are built one by one, all other paths together, and the graphs joined."""
    if dialect:
        from lineagekit.sql.reader import check_dialect

        check_dialect(dialect)
    builds, loose = [], []
    for path in dict.fromkeys(map(_existing, paths or ([] if piped_sql is not None else ["."]))):
        if path.is_dir() and is_project(path):
            inventory = project_inventory(path)
            if is_empty(inventory):
                raise nothing_to_read(path)
            builds.append(build(inventory, dialect, track))
        elif path.suffix.lower() == ".json" and path.is_file() and not _is_dbt_manifest(path):
            graph = LineageGraph.from_document(LineageDocument.load(os.path.relpath(path)))
            builds.append(Build(graph, Path.cwd(), Settings(), Catalog(graph.project), []))
        else:
            loose.append(path)
    if loose or piped_sql is not None:
        builds.append(build(loose_inventory(loose, piped_sql), dialect, track))
    if len(builds) > 1:
        builds[0].graph = _joined([built.graph for built in builds])
        builds[0].is_joined = True
    return builds[0]


def refuse_a_part(built: Build, paths: Sequence[str], harm: str) -> None:
    """For what is safe only with a whole project. `harm` says what it would do with less."""
    if is_project(built.root) and (parts := [path for path in paths if _is_part(Path(path))]):
        raise LineageError(f"{parts[0]} is only a part of its project, so {harm}. Give the project's folder.")


def _is_part(path: Path) -> bool:
    return not (is_project(path) if path.is_dir() else path.name == SETTINGS_FILE or path.suffix == ".json")


def _joined(graphs: list[LineageGraph]) -> LineageGraph:
    names = [graph.project.name for graph in graphs]
    labels = [name if names.count(name) == 1 else f"{name}-{n}" for n, name in enumerate(names, 1)]
    documents = {label: graph.to_document() for label, graph in zip(labels, graphs, strict=True)}
    return joined_graph(join_documents(documents), graphs[0].project)


def _existing(name: str) -> Path:
    path = Path(os.path.abspath(name))  # noqa: PTH100  `resolve` would name a linked file by its target.
    if not path.exists():
        beside = [child.name for child in path.parent.iterdir()] if path.parent.is_dir() else []
        raise LineageError(f"{name} does not exist.{did_you_mean(path.name, beside) or ' Check the path.'}")
    if path.name in (SETTINGS_FILE, DBT_PROJECT):
        return path.parent
    manifest = path / "manifest.json"
    # The rest of dbt's `target` folder holds each model twice, and its tests as queries.
    return manifest if (path.parent / DBT_PROJECT).is_file() and manifest.is_file() else path


def _is_dbt_manifest(path: Path) -> bool:
    with path.open("rb") as file:
        opening = file.read(2048)
    if other := re.search(rb'"dbt_schema_version"\s*:\s*"[^"]*/(catalog|run-results|sources)/', opening):
        cure = " Pass this one with --results." if other[1] == b"run-results" else ""
        raise LineageError(f"{path.name} holds no models. Give the manifest.json that is beside it.{cure}")
    return bool(re.search(rb'"dbt_schema_version"|"adapter_type"', opening)) or path.name == "manifest.json"
