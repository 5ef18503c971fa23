"""Collects what the readers find, step by step, and makes the graph of it."""

from dataclasses import dataclass, field, replace

from lineagekit.model.catalog import Catalog, Entry, Field
from lineagekit.model.datasets import Column, Dataset, Step
from lineagekit.model.diagnostics import Diagnostic, Doubt, weakest
from lineagekit.model.graph import LineageGraph
from lineagekit.model.inputs import STAR, in_order
from lineagekit.model.relation import Relation
from lineagekit.model.values import Rows, Value, fingerprint, logic_of, one_of


@dataclass(slots=True)
class Written:
    """What the steps so far have put into one dataset."""

    step: Step
    rows: Rows
    columns: dict[str, tuple[Value, Step]] = field(default_factory=dict)


class GraphBuilder:
    """Readers look names up in `catalog`, and hand each step's result to `create` or `write`."""

    def __init__(self, catalog: Catalog | None = None) -> None:
        self.catalog = catalog or Catalog()
        self.diagnostics: set[Diagnostic] = set()
        self._written: dict[str, Written] = {}
        self._steps: list[Step] = []
        self._shown: dict[str, Step | None] = {}

    def report(self, diagnostic: Diagnostic) -> None:
        self.diagnostics.add(diagnostic)

    def show(self, entry: Entry, defined_by: Step | None = None) -> None:
        """Put a dataset in the graph although no step reads or writes it, as for `CREATE TABLE t (a INT)`."""
        self._shown[entry.name] = self._shown.get(entry.name) or defined_by

    def create(self, entry: Entry, relation: Relation, step: Step) -> None:
        """Record a step whose result is the whole dataset, and so gives it its columns."""
        entry.fields = [Field(name, value.type, value.type_guessed) for name, value in relation.columns]
        self.write(entry, relation, step)

    def write(self, entry: Entry, relation: Relation, step: Step) -> None:
        """Record a step that fills the named columns, each named once. Writes to a dataset add up."""
        rows = relation.rows
        for _, value in relation.columns:
            rows = rows.including(value.rows)
        reads = rows.datasets.union(
            [edge[0] for _, value in relation.columns for edge in value.inputs],
            [edge[0] for edge in rows.inputs],
        )
        rows = rows._replace(datasets=reads)
        self._steps.append(replace(step, reads=tuple(sorted(reads)), writes=(entry.name,)))
        if written := self._written.get(entry.name):
            logic = logic_of("then", [written.rows.logic, rows.logic])
            written.rows = written.rows.including(rows)._replace(logic=logic)
        else:
            written = self._written[entry.name] = Written(step, rows)
        for name, value in relation.columns:
            if earlier := written.columns.get(name):
                written.columns[name] = one_of("then", [earlier[0], value]), earlier[1]
            else:
                written.columns[name] = value, step

    def finish(self) -> LineageGraph:
        names = {*self._written, *self._shown}.union(
            *(written.rows.datasets for written in self._written.values())
        )
        datasets = {name: self._dataset(self.catalog[name]) for name in sorted(names)}
        _add_columns_that_are_read(datasets)
        return LineageGraph(
            datasets.values(), steps=self._steps, diagnostics=self.diagnostics, project=self.catalog.project
        )

    def _dataset(self, entry: Entry) -> Dataset:
        columns = {name: Column(name, type_, guessed) for name, type_, guessed, _ in entry.fields or ()}
        dataset = Dataset(entry.name, entry.kind, entry.uri, self.catalog.catalog_name(entry))
        dataset.aliases = tuple(sorted(entry.aliases - {entry.name}))
        dataset.columns_complete = entry.fields is not None and STAR not in columns
        written = self._written.get(entry.name)
        if step := written.step if written else self._shown.get(entry.name):
            dataset.file, dataset.line = step.file, step.line
        if written:
            doubts = set(written.rows.doubts)
            for name, (value, step) in written.columns.items():
                _fill(columns.get(name) or columns.setdefault(name, Column(name)), value, step)
                doubts.update(value.doubts)
            dataset.upstream = tuple(sorted(written.rows.datasets))
            dataset.row_inputs = tuple(sorted(written.rows.inputs))
            dataset.row_confidence = weakest(doubt.confidence for doubt in written.rows.doubts)
            dataset.row_fingerprint = fingerprint(written.rows.logic)
            self.diagnostics.update(_placed(doubt, entry, written.step) for doubt in doubts)
        dataset.columns = list(columns.values())
        return dataset


def _fill(column: Column, value: Value, step: Step) -> None:
    if column.type is None:
        column.type, column.type_guessed = value.type, value.type_guessed
    if value.doubts:
        column.confidence = weakest(doubt.confidence for doubt in value.doubts)
    column.inputs = in_order(value.inputs)
    column.expression = value.expression
    column.file, column.line = step.file, value.line or step.line
    column.fingerprint = fingerprint(value.logic)


def _placed(doubt: Doubt, entry: Entry, step: Step) -> Diagnostic:
    found = doubt.diagnostic
    return replace(found, file=found.file or step.file, line=found.line or step.line, dataset=entry.name)


def _add_columns_that_are_read(datasets: dict[str, Dataset]) -> None:
    """A table with no schema has the columns that steps read from it."""
    known = {
        name: {column.name: column for column in dataset.columns}
        for name, dataset in datasets.items()
        if not dataset.columns_complete
    }
    if not known:
        return
    wanted = {
        (edge[0], edge[1])
        for dataset in datasets.values()
        for edges in (dataset.row_inputs, *(column.inputs for column in dataset.columns))
        for edge in edges
        if edge[0] in known
    }
    added: dict[tuple[str, str], Column] = {}
    while wanted:
        name, missing = key = wanted.pop()
        if name in known and missing not in known[name] and key not in added:
            star = known[name].get(STAR)
            added[key] = _through_star(missing, star) if star else Column(missing)
            wanted.update((edge[0], edge[1]) for edge in added[key].inputs)
    for key in sorted(added):
        datasets[key[0]].columns.append(added[key])


def _through_star(name: str, star: Column) -> Column:
    """A column that is read from a dataset made by `SELECT *`: it has that name where the star came from."""
    inputs = [edge._replace(column=name) if edge.column == STAR else edge for edge in star.inputs]
    return replace(star, name=name, inputs=in_order(set(inputs)))
