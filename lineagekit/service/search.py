"""Finding datasets and columns by name or tag among many thousands."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from difflib import get_close_matches
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from lineagekit.analysis.propagation import is_pii
from lineagekit.analysis.questions.personal import spread
from lineagekit.model.datasets import Dataset
from lineagekit.model.document import LineageDocument
from lineagekit.model.edges import Node
from lineagekit.model.errors import LineageError
from lineagekit.model.graph import LineageGraph
from lineagekit.model.lookup import find_node

_SEPARATOR = re.compile(r"[./]")


class _Match(NamedTuple):
    rank: int
    node: Node


class Finder:
    def __init__(self, datasets: Mapping[str, Dataset]) -> None:
        self._datasets = datasets

    def find(self, name: str) -> Node:
        """As `find_node`, which is shown only the datasets that `name` could mean."""
        table, _, column = name.rpartition(".")
        if name in self._datasets:
            return Node(name)
        if table in self._datasets and (found := self._datasets[table].column(column)):
            return Node(table, found.name)
        near = {each for part in _SEPARATOR.split(name.lower()) for each in self._by_ending.get(part, ())}
        try:
            return self._among(near, name)
        except LineageError:
            # Again, for a message that offers the nearest name.
            alike = (get_close_matches(word, self._datasets, n=1) for word in (name, table))
            return self._among(near.union(*alike), name)

    def search(self, text: str) -> list[Node]:
        """Whole names first, then those that start with `text`; datasets before columns."""
        wanted = text.strip().lower()
        matches = [*self._matching_datasets(wanted), *self._matching_columns(wanted)]
        matches.sort(key=attrgetter("rank"))
        return [match.node for match in matches]

    def _matching_datasets(self, wanted: str) -> Iterator[_Match]:
        for name, spellings in self._spellings.items():
            if ranks := [_rank(spelling, wanted) for spelling in spellings if wanted in spelling]:
                yield _Match(min(ranks), Node(name))

    def _matching_columns(self, wanted: str) -> Iterator[_Match]:
        table, dot, field = wanted.rpartition(".")
        for name, spellings in self._spellings.items():
            names_the_table = dot and any(spelling.endswith(table) for spelling in spellings)
            part = field if names_the_table else wanted
            for column in self._datasets[name].columns:
                if part in (lower := column.name.lower()):
                    yield _Match(_rank(lower, part), Node(name, column.name))

    def _among(self, names: set[str], name: str) -> Node:
        return find_node({each: self._datasets[each] for each in sorted(names)}, name)

    @cached_property
    def _spellings(self) -> dict[str, set[str]]:
        return {
            name: {
                str(each).lower() for each in (name, d.catalog_name, d.uri, *d.aliases, *d.dbt_names) if each
            }
            for name, d in self._datasets.items()
        }

    @cached_property
    def _by_ending(self) -> dict[str, list[str]]:
        names = defaultdict(list)
        for name, spellings in self._spellings.items():
            for spelling in spellings:
                names[_SEPARATOR.split(spelling)[-1]].append(name)
        return names


class Tagged:
    """`flowed` gives the document once tags have crossed projects. That is slow, so most searches skip it."""

    def __init__(self, datasets: Iterable[Dataset], flowed: Callable[[], LineageDocument]) -> None:
        self._tags = {tag for dataset in datasets for _, tag in _tags_of(dataset)}
        self._flowed = flowed

    def search(self, text: str) -> dict[Node, str]:
        """Each dataset and column with a tag that holds `text`, and that tag."""
        wanted = text.strip().lower()
        # `PII.None` holds the word, and says the opposite.
        tags = {tag for tag in self._tags if (is_pii(tag) if wanted == "pii" else wanted in tag.lower())}
        if not tags:
            return {}
        document = self._flowed()
        found = {node: tag for dataset in document.datasets for node, tag in _tags_of(dataset) if tag in tags}
        if wanted == "pii":
            # A tag on a whole dataset is on none of its columns, nor on their copies.
            for holder in spread(LineageGraph.from_document(document)).holders:
                if holder.status in ("tagged", "carries"):
                    found.setdefault(holder.node, wanted)
        return found


def _tags_of(dataset: Dataset) -> Iterator[tuple[Node, str]]:
    yield from ((Node(dataset.name), tag) for tag in dataset.tags)
    for column in dataset.columns:
        for tag in column.tags:
            yield Node(dataset.name, column.name), tag.name


def _rank(name: str, wanted: str) -> int:
    last = name.rpartition(".")[2]
    if wanted in (name, last):
        return 0
    return 1 if name.startswith(wanted) or last.startswith(wanted) else 2
