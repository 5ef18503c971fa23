"""The current version of every project, joined, and kept in memory until one of them changes."""

from collections.abc import Callable, Mapping
from functools import cached_property
from threading import Lock
from typing import NamedTuple

from lineagekit.analysis.projects import joined_graph
from lineagekit.model.datasets import Project
from lineagekit.model.document import LineageDocument, parse_document
from lineagekit.model.edges import Direction, Hop, Network, Node
from lineagekit.model.lookup import column_node
from lineagekit.model.merge.join import join_documents
from lineagekit.model.traversal import walk
from lineagekit.service.documents import Documents
from lineagekit.service.quality.health import Standing, defined_checks
from lineagekit.service.search import Finder, Tagged


class Snapshot:
    """It never changes, so that a request sees one state from start to end."""

    def __init__(self, documents: Mapping[str, LineageDocument]) -> None:
        self.documents = documents
        self.joined = join_documents(documents)
        self.finder = Finder(self.joined.datasets)
        self._finders = {name: Finder({d.name: d for d in own.datasets}) for name, own in documents.items()}
        self._network = Network(self.joined.datasets)
        self._pages: dict[bool, tuple[int | None, bytes]] = {}
        self._drawing = Lock()
        self._defined: dict[str, Mapping[str, Standing]] = {}

    def find(self, name: str, project: str | None) -> Node:
        """What `NAME[.COLUMN]` means in the joined graph, or to `project`."""
        if project is None:
            return self.finder.find(name)
        own, column = self._finders[project].find(name)
        dataset = self.joined.datasets[self.joined.names[project][own]]
        return Node(dataset.name) if column is None else column_node(dataset, column)

    def hops(self, start: Node, direction: Direction, rows: bool, depth: int | None) -> list[Hop]:
        return walk(self._network, start, direction, rows, depth).hops

    @cached_property
    def document(self) -> LineageDocument:
        return joined_graph(self.joined, Project("lineagekit")).to_document()

    @cached_property
    def tagged(self) -> Tagged:
        return Tagged(self.joined.datasets.values(), lambda: self.document)

    def checks(self, project: str) -> Mapping[str, Standing]:
        """Those that the project defines, by id."""
        if project not in self._defined and project in self.documents:
            self._defined[project] = defined_checks(project, self.documents[project])
        return self._defined.get(project, {})

    def page(self, marks: int | None, draw: Callable[[], bytes]) -> bytes:
        """The explorer as of the ledger's `marks`, or with no results. The last of each kind is kept."""
        with self._drawing:
            kept = self._pages.get(marks is None)
            if kept is None or kept[0] != marks:
                kept = self._pages[marks is None] = marks, draw()
            return kept[1]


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

    def current(self, project: str) -> LineageDocument | None:
        """The project's current version, without waiting for a join."""
        for head in self._documents.current_versions(project):
            if held := self._state.parsed.get(head.digest):
                return held
        text = self._documents.text(project, None)
        return parse_document(text, project) if text else None

    def _load(self) -> _State:
        # The revision is read first: a push in between then costs another load, and is never missed.
        revision, known = self._documents.revision(), self._state.parsed
        parsed, documents = {}, {}
        for project, digest, text in self._documents.heads(list(known)):
            parsed[digest] = documents[project] = parse_document(text, project) if text else known[digest]
        return _State(revision, parsed, Snapshot(documents), {})
