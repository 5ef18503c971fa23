"""Folding temporary tables away, so that each edge joins two datasets that outlive their script."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from lineagekit.model.build.intake import merged_intake, summed_intake
from lineagekit.model.build.values import fingerprint
from lineagekit.model.datasets import Column, Dataset
from lineagekit.model.diagnostics import weakest
from lineagekit.model.document import LineageDocument
from lineagekit.model.inputs import Input, RowInput, in_order, kind_after

_MISSING = Column("", confidence="unknown")
"""Stands for a column that a step reads and the temporary table lacks."""


def fold_temporaries(document: LineageDocument) -> LineageDocument:
    """A document without the temporary tables, whose readers read what those were made from."""
    temporaries = {dataset.name: dataset for dataset in document.datasets if dataset.kind == "temporary"}
    if not temporaries:
        return document
    folder = _Folder(temporaries)
    kept = [dataset for dataset in document.datasets if dataset.name not in temporaries]
    readers = {passed.name: dataset.name for dataset in kept for passed in folder.behind(dataset.upstream)}
    steps = [
        replace(step, reads=folder.persistent(step.reads), writes=writes)
        for step in document.steps
        if (writes := tuple(name for name in step.writes if name not in temporaries))
    ]
    diagnostics = [
        replace(found, dataset=readers.get(found.dataset)) if found.dataset in temporaries else found
        for found in document.diagnostics
    ]
    datasets = [folder.folded(dataset) for dataset in kept]
    return document.model_copy(update={"datasets": datasets, "steps": steps, "diagnostics": diagnostics})


class _Folder:
    def __init__(self, temporaries: Mapping[str, Dataset]) -> None:
        self._temporaries = temporaries
        self._columns = {(name, c.name): c for name, dataset in temporaries.items() for c in dataset.columns}

    def behind(self, names: tuple[str, ...]) -> list[Dataset]:
        """The temporary tables among `names`, and those that they read in turn."""
        found = {name: self._temporaries[name] for name in names if name in self._temporaries}
        queue = list(found.values())
        for dataset in queue:
            for name in dataset.upstream:
                if name in self._temporaries and name not in found:
                    queue.append(found.setdefault(name, self._temporaries[name]))
        return queue

    def persistent(self, names: tuple[str, ...]) -> tuple[str, ...]:
        read = {*names, *(name for dataset in self.behind(names) for name in dataset.upstream)}
        return tuple(sorted(read.difference(self._temporaries)))

    def folded(self, dataset: Dataset) -> Dataset:
        parts = [dataset, *self.behind(dataset.upstream)]
        if len(parts) == 1:
            return dataset
        row_inputs: set[RowInput] = set()
        passed: list[Column] = []
        for row in (row for part in parts for row in part.row_inputs):
            edges = self._through((Input(row.dataset, row.column, "identity"),), passed)
            row_inputs.update(RowInput(edge.dataset, edge.column, row.kind) for edge in edges)
        confidences = [*(part.row_confidence for part in parts), *(column.confidence for column in passed)]
        logic = [*(part.row_fingerprint for part in parts), *(column.fingerprint for column in passed)]
        return replace(
            dataset,
            upstream=self.persistent(dataset.upstream),
            columns=[self._folded_column(column) for column in dataset.columns],
            row_inputs=tuple(sorted(row_inputs)),
            row_confidence=weakest(confidences),
            row_fingerprint=fingerprint(repr(logic)),
            source_fingerprints=merged_intake(map(self._persistent_intake, parts)),
        )

    def _persistent_intake(self, dataset: Dataset) -> dict[str, str] | None:
        """The way in which a temporary table is taken in passes to what that was made from, if anything."""
        ways = dataset.source_fingerprints
        return ways and summed_intake(
            (name, way) for source, way in ways.items() for name in self.persistent((source,)) or (source,)
        )

    def _folded_column(self, column: Column) -> Column:
        passed = [column]
        inputs = in_order(set(self._through(column.inputs, passed)))
        if len(passed) == 1:
            return column
        computed = next((step for step in passed if step.expression), column)
        return replace(
            column,
            inputs=inputs,
            confidence=weakest(step.confidence for step in passed),
            expression=computed.expression,
            line=computed.line,
            fingerprint=fingerprint(repr([step.fingerprint for step in passed])),
        )

    def _through(self, edges: tuple[Input, ...], passed: list[Column]) -> Iterator[Input]:
        """The persistent inputs behind `edges`. Each temporary column on the way is added to `passed`."""
        queue, seen = list(edges), set(edges)
        for edge in queue:
            if edge.dataset not in self._temporaries:
                yield edge
            else:
                column = self._columns.get((edge.dataset, edge.column), _MISSING)
                passed.append(column)
                for inner in column.inputs:
                    joined = inner._replace(
                        kind=kind_after(inner.kind, edge.kind), side=edge.side or inner.side
                    )
                    if joined not in seen:
                        seen.add(joined)
                        queue.append(joined)
