"""From what steps have written to the `Dataset` and `Column` records of a document."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from lineagekit.model.build.catalog import Catalog, CatalogEntry
from lineagekit.model.build.intake import summed_intake
from lineagekit.model.build.links import add_linked_inputs, wildcard_links
from lineagekit.model.build.present import Present
from lineagekit.model.build.values import Value, fingerprint, one_of
from lineagekit.model.build.work.numbering import Writing, number_steps
from lineagekit.model.build.work.steps import NO_WORK
from lineagekit.model.build.writes import Write, Written, added_up
from lineagekit.model.datasets import Column, Dataset, Step, Variant
from lineagekit.model.diagnostics import weakest
from lineagekit.model.inputs import STAR, Input, RowInput, in_order
from lineagekit.model.secrets.sql import constant_without_secrets
from lineagekit.model.secrets.text import is_secret_name


@dataclass(slots=True)
class Records:
    """Makes the records of the datasets that are written, read or shown."""

    catalog: Catalog
    present: Present
    intake: dict[str, set[tuple[str, str]]]
    variants: dict[str, tuple[Variant, ...]]

    def datasets(self) -> list[Dataset]:
        entries = self.present.entries
        datasets = {name: self._dataset(entries[name]) for name in sorted(entries)}
        _add_columns_that_are_read(datasets)
        tables = [name for name, dataset in datasets.items() if dataset.kind == "table"]
        links = [*self.present.links, *wildcard_links(tables)]
        while links and sum(add_linked_inputs(datasets[link.whole], datasets[link.part]) for link in links):
            _add_columns_that_are_read(datasets)
        for name, dataset in datasets.items():
            if dataset.is_source:
                _add_documented(dataset, entries[name])
            else:
                _add_derivation(dataset, self.present.writes.get(name, ()))
            _add_descriptions(dataset, self.present.definitions[name].descriptions)
        return list(datasets.values())

    def _dataset(self, entry: CatalogEntry) -> Dataset:
        name, fields = entry.name, entry.fields or ()
        names = {field.name for field in fields}
        if len(names) < len(fields):
            fields = list({field.name: field for field in fields}.values())
        dataset = Dataset(name, entry.kind, entry.uri, self.catalog.catalog_name(entry))
        dataset.columns = [Column(field.name, field.type, field.type_guessed) for field in fields]
        dataset.columns_complete = entry.fields is not None and STAR not in names
        if entry.aliases:
            dataset.aliases = tuple(sorted(entry.aliases - {name}))
        writes, defined = self.present.writes.get(name), self.present.definitions[name]
        if writes:
            self._add_lineage(dataset, added_up(writes))
            if name in self.variants:
                dataset.variants = tuple(_unusual(self.variants[name], dataset))
        elif defined.step:
            dataset.file, dataset.line = defined.step.file, defined.step.line
        if name in self.intake and (writes or defined.is_shown):
            dataset.source_fingerprints = summed_intake(self.intake[name])
        if defined.generated:
            self._add_generated(dataset, defined.generated)
        return dataset

    def _add_generated(self, dataset: Dataset, generated: dict[str, tuple[Value, Step]]) -> None:
        names = {column.name for column in dataset.columns}
        for column in dataset.columns:
            if column.name in generated and not column.inputs:
                value, step = generated[column.name]
                # The table may have been renamed since.
                own = [edge._replace(dataset=dataset.name) for edge in value.inputs if edge.column in names]
                _fill(column, value._replace(inputs=frozenset(own)), step)
                dataset.upstream = tuple(sorted({*dataset.upstream, dataset.name}))

    def _add_lineage(self, dataset: Dataset, written: Written) -> None:
        rows = written.rows
        columns = {column.name: column for column in dataset.columns}
        star, star_step = written.columns.get(STAR, (None, None))
        for name, (value, step) in written.columns.items():
            if star and step is not star_step and name not in columns:
                # Another step's `*` fills every column that is not listed, and so this one too.
                hidden = star._replace(inputs=frozenset(_named_in_star(name, star.inputs)))
                value = one_of("then", [hidden, value])
            if name not in columns:
                columns[name] = Column(name)
            _fill(columns[name], value, step)
        dataset.columns = list(columns.values())
        dataset.file, dataset.line = written.step.file, written.step.line
        dataset.upstream = tuple(sorted(rows.datasets))
        dataset.row_inputs = tuple(sorted(rows.inputs))
        dataset.row_fingerprint = fingerprint(rows.logic)
        if rows.doubts:
            dataset.row_confidence = weakest(doubt.confidence for doubt in rows.doubts)


def _add_derivation(dataset: Dataset, writes: Sequence[Write]) -> None:
    worked_out = {
        name for write in writes for name, value in write.columns.items() if value.work is not NO_WORK
    }
    writings = {
        name: [_writing(write, name) for write in writes if name in write.columns] for name in worked_out
    }
    number_steps(dataset, writings, [(write.rows.work, write.step.file) for write in writes])


def _writing(write: Write, column: str) -> Writing:
    value = write.columns[column]
    file = write.files.get(column, write.step.file) if write.files else write.step.file
    return Writing(value.inputs, value.work, file, value.line or write.step.line)


def _unusual(variants: Iterable[Variant], dataset: Dataset) -> Iterator[Variant]:
    """Each with only what sets it apart, and once."""
    usual = {column.name: column.fingerprint for column in dataset.columns}
    for variant in {variant.when: variant for variant in variants}.values():
        own = {name: logic for name, logic in variant.fingerprints.items() if logic != usual.get(name)}
        if own or variant.row_fingerprint != dataset.row_fingerprint:
            yield replace(variant, fingerprints=own)


def _fill(column: Column, value: Value, step: Step) -> None:
    if column.type is None:
        column.type, column.type_guessed = value.type, value.type_guessed
    if value.doubts:
        column.confidence = weakest(doubt.confidence for doubt in value.doubts)
    column.inputs = in_order(value.inputs) if len(value.inputs) > 1 else tuple(value.inputs)
    column.expression = value.expression
    if value.expression and not value.inputs and is_secret_name(column.name):
        column.expression = constant_without_secrets(value.expression)
    column.file, column.line = step.file, value.line or step.line
    column.fingerprint = fingerprint(value.logic)


def _add_descriptions(dataset: Dataset, descriptions: dict[str, str]) -> None:
    for name, text in descriptions.items():
        if described := dataset.column(name) if name else dataset:
            described.description = text or None


def _add_documented(dataset: Dataset, entry: CatalogEntry) -> None:
    for documented in entry.documented:
        column = dataset.column(documented.name)
        if column is None and not dataset.columns_complete:
            dataset.columns.append(column := Column(documented.name))
        if column and column.type is None:
            column.type = documented.type


def _add_columns_that_are_read(datasets: dict[str, Dataset]) -> None:
    """A table with no schema has the columns that steps read from it."""
    known = {
        name: {column.name: column for column in dataset.columns}
        for name, dataset in datasets.items()
        if not dataset.columns_complete
    }
    if not known:
        return
    wanted: set[tuple[str, str]] = {
        (edge.dataset, edge.column)
        for dataset in datasets.values()
        for edge in _edges_of(dataset)
        if edge.dataset in known
    }
    added: dict[tuple[str, str], Column] = {}
    while wanted:
        name, missing = key = wanted.pop()
        if name in known and missing not in known[name] and key not in added:
            star = known[name].get(STAR)
            added[key] = _through_star(missing, star) if star else Column(missing)
            wanted.update((edge.dataset, edge.column) for edge in added[key].inputs)
    for key in sorted(added):
        datasets[key[0]].columns.append(added[key])


def _edges_of(dataset: Dataset) -> list[Input | RowInput]:
    return [*dataset.row_inputs, *(edge for column in dataset.columns for edge in column.inputs)]


def _through_star(name: str, star: Column) -> Column:
    """A column that is read from a dataset made by `SELECT *`: it has that name where the star came from."""
    return replace(star, name=name, inputs=in_order(_named_in_star(name, star.inputs)))


def _named_in_star(name: str, inputs: Iterable[Input]) -> set[Input]:
    return {edge._replace(column=name) if edge.column == STAR else edge for edge in inputs}
