"""The current version of every project, joined, and kept in memory until one of them changes."""

from collections.abc import Mapping
from functools import cached_property
from threading import Lock
from typing import Any, NamedTuple, cast

from lineagekit.analysis.joining import join_documents
from lineagekit.export.explorer import explorer_page
from lineagekit.model.datasets import Project
from lineagekit.model.document import LineageDocument, parse_document
from lineagekit.model.lookup import find_node
from lineagekit.model.traversal import Direction, Hop, Node, walk
from lineagekit.service.documents import Documents
from lineagekit.service.network import LazyNetwork

LINKS = (("Lineage", "./"), ("Checks", "checks"), ("Sign out", "sign-in"))


class Snapshot:
    """It never changes, so that a request sees one state from start to end."""

    def __init__(self, documents: Mapping[str, LineageDocument]) -> None:
        self.documents = documents
        self.joined = join_documents(documents)
        self._network = LazyNetwork(self.joined.datasets)

    def find(self, name: str, project: str | None) -> Node:
        """What `NAME[.COLUMN]` means in the joined graph, or to `project`."""
        if project is None:
            return Node(*find_node(self.joined.datasets, name))
        own, column = find_node({d.name: d for d in self.documents[project].datasets}, name)
        dataset = self.joined.datasets[self.joined.names[project][own]]
        found = column and dataset.column(column)
        return Node(dataset.name, found.name if found else column)

    def hops(self, start: Node, direction: Direction, rows: bool, depth: int | None) -> list[Hop]:
        return walk(cast("Any", self._network), start, direction, rows, depth).hops

    def search(self, text: str) -> list[Node]:
        """Whole names first, then those that start with `text`; datasets before columns."""
        wanted = text.strip().lower()
        table, dot, field = wanted.rpartition(".")
        ranked = []
        for name, dataset in self.joined.datasets.items():
            spellings = [
                str(s).lower() for s in (name, dataset.catalog_name, dataset.uri, *dataset.aliases) if s
            ]
            if ranks := [_rank(spelling, wanted) for spelling in spellings if wanted in spelling]:
                ranked.append((min(ranks), False, Node(name)))
            part = field if dot and any(spelling.endswith(table) for spelling in spellings) else wanted
            for column in dataset.columns:
                if part in (lower := column.name.lower()):
                    ranked.append((_rank(lower, part), True, Node(name, column.name)))
        ranked.sort(key=lambda match: match[:2])
        return [node for *_, node in ranked]

    @cached_property
    def document(self) -> LineageDocument:
        return self.joined.to_graph(Project("lineagekit")).to_document()

    @cached_property
    def explorer(self) -> bytes:
        homes = {name: self.joined.home(name) for name in self.joined.datasets}
        return explorer_page(self.document, links=LINKS, projects=homes).encode()


def _rank(name: str, wanted: str) -> int:
    ends = (name, name.rpartition(".")[2])
    return 0 if wanted in ends else 1 if any(end.startswith(wanted) for end in ends) else 2


class _State(NamedTuple):
    revision: int
    parsed: dict[str, LineageDocument]
    """By digest."""
    whole: Snapshot
    alone: dict[str, Snapshot]


class Snapshots:
    def __init__(self, documents: Documents) -> None:
        self._documents = documents
        self._state = _State(-1, {}, Snapshot({}), {})
        self._joining = Lock()

    def at(self, revision: int, only: str | None = None) -> Snapshot:
        """The projects as of `revision` or later; with `only`, that project as if there were no other."""
        if self._state.revision < revision:
            with self._joining:
                if self._state.revision < revision:
                    self._state = self._load()
        _, _, whole, alone = self._state
        if only is None:
            return whole
        if only not in alone:
            alone[only] = Snapshot({name: d for name, d in whole.documents.items() if name == only})
        return alone[only]

    def _load(self) -> _State:
        # The revision is read first: a push in between then costs another load, and is never missed.
        revision, known = self._documents.revision(), self._state.parsed
        parsed, documents = {}, {}
        for project, digest, text in self._documents.heads(list(known)):
            parsed[digest] = documents[project] = parse_document(text, project) if text else known[digest]
        return _State(revision, parsed, Snapshot(documents), {})
