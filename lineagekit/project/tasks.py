"""The units of a build, and the order in which they are read."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from lineagekit.model.build.builder import GraphBuilder
from lineagekit.model.build.catalog import Catalog, CatalogEntry
from lineagekit.model.names import TableName, is_location, split_name
from lineagekit.project.formats.python.messages import Conditions, FunctionJob, ScriptJob
from lineagekit.sql.state.script import SqlScript

Reference = TableName | str
"""A table's name, or a path or URI."""


@dataclass(eq=False)
class PythonStep:
    """A function or a script, with what its run showed. Datasets are named as in the document."""

    job: FunctionJob | ScriptJob
    conditions: Conditions
    reads: list[str] = field(default_factory=list)
    writes: list[str] = field(default_factory=list)

    @property
    def file(self) -> str:
        return self.job.file


@dataclass(eq=False)
class Task:
    """A SQL file, a Polars function or script, a dbt model or a saved trace."""

    read: Callable[[GraphBuilder], None]
    step: SqlScript | PythonStep | None = None
    file: str | None = None
    reads: list[Reference] = field(default_factory=list)
    creates: list[Reference] = field(default_factory=list)
    changes: list[Reference] = field(default_factory=list)
    temporaries: Sequence[TableName] = ()
    reads_its_result: bool = False
    """As an incremental model does, so its columns must be known before it is read."""


def reference(name: str) -> Reference:
    return name if is_location(name) else split_name(name)


def reference_to(entry: CatalogEntry) -> Reference | None:
    """What finds the same dataset in the catalog of another pass. A frame with a made-up name has none."""
    return entry.table or entry.uri


def entries(catalog: Catalog, references: Iterable[Reference]) -> list[CatalogEntry]:
    return [catalog.at(name) if isinstance(name, str) else catalog.table(name) for name in references]


def in_dependency_order(tasks: Sequence[Task], catalog: Catalog) -> list[list[Task]]:
    """A dataset is created, then changed, then read. Tasks that need each other share a group.

    Otherwise the tasks keep their order.
    """
    if len(tasks) < 2:
        return [[task] for task in tasks]
    import networkx as nx  # Slow to import, and one file needs no order.

    needs: nx.DiGraph[Any] = nx.DiGraph()
    needs.add_nodes_from(range(len(tasks)))
    for number, task in enumerate(tasks):
        creates, changes, reads = (
            dict.fromkeys(entry.name for entry in entries(catalog, names))
            for names in (task.creates, task.changes, task.reads)
        )
        for name in creates:
            needs.add_edges_from([(number, ("created", name)), (number, ("filled", name))])
        for name in (name for name in changes if name not in creates):
            needs.add_edges_from([(("created", name), number), (number, ("filled", name))])
        for name in (name for name in reads if name not in creates and name not in changes):
            needs.add_edge(("filled", name), number)
    cycles = nx.condensation(needs)
    numbers = {
        cycle: sorted(member for member in cycles.nodes[cycle]["members"] if isinstance(member, int))
        for cycle in cycles
    }
    order = nx.lexicographical_topological_sort(cycles, key=lambda cycle: min(numbers[cycle], default=-1))
    return [[tasks[number] for number in numbers[cycle]] for cycle in order if numbers[cycle]]
