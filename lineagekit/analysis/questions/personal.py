"""Where personal data is, where it goes, and where it is masked."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Literal

from lineagekit.analysis.personal_data import PersonalData, tagged_columns
from lineagekit.analysis.propagation import columns_that_mask, is_pii
from lineagekit.analysis.questions.column import Reader, RowUse, ShownColumn, readers_of, row_uses
from lineagekit.model.datasets import Column, Dataset
from lineagekit.model.edges import Network, Node, upstream_first
from lineagekit.model.graph import LineageGraph
from lineagekit.model.traversal import breadth_first_edges

Status = Literal["tagged", "carries", "masked", "may hold"]


@dataclass(frozen=True)
class Holder(ShownColumn):
    status: Status
    origins: list[Node]
    """The nearest tagged columns that reach it."""

    @property
    def tags(self) -> list[str]:
        return _personal_tags(self.dataset, self.column)

    @property
    def is_a_copy(self) -> bool:
        return bool(self.column.inputs) and all(edge.kind == "identity" for edge in self.column.inputs)


@dataclass(frozen=True)
class Spread:
    holders: list[Holder]
    """Upstream first."""
    row_uses: list[RowUse]
    readers: list[tuple[Reader, list[Node]]]
    """Each exposure, with the columns of personal data in its reach."""


def spread(graph: LineageGraph) -> Spread:
    """`may hold` is all else that `PersonalData` covers, such as the untagged source of a tagged column."""
    tagged = {node for dataset in graph.datasets.values() for node in tagged_columns(dataset)}
    carried, masked = _arrivals(graph, tagged)
    personal = PersonalData(graph.datasets, with_secrets=False)

    def status(dataset: Dataset, node: Node) -> Status | None:
        if node in tagged:
            return "tagged"
        if node in carried or node in masked:
            return "carries" if node in carried else "masked"
        return "may hold" if personal.is_in(dataset, [str(node.column)]) else None

    holders = []
    for dataset in upstream_first(graph.datasets.values()) if tagged else ():
        for column in dataset.columns:
            node = Node(dataset.name, column.name)
            if found := status(dataset, node):
                holders.append(
                    Holder(dataset, column, found, sorted(carried.get(node) or masked.get(node, set())))
                )
    holding = [holder.node for holder in holders if holder.status != "masked"]
    sure = tagged | carried.keys()
    return Spread(
        holders,
        [use for use in row_uses(graph.datasets.values()) if use.column in sure],
        [
            (reader, [node for node in holding if reader.exposure.may_read([node])])
            for reader in readers_of(graph.exposures, holding)
        ],
    )


def _personal_tags(dataset: Dataset, column: Column) -> list[str]:
    names = (*dataset.tags, *(tag.name for tag in column.tags if not tag.origins))
    return sorted(set(filter(is_pii, names)))


def _arrivals(graph: LineageGraph, tagged: set[Node]) -> tuple[dict[Node, set[Node]], dict[Node, set[Node]]]:
    """The columns that personal data reaches, and those that stop it, each with where it comes from."""
    network = Network(graph.datasets)
    carried: dict[Node, set[Node]] = defaultdict(set)
    masked: dict[Node, set[Node]] = defaultdict(set)

    @cache
    def masks(tag: str) -> set[Node]:
        return columns_that_mask(graph.datasets.values(), tag)

    @cache
    def made_from(node: Node) -> list[Node]:
        return [target for _, target in network.edges_carrying(node) if target.column is not None]

    def reach(origin: Node, tag: str) -> Iterator[Node]:
        # A column with the same tag speaks for all beyond it, which keeps the report's size linear.
        def onward(node: Node) -> list[Node]:
            is_an_end = node in masks(tag) or (node in tagged and tag in _tags_at(graph, node))
            return [] if is_an_end and node != origin else made_from(node)

        return (target for _, target in breadth_first_edges([origin], onward) if target != origin)

    for origin in tagged:
        for tag in _tags_at(graph, origin):
            for target in reach(origin, tag):
                (masked if target in masks(tag) else carried)[target].add(origin)
    return dict(carried), dict(masked)


def _tags_at(graph: LineageGraph, node: Node) -> list[str]:
    dataset = graph.datasets[node.dataset]
    column = dataset.column(str(node.column))
    return _personal_tags(dataset, column) if column else []
