"""Going through a script in order, as a database would, but taking every branch."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from lineagekit.model.build.relation import unreadable
from lineagekit.model.build.values import NO_ROWS, Rows, Value, logic_of
from lineagekit.model.diagnostics import Doubt, Location
from lineagekit.model.names import TableName
from lineagekit.sql import diagnostics
from lineagekit.sql.names import name_at
from lineagekit.sql.parse.commands import kind_of, renames_in, sp_rename_kind
from lineagekit.sql.parse.headers import created_at
from lineagekit.sql.parse.rewrites import repaired
from lineagekit.sql.parse.routines import Heading
from lineagekit.sql.parse.splitter import (
    Block,
    Branch,
    Declaration,
    Foreign,
    Loop,
    Node,
    Routine,
    TooDeep,
    structure_of,
)
from lineagekit.sql.parse.tokenizer import MAX_NESTING, Unclosed
from lineagekit.sql.parse.tokens import TokenSpan
from lineagekit.sql.parse.triggers import as_update
from lineagekit.sql.query.members import row_of
from lineagekit.sql.query.sources import TableSource
from lineagekit.sql.script.variables import Variables
from lineagekit.sql.state.result import Result, RowDraft
from lineagekit.sql.state.session import SQLGLOT_FAULTS, Session, UnreadableError
from lineagekit.sql.statements import ddl
from lineagekit.sql.statements.dispatch import Statements

_SYSTEM_PACKAGES = ("dbms_output", "dbms_stats", "dbms_application_info", "dbms_lock", "dbms_mview", "sys")
_SYSTEM_PROCEDURES = ("raise_application_error", "sp_addextendedproperty", "sp_updatestats", "sp_refreshview")
_JUMPS = ("RETURN", "CONTINUE", "ITERATE", "EXIT", "LEAVE", "BREAK")
_MOST_REHEARSALS = 8


class Runner:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._statements = Statements(session)
        self._variables = Variables(self._statements)
        self._routines: set[str] = set()
        self._returned: list[Result] | None = None
        self._trigger_table: TableName = ()
        self._last: Node | None = None
        self._depth = 0

    def run_script(self, nodes: list[Node]) -> None:
        self._last = nodes[-1] if nodes else None
        self._run(nodes)

    def _run(self, nodes: Sequence[Node]) -> None:
        for node in nodes:
            _RULES[type(node)](self, node)

    def _guarded(self, span: TokenSpan, action: Callable[[], object]) -> None:
        """Do `action` as the reading of `span`. If it fails, the rest of the script is still read."""
        session = self._session
        session.begin(span)
        try:
            action()
        except UnreadableError as error:
            self._give_up(span, error.doubt)
        except RecursionError:
            self._give_up(span, diagnostics.over_limit("This statement nests too deeply", session.place()))
        except SQLGLOT_FAULTS:
            # sqlglot accepts much that is not SQL, and then its tree lacks parts that valid SQL has.
            self._give_up(span, diagnostics.unsupported("This statement", session.place()))
        session.end()

    def _give_up(self, span: TokenSpan, doubt: Doubt) -> None:
        session = self._session
        statement = repaired(span, session.dialect, session.in_block)
        self._statements.give_up(statement.span, doubt, has_result=not statement.variables)
        self._variables.doubt([*statement.variables, *self._variables.assigned_by(span)], doubt)
        if span.word(0) == "RETURN" and self._returned is not None:
            columns, rows = unreadable(None, [], doubt, "unknown")
            self._returned.append(Result(list(columns), rows))

    # --- Structure ---

    @contextmanager
    def _inside(self, guard: Rows | None = None) -> Iterator[None]:
        session = self._session
        before = session.guard, session.is_conditional, session.in_block
        session.in_block = True
        if guard is not None:
            session.is_conditional = True
            if guard.logic:
                self._guard_by(guard)
        yield
        session.guard, session.is_conditional, session.in_block = before

    def _guard_by(self, guard: Rows) -> None:
        session = self._session
        both = session.guard.including(guard)
        session.guard = both._replace(logic=logic_of("and", [session.guard.logic, guard.logic]))

    def _block(self, block: Block) -> None:
        with self._inside():
            self._run(block.body)

    def _branch(self, branch: Branch) -> None:
        rows = RowDraft()

        def decide(condition: TokenSpan) -> None:
            rows.decide("filter", [self._variables.value(condition)])

        with self._inside():
            for condition in branch.conditions:
                self._guarded(condition, partial(decide, condition))
        guard = rows.finish() if rows.logic else NO_ROWS
        with self._inside(guard):
            self._run(branch.body)
        if guard.inputs and self._session.in_block and _leaves(branch.body):
            # Its condition also decides whether the rest of the block runs.
            self._guard_by(guard)

    def _loop(self, loop: Loop) -> None:
        """A variable that is set late in a loop is read early in the next round, so the body is rehearsed."""
        session = self._session
        if not session.is_rehearsal:
            session.is_rehearsal = True
            for _ in range(_MOST_REHEARSALS):
                before = self._variables.reach()
                self._loop(loop)
                if self._variables.reach() == before:
                    break
            session.is_rehearsal = False
        guards = [NO_ROWS]
        with self._inside():
            if loop.source.tokens:
                self._guarded(
                    loop.source, lambda: guards.append(self._variables.iterate(loop.variables, loop.source))
                )
            elif loop.variables:
                session.variables[loop.variables[0]] = Value(logic="counter")
        with self._inside(guards[-1]):
            self._run(loop.body)

    def _routine(self, routine: Routine) -> None:
        session, heading = self._session, routine.heading
        self._routines.add(heading.name.lower().rpartition(".")[2])
        before = session.variables, session.routine, session.ctes, self._returned
        parameters = {
            name: Value(logic=f"parameter {place}") for place, name in enumerate(heading.parameters)
        }
        session.variables, session.routine = session.variables | parameters, heading.name
        returned: list[Result] = []
        self._returned, self._trigger_table = returned, heading.table
        self._bind_trigger_rows(routine)
        was_in_function, session.in_function = session.in_function, heading.is_function
        with self._inside():
            self._run(routine.body)
        if heading.is_function and (result := self._variables.returned(returned, self._outputs(heading))):
            session.functions.define(heading.name, len(parameters), result, is_temporary=heading.is_temporary)
        session.variables, session.routine, session.ctes, self._returned = before
        session.in_function, self._trigger_table = was_in_function, ()

    def _outputs(self, heading: Heading) -> list[str]:
        is_row = heading.row_type and not heading.outputs and self._session.dialect.family == "postgres"
        table = self._session.catalog.find(heading.row_type) if is_row else None
        return [field.name for field in table.fields or ()] if table else heading.outputs

    def _bind_trigger_rows(self, routine: Routine) -> None:
        session = self._session
        if routine.heading.table:
            source = TableSource(session, *session.table(routine.heading.table))
            rows = Result(source.columns(session.place()), source.rows, source.starred)
            session.ctes = {"inserted": rows, "deleted": rows}
            row = row_of(rows.columns)
        elif session.dialect.family == "postgres" and routine.heading.is_function:
            row = Value(logic="row").doubted(
                diagnostics.unsupported("A trigger function's row", session.place())
            )
        else:
            return
        session.variables |= {"new": row, "old": row}

    def _declaration(self, declaration: Declaration) -> None:
        self._guarded(declaration.span, lambda: self._variables.declare(declaration.span))

    def _foreign(self, foreign: Foreign) -> None:
        what = f"A routine in {foreign.language.title()}"
        self._session.report(
            diagnostics.unsupported(what, Location(self._session.script.file, foreign.span.line))
        )

    def _unclosed(self, unclosed: Unclosed) -> None:
        session = self._session
        at = Location(session.script.file, unclosed.line)
        session.begin(unclosed.span)
        doubt = diagnostics.syntax_error("A quote or a comment is never closed", session.dialect.name, at)
        self._statements.give_up(unclosed.span, doubt, has_result=True)

    def _too_deep(self, node: TooDeep) -> None:
        self._session.begin(node.span)
        doubt = diagnostics.over_limit(f"This block nests over {MAX_NESTING} deep", self._session.place())
        self._statements.give_up(node.span, doubt)

    # --- Single statements ---

    def _span(self, span: TokenSpan) -> None:
        session = self._session
        if not session.search_path.follow(span):
            action = _ACTIONS.get(kind_of(span, session.dialect))
            if action:
                self._guarded(span, lambda: action(self, span))
        session.statements_read += 1

    def _data(self, span: TokenSpan) -> None:
        session = self._session
        statement = repaired(span, session.dialect, session.in_block)
        if session.is_rehearsal and span.word(0) in ("CREATE", "ALTER", "COPY", "LOAD"):
            return
        if span.word(0) == "INSERT" and span.find(["EXEC", "EXECUTE"]) < span.size:
            raise UnreadableError(diagnostics.unsupported("What INSERT ... EXEC inserts", session.place()))
        self._variables.note_assignments_within(span)
        guard = session.guard
        if statement.cursor:
            session.guard = self._variables.cursor_result(statement.cursor).rows.including(guard)
        try:
            result = self._statements.read(statement, is_last=span is self._last)
        finally:
            session.guard = guard
        if result and statement.variables:
            self._variables.receive(statement.variables, result)
            if session.dialect.family in ("postgres", "redshift"):
                session.assign("found", Value(logic=logic_of("found", [result.rows.logic]), rows=result.rows))

    def _assignment(self, span: TokenSpan) -> None:
        if update := as_update(span, self._trigger_table):
            self._data(update)
        self._variables.assign(span)

    def _cursor(self, span: TokenSpan) -> None:
        self._variables.use_cursor(span)

    def _return(self, span: TokenSpan) -> None:
        start = 1 + (span.word(1) in ("QUERY", "NEXT") or span.says(1, "TABLE", "("))
        if span.word(start) == "EXECUTE":
            raise UnreadableError(diagnostics.dynamic_sql(self._session.place()))
        if start < span.size and self._returned is not None:
            result, guard = self._variables.result(span.part(start)), self._session.guard
            if guard is not NO_ROWS:
                logic = logic_of("if", [guard.logic, result.rows.logic])
                result = result._replace(rows=result.rows.including(guard)._replace(logic=logic))
            self._returned.append(result)

    def _execute(self, span: TokenSpan) -> None:
        session = self._session
        if span.word(0) == "PREPARE":
            self._prepare(span)
            return
        place = 1 + (span.word(1) in ("IMMEDIATE", "("))
        name, end = name_at(span, place + 3 * (span.word(3) == "="), session.dialect)
        is_dynamic = bool(name) and name[-1].text.lower() == "sp_executesql"
        is_call = session.dialect.family in ("tsql", "oracle") and place == 1 and not is_dynamic
        if is_call and name and not name[-1].text.startswith("@"):
            self._called(name, span.part(end))
        else:
            self._dynamic(span, span.part(end if is_dynamic else place))

    def _prepare(self, span: TokenSpan) -> None:
        start = span.find(["AS", "FROM"]) + 1
        if span.word(start) in ("SELECT", "WITH", "INSERT", "UPDATE", "DELETE", "MERGE"):
            self._data(span.part(start))
        else:
            self._dynamic(span, span.part(start))
        self._variables.prepared.add(span.variable(1)[0])

    def _dynamic(self, span: TokenSpan, argument: TokenSpan) -> None:
        """Only what the text starts with is known. If that names a table to write, the table is in doubt."""
        session, doubt = self._session, diagnostics.dynamic_sql(self._session.place())
        if argument.variable(0)[0] in self._variables.prepared:
            return
        into = argument.find(["INTO"])
        self._variables.doubt([item.variable(0)[0] for item in argument.part(into + 1).split()], doubt)
        nodes = structure_of(self._variables.sketch(argument.part(0, into)), session.dialect, span.line)
        known = [
            node if type(node) is TokenSpan else node[0]
            for node in nodes
            if type(node) in (TokenSpan, Unclosed)
        ]
        for sketch in known or [span.part(0, 0)]:
            self._statements.give_up(sketch, doubt)  # type: ignore[arg-type]

    def _call(self, span: TokenSpan) -> None:
        name, end = name_at(span, int(span.word(0) in ("CALL", "PERFORM")), self._session.dialect)
        if name and span.word(end) in ("(", ""):
            self._called(name, span.part(end))

    def _called(self, name: Any, arguments: TokenSpan) -> None:
        first, last = name[0].text.lower(), name[-1].text.lower()
        if first in _SYSTEM_PACKAGES or last in _SYSTEM_PROCEDURES or first in self._session.variables:
            return
        doubt = diagnostics.procedure_call(".".join(part.text for part in name), self._session.place())
        outputs = [item for item in arguments.split() if item.word(item.size - 1) in ("OUT", "OUTPUT")]
        self._variables.doubt([item.variable(item.size - 3)[0] for item in outputs], doubt)
        if last not in self._routines or self._variables.mentioned(arguments).inputs:
            self._session.report(doubt)

    def _rename(self, span: TokenSpan) -> None:
        session = self._session
        pairs, kind = renames_in(span, session.dialect), sp_rename_kind(span)
        if not pairs:
            raise UnreadableError(diagnostics.unsupported("This rename", session.place()))
        for old, new in pairs if not session.is_rehearsal else ():
            if span.word(0) == "EXCHANGE":
                session.builder.swap(session.table(old)[0], session.table(new)[0])
            elif kind == "COLUMN" and len(old) > 1:
                ddl.rename_column(session.table(old[:-1])[0], old[-1].text, new[-1].text, session)
            elif kind == "OBJECT":
                ddl.rename(old, new, session)

    def _drop(self, span: TokenSpan) -> None:
        for item in span.part(created_at(span)[1]).split():
            name = name_at(item, 0, self._session.dialect)[0]
            if name and not self._session.is_conditional:
                self._session.forget(name)


def _leaves(body: Sequence[Node]) -> bool:
    """Whether these statements end by jumping past those that follow them."""
    last = body[-1] if body else None
    if type(last) is Block:
        return _leaves(last.body)
    return type(last) is TokenSpan and last.word(0) in _JUMPS and last.word(1) not in ("NEXT", "QUERY")


_RULES: dict[type, Callable[[Runner, Any], None]] = {
    TokenSpan: Runner._span,
    Declaration: Runner._declaration,
    Block: Runner._block,
    Branch: Runner._branch,
    Loop: Runner._loop,
    Routine: Runner._routine,
    Foreign: Runner._foreign,
    Unclosed: Runner._unclosed,
    TooDeep: Runner._too_deep,
}
_ACTIONS: dict[str, Callable[[Runner, TokenSpan], None]] = {
    "data": Runner._data,
    "assignment": Runner._assignment,
    "cursor": Runner._cursor,
    "return": Runner._return,
    "execute": Runner._execute,
    "call": Runner._call,
    "rename": Runner._rename,
    "drop": Runner._drop,
}
