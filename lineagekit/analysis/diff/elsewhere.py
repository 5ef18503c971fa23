"""Following one project's changes into the other projects."""

from collections import deque
from collections.abc import Iterator, Mapping
from itertools import islice

from lineagekit.analysis.diff.changes import Change, Elsewhere, LineageDiff, with_elsewhere
from lineagekit.analysis.diff.compare import diff_documents
from lineagekit.analysis.diff.findings import Spot
from lineagekit.analysis.diff.reach import Downstream
from lineagekit.analysis.diff.sides import Side, is_defined
from lineagekit.analysis.projects import Joined, join_documents
from lineagekit.model.document import LineageDocument

# As with a change's own reach, the changes share this many places, nearest first.
_PLACES_TO_SHARE = 100_000
_FEWEST_PLACES = 10


def diff_across_projects(
    project: str, old: LineageDocument, new: LineageDocument, projects: Mapping[str, LineageDocument]
) -> LineageDiff:
    """The diff of `project`, with what each change reaches in the rest of `projects`."""
    diff = diff_documents(old, new)
    if all(change.grade == "additive" for change in diff.changes):
        return diff
    abroad = _Abroad(project, join_documents({**projects, project: old}))
    most = max(_FEWEST_PLACES, _PLACES_TO_SHARE // len(diff.changes))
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
        # The project's own readers may have been edited along with the change, and the diff knows how far
        # it gets among them. Their old edges are followed only where it lists no more than the nearest.
        starts = dict.fromkeys(self._starts(change))
        follows_own = _spreads(change) and not change.reach.complete
        queue, seen = deque((spot, follows_own) for spot in starts), set(starts)
        while queue:
            spot, follows_own = queue.popleft()
            for target in self._downstream.after(spot):
                writer = self._other_writer(target[0])
                if target not in seen and (writer or follows_own):
                    seen.add(target)
                    queue.append((target, True))
                    if writer:
                        yield Elsewhere(writer, *target, self._joined.datasets[target[0]].owner)

    def _is_ours_to_change(self, change: Change) -> bool:
        """A project that stops mentioning a source has not removed it."""
        dataset = self._own.get(change.dataset)
        if dataset is None or not dataset.is_source:
            return dataset is not None
        if self._other_writer(self._joined.names[self._project][dataset.name]):
            return False
        return is_defined(dataset) or change.column is not None or change.kind != "removed"

    def _starts(self, change: Change) -> Iterator[Spot]:
        places = [(place.dataset, place.column) for place in (change.place, *change.copies)]
        for reached in change.reach.datasets if _spreads(change) else ():
            places += [(reached.name, column) for column in ([None] if reached.rows else reached.columns)]
        for own, column in places:
            if name := self._joined.names[self._project].get(own):
                found = column and self._joined.datasets[name].column(column)
                yield name, found.name if found else column

    def _other_writer(self, name: str) -> str | None:
        return next((writer for writer in self._joined.writers(name) if writer != self._project), None)


def _spreads(change: Change) -> bool:
    """A removal or a rename that the project's own steps have followed goes no further than its copies."""
    return change.kind not in ("removed", "renamed") or change.grade == "breaking"
