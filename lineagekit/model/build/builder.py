"""Collects what the readers find, step by step, and makes the graph of it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import TypeVar

from lineagekit.model.build.catalog import Catalog, CatalogEntry, Field
from lineagekit.model.build.journal import Journal, changes, looks_up
from lineagekit.model.build.records import Records, Written
from lineagekit.model.build.relation import Relation
from lineagekit.model.build.routines import Summary
from lineagekit.model.build.values import NO_ROWS, Rows, Value, logic_of, one_of
from lineagekit.model.datasets import Step, Variant
from lineagekit.model.diagnostics import Diagnostic, Doubt
from lineagekit.model.graph import LineageGraph
from lineagekit.model.inputs import Input, RowInput

_Edge = TypeVar("_Edge", Input, RowInput)


class GraphBuilder:
    """Readers look names up in `catalog`, and hand each step's result to `create` or `write`."""

    def __init__(self, catalog: Catalog | None = None) -> None:
        self.catalog = catalog or Catalog()
        self.journal: Journal | None = None
        self.diagnostics: set[Diagnostic] = set()
        self._written: dict[str, Written] = {}
        self._steps: list[Step] = []
        self._shown: dict[str, Step | None] = {}
        self._readers: dict[str, list[str]] = {}
        self._dropped: dict[str, list[Field]] = {}
        self._generated: dict[str, dict[str, tuple[Value, Step]]] = {}
        self._intake: dict[str, set[tuple[str, str]]] = {}
        self._variants: dict[str, tuple[Variant, ...]] = {}
        self._functions: dict[str, dict[str, Summary]] = {}
        self._spellings: dict[tuple[str, str], str] = {}
        self._automatic: dict[str, frozenset[str]] = {}

    def scratch(self) -> "GraphBuilder":
        """A builder for a dry run: it shares the catalog and the functions, but none of the lineage."""
        other = GraphBuilder(self.catalog)
        other._functions = self._functions
        return other

    @property
    def may_know_functions(self) -> bool:
        """False where it is not worth asking for `overloads`. A journal must hear of absent functions too."""
        return bool(self._functions) or self.journal is not None

    @looks_up
    def overloads(self, name: str) -> Mapping[str, Summary]:
        """The SQL routines whose names end in `name`, by their keys."""
        return self._functions.get(name, {})

    @changes
    def define_function(self, name: str, key: str, routine: Summary) -> None:
        self._functions[name] = {**self._functions.get(name, {}), key: routine}

    def reach_of_routines(self, names: Iterable[str]) -> list[object]:
        """What callers can get from the routines of these names. Dry runs go on for as long as it grows."""
        return [routine.reach() for name in names for routine in self._functions.get(name, {}).values()]

    @looks_up
    def spelling(self, dataset: str, key: str, written: str) -> str:
        """How a column of a table with no schema was first spelt, which may be now, as `written`."""
        return self._spellings.setdefault((dataset, key), written)

    def automatic_columns(self, entry: CatalogEntry) -> frozenset[str]:
        """The identity and computed columns, which an INSERT with no column list may skip."""
        return self._automatic.get(entry.name, frozenset())

    @changes
    def note_automatic(self, entry: CatalogEntry, names: frozenset[str]) -> None:
        self._automatic[entry.name] = names

    def is_written(self, entry: CatalogEntry) -> bool:
        return entry.name in self._written

    @changes
    def report(self, diagnostic: Diagnostic) -> None:
        self.diagnostics.add(diagnostic)

    @changes
    def show(self, entry: CatalogEntry, defined_by: Step | None = None) -> None:
        """Put a dataset in the graph although no step reads or writes it, as for `CREATE TABLE t (a INT)`."""
        self._shown[entry.name] = self._shown.get(entry.name) or defined_by

    @changes
    def create(self, entry: CatalogEntry, relation: Relation, step: Step) -> None:
        """Record a step whose result is the whole dataset, and so gives it its columns."""
        self.catalog.set_fields(
            entry, [Field(name, value.type, value.type_guessed) for name, value in relation.columns]
        )
        self.write(entry, relation, step)

    @changes
    def write(self, entry: CatalogEntry, relation: Relation, step: Step) -> None:
        """Record a step that fills the named columns, each named once. Writes to a dataset add up."""
        rows = relation.rows
        for _, value in relation.columns:
            if value.rows is not NO_ROWS:
                rows = rows.including(value.rows)
        of_columns = {edge.dataset for _, value in relation.columns for edge in value.inputs}
        of_rows = {edge.dataset for edge in rows.inputs}
        reads = rows.datasets | of_columns | of_rows
        rows = Rows(rows.inputs, reads, rows.doubts, rows.logic)
        self._steps.append(step.touching(tuple(sorted(reads)), (entry.name,)))
        for name in reads:
            self._readers.setdefault(name, []).append(entry.name)
        columns = {name: (value, step) for name, value in relation.columns}
        written = Written(step, rows, columns, [len(self._steps) - 1])
        earlier = self._written.get(entry.name)
        self._written[entry.name] = _joined(earlier, written) if earlier else written

    @changes
    def note_intake(self, written: CatalogEntry, sources: Mapping[str, str]) -> None:
        """Record a hash of the way in which a step that writes `written` took in each of `sources`.

        The keys are entries' names. An empty mapping says that no source has options. Calls add up.
        """
        self._intake.setdefault(written.name, set()).update(sources.items())

    @changes
    def note_variants(self, written: CatalogEntry, variants: tuple[Variant, ...]) -> None:
        """Record all the other ways in which the code of `written` runs."""
        self._variants[written.name] = variants

    @changes
    def place_column(self, written: CatalogEntry, name: str, file: str) -> None:
        """Record that a column is computed in another file than that of its step."""
        columns = self._written[written.name].columns
        if name in columns:
            value, step = columns[name]
            columns[name] = value, replace(step, file=file)

    @changes
    def generate(self, entry: CatalogEntry, name: str, value: Value, step: Step) -> None:
        """Record a column that its table computes. That alone does not stop the table from being a source."""
        self._generated.setdefault(entry.name, {})[name] = value, step

    @changes
    def forget_generated(self, entry: CatalogEntry) -> None:
        """Note that a table is defined anew."""
        self._generated.pop(entry.name, None)

    @changes
    def rename(self, old: CatalogEntry, new: CatalogEntry) -> None:
        """Give `new` the columns and the lineage of `old`. What `new` had been given before is kept."""
        self.catalog.set_fields(new, old.fields)
        self.catalog.set_kind(new, old.kind)
        self.catalog.set_fields(old, None)
        if old.name in self._shown:
            self.show(new, self._shown.pop(old.name))
        self._generated[new.name] = self._generated.pop(old.name, {})
        self._automatic[new.name] = self._automatic.pop(old.name, frozenset())
        self._move({old.name: new.name})

    @changes
    def swap(self, first: CatalogEntry, second: CatalogEntry) -> None:
        """Exchange the columns and the lineage of two tables."""
        for_first, for_second = second.fields, first.fields
        if for_first is None or for_second is None:
            for_first = for_second = first.fields or second.fields
        self.catalog.set_fields(first, for_first)
        self.catalog.set_fields(second, for_second)
        generated = self._generated
        generated[first.name], generated[second.name] = (generated.get(e.name, {}) for e in (second, first))
        self._move({first.name: second.name, second.name: first.name})

    @changes
    def rename_column(self, entry: CatalogEntry, old: str, new: str) -> None:
        """Rename a column, in the steps that have read it too."""
        if entry.fields:
            fields = [f._replace(name=new, key=None) if f.name == old else f for f in entry.fields]
            self.catalog.set_fields(entry, fields)
        if written := self._written.get(entry.name):
            written.columns = {new if name == old else name: kept for name, kept in written.columns.items()}
        self._generated[entry.name] = {
            new if name == old else name: (_with_column_renamed(value, old, new), step)
            for name, (value, step) in self._generated.get(entry.name, {}).items()
        }

        def renamed(dataset: str, column: str) -> tuple[str, str]:
            return (dataset, new) if (dataset, column) == (entry.name, old) else (dataset, column)

        self._redirect(self._readers.get(entry.name, ()), renamed)

    @changes
    def drop_column(self, entry: CatalogEntry, name: str) -> None:
        """Hide a column from later steps. It stays in the graph only if an earlier step has read it."""
        dropped = [known for known in entry.fields or () if known.name == name]
        self.catalog.set_fields(
            entry, entry.fields and [known for known in entry.fields if known.name != name]
        )
        readers = [
            self._written[reader] for reader in self._readers.get(entry.name, ()) if reader in self._written
        ]
        read = {(edge.dataset, edge.column) for written in readers for edge in _edges(written)}
        if (entry.name, name) in read:
            self._dropped.setdefault(entry.name, []).extend(dropped)
        elif written := self._written.get(entry.name):
            written.columns.pop(name, None)

    def _move(self, names: dict[str, str]) -> None:
        """Lineage moves with a table, and its readers follow it.

        A table that no step wrote has none to move.
        """
        names = {old: new for old, new in names.items() if old in self._written and old != new}
        self._move_intake(names)
        readers = {old: self._readers.pop(old, []) for old in names}
        self._redirect(
            [reader for group in readers.values() for reader in group],
            lambda dataset, column: (names.get(dataset, dataset), column),
        )
        for old, written in [(old, self._written.pop(old)) for old in names]:
            new = names[old]
            self._readers.setdefault(new, []).extend(readers[old])
            for name in written.rows.datasets:
                self._readers.setdefault(name, []).append(new)
            for index in written.steps:
                self._steps[index] = replace(self._steps[index], writes=(new,))
            self._written[new] = _joined(self._written[new], written) if new in self._written else written

    def _move_intake(self, names: dict[str, str]) -> None:
        noted, self._intake = self._intake, {}
        for name, ways in noted.items():
            moved = ((names.get(source, source), way) for source, way in ways)
            self._intake.setdefault(names.get(name, name), set()).update(moved)

    def _redirect(self, readers: Iterable[str], to: Callable[[str, str], tuple[str, str]]) -> None:
        """Make `readers` read `to(dataset, column)` wherever they read that column."""

        def moved(edges: frozenset[_Edge]) -> frozenset[_Edge]:
            found = set()
            for edge in edges:
                dataset, column = to(edge.dataset, edge.column)
                found.add(edge._replace(dataset=dataset, column=column))
            return frozenset(found)

        for reader in self._written.keys() & set(readers):
            written = self._written[reader]
            datasets = frozenset(to(name, "")[0] for name in written.rows.datasets)
            written.rows = written.rows._replace(inputs=moved(written.rows.inputs), datasets=datasets)
            for name, (value, step) in written.columns.items():
                written.columns[name] = value._replace(inputs=moved(value.inputs)), step
            for index in written.steps:
                reads = sorted({to(name, "")[0] for name in self._steps[index].reads})
                self._steps[index] = replace(self._steps[index], reads=tuple(reads))

    def finish(self) -> LineageGraph:
        """The graph so far. More steps may follow."""
        records = Records(
            self.catalog,
            self._written,
            self._shown,
            self._dropped,
            self._generated,
            self._intake,
            self._variants,
        )
        return LineageGraph(
            records.datasets(),
            steps=self._steps,
            diagnostics=self._all_diagnostics(),
            project=self.catalog.project,
        )

    def _all_diagnostics(self) -> set[Diagnostic]:
        diagnostics = set(self.diagnostics)
        for name, written in self._written.items():
            doubts = written.rows.doubts.union(*[value.doubts for value, _ in written.columns.values()])
            diagnostics.update(_placed(doubt, name, written.step) for doubt in doubts)
        for name, columns in self._generated.items():
            for value, step in columns.values():
                diagnostics.update(_placed(doubt, name, step) for doubt in value.doubts)
        return diagnostics


def _edges(written: Written) -> list[Input | RowInput]:
    return [*written.rows.inputs, *(edge for value, _ in written.columns.values() for edge in value.inputs)]


def _with_column_renamed(value: Value, old: str, new: str) -> Value:
    inputs = [edge._replace(column=new) if edge.column == old else edge for edge in value.inputs]
    return value._replace(inputs=frozenset(inputs))


def _joined(first: Written, second: Written) -> Written:
    """What two runs of steps have put into one dataset."""
    logic = logic_of("then", [first.rows.logic, second.rows.logic])
    first.rows = first.rows.including(second.rows)._replace(logic=logic)
    first.steps += second.steps
    for name, (later, later_step) in second.columns.items():
        earlier = first.columns.get(name)
        if earlier is None:
            first.columns[name] = later, later_step
        else:
            value, step = earlier
            first.columns[name] = one_of("then", [value, later]), step
    return first


def _placed(doubt: Doubt, dataset: str, step: Step) -> Diagnostic:
    found = doubt.diagnostic
    return replace(found, file=found.file or step.file, line=found.line or step.line, dataset=dataset)
