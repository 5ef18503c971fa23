"""The graph in networkx, and the walk up or down it."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, get_args

from lineagekit.model.datasets import Dataset
from lineagekit.model.diagnostics import Confidence
from lineagekit.model.inputs import STAR, Kind, RowKind, Side

if TYPE_CHECKING:
    import networkx as nx

Direction = Literal["upstream", "downstream"]


class Node(NamedTuple):
    """A column, or with no `column`, a dataset."""

    dataset: str
    column: str | None = None

    def __str__(self) -> str:
        return self.dataset if self.column is None else f"{self.dataset}.{self.column}"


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


class Walk(NamedTuple):
    hops: list[Hop]
    nodes: list[Node]


def network_of(datasets: Iterable[Dataset]) -> "nx.MultiDiGraph[Node]":
    import networkx as nx  # Slow to import, and writing a document does not need it.

    network: nx.MultiDiGraph[Node] = nx.MultiDiGraph()
    for dataset in datasets:
        whole, sure = Node(dataset.name), dataset.row_confidence
        network.add_node(whole, record=dataset)
        for row in dataset.row_inputs:
            network.add_edge(Node(row.dataset, row.column), whole, kind=row.kind, side=None, confidence=sure)
        for upstream in dataset.upstream:
            network.add_edge(Node(upstream), whole, kind="reads", side=None, confidence=sure)
        for column in dataset.columns:
            node, sure = Node(dataset.name, column.name), column.confidence
            network.add_node(node, record=column)
            network.add_edge(whole, node, kind="contains", side=None, confidence="exact")
            for edge in column.inputs:
                source = Node(edge.dataset, edge.column)
                network.add_edge(source, node, kind=edge.kind, side=edge.side, confidence=sure)
    return network


def walk(
    network: "nx.MultiDiGraph[Node]", start: Node, direction: Direction, rows: bool, depth: int | None
) -> Walk:
    """Breadth first. With `rows`, a dataset's node stands for its rows, on which its columns depend."""
    followed = ("reads",) if start.column is None else get_args(Kind)
    queue = deque([(start, 1)])
    visited: set[Node] = set()
    reached: dict[Node, None] = {}
    hops: list[Hop] = []
    while queue:
        node, distance = queue.popleft()
        if node in visited:
            continue
        visited.add(node)
        for other, edge in _neighbours(network, node, direction):
            if not rows and edge["kind"] not in followed:
                continue
            if edge["kind"] == "contains":
                queue.appendleft((other, distance))
                if other.column is not None and node != start:
                    reached[other] = None
            elif depth is None or distance <= depth:
                source, target = (other, node) if direction == "upstream" else (node, other)
                hops.append(Hop(source, target, edge["kind"], edge["side"], edge["confidence"], distance))
                queue.append((other, distance + 1))
                reached[other] = None
    return Walk(hops, [node for node in reached if start.column is None or node.column is not None])


def _neighbours(
    network: "nx.MultiDiGraph[Node]", node: Node, direction: Direction
) -> Iterator[tuple[Node, dict[str, Any]]]:
    adjacent = network.pred if direction == "upstream" else network.succ
    for other, edges in adjacent.get(node, {}).items():
        yield from ((other, edge) for edge in edges.values())
    if direction == "downstream" and node.column not in (None, STAR):
        # A `*` over a table with no schema carries this column too, though it cannot name it.
        named = {other.dataset for other in adjacent.get(node, ()) if other.column == node.column}
        for other, edges in adjacent.get(Node(node.dataset, STAR), {}).items():
            if other.dataset not in named:
                yield from ((other, edge) for edge in edges.values())
