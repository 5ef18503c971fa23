"""Reading one statement among a connection's tables and a caller's variables."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeAlias, TypeGuard

from lineagekit.embedded_sql.columns import under_names
from lineagekit.embedded_sql.connections import Connection, Key, Table
from lineagekit.embedded_sql.session import Change, EmbeddedSession
from lineagekit.embedded_sql.statements import DUCKDB, Statement
from lineagekit.embedded_sql.unknowns import not_followed, unseen_table
from lineagekit.frames.tracing.tracer import RULE_FAILURES, Tracer
from lineagekit.model.build.catalog import CatalogEntry
from lineagekit.model.build.relation import Relation, source_relation, union_by_name
from lineagekit.model.build.values import NO_DOUBTS, Value
from lineagekit.model.diagnostics import Doubt
from lineagekit.model.inputs import STAR
from lineagekit.model.names import Part, TableName
from lineagekit.sql.parse.parser import SqlglotSilence
from lineagekit.sql.parse.splitter import structure_of
from lineagekit.sql.script.interpreter import Runner
from lineagekit.sql.state.script import SqlScript

Scanned: TypeAlias = "Relation | Query"
Variables: TypeAlias = "Callable[[str], Scanned | None]"
"""Gives the frame or the relation that a variable of the caller holds."""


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


class Reading:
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
        session, mentions = self.session, self.request.statement.mentions
        session.is_understood = False
        entries = [session.define(name, temporary=True) for name in mentions.temporaries if _is_table(name)]
        entries += [session.define(name) for name in mentions.creates if _is_table(name)]
        entries += [session.table(name)[0] for name in mentions.writes if _is_table(name)]
        written = [one for one in self.request.statement.locations if one.access == "write"]
        entries += [session.file(path) for location in written for path in location.paths]
        session.changes = [Change(entry, Relation([]), False) for entry in dict.fromkeys(entries)]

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
        session = self.session
        made = session.results or [change.relation for change in session.changes if self.makes_a_view]
        if made and self.is_followed and (named := under_names(made[-1], names) if names else made[-1]):
            return named
        return self.unknown(names or [STAR])

    @property
    def makes_a_view(self) -> bool:
        phrase = self.request.statement.phrase
        return phrase.word(0) == "CREATE" and phrase.find(["VIEW"]) < phrase.find(["AS"])

    def unknown(self, names: list[str]) -> Relation:
        return not_followed(self.request.tracer, names, self._all_it_may_read, "SQL")

    @cached_property
    def _all_it_may_read(self) -> list[Relation]:
        connection, session = self.request.connection, self.session
        words = [word for statement in self._statements for word in statement.words]
        lower = {word.lower() for word in words}
        is_export = self.request.statement.head == "EXPORT"
        keys = [key for key in connection.tables() if is_export or key[2] in lower]
        # Those that the session has met are found already, or else are only written.
        names = [tuple(map(Part, key)) for key in keys if key not in session.keys.values()]
        names += [(Part(word),) for word in words if word.lower() in self.scanned or self._variables(word)]
        found = [table for _, table in self._found.values()]
        for name in names:
            with suppress(*RULE_FAILURES):
                found.append(self._resolve(name)[1])
        read = [one for statement in self._statements for one in statement.locations if one.access == "read"]
        files = [session.file(path) for location in read for path in location.paths]
        found += [session.contents(entry) or entry for entry in files]
        found.append(Relation([("", self.request.parameter)]))
        return [source_relation(table) if isinstance(table, CatalogEntry) else table for table in found]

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


class Query:
    """A relation or a view. It has the rows that its tables hold when it is used."""

    def __init__(self, reading: Reading, first: Relation, *, names: list[str] | None, has_data: bool) -> None:
        self._is_view = reading.makes_a_view
        # A relation keeps the frames that it found. A view looks for the variables each time.
        self._request = reading.request if self._is_view else replace(reading.request, inputs=reading.scanned)
        self._looks_again = self._is_view and bool(reading.scanned.keys() - reading.request.inputs.keys())
        self._relation, self._names, self._has_data = first, names, has_data
        self.tables = reading.tables

    def relation(self, variables: Variables) -> Relation:
        is_stale = any(connection.get(key) is not table for (connection, key), table in self.tables.items())
        if is_stale or self._looks_again or self._reads_views():
            reading = Reading(self._request, variables)
            again = reading.result(self._names)
            # Only the first reading was made where the data that is in its text could be seen.
            self._relation = union_by_name([self._relation, again]) if self._has_data else again
            self.tables = reading.tables
        return self._relation

    def _reads_views(self) -> bool:
        return any(isinstance(table, Query) and table._looks_again for table in self.tables.values())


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
    found = []
    for name in map(str.lower, statement.words if connection.instance.macros else ()):
        if name in connection.instance.macros and name not in seen:
            seen.add(name)
            found += [*_macros_in(connection.instance.macros[name], connection, seen)]
            found.append(connection.instance.macros[name])
    return found


def _is_table(name: Any) -> TypeGuard[TableName]:
    return isinstance(name, tuple)


def _doubts_in(relations: list[Relation]) -> frozenset[Doubt]:
    values = [value for relation in relations for _, value in relation.columns]
    rows = [*(relation.rows for relation in relations), *(value.rows for value in values)]
    return NO_DOUBTS.union(*(value.doubts for value in values), *(part.doubts for part in rows))
