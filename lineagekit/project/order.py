"""The order in which a build's tasks are read: by a guess at first, and then by what they really did."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, pairwise
from typing import Any, NamedTuple

from lineagekit.model.build.catalog import Catalog, CatalogEntry
from lineagekit.model.build.results import Change, EntryName, EntryState, Lookup, TaskResult
from lineagekit.model.names import TableName, is_location, spell_name, split_name

Reference = TableName | str
"""A table's name, or a path or URI."""


class Resource(NamedTuple):
    """What one task may make for another, and is no dataset."""

    kind: str
    name: str


_Subject = CatalogEntry | Resource


@dataclass(frozen=True, slots=True)
class Dependencies:
    """What a task needs of the others, and what it gives them."""

    reads: tuple[Reference, ...] = ()
    creates: tuple[Reference, ...] = ()
    changes: tuple[Reference, ...] = ()
    """What it writes to or alters, without defining it."""
    seeks: tuple[TableName, ...] = ()
    """The tables that it reads if they are defined, as on a search path."""
    temporaries: tuple[TableName, ...] = ()
    uses: tuple[Resource, ...] = ()
    provides: tuple[Resource, ...] = ()
    reads_its_result: bool = False
    """As an incremental model does, so its columns must be known before it is read."""
    procedures: tuple[Resource, ...] = ()
    """Those of `provides` that give a query no value."""

    @classmethod
    def of_all(cls, parts: Sequence["Dependencies"]) -> "Dependencies":
        return cls(
            tuple(dict.fromkeys(name for part in parts for name in part.reads)),
            tuple(dict.fromkeys(name for part in parts for name in part.creates)),
            tuple(dict.fromkeys(name for part in parts for name in part.changes)),
            tuple(dict.fromkeys(name for part in parts for name in part.seeks)),
            tuple(dict.fromkeys(name for part in parts for name in part.temporaries)),
            tuple(dict.fromkeys(name for part in parts for name in part.uses)),
            tuple(dict.fromkeys(name for part in parts for name in part.provides)),
            any(part.reads_its_result for part in parts),
            tuple(dict.fromkeys(name for part in parts for name in part.procedures)),
        )

    def joined(self, other: "Dependencies") -> "Dependencies":
        return self.of_all([self, other])


def reference(name: str) -> Reference:
    return name if is_location(name) else split_name(name)


def function(name: str) -> Resource:
    """The SQL functions whose names end in `name`."""
    return Resource("function", name)


def entries(catalog: Catalog, references: Iterable[Reference]) -> list[CatalogEntry]:
    return [catalog.at(name) if isinstance(name, str) else catalog.table(name) for name in references]


# --- What a task really did ---

_WRITES = ("create", "write", "rename", "swap", "put_column", "rename_column", "drop_column", "generate")


def changed_names(result: TaskResult, *, alters: bool) -> list[str]:
    """The datasets that a task defined or changed, as the document names them.

    Where a task that `alters` sets a dataset's columns, it changes it. Any other only notes what it saw.
    """
    names: dict[str, None] = {}
    for method, arguments in result.changes:
        is_definition = method == "show" and len(arguments) > 1
        if method in _WRITES or is_definition or (alters and method == "set_fields"):
            names.update((argument.name, None) for argument in arguments if isinstance(argument, EntryName))
    return list(names)


def dependencies_of(result: TaskResult, *, alters: bool) -> Dependencies:
    changed = changed_names(result, alters=alters)
    replaced = {change.arguments[0].name for change in result.changes if change.method == "create"}
    # An external table asks whether its files are a dataset. With this they are, in whatever order.
    reads: list[Reference] = list(_asked(result, "knows"))
    creates: list[Reference] = []
    changes: list[Reference] = []
    for name, dataset in _datasets_met(result.looked_up).items():
        if name not in changed:
            reads += dataset.read_as
        elif dataset.shadows_a_source:
            # Were it known from the start, the task would take its own result for that source.
            changes += dataset.defined_as
        elif dataset.defined_as:
            creates += dataset.defined_as
        elif dataset.whole_name and (name in replaced or dataset.is_file):
            creates.append(dataset.whole_name)
        else:
            changes += dataset.read_as
    routines = [change.arguments[2] for change in result.changes if change.method == "define_function"]
    defined = dict.fromkeys(routine.short_name for routine in routines)
    defined |= dict.fromkeys(name for routine in routines for name in routine.longer_names)
    valued = {routine.short_name for routine in routines if routine.gives_a_value}
    return Dependencies(
        tuple(dict.fromkeys(reads)),
        tuple(creates),
        tuple(changes),
        seeks=tuple(_asked(result, "find")),
        temporaries=tuple(_asked(result, "temporary")),
        uses=tuple(map(function, [*_asked(result, "overloads"), *_asked(result, "seek_routine")])),
        provides=tuple(map(function, defined)),
        procedures=tuple(function(name) for name in defined if name not in valued),
    )


def reads_what_it_writes(change: Change) -> bool:
    if change.method not in ("create", "write"):
        return False
    entry, relation, *_ = change.arguments
    return any(
        entry.name in rows.datasets for rows in [relation.rows, *(v.rows for _, v in relation.columns)]
    )


def _asked(result: TaskResult, method: str) -> Iterator[Any]:
    return (lookup.arguments[0] for lookup in result.looked_up if lookup.method == method)


class _DatasetMet:
    """The ways in which one task named one dataset."""

    def __init__(self, state: EntryState) -> None:
        self.is_file = state.kind == "file"
        self.whole_name: Reference | None = state.table or state.uri
        """A temporary table and a frame with a made-up name have none, and no other task can name them."""
        self.read_as: list[Reference] = []
        self.defined_as: list[Reference] = []
        self.shadows_a_source = False
        """As the result of orders.sql does, whose `SELECT * FROM orders` reads `raw.orders`."""


def _datasets_met(lookups: Iterable[Lookup]) -> dict[str, _DatasetMet]:
    met: dict[str, _DatasetMet] = {}
    shortened: set[str] = set()
    for method, arguments, found in lookups:
        if isinstance(found, EntryState):
            met[found.name] = _DatasetMet(found)
        elif not isinstance(found, EntryName):
            continue
        dataset, asked = met[found.name], arguments[0]
        if method == "declare":
            dataset.defined_as.append(asked)
            is_named_outside_sql = asked[-1].key is None
            dataset.shadows_a_source |= is_named_outside_sql and spell_name(asked).lower() in shortened
        elif method in ("table", "at"):
            dataset.read_as.append(asked)
            if method == "table" and len(found.name) > len(spell_name(asked)):
                shortened.add(spell_name(asked).lower())
        elif dataset.whole_name and not dataset.read_as:
            dataset.read_as.append(dataset.whole_name)
    return met


# --- The order ---


def in_dependency_order(tasks: Sequence[Dependencies], catalog: Catalog) -> list[list[int]]:
    """The tasks' indexes. A dataset is created, then changed, then read. Otherwise they keep their order.

    Tasks that need each other share a group. This also gives each dataset that they name its entry, so that
    how its name is spelt does not depend on the order.
    """
    if len(tasks) < 2:
        return [[index] for index in range(len(tasks))]
    import networkx as nx  # Slow to import, and one file needs no order.

    needs: nx.DiGraph[int] = nx.DiGraph()
    needs.add_nodes_from(range(len(tasks)))
    needs.add_edges_from(_needs(tasks, catalog))
    cycles = nx.condensation(needs)
    groups = {
        cycle: sorted(node for node in cycles.nodes[cycle]["members"] if node < len(tasks))
        for cycle in cycles
    }
    order = nx.lexicographical_topological_sort(cycles, key=lambda cycle: min(groups[cycle], default=-1))
    return [groups[cycle] for cycle in order if groups[cycle]]


def ranks_of(tasks: Sequence[Dependencies], catalog: Catalog) -> dict[int, int]:
    """The order in which the tasks' writes add up, by their indexes; empty if it is that of reading.

    A procedure is read before its callers. But a new call must not change the fingerprint of each table that
    both files write.
    """
    if not any(task.procedures for task in tasks):
        return {}
    plain = [replace(task, provides=tuple(set(task.provides).difference(task.procedures))) for task in tasks]
    order = (index for group in in_dependency_order(plain, catalog) for index in group)
    return {index: rank for rank, index in enumerate(order)}


def callees_first(tasks: Sequence[Dependencies], catalog: Catalog) -> list[int]:
    """The indexes of tasks that need each other, each after those whose routines it calls, if possible."""
    calls = [Dependencies(uses=task.uses, provides=task.provides) for task in tasks]
    return [index for group in in_dependency_order(calls, catalog) for index in group]


def _needs(tasks: Sequence[Dependencies], catalog: Catalog) -> Iterator[tuple[int, int]]:
    """Pairs of what comes first and what comes after it.

    Numbers past the last task are moments, such as when a dataset is complete. Without them, each of its
    readers would need an edge from each of its writers.
    """
    creators: dict[_Subject, list[int]] = defaultdict(list)
    changers: dict[_Subject, list[int]] = defaultdict(list)
    readers: dict[_Subject, list[int]] = defaultdict(list)
    for index, task in enumerate(tasks):
        created: set[_Subject] = {*entries(catalog, task.creates), *task.provides}
        changed: set[_Subject] = {*entries(catalog, task.changes)}
        read: set[_Subject] = {*entries(catalog, task.reads), *task.uses}
        read.update(filter(None, map(catalog.find, task.seeks)))
        for subject in created:
            creators[subject].append(index)
        for subject in changed - created:
            changers[subject].append(index)
        for subject in read - changed - created:
            readers[subject].append(index)
    moments = count(len(tasks))
    for subject in creators.keys() | changers.keys():
        stages = [stage for stage in (creators[subject], changers[subject], readers[subject]) if stage]
        for earlier, later in pairwise(stages):
            moment = earlier[0] if len(earlier) == 1 else next(moments)
            yield from ((index, moment) for index in earlier if index != moment)
            yield from ((moment, index) for index in later)
