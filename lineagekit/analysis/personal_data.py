"""Which columns may hold the values of personal data, and so may have none of theirs shown."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from lineagekit.analysis.propagation import columns_that_mask, is_pii
from lineagekit.model.datasets import Dataset
from lineagekit.model.edges import Node
from lineagekit.model.inputs import STAR
from lineagekit.model.lookup import find_referred

_Edges = dict[Node, list[Node]]


class PersonalData:
    """What is tagged `pii`, all that it is made from, and all that is made from either of those.

    A dataset's `*` stands for the columns that the graph does not list.
    """

    def __init__(self, datasets: Mapping[str, Dataset], *, may_be_anywhere: bool = False) -> None:
        """`may_be_anywhere` is for a graph that may lack tags or edges."""
        self._datasets, self._may_be_anywhere = datasets, may_be_anywhere

    def is_in(self, dataset: Dataset, names: Sequence[str] = ()) -> bool:
        """Whether one of these columns may hold some; with no names, any column."""
        nodes = [_node(dataset, name) for name in names] or _all_columns(dataset)
        return self._may_be_anywhere or not self._columns.isdisjoint(nodes)

    @cached_property
    def _columns(self) -> set[Node]:
        tagged = [node for dataset in self._datasets.values() for node in _tagged(dataset)]
        if not tagged:
            return set()
        masking = columns_that_mask(self._datasets.values(), "pii")
        sources: _Edges = defaultdict(list)
        readers: _Edges = defaultdict(list)
        for dataset in self._datasets.values():
            for source, target, carries_values in self._inputs(dataset):
                if carries_values:
                    sources[target].append(source)
                if target not in masking:
                    readers[source].append(target)
            for key, referred in self._foreign_keys(dataset):
                for edges in (sources, readers):
                    edges[key].append(referred)
                    edges[referred].append(key)
        return _reached(_reached(tagged, sources), readers)

    def _inputs(self, dataset: Dataset) -> Iterator[tuple[Node, Node, bool]]:
        """Each edge into it, and whether the source's values can show in the target.

        Where a column may read any of a dataset's columns, the edges pass through that dataset's own node.
        """
        whole = Node(dataset.name)
        for node in _all_columns(dataset):
            yield node, whole, True
        unread = [Node(name) for name in dataset.upstream]
        if dataset.row_confidence == "unknown":
            yield from ((source, Node(dataset.name, STAR), True) for source in unread)
        for column in dataset.columns:
            target = Node(dataset.name, column.name)
            for edge in column.inputs:
                source = Node(edge.dataset, None if edge.column == STAR else edge.column)
                is_copy = edge.column == STAR != column.name and edge.kind == "identity"
                if is_copy and (named := self._datasets[edge.dataset].column(column.name)):
                    # A contract has named this column of a `SELECT *`, and its source has that name too.
                    source = Node(edge.dataset, named.name)
                yield source, target, edge.kind != "window"
            if column.confidence == "unknown":
                yield from ((source, target, True) for source in unread)

    def _foreign_keys(self, dataset: Dataset) -> Iterator[tuple[Node, Node]]:
        """A key that is missing from a `pii` column is no less personal than those that are in it."""
        for rule in dataset.rules:
            if rule.kind != "foreign_key":
                continue
            parent = find_referred(self._datasets, dataset, str(rule.params.get("dataset")))
            listed = rule.params.get("columns")
            names = listed if isinstance(listed, list) and listed else rule.columns
            for key, name in zip(rule.columns, names, strict=False):
                if parent:
                    yield _node(dataset, key), _node(parent, str(name))


def _node(dataset: Dataset, name: str) -> Node:
    column = dataset.column(name)
    return Node(dataset.name, column.name if column else STAR)


def _all_columns(dataset: Dataset) -> list[Node]:
    return [Node(dataset.name, name) for name in (STAR, *(column.name for column in dataset.columns))]


def _tagged(dataset: Dataset) -> list[Node]:
    """A tag that has flowed to a column says nothing of that column's other inputs, so it does not count."""
    if any(map(is_pii, dataset.tags)):
        return _all_columns(dataset)
    declared = [
        column.name
        for column in dataset.columns
        if any(is_pii(tag.name) and not tag.origins for tag in column.tags)
    ]
    promised = (
        [f.name for f in dataset.contract.fields if any(map(is_pii, f.tags))] if dataset.contract else []
    )
    return [_node(dataset, name) for name in (*declared, *promised)]


def _reached(starts: Iterable[Node], edges: _Edges) -> set[Node]:
    reached = set(starts)
    waiting = list(reached)
    while waiting:
        for node in edges.get(waiting.pop(), ()):
            if node not in reached:
                reached.add(node)
                waiting.append(node)
    return reached
