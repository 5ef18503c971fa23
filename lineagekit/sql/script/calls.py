"""CALL and EXECUTE: running a procedure, or SQL that is put together when the script runs."""

from dataclasses import replace

from sqlglot import TokenType

from lineagekit.model.build.routines import Argument
from lineagekit.model.build.values import NO_ROWS, Value
from lineagekit.model.diagnostics import Doubt
from lineagekit.model.names import TableName, spell_name
from lineagekit.sql import diagnostics
from lineagekit.sql.diagnostics import UnreadableError
from lineagekit.sql.expressions.calls import (
    Outcome,
    call_here,
    hand_over,
    note_need,
    outcome_of,
    with_shared_variables,
)
from lineagekit.sql.expressions.user_functions import stored_table
from lineagekit.sql.parse.splitter import structure_of
from lineagekit.sql.parse.table_names import name_at
from lineagekit.sql.parse.tokenizer import Unclosed
from lineagekit.sql.parse.tokens import TokenSpan
from lineagekit.sql.script.cursors import query_result
from lineagekit.sql.script.variables import Variables
from lineagekit.sql.state.parameters import holds_data
from lineagekit.sql.state.result import Result
from lineagekit.sql.state.session import Session
from lineagekit.sql.statements.unreadable import give_up

_SYSTEM_PACKAGES = ("dbms_output", "dbms_stats", "dbms_application_info", "dbms_lock", "dbms_mview", "sys")
_SYSTEM_PROCEDURES = ("raise_application_error", "sp_addextendedproperty", "sp_updatestats", "sp_refreshview")
_PERFORMED = ("pg_", "set_config", "setval", "nextval", "count", "max", "min", "sum", "lo_")
"""How the built-in functions start that PERFORM is often given."""


class Calls:
    def __init__(self, session: Session, variables: Variables) -> None:
        self._session, self._variables = session, variables
        self.prepared: set[str] = set()
        """The names of the statements that were read at their PREPARE."""

    def call(self, span: TokenSpan, receiver: str = "") -> Outcome | None:
        """`CALL p(a)`, `PERFORM p(a)`, or `p(a)` alone. `receiver` is a variable for what it returns."""
        if span.word(0) == "PERFORM":
            self._perform(span)
            return None
        name, end = name_at(span, span.skip(0, "CALL"), self._session.dialect)
        if not name or span.word(end) not in ("(", ""):
            return None
        into = span.find(["INTO"], end)
        receivers = [item.variable(0)[0] for item in span.part(into + 1).split()]
        return self._run_procedure(name, span.part(end, into), [receiver] if receiver else receivers)

    def _perform(self, span: TokenSpan) -> None:
        """PERFORM is a SELECT whose result is thrown away."""
        session = self._session
        name, end = name_at(span, 1, session.dialect)
        is_call = name and span.word(end) == "(" and not name[-1].text.lower().startswith(_PERFORMED)
        if is_call and not session.functions.meant_by(call_here(spell_name(name), "function", (), session)):
            session.report(diagnostics.procedure_call(spell_name(name), session.place()))
        if span.size > 1:
            result = query_result(span.part(1).as_query(), session)
            self._variables.counts.note("query", session.context.guarded(result.rows))

    def is_bare_call(self, span: TokenSpan) -> bool:
        """Whether `refresh(1)` runs a procedure of the project's, though it starts like another statement."""
        session = self._session
        if not session.dialect.calls_need_no_keyword or not session.context.in_block:
            return False
        name, end = name_at(span, 0, session.dialect)
        if (span.after_brackets(end) if span.word(end) == "(" else end) < span.size:
            return False
        return bool(session.functions.meant_by(call_here(spell_name(name), "procedure", (), session)))

    def execute(self, span: TokenSpan) -> None:
        """A procedure sends on the results of those that it runs."""
        outcome, context = self._execute(span), self._session.context
        if outcome and (result := outcome.selected) and context.frames:
            context.frames[-1].selected.append(result._replace(rows=context.guarded(result.rows)))

    def _execute(self, span: TokenSpan) -> Outcome | None:
        dialect = self._session.dialect
        takes_text = span.word(1) in ("IMMEDIATE", "(")
        start = 2 if takes_text else 1
        # `EXEC @status = p` has three tokens before the name.
        receivers = [span.variable(1)[0]] if span.word(3) == "=" else []
        name, end = name_at(span, start + 3 if receivers else start, dialect)
        last = name[-1].text.lower() if name else ""
        if last == "sp_executesql":
            self.run_text(span, span.part(end))
        elif name and dialect.execute_calls_procedures and not takes_text and not last.startswith("@"):
            return self._run_procedure(name, span.part(end, span.find(["WITH"], end)), receivers)
        else:
            self.run_text(span, span.part(start))
        return None

    def rows_for_insert(self, span: TokenSpan) -> Result:
        """What the EXEC that ends an INSERT gives it."""
        session = self._session
        name, _ = name_at(span, 4 if span.word(3) == "=" else 1, session.dialect)
        is_known = session.functions.meant_by(call_here(spell_name(name), "procedure", (), session))
        outcome = self._execute(span) if is_known else None
        if outcome is None or outcome.selected is None:
            raise UnreadableError(diagnostics.unsupported("What INSERT ... EXEC inserts", session.place()))
        return outcome.selected

    def run_text(self, span: TokenSpan, argument: TokenSpan) -> None:
        """Only what the text starts with is known. If that names a table to write, the table is in doubt."""
        session = self._session
        if argument.variable(0)[0] in self.prepared:
            return
        doubt = diagnostics.dynamic_sql(session.place())
        into = argument.find(["INTO"])
        self._variables.doubt([item.variable(0)[0] for item in argument.part(into + 1).split()], doubt)
        self._variables.may_be_set(_marked_outputs(argument), doubt)
        self._variables.counts.note("change", NO_ROWS._replace(doubts=frozenset([doubt])))
        text = self._variables.sketches.of(argument.part(0, into))
        statements = []
        for node in structure_of(text, session.dialect, span.line):
            if isinstance(node, TokenSpan):
                statements.append(node)
            elif isinstance(node, Unclosed):
                statements.append(node.span)
        for statement in statements or [span.part(0, 0)]:
            give_up(statement, doubt, session)

    def _run_procedure(self, name: TableName, listed: TokenSpan, receivers: list[str]) -> Outcome | None:
        session, written = self._session, ".".join(part.text for part in name)
        first, last = name[0].text.lower(), name[-1].text.lower()
        if first in _SYSTEM_PACKAGES or last in _SYSTEM_PROCEDURES or first in session.variables:
            return None
        if listed.word(0) == "(":
            listed = listed.inside_brackets(0)
        arguments = [self._argument(item) for item in listed.split()]
        call = call_here(written, "procedure", arguments, session)
        routines = session.functions.meant_by(call)
        note_need(call, routines, session)
        call = with_shared_variables(call, routines, session)
        hand_over(call, session)
        if not routines:
            self._miss(diagnostics.procedure_call(written, session.place()), arguments, receivers)
            return None
        outcome = outcome_of(call, routines, session)
        for variable, value in outcome.outputs.items():
            self._variables.take_output(variable, value)
        for variable in receivers:
            self._variables.take_output(variable, outcome.value())
        if not session.dialect.select_into_sets_found:
            self._variables.counts.note("change", outcome.counted)
        return outcome

    def _miss(self, doubt: Doubt, arguments: list[Argument], receivers: list[str]) -> None:
        """Where a call does not mark its outputs, a variable that holds no data yet is taken for one."""
        session = self._session
        passed = [argument for argument in arguments if argument.variable]
        if session.dialect.marks_output_arguments:
            self._variables.doubt([argument.variable for argument in passed], doubt)
        else:
            self._variables.may_be_set([each.variable for each in passed if not each.value.inputs], doubt)
        self._variables.may_be_set(receivers, doubt)
        if not session.dialect.select_into_sets_found:
            self._variables.counts.note("change", NO_ROWS._replace(doubts=frozenset([doubt])))
        session.report(doubt)

    def _argument(self, item: TokenSpan) -> Argument:
        session = self._session
        name, end = item.variable(0)
        is_marked = session.dialect.marks_output_arguments
        if item.word(end) in ("=>", ":=") or (is_marked and item.word(end) == "="):
            item = item.part(end + 1)
        else:
            name = ""
        is_output = is_marked and item.size > 1 and item.keyword(item.size - 1) in ("OUT", "OUTPUT")
        item = item.part(item.skip(0, "VARIADIC"), -1 if is_output else None)
        variable = self._variable_in(item) if is_output or not is_marked else ""
        return Argument(name, self._value(item), variable)

    def _variable_in(self, item: TokenSpan) -> str:
        """`v` or `v.member`, if that is all of the argument."""
        name, end = item.variable(0)
        if item.string(0) is not None or not (name in self._session.variables or name.startswith("@")):
            return ""
        if item.word(end) == ".":
            member, end = item.variable(end + 1)
            name = f"{name}.{member}"
        return name if end == item.size else ""

    def _value(self, item: TokenSpan) -> Value:
        session = self._session
        name, end = item.variable(0)
        if end == item.size and name.startswith("@") and (table := session.temporaries.get((name,))):
            return stored_table(table, session)
        may_read = any(token.token_type is TokenType.L_PAREN for token in item.tokens)
        if not may_read and not holds_data(self._variables.mentioned(item)):
            return Value(rows=self._variables.counts.read_by(item))
        outer = session.context
        session.context = replace(outer, in_block=True)
        try:
            return self._variables.value(item)
        except UnreadableError as error:
            return self._variables.mentioned(item).doubted(error.doubt)
        finally:
            session.context = outer


def _marked_outputs(arguments: TokenSpan) -> list[str]:
    outputs = [item for item in arguments.split() if item.word(item.size - 1) in ("OUT", "OUTPUT")]
    return [item.variable(item.size - 3)[0] for item in outputs]
