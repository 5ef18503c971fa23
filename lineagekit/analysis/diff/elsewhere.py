"""Following one project's changes into the other projects."""

from collections.abc import Iterator, Mapping
from itertools import islice

from lineagekit.analysis.diff.changes import Change, Elsewhere, LineageDiff, with_elsewhere
from lineagekit.analysis.diff.compare import diff_documents
from lineagekit.analysis.diff.reach import Downstream
from lineagekit.analysis.diff.sides import Side, is_defined
from lineagekit.model.document import LineageDocument
from lineagekit.model.edges import Node
from lineagekit.model.lookup import column_node
from lineagekit.model.merge.join import Joined, join_documents
from lineagekit.model.traversal import breadth_first_edges

# As with a change's own reach, the changes share this many nodes, nearest first.
_NODES_TO_SHARE = 100_000
_FEWEST_NODES = 10


def diff_across_projects(
    project: str, old: LineageDocument, new: LineageDocument, projects: Mapping[str, LineageDocument]
) -> LineageDiff:
    """The diff of `project`, with what each change reaches in the rest of `projects`."""
    diff = diff_documents(old, new)
    if all(change.grade == "additive" for change in diff.changes):
        return diff
    abroad = _Abroad(project, join_documents({**projects, project: old}))
    most = max(_FEWEST_NODES, _NODES_TO_SHARE // len(diff.changes))
    return with_elsewhere(diff, lambda change: islice(abroad.reached_by(change), most))


class _Abroad:
    def __init__(self, project: str, joined: Joined) -> None:
        self._project, self._joined = project, joined
        self._own = {dataset.name: dataset for dataset in joined.documents[project].datasets}
        side = Side(
            LineageDocument.model_construct(format_version=1, datasets=list(joined.datasets.values()))
        )
        self._downstream = Downstream(side, side)

    def reached_by(self, change: Change) -> Iterator[Elsewhere]:
        if change.grade == "additive" or not self._is_ours_to_change(change):
            return
        starts = dict.fromkeys(self._starts(change))
        # The project's own readers may have been edited along with the change, and the diff knows how far
        # it gets among them. Their old edges are followed only where it lists no more than the nearest.
        follows_own = _spreads(change) and not change.reach.complete

        def onwards(node: Node) -> Iterator[Node]:
            for target in self._downstream.after(node):
                if follows_own or node not in starts or self._other_writer(target.dataset):
                    yield target

        told = set(starts)
        for _, node in breadth_first_edges(starts, onwards):
            if node not in told and (writer := self._other_writer(node.dataset)):
                told.add(node)
                yield Elsewhere(writer, node.dataset, node.column, self._joined.datasets[node.dataset].owner)

    def _is_ours_to_change(self, change: Change) -> bool:
        """A project that stops mentioning a source has not removed it."""
        dataset = self._own.get(change.dataset)
        if dataset is None or not dataset.is_source:
            return dataset is not None
        if self._other_writer(self._joined.names[self._project][dataset.name]):
            return False
        return is_defined(dataset) or change.column is not None or change.kind != "removed"

    def _starts(self, change: Change) -> Iterator[Node]:
        """What a change touches in its own project, as the joined graph names it."""
        for own, column in _touched(change):
            name = self._joined.names[self._project].get(own)
            if name is None:
                continue
            yield Node(name) if column is None else column_node(self._joined.datasets[name], column)

    def _other_writer(self, name: str) -> str | None:
        return next((writer for writer in self._joined.writers(name) if writer != self._project), None)


def _touched(change: Change) -> Iterator[Node]:
    yield change.place
    yield from change.copies
    if not _spreads(change):
        return
    for reached in change.reach.datasets:
        if reached.rows:
            yield Node(reached.name)
        else:
            yield from (Node(reached.name, column) for column in reached.columns)


def _spreads(change: Change) -> bool:
    """A removal or a rename that the project's own steps have followed goes no further than its copies."""
    return change.kind not in ("removed", "renamed") or change.grade == "breaking"
