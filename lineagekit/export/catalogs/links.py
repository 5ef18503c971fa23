"""A document as a catalog sees it: one link for each pair of stored datasets, past temporary tables."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from lineagekit.analysis.temporaries import fold_temporaries
from lineagekit.analysis.unread import what_is_unread
from lineagekit.model.datasets import Column, Dataset, Step
from lineagekit.model.diagnostics import Diagnostic
from lineagekit.model.document import LineageDocument
from lineagekit.model.edges import dataset_graph
from lineagekit.model.inputs import Input, RowInput
from lineagekit.model.traversal import breadth_first_edges, reachable

if TYPE_CHECKING:
    import networkx as nx

Pair = tuple[str, str]


class Feed(NamedTuple):
    """A column of a link's target, and those of its inputs that are in the link's source."""

    column: Column
    inputs: list[Input]


@dataclass(slots=True)
class Link:
    """All that `target` takes from `source`."""

    source: Dataset
    target: Dataset
    feeds: list[Feed] = field(default_factory=list)
    row_inputs: list[RowInput] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    detour: list[Pair] = field(default_factory=list)
    """The hops to, between and from the temporary tables that were folded away."""
    diagnostics: list[Diagnostic] = field(default_factory=list)


class StoredLineage:
    """The datasets of a document that outlive their script, and the links between them."""

    def __init__(self, document: LineageDocument) -> None:
        self.unread = what_is_unread(document)
        self._unfolded = {dataset.name: dataset for dataset in document.datasets}
        self._graph = dataset_graph(document.datasets)
        self._temporary = {dataset.name for dataset in document.datasets if dataset.kind == "temporary"}
        folded = fold_temporaries(document) if self._temporary else document
        self.datasets = {dataset.name: dataset for dataset in folded.datasets if dataset.kind != "temporary"}
        self._steps: dict[Pair, list[Step]] = defaultdict(list)
        for step in document.steps:
            for pair in ((read, written) for read in step.reads for written in step.writes):
                self._steps[pair].append(step)
        self._diagnostics: dict[str | None, list[Diagnostic]] = defaultdict(list)
        for diagnostic in document.diagnostics:
            self._diagnostics[diagnostic.dataset].append(diagnostic)

    def links(self) -> Iterator[Link]:
        for target in self.datasets.values():
            yield from self._links_into(target)

    def _links_into(self, target: Dataset) -> list[Link]:
        links = {name: Link(self.datasets[name], target) for name in target.upstream if name in self.datasets}
        for column in target.columns:
            by_source = defaultdict(list)
            for edge in column.inputs:
                by_source[edge.dataset].append(edge)
            for name in by_source.keys() & links.keys():
                links[name].feeds.append(Feed(column, by_source[name]))
        for row_input in target.row_inputs:
            if row_input.dataset in links:
                links[row_input.dataset].row_inputs.append(row_input)
        for name, hops in self._hops_to(target.name, links):
            self._follow(links[name], hops)
        return list(links.values())

    def _follow(self, link: Link, hops: list[Pair]) -> None:
        steps = dict.fromkeys(step for hop in hops for step in self._steps.get(hop, ()))
        link.steps = sorted(steps, key=Step.sort_key)
        link.detour = [hop for hop in hops if not self._temporary.isdisjoint(hop)]
        written = dict.fromkeys(reader for _, reader in hops)
        link.diagnostics = [found for name in written for found in self._diagnostics.get(name, ())]

    def _hops_to(self, target: str, sources: Iterable[str]) -> Iterator[tuple[str, list[Pair]]]:
        """Each source, with the hops that lead from it to `target` through nothing but temporary tables."""
        on_the_way = reachable([target], self._temporaries_read_by)
        ways = dataset_graph([self._unfolded[name] for name in on_the_way])
        for source in sources:
            yield source, list(breadth_first_edges([source], partial(self._onwards, ways, source)))

    def _temporaries_read_by(self, name: str) -> list[str]:
        return [source for source in self._graph.predecessors(name) if source in self._temporary]

    def _onwards(self, ways: "nx.DiGraph[str]", source: str, name: str) -> Iterable[str]:
        """A walk from `source` ends at the first stored dataset."""
        return ways.successors(name) if name == source or name in self._temporary else ()
