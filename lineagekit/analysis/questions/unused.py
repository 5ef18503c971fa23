"""The columns that nothing is seen to read, and for each, whether that is sure."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple

from lineagekit.model.datasets import Column, Dataset, Exposure
from lineagekit.model.edges import Node
from lineagekit.model.graph import LineageGraph
from lineagekit.model.inputs import STAR
from lineagekit.model.lookup import find_referred

Verdict = Literal["unread", "cannot tell", "final"]
_WORDS = re.compile(r"\w+")


class Unused(NamedTuple):
    """Backticks in `reason` and `notes` mark names."""

    dataset: Dataset
    column: Column
    verdict: Verdict
    reason: str
    notes: list[str]
    """What would have to change before the column could go."""


def unused_columns(graph: LineageGraph) -> list[Unused]:
    """A column that filters, joins, groups or sorts is read. One that only feeds its own next run is not."""
    return list(_Usage(graph).unused())


class _Usage:
    def __init__(self, graph: LineageGraph) -> None:
        self._graph = graph
        self._read = {node for dataset in graph.datasets.values() for node in _read_by(dataset)}
        self._readers: dict[str, list[Dataset]] = defaultdict(list)
        self._exposures: dict[str, list[Exposure]] = defaultdict(list)
        self._sql: dict[str, list[str]] = defaultdict(list)
        self._referrers: dict[Node, list[str]] = defaultdict(list)
        self._words_in = cache(self._words)
        for dataset in graph.datasets.values():
            for name in set(dataset.upstream) - {dataset.name}:
                self._readers[name].append(dataset)
            for key in self._keys_referred_to(dataset):
                self._referrers[key].append(dataset.name)
        for exposure in graph.exposures:
            for name in exposure.reads:
                self._exposures[name].append(exposure)
        for step in graph.steps:
            for name in step.writes:
                self._sql[name].append(step.sql or "")

    def unused(self) -> Iterator[Unused]:
        for name, dataset in self._graph.datasets.items():
            columns = [column for column in dataset.columns if not self._is_read(name, column.name)]
            verdict, reason = self._verdict(dataset) if columns else ("unread", "")
            for column in columns:
                if column.name != STAR or verdict == "final":
                    yield Unused(dataset, column, verdict, reason, list(self._notes(dataset, column)))

    def _is_read(self, dataset: str, column: str) -> bool:
        is_exposed = any(exposure.names_column(dataset, column) for exposure in self._exposures[dataset])
        return is_exposed or Node(dataset, column.lower()) in self._read

    def _verdict(self, dataset: Dataset) -> tuple[Verdict, str]:
        name = dataset.name
        readers, exposures = self._readers[name], self._exposures[name]
        for exposure in exposures:
            if exposure.columns is None or exposure.names_column(name, STAR):
                return "cannot tell", f"The exposure `{exposure.name}` does not say which columns it reads."
        for reader in readers:
            if Node(name, STAR) in self._read and (name, STAR) in reader.columns_read():
                return "cannot tell", f"`{reader.name}` reads it with `*`, and its columns are not all known."
            if not reader.is_exact:
                return "cannot tell", f"`{reader.name}` reads it, and its lineage is not exact."
        if readers or exposures:
            return "unread", "Other columns of it are read."
        if dataset.is_source or dataset.kind == "temporary":
            return "unread", "Nothing reads the dataset at all."
        return "final", "The project ends here, and its readers outside are not known."

    def _notes(self, dataset: Dataset, column: Column) -> Iterator[str]:
        if column.rules:
            yield "checked"
        if dataset.contract and any(f.name.lower() == column.name.lower() for f in dataset.contract.fields):
            yield "in its contract"
        for referrer in self._referrers[Node(dataset.name, column.name.lower())]:
            yield f"a key of `{referrer}` refers to it"
        # A query may select a column in a CTE and then drop it. That gives no edge, but it needs the column.
        words = set(_WORDS.findall(column.name.lower()))
        naming = [r.name for r in self._readers[dataset.name] if words and words <= self._words_in(r.name)]
        if naming:
            yield f"its name is in the SQL of `{naming[0]}`" + (" and others" if naming[1:] else "")

    def _words(self, dataset: str) -> set[str]:
        return set(_WORDS.findall(" ".join(self._sql[dataset]).lower()))

    def _keys_referred_to(self, dataset: Dataset) -> Iterator[Node]:
        for rule in dataset.rules:
            if rule.kind != "foreign_key":
                continue
            parent = find_referred(self._graph.datasets, dataset, str(rule.params.get("dataset")))
            listed = rule.params.get("columns")
            for name in listed if isinstance(listed, list) and listed else rule.columns:
                if parent:
                    yield Node(parent.name, str(name).lower())


def _read_by(dataset: Dataset) -> Iterator[Node]:
    yield from (Node(row.dataset, row.column.lower()) for row in dataset.row_inputs)
    for column in dataset.columns:
        for edge in column.inputs:
            if (edge.dataset, edge.column) != (dataset.name, column.name):
                yield Node(edge.dataset, edge.column.lower())
