"""Which datasets of different documents are one dataset."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import product
from typing import NamedTuple

from lineagekit.model.datasets import Dataset, Project
from lineagekit.model.document import LineageDocument
from lineagekit.model.names import is_location, split_name

_RESULT = re.compile(r"result(_\d+|_result)?")
_ABSOLUTE = re.compile(r"/|[A-Za-z]:/|[A-Za-z][\w+.:-]+://")
_SAME_STORE = {"s3a": "s3", "gcs": "gs", "abfss": "abfs", "wasbs": "wasb"}

_Table = tuple[str | None, ...]
"""Service, database, schema and table in lower case, with None for a part that is not given."""


class Member(NamedTuple):
    """A dataset as one project has it."""

    project: str
    dataset: Dataset


class Identities:
    """Groups datasets. Two that one project keeps apart are never put together."""

    def __init__(self, documents: Mapping[str, LineageDocument], *, by_name: bool) -> None:
        """With `by_name`, datasets of one name are one, even `result` or a relative path."""
        self._members = [
            Member(project, dataset)
            for project, document in documents.items()
            for dataset in document.datasets
        ]
        self._groups = [[position] for position in range(len(self._members))]
        self.ambiguous: list[tuple[Member, list[Member]]] = []
        """Each short name that several tables end with, and those tables."""
        if by_name:
            self._unite_namesakes()
        tables: dict[_Table, list[int]] = defaultdict(list)
        locations: dict[str, list[int]] = defaultdict(list)
        for position, (project, dataset) in enumerate(self._members):
            if dataset.kind == "temporary" or _RESULT.fullmatch(dataset.name):
                continue
            for table in _tables(dataset, documents[project].project):
                tables[table].append(position)
            for location in _locations(dataset):
                locations[location].append(position)
        for same in (*tables.values(), *locations.values()):
            # Of `orders` and `"orders"` in one project, other projects mean the unquoted one.
            first, *others = sorted(same, key=lambda position: '"' in self._members[position].dataset.name)
            for other in others:
                self._unite(first, other)
        self._unite_short_names(tables)

    def groups(self) -> list[list[Member]]:
        """Each dataset's members: those that write it, those that list its columns, then the rest."""
        groups = []
        for position, group in enumerate(self._groups):
            if group[0] == position:
                members = [self._members[each] for each in sorted(group)]
                groups.append(sorted(members, key=_rank))
        return groups

    def _unite_namesakes(self) -> None:
        firsts: dict[str, int] = {}
        for position, member in enumerate(self._members):
            self._unite(firsts.setdefault(member.dataset.name, position), position)

    def _unite_short_names(self, tables: Mapping[_Table, list[int]]) -> None:
        longer: dict[_Table, list[_Table]] = defaultdict(list)
        for table in tables:
            for short in _shortenings(table):
                if short in tables:
                    longer[short].append(table)
        for short in sorted(longer, key=lambda table: table.count(None)):
            fullest = (tables[table][0] for table in longer[short] if table not in longer)
            candidates = sorted({self._groups[position][0] for position in fullest})
            for position in tables[short]:
                if len(candidates) == 1:
                    self._unite(candidates[0], position)
                elif not any(self._groups[position] is self._groups[other] for other in candidates):
                    self.ambiguous.append((self._members[position], [self._members[c] for c in candidates]))

    def _unite(self, first: int, second: int) -> None:
        kept, added = self._groups[first], self._groups[second]
        projects = {self._members[position].project for position in kept}
        if projects.isdisjoint(self._members[position].project for position in added):
            kept += added
            for position in added:
                self._groups[position] = kept


def _rank(member: Member) -> tuple[bool, bool]:
    return member.dataset.is_source, not member.dataset.columns_complete


def _tables(dataset: Dataset, project: Project) -> Iterator[_Table]:
    spellings = dataset.aliases
    if name := dataset.catalog_name:
        yield _lowered(name.service, name.database, name.schema, name.table)
    elif dataset.kind in ("table", "view"):
        spellings += (dataset.name,)
    for alias in spellings:
        if not is_location(alias):
            parts = [part.text for part in split_name(alias)][-4:]
            yield _lowered(*(project.service, project.database, project.schema)[: 4 - len(parts)], *parts)


def _lowered(*parts: str | None) -> _Table:
    return tuple(part.lower() if part else None for part in parts)


def _shortenings(table: _Table) -> set[_Table]:
    return set(product(*((part, None) for part in table[:-1]), table[-1:])) - {table}


def _locations(dataset: Dataset) -> Iterator[str]:
    """The URIs and absolute paths of a dataset. A relative path means another file in each project."""
    path = dataset.name if dataset.kind == "file" else ""
    for spelling in (dataset.uri or path, *dataset.aliases):
        if _ABSOLUTE.match(spelling):
            scheme, separator, rest = spelling.partition("://")
            yield _SAME_STORE.get(scheme, scheme) + separator + rest
