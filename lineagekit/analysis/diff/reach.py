"""Following changes downstream, to columns and to the checks, contracts, exposures and owners on them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, groupby

from lineagekit.analysis.diff.changes import Edge, Reach, ReachedCheck, ReachedDataset
from lineagekit.analysis.diff.findings import Finding
from lineagekit.analysis.diff.sides import Side, is_unreadable
from lineagekit.model.datasets import Dataset, Exposure
from lineagekit.model.edges import Node
from lineagekit.model.lookup import column_node
from lineagekit.model.quality.rules import Rule
from lineagekit.model.traversal import breadth_first_edges


class Downstream:
    """Where a change goes in the new graph.

    A dataset's rows lead straight to the rows of its readers, so that a changed filter costs a step for
    each dataset and not for each column.
    """

    def __init__(self, old: Side, new: Side) -> None:
        self._network = new.network
        self._datasets = old.datasets | new.datasets
        self._guards = _Guards(self._datasets, new.exposures)
        self._after: dict[Node, list[Node]] = {}
        """Many changes pass through the same nodes."""
        self._blind = {name: nodes for name, d in new.datasets.items() if (nodes := _blind_nodes(d))}
        self._blind_after: dict[str, list[Node]] = {}

    def of(self, finding: Finding, limit: int) -> Reach:
        """What one change reaches, cut once it has taken `limit` hops and columns."""
        reached: dict[Node, None] = {}
        cost = 0
        for _, node in self._hops([finding]):
            if cost > limit:
                return self._summary([finding], reached, complete=False)
            cost += 1
            if node.column is None and node not in reached:
                cost += len(self._datasets[node.dataset].columns)
            reached[node] = None
        return self._summary([finding], reached, complete=True)

    def of_all(self, findings: Sequence[Finding]) -> tuple[Reach, tuple[Edge, ...]]:
        """What the changes reach together, and by which hops, in one walk."""
        hops = dict.fromkeys(self._hops(findings))
        reached = dict.fromkeys(target for _, target in hops)
        edges = tuple(Edge(source, target) for source, target in hops)
        return self._summary(findings, reached, complete=True), edges

    def after(self, node: Node) -> Iterable[Node]:
        """The nodes one hop downstream, once for each input by which they read `node`."""
        if node not in self._after:
            self._after[node] = list(self._known_after(node))
        if node.column is None or not self._blind:
            return self._after[node]
        return chain(self._after[node], self._blind_readers(node.dataset))

    def _known_after(self, node: Node) -> Iterator[Node]:
        if node.column is None:
            yield from map(Node, self._network.datasets_reading(node.dataset))
            return
        edges = self._network.edges_carrying(node)
        # Within one reader, its columns are told before its rows.
        for (source, _), into_reader in groupby(edges, key=_source_and_reader):
            targets = [target for _, target in into_reader]
            for target in sorted(targets, key=lambda target: target.column is None):
                yield from (target for _ in self._network.roles(source, target))

    def _blind_readers(self, name: str) -> list[Node]:
        """What reads a dataset by edges that are not known, and so may use any of its columns."""
        if name not in self._blind_after:
            readers = self._network.datasets_reading(name)
            self._blind_after[name] = [node for reader in readers for node in self._blind.get(reader, ())]
        return self._blind_after[name]

    def _hops(self, findings: Sequence[Finding]) -> Iterator[tuple[Node, Node]]:
        """Breadth first. A change's first hops leave from its own node, whatever its readers call it."""
        shown: dict[Node, Node] = {}
        for finding in findings:
            yield from ((source, copy) for copy, source in finding.copies.items())
            for start in finding.starts:
                keeps_its_name = start in finding.copies or finding.kind == "contract"
                shown[start] = start if keeps_its_name else finding.node
        for source, target in breadth_first_edges(shown, self.after):
            yield shown.get(source, source), target

    def _summary(self, findings: Sequence[Finding], reached: Collection[Node], *, complete: bool) -> Reach:
        touched = [node for finding in findings for node in (finding.node, *finding.starts)]
        touched += reached
        inert = _inert(findings, reached)
        changed = [node for node in touched if node not in inert]
        names = dict.fromkeys(node.dataset for node in touched if node.dataset in self._datasets)
        is_additive = all(finding.grade == "additive" for finding in findings)
        exposures = [] if is_additive else self._guards.exposures(touched, changed)
        own_rows = [finding.node for finding in findings if finding.kind == "rows"]
        return Reach(
            datasets=tuple(self._by_dataset([*own_rows, *reached])),
            checks=self._guards.checks(changed),
            contracts=self._guards.contracts(changed),
            exposures=tuple(dict.fromkeys(exposure.name for exposure in exposures)),
            owners=self._owners(names, exposures),
            complete=complete,
        )

    def _owners(self, names: Iterable[str], exposures: list[Exposure]) -> tuple[str, ...]:
        owners = {exposure.owner for exposure in exposures}
        owners.update(self._datasets[name].owner for name in names)
        return tuple(sorted(filter(None, owners)))

    def _by_dataset(self, nodes: list[Node]) -> Iterator[ReachedDataset]:
        columns: dict[str, list[str]] = {}
        whole: set[str] = set()
        for name, column in nodes:
            listed = columns.setdefault(name, [])
            if column is None:
                whole.add(name)
            else:
                listed.append(column)
        for name, listed in columns.items():
            if name in whole:
                every = tuple(column.name for column in self._datasets[name].columns)
                yield ReachedDataset(name, every, rows=True)
            else:
                yield ReachedDataset(name, tuple(listed), rows=False)


class _Guards:
    """The checks, contracts and exposures on each node."""

    def __init__(self, datasets: dict[str, Dataset], exposures: Iterable[Exposure]) -> None:
        self._checks: dict[Node, list[ReachedCheck]] = defaultdict(list)
        self._contracts = {name: dataset.contract for name, dataset in datasets.items() if dataset.contract}
        self._promised = {
            Node(name, field.name.lower())
            for name, contract in self._contracts.items()
            for field in contract.fields
        }
        self._exposures: dict[str, list[Exposure]] = defaultdict(list)
        for dataset in datasets.values():
            for rule in dataset.rules:
                for node in _nodes_checked(rule, dataset):
                    self._checks[node].append(ReachedCheck(dataset.name, rule.name))
        for exposure in exposures:
            for name in exposure.reads:
                self._exposures[name].append(exposure)

    def checks(self, nodes: Iterable[Node]) -> tuple[ReachedCheck, ...]:
        return tuple(dict.fromkeys(check for node in nodes for check in self._checks.get(node, ())))

    def contracts(self, nodes: Iterable[Node]) -> tuple[str, ...]:
        names: dict[str, None] = {}
        for name, column in nodes:
            contract = self._contracts.get(name)
            if contract is None:
                continue
            if contract.strict or column is None or Node(name, column.lower()) in self._promised:
                names[contract.name] = None
        return tuple(names)

    def exposures(self, touched: Iterable[Node], changed: Iterable[Node]) -> list[Exposure]:
        """One that names its columns is reached only by a change in those, or in their rows."""
        changes: dict[str, list[Node]] = {
            node.dataset: [] for node in touched if node.dataset in self._exposures
        }
        for node in changed:
            if node.dataset in changes:
                changes[node.dataset].append(node)
        return [
            exposure
            for name, nodes in changes.items()
            for exposure in self._exposures[name]
            if exposure.columns is None or exposure.may_read(nodes)
        ]


def _nodes_checked(rule: Rule, dataset: Dataset) -> Iterator[Node]:
    yield Node(dataset.name)
    yield from (column_node(dataset, name) for name in rule.columns)
    if not rule.columns and rule.kind in ("sql", "custom"):
        yield from (Node(dataset.name, column.name) for column in dataset.columns)
    keys = rule.params.get("columns")
    if rule.kind == "foreign_key" and isinstance(keys, list):
        referred = str(rule.params.get("dataset"))
        yield Node(referred)
        yield from (Node(referred, str(key)) for key in keys)


def _blind_nodes(dataset: Dataset) -> list[Node]:
    """Those of its nodes whose inputs are not known."""
    if is_unreadable(dataset):
        # Its rows stand for all its columns; a hop to each would be drawn as if it were known.
        return [Node(dataset.name)]
    unknown = (column for column in dataset.columns if column.confidence == "unknown")
    return [Node(dataset.name, column.name) for column in unknown if not column.inputs]


def _source_and_reader(edge: tuple[Node, Node]) -> tuple[Node, str]:
    source, target = edge
    return source, target.dataset


def _inert(findings: Sequence[Finding], reached: Iterable[Node]) -> set[Node]:
    """A dataset that gained something, or whose promises changed, has the same rows as before."""
    wholes = {found.node for found in findings if found.node.column is None and found.kind != "removed"}
    return wholes.difference(reached, *(found.starts for found in findings))
