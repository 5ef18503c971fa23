"""Carrying tags downstream along column inputs, and descriptions across copies."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from typing import NamedTuple

from lineagekit.model.datasets import Column, Dataset, Tag
from lineagekit.model.edges import Edge, Network, Node, input_edges
from lineagekit.model.traversal import reachable

MOST_ORIGINS = 10
"""A tag names its nearest origins, up to this many, which keeps the work linear."""

_PII = re.compile(r"pii(?![a-z])(?!.(none|non.?sensitive))", re.IGNORECASE)


class _Arrival(NamedTuple):
    """A tag at `node`, and the column on which it was declared."""

    node: Node
    origin: Node


def is_pii(tag: str) -> bool:
    """True of `pii` in any case, and of its kinds, such as `PII.Sensitive` and `pii:email`."""
    return bool(_PII.match(tag))


def columns_that_mask(datasets: Iterable[Dataset], tag: str) -> set[Node]:
    """The columns at which a contract stops the tag."""
    return _masking(_masks(datasets), tag)


def propagate(datasets: Mapping[str, Dataset]) -> None:
    """Give each column the tags and the description that reach it, in place. Safe to repeat."""
    if not any(c.tags or c.masked or c.description for d in datasets.values() for c in d.columns):
        return
    by_name = dict(sorted(datasets.items()))
    columns = {Node(name, column.name): column for name in by_name for column in by_name[name].columns}
    for column in columns.values():
        _forget_inherited(column)
    _spread_tags(Network(by_name, _edges_into_columns), columns, _masks(by_name.values()))
    _inherit_descriptions(Network(by_name, _edges_into_undescribed_copies), columns)


def _edges_into_columns(dataset: Dataset) -> Iterator[Edge]:
    for column in dataset.columns:
        yield from input_edges(column, Node(dataset.name, column.name))


def _edges_into_undescribed_copies(dataset: Dataset) -> Iterator[Edge]:
    for column in dataset.columns:
        if not column.description and _is_copy(column):
            yield from input_edges(column, Node(dataset.name, column.name))


def _forget_inherited(column: Column) -> None:
    column.masked = ()
    if column.tags:
        column.tags = tuple(tag for tag in column.tags if not tag.origins)
    if column.description_from:
        column.description = column.description_from = None


def _spread_tags(
    network: Network, columns: Mapping[Node, Column], masks: Mapping[Node, tuple[str, ...]]
) -> None:
    declared: dict[str, list[Node]] = defaultdict(list)
    for node, column in columns.items():
        for tag in column.tags:
            declared[tag.name].append(node)

    @cache
    def readers(node: Node) -> list[Node]:
        return [target for _, target in network.edges_carrying(node)]

    for name, starts in sorted(declared.items()):
        # `public` lifts a restriction, and a column made from several may not have it lifted.
        if name.lower() == "public":
            continue
        stops = _masking(masks, name)
        for node, origins in _nearest_origins(starts, stops, readers).items():
            tag = Tag(name, tuple(sorted(map(str, origins))))
            if node in stops:
                columns[node].masked += (tag,)
            else:
                columns[node].tags += (tag,)


def _nearest_origins(
    starts: list[Node], stops: set[Node], readers: Callable[[Node], list[Node]]
) -> dict[Node, list[Node]]:
    """For each column that a tag reaches, the nearest of the `starts` that it comes from.

    It reaches the `stops`, and goes no further.
    """
    origins: dict[Node, list[Node]] = defaultdict(list)
    declared = set(starts)

    def passed_on(arrival: _Arrival) -> Iterator[_Arrival]:
        for reader in readers(arrival.node):
            if reader in declared:
                continue
            known = origins[reader]
            if len(known) < MOST_ORIGINS and arrival.origin not in known:
                known.append(arrival.origin)
                if reader not in stops:
                    yield _Arrival(reader, arrival.origin)

    reachable((_Arrival(start, start) for start in starts), passed_on)
    return origins


def _masks(datasets: Iterable[Dataset]) -> dict[Node, tuple[str, ...]]:
    masks = {}
    for dataset in datasets:
        if dataset.contract is None:
            continue
        for field in dataset.contract.fields:
            if field.masks and (column := dataset.column(field.name)):
                masks[Node(dataset.name, column.name)] = field.masks
    return masks


def _masking(masks: Mapping[Node, tuple[str, ...]], tag: str) -> set[Node]:
    return {node for node, names in masks.items() if any(_covers(mask, tag) for mask in names)}


def _covers(mask: str, tag: str) -> bool:
    return re.match(rf"{re.escape(mask)}($|[.:])", tag, re.IGNORECASE) is not None


def _inherit_descriptions(network: Network, columns: Mapping[Node, Column]) -> None:
    """A column inherits once all that it copies, itself apart, have one and the same description."""
    first_offers: dict[Node, Node] = {}
    awaited: dict[Node, set[Node]] = {}

    def heirs(source: Node) -> Iterator[Node]:
        description = columns[source].description
        for reader in network.targets(source):
            heir = columns[reader]
            if heir.description:
                continue
            if reader not in awaited:
                first_offers[reader] = source
                awaited[reader] = {Node(edge.dataset, edge.column) for edge in heir.inputs} - {reader}
            first = first_offers[reader]
            if columns[first].description == description:
                awaited[reader].discard(source)
            if not awaited[reader]:
                del awaited[reader], first_offers[reader]
                heir.description = description
                heir.description_from = columns[first].description_from or str(first)
                yield reader

    reachable((node for node, column in columns.items() if column.description), heirs)


def _is_copy(column: Column) -> bool:
    return column.confidence == "exact" and all(edge.kind == "identity" for edge in column.inputs)
