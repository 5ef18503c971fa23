"""Triggers. One that runs a function has that function read for its own table."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from lineagekit.model.build.routines import Body, Call, Summary, Trigger
from lineagekit.model.build.values import NO_ROWS, Value
from lineagekit.model.names import TableName, spell_name
from lineagekit.model.wording import words
from lineagekit.sql import diagnostics
from lineagekit.sql.parse.routines import Heading
from lineagekit.sql.parse.splitter import Branch, Routine, structure_of
from lineagekit.sql.parse.table_names import name_at
from lineagekit.sql.parse.tokens import TokenSpan
from lineagekit.sql.parse.triggers import aliases_in, condition_in, trigger_of
from lineagekit.sql.query.members import row_of
from lineagekit.sql.query.sources import TableSource
from lineagekit.sql.script.routines import Routines
from lineagekit.sql.script.summaries import signature_of
from lineagekit.sql.script.trigger_branches import reachable_in
from lineagekit.sql.script.variables import Variables
from lineagekit.sql.state.parameters import decides_anything, holds_data
from lineagekit.sql.state.result import Result
from lineagekit.sql.state.session import Session
from lineagekit.sql.statements.targets import Target

_HARMLESS = ("suppress_redundant_updates_trigger", "moddatetime", "autoinc", "insert_username")
"""Postgres' own trigger functions that move no data."""
_FACTS = words(
    "tg_argv tg_level tg_name tg_nargs tg_op tg_relid tg_relname tg_table_name tg_table_schema tg_when"
)
"""The variables that tell a trigger function why it runs."""
_TEXT_SEARCH = ("tsvector_update_trigger", "tsvector_update_trigger_column")


class Triggers:
    def __init__(self, session: Session, variables: Variables, routines: Routines) -> None:
        self._session, self._variables, self._routines = session, variables, routines
        self.table: TableName = ()
        """The table whose row the present statement may change through `NEW`."""
        self._rows: Sequence[str] = ()

    def read(self, routine: Routine) -> None:
        """CREATE TRIGGER."""
        session, heading = self._session, routine.heading
        session.begin(heading.span)
        if not routine.body and heading.clauses.has(["EXECUTE"]):
            trigger = trigger_of(heading, session.dialect)
            table = session.table(trigger.table)[0].table or trigger.table
            trigger = trigger._replace(table=table, condition=session.secrets.hidden(trigger.condition))
            session.writer.change_catalog(partial(self._attach, trigger, heading))
            return
        self._start(heading.name.lower(), heading.table, None)
        condition = condition_in(heading.clauses)
        aliases = ["inserted", "deleted", *aliases_in(heading.clauses)]
        self._fire(routine, heading.table, aliases, condition, changes_row=True)

    def read_function(self, routine: Routine) -> None:
        """A function that RETURNS trigger."""
        session, heading = self._session, routine.heading
        session.writer.change_catalog(partial(self._define, routine))
        session.begin(heading.span)

    def drop(self, span: TokenSpan) -> None:
        session = self._session
        for item in span.part(span.skip(2, "IF", "EXISTS")).split():
            name, end = name_at(item, 0, session.dialect)
            table, _ = name_at(item, end + 1, session.dialect) if item.word(end) == "ON" else ((), 0)
            self._stop(spell_name(name).lower(), table)

    def _start(self, name: str, table: TableName, trigger: Trigger | None) -> None:
        pass

    def _stop(self, name: str, table: TableName) -> None:
        pass

    def _define(self, routine: Routine) -> None:
        session, heading = self._session, routine.heading
        quoted = heading.quoted_body
        if quoted is None:
            return
        body = Body(session.secrets.hidden(quoted.tokens[0].text), session.script.file, quoted.line)
        function = signature_of(routine, (), session)._replace(body=body)
        session.functions.define(function, is_temporary=heading.is_temporary)

    def _attach(self, trigger: Trigger, heading: Heading) -> None:
        session = self._session
        self._start(trigger.name, trigger.table, trigger)
        functions = session.functions.meant_by(Call(trigger.function, "function"))
        functions = [function for function in functions if function.body]
        short_name = trigger.function.rpartition(".")[2]
        if functions:
            self._run_function(trigger, functions[-1], heading)
        elif short_name in _TEXT_SEARCH and len(trigger.arguments) > 2:
            self._index_text(trigger, short_name, heading)
        elif short_name not in _HARMLESS:
            doubt = diagnostics.procedure_call(trigger.function, session.place())
            session.report(doubt, session.table(trigger.table)[0].name)

    def _run_function(self, trigger: Trigger, function: Summary, heading: Heading) -> None:
        session, body = self._session, function.body
        if body is None:
            return
        script, session.script = session.script, replace(session.script, file=body.file)
        entry, _ = session.table(trigger.table)
        nodes = reachable_in(structure_of(body.text, session.dialect, body.line), trigger, entry)
        pieces = structure_of(trigger.condition, session.dialect, body.line)
        condition = pieces[0] if pieces and isinstance(pieces[0], TokenSpan) else heading.span.part(0, 0)
        routine = Routine(heading._replace(name=function.name, kind="TRIGGER", parameters=[]), nodes)
        self._fire(routine, trigger.table, trigger.aliases, condition, changes_row=trigger.changes_row)
        session.script = script

    def _fire(
        self,
        routine: Routine,
        table: TableName,
        aliases: Sequence[str],
        condition: TokenSpan,
        *,
        changes_row: bool,
    ) -> None:
        def enter() -> None:
            session = self._session
            if not table:
                return
            source = TableSource(session, *session.table(table))
            rows = Result(source.columns(session.place()), source.rows, source.starred)
            session.context = replace(session.context, ctes=dict.fromkeys(aliases, rows))
            named = [name for name in aliases if name not in ("inserted", "deleted")]
            session.variables |= dict.fromkeys(["new", "old", *named], row_of(rows.columns))
            self._bind_facts()

        if condition.tokens:
            routine = routine._replace(body=[Branch([condition], routine.body)])
        self._rows = ["new", *aliases]
        outer = self.table, self._variables.on_member
        self.table, self._variables.on_member = table if changes_row else (), self._set_column
        self._routines.read(routine, enter)
        self.table, self._variables.on_member = outer

    def _bind_facts(self) -> None:
        if self._session.dialect.has_trigger_functions:
            self._session.variables |= {name: Value(logic=name) for name in _FACTS}

    def _set_column(self, record: str, member: str, value: Value) -> None:
        """`NEW.a := 1`, or `SELECT ... INTO NEW.a`. Like a default, a constant is no lineage."""
        session = self._session
        is_an_update = session.dialect.triggers_assign_to_rows and session.statement.last_written
        has_lineage = holds_data(value) or decides_anything(session.context.guard)
        if record in self._rows and self.table and has_lineage and not is_an_update:
            target = Target(session, *session.table(self.table))
            spelt = next((name for name in target.source.names() if name.lower() == member), member)
            target.put(spelt, value._replace(fields=None))
            target.store(NO_ROWS.after("trigger"))

    def leave(self, span: TokenSpan) -> None:
        """RETURN NULL keeps the row from being written, so what decides that decides the table's rows."""
        session = self._session
        if self.table and span.says(0, "RETURN", "NULL") and session.context.guard.inputs:
            Target(session, *session.table(self.table)).store(NO_ROWS.after("skip"))

    def _index_text(self, trigger: Trigger, function: str, heading: Heading) -> None:
        """Its arguments name the column to fill, a configuration or its column, and those of the texts."""
        filled, configuration, *texts = (f'NEW."{name}"' for name in trigger.arguments)
        read = ", ".join([configuration, *texts] if function.endswith("_column") else texts)
        session = self._session
        body = Body(
            f"BEGIN {filled} := {function}({read}); END", session.script.file, session.statement.span.line
        )
        self._run_function(trigger, Summary("function", function, body=body), heading)
