"""The order in which events must arrive.

A write makes a new version of its dataset, and a server puts what a reader says, such as the results of
checks, on the version that it has then. So a dataset's writer goes before its readers.
"""

from collections.abc import Iterable
from typing import Any

import networkx as nx


def in_waves(events: Iterable[dict[str, Any]]) -> list[list[dict[str, Any]]]:
    """Groups that may each be sent at once. Jobs that feed each other share one."""
    listed = list(events)
    writers = {_dataset(output): n for n, event in enumerate(listed) for output in event.get("outputs", ())}
    graph: nx.DiGraph[int] = nx.DiGraph()
    graph.add_nodes_from(range(len(listed)))
    for reader, event in enumerate(listed):
        sources = writers.keys() & map(_dataset, event.get("inputs", ()))
        graph.add_edges_from((writers[source], reader) for source in sources)
    cycles = nx.condensation(graph)
    waves = (
        sorted(n for cycle in generation for n in cycles.nodes[cycle]["members"])
        for generation in nx.topological_generations(cycles)
    )
    return [[listed[n] for n in wave] for wave in waves]


def _dataset(described: dict[str, Any]) -> tuple[str, str]:
    return described["namespace"], described["name"]
