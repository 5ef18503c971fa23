"""The SQL reader's session for one statement, in which a name may be a frame or a table in memory."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from sqlglot import exp

from lineagekit.embedded_sql.connections import Connection, Key
from lineagekit.embedded_sql.files import file_contents
from lineagekit.embedded_sql.statements import DUCKDB, Statement, table_names
from lineagekit.frames.tracing.io.paths import entry_read
from lineagekit.frames.tracing.tracer import Tracer
from lineagekit.model.build.builder import GraphBuilder
from lineagekit.model.build.catalog import CatalogEntry
from lineagekit.model.build.relation import Relation
from lineagekit.model.build.scopes import Scope
from lineagekit.model.build.values import Rows, Value
from lineagekit.model.datasets import Step
from lineagekit.model.diagnostics import Doubt
from lineagekit.model.names import TableName, spell_name
from lineagekit.sql.names import path_of_table
from lineagekit.sql.state.functions import Functions
from lineagekit.sql.state.result import Columns, Result, stored_columns
from lineagekit.sql.state.script import SqlScript
from lineagekit.sql.state.session import Session, fields_of

Resolver = Callable[[TableName], tuple[Key | None, CatalogEntry | Relation]]
"""What a name stands for, and its key if it is a table or a view."""


class Change(NamedTuple):
    """What a statement puts into a table or a file."""

    entry: CatalogEntry
    relation: Relation
    is_whole: bool
    has_made_up_names: bool = False


class TablesInMemory(GraphBuilder):
    """Takes the graph's place while a statement defines or alters a table that is no dataset."""

    def __init__(self) -> None:
        super().__init__()
        self.declared: list[CatalogEntry] = []
        self.renamed: list[tuple[CatalogEntry, CatalogEntry]] = []
        self.earlier_names: dict[str, str] = {}
        self.has_generated_columns = False

    def show(self, entry: CatalogEntry, defined_by: Step | None = None, scope: Scope = ()) -> None:
        self.declared.append(entry)

    def rename(self, old: CatalogEntry, new: CatalogEntry, scope: Scope = ()) -> None:
        self.renamed.append((old, new))

    def rename_column(self, entry: CatalogEntry, old: str, new: str, scope: Scope) -> None:
        self.earlier_names[new] = old
        super().rename_column(entry, old, new, scope)

    def generate(self, entry: CatalogEntry, name: str, value: Value, step: Step) -> None:
        self.has_generated_columns = True


class EmbeddedSession(Session):
    """It stores no rows, and reports nothing: its `changes` are applied once the statement is understood."""

    def __init__(
        self,
        script: SqlScript,
        tracer: Tracer,
        connection: Connection,
        statements: list[Statement],
        resolve: Resolver,
        parameter: Value,
    ) -> None:
        super().__init__(script, tracer.builder)
        self._tracer, self._connection, self._statements = tracer, connection, statements
        self._resolve, self._parameter = resolve, parameter
        self.search_path, self.functions = connection.search_path, Functions(GraphBuilder())
        self.variables, self.texts = connection.variables, connection.texts
        self.only_line, self.results = script.first_line, []
        self.changes: list[Change] = []
        self.is_understood = True
        self.keys: dict[str, Key] = {}
        self.paths: dict[str, str] = {}
        self.held: dict[str, Relation] = {}
        """Like `keys` and `paths`, by the names of entries."""
        self.entries: dict[str, CatalogEntry] = {}
        """Those that stand for frames and for tables in memory. The catalog has none of them."""
        self.in_memory = TablesInMemory()
        references = statements[-1].references
        targets = table_names([*references.writes, *references.creates])
        keys = [connection.find(name) or connection.key_to_create(name) for name in targets[:1]]
        if references.temporaries or not all(map(connection.is_dataset, keys)):
            self.builder = self.in_memory

    def table(self, name: TableName, node: exp.Expression | None = None) -> tuple[CatalogEntry, Doubt | None]:
        if path := path_of_table(name, DUCKDB):
            return self.file(path), None
        key, table = self._resolve(name)
        if isinstance(table, Relation):
            entry = self._placeholder(key, name)
            self.held[entry.name] = table
            self.catalog.set_fields(entry, entry.fields or fields_of(list(table.columns)))
            return entry, None
        if key:
            self.keys[table.name] = key
        return table, None

    def define(self, name: TableName, *, temporary: bool = False) -> CatalogEntry:
        key = self._connection.key_to_create(name, is_temporary=temporary)
        if not self._connection.is_dataset(key):
            return self._placeholder(key, name)
        known = self._connection.get(key)
        entry = known if isinstance(known, CatalogEntry) else super().define(name)
        self.keys[entry.name] = key
        self._connection.put(key, entry)
        return entry

    def _placeholder(self, key: Key | None, name: TableName) -> CatalogEntry:
        label = f"`{'.'.join(key) if key else spell_name(name)}`"
        if key:
            self.keys[label] = key
        return self.entries.setdefault(label, CatalogEntry(label, "temporary"))

    def file(self, path: str) -> CatalogEntry:
        entry = entry_read(self._tracer, path)
        self.paths[entry.name] = path
        return entry

    def contents(self, entry: CatalogEntry) -> Relation | None:
        if path := self.paths.get(entry.name):
            listings = (statement.listing(path) for statement in self._statements)
            found = self._connection.columns_of_query(next(filter(None, listings), None))
            return file_contents(entry, found, self.catalog) if found else None
        return self.held.get(entry.name)

    def variable(self, name: str, *, is_marked: bool) -> Value:
        return (is_marked and self.variables.get(f"@{name}")) or self._parameter

    def mistake(self, doubt: Doubt) -> Doubt:
        """DuckDB has taken the statement, so the mistake is the reader's."""
        self.is_understood = False
        return doubt

    def report(self, doubt: Doubt, dataset: str | None = None) -> None:
        self.is_understood = False

    def step(self) -> Step:
        """A path is shown as its dataset is named, since as written it may be one of this machine."""
        text = self._statements[-1].text(lambda path: entry_read(self._tracer, path).name)
        return replace(super().step(), line=self.only_line, sql=self.secrets.hidden(text))

    def create(self, entry: CatalogEntry, result: Result) -> None:
        columns = stored_columns(result.columns)
        has_made_up_names = [name for name, _ in columns] != [name for name, _ in result.columns]
        self.changes.append(Change(entry, self._placed(columns, result.rows), True, has_made_up_names))

    def write(self, entry: CatalogEntry, columns: Columns, rows: Rows) -> None:
        self.changes.append(Change(entry, self._placed(columns, rows), False))

    def _placed(self, columns: Columns, rows: Rows) -> Relation:
        return Relation([(str(name), value._replace(line=self.only_line)) for name, value in columns], rows)
