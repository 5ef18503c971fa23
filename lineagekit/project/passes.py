"""Reading an inventory's tasks in order, and again for as long as that order proves wrong."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from lineagekit.model.build.builder import GraphBuilder
from lineagekit.model.build.catalog import Catalog
from lineagekit.model.datasets import Project
from lineagekit.model.diagnostics import Diagnostic, by_place
from lineagekit.model.document import LineageDocument
from lineagekit.model.errors import LineageError
from lineagekit.model.quality.rules import Rule
from lineagekit.model.secrets.text import text_without_secrets
from lineagekit.project.annotate.contracts import ProjectContracts, annotate
from lineagekit.project.annotate.declarations import Declarations
from lineagekit.project.build import Build, Tracker
from lineagekit.project.discovery import Inventory
from lineagekit.project.formats.dbt.documentation import document_datasets, rules_of_tests
from lineagekit.project.formats.dbt.models import DbtProject
from lineagekit.project.formats.dbt.rules import contract_of_model
from lineagekit.project.formats.plans import plan_tasks
from lineagekit.project.formats.python.answers import Knowledge
from lineagekit.project.formats.python.messages import FunctionJob
from lineagekit.project.formats.python.runner import Runner
from lineagekit.project.formats.python.tasks import PythonTasks
from lineagekit.project.formats.schemas import read_schema_file
from lineagekit.project.formats.sql.files import sql_scripts, sql_tasks
from lineagekit.project.formats.sql.source_lines import place_in_sources
from lineagekit.project.formats.traces import trace_tasks
from lineagekit.project.tasks import PythonStep, Task, entries, in_dependency_order
from lineagekit.sql.dialects import find_dialect

_MOST_REHEARSALS = 8


def read_all(inventory: Inventory, dialect: str | None, track: Tracker, runner: Runner) -> Build:
    if inventory.has_python:
        import networkx  # noqa: F401  The order of the tasks needs it, and the worker is still starting.
    plan = _Plan(inventory, dialect, track, runner)
    # The files that Python reads and writes show only when it runs, and may call for another order.
    while not (reading := _Reading(plan)).read_in_a_sound_order(track):
        pass
    return reading.finish()


class _Plan:
    """The tasks of an inventory."""

    def __init__(self, inventory: Inventory, dialect: str | None, track: Tracker, runner: Runner) -> None:
        self.inventory = inventory
        # An unknown dialect is reported below, with its line.
        with suppress(LineageError):
            dialect = find_dialect(dialect).name
        self.python = PythonTasks(inventory, runner)
        self.dbt: list[DbtProject] = []
        self.tasks = sql_tasks(track(list(sql_scripts(inventory, dialect)), "Parsing"))
        after_sql = len(self.tasks)
        self.tasks += plan_tasks(inventory)
        for path in inventory.manifests:
            with self.reporting(path, inventory.diagnostics.append):
                self.dbt.append(DbtProject(path, inventory, dialect))
                self.tasks += self.dbt[-1].tasks()
        for path in inventory.traces:
            with self.reporting(path, inventory.diagnostics.append):
                self.tasks += trace_tasks(LineageDocument.load(path), inventory.shown(path))
        settings, dbt = inventory.settings, next(iter(self.dbt), None)
        self.project = Project(
            settings.name or (dbt and dbt.manifest.metadata.project_name) or Project().name,
            settings.service,
            settings.database,
            settings.default_schema,
            (dbt.dialect if dbt else dialect),
        )
        self.tasks[after_sql:after_sql] = self.python.find(cache(lambda: _Reading(self).knowledge))

    @contextmanager
    def reporting(self, path: Path, report: Callable[[Diagnostic], Any]) -> Iterator[None]:
        """Turn a failure to read `path` into a diagnostic, so that the other files still build."""
        try:
            yield
        except LineageError as error:
            message = str(error).replace(f"{self.inventory.root}/", "")
            report(Diagnostic("error", "unreadable-file", message, self.inventory.shown(path)))


class _Reading:
    """One pass over a plan's tasks."""

    def __init__(self, plan: _Plan) -> None:
        self._plan, self._inventory = plan, plan.inventory
        self._catalog = Catalog(plan.project, plan.inventory.root)
        self._builder = GraphBuilder(self._catalog)
        self._contracts = ProjectContracts(self._builder)
        self._declarations = Declarations(plan.inventory.config, self._builder, whole=plan.inventory.whole)
        self._declare_names()
        declared = {entry.name for entry in self._catalog if entry.declared or entry.fields is not None}
        self.knowledge = Knowledge(self._catalog, declared, self._rules_of)

    @cached_property
    def _groups(self) -> list[list[Task]]:
        return in_dependency_order(self._plan.tasks, self._catalog)

    def _rules_of(self, dataset: str) -> list[Rule]:
        terms = self._contracts.terms.get(dataset)
        return [*(terms.rules if terms else ()), *self._python_rules.get(dataset, ())]

    @cached_property
    def _python_rules(self) -> dict[str, list[Rule]]:
        rules: dict[str, list[Rule]] = {}
        for name, rule in self._plan.python.rules:
            rules.setdefault(self._catalog.named(name).name, []).append(rule)
        return rules

    def _declare_names(self) -> None:
        for path in self._inventory.schemas:
            with self._plan.reporting(path, self._builder.report):
                read_schema_file(path, self._inventory.shown(path), self._catalog, self._plan.project.dialect)
        self._declarations.tie_aliases()
        for task in self._plan.tasks:
            for name in task.temporaries:
                self._catalog.expect_temporary(name, task.file)
            for created in task.creates:
                if not isinstance(created, str):
                    self._catalog.declare(created)
        self._declarations.tie_uris_and_columns()
        self._contracts.read(self._inventory.contracts, self._inventory.root)
        for job in (task.step.job for task in self._plan.tasks if isinstance(task.step, PythonStep)):
            if isinstance(job, FunctionJob) and job.contract:
                self._contracts.add(self._catalog.named(job.outputs[0]).name, job.contract)
        for dbt in self._plan.dbt:
            for node in dbt.nodes.values():
                if node.is_stored and node.config.contract.enforced:
                    terms = contract_of_model(node, dbt.dialect, dbt.file_of(node, node.documented_in))
                    self._contracts.add(self._catalog.named(node.dataset).name, terms)

    def read_in_a_sound_order(self, track: Tracker) -> bool:
        """Read every task, and say whether the order still holds with all that was learnt on the way."""
        mentions, self._plan.python.knowledge = self._mentions(), self.knowledge
        for group in track(self._groups, "Reading"):
            if len(group) > 1 or group[0].reads_its_result:
                self._rehearse(group)
            for task in group:
                self._read(task, self._builder)
        self._plan.python.link()
        return mentions == self._mentions() or self._groups == in_dependency_order(
            self._plan.tasks, self._catalog
        )

    def _mentions(self) -> int:
        return sum(len(task.reads) + len(task.creates) for task in self._plan.tasks)

    def _read(self, task: Task, builder: GraphBuilder) -> None:
        task.read(builder)
        for entry in entries(self._catalog, [*task.creates, *task.changes]):
            self.knowledge.present.add(entry.name)
            self._declarations.complete(entry)
            self._contracts.fill_types(entry)

    def _rehearse(self, group: list[Task]) -> None:
        """Read tasks that need each other's results, keeping only the columns of what they create."""
        created = entries(self._catalog, (name for task in group for name in task.creates))
        changed = entries(self._catalog, (name for task in group for name in task.changes))
        unaltered = {entry: entry.fields for entry in changed if entry not in created}
        for _ in range(min(len(group), _MOST_REHEARSALS)):
            before = [entry.fields for entry in created]
            for task in group:
                self._read(task, self._builder.scratch())
            for entry, fields in unaltered.items():
                self._catalog.set_fields(entry, fields)
            if before == [entry.fields for entry in created]:
                break

    def finish(self) -> Build:
        graph = self._builder.finish()
        if self._inventory.source_lines:
            place_in_sources(graph, self._inventory.source_lines)
        rules = self._python_rules
        for dbt in self._plan.dbt:
            document_datasets(dbt, self._catalog, graph)
            for name, rule in rules_of_tests(dbt, self._catalog):
                rules.setdefault(name, []).append(rule)
        self._declarations.apply(graph)
        annotate(graph, self._contracts.terms, rules)
        found = {*graph.diagnostics, *self._inventory.diagnostics}
        graph.diagnostics = by_place(replace(one, message=text_without_secrets(one.message)) for one in found)
        steps = [task.step for group in self._groups for task in group if task.step]
        inventory, side_files = self._inventory, self.knowledge.side_files
        return Build(graph, inventory.root, inventory.settings, self._catalog, steps, inventory, side_files)
