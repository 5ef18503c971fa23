"""Going through a script in order, as a database would, but taking every branch."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from lineagekit.model.build.relation import unreadable
from lineagekit.model.build.values import NO_ROWS, Rows, Value
from lineagekit.model.diagnostics import Doubt, Location
from lineagekit.sql import diagnostics
from lineagekit.sql.diagnostics import SQLGLOT_FAULTS, UnreadableError
from lineagekit.sql.expressions.effects import catch_up
from lineagekit.sql.expressions.user_functions import call_without_brackets
from lineagekit.sql.parse.commands import QUERY_WORDS, kind_of
from lineagekit.sql.parse.rewrites import repaired
from lineagekit.sql.parse.routines import heading_of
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
from lineagekit.sql.script.data import CHANGES, DataStatements
from lineagekit.sql.script.handlers import watch_over
from lineagekit.sql.script.lookahead import note_unread
from lineagekit.sql.script.nodes import owner_within
from lineagekit.sql.script.records import define_type, index_of_type
from lineagekit.sql.script.routine_changes import drops_a_routine, read_drop, read_rename, renames_a_routine
from lineagekit.sql.script.routines import Routines
from lineagekit.sql.script.row_counts import either
from lineagekit.sql.script.sharing import shared_in
from lineagekit.sql.script.summaries import summary_of_heading
from lineagekit.sql.script.triggers import Triggers
from lineagekit.sql.script.variables import Variables
from lineagekit.sql.state.needs import StatementNeeds
from lineagekit.sql.state.parameters import unmarked_rows
from lineagekit.sql.state.result import Result, RowDraft
from lineagekit.sql.state.session import Session
from lineagekit.sql.statements import alter
from lineagekit.sql.statements.dispatch import Command, command_for, details_for, read_change
from lineagekit.sql.statements.mentions.reader import MENTIONING, read_mentions
from lineagekit.sql.statements.unreadable import give_up

_JUMPS = ("RETURN", "CONTINUE", "ITERATE", "EXIT", "LEAVE", "BREAK")


class Runner:
    def __init__(self, session: Session) -> None:
        self._session = session
        session.call_without_brackets = call_without_brackets
        session.read_query, session.read_change, session.expand_star = read_query, read_change, expand_star
        self._variables = Variables(session)
        self._calls = Calls(session, self._variables)
        self._counts = self._variables.counts
        self._statements = DataStatements(session, self._variables, self._calls)
        self._last: ScriptNode | None = None

    # These hold the runner in turn. Made for every script, they would leave each to the cycle collector.
    @cached_property
    def _routines(self) -> Routines:
        return Routines(self._session, self._variables, self._run, self._attempt)

    @cached_property
    def _triggers(self) -> Triggers:
        return Triggers(self._session, self._variables, self._routines)

    def run_script(self, nodes: list[ScriptNode]) -> None:
        self._last = nodes[-1] if nodes else None
        session = self._session
        note_unread(nodes, session.script, session.outlook)
        self._run(nodes)
        if session.outlook.calls:
            routines_wait = session.outlook.has_more_scripts and session.functions.expects_any
            catch_up(session, "" if routines_wait else None)

    def _run(self, nodes: Sequence[ScriptNode]) -> None:
        session, outer = self._session, self._counts.watch
        own = watch_over(nodes) if session.context.in_block else None
        watch = self._counts.watch = own or outer
        around = session.context
        for node in nodes:
            _RULES[type(node)](self, node)
            if watch and watch.leaves_block:
                session.context = session.context.also_decided_by(self._counts.readable(watch.rows))
        if own and own.is_declared and own.rows.inputs and own.does_more_than_set_flags():
            # They stand before the queries that set them off.
            session.context = around
            for handler in own.handlers:
                self._branch(handler)
        self._counts.watch = outer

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
        columns, rows = unreadable(None, [], doubt, "unknown")
        if span.word(0) in (*QUERY_WORDS, *CHANGES, "PERFORM"):
            self._counts.note("change", rows)
        if frames := session.context.frames:
            if span.word(0) == "RETURN":
                frames[-1].returned.append(Result(list(columns), rows))
            elif span.word(0) in QUERY_WORDS and not statement.variables:
                frames[-1].selected.append(Result(list(columns), rows))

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
        elif guard is not None:
            session.context = session.context.also_decided_by(guard)
        yield
        session.context = outer

    def _block(self, block: Block) -> None:
        session = self._session
        with self._inside():
            owners = owner_within(block, session.context.owners, session.script.file)
            if owners is not session.context.owners:
                session.context = replace(
                    session.context, owners=owners, shared=shared_in(block.body, owners, session)
                )
            self._run(block.body)

    def _branch(self, branch: Branch) -> None:
        session = self._session
        with self._counts.around_branch(branch):
            own = guard = self._guard_of(branch)
            for condition in branch.conditions:
                guard = guard.including(self._counts.read_by(condition))
            if self._counts.watch and any(branch is handler for handler in self._counts.watch.handlers):
                guard = guard.including(self._counts.readable(self._counts.watch.rows))
            with self._inside(guard):
                self._run(branch.body)
        if session.context.in_block and (guard.inputs or guard.doubts) and _leaves(branch.body):
            # Its condition also decides whether the rest of the block runs.
            reads_columns = unmarked_rows(own).inputs
            decide = session.context.also_guarded_by if reads_columns else session.context.also_decided_by
            session.context = decide(guard)

    def _guard_of(self, branch: Branch) -> Rows:
        rows = RowDraft()

        def decide(condition: TokenSpan) -> None:
            value = self._variables.uncounted_value(condition)
            rows.decide("filter", [value])
            if value.work.text:
                rows.work.append(replace(value.work, role="filter", text=f"depending on {value.work.text}"))

        with self._inside():
            for condition in branch.conditions:
                self._attempt(condition, partial(decide, condition))
        return rows.finish() if rows.logic else NO_ROWS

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
        before = self._counts.last
        with self._inside(guard):
            self._run(loop.body)
        self._counts.last = either(before, self._counts.last)
        if loop.variables and loop.source.tokens:
            self._counts.note("fetch", guard)

    def _routine(self, routine: Routine) -> None:
        outer, self._counts.watch = self._counts.watch, None
        if routine.heading.kind == "TRIGGER":
            self._triggers.read(routine)
        elif routine.heading.is_trigger_function:
            self._triggers.read_function(routine)
        else:
            self._routines.read(routine)
        self._counts.watch = outer

    def _declaration(self, declaration: Declaration) -> None:
        self._attempt(declaration.span, lambda: self._variables.declare(declaration.span))

    def _foreign(self, foreign: Foreign) -> None:
        session = self._session
        heading = heading_of(foreign.span, 0, session.dialect)
        if heading and heading.is_function and not heading.is_trigger_function:
            # It is the project's own, and is taken to read only its arguments.
            summary = summary_of_heading(heading, (), session.dialect)
            session.functions.define(summary, is_temporary=heading.is_temporary)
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
        if span.word(0) in MENTIONING:
            self._mentions(span)
        if (
            session.dialect.has_trigger_functions
            and span.says(0, "ALTER", "TABLE")
            and _adds_a_column(span, session)
        ):
            session.writer.change_catalog(partial(self._triggers.follow_new_columns, span))
        session.statements_read += 1

    def _mentions(self, span: TokenSpan) -> None:
        """They bear on no lineage, so one that cannot be made out puts nothing in doubt."""
        session = self._session
        if session.statement.span is not span:
            session.begin(span)
        session.statement.needs, session.statement.mistakes = StatementNeeds(), {}
        with suppress(RecursionError, *SQLGLOT_FAULTS):
            read_mentions(span, session)
        session.end()

    def _action_for(self, span: TokenSpan) -> Callable[[], None] | None:
        """None for a statement that has no bearing on lineage."""
        kind = kind_of(span, self._session.dialect)
        if kind != "call" and self._calls.is_bare_call(span):
            return partial(self._call, span)
        if (kind != "data" or span.word(0) == "ALTER") and (own := self._action_on_routines(span)):
            return own
        # A variable may be called `exchange`.
        if kind != "assignment" and (command := command_for(span)):
            return partial(self._command, command, span)
        if kind in _ACTIONS:
            return partial(_ACTIONS[kind], self, span)
        return None

    def _action_on_routines(self, span: TokenSpan) -> Callable[[], None] | None:
        if span.says(0, "PIPE", "ROW"):
            return partial(self._pipe, span)
        if renames_a_routine(span):
            return partial(self._command, read_rename, span)
        if span.word(0) == "GET" and span.has(["DIAGNOSTICS"]):
            return partial(self._variables.get_diagnostics, span)
        if (span.says(0, "DROP", "TRIGGER") or drops_a_routine(span)) and not self._session.context.routine:
            return partial(self._session.writer.change_catalog, partial(self._drop, span))
        return partial(self._command, define_type, span) if index_of_type(span) else None

    def _drop(self, span: TokenSpan) -> None:
        if span.word(1) == "TRIGGER":
            self._triggers.drop(span)
            return
        for routine in read_drop(span, self._session):
            if routine.body and span.has(["CASCADE"]):
                self._triggers.drop_those_running(routine.name)

    def _command(self, command: Command, span: TokenSpan) -> None:
        self._session.writer.change_catalog(partial(command, span, self._session))

    def _data(self, span: TokenSpan) -> None:
        self._statements.read(span, is_last=span is self._last)

    def _assignment(self, span: TokenSpan) -> None:
        if self._session.dialect.triggers_assign_to_rows and (
            update := as_update(span, self._triggers.table)
        ):
            self._data(update)
        equals = span.find([":=", "=", "DEFAULT"])
        if span.says(equals + 1, "(", "CALL"):
            self._calls.call(span.inside_brackets(equals + 1), span.variable(span.skip(0, "LET"))[0])
        else:
            self._variables.assign(span)

    def _unread(self, span: TokenSpan) -> None:
        raise UnreadableError(diagnostics.unsupported(unread_part(span), self._session.place()))

    def _cursor(self, span: TokenSpan) -> None:
        rows = self._variables.use_cursor(span)
        if self._counts.watch and self._counts.watch.is_declared:
            self._counts.note_search(rows)

    def _return(self, span: TokenSpan) -> None:
        session = self._session
        start = 2 if span.word(1) in ("QUERY", "NEXT") or span.says(1, "TABLE", "(") else 1
        if span.word(start) == "EXECUTE":
            raise UnreadableError(diagnostics.dynamic_sql(session.place()))
        if not session.context.frames:
            return
        frame = session.context.frames[-1]
        frame.note_exit(session.variables)
        self._triggers.leave(span)
        if start < span.size:
            result = self._variables.result(span.part(start))
            frame.returned.append(result._replace(rows=session.context.guarded(result.rows)))
            if span.word(1) == "QUERY":
                self._counts.note("query", result.rows)

    def _pipe(self, span: TokenSpan) -> None:
        """PIPE ROW is PL/SQL's RETURN NEXT."""
        context = self._session.context
        if context.frames:
            row = self._variables.value(span.inside_brackets(2))
            context.frames[-1].returned.append(Result([("", row)], context.guarded(NO_ROWS)))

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


def _adds_a_column(alter: TokenSpan, session: Session) -> bool:
    return alter.has(["ADD"]) and kind_of(alter, session.dialect) == "data"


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
