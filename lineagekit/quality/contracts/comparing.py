"""`diff_contracts`: the changes between two contracts, whom they break, and what they reach."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from lineagekit.model.edges import Node
from lineagekit.model.graph import LineageGraph
from lineagekit.model.quality.contract_changes import (
    ContractChange,
    contract_changes,
    major_version,
    needs_major_version,
    paired,
)
from lineagekit.model.quality.contracts import ContractTerms
from lineagekit.model.secrets.records import contract_without_secrets
from lineagekit.quality.contracts.contract import Contract, ContractSource, Lineage, as_graph, load_contract
from lineagekit.quality.contracts.odcs.lineage import dataset_of


@dataclass(frozen=True, slots=True)
class TableChange(ContractChange):
    """A change to one table, with what lineage says that it hits if it breaks readers."""

    table: str = ""
    downstream_columns: tuple[str, ...] = ()
    downstream_checks: tuple[str, ...] = ()

    def __str__(self) -> str:
        sides = [
            side for side, hit in (("readers", self.breaks_readers), ("writers", self.breaks_writers)) if hit
        ]
        lines = [f"{self.table}: {self.message} Breaks {' and '.join(sides) or 'nobody'}."]
        reached = (("columns", self.downstream_columns), ("checks", self.downstream_checks))
        return "\n".join(lines + [f"  {label} hit: {', '.join(names)}" for label, names in reached if names])


@dataclass(frozen=True, slots=True)
class ContractDiff:
    old_version: str
    new_version: str
    changes: tuple[TableChange, ...]

    @property
    def breaking(self) -> tuple[TableChange, ...]:
        """The changes that break readers, writers or both."""
        return tuple(change for change in self.changes if change.breaking)

    @property
    def exit_code(self) -> int:
        return 1 if self.breaking else 0

    @property
    def needs_major_version(self) -> bool:
        """Something breaks, and the new version's major number does not say so."""
        return bool(self.breaking) and needs_major_version(self.old_version, self.new_version)

    def to_dict(self) -> dict[str, Any]:
        return {**asdict(self), "exit_code": self.exit_code, "needs_major_version": self.needs_major_version}

    def __str__(self) -> str:
        lines = [str(change) for change in self.changes] or ["No changes."]
        if self.needs_major_version:
            major = major_version(self.old_version) + 1
            lines.append(f"This needs a major version: {major}.0.0, not {self.new_version}.")
        return "\n".join(lines)


def diff_contracts(old: ContractSource, new: ContractSource, lineage: Lineage | None = None) -> ContractDiff:
    """Compare two versions of a contract. `lineage` is that of the project as it was under the old one."""
    before, after = load_contract(old), load_contract(new)
    graph = None if lineage is None else as_graph(lineage)
    changes = [_placed(change, terms, graph) for terms, change in _changes(before, after)]
    return ContractDiff(before.version, after.version, tuple(changes))


def _changes(old: Contract, new: Contract) -> Iterator[tuple[ContractTerms, ContractChange]]:
    is_short = all(len(side.tables) == 1 and side.terms.form == "short" for side in (old, new))
    for before, after in [(old.terms, new.terms)] if is_short else paired(old.tables, new.tables):
        if before and after:
            shown = map(contract_without_secrets, (before, after))
            yield from ((before, change) for change in contract_changes(*shown))
        elif before:
            yield before, ContractChange("table-removed", "The table was removed.", (), True, before.strict)
        elif after:
            yield after, ContractChange("table-added", "The table was added.")


def _placed(change: ContractChange, terms: ContractTerms, graph: LineageGraph | None) -> TableChange:
    nodes = _reached(change, terms, graph) if graph and change.breaks_readers else []
    datasets = graph.datasets if graph else {}
    columns = [(node, datasets[node.dataset].column(node.column or "")) for node in nodes]
    checks = {f"{node.dataset}: {rule}" for node, column in columns if column for rule in column.rules}
    return TableChange(
        **asdict(change),
        table=terms.dataset,
        downstream_columns=tuple(sorted(map(str, nodes))),
        downstream_checks=tuple(sorted(checks)),
    )


def _reached(change: ContractChange, terms: ContractTerms, graph: LineageGraph) -> set[Node]:
    if not (dataset := dataset_of(terms, graph)):
        return set()
    columns = [dataset.column(name) for name in change.columns] or dataset.columns
    starts = [Node(dataset.name, column.name) for column in columns if column]
    return {node for start in starts for node in graph.downstream(start, rows=True)} - set(starts)
