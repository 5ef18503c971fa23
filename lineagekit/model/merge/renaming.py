"""One project's datasets, with the names of datasets and columns that the joined graph has."""

from collections.abc import Container, Iterator, Mapping
from dataclasses import replace

from lineagekit.model.build.intake import summed_intake
from lineagekit.model.datasets import Column, ColumnName, Dataset
from lineagekit.model.derivation import with_sources
from lineagekit.model.inputs import STAR, Input, RowInput, in_order
from lineagekit.model.merge.identity import Member


class Renaming:
    """`names` gives the joined name of each of the project's datasets; `members` is by joined name."""

    def __init__(self, project: str, names: Mapping[str, str], members: Mapping[str, list[Member]]) -> None:
        self._names = names
        self._columns: dict[tuple[str, str], str] = {}
        self._written: dict[str, tuple[str, dict[str, None]]] = {}
        """For a source that has other columns here than its writers list: the first writer, and theirs."""
        for name in names.values():
            for member in members[name][1:]:
                if member.project == project:
                    self._match_columns(member.dataset, members[name])
        self._changed = {own for own, name in names.items() if own != name}
        self._changed.update(self._written, (own for own, _ in self._columns))

    def of(self, dataset: Dataset) -> Dataset:
        """The dataset itself, where nothing in it is spelt otherwise."""
        own, name = dataset.name, self._names[dataset.name]
        if own not in self._changed and self._changed.isdisjoint(dataset.upstream):
            return dataset
        named = self._named_copies(dataset)
        written = [column for column in dataset.columns if not self._lacks(own, column.name)]
        renamed = replace(
            dataset,
            name=name,
            aliases=tuple(sorted({own, *dataset.aliases} - {name})),
            upstream=tuple(sorted({self._names[read] for read in dataset.upstream})),
            columns=[self._renamed_column(own, column, named) for column in written],
            row_inputs=self._row_inputs(dataset),
            source_fingerprints=self._intake(dataset),
        )
        return with_sources(renamed, self._source)

    def _source(self, old: ColumnName) -> ColumnName:
        return ColumnName(self._names.get(old.dataset, old.dataset), self._column(old.dataset, old.column))

    def read_in_vain(self, dataset: Dataset) -> Iterator[tuple[str, str, str]]:
        """The dataset, name and writer of each column that `dataset` reads and no project writes."""
        if not self._written.keys().isdisjoint(dataset.upstream):
            for own, column in dataset.columns_read():
                if column != STAR and self._lacks(own, column):
                    yield self._names[own], column, self._written[own][0]

    def _match_columns(self, dataset: Dataset, group: list[Member]) -> None:
        leading = {column.name for column in group[0].dataset.columns}
        strangers = [column.name for column in dataset.columns if column.name not in leading]
        if not strangers:
            return
        for name in strangers:
            found = next(filter(None, (member.dataset.column(name) for member in group))).name
            if found != name:
                self._columns[dataset.name, name] = found
        writers = [member for member in group if not member.dataset.is_source]
        if dataset.is_source and writers and all(writer.dataset.columns_complete for writer in writers):
            columns = dict.fromkeys(column.name for writer in writers for column in writer.dataset.columns)
            self._written[dataset.name] = writers[0].project, columns

    def _renamed_column(self, own: str, column: Column, named: Container[str]) -> Column:
        # A `*` that is passed on stands for the columns that its dataset does not name.
        apart = named if column.name == STAR else ()
        inputs = {
            Input(*source, edge.kind, edge.side)
            for edge in column.inputs
            for source in self._sources(edge.dataset, edge.column, apart)
        }
        return replace(column, name=self._column(own, column.name), inputs=in_order(inputs))

    def _named_copies(self, dataset: Dataset) -> set[str]:
        """The source columns that `dataset` takes under their own names."""
        named = set()
        for column in dataset.columns:
            for edge in column.inputs:
                if edge.column == column.name:
                    named.add(self._column(edge.dataset, edge.column))
        return named

    def _row_inputs(self, dataset: Dataset) -> tuple[RowInput, ...]:
        inputs: set[RowInput] = set()
        for row in dataset.row_inputs:
            inputs.update(RowInput(*source, row.kind) for source in self._sources(row.dataset, row.column))
        return tuple(sorted(inputs))

    def _intake(self, dataset: Dataset) -> dict[str, str] | None:
        ways = dataset.source_fingerprints
        return ways and summed_intake((self._names.get(own, own), way) for own, way in ways.items())

    def _sources(self, own: str, column: str, apart: Container[str] = ()) -> list[tuple[str, str]]:
        if column == STAR and own in self._written:
            return [(self._names[own], each) for each in self._written[own][1] if each not in apart]
        return [(self._names[own], self._column(own, column))]

    def _column(self, own: str, column: str) -> str:
        return self._columns.get((own, column), column)

    def _lacks(self, own: str, column: str) -> bool:
        return own in self._written and self._column(own, column) not in self._written[own][1]
