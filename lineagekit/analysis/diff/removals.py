"""Who still uses a name that is gone, and so how grave its removal or renaming is."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from lineagekit.analysis.diff.changes import Reader
from lineagekit.analysis.diff.findings import Finding, reader_of
from lineagekit.analysis.diff.mentions import has_name, has_star
from lineagekit.analysis.diff.rebinding import MEANINGS, Rebinding
from lineagekit.analysis.diff.sides import Side, is_unreadable, stated_columns
from lineagekit.model.datasets import Dataset, Exposure, Step
from lineagekit.model.diagnostics import Diagnostic
from lineagekit.model.edges import Node
from lineagekit.model.needs import Need, may_say

_UNREAD = "No step, check or contract in this project uses it. Readers outside the project cannot be seen."
_OPAQUE = "A step that could not be read has it as an input, and may still use it."


class Removals:
    """Looks for readers in the new side."""

    def __init__(self, side: Side, rebinding: Rebinding) -> None:
        self._side, self._rebinding = side, rebinding

    def grade_dataset(self, finding: Finding, remains: list[Dataset]) -> None:
        """`remains` holds the sources that its readers are left with."""
        for name in dict.fromkeys([finding.node.dataset, *(dataset.name for dataset in remains)]):
            finding.starts.append(Node(name))
            finding.readers += self._steps_reading(name)
            finding.readers += self._others_reading.get(name.lower(), ())
            finding.readers += self._unread_saying(name)
            finding.readers += map(_as_reader, self._exposures_of.get(name, ()))
        for dataset in remains:
            if contract := dataset.contract:
                finding.readers.append(Reader("contract", contract.name, contract.file, contract.line))
        _grade(finding)

    @cached_property
    def _others_reading(self) -> dict[str, list[Reader]]:
        """The statements that need a table which is gone, and that no edge leads to from its name."""
        found = defaultdict(list)
        for need in self._side.needs("table"):
            if need.name and not need.is_met:
                found[need.name.lower()].append(reader_of(need))
        return found

    def _steps_reading(self, name: str) -> Iterator[Reader]:
        for reader in self._side.network.datasets_reading(name):
            steps = [step for step in self._side.writers.get(reader, ()) if name in step.reads]
            for step in steps:
                yield Reader("step", reader, step.file, step.line)
            if not steps:
                dataset = self._side.datasets[reader]
                yield Reader("step", reader, dataset.file, dataset.line)

    def grade_column(self, finding: Finding) -> None:
        unsure: list[Reader] = []
        meanings: dict[str, None] = {}
        for name, column in (finding.node, *finding.copies):
            assert column is not None
            dataset = self._side.datasets[name]
            spellings = self._spellings_read.get(Node(name, column.lower()), {})
            finding.starts += [Node(name, spelling) for spelling in (column, *spellings)]
            finding.readers += self._steps_using(dataset, column)
            finding.readers += _guards_using(dataset, column)
            finding.readers += self._exposures_using(dataset, column)
            for need in self._needs_of.get(Node(name, column.lower()), ()):
                if need.kind == "column" or self._rebinding.still_falls_back(need):
                    finding.readers.append(reader_of(need))
                    meanings.update({MEANINGS[need.detail]: None} if need.detail else {})
            unsure += self._unread_using(name, column)
        _grade(finding)
        if meanings:
            finding.message += f" The name would now mean {' or '.join(meanings)}."
        if unsure and not finding.readers:
            finding.grade, finding.message, finding.readers = "breaking", _OPAQUE, list(dict.fromkeys(unsure))

    @cached_property
    def _needs_of(self) -> dict[Node, list[Need]]:
        found = defaultdict(list)
        for need in self._side.needs("column", "fallback"):
            found[Node(need.name or "", (need.column or "").lower())].append(need)
        return found

    def _unread_using(self, name: str, column: str) -> Iterator[Reader]:
        """SQL that cannot be read still shows its words. Python may come by a column's name in any way."""
        for reader in self._unreadable_readers.get(name, ()):
            for step in self._side.writers[reader.name]:
                if name in step.reads and self._may_use(step, reader, column):
                    yield Reader("step", reader.name, step.file, step.line)
        yield from self._unread_saying(name, column)

    def _may_use(self, step: Step, reader: Dataset, column: str) -> bool:
        if step.sql is None:
            return True
        hands_it_on = has_star(step.sql) and reader.column(column) is not None
        return hands_it_on or has_name(step.sql, column)

    def _unread_saying(self, dataset: str, column: str = "") -> Iterator[Reader]:
        """The files and statements that left no step, but that have these words."""
        words = " ".join([*dataset.rpartition("/")[2].split(".")[-2:], column])
        for need in self._side.needs("unread"):
            is_its_own = (need.reader or "").lower() == dataset.rpartition(".")[2].lower()
            if need.detail and not is_its_own and may_say(need.detail, words):
                yield Reader("step", need.file or "script", need.file, need.line)

    def _exposures_using(self, dataset: Dataset, column: str) -> list[Reader]:
        if dataset.columns_complete and dataset.column(column):
            return []
        exposures = self._exposures_of.get(dataset.name, ())
        return [_as_reader(exposure) for exposure in exposures if exposure.names_column(dataset.name, column)]

    def _steps_using(self, dataset: Dataset, column: str) -> list[Reader]:
        """A diagnostic has the very line, and also sees a use that leaves no edge."""
        named = re.compile(rf"""[`"'](?:[^`"'\s]*\.)?{re.escape(column)}[`"']""", re.IGNORECASE)
        exact = [
            Reader("step", reader, found.file, found.line)
            for reader, found in self._complaints_about.get(dataset.name, ())
            if named.search(found.message.partition("Did you mean")[0].partition("valid columns")[0])
        ]
        known = {reader.name for reader in exact}
        by_edge = self._spellings_read.get(Node(dataset.name, column.lower()), {}).values()
        return exact + [reader for readers in by_edge for reader in readers if reader.name not in known]

    @cached_property
    def _spellings_read(self) -> dict[Node, dict[str, list[Reader]]]:
        """The edges that lead from no column, by dataset and lower-case name, then by spelling."""
        stated = {name: stated_columns(dataset) for name, dataset in self._side.datasets.items()}
        found: dict[Node, dict[str, list[Reader]]] = defaultdict(lambda: defaultdict(list))
        for reader in self._side.datasets.values():
            for name, column, file, line in _uses(reader):
                if column not in stated[name]:
                    found[Node(name, column.lower())][column].append(Reader("step", reader.name, file, line))
        return found

    @cached_property
    def _unreadable_readers(self) -> dict[str, list[Dataset]]:
        """A step whose rows are in doubt only for a function that it calls has all its edges."""
        found = defaultdict(list)
        for reader in filter(is_unreadable, self._side.datasets.values()):
            codes = {one.code for one in self._side.diagnostics.get(reader.name, ())}
            for name in reader.upstream if codes != {"opaque-function"} else ():
                found[name].append(reader)
        return found

    @cached_property
    def _complaints_about(self) -> dict[str, list[tuple[str, Diagnostic]]]:
        """For each dataset, what went wrong in the steps that read it."""
        found = defaultdict(list)
        for reader in self._side.datasets.values():
            for diagnostic in self._side.diagnostics.get(reader.name, ()):
                failed = diagnostic.severity == "error" and is_unreadable(reader)
                if failed or diagnostic.code == "unknown-column":
                    for name in reader.upstream:
                        found[name].append((reader.name, diagnostic))
        return found

    @cached_property
    def _exposures_of(self) -> dict[str, list[Exposure]]:
        found = defaultdict(list)
        for exposure in self._side.exposures:
            for name in exposure.reads:
                found[name].append(exposure)
        return found


def _as_reader(exposure: Exposure) -> Reader:
    return Reader("exposure", exposure.name, exposure.file)


def _uses(reader: Dataset) -> Iterator[tuple[str, str, str | None, int | None]]:
    for column in reader.columns:
        for edge in column.inputs:
            yield edge.dataset, edge.column, column.file, column.line
    for row in reader.row_inputs:
        yield row.dataset, row.column, reader.file, reader.line


def _guards_using(dataset: Dataset, column: str) -> Iterator[Reader]:
    if dataset.column(column):
        return
    contract, wanted = dataset.contract, column.lower()
    in_contract: set[str] = set()
    if contract and any(field.name.lower() == wanted for field in contract.fields):
        yield Reader("contract", contract.name, contract.file, contract.line)
        in_contract = {rule.name for rule in contract.rules}
    for rule in dataset.rules:
        if rule.name not in in_contract and wanted in map(str.lower, rule.columns):
            yield Reader("check", rule.name, rule.file, rule.line)


def _grade(finding: Finding) -> None:
    finding.readers = list(dict.fromkeys(finding.readers))
    if finding.readers:
        finding.grade = "breaking"
        finding.message = "The old name is still used." if finding.kind == "renamed" else "It is still used."
    else:
        finding.message = _UNREAD
        if finding.kind == "renamed":
            finding.message = finding.message.replace("uses it", "uses the old name")
