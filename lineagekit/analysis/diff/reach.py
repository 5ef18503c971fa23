"""Following changes downstream, to columns and to the checks, contracts, exposures and owners on them."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from lineagekit.analysis.diff.changes import Edge, Place, Reach, ReachedCheck, ReachedDataset
from lineagekit.analysis.diff.findings import Finding, Spot
from lineagekit.analysis.diff.sides import Side, is_unreadable
from lineagekit.model.datasets import Dataset, Exposure
from lineagekit.model.inputs import STAR


class Downstream:
    """The new graph, with its edges turned to face downstream.

    A dataset's rows lead straight to the rows of its readers, so that a changed filter costs a step for
    each dataset and not for each column.
    """

    def __init__(self, old: Side, new: Side) -> None:
        self._datasets = old.datasets | new.datasets
        self._next: dict[Spot, list[Spot]] = defaultdict(list)
        self._blind: dict[str, list[Spot]] = defaultdict(list)
        """What reads a dataset by edges that are not known, and so may use any of its columns."""
        self._checks: dict[Spot, list[ReachedCheck]] = defaultdict(list)
        self._promised: set[Spot] = set()
        self._exposures: dict[str, list[Exposure]] = defaultdict(list)
        for dataset in new.datasets.values():
            self._add_edges(dataset)
        for dataset in self._datasets.values():
            self._add_guards(dataset)
        for exposure in new.exposures:
            for name in exposure.reads:
                self._exposures[name].append(exposure)

    def _add_edges(self, dataset: Dataset) -> None:
        rows, following = (dataset.name, None), self._next
        blind: list[Spot] = []
        for column in dataset.columns:
            spot = dataset.name, column.name
            for edge in column.inputs:
                following[edge[:2]].append(spot)
            if column.confidence == "unknown" and not column.inputs:
                blind.append(spot)
        for row in dataset.row_inputs:
            following[row[:2]].append(rows)
        if is_unreadable(dataset):
            # Its rows stand for all its columns; a hop to each would be drawn as if it were known.
            blind = [rows]
        for name in dataset.upstream:
            following[name, None].append(rows)
            if blind:
                self._blind[name] += blind

    def _add_guards(self, dataset: Dataset) -> None:
        for rule in dataset.rules:
            check = ReachedCheck(dataset.name, rule.name)
            names = [found.name if (found := dataset.column(name)) else name for name in rule.columns]
            if not names and rule.kind in ("sql", "custom"):
                names = [column.name for column in dataset.columns]
            for name in (None, *names):
                self._checks[dataset.name, name].append(check)
            target, keys = rule.params.get("dataset"), rule.params.get("columns")
            if rule.kind == "foreign_key" and isinstance(keys, list):
                for name in (None, *map(str, keys)):
                    self._checks[str(target), name].append(check)
        if dataset.contract:
            self._promised.add((dataset.name, None))
            self._promised.update((dataset.name, field.name.lower()) for field in dataset.contract.fields)

    def of(self, finding: Finding, limit: int) -> Reach:
        """What one change reaches, cut once it has taken `limit` hops and columns."""
        origins = dict.fromkeys([finding.spot, *finding.starts])
        reached: dict[Spot, None] = {}
        cost = 0
        for _, spot in self._hops([finding]):
            if cost > limit:
                return self._summary([finding], origins, reached, complete=False)
            whole = spot[1] is None and spot not in reached
            cost += 1 + (len(self._datasets[spot[0]].columns) if whole else 0)
            reached[spot] = None
        return self._summary([finding], origins, reached, complete=True)

    def of_all(self, findings: Sequence[Finding]) -> tuple[Reach, tuple[Edge, ...]]:
        """What the changes reach together, and by which hops, in one walk."""
        hops = dict.fromkeys(self._hops(findings))
        origins = dict.fromkeys(spot for finding in findings for spot in (finding.spot, *finding.starts))
        reach = self._summary(findings, origins, dict.fromkeys(spot for _, spot in hops), complete=True)
        return reach, tuple(Edge(Place(*source), Place(*target)) for source, target in hops)

    def _hops(self, findings: Sequence[Finding]) -> Iterator[tuple[Spot, Spot]]:
        """Breadth first. A change's first hops leave from its own spot, whatever its readers call it."""
        for finding in findings:
            yield from ((source, copy) for copy, source in finding.copies.items())
        shown = {
            start: start if start in finding.copies or finding.kind == "contract" else finding.spot
            for finding in findings
            for start in finding.starts
        }
        queue, seen = deque(shown), set(shown)
        while queue:
            spot = queue.popleft()
            for target in self.after(spot):
                yield shown.get(spot, spot), target
                if target not in seen:
                    seen.add(target)
                    queue.append(target)

    def after(self, spot: Spot) -> Iterable[Spot]:
        name, column = spot
        direct = self._next.get(spot, ())
        if column is None:
            return direct
        through_star: Iterable[Spot] = ()
        if column != STAR and (name, STAR) in self._next:
            # A `*` over a table with no schema carries this column too, unless the reader can name it.
            named = {target[0] for target in direct if target[1] == column}
            through_star = (target for target in self._next[name, STAR] if target[0] not in named)
        return chain(direct, through_star, self._blind.get(name, ()))

    def _summary(
        self, findings: Sequence[Finding], origins: Iterable[Spot], reached: Iterable[Spot], *, complete: bool
    ) -> Reach:
        own_rows = [finding.spot for finding in findings if finding.kind == "rows"]
        # A dataset that gained something, or whose promises changed, has the same rows as before.
        inert = {f.spot for f in findings if f.spot[1] is None and f.kind != "removed"}.difference(
            reached, *(finding.starts for finding in findings)
        )
        spots = [spot for spot in chain(origins, reached) if spot not in inert]
        names = dict.fromkeys(name for name, _ in chain(origins, reached) if name in self._datasets)
        additive = all(finding.grade == "additive" for finding in findings)
        exposures = [] if additive else [found for name in names for found in self._exposures.get(name, ())]
        owners = {found.owner for found in exposures} | {self._datasets[name].owner for name in names}
        return Reach(
            datasets=self._grouped([*own_rows, *reached]),
            checks=tuple(dict.fromkeys(check for spot in spots for check in self._checks.get(spot, ()))),
            contracts=tuple(dict.fromkeys(self._contracts(spots))),
            exposures=tuple(dict.fromkeys(exposure.name for exposure in exposures)),
            owners=tuple(sorted(filter(None, owners))),
            complete=complete,
        )

    def _contracts(self, spots: list[Spot]) -> Iterator[str]:
        for name, column in spots:
            contract = self._datasets[name].contract if name in self._datasets else None
            if contract and (contract.strict or (name, column and column.lower()) in self._promised):
                yield contract.name

    def _grouped(self, spots: list[Spot]) -> tuple[ReachedDataset, ...]:
        columns: dict[str, list[str | None]] = defaultdict(list)
        for name, column in spots:
            columns[name].append(column)
        return tuple(
            ReachedDataset(name, tuple(column.name for column in self._datasets[name].columns), rows=True)
            if None in found
            else ReachedDataset(name, tuple(column for column in found if column is not None), rows=False)
            for name, found in columns.items()
        )
