"""The source columns that each column comes from in the end."""

from collections.abc import Sequence
from typing import NamedTuple

import networkx as nx

from lineagekit.model.datasets import Column, Dataset
from lineagekit.model.edges import Node, dataset_graph

# Listing them all would make a deep project's docs grow with the square of its size.
MOST_ORIGINS = 12


class Origins(NamedTuple):
    columns: tuple[Node, ...] = ()
    """The first `MOST_ORIGINS`."""
    more: bool = False
    exact: bool = True
    """Whether every hop on the way is."""


def original_sources(datasets: Sequence[Dataset]) -> dict[Node, Origins]:
    by_name = {dataset.name: dataset for dataset in datasets}
    graph = dataset_graph(datasets)
    components = nx.condensation(graph)
    found: dict[Node, Origins] = {}
    for component in nx.topological_sort(components):
        names = components.nodes[component]["members"]
        members = [by_name[name] for name in names]
        is_cycle = len(names) > 1 or any(graph.has_edge(name, name) for name in names)
        has_changed = _update(members, found)
        while is_cycle and has_changed:
            has_changed = _update(members, found)
    return found


def _update(datasets: list[Dataset], found: dict[Node, Origins]) -> bool:
    """Work out each column's origins from what is `found` so far, and say whether any changed."""
    has_changed = False
    for dataset in datasets:
        for column in dataset.columns:
            node = Node(dataset.name, column.name)
            origins = _origins(node, column, found)
            if found.get(node) != origins:
                found[node] = origins
                has_changed = True
    return has_changed


def _origins(node: Node, column: Column, found: dict[Node, Origins]) -> Origins:
    behind = [found.get(Node(edge.dataset, edge.column), Origins()) for edge in column.inputs]
    columns = sorted({origin for part in behind for origin in part.columns}) if column.fingerprint else [node]
    return Origins(
        columns=tuple(columns[:MOST_ORIGINS]),
        more=len(columns) > MOST_ORIGINS or any(part.more for part in behind),
        exact=column.confidence == "exact" and all(part.exact for part in behind),
    )
