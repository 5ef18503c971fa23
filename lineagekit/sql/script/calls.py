"""CALL and EXECUTE: running a procedure, or SQL that is put together when the script runs."""

from lineagekit.model.names import TableName
from lineagekit.sql import diagnostics
from lineagekit.sql.parse.splitter import structure_of
from lineagekit.sql.parse.table_names import name_at
from lineagekit.sql.parse.tokenizer import Unclosed
from lineagekit.sql.parse.tokens import TokenSpan
from lineagekit.sql.script.variables import Variables
from lineagekit.sql.state.session import Session
from lineagekit.sql.statements.unreadable import give_up

_SYSTEM_PACKAGES = ("dbms_output", "dbms_stats", "dbms_application_info", "dbms_lock", "dbms_mview", "sys")
_SYSTEM_PROCEDURES = ("raise_application_error", "sp_addextendedproperty", "sp_updatestats", "sp_refreshview")


class Calls:
    def __init__(self, session: Session, variables: Variables) -> None:
        self._session, self._variables = session, variables
        self._routines: set[str] = set()
        self.prepared: set[str] = set()
        """The names of the statements that were read at their PREPARE."""

    def note_routine(self, name: str) -> None:
        """The script defines it, so a call of it hides no statement."""
        self._routines.add(name.lower().rpartition(".")[2])

    def call(self, span: TokenSpan) -> None:
        """`CALL p(a)`, `PERFORM p(a)`, or `p(a)` alone."""
        start = 1 if span.word(0) in ("CALL", "PERFORM") else 0
        name, end = name_at(span, start, self._session.dialect)
        if name and span.word(end) in ("(", ""):
            self._run_procedure(name, span.part(end))

    def execute(self, span: TokenSpan) -> None:
        dialect = self._session.dialect
        takes_text = span.word(1) in ("IMMEDIATE", "(")
        start = 2 if takes_text else 1
        # `EXEC @status = p` has three tokens before the name.
        name, end = name_at(span, start + 3 if span.word(3) == "=" else start, dialect)
        last = name[-1].text.lower() if name else ""
        if last == "sp_executesql":
            self.run_text(span, span.part(end))
        elif name and dialect.execute_calls_procedures and not takes_text and not last.startswith("@"):
            self._run_procedure(name, span.part(end))
        else:
            self.run_text(span, span.part(start))

    def run_text(self, span: TokenSpan, argument: TokenSpan) -> None:
        """Only what the text starts with is known. If that names a table to write, the table is in doubt."""
        session = self._session
        if argument.variable(0)[0] in self.prepared:
            return
        doubt = diagnostics.dynamic_sql(session.place())
        into = argument.find(["INTO"])
        self._variables.doubt([item.variable(0)[0] for item in argument.part(into + 1).split()], doubt)
        text = self._variables.sketches.of(argument.part(0, into))
        statements = []
        for node in structure_of(text, session.dialect, span.line):
            if isinstance(node, TokenSpan):
                statements.append(node)
            elif isinstance(node, Unclosed):
                statements.append(node.span)
        for statement in statements or [span.part(0, 0)]:
            give_up(statement, doubt, session)

    def _run_procedure(self, name: TableName, arguments: TokenSpan) -> None:
        session = self._session
        first, last = name[0].text.lower(), name[-1].text.lower()
        if first in _SYSTEM_PACKAGES or last in _SYSTEM_PROCEDURES or first in session.variables:
            return
        doubt = diagnostics.procedure_call(".".join(part.text for part in name), session.place())
        outputs = [item for item in arguments.split() if item.word(item.size - 1) in ("OUT", "OUTPUT")]
        self._variables.doubt([item.variable(item.size - 3)[0] for item in outputs], doubt)
        if last not in self._routines or self._variables.mentioned(arguments).inputs:
            session.report(doubt)
