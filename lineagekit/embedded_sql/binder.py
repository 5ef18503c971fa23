"""Binding the names in one statement to a connection's tables and a caller's variables."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from lineagekit.embedded_sql.columns import under_names
from lineagekit.embedded_sql.connections import Connection, Key, Query, Scanned, Table, Variables
from lineagekit.embedded_sql.diagnostics import not_followed, unseen_table
from lineagekit.embedded_sql.session import Change, EmbeddedSession
from lineagekit.embedded_sql.statements import DUCKDB, Statement, table_names
from lineagekit.frames.tracing.tracer import RULE_FAILURES, Tracer
from lineagekit.model.build.catalog import CatalogEntry
from lineagekit.model.build.relation import Relation, source_relation, union_by_name
from lineagekit.model.build.values import Value
from lineagekit.model.diagnostics import Doubt
from lineagekit.model.inputs import STAR
from lineagekit.model.names import Part, TableName
from lineagekit.sql.parse.parser import SqlglotSilence
from lineagekit.sql.parse.splitter import structure_of
from lineagekit.sql.script.interpreter import Runner
from lineagekit.sql.state.script import SqlScript


@dataclass
class Request:
    """A statement, and all that Python gave DuckDB with it."""

    tracer: Tracer
    connection: Connection
    statement: Statement
    line: int
    parameter: Value
    inputs: Mapping[str, Scanned] = field(default_factory=dict)
    """By their names in lower case. They hide any table of the same name."""


class BoundStatement:
    """What a statement gives and what it changes. None of that is applied."""

    def __init__(self, request: Request, variables: Variables) -> None:
        self.request, self._variables = request, variables
        self.scanned: dict[str, Scanned] = dict(request.inputs)
        self.tables: dict[tuple[Connection, Key], Table | None] = {}
        """Those that it has read, however indirectly."""
        self._found: dict[TableName, tuple[Key | None, CatalogEntry | Relation]] = {}
        tracer, connection = request.tracer, request.connection
        self._statements = [*_macros_in(request.statement, connection, set()), request.statement]
        text = ";\n".join(statement.text() for statement in self._statements)
        tracer.secrets.note([text])
        secrets = tuple(tracer.secrets.found)
        script = SqlScript(
            text, DUCKDB.name, tracer.script.file, "result", first_line=request.line, secrets=secrets
        )
        self.session = EmbeddedSession(
            script, tracer, connection, self._statements, self._resolve, request.parameter
        )
        try:
            with SqlglotSilence():
                Runner(self.session).run_script(structure_of(text, DUCKDB, request.line))
        except RULE_FAILURES:
            self.give_up()

    def give_up(self) -> None:
        """Take it that the statement may have put anything into each table that it names as a target."""
        session, statement = self.session, self.request.statement
        session.is_understood = False
        references = statement.references
        entries = [session.define(name, temporary=True) for name in table_names(references.temporaries)]
        entries += [session.define(name) for name in table_names(references.creates)]
        entries += [session.table(name)[0] for name in table_names(references.writes)]
        entries += [session.file(path) for path in statement.paths("write")]
        session.changes = [Change(entry, Relation([]), is_whole=False) for entry in dict.fromkeys(entries)]

    @property
    def is_followed(self) -> bool:
        """Whether the reader has understood it all. What was in doubt before is no fault of the statement."""
        session = self.session
        given = [table for _, table in self._found.values() if isinstance(table, Relation)]
        given.append(Relation([("", self.request.parameter)]))
        made = [*(session.results or ()), *(change.relation for change in session.changes)]
        own = _doubts_in(made) - _doubts_in(given)
        return session.is_understood and all(doubt.confidence != "unknown" for doubt in own)

    def result(self, names: list[str] | None) -> Relation:
        """Under the `names` that DuckDB gave its columns, if they are known. For a view, what it selects."""
        made = self.session.results
        if not made and self.makes_a_view:
            made = [change.relation for change in self.session.changes]
        if not made or not self.is_followed:
            return self.unknown(names or [STAR])
        if not names:
            return made[-1]
        return under_names(made[-1], names) or self.unknown(names)

    @property
    def makes_a_view(self) -> bool:
        span = self.request.statement.span
        return span.word(0) == "CREATE" and span.find(["VIEW"]) < span.find(["AS"])

    def unknown(self, names: list[str]) -> Relation:
        return not_followed(self.request.tracer, names, self._all_it_may_read, "SQL")

    @cached_property
    def _all_it_may_read(self) -> list[Relation]:
        found = [table for _, table in self._found.values()]
        for name in self._names_it_may_read():
            with suppress(*RULE_FAILURES):
                _, table = self._resolve(name)
                found.append(table)
        for statement in self._statements:
            for path in statement.paths("read"):
                entry = self.session.file(path)
                found.append(self.session.contents(entry) or entry)
        found.append(Relation([("", self.request.parameter)]))
        return [source_relation(table) if isinstance(table, CatalogEntry) else table for table in found]

    def _names_it_may_read(self) -> list[TableName]:
        """The tables and the variables that have any of its words for a name."""
        words = [word for statement in self._statements for word in statement.words]
        lower_words = {word.lower() for word in words}
        is_export = self.request.statement.head == "EXPORT"
        names: list[TableName] = []
        for key in self.request.connection.tables():
            is_named = is_export or key[-1] in lower_words
            # Those that the session has met are found already, or else are only written.
            if is_named and key not in self.session.keys.values():
                names.append(tuple(map(Part, key)))
        for word in words:
            if word.lower() in self.scanned or self._variables(word):
                names.append((Part(word),))
        return names

    def _resolve(self, name: TableName) -> tuple[Key | None, CatalogEntry | Relation]:
        if name not in self._found:
            key, table = self._look_up(name)
            if isinstance(table, Query):
                query, table = table, table.relation(self._variables)
                self.tables |= query.tables
            self._found[name] = key, table
        return self._found[name]

    def _look_up(self, name: TableName) -> tuple[Key | None, Table]:
        tracer, connection, last = self.request.tracer, self.request.connection, name[-1].text
        if len(name) == 1 and last.lower() in self.request.inputs:
            return None, self.request.inputs[last.lower()]
        key = connection.find(name)
        if key is None and (scanned := self._variables(last)):
            return None, self.scanned.setdefault(last.lower(), scanned)
        key = key or discover(tracer, connection, name)
        if key is None or (table := connection.get(key)) is None:
            key = connection.key_to_create(name)
            return key, unseen_table(tracer, [STAR])
        self.tables[connection, key] = table
        return key, table


class BoundQuery(Query):
    """It binds its statement again when a table that it reads has changed."""

    def __init__(
        self, bound: BoundStatement, first: Relation, *, names: list[str] | None, has_data: bool
    ) -> None:
        self._is_view = bound.makes_a_view
        # A relation keeps the frames that it found. A view looks for the variables each time.
        self._request = bound.request if self._is_view else replace(bound.request, inputs=bound.scanned)
        self._looks_again = self._is_view and bool(bound.scanned.keys() - bound.request.inputs.keys())
        self._relation, self._names, self._has_data = first, names, has_data
        self.tables = bound.tables

    def relation(self, variables: Variables) -> Relation:
        is_stale = any(connection.get(key) is not table for (connection, key), table in self.tables.items())
        if is_stale or self._looks_again or self._reads_views():
            bound = BoundStatement(self._request, variables)
            again = bound.result(self._names)
            # Only the first binding was made where the data that is in its text could be seen.
            self._relation = union_by_name([self._relation, again]) if self._has_data else again
            self.tables = bound.tables
        return self._relation

    def _reads_views(self) -> bool:
        return any(isinstance(table, BoundQuery) and table._looks_again for table in self.tables.values())


def discover(tracer: Tracer, connection: Connection, name: TableName) -> Key | None:
    """Ask DuckDB for a table that the trace has not seen made."""
    for key in connection.keys(name):
        if not (fields := connection.columns_of_table(key)):
            continue
        if connection.is_dataset(key):
            entry = tracer.builder.catalog.table(connection.search_path.candidates(name)[0])
            known = {field.name: field for field in entry.fields or ()}
            tracer.builder.catalog.set_fields(entry, [known.get(field.name, field) for field in fields])
            connection.put(key, entry)
        else:
            connection.put(key, unseen_table(tracer, [field.name for field in fields]))
        return key
    return None


def _macros_in(statement: Statement, connection: Connection, seen: set[str]) -> list[Statement]:
    """A macro reads its tables when it is called, so its definition is read again with each statement."""
    macros = connection.instance.macros
    if not macros:
        return []
    found = []
    for name in map(str.lower, statement.words):
        if name in macros and name not in seen:
            seen.add(name)
            found += _macros_in(macros[name], connection, seen)
            found.append(macros[name])
    return found


def _doubts_in(relations: list[Relation]) -> set[Doubt]:
    doubts: set[Doubt] = set()
    for relation in relations:
        doubts |= relation.rows.doubts
        for _, value in relation.columns:
            doubts |= value.doubts | value.rows.doubts
    return doubts
