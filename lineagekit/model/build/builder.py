"""Collects what the readers find, step by step, and makes the graph of it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from lineagekit.model.build.catalog import Catalog, CatalogEntry, Field
from lineagekit.model.build.history import Ending, History, is_former
from lineagekit.model.build.journal import Journal, changes, looks_up
from lineagekit.model.build.links import Link, LinkKind
from lineagekit.model.build.needs.facts import Fact
from lineagekit.model.build.needs.judge import Judge, Noted
from lineagekit.model.build.present import Present
from lineagekit.model.build.records import Records
from lineagekit.model.build.relation import Relation
from lineagekit.model.build.routine_lives import RoutineLives
from lineagekit.model.build.routines import Summary, Trigger
from lineagekit.model.build.scopes import Scope
from lineagekit.model.build.values import Value
from lineagekit.model.build.writes import Effect, Write
from lineagekit.model.datasets import Step, Variant
from lineagekit.model.diagnostics import Diagnostic, Doubt
from lineagekit.model.graph import LineageGraph
from lineagekit.model.needs import Need


class GraphBuilder:
    """Readers look names up in `catalog`, and hand each step's result to `create` or `write`."""

    def __init__(self, catalog: Catalog | None = None) -> None:
        self.catalog = catalog or Catalog()
        self.journal: Journal | None = None
        self.rank = 0
        """Writes add up in the order of their ranks, which need not be that in which they are read."""
        self.diagnostics: set[Diagnostic] = set()
        self._history = History(self.catalog)
        self._routines = RoutineLives(self._history.writes)
        self._intake: dict[str, set[tuple[str, str]]] = {}
        self._variants: dict[str, tuple[Variant, ...]] = {}
        self._functions: dict[str, dict[str, Summary]] = {}
        self._spellings: dict[tuple[str, str], str] = {}
        self._needs: list[Noted] = []
        self._facts: list[tuple[int, Fact]] = []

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
        """The SQL routines whose names end in `name`, by their keys and with the latest last."""
        return self._functions.get(name, {})

    @looks_up
    def seek_routine(self, longer_name: str) -> None:
        """Tell the journal which routine a call means. A file may have a namesake of it."""

    @changes
    def define_function(self, name: str, key: str, routine: Summary) -> None:
        others = {known: each for known, each in self._functions.get(name, {}).items() if known != key}
        self._functions[name] = {**others, key: routine}

    @changes
    def begin_routine(self, root: str, origin: str, trigger: Trigger | None) -> None:
        """Record that the script `origin` defines a routine or a trigger, whose scopes start with `root`."""
        self._routines.begin(root, origin, next(self._history.turns), trigger)

    @changes
    def end_routine(self, root: str, origin: str | None) -> None:
        self._routines.end(root, origin)

    @changes
    def note_call(self, root: str) -> None:
        self._routines.note_call(root)

    @looks_up
    def triggers(self, word: str) -> tuple[Trigger, ...]:
        """Those that have this name, or whose function or dataset has."""
        return self._routines.triggers(word)

    def reach_of_routines(self, names: Iterable[str]) -> list[object]:
        """What callers can get from the routines of these names. Dry runs go on for as long as it grows."""
        return [routine.reach() for name in names for routine in self._functions.get(name, {}).values()]

    @looks_up
    def spelling(self, dataset: str, key: str, written: str) -> str:
        """How a column of a table with no schema was first spelt, which may be now, as `written`."""
        return self._spellings.setdefault((dataset, key), written)

    def automatic_columns(self, entry: CatalogEntry) -> frozenset[str]:
        """The identity and computed columns, which an INSERT with no column list may skip."""
        defined = self._history.definitions.get(entry.name)
        return defined.automatic if defined else frozenset()

    @changes
    def note_automatic(self, entry: CatalogEntry, names: frozenset[str]) -> None:
        self._history.definition(entry.name).automatic = names

    def is_written(self, entry: CatalogEntry) -> bool:
        return entry.name in self._history.writes

    def views_bound_to(self, entry: CatalogEntry, column: str, origin: str | None) -> list[str]:
        """Those that the script `origin` has made and not dropped. No other script bears on the answer."""
        views = (write for write in self._history.writes.reading(entry.name) if write.is_bound)
        own = (write for write in views if write.scope[:1] == (origin,) and not is_former(write.target))
        return [write.target for write in own if write.reads_column(entry.name, column)]

    @changes
    def report(self, diagnostic: Diagnostic) -> None:
        self.diagnostics.add(diagnostic)

    @changes
    def note_needs(self, needs: tuple[Noted, ...]) -> None:
        self._needs += [noted for noted in needs if not self._routines.keep(noted)]

    @changes
    def note_fact(self, fact: Fact) -> None:
        self._facts.append((next(self._history.turns), fact))

    @changes
    def show(self, entry: CatalogEntry, defined_by: Step | None = None, scope: Scope = ()) -> None:
        """Put a dataset in the graph although no step reads or writes it, as for `CREATE TABLE t (a INT)`."""
        defined = self._history.definition(entry.name)
        defined.is_shown = True
        if defined.step is None:
            defined.step, defined.scope, defined.turn = defined_by, scope, next(self._history.turns)

    @changes
    def describe(self, entry: CatalogEntry, column: str, text: str) -> None:
        """Record the comment on a column or, where `column` is empty, on the dataset."""
        self._history.definition(entry.name).descriptions[column] = text

    @changes
    def link(self, whole: CatalogEntry, part: CatalogEntry, kind: LinkKind) -> None:
        """Record that `whole` shows the rows of `part`."""
        self._history.links.add(Link(whole.name, part.name, kind))

    @changes
    def unlink(self, whole: CatalogEntry, part: CatalogEntry, ending: Ending) -> None:
        """Record that `part` is a table of its own from now on. It keeps the rows that it got."""
        self._history.unlink(whole.name, part.name, ending)

    @changes
    def create(self, entry: CatalogEntry, relation: Relation, step: Step) -> None:
        """Record a step whose result is the whole dataset, and so gives it its columns."""
        self.catalog.set_fields(
            entry, [Field(name, value.type, value.type_guessed) for name, value in relation.columns]
        )
        self.note_fact(Fact("created", entry.name))
        self.write(entry, relation, step)

    @changes
    def write(
        self, entry: CatalogEntry, relation: Relation, step: Step, scope: Scope = (), effect: Effect = "adds"
    ) -> None:
        """Record a step that fills the named columns, each named once. Writes to a dataset add up."""
        turn = next(self._history.turns)
        self._add(Write(entry.name, step, dict(relation.columns), relation.rows, turn, scope, effect))

    @changes
    def pass_into(self, table: str, relation: Relation, step: Step, scope: Scope, caller: Scope) -> None:
        """Record what a call passes into a table that its routine writes, whose life may have ended."""
        columns, entry = dict(relation.columns), self.catalog.get(table)
        if entry and entry.lists_its_columns:
            # A column may have been dropped since the routine was defined.
            listed = {field.name for field in entry.fields or ()}
            columns = {name: value for name, value in columns.items() if name in listed}
        self._add(Write(table, step, columns, relation.rows, next(self._history.turns), scope, caller=caller))

    def _add(self, write: Write) -> None:
        write.rank = self.rank
        self._history.add(write)
        self._routines.note_write(write)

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
        for write in self._history.writes.into(written.name):
            write.files = {**(write.files or {}), name: file}

    @changes
    def generate(self, entry: CatalogEntry, name: str, value: Value, step: Step) -> None:
        """Record a column that its table computes. That alone does not stop the table from being a source."""
        self._history.definition(entry.name).generated[name] = value, step

    @changes
    def forget_generated(self, entry: CatalogEntry) -> None:
        """Note that a table is defined anew."""
        if defined := self._history.definitions.get(entry.name):
            defined.generated = {}

    @changes
    def end_life(self, entry: CatalogEntry, ending: Ending) -> None:
        """Record that a table is dropped or replaced."""
        self._routines.end_triggers_on(entry.name, ending.scope[0])
        self._history.end_life(entry.name, ending)

    @changes
    def rename(self, old: CatalogEntry, new: CatalogEntry, scope: Scope = ()) -> None:
        """Give `new` the columns and the lineage of `old`. What `new` had been given before is kept."""
        if old is not new:
            self._move_intake({old: new})
            self._routines.rename(old, new)
            self._history.rename(old, new, scope)

    @changes
    def swap(self, first: CatalogEntry, second: CatalogEntry, scope: Scope) -> None:
        """Exchange the columns and the lineage of two tables."""
        self._move_intake({first: second, second: first})
        self._history.swap(first, second, scope)

    @changes
    def renew_mirrors(self, entry: CatalogEntry) -> None:
        """Give the synonyms of a table that was made anew its present columns."""
        self._history.renew_mirrors(entry)

    @changes
    def put_column(self, entry: CatalogEntry, field: Field, after: str | None) -> None:
        """Add a column, or give one a new type. It goes `after` that one if any is named; "" is the start."""
        self._history.put_column(entry, field, after)

    @changes
    def rename_column(self, entry: CatalogEntry, old: str, new: str, scope: Scope) -> None:
        """Rename a column, in the steps that have read it too."""
        with self._routines.following_columns_of(entry.name):
            self._history.rename_column(entry, old, new, scope)

    @changes
    def drop_column(self, entry: CatalogEntry, name: str, ending: Ending) -> None:
        with self._routines.following_columns_of(entry.name):
            self._history.drop_column(entry, name, ending)

    def _move_intake(self, entries: Mapping[CatalogEntry, CatalogEntry]) -> None:
        names = {old.name: new.name for old, new in entries.items() if self.is_written(old)}
        noted, self._intake = self._intake, {}
        for name, ways in noted.items():
            moved = ((names.get(source, source), way) for source, way in ways)
            self._intake.setdefault(names.get(name, name), set()).update(moved)

    def finish(self) -> LineageGraph:
        """The graph so far. More steps may follow."""
        present = Present(self._history)
        for entry in present.ended():
            self.catalog.remember(entry)
        return LineageGraph(
            Records(self.catalog, present, self._intake, self._variants).datasets(),
            steps=present.steps(),
            diagnostics=set(self._all_diagnostics(present)),
            project=self.catalog.project,
            needs=self._judged_needs(present),
        )

    def _judged_needs(self, present: Present) -> list[Need]:
        routines = [each for overloads in self._functions.values() for each in overloads.values()]
        judge = Judge(self.catalog, present, self._facts, routines)
        return judge.needs([*self._needs, *self._routines.needs()])

    def _all_diagnostics(self, present: Present) -> Iterator[Diagnostic]:
        gone = {former.entry.name for former in self._history.formers.values()} - present.entries.keys()
        for found in self.diagnostics:
            yield replace(found, dataset=None) if found.dataset in gone else found
        for name, writes in present.writes.items():
            yield from (_placed(doubt, name, write.step) for write in writes for doubt in write.doubts())
        for name, defined in present.definitions.items():
            for value, step in defined.generated.values():
                yield from (_placed(doubt, name, step) for doubt in value.doubts)
        for write in present.unused:
            # The database refuses a wrong statement even if nothing comes of it.
            mistakes = (doubt for doubt in write.doubts() if doubt.diagnostic.severity == "error")
            yield from (_placed(doubt, None, write.step) for doubt in mistakes if not write.is_copy)


def _placed(doubt: Doubt, dataset: str | None, step: Step) -> Diagnostic:
    found = doubt.diagnostic
    return replace(found, file=found.file or step.file, line=found.line or step.line, dataset=dataset)
