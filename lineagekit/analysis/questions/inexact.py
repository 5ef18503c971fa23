"""What is not exact, by the change that would cure it."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache

from lineagekit.analysis.causes import Cause, by_cure, table_without_schema
from lineagekit.model.datasets import Column, Dataset
from lineagekit.model.diagnostics import Diagnostic
from lineagekit.model.edges import Network, Node, upstream_first
from lineagekit.model.graph import LineageGraph
from lineagekit.model.inputs import STAR
from lineagekit.model.traversal import reachable
from lineagekit.model.wording import words

# These are about contracts, documents or names, and leave every confidence as it is.
_NO_DOUBT = words(
    "documented-column-missing optional-column-missing broken-contract unused-contract rule-unknown-column "
    "metric-unknown-column unnamed-frame several-destinations kept-lineage"
)
_NAMED_COLUMN = re.compile(r"`([^`]+)` (?:could come from|is not a column|is the name of more)")
_UNEXPLAINED = "No diagnostic of this dataset says why it is not exact. Look at what it reads."


@dataclass(frozen=True)
class Cure:
    """A column is in doubt if it is not exact, or if one that it is made from is not."""

    cause: Cause
    own: int
    """The columns that the cause itself keeps from being exact."""
    reached: int
    """Those, and all that are made from them."""
    fixed: int
    """Those of `reached` that no other cause reaches."""
    rows: int
    """The datasets whose filters and joins it leaves in doubt."""


@dataclass(frozen=True)
class Doubts:
    cures: list[Cure]
    """The one that fixes the most comes first."""
    columns: int
    """All that steps write."""
    not_exact: int
    in_doubt: int


def doubts(graph: LineageGraph, selected: Collection[str]) -> Doubts:
    """Only the columns of the `selected` datasets are counted, wherever their causes lie."""
    blame, network = _Blame(graph), Network(graph.datasets)

    @cache
    def made_from(node: Node) -> list[Node]:
        return [target for _, target in network.edges_carrying(node) if target.column is not None]

    def counted(nodes: Collection[Node]) -> list[Node]:
        return [node for node in nodes if node.dataset in selected]

    own: dict[int, list[Node]] = defaultdict(list)
    for node, numbers in blame.causes_of.items():
        for number in numbers:
            own[number].append(node)
    columns = {number: [node for node in nodes if node.column is not None] for number, nodes in own.items()}
    reached = {number: counted(reachable(nodes, made_from)) for number, nodes in columns.items()}
    times_reached = Counter(node for nodes in reached.values() for node in nodes)
    cures = [
        Cure(
            blame.causes[number],
            own=len(counted(columns[number])),
            reached=len(reached[number]),
            fixed=sum(times_reached[node] == 1 for node in reached[number]),
            rows=sum(node.column is None for node in counted(own[number])),
        )
        for number in sorted(own)
    ]
    written = [graph.datasets[name] for name in selected if not graph.datasets[name].is_source]
    return Doubts(
        sorted((c for c in cures if c.reached or c.rows), key=lambda c: (-c.fixed, -c.reached, -c.rows)),
        columns=sum(len(dataset.columns) for dataset in written),
        not_exact=sum(node.column is not None for node in counted(blame.causes_of)),
        in_doubt=len(times_reached),
    )


class _Blame:
    """The causes of each column that is not exact. A dataset's own node stands for its rows.

    A diagnostic names its dataset, but not its columns. Where its message does not tell them either, it is
    laid to each that is not exact, so a cure is credited with too few columns rather than too many.
    """

    def __init__(self, graph: LineageGraph) -> None:
        self._datasets = graph.datasets
        self.causes = by_cure(found for found in graph.diagnostics if found.code not in _NO_DOUBT)
        self.causes_of: dict[Node, set[int]] = {}
        """By their place in `causes`."""
        self._said: dict[str | None, list[tuple[int, Diagnostic]]] = defaultdict(list)
        for number, cause in enumerate(self.causes):
            for found in cause.diagnostics:
                self._said[found.dataset].append((number, found))
        for dataset in upstream_first(graph.datasets.values()):
            self._lay(dataset)

    def _lay(self, dataset: Dataset) -> None:
        said = [(self._roots(number, found), found) for number, found in self._said[dataset.name]]
        for node, inputs in _not_exact(dataset):
            fitting = [roots for roots, found in said if _may_explain(found, inputs)]
            causes = set().union(*(fitting or [roots for roots, _ in said]))
            self.causes_of[node] = causes or {self._unexplained(dataset)}

    def _roots(self, number: int, found: Diagnostic) -> set[int]:
        """A model's columns cannot be listed because its source's cannot, so the cure is at the source."""
        table = table_without_schema(found)
        return self.causes_of.get(Node(table or "", STAR), {number})

    def _unexplained(self, dataset: Dataset) -> int:
        found = Diagnostic("info", "not-exact", _UNEXPLAINED, dataset.file, dataset.line, dataset.name)
        if not self.causes or self.causes[-1].first != found:
            self.causes.append(Cause((found,)))
        return len(self.causes) - 1


def _not_exact(dataset: Dataset) -> Iterator[tuple[Node, set[Node] | None]]:
    """Each with its inputs, or with None where those are not known."""
    for column in dataset.columns:
        if column.confidence != "exact":
            yield Node(dataset.name, column.name), _inputs(column)
    if dataset.row_confidence != "exact":
        inputs = {Node(row.dataset, row.column) for row in dataset.row_inputs}
        yield Node(dataset.name), inputs if dataset.row_confidence == "inferred" else None


def _inputs(column: Column) -> set[Node] | None:
    return None if column.confidence == "unknown" else {Node(e.dataset, e.column) for e in column.inputs}


def _may_explain(found: Diagnostic, inputs: set[Node] | None) -> bool:
    if inputs is None:
        return True
    if table := table_without_schema(found):
        return any(node.dataset == table for node in inputs)
    if named := _NAMED_COLUMN.match(found.message):
        name = named[1].lower()
        return any(str(node.column).lower() in (name, name.rpartition(".")[2], STAR) for node in inputs)
    return True
