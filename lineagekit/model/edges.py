"""The edges between datasets and between columns, as networkx graphs.

networkx is slow to import and writing a document does not need it, so it is imported where a graph is made.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from threading import Lock
from typing import TYPE_CHECKING, Literal, NamedTuple

from pydantic import GetCoreSchemaHandler
from pydantic_core import CoreSchema

from lineagekit.model.datasets import Column, Dataset
from lineagekit.model.diagnostics import Confidence
from lineagekit.model.inputs import STAR, Kind, RowKind, Side, as_json_object

if TYPE_CHECKING:
    import networkx as nx

Direction = Literal["upstream", "downstream"]
EdgeKind = Kind | RowKind | Literal["reads", "contains"]

# The service walks one graph from many threads. A lock on the graph itself could not be pickled.
_LOADING = Lock()


class Node(NamedTuple):
    """A column, or with no `column`, a dataset."""

    dataset: str
    column: str | None = None

    def __str__(self) -> str:
        return self.dataset if self.column is None else f"{self.dataset}.{self.column}"

    @classmethod
    def __get_pydantic_core_schema__(cls, source: object, handler: GetCoreSchemaHandler) -> CoreSchema:
        return as_json_object(cls, source, handler)


@dataclass(frozen=True, slots=True)
class Hop:
    """An edge, in the direction that data flows, `depth` hops from where a walk began.

    A row input leads from a column to a dataset. `reads` leads from a dataset to a dataset.
    """

    source: Node
    target: Node
    kind: Kind | RowKind | Literal["reads"]
    side: Side | None
    confidence: Confidence
    depth: int


class Role(NamedTuple):
    """How a target uses a source. In `CASE WHEN a > 0 THEN a END`, `a` has two roles."""

    kind: EdgeKind
    side: Side | None = None
    confidence: Confidence = "exact"


Edge = tuple[Node, Node, Role]
"""A source, a target and one role."""


def edges_into(dataset: Dataset) -> Iterator[Edge]:
    """The edges that end at a dataset or at one of its columns."""
    whole = Node(dataset.name)
    for row in dataset.row_inputs:
        yield Node(row.dataset, row.column), whole, Role(row.kind, None, dataset.row_confidence)
    for name in dataset.upstream:
        yield Node(name), whole, Role("reads", None, dataset.row_confidence)
    contains = Role("contains")
    for column in dataset.columns:
        target = Node(dataset.name, column.name)
        yield whole, target, contains
        yield from input_edges(column, target)


def input_edges(column: Column, target: Node) -> Iterator[Edge]:
    for edge in column.inputs:
        yield Node(edge.dataset, edge.column), target, Role(edge.kind, edge.side, column.confidence)


def dataset_graph(datasets: Collection[Dataset]) -> "nx.DiGraph[str]":
    """An edge from each dataset to each that reads it. Readers keep the order of `datasets`."""
    import networkx as nx

    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_nodes_from(dataset.name for dataset in datasets)
    graph.add_edges_from((name, dataset.name) for dataset in datasets for name in _names_read(dataset))
    return graph


def _names_read(dataset: Dataset) -> Iterable[str]:
    """Records that were made by hand may leave `upstream` empty, and tags must still reach them."""
    by_columns = [edge.dataset for column in dataset.columns for edge in column.inputs]
    by_rows = [row.dataset for row in dataset.row_inputs]
    return dict.fromkeys([*dataset.upstream, *by_columns, *by_rows])


def upstream_first(datasets: Collection[Dataset]) -> list[Dataset]:
    """Each dataset after those that it reads. A cycle is cut where a walk up from the earliest turns back."""
    import networkx as nx

    by_name = {dataset.name: dataset for dataset in datasets}
    upwards = dataset_graph(datasets).reverse(copy=False)
    return [by_name[name] for name in nx.dfs_postorder_nodes(upwards) if name in by_name]


class Network:
    """The graph that walks follow. Neighbours come in the order of `datasets`, then of `edges`.

    A dataset's edges are loaded when a walk first needs them. Loading them all takes seconds in a large
    project, and most walks see a small part of it. `edges` gives those that end in one dataset, so a
    question that needs fewer edges, or must allow for more, can say which.
    """

    def __init__(
        self, datasets: Mapping[str, Dataset], edges: Callable[[Dataset], Iterable[Edge]] = edges_into
    ) -> None:
        import networkx as nx

        self._datasets, self._edges = datasets, edges
        self._positions = {name: position for position, name in enumerate(datasets)}
        self._dataset_graph = dataset_graph(datasets.values())
        self._graph: nx.DiGraph[Node] = nx.DiGraph()
        self._loaded: set[str] = set()
        self._loaded_with_readers: set[str] = set()

    def datasets_read_by(self, name: str) -> list[str]:
        return list(self._dataset_graph.pred.get(name, ()))

    def datasets_reading(self, name: str) -> list[str]:
        return list(self._dataset_graph.succ.get(name, ()))

    def sources(self, node: Node) -> list[Node]:
        """The nodes with an edge to `node`."""
        self._load(node.dataset)
        return list(self._graph.predecessors(node)) if node in self._graph else []

    def targets(self, node: Node) -> list[Node]:
        """The nodes with an edge from `node` itself."""
        self._load_with_readers(node.dataset)
        if node not in self._graph:
            return []
        return sorted(self._graph.successors(node), key=lambda target: self._positions[target.dataset])

    def edges_carrying(self, node: Node) -> list[tuple[Node, Node]]:
        """The source and target of each edge that carries `node` downstream.

        A `*` over a table with no schema carries each of its columns, except to a reader that names that
        column. This is worked out here and not stored, because it also holds of a column that is not
        listed, and because there would be an edge for every pair of a column and a reader.
        """
        targets = self.targets(node)
        edges = [(node, target) for target in targets]
        star = Node(node.dataset, STAR)
        if node.column not in (None, STAR) and star in self._graph:
            naming = {target.dataset for target in targets if target.column == node.column}
            edges += [(star, target) for target in self.targets(star) if target.dataset not in naming]
        return edges

    def roles(self, source: Node, target: Node) -> tuple[Role, ...]:
        """The roles of an edge that one of the other methods has given."""
        roles: tuple[Role, ...] = self._graph.get_edge_data(source, target)["roles"]
        return roles

    def _load_with_readers(self, name: str) -> None:
        if name not in self._loaded_with_readers:
            for each in (name, *self.datasets_reading(name)):
                self._load(each)
            self._loaded_with_readers.add(name)

    def _load(self, name: str) -> None:
        if name in self._loaded or name not in self._datasets:
            return
        roles: dict[tuple[Node, Node], tuple[Role, ...]] = {}
        for source, target, role in self._edges(self._datasets[name]):
            roles[source, target] = (*roles.get((source, target), ()), role)
        with _LOADING:
            self._graph.add_edges_from((*ends, _attributes(found)) for ends, found in roles.items())
        self._loaded.add(name)


@cache
def _attributes(roles: tuple[Role, ...]) -> dict[str, tuple[Role, ...]]:
    """Edges of the same roles share them, which keeps a large graph small."""
    return {"roles": roles}


def multigraph(datasets: Iterable[Dataset]) -> "nx.MultiDiGraph[Node]":
    """All nodes with their records, and an edge for each role: what `to_networkx` gives."""
    import networkx as nx

    graph: nx.MultiDiGraph[Node] = nx.MultiDiGraph()
    for dataset in datasets:
        graph.add_node(Node(dataset.name), record=dataset)
        for source, target, role in edges_into(dataset):
            graph.add_edge(source, target, kind=role.kind, side=role.side, confidence=role.confidence)
        for column in dataset.columns:
            graph.add_node(Node(dataset.name, column.name), record=column)
    return graph
