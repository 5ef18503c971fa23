"""The source columns that each column comes from in the end."""

from collections.abc import Sequence
from typing import NamedTuple

import networkx as nx

from lineagekit.model.datasets import Column, Dataset

# Listing them all would make a deep project's docs grow with the square of its size.
MOST_ORIGINS = 12


class Origins(NamedTuple):
    columns: tuple[tuple[str, str], ...] = ()
    """The first `MOST_ORIGINS`, as dataset and column."""
    more: bool = False
    exact: bool = True
    """Whether every hop on the way is."""


def original_sources(datasets: Sequence[Dataset]) -> dict[tuple[str, str], Origins]:
    by_name = {dataset.name: dataset for dataset in datasets}
    reads: nx.DiGraph[str] = nx.DiGraph()
    reads.add_nodes_from(by_name)
    reads.add_edges_from((upstream, dataset.name) for dataset in datasets for upstream in dataset.upstream)
    cycles = nx.condensation(reads)
    found: dict[tuple[str, str], Origins] = {}
    for cycle in nx.topological_sort(cycles):
        names = cycles.nodes[cycle]["members"]
        is_cyclic = any(name in by_name[name].upstream for name in names) or len(names) > 1
        while True:
            changed = [_update(name, column, found) for name in names for column in by_name[name].columns]
            if not is_cyclic or not any(changed):
                break
    return found


def _update(dataset: str, column: Column, found: dict[tuple[str, str], Origins]) -> bool:
    key = dataset, column.name
    behind = [found.get((edge.dataset, edge.column), Origins()) for edge in column.inputs]
    columns = sorted({origin for part in behind for origin in part.columns}) if column.fingerprint else [key]
    origins = Origins(
        tuple(columns[:MOST_ORIGINS]),
        len(columns) > MOST_ORIGINS or any(part.more for part in behind),
        column.confidence == "exact" and all(part.exact for part in behind),
    )
    changed, found[key] = found.get(key) != origins, origins
    return changed
