"""Reading a project's tasks in order, and again for as long as that order proves wrong.

The first pass goes by the tasks' guesses. Each later one goes by what the pass before found them to do, and
reads only the tasks whose results no longer hold. The last pass only applies results, so that neither a guess
nor a wrong order leaves a trace in the graph.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count

from lineagekit.model.build.builder import GraphBuilder
from lineagekit.model.build.catalog import Catalog
from lineagekit.model.build.results import TaskResult
from lineagekit.model.datasets import Project
from lineagekit.model.diagnostics import Location
from lineagekit.model.quality.rules import Rule
from lineagekit.project.annotate.contracts import ProjectContracts
from lineagekit.project.annotate.declarations import Declarations
from lineagekit.project.dbt_names import table_meant
from lineagekit.project.formats.reader import FormatReader
from lineagekit.project.inventory import Inventory
from lineagekit.project.order import (
    Dependencies,
    callees_first,
    changed_names,
    entries,
    in_dependency_order,
    ranks_of,
)
from lineagekit.project.tasks import Knowledge, Task, Tracker

_MOST_DRY_RUNS = 8
_MOST_FRESH_STARTS = 4
"""After so many passes, dependencies are only added. Else two tasks could take turns for ever."""

Results = dict[Task, list[TaskResult]]
"""What each task gave in one pass: in its dry runs, if it had any, and last of all for real."""


@dataclass(frozen=True)
class Sources:
    """What is the same in every pass."""

    inventory: Inventory
    project: Project
    readers: Sequence[FormatReader]


class Pass:
    """One reading of all tasks, into a builder of its own."""

    def __init__(self, sources: Sources, dependencies: Mapping[Task, Dependencies], earlier: Results) -> None:
        """The results in `earlier` are applied where they hold."""
        self._sources, self._dependencies, self._earlier = sources, dependencies, earlier
        inventory = sources.inventory
        self.catalog = Catalog(sources.project, inventory.root)
        self.builder = GraphBuilder(self.catalog)
        self.contracts = ProjectContracts(self.builder)
        self.declarations = Declarations(inventory.config, self.builder, whole=inventory.whole)
        self._declare_names()
        declared = {entry.name for entry in self.catalog if entry.declared or entry.fields is not None}
        self.knowledge = Knowledge(self.catalog, declared, self._rules_of)
        self.results: Results = {}
        """In the order of reading."""
        self.has_read = False
        """Whether some task had no result that held."""

    @cached_property
    def rules(self) -> dict[str, list[Rule]]:
        """Those that the project's code puts on each dataset."""
        rules: dict[str, list[Rule]] = {}
        for reader in self._sources.readers:
            for name, rule in reader.rules():
                table = table_meant(name, self.catalog, Location(rule.file, rule.line), self.builder.report)
                rules.setdefault(self.catalog.named(table).name, []).append(rule)
        return rules

    def run(self, track: Tracker) -> None:
        tasks = list(self._dependencies)
        dependencies = list(self._dependencies.values())
        order, ranks = in_dependency_order(dependencies, self.catalog), ranks_of(dependencies, self.catalog)
        for indexes in track(order, "Reading"):
            group = [tasks[index] for index in indexes]
            if len(group) > 1 or self._dependencies[group[0]].reads_its_result:
                turns = callees_first([dependencies[index] for index in indexes], self.catalog)
                self._dry_run([group[turn] for turn in turns])
            for index, task in zip(indexes, group, strict=True):
                self.builder.rank = ranks.get(index, 0)
                self._read(task, self.builder)

    def dependencies_found(self) -> dict[Task, Dependencies]:
        return {
            task: task.dependencies(self.results[task][-1], self.knowledge) for task in self._dependencies
        }

    def resume_cut_short(self) -> bool:
        """Read each task that stopped early again, once a later task has made what it lacked.

        Only then does it show what it writes, so without this a chain of them would take a pass for each
        link. It spoils the builder, which now has some steps twice. Returns whether any task was waiting.
        """
        waiting = [task for task, results in self.results.items() if task.was_cut_short(results[-1])]
        if not waiting:
            return False
        while resumed := [task for task in waiting if self._gets_further(task)]:
            waiting = [task for task in waiting if task not in resumed]
        return True

    def _gets_further(self, task: Task) -> bool:
        if task.holds(self.results[task][-1], self.builder, self.knowledge):
            return False
        self._read(task, self.builder)
        return not task.was_cut_short(self.results[task][-1])

    def _declare_names(self) -> None:
        readers = self._sources.readers
        for reader in readers:
            reader.declare(self.catalog)
        self.declarations.tie_aliases()
        for task, dependencies in self._dependencies.items():
            for name in dependencies.temporaries:
                self.catalog.expect_temporary(name, task.file)
        self._declare_created(stated=True)
        self.declarations.tie_uris_and_columns()
        for reader in readers:
            for dataset, terms in reader.contracts():
                self.contracts.add(dataset, terms)
        self._declare_created(stated=False)

    def _declare_created(self, *, stated: bool) -> None:
        for task, dependencies in self._dependencies.items():
            for created in dependencies.creates:
                if not isinstance(created, str) and task.states(created) == stated:
                    self.catalog.declare(created)

    def _rules_of(self, dataset: str) -> list[Rule]:
        terms = self.contracts.terms.get(dataset)
        promised = terms.rules if terms else ()
        return [*promised, *self.rules.get(dataset, ())]

    def _read(self, task: Task, builder: GraphBuilder) -> None:
        results = self.results.setdefault(task, [])
        for result in [*self._earlier.get(task, ()), *results]:
            if task.holds(result, builder, self.knowledge):
                task.apply(result, builder, self.knowledge)
                break
        else:
            result = task.read(builder, self.knowledge)
            self.has_read = True
        results.append(result)
        for name in changed_names(result, alters=task.alters):
            self.knowledge.present.add(name)
            self.declarations.complete(self.catalog[name])
            self.contracts.fill_types(self.catalog[name])

    def _dry_run(self, group: list[Task]) -> None:
        """Read tasks that need each other's results, keeping only their routines and tables' columns."""
        created, changed = [], []
        for task in group:
            created += entries(self.catalog, self._dependencies[task].creates)
            changed += entries(self.catalog, self._dependencies[task].changes)
        unaltered = {entry: entry.fields for entry in set(changed).difference(created)}
        routines = [provided.name for task in group for provided in self._dependencies[task].provides]

        def found() -> object:
            return [entry.fields for entry in created], self.builder.reach_of_routines(routines)

        for _ in range(min(len(group), _MOST_DRY_RUNS)):
            before = found()
            for task in group:
                self._read(task, self.builder.scratch())
            for entry, fields in unaltered.items():
                self.catalog.set_fields(entry, fields)
            if before == found():
                break


def read_in_order(sources: Sources, tasks: Sequence[Task], track: Tracker) -> Pass:
    """The last pass, whose order agrees with all that its tasks did."""
    dependencies = {task: task.guess for task in tasks}
    results: Results = {}
    for number in count(1):
        reading = Pass(sources, dependencies, results)
        reading.run(track)
        found = reading.dependencies_found()
        if number > _MOST_FRESH_STARTS:
            found = {task: dependencies[task].joined(found[task]) for task in tasks}
        if found == dependencies:
            break
        if number <= _MOST_FRESH_STARTS and reading.resume_cut_short():
            found = reading.dependencies_found()
        dependencies, results = found, reading.results
    if reading.has_read:
        reading = Pass(sources, dependencies, reading.results)
        reading.run(track)
    return reading
