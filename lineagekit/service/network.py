"""The joined graph as `walk` reads it, with each dataset's edges found when a walk first gets there.

A networkx graph of every column takes seconds to make, and each push would need a new one.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Any

from lineagekit.model.datasets import Dataset
from lineagekit.model.edges import Node

Edge = dict[str, Any]
Neighbours = dict[Node, dict[int, Edge]]


class LazyNetwork:
    """Has the `pred` and `succ` that `network_of(datasets.values())` would have."""

    def __init__(self, datasets: Mapping[str, Dataset]) -> None:
        readers = defaultdict(list)
        for dataset in datasets.values():
            for name in dict.fromkeys((dataset.name, *dataset.upstream)):
                readers[name].append(dataset)
        self.pred = _Adjacency(lambda name: _into(datasets[name]))
        self.succ = _Adjacency(lambda name: _out_of(name, readers[name]))


class _Adjacency:
    def __init__(self, edges_at: Callable[[str], Iterator[tuple[str | None, Node, Edge]]]) -> None:
        self._edges_at = edges_at
        self._known: dict[str, dict[str | None, Neighbours]] = {}

    def get(self, node: Node, default: Any) -> Any:
        if node.dataset not in self._known:
            found: dict[str | None, Neighbours] = {}
            for column, other, edge in self._edges_at(node.dataset):
                parallel = found.setdefault(column, {}).setdefault(other, {})
                parallel[len(parallel)] = edge
            self._known[node.dataset] = found
        return self._known[node.dataset].get(node.column, default)


def _into(dataset: Dataset) -> Iterator[tuple[str | None, Node, Edge]]:
    whole = Node(dataset.name)
    for row in dataset.row_inputs:
        yield None, Node(row.dataset, row.column), _edge(row.kind, None, dataset.row_confidence)
    for name in dataset.upstream:
        yield None, Node(name), _edge("reads", None, dataset.row_confidence)
    for column in dataset.columns:
        yield column.name, whole, _edge("contains", None, "exact")
        for edge in column.inputs:
            yield column.name, Node(edge.dataset, edge.column), _edge(edge.kind, edge.side, column.confidence)


def _out_of(name: str, readers: list[Dataset]) -> Iterator[tuple[str | None, Node, Edge]]:
    for reader in readers:
        whole = Node(reader.name)
        for row in reader.row_inputs:
            if row.dataset == name:
                yield row.column, whole, _edge(row.kind, None, reader.row_confidence)
        if name in reader.upstream:
            yield None, whole, _edge("reads", None, reader.row_confidence)
        for column in reader.columns:
            if reader.name == name:
                yield None, Node(name, column.name), _edge("contains", None, "exact")
            for edge in column.inputs:
                if edge.dataset == name:
                    yield (
                        edge.column,
                        Node(reader.name, column.name),
                        _edge(edge.kind, edge.side, column.confidence),
                    )


@cache
def _edge(kind: str, side: str | None, confidence: str) -> Edge:
    return {"kind": kind, "side": side, "confidence": confidence}
