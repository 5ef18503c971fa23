"""All that an owner's datasets, or an exposure, are made from."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from lineagekit.analysis.selection.methods import not_among
from lineagekit.model.datasets import Dataset, Exposure
from lineagekit.model.diagnostics import Confidence, weakest
from lineagekit.model.edges import Network, Node
from lineagekit.model.errors import LineageError
from lineagekit.model.graph import LineageGraph
from lineagekit.model.traversal import distances, reachable


class Dependency(NamedTuple):
    dataset: Dataset
    hops: int
    """1 for what is read directly."""
    columns: list[str]
    """Those that feed a value or decide rows, however far on."""
    read_by: list[str]
    """Its readers on the way."""

    @property
    def confidence(self) -> Confidence:
        needed = (column.confidence for column in self.dataset.columns if column.name in self.columns)
        return weakest([self.dataset.row_confidence, *needed])

    @property
    def failing(self) -> int:
        return sum(result.status != "PASS" for result in self.dataset.results)


@dataclass(frozen=True)
class Dependent:
    name: str
    datasets: list[Dataset]
    """Those that an owner owns."""
    exposures: list[Exposure]
    dependencies: list[Dependency]
    """Nearest first, without the owner's own."""


def of_owner(graph: LineageGraph, name: str) -> Dependent:
    records: list[Dataset | Exposure] = [*graph.datasets.values(), *graph.exposures]
    owner = _spelt("owner", name, [record.owner for record in records if record.owner])
    datasets = [dataset for dataset in graph.datasets.values() if _is_same(dataset.owner, owner)]
    return _dependent(graph, owner, datasets, [e for e in graph.exposures if _is_same(e.owner, owner)])


def of_exposure(graph: LineageGraph, name: str) -> Dependent:
    name = _spelt("exposure", name, [exposure.name for exposure in graph.exposures])
    return _dependent(graph, name, [], [exposure for exposure in graph.exposures if exposure.name == name])


def _is_same(name: str | None, other: str) -> bool:
    return name is not None and name.casefold() == other.casefold()


def _spelt(noun: str, wanted: str, known: list[str]) -> str:
    alike = [name for name in known if _is_same(name, wanted)]
    if not alike:
        raise LineageError(not_among(noun, wanted, known))
    return wanted if wanted in alike else alike[0]


def _dependent(
    graph: LineageGraph, name: str, datasets: list[Dataset], exposures: list[Exposure]
) -> Dependent:
    network = Network(graph.datasets)
    own = {dataset.name for dataset in datasets}
    starts = [node for dataset in datasets for node in _all_of(dataset)]
    starts += [node for exposure in exposures for node in _read_by(exposure, graph)]
    columns = defaultdict(set)
    for node in reachable(starts, network.sources):
        columns[node.dataset].add(node.column)
    direct = [read for exposure in exposures for read in exposure.reads]
    direct += [read for owned in own for read in network.datasets_read_by(owned)]
    hops = distances(direct, network.datasets_read_by)
    dependencies = []
    for found in sorted((hops.keys() - own) & graph.datasets.keys(), key=lambda found: (hops[found], found)):
        dataset = graph.datasets[found]
        readers = [r for r in network.datasets_reading(found) if r != found and (r in hops or r in own)]
        readers += [exposure.name for exposure in exposures if found in exposure.reads]
        needed = [column.name for column in dataset.columns if column.name in columns[found]]
        dependencies.append(Dependency(dataset, hops[found] + 1, needed, readers))
    return Dependent(name, datasets, exposures, dependencies)


def _all_of(dataset: Dataset) -> list[Node]:
    return [Node(dataset.name), *(Node(dataset.name, column.name) for column in dataset.columns)]


def _read_by(exposure: Exposure, graph: LineageGraph) -> Iterator[Node]:
    for name in graph.datasets.keys() & exposure.reads:
        yield from (node for node in _all_of(graph.datasets[name]) if exposure.may_read([node]))
