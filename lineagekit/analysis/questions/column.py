"""One column from end to end: from its sources to whatever reads it last."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import networkx as nx

from lineagekit.model.datasets import Column, Dataset, Exposure, Formula
from lineagekit.model.derivation import derivation_of, derivation_of_rows, formulas_of
from lineagekit.model.edges import Hop, Node
from lineagekit.model.errors import LineageError
from lineagekit.model.graph import LineageGraph


@dataclass(frozen=True)
class ShownColumn:
    """A column of a report, with the dataset that it belongs to."""

    dataset: Dataset
    column: Column

    @property
    def node(self) -> Node:
        return Node(self.dataset.name, self.column.name)

    @property
    def formulas(self) -> list[Formula]:
        """How it is worked out from its inputs, in order. A plain copy has none."""
        if self.column.formulas:
            return derivation_of(self.dataset, self.column).spelt_out()
        return list(formulas_of(self.column))


@dataclass(frozen=True)
class Stop(ShownColumn):
    """A column on the way, `hops` from the one that was asked about."""

    hops: int

    @property
    def inputs(self) -> dict[Node, list[str]]:
        """Each with the kinds of its edges."""
        kinds: dict[Node, list[str]] = {}
        for edge in self.column.inputs:
            known = kinds.setdefault(Node(edge.dataset, edge.column), [])
            known += [] if edge.kind in known else [edge.kind]
        return kinds

    @property
    def is_source(self) -> bool:
        return self.dataset.is_source and not self.column.inputs


class RowUse(NamedTuple):
    """A column that filters, joins, groups or sorts the rows of `dataset`."""

    dataset: Dataset
    column: Node
    kinds: tuple[str, ...]


class Reader(NamedTuple):
    exposure: Exposure
    how: str


@dataclass(frozen=True)
class Journey:
    subject: Stop
    upstream: list[Stop]
    """Each after those that it is made from."""
    downstream: list[Stop]
    hops: list[Hop]
    rows_decided_by: list[RowUse]
    """What decides the rows of the datasets that the value passes through on its way here."""
    decides_rows: list[RowUse]
    readers: list[Reader]

    @property
    def sources(self) -> list[Stop]:
        return [stop for stop in self.upstream if stop.is_source]

    @property
    def conditions(self) -> dict[str, list[Formula]]:
        """Those of each dataset that the value passes through on its way here, with their inner steps."""
        datasets = {stop.dataset.name: stop.dataset for stop in (*self.upstream, self.subject)}
        return {
            name: derivation_of_rows(each).spelt_out() for name, each in datasets.items() if each.conditions
        }

    @property
    def doubts(self) -> list[Stop]:
        return [stop for stop in (*self.upstream, self.subject) if stop.column.confidence != "exact"]


def journey(graph: LineageGraph, name: str) -> Journey:
    start = graph.find(name)
    if start.column is None:
        columns = graph.datasets[start.dataset].columns
        example = f"{start.dataset}.{columns[0].name if columns else 'id'}"
        raise LineageError(f"`{name}` is a dataset. Name one of its columns, as in `{example}`.")
    above, below = graph.hops(start, "upstream"), graph.hops(start, "downstream")
    subject = _stop(graph, start, 0)
    upstream = _stops(graph, start, above, {hop.source: hop.depth for hop in reversed(above)})
    downstream = _stops(graph, start, below, {hop.target: hop.depth for hop in reversed(below)})
    on_the_way = {stop.dataset.name: stop.dataset for stop in (*upstream, subject)}
    carriers = {stop.node for stop in (subject, *downstream)}
    return Journey(
        subject,
        upstream,
        downstream,
        [*above, *below],
        list(row_uses(on_the_way.values())),
        [use for use in row_uses(graph.datasets.values()) if use.column in carriers],
        list(_readers(graph, start, carriers)),
    )


def row_uses(datasets: Iterable[Dataset]) -> Iterator[RowUse]:
    for dataset in datasets:
        kinds: dict[Node, tuple[str, ...]] = {}
        for row in dataset.row_inputs:
            node = Node(row.dataset, row.column)
            kinds[node] = (*kinds.get(node, ()), row.kind)
        yield from (RowUse(dataset, node, found) for node, found in kinds.items())


def readers_of(exposures: Iterable[Exposure], columns: Iterable[Node]) -> Iterator[Reader]:
    nodes = list(columns)
    for exposure in exposures:
        if exposure.may_read(nodes):
            is_named = any(exposure.names_column(node.dataset, str(node.column)) for node in nodes)
            yield Reader(exposure, "reads it" if is_named else "may read it")


def _readers(graph: LineageGraph, start: Node, carriers: set[Node]) -> Iterator[Reader]:
    direct = list(readers_of(graph.exposures, carriers))
    yield from direct
    seen = {reader.exposure for reader in direct}
    by_rows = [start, *(hop.target for hop in graph.hops(start, "downstream", rows=True))]
    for exposure in graph.exposures:
        if exposure not in seen and exposure.may_read(by_rows):
            yield Reader(exposure, "reads rows that it decides")


def _stop(graph: LineageGraph, node: Node, hops: int) -> Stop:
    dataset = graph.datasets[node.dataset]
    # A query may read a column that its table lacks.
    column = dataset.column(str(node.column)) or Column(str(node.column), confidence="unknown")
    return Stop(dataset, column, hops)


def _stops(graph: LineageGraph, start: Node, hops: list[Hop], depths: dict[Node, int]) -> list[Stop]:
    """In the order in which they are worked out. The columns of a cycle come together."""
    flow: nx.DiGraph[Node] = nx.DiGraph((hop.source, hop.target) for hop in hops)
    groups = nx.condensation(flow)
    ordered = [
        node
        for generation in nx.topological_generations(groups)
        for node in sorted(member for group in generation for member in groups.nodes[group]["members"])
    ]
    return [_stop(graph, node, depths[node]) for node in ordered if node in depths and node != start]
