"""dbt projects as a format of a build."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from lineagekit.model.build.catalog import Catalog
from lineagekit.model.datasets import Project
from lineagekit.model.graph import LineageGraph
from lineagekit.model.quality.contracts import ContractTerms
from lineagekit.model.quality.rules import Rule
from lineagekit.project.formats.dbt.documentation import document_datasets, rules_of_tests
from lineagekit.project.formats.dbt.names import declare_names
from lineagekit.project.formats.dbt.project import DbtProject
from lineagekit.project.formats.dbt.python_models import PolarsModels
from lineagekit.project.formats.dbt.rules import contract_of_model
from lineagekit.project.formats.dbt.tasks import tasks_of
from lineagekit.project.formats.reader import FormatReader
from lineagekit.project.inventory import Inventory
from lineagekit.project.tasks import Task, Tracker


class DbtProjects(FormatReader):
    def __init__(self, files: Sequence[Path], inventory: Inventory, dialect: str | None) -> None:
        super().__init__(files, inventory, dialect)
        self._projects: list[DbtProject] = []
        self._polars_models = PolarsModels(inventory)
        for path in files:
            with inventory.reporting(path):
                self._projects.append(DbtProject(path, inventory, dialect))

    def describe(self, project: Project) -> Project:
        if not self._projects:
            return project
        first = self._projects[0]
        name = self.inventory.settings.name or first.manifest.metadata.project_name or project.name
        return replace(project, name=name, dialect=first.dialect)

    def tasks(self, track: Tracker) -> Iterator[Task]:
        for dbt in self._projects:
            yield from tasks_of(dbt, self._polars_models)

    def declare(self, catalog: Catalog) -> None:
        for dbt in self._projects:
            declare_names(dbt.nodes.values(), catalog)

    def contracts(self) -> Iterator[tuple[str, ContractTerms]]:
        for dbt in self._projects:
            for node in dbt.nodes.values():
                if node.is_stored and node.config.contract.enforced:
                    file = dbt.file_of(node, node.documented_in)
                    yield node.dataset, contract_of_model(node, dbt.dialect, file)

    def annotate(self, graph: LineageGraph, catalog: Catalog) -> None:
        for dbt in self._projects:
            document_datasets(dbt, catalog, graph)

    def tests(self, catalog: Catalog) -> Iterator[tuple[str, Rule]]:
        for dbt in self._projects:
            yield from rules_of_tests(dbt, catalog)

    def close(self) -> None:
        self._polars_models.close()
