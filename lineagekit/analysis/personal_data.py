"""Which columns may hold the values of personal data or of a secret, and so may have none of theirs shown."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import product

from lineagekit.analysis.propagation import columns_that_mask, is_pii
from lineagekit.model.datasets import Column, Dataset
from lineagekit.model.edges import Edge, Network, Node, Role
from lineagekit.model.inputs import STAR, Input
from lineagekit.model.lookup import find_referred
from lineagekit.model.quality.contracts import ContractField
from lineagekit.model.quality.rules import Rule
from lineagekit.model.secrets.text import is_secret_name
from lineagekit.model.traversal import reachable
from lineagekit.model.types import DataType

_COPY = Role("identity")


class PersonalData:
    """What is tagged `pii`, all that it is made from, and all that is made from either of those.

    So is a column whose name marks a secret, with the columns that it copies and all that is made from them.
    A dataset's `*` stands for the columns that the graph does not list.
    """

    def __init__(
        self, datasets: Mapping[str, Dataset], *, may_be_anywhere: bool = False, with_secrets: bool = True
    ) -> None:
        """`may_be_anywhere` is for a graph that may lack tags or edges."""
        self._datasets, self._may_be_anywhere = datasets, may_be_anywhere
        self._with_secrets = with_secrets

    def is_in(self, dataset: Dataset, names: Sequence[str] = ()) -> bool:
        """Whether one of these columns may hold some; with no names, any column."""
        nodes = [_node(dataset, name) for name in names] or _all_columns(dataset)
        return self._may_be_anywhere or not self._columns.isdisjoint(nodes)

    @cached_property
    def _columns(self) -> set[Node]:
        tagged = [node for dataset in self._datasets.values() for node in tagged_columns(dataset)]
        searched = self._datasets.values() if self._with_secrets else ()
        secrets = [node for dataset in searched for node in _secrets(dataset)]
        if not (tagged or secrets):
            return set()
        network = Network(self._datasets, self._possible_edges_into)
        masking = columns_that_mask(self._datasets.values(), "pii")
        same_keys = self._foreign_keys()

        def made_from(node: Node) -> Iterator[Node]:
            for source in network.sources(node):
                # What only orders or parts a window does not show in its values.
                if any(role.kind != "window" for role in network.roles(source, node)):
                    yield source
            yield from same_keys.get(node, ())

        def made_into(node: Node) -> Iterator[Node]:
            yield from (target for target in network.targets(node) if target not in masking)
            yield from same_keys.get(node, ())

        def copied_from(node: Node) -> Iterator[Node]:
            return (source for source in network.sources(node) if _is_copied(network.roles(source, node)))

        return set(reachable([*reachable(tagged, made_from), *reachable(secrets, copied_from)], made_into))

    def _possible_edges_into(self, dataset: Dataset) -> Iterator[Edge]:
        """The known edges into its columns, and those that code which was not read may have.

        Where a column may read any of a dataset's columns, the edges pass through that dataset's own node.
        """
        whole = Node(dataset.name)
        for node in _all_columns(dataset):
            yield node, whole, _COPY
        unread = [STAR] if dataset.row_confidence == "unknown" else []
        for column in dataset.columns:
            target = Node(dataset.name, column.name)
            for edge in column.inputs:
                yield self._source(edge, column), target, Role(edge.kind)
            if column.confidence == "unknown":
                unread.append(column.name)
        for source, name in product(dataset.upstream, unread):
            yield Node(source), Node(dataset.name, name), _COPY

    def _source(self, edge: Input, column: Column) -> Node:
        if edge.column != STAR:
            return Node(edge.dataset, edge.column)
        is_named_copy = column.name != STAR and edge.kind == "identity"
        if is_named_copy and (named := self._datasets[edge.dataset].column(column.name)):
            # A contract has named this column of a `SELECT *`, and its source has that name too.
            return Node(edge.dataset, named.name)
        return Node(edge.dataset)

    def _foreign_keys(self) -> dict[Node, list[Node]]:
        """Both ways. A key that is missing from a `pii` column is no less personal than those in it."""
        same_keys = defaultdict(list)
        for dataset in self._datasets.values():
            for rule in dataset.rules:
                for key, referred in self._keys_of(rule, dataset):
                    same_keys[key].append(referred)
                    same_keys[referred].append(key)
        return same_keys

    def _keys_of(self, rule: Rule, dataset: Dataset) -> Iterator[tuple[Node, Node]]:
        if rule.kind != "foreign_key":
            return
        parent = find_referred(self._datasets, dataset, str(rule.params.get("dataset")))
        if parent is None:
            return
        listed = rule.params.get("columns")
        names = listed if isinstance(listed, list) and listed else rule.columns
        for key, name in zip(rule.columns, names, strict=False):
            yield _node(dataset, key), _node(parent, str(name))


def _node(dataset: Dataset, name: str) -> Node:
    column = dataset.column(name)
    return Node(dataset.name, column.name if column else STAR)


def _all_columns(dataset: Dataset) -> list[Node]:
    return [Node(dataset.name, name) for name in (STAR, *(column.name for column in dataset.columns))]


def _is_copied(roles: Iterable[Role]) -> bool:
    return any(role.kind == "identity" for role in roles)


def _secrets(dataset: Dataset) -> Iterator[Node]:
    names = [
        column.name
        for column in dataset.columns
        if is_secret_name(column.name) or _holds_a_secret(column.type)
    ]
    names += [
        field.name for field in (dataset.contract.fields if dataset.contract else ()) if _is_secret(field)
    ]
    return (_node(dataset, name) for name in names)


def _holds_a_secret(type_: DataType | None) -> bool:
    return type_ is not None and (
        any(map(is_secret_name, type_.members)) or any(map(_holds_a_secret, type_.items))
    )


def _is_secret(field: ContractField) -> bool:
    return is_secret_name(field.name) or any(map(_is_secret, field.members))


def tagged_columns(dataset: Dataset) -> Iterator[Node]:
    """A tag that has flowed to a column says nothing of that column's other inputs, so it does not count."""
    if any(map(is_pii, dataset.tags)):
        yield from _all_columns(dataset)
        return
    for column in dataset.columns:
        if any(is_pii(tag.name) and not tag.origins for tag in column.tags):
            yield _node(dataset, column.name)
    if dataset.contract:
        for field in dataset.contract.fields:
            if any(map(is_pii, field.tags)):
                yield _node(dataset, field.name)
