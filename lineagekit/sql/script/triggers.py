"""Triggers. One that runs a function has that function read for its own table."""

from dataclasses import replace
from functools import partial

from sqlglot import TokenType

from lineagekit.model.build.catalog import CatalogEntry
from lineagekit.model.build.routines import Body, Call, Summary, Trigger
from lineagekit.model.build.scopes import routine_root
from lineagekit.model.build.values import NO_ROWS, Value
from lineagekit.model.diagnostics import Location
from lineagekit.model.inputs import STAR
from lineagekit.model.names import TableName, spell_name
from lineagekit.model.needs import Need
from lineagekit.model.wording import words
from lineagekit.sql import diagnostics
from lineagekit.sql.expressions.calls import note_need
from lineagekit.sql.expressions.effects import catch_up
from lineagekit.sql.parse.headers import created_at
from lineagekit.sql.parse.routines import Heading, heading_of
from lineagekit.sql.parse.splitter import Branch, Routine, ScriptNode, structure_of
from lineagekit.sql.parse.table_names import name_at
from lineagekit.sql.parse.tokens import CREATE, TokenSpan
from lineagekit.sql.parse.triggers import condition_in, trigger_of
from lineagekit.sql.query.members import row_of
from lineagekit.sql.query.sources import TableSource, missing_from
from lineagekit.sql.script.nodes import spans_in
from lineagekit.sql.script.routines import Routines
from lineagekit.sql.script.summaries import signature_of
from lineagekit.sql.script.trigger_branches import members_named_in, reachable_in
from lineagekit.sql.script.variables import Variables
from lineagekit.sql.state.context import Context
from lineagekit.sql.state.parameters import decides_anything, holds_data
from lineagekit.sql.state.result import Columns, Result, aligned, values_of
from lineagekit.sql.state.session import Session
from lineagekit.sql.statements.mentions.constraints import TableClauses
from lineagekit.sql.statements.targets import Target

_HARMLESS = ("suppress_redundant_updates_trigger", "moddatetime", "autoinc", "insert_username")
"""Postgres' own trigger functions that move no data."""
_TEXT_SEARCH = ("tsvector_update_trigger", "tsvector_update_trigger_column")
_FACTS = words(
    "tg_argv tg_level tg_name tg_nargs tg_op tg_relid tg_relname tg_table_name tg_table_schema tg_when"
)
"""The variables that tell a trigger function why it runs."""


class Triggers:
    def __init__(self, session: Session, variables: Variables, routines: Routines) -> None:
        self._session, self._variables, self._routines = session, variables, routines
        self._present: Trigger | None = None
        variables.on_member = self._set_column

    @property
    def table(self) -> TableName:
        """The table whose row the present statement may change through `NEW`."""
        return self._present.table if self._present and self._present.changes_row else ()

    def read(self, routine: Routine) -> None:
        """CREATE TRIGGER."""
        self._session.begin(routine.heading.span)
        if routine.heading.table:
            self._session.writer.change_catalog(partial(self._create, routine))
        else:
            self._routines.read(routine)

    def read_function(self, routine: Routine) -> None:
        """A function that RETURNS trigger."""
        self._session.begin(routine.heading.span)
        self._session.writer.change_catalog(partial(self._define, routine))

    def drop(self, span: TokenSpan) -> None:
        session = self._session
        for item in span.part(span.skip(2, "IF", "EXISTS")).split():
            name, end = name_at(item, 0, session.dialect)
            table, _ = name_at(item, end + 1, session.dialect) if item.word(end) == "ON" else ((), 0)
            for trigger in self._called(spell_name(name[-1:]).lower(), table):
                self._end(trigger.root, session.lives.root)

    def follow_new_columns(self, alter: TokenSpan) -> None:
        """After ALTER TABLE ... ADD, the table's triggers have a wider row."""
        session = self._session
        name, _ = name_at(alter, created_at(alter).name, session.dialect)
        dataset = session.table(name)[0].name if name else ""
        for trigger in self._known_by(dataset):
            function = self._body_of(trigger) if trigger.dataset == dataset and trigger.function else None
            tokens = CREATE, (TokenType.VAR, "TRIGGER"), (TokenType.VAR, trigger.name)
            if function and (
                heading := heading_of(alter.replacing(0, alter.size, *tokens), 0, session.dialect)
            ):
                self._end(trigger.root, None)
                self._run_function(trigger, function, heading)

    def drop_those_running(self, function: str) -> None:
        """DROP FUNCTION ... CASCADE."""
        for trigger in self._running(function):
            self._end(trigger.root, self._session.lives.root)

    def leave(self, span: TokenSpan) -> None:
        """The row that RETURN gives is the one that is written, and with NULL none is."""
        session, trigger = self._session, self._present
        if not trigger or not trigger.function or not trigger.changes_row:
            return
        if span.says(1, "NULL") and session.context.guard.inputs:
            Target(session, *session.table(trigger.table)).store(NO_ROWS.after("skip"))
        name = self._variables.meant_by(span.variable(1)[0])
        if span.size == 2 and name not in ("new", "old") and name in session.variables:
            self._set_row(trigger, session.variables[name])

    # --- Their lives ---

    def _known_by(self, word: str) -> tuple[Trigger, ...]:
        return self._session.builder.triggers(word) if self._session.lives.root else ()

    def _called(self, name: str, table: TableName) -> list[Trigger]:
        """An empty `table` stands for any."""
        named = [trigger for trigger in self._known_by(name) if trigger.name == name]
        if not named or not table:
            return named
        entry, _ = self._session.table(table)
        return [trigger for trigger in named if trigger.dataset == entry.name]

    def _running(self, function: str) -> list[Trigger]:
        schema, _, name = function.rpartition(".")
        paths = [(trigger, *trigger.function.rpartition(".")) for trigger in self._known_by(name)]
        return [
            each for each, own, _, last in paths if last == name and (own == schema or "" in (own, schema))
        ]

    def _end(self, root: str, origin: str | None) -> None:
        if self._session.lives.root:
            catch_up(self._session, root)
            self._session.builder.end_routine(root, origin)

    def _create(self, routine: Routine) -> None:
        session, heading = self._session, routine.heading
        entry, _ = session.table(heading.table)
        trigger = trigger_of(heading, entry, session.dialect)
        trigger = trigger._replace(condition=session.secrets.hidden(trigger.condition))
        # Both are asked first, as the journal can check only what a script finds before it makes a change.
        for earlier in {*self._known_by(trigger.dataset), *self._known_by(trigger.name)}:
            if (earlier.name, earlier.dataset) == (trigger.name, trigger.dataset):
                self._end(earlier.root, session.lives.root)
        session.need_table(entry)
        if trigger.function:
            call = Call(trigger.function, "function")
            note_need(call, session.functions.meant_by(call), session)
        if (start := heading.span.find(["OF"])) < heading.span.size and heading.span.word(
            start - 1
        ) == "UPDATE":
            columns = heading.span.part(start + 1, heading.span.find(["ON", "OR"], start))
            TableClauses(heading.table, session).keys(columns)
        session.end()
        session.begin(heading.span)
        if not trigger.function:
            self._fire(trigger, routine, condition_in(heading.clauses))
        elif body := self._body_of(trigger):
            self._run_function(trigger, body, heading)
        else:
            self._fire(trigger, routine, heading.span.part(0, 0))
            if trigger.function.rpartition(".")[2] not in _HARMLESS:
                session.report(diagnostics.procedure_call(trigger.function, session.place()))

    def _define(self, routine: Routine) -> None:
        session, heading = self._session, routine.heading
        function, quoted = signature_of(routine, (), session), heading.quoted_body
        triggers = self._running(function.name)
        if quoted is not None:
            body = Body(session.secrets.hidden(quoted.tokens[0].text), session.script.file, quoted.line)
            function = function._replace(body=body)
            session.functions.define(function, is_temporary=heading.is_temporary)
        for trigger in triggers:
            self._end(trigger.root, None)
            self._run_function(trigger, function, heading)
        if not triggers:
            self._routines.read(routine, self._bind_unknown_row)

    def _body_of(self, trigger: Trigger) -> Summary | None:
        session, name = self._session, trigger.function.rpartition(".")[2]
        defined = [
            each for each in session.functions.meant_by(Call(trigger.function, "function")) if each.body
        ]
        if defined or name not in _TEXT_SEARCH or len(trigger.arguments) < 3:
            return defined[-1] if defined else None
        # The arguments name the column to fill, a configuration or its column, and the columns of text.
        filled, configuration, *texts = (f'NEW."{column}"' for column in trigger.arguments)
        read = ", ".join([configuration, *texts] if name.endswith("_column") else texts)
        text = f"BEGIN {filled} := {name}({read}); END"
        return Summary("function", name, body=Body(text, session.script.file, session.statement.span.line))

    # --- Their bodies ---

    def _run_function(self, trigger: Trigger, function: Summary, heading: Heading) -> None:
        session, body = self._session, function.body
        if body is None:
            return
        # It was read with no table, in case that no trigger should come.
        self._end(routine_root(function.key), None)
        script, session.script = session.script, replace(session.script, file=body.file)
        entry, _ = session.table(trigger.table)
        whole = structure_of(body.text, session.dialect, body.line, depth=1)
        nodes = reachable_in(whole, trigger, entry, session.dialect)
        pieces = structure_of(trigger.condition, session.dialect, body.line)
        condition = pieces[0] if pieces and isinstance(pieces[0], TokenSpan) else heading.span.part(0, 0)
        as_trigger = heading._replace(name=function.name, kind="TRIGGER", parameters=[])
        # What decides whether the trigger is made does not decide what it does.
        outer, session.context = session.context, Context()
        self._fire(trigger, Routine(as_trigger, nodes), condition)
        session.context = Context(root=trigger.root)
        self._need_columns(entry, whole, heading.span)
        session.script, session.context = script, outer

    def _need_columns(self, table: CatalogEntry, body: list[ScriptNode], heading: TokenSpan) -> None:
        """A branch that names a missing column is taken to be for another table, unless this one had it."""
        session = self._session
        session.begin(heading)
        known = {field.name.lower() for field in table.fields or ()}
        for span in spans_in(body):
            for name in set(members_named_in(span, session.dialect)) - known:
                session.need(Need("column", table.name, name, line=span.line))
        session.end()

    def _fire(self, trigger: Trigger, routine: Routine, condition: TokenSpan) -> None:
        if condition.tokens:
            routine = routine._replace(body=[Branch([condition], routine.body)])
        outer, self._present = self._present, trigger
        self._routines.read(routine, partial(self._bind_rows, trigger, routine), trigger)
        self._present = outer

    def _bind_rows(self, trigger: Trigger, routine: Routine) -> None:
        session = self._session
        source = TableSource(session, *session.table(trigger.table))
        rows = Result(source.columns(session.place()), source.rows, source.starred)
        tables = trigger.aliases if trigger.function else ("inserted", "deleted", *trigger.aliases)
        session.context = replace(session.context, ctes=dict.fromkeys(tables, rows))
        missing = self._missing_columns(source, routine) if trigger.function else []
        self._bind(
            row_of([*rows.columns, *missing]), ["new", "old", *(() if trigger.function else trigger.aliases)]
        )

    def _missing_columns(self, source: TableSource, routine: Routine) -> Columns:
        """Those that the body reads and the table lacks. A later migration may yet add them."""
        session, known = self._session, {name.lower() for name in source.names()}
        lines = {
            name: span.line
            for span in (() if source.is_open else spans_in(routine.body))
            for name in members_named_in(span, session.dialect)
            if name not in known
        }
        doubts = {
            name: diagnostics.missing_column(name, [source.label], known, Location(session.script.file, line))
            for name, line in lines.items()
        }
        return [(name, missing_from([source.label], name, doubt)) for name, doubt in doubts.items()]

    def _bind_unknown_row(self) -> None:
        doubt = diagnostics.unknown_trigger(self._session.place())
        self._bind(Value(logic="row").doubted(doubt), ["new", "old"])

    def _bind(self, row: Value, names: list[str]) -> None:
        session = self._session
        session.variables |= dict.fromkeys(names, row)
        if session.dialect.has_trigger_functions:
            session.variables |= {name: Value(logic=name) for name in _FACTS}

    def _set_column(self, record: str, member: str, value: Value) -> None:
        """`NEW.a := 1`, `SELECT ... INTO NEW.a`, or `NEW := r` where `member` is empty."""
        session, trigger = self._session, self._present
        if not trigger or not trigger.changes_row or record not in ("new", *trigger.aliases):
            return
        if not member:
            self._set_row(trigger, value)
        elif not (session.dialect.triggers_assign_to_rows and session.statement.last_written):
            token = next(
                (each for each in session.statement.span.tokens if each.text.lower() == member), None
            )
            name = (
                session.dialect.spelt(token.text, token.token_type is TokenType.IDENTIFIER)
                if token
                else member
            )
            self._store(trigger, [(name, value)])

    def _set_row(self, trigger: Trigger, row: Value) -> None:
        session = self._session
        own = TableSource(session, *session.table(trigger.table)).columns(session.place())
        present = session.variables["new"].fields or {}
        if row.logic == session.variables["old"].logic:
            return
        doubt = diagnostics.unknown_positions("The trigger's row", session.place())
        given = list(row.fields.items()) if row.fields else [(STAR, row.used_as("transformation"))]
        values = (
            values_of(given)
            if len(given) == len(own) and row.fields
            else aligned(given, list(dict(own)), doubt)
        )
        pairs = zip(own, values, strict=True)
        changed = [
            (name, value._replace(rows=value.rows.including(row.rows)))
            for (name, source), value in pairs
            if value.inputs != source.inputs and value is not present.get(name)
        ]
        self._store(trigger, changed)

    def _store(self, trigger: Trigger, columns: Columns) -> None:
        """Like a default, a constant is no lineage."""
        session = self._session
        target = Target(session, *session.table(trigger.table))
        for name, value in columns:
            if holds_data(value) or decides_anything(session.context.guard):
                target.put(name, value._replace(fields=None))
        if target.values:
            target.store(NO_ROWS.after("trigger"))
