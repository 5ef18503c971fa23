"""A query or a change as a statement of a script, with the variables, cursors and counts around it."""

from dataclasses import replace

from sqlglot import TokenType

from lineagekit.model.build.values import Value, logic_of, source_rows
from lineagekit.sql.parse.rewrites import Repaired, repaired
from lineagekit.sql.parse.tokens import EVERYTHING_FROM, TokenSpan
from lineagekit.sql.script.calls import Calls
from lineagekit.sql.script.handlers import may_find_no_row
from lineagekit.sql.script.records import with_record_spread
from lineagekit.sql.script.variables import Variables
from lineagekit.sql.state.result import Result
from lineagekit.sql.state.session import Session
from lineagekit.sql.statements.dispatch import read_statement

CHANGES = ("INSERT", "UPDATE", "DELETE", "MERGE")
_EXECUTED = "executed"
"""What the rows of the procedure in INSERT ... EXEC are called, as a CTE."""


class DataStatements:
    def __init__(self, session: Session, variables: Variables, calls: Calls) -> None:
        self._session, self._variables, self._calls = session, variables, calls
        self._counts = variables.counts

    def read(self, span: TokenSpan, *, is_last: bool) -> None:
        session, outer = self._session, self._session.context
        try:
            if outer.in_block and session.dialect.has_collection_variables:
                span = with_record_spread(span, session)
            elif span.word(0) == "INSERT":
                span = self._with_exec_as_query(span)
            statement = repaired(span, session.dialect, outer.in_block)
            self._variables.note_assignments_within(span)
            self._narrow(statement, span)
            result = read_statement(statement, session, is_last=is_last)
            if result and statement.variables:
                self._variables.receive(statement.variables, result)
        finally:
            session.context = outer
        if not is_last:
            self._note_rows(statement, result)
        if (
            result
            and result.columns
            and outer.in_function
            and span.word(0) in CHANGES
            and not statement.variables
        ):
            # A function in plain SQL returns what RETURNING selects.
            outer.frames[-1].returned.append(result)

    def _with_exec_as_query(self, insert: TokenSpan) -> TokenSpan:
        session = self._session
        start = insert.find(["EXEC", "EXECUTE"])
        if start == insert.size:
            return insert
        rows = self._calls.rows_for_insert(insert.part(start))
        session.context = replace(session.context, ctes={**session.context.ctes, _EXECUTED: rows})
        return insert.replacing(start, insert.size, *EVERYTHING_FROM, (TokenType.VAR, _EXECUTED))

    def _narrow(self, statement: Repaired, span: TokenSpan) -> None:
        """The row counts that a statement reads decide its rows, as does the cursor in WHERE CURRENT OF."""
        session = self._session
        if statement.cursor:
            rows = self._variables.cursors.result(statement.cursor).rows
            session.context = replace(session.context, guard=rows.including(session.context.guard))
        session.context = session.context.also_decided_by(self._counts.read_by(span))

    def _note_rows(self, statement: Repaired, result: Result | None) -> None:
        session, span = self._session, statement.span
        written = session.statement.last_written
        if written and span.word(0) != "SELECT":
            rows = session.statement.rows_written
            changes_in_place = span.word(0) in ("UPDATE", "DELETE")
            self._counts.note(
                "change", rows.including(source_rows(written.name)) if changes_in_place else rows
            )
        elif result:
            self._counts.note("query", session.context.guarded(result.rows))
        if result and statement.variables:
            if session.dialect.select_into_sets_found:
                session.assign("found", Value(logic=logic_of("found", [result.rows.logic]), rows=result.rows))
            needs_a_row = not session.dialect.select_into_sets_found or session.statement.span.has(["STRICT"])
            if needs_a_row and not written and may_find_no_row(span):
                self._counts.note_search(result.rows)
