"""A document in the compact form that `templates/explorer/data.js` reads.

Columns are nearly all of a large page, so each is a short list of numbers: positions in one table of
values, and for its inputs, positions among all columns.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from lineagekit.analysis.coverage import unguarded_columns
from lineagekit.analysis.propagation import MOST_ORIGINS, is_pii
from lineagekit.analysis.questions.personal import Holder, spread
from lineagekit.export.explorer.checks import packed_checks
from lineagekit.export.explorer.layout import group_labels, in_flow_order
from lineagekit.model.datasets import Column, ColumnName, Dataset, Exposure, Formula
from lineagekit.model.derivation import (
    Derivation,
    derivation_of,
    derivation_of_rows,
    meanings,
    sources_behind,
    spelt_out,
)
from lineagekit.model.diagnostics import place
from lineagekit.model.document import LineageDocument, count_confidences
from lineagekit.model.edges import Node
from lineagekit.model.graph import LineageGraph
from lineagekit.model.quality.contracts import ContractTerms

Json = dict[str, Any]


def page_data(document: LineageDocument, projects: Mapping[str, str]) -> Json:
    datasets = in_flow_order(document.datasets)
    packer = _Packer(datasets, spread(LineageGraph.from_document(document)).holders)
    languages = {name: step.language for step in document.steps for name in step.writes}
    return {
        "counts": count_confidences(document),
        "datasets": [
            _filled(
                **packer.dataset(d), group=group, project=projects.get(d.name), language=languages.get(d.name)
            )
            for d, group in zip(datasets, group_labels(datasets, projects), strict=True)
        ],
        "exposures": [packer.exposure(exposure) for exposure in document.exposures],
        "diagnostics": [
            [packer.value(part) for part in (d.severity, d.code, d.message, place(d.file, d.line), d.dataset)]
            for d in document.diagnostics
        ],
        "tags": [{"name": name, "pii": is_pii(name)} for name in _tag_names(datasets)],
        "values": list(packer.values),
    }


class _Packer:
    def __init__(self, datasets: Sequence[Dataset], holders: Iterable[Holder]) -> None:
        self.values: dict[Hashable, int] = {None: 0}
        self._datasets = {dataset.name: position for position, dataset in enumerate(datasets)}
        self._columns = _columns_with_those_read(datasets)
        keys = ((name, column.name) for name, columns in self._columns.items() for column in columns)
        self._ids = {key: position for position, key in enumerate(keys)}
        self._holders = {holder.node: holder for holder in holders}

    def value(self, value: Hashable) -> int:
        return self.values.setdefault(value, len(self.values))

    def positions(self, names: Iterable[str]) -> list[int]:
        return [self._datasets[name] for name in names if name in self._datasets]

    def exposure(self, exposure: Exposure) -> Json:
        packed = _filled(**asdict(exposure) | {"reads": self.positions(exposure.reads), "columns": None})
        if exposure.columns is not None:
            packed["columnsRead"] = self._known(exposure.columns)
        return packed

    def dataset(self, dataset: Dataset) -> Json:
        unguarded = set(unguarded_columns(dataset))
        return {
            "name": dataset.name,
            "kind": dataset.kind,
            "isSource": dataset.is_source,
            "uri": dataset.uri,
            "aliases": dataset.aliases,
            "dbtNames": dataset.dbt_names,
            "file": dataset.file,
            "line": dataset.line,
            "upstream": self.positions(dataset.upstream),
            "columns": [self._column(c, dataset, c.name in unguarded) for c in self._columns[dataset.name]],
            "incomplete": not dataset.columns_complete,
            "rowInputs": self._edges((*edge, None) for edge in dataset.row_inputs),
            "rowDerivation": dataset.conditions and self._derivation(derivation_of_rows(dataset)),
            "conditionReads": [self._known(sources_behind(dataset, each)) for each in dataset.conditions],
            "rowCertainty": None if dataset.row_confidence == "exact" else dataset.row_confidence,
            "description": dataset.description,
            "owner": dataset.owner,
            "tags": dataset.tags,
            "contract": dataset.contract and _contract(dataset.contract),
            "checks": packed_checks(dataset),
        }

    def _column(self, column: Column, dataset: Dataset, unguarded: bool) -> list[Any]:
        details = (
            column.certainty,
            column.type_guessed,
            None if column.file == dataset.file else column.file,
            column.description,
            column.description_from,
            tuple((tag.name, tag.origins) for tag in column.tags),
            tuple((tag.name, tag.origins) for tag in column.masked),
            column.rules,
            unguarded,
            self._derivation(derivation_of(dataset, column)) if column.formulas else None,
            *_personal(column, self._holders.get(Node(dataset.name, column.name))),
        )
        return [
            self.value(column.name),
            self.value(column.type and str(column.type)),
            self.value(column.expression),
            column.line or 0,
            self.value(details),
            *self._edges(column.inputs),
        ]

    def _derivation(self, derivation: Derivation) -> tuple[tuple[int, ...], ...]:
        return tuple(tuple(map(self._formula, formulas)) for formulas in (derivation.steps, derivation.last))

    def _formula(self, formula: Formula) -> int:
        """A step that many columns share is stored once."""
        texts = (spelt_out(formula), None) if formula.is_copy else (formula.text, meanings(formula.operands))
        parts = (formula.name, *texts, formula.within, formula.file)
        return self.value((*map(self.value, parts), formula.line or 0))

    def _known(self, columns: Iterable[ColumnName]) -> list[int]:
        keys = ((own.dataset, own.column) for own in columns)
        return sorted(self._ids[key] for key in keys if key in self._ids)

    def _edges(self, edges: Iterable[tuple[str, str, str, str | None]]) -> list[int]:
        """Two numbers for each edge: its source column, then its kind and side."""
        return [number for edge in edges for number in (self._ids[edge[:2]], self.value(edge[2:]))]


def _columns_with_those_read(datasets: Sequence[Dataset]) -> dict[str, list[Column]]:
    """A step may read a column that its source does not list. The edge still needs an end."""
    columns = {dataset.name: list(dataset.columns) for dataset in datasets}
    read = {edge[:2] for d in datasets for column in d.columns for edge in column.inputs}
    read.update(edge[:2] for d in datasets for edge in d.row_inputs)
    read.difference_update((d.name, column.name) for d in datasets for column in d.columns)
    for dataset, column in sorted(read):
        columns[dataset].append(Column(column, confidence="unknown"))
    return columns


def _personal(column: Column, holder: Holder | None) -> tuple[str | None, tuple[str, ...]]:
    """Its status as in `report pii`, and where no tag of its own explains that, the columns that do."""
    # In a part of a project, the column that a tag flowed from may be missing.
    if any(is_pii(tag.name) for tag in column.tags):
        return "carries", ()
    if holder is None:
        return None, ()
    return holder.status, tuple(map(str, holder.origins[:MOST_ORIGINS]))


def _tag_names(datasets: Sequence[Dataset]) -> list[str]:
    of_columns = {tag.name for dataset in datasets for column in dataset.columns for tag in column.tags}
    return sorted(of_columns.union(*(dataset.tags for dataset in datasets)))


def _contract(contract: ContractTerms) -> Json:
    fields = [
        [field.name, str(field.type), field.required, field.nullable, field.masks]
        for field in contract.fields
    ]
    return _filled(
        name=".".join(filter(None, [contract.namespace, contract.name])),
        version=contract.version,
        strict=contract.strict,
        file=contract.file,
    ) | {"fields": fields}


def _filled(**parts: Any) -> Json:
    return {name: part for name, part in parts.items() if part}
