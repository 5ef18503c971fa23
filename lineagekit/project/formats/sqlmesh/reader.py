"""The SQLMesh projects of a build."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from lineagekit.model.build.catalog import Catalog
from lineagekit.model.datasets import Project
from lineagekit.model.diagnostics import Diagnostic, Severity
from lineagekit.model.graph import LineageGraph
from lineagekit.model.names import spell_name
from lineagekit.model.quality.rules import Rule
from lineagekit.project.formats.reader import FormatReader
from lineagekit.project.formats.sqlmesh.audits import Audits, standalone_rule
from lineagekit.project.formats.sqlmesh.documentation import document
from lineagekit.project.formats.sqlmesh.finding import home_of
from lineagekit.project.formats.sqlmesh.models import Model
from lineagekit.project.formats.sqlmesh.project import MeshProject
from lineagekit.project.formats.sqlmesh.seeds import read_seed
from lineagekit.project.formats.sqlmesh.tasks import ModelTask, tables_read
from lineagekit.project.formats.sqlmesh.tokens import is_true
from lineagekit.project.inventory import Inventory
from lineagekit.project.tasks import Task, Tracker


class SqlMeshProjects(FormatReader):
    def __init__(self, files: Sequence[Path], inventory: Inventory, dialect: str | None) -> None:
        super().__init__(files, inventory, dialect)
        by_home, home = defaultdict(list), cache(home_of)
        for path in sorted(files):
            by_home[home(path.parent, inventory.root)].append(path)
        self._projects = [MeshProject(folder, own, inventory, dialect) for folder, own in by_home.items()]
        self._models: dict[str, tuple[Model, MeshProject]] = {}
        """By their names in lower case."""
        for project in self._projects:
            for model in project.models:
                self._add(model, project)
        for project in self._projects:
            for model in project.external_models:
                self._models.setdefault(spell_name(model.name).lower(), (model, project))
        self._tasks: list[tuple[ModelTask, MeshProject]] = []

    def _add(self, model: Model, project: MeshProject) -> None:
        name = spell_name(model.name)
        first, home = self._models.setdefault(name.lower(), (model, project))
        if first is not model:
            severity: Severity = "error" if home is project else "warning"
            message = f"{first.file} already defines {name}, so this model is left out. Rename one of them."
            self.inventory.diagnostics.append(
                Diagnostic(severity, "duplicate-model", message, model.file, model.line)
            )

    def describe(self, project: Project) -> Project:
        first = self._projects[0]
        own_name = first.config.project if len(self._projects) == 1 else None
        name = self.inventory.settings.name or own_name or project.name
        return replace(project, name=name, dialect=project.dialect or first.dialect.name)

    def tasks(self, track: Tracker) -> list[Task]:
        names = {key: model.name for key, (model, _) in self._models.items()}
        for model, project in track(list(self._models.values()), "Rendering"):
            if self.inventory.covers(model.file):
                seed = None
                with self.inventory.reporting(model.path):
                    seed = read_seed(model, project.folder, self.inventory) if model.kind == "SEED" else None
                with self.inventory.reporting(model.path):
                    self._tasks.append((ModelTask(model, names, seed), project))
        return [task for task, _ in self._tasks]

    def declare(self, catalog: Catalog) -> None:
        for project in self._projects:
            for model in project.external_models:
                entry = catalog.declare(model.name)
                if entry.fields is None and model.columns:
                    catalog.set_fields(entry, model.columns)

    def annotate(self, graph: LineageGraph, catalog: Catalog) -> None:
        for task, _ in self._tasks:
            model = task.model
            if dataset := graph.datasets.get(catalog.table(model.name).name):
                with self.inventory.reporting(model.path):
                    document(dataset, model, task.rendering.query.tokens)
                if task.seed:
                    dataset.source_fingerprints = {dataset.name: task.seed.content}

    def tests(self, catalog: Catalog) -> Iterator[tuple[str, Rule]]:
        defined = {
            project: {name: audit.header for name, audit in project.audits.items()}
            for project in self._projects
        }
        for task, project in self._tasks:
            entry = catalog.table(task.model.name)
            with self.inventory.reporting(task.model.path):
                yield from (
                    (entry.name, rule) for rule in Audits(task.model, entry, defined[project]).rules()
                )
        for project in self._projects:
            for name, audit in project.audits.items():
                if is_true(audit.header.properties.get("standalone")):
                    with self.inventory.reporting(audit.path):
                        query, _ = audit.expander(is_named=False).expanded(audit.header.query)
                        for table in tables_read(audit, query):
                            yield catalog.table(table).name, standalone_rule(name, audit)
