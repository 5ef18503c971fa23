"""Folding temporary tables away, so that each edge joins two datasets that outlive their script."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from lineagekit.model.build.intake import merged_intake, summed_intake
from lineagekit.model.build.values import fingerprint
from lineagekit.model.build.work.numbering import number_steps
from lineagekit.model.build.work.restoring import Restored, as_stored
from lineagekit.model.build.work.steps import NO_INPUTS, NO_WORK, Work
from lineagekit.model.datasets import Column, ColumnName, Dataset, Step
from lineagekit.model.diagnostics import Diagnostic, weakest
from lineagekit.model.document import LineageDocument
from lineagekit.model.edges import Network, Node
from lineagekit.model.inputs import Input, RowInput, in_order, kind_after
from lineagekit.model.traversal import reachable

_MISSING = Column("", confidence="unknown")
"""Stands for a column that a step reads and the temporary table lacks."""


def fold_temporaries(document: LineageDocument) -> LineageDocument:
    """A document without the temporary tables, whose readers read what those were made from."""
    temporaries = {dataset.name: dataset for dataset in document.datasets if dataset.kind == "temporary"}
    if not temporaries:
        return document
    folder = _Folder(temporaries)
    kept = [dataset for dataset in document.datasets if dataset.name not in temporaries]
    folded = {
        "datasets": [folder.folded(dataset) for dataset in kept],
        "steps": list(folder.steps(document.steps)),
        "diagnostics": list(folder.diagnostics(document.diagnostics, kept)),
    }
    return document.model_copy(update=folded)


class _Folder:
    def __init__(self, temporaries: Mapping[str, Dataset]) -> None:
        self._temporaries = temporaries
        self._network = Network(temporaries)
        self._columns = {
            Node(name, column.name): column
            for name, dataset in temporaries.items()
            for column in dataset.columns
        }

    def steps(self, steps: Iterable[Step]) -> Iterator[Step]:
        """Less those that write only temporary tables."""
        for step in steps:
            if writes := tuple(name for name in step.writes if name not in self._temporaries):
                yield replace(step, reads=self._persistent(step.reads), writes=writes)

    def diagnostics(self, diagnostics: Iterable[Diagnostic], kept: list[Dataset]) -> Iterator[Diagnostic]:
        """One that is about a temporary table passes to the last of the `kept` that reads that table."""
        readers = {passed.name: dataset.name for dataset in kept for passed in self._behind(dataset.upstream)}
        for found in diagnostics:
            if found.dataset is not None and found.dataset in self._temporaries:
                yield replace(found, dataset=readers.get(found.dataset))
            else:
                yield found

    def _behind(self, names: tuple[str, ...]) -> list[Dataset]:
        """The temporary tables among `names`, and those that they read in turn."""
        read = reachable(names, self._network.datasets_read_by)
        return [self._temporaries[name] for name in read if name in self._temporaries]

    def _persistent(self, names: tuple[str, ...]) -> tuple[str, ...]:
        read = {*names, *(name for dataset in self._behind(names) for name in dataset.upstream)}
        return tuple(sorted(read.difference(self._temporaries)))

    def folded(self, dataset: Dataset) -> Dataset:
        parts = [dataset, *self._behind(dataset.upstream)]
        if len(parts) == 1:
            return dataset
        row_inputs: set[RowInput] = set()
        passed: list[Column] = []
        for part in parts:
            for row in part.row_inputs:
                edges, on_the_way = self._through([Input(row.dataset, row.column, "identity")])
                row_inputs.update(RowInput(edge.dataset, edge.column, row.kind) for edge in edges)
                passed += on_the_way
        confidences = [*(part.row_confidence for part in parts), *(column.confidence for column in passed)]
        logic = [*(part.row_fingerprint for part in parts), *(column.fingerprint for column in passed)]
        folded = replace(
            dataset,
            upstream=self._persistent(dataset.upstream),
            columns=[self._folded_column(replace(column)) for column in dataset.columns],
            row_inputs=tuple(sorted(row_inputs)),
            row_confidence=weakest(confidences),
            row_fingerprint=fingerprint(repr(logic)),
            source_fingerprints=merged_intake(map(self._persistent_intake, parts)),
        )
        self._fold_derivation(folded, parts)
        return folded

    def _fold_derivation(self, folded: Dataset, parts: list[Dataset]) -> None:
        """The formulas of a temporary table become inner steps, and its conditions come first."""
        # Each is filled in below, as temporary tables may read one another in a circle.
        unfilled = (("", NO_INPUTS, NO_WORK),)
        keys = [(part.name, column.name) for part in parts[1:] for column in part.columns]
        steps = {key: Work("choice", None, unfilled) for key in keys}

        def meaning(source: ColumnName) -> tuple[frozenset[Input], Work]:
            inputs, _ = as_stored(source)
            return inputs, steps.get((source.dataset, source.column), NO_WORK)

        own, *behind = [Restored(part, meaning) for part in parts]
        for part, restored in zip(parts[1:], behind, strict=True):
            for column in part.columns:
                steps[part.name, column.name].uses = (
                    ("", frozenset(column.inputs), restored.column(column)),
                )
        writings = {column.name: [own.writing(column)] for column in parts[0].columns}
        number_steps(
            folded, writings, [(restored.rows(), folded.file) for restored in (*reversed(behind), own)]
        )

    def _persistent_intake(self, dataset: Dataset) -> dict[str, str] | None:
        """The way in which a temporary table is taken in passes to what that was made from, if anything."""
        ways = dataset.source_fingerprints
        if not ways:
            return ways
        passed_on = []
        for source, way in ways.items():
            names = self._persistent((source,)) or (source,)
            passed_on += [(name, way) for name in names]
        return summed_intake(passed_on)

    def _folded_column(self, column: Column) -> Column:
        inputs, on_the_way = self._through(column.inputs)
        if not on_the_way:
            return column
        passed = [column, *on_the_way]
        computed = next((step for step in passed if step.expression), column)
        return replace(
            column,
            inputs=in_order(inputs),
            confidence=weakest(step.confidence for step in passed),
            expression=computed.expression,
            line=computed.line,
            fingerprint=fingerprint(repr([step.fingerprint for step in passed])),
        )

    def _through(self, edges: Iterable[Input]) -> tuple[list[Input], list[Column]]:
        """The persistent inputs behind `edges`, and each temporary column on the way."""
        inputs, passed = [], []
        for edge in reachable(edges, self._one_hop_back):
            if edge.dataset in self._temporaries:
                passed.append(self._columns.get(Node(edge.dataset, edge.column), _MISSING))
            else:
                inputs.append(edge)
        return inputs, passed

    def _one_hop_back(self, edge: Input) -> Iterator[Input]:
        """The inputs of the temporary column that `edge` reads, as `edge` uses them."""
        for inner in self._columns.get(Node(edge.dataset, edge.column), _MISSING).inputs:
            yield inner._replace(kind=kind_after(inner.kind, edge.kind), side=edge.side or inner.side)
