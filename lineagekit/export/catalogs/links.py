"""A document as a catalog sees it: one link for each pair of stored datasets, past temporary tables."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from lineagekit.analysis.temporaries import fold_temporaries
from lineagekit.analysis.unread import what_is_unread
from lineagekit.model.datasets import Column, Dataset, Step
from lineagekit.model.diagnostics import Diagnostic
from lineagekit.model.document import LineageDocument
from lineagekit.model.inputs import Input, RowInput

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
        self._upstream = {dataset.name: dataset.upstream for dataset in document.datasets}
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
        readers = self._readers_on_the_way_to(target.name)
        for name, link in links.items():
            self._follow(link, self._hops_from(name, readers))
        return list(links.values())

    def _follow(self, link: Link, hops: list[Pair]) -> None:
        steps = dict.fromkeys(step for hop in hops for step in self._steps.get(hop, ()))
        link.steps = sorted(steps, key=Step.sort_key)
        link.detour = [hop for hop in hops if not self._temporary.isdisjoint(hop)]
        written = dict.fromkeys(hop[1] for hop in hops)
        link.diagnostics = [found for name in written for found in self._diagnostics.get(name, ())]

    def _readers_on_the_way_to(self, target: str) -> dict[str, list[str]]:
        """For each dataset, which of `target` and the temporary tables behind it read it."""
        readers: dict[str, list[str]] = {}
        waiting = [target]
        for reader in waiting:
            for name in self._upstream[reader]:
                if name in self._temporary and name not in readers:
                    waiting.append(name)
                readers.setdefault(name, []).append(reader)
        return readers

    def _hops_from(self, source: str, readers: dict[str, list[str]]) -> list[Pair]:
        hops, waiting, seen = [], [source], {source}
        for name in waiting:
            for reader in readers.get(name, ()):
                hops.append((name, reader))
                if reader in self._temporary and reader not in seen:
                    seen.add(reader)
                    waiting.append(reader)
        return hops
