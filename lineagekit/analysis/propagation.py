"""Carrying tags downstream along column inputs, and descriptions across copies."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping

from lineagekit.model.datasets import Column, Dataset, Tag
from lineagekit.model.inputs import STAR

MOST_ORIGINS = 10
"""A tag names its nearest origins, up to this many, which keeps the work linear."""

_PII = re.compile(r"pii(?![a-z])(?!.(none|non.?sensitive))", re.IGNORECASE)

_Key = tuple[str, str]


def is_pii(tag: str) -> bool:
    """True of `pii` in any case, and of its kinds, such as `PII.Sensitive` and `pii:email`."""
    return bool(_PII.match(tag))


def columns_that_mask(datasets: Iterable[Dataset], tag: str) -> set[tuple[str, str]]:
    """The dataset and name of each column at which a contract stops the tag."""
    return {key for key, masks in _masks(datasets).items() if any(_covers(mask, tag) for mask in masks)}


def propagate(datasets: Mapping[str, Dataset]) -> None:
    """Give each column the tags and the description that reach it, in place. Safe to repeat."""
    columns = {(name, column.name): column for name in sorted(datasets) for column in datasets[name].columns}
    for column in columns.values():
        if column.tags:
            column.tags = tuple(tag for tag in column.tags if not tag.origins)
        if column.description_from:
            column.description = column.description_from = None
    if any(column.tags or column.description for column in columns.values()):
        readers = _readers(columns)
        _spread_tags(datasets, columns, readers)
        _inherit_descriptions(columns, readers)


def _readers(columns: Mapping[_Key, Column]) -> dict[_Key, list[_Key]]:
    readers: dict[_Key, list[_Key]] = defaultdict(list)
    for key, column in columns.items():
        for source in dict.fromkeys(edge[:2] for edge in column.inputs):
            readers[source].append(key)
    return readers


def _reached(key: _Key, readers: Mapping[_Key, list[_Key]]) -> Iterator[_Key]:
    named = readers.get(key, [])
    yield from named
    if key[1] != STAR and (through_star := readers.get((key[0], STAR))):
        # A `*` over a table with no schema carries this column too, though it cannot name it.
        naming = {dataset for dataset, column in named if column == key[1]}
        yield from (reader for reader in through_star if reader[0] not in naming)


def _spread_tags(
    datasets: Mapping[str, Dataset], columns: Mapping[_Key, Column], readers: Mapping[_Key, list[_Key]]
) -> None:
    masks = _masks(datasets.values())
    queue = deque((key, tag.name, key) for key, column in columns.items() for tag in column.tags)
    declared = {(key, name) for key, name, _ in queue}
    origins: dict[_Key, dict[str, set[_Key]]] = defaultdict(lambda: defaultdict(set))
    while queue:
        key, name, origin = queue.popleft()
        # `public` lifts a restriction, and a column made from several may not have it lifted.
        for reader in _reached(key, readers) if name.lower() != "public" else ():
            if (reader, name) in declared or any(_covers(mask, name) for mask in masks.get(reader, ())):
                continue
            known = origins[reader][name]
            if origin not in known and len(known) < MOST_ORIGINS:
                known.add(origin)
                queue.append((reader, name, origin))
    for key, tags in origins.items():
        columns[key].tags += tuple(
            Tag(name, tuple(sorted(map(".".join, tags[name])))) for name in sorted(tags)
        )


def _masks(datasets: Iterable[Dataset]) -> dict[_Key, tuple[str, ...]]:
    return {
        (dataset.name, column.name): field.masks
        for dataset in datasets
        for field in (dataset.contract.fields if dataset.contract else ())
        if field.masks and (column := dataset.column(field.name))
    }


def _covers(mask: str, tag: str) -> bool:
    return re.match(rf"{re.escape(mask)}($|[.:])", tag, re.IGNORECASE) is not None


def _inherit_descriptions(columns: Mapping[_Key, Column], readers: Mapping[_Key, list[_Key]]) -> None:
    """A column inherits once all that it copies, itself apart, have one and the same description."""
    waiting = {
        key: {edge[:2] for edge in column.inputs} - {key}
        for key, column in columns.items()
        if not column.description and _is_copy(column)
    }
    offered: dict[_Key, tuple[str | None, str]] = {}
    queue = deque(key for key, column in columns.items() if column.description)
    while queue:
        key = queue.popleft()
        offer = columns[key].description, columns[key].description_from or ".".join(key)
        for reader in readers.get(key, ()):
            if reader in waiting and offered.setdefault(reader, offer)[0] == offer[0]:
                waiting[reader].discard(key)
                if not waiting[reader]:
                    del waiting[reader]
                    columns[reader].description, columns[reader].description_from = offered[reader]
                    queue.append(reader)


def _is_copy(column: Column) -> bool:
    return column.confidence == "exact" and all(edge.kind == "identity" for edge in column.inputs)
