"""Going through a script in order, as a database would, but taking every branch."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from lineagekit.model.build.relation import unreadable
from lineagekit.model.build.values import NO_ROWS, Rows, Value, logic_of
from lineagekit.model.diagnostics import Doubt, Location
from lineagekit.model.names import TableName
from lineagekit.sql import diagnostics
from lineagekit.sql.diagnostics import SQLGLOT_FAULTS, UnreadableError
from lineagekit.sql.parse.commands import kind_of
from lineagekit.sql.parse.rewrites import repaired
from lineagekit.sql.parse.splitter import (
    Block,
    Branch,
    Declaration,
    Foreign,
    Loop,
    Routine,
    ScriptNode,
    TooDeep,
)
from lineagekit.sql.parse.tokenizer import MAX_NESTING, Unclosed
from lineagekit.sql.parse.tokens import TokenSpan
from lineagekit.sql.parse.triggers import as_update
from lineagekit.sql.parse.unread import unread_part
from lineagekit.sql.query.select import read_query
from lineagekit.sql.query.stars import expand_star
from lineagekit.sql.script.calls import Calls
from lineagekit.sql.script.routines import bind_trigger_rows, define_function
from lineagekit.sql.script.variables import Variables
from lineagekit.sql.state.result import Result, RowDraft
from lineagekit.sql.state.session import Session
from lineagekit.sql.statements import alter
from lineagekit.sql.statements.dispatch import Command, command_for, details_for, read_change, read_statement
from lineagekit.sql.statements.unreadable import give_up

_JUMPS = ("RETURN", "CONTINUE", "ITERATE", "EXIT", "LEAVE", "BREAK")


class Runner:
    def __init__(self, session: Session) -> None:
        self._session = session
        session.read_query, session.read_change, session.expand_star = read_query, read_change, expand_star
        self._variables = Variables(session)
        self._calls = Calls(session, self._variables)
        self._returned: list[Result] | None = None
        """What the RETURNs of the present routine have given."""
        self._trigger_table: TableName = ()
        self._last: ScriptNode | None = None

    def run_script(self, nodes: list[ScriptNode]) -> None:
        self._last = nodes[-1] if nodes else None
        self._run(nodes)

    def _run(self, nodes: Sequence[ScriptNode]) -> None:
        for node in nodes:
            _RULES[type(node)](self, node)

    def _attempt(self, span: TokenSpan, action: Callable[[], object]) -> None:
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
        statement = repaired(span, session.dialect, session.context.in_block)
        give_up(statement.span, doubt, session, has_result=not statement.variables)
        self._variables.doubt([*statement.variables, *self._variables.assigned_by(span)], doubt)
        if span.word(0) == "RETURN" and self._returned is not None:
            columns, rows = unreadable(None, [], doubt, "unknown")
            self._returned.append(Result(list(columns), rows))

    # --- Structure ---

    @contextmanager
    def _inside(self, guard: Rows | None = None) -> Iterator[None]:
        """Enter a block. With a `guard`, its statements may not run."""
        session = self._session
        outer = session.context
        session.context = replace(
            outer, in_block=True, is_conditional=outer.is_conditional or guard is not None
        )
        if guard is not None:
            session.context = replace(session.context, branches=(*outer.branches, session.lives.new_branch()))
        if guard is not None and guard.logic:
            session.context = session.context.also_guarded_by(guard)
        yield
        session.context = outer

    def _block(self, block: Block) -> None:
        with self._inside():
            self._run(block.body)

    def _branch(self, branch: Branch) -> None:
        rows = RowDraft()

        def decide(condition: TokenSpan) -> None:
            rows.decide("filter", [self._variables.value(condition)])

        with self._inside():
            for condition in branch.conditions:
                self._attempt(condition, partial(decide, condition))
        guard = rows.finish() if rows.logic else NO_ROWS
        with self._inside(guard):
            self._run(branch.body)
        if guard.inputs and self._session.context.in_block and _leaves(branch.body):
            # Its condition also decides whether the rest of the block runs.
            self._session.context = self._session.context.also_guarded_by(guard)

    def _loop(self, loop: Loop) -> None:
        self._variables.settle(partial(self._one_round, loop))
        self._one_round(loop)

    def _one_round(self, loop: Loop) -> None:
        guard = NO_ROWS

        def iterate() -> None:
            nonlocal guard
            guard = self._variables.iterate(loop.variables, loop.source)

        with self._inside():
            if loop.source.tokens:
                self._attempt(loop.source, iterate)
            elif loop.variables:
                self._session.variables[loop.variables[0]] = Value(logic="counter")
        with self._inside(guard):
            self._run(loop.body)

    def _routine(self, routine: Routine) -> None:
        session, heading = self._session, routine.heading
        self._calls.note_routine(heading.name)
        outer_variables, outer_context, outer_returned = session.variables, session.context, self._returned
        parameters = {
            name: Value(logic=f"parameter {index}") for index, name in enumerate(heading.parameters)
        }
        session.variables = outer_variables | parameters
        session.context = replace(outer_context, routine=heading.name, in_function=heading.is_function)
        returned: list[Result] = []
        self._returned, self._trigger_table = returned, heading.table
        bind_trigger_rows(heading, session)
        with self._inside():
            self._run(routine.body)
        if heading.is_function:
            define_function(heading, returned, session)
        session.variables, session.context, self._returned = outer_variables, outer_context, outer_returned
        self._trigger_table = ()

    def _declaration(self, declaration: Declaration) -> None:
        self._attempt(declaration.span, lambda: self._variables.declare(declaration.span))

    def _foreign(self, foreign: Foreign) -> None:
        what = f"A routine in {foreign.language.title()}"
        self._session.report(
            diagnostics.unsupported(what, Location(self._session.script.file, foreign.span.line))
        )

    def _unclosed(self, unclosed: Unclosed) -> None:
        session = self._session
        at = Location(session.script.file, unclosed.line)
        session.begin(unclosed.span)
        cause = "A quote or a comment is never closed."
        doubt = diagnostics.syntax_error(cause, unclosed.span.text, session.dialect.name, at)
        give_up(unclosed.span, doubt, session, has_result=True)

    def _too_deep(self, node: TooDeep) -> None:
        self._session.begin(node.span)
        doubt = diagnostics.over_limit(f"This block nests over {MAX_NESTING} deep", self._session.place())
        give_up(node.span, doubt, self._session)

    # --- Single statements ---

    def _span(self, span: TokenSpan) -> None:
        session = self._session
        if not session.search_path.follow(span) and (action := self._action_for(span)):
            self._attempt(span, action)
        if reader := details_for(span):
            self._attempt(span, partial(self._command, reader, span))
        session.statements_read += 1

    def _action_for(self, span: TokenSpan) -> Callable[[], None] | None:
        """None for a statement that has no bearing on lineage."""
        kind = kind_of(span, self._session.dialect)
        # A variable may be called `exchange`.
        if kind != "assignment" and (command := command_for(span)):
            return partial(self._command, command, span)
        if kind in _ACTIONS:
            return partial(_ACTIONS[kind], self, span)
        return None

    def _command(self, command: Command, span: TokenSpan) -> None:
        self._session.writer.change_catalog(partial(command, span, self._session))

    def _data(self, span: TokenSpan) -> None:
        session = self._session
        statement = repaired(span, session.dialect, session.context.in_block)
        if span.word(0) == "INSERT" and span.find(["EXEC", "EXECUTE"]) < span.size:
            raise UnreadableError(diagnostics.unsupported("What INSERT ... EXEC inserts", session.place()))
        self._variables.note_assignments_within(span)
        with self._at_cursor(statement.cursor):
            result = read_statement(statement, session, is_last=span is self._last)
        if result and statement.variables:
            self._variables.receive(statement.variables, result)
            if session.dialect.select_into_sets_found:
                session.assign("found", Value(logic=logic_of("found", [result.rows.logic]), rows=result.rows))

    @contextmanager
    def _at_cursor(self, cursor: str) -> Iterator[None]:
        """With WHERE CURRENT OF, the cursor's query decides which rows are changed."""
        session = self._session
        outer = session.context
        if cursor:
            rows = self._variables.cursors.result(cursor).rows
            session.context = replace(outer, guard=rows.including(outer.guard))
        try:
            yield
        finally:
            session.context = outer

    def _assignment(self, span: TokenSpan) -> None:
        if update := as_update(span, self._trigger_table):
            self._data(update)
        self._variables.assign(span)

    def _unread(self, span: TokenSpan) -> None:
        raise UnreadableError(diagnostics.unsupported(unread_part(span), self._session.place()))

    def _cursor(self, span: TokenSpan) -> None:
        self._variables.use_cursor(span)

    def _return(self, span: TokenSpan) -> None:
        start = 2 if span.word(1) in ("QUERY", "NEXT") or span.says(1, "TABLE", "(") else 1
        if span.word(start) == "EXECUTE":
            raise UnreadableError(diagnostics.dynamic_sql(self._session.place()))
        if start < span.size and self._returned is not None:
            result = self._variables.result(span.part(start))
            self._returned.append(result._replace(rows=self._session.context.guarded(result.rows)))

    def _call(self, span: TokenSpan) -> None:
        self._calls.call(span)

    def _sp_rename(self, span: TokenSpan) -> None:
        self._command(alter.read_rename, span)

    def _execute(self, span: TokenSpan) -> None:
        if span.word(0) == "PREPARE":
            self._prepare(span)
        else:
            self._calls.execute(span)

    def _prepare(self, span: TokenSpan) -> None:
        start = span.find(["AS", "FROM"]) + 1
        if span.word(start) in ("SELECT", "WITH", "INSERT", "UPDATE", "DELETE", "MERGE"):
            self._data(span.part(start))
        else:
            self._calls.run_text(span, span.part(start))
        self._calls.prepared.add(span.variable(1)[0])


def _leaves(body: Sequence[ScriptNode]) -> bool:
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
    "unread": Runner._unread,
    "cursor": Runner._cursor,
    "return": Runner._return,
    "execute": Runner._execute,
    "call": Runner._call,
    "rename": Runner._sp_rename,
}
