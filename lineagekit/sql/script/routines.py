"""Reading a routine where it is defined, with a mark for each of its parameters."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from sqlglot import TokenType

from lineagekit.model.build.relation import Relation
from lineagekit.model.build.routines import Call, Flow, Parameter, Summary, Trigger
from lineagekit.model.build.scopes import routine_root
from lineagekit.model.build.values import NO_ROWS, Value
from lineagekit.model.inputs import STAR
from lineagekit.model.secrets.text import HIDDEN, is_secret_name
from lineagekit.sql.diagnostics import UnreadableError
from lineagekit.sql.parse.routines import Declared, Heading
from lineagekit.sql.parse.splitter import Block, Routine, ScriptNode
from lineagekit.sql.parse.tokens import TokenSpan
from lineagekit.sql.query.sources import stored
from lineagekit.sql.script.cursors import is_query
from lineagekit.sql.script.lookahead import Lookahead
from lineagekit.sql.script.nodes import owner_within
from lineagekit.sql.script.records import members_of_type
from lineagekit.sql.script.sharing import keep, share_with, shared_in, touches_tables
from lineagekit.sql.script.summaries import is_callable, signature_of, summary_of
from lineagekit.sql.script.variables import Variables
from lineagekit.sql.state.frames import Frame
from lineagekit.sql.state.parameters import holds_data, parameter_value, with_marks_narrowed
from lineagekit.sql.state.result import Result
from lineagekit.sql.state.session import Session
from lineagekit.sql.state.shared_variables import name_in

Attempt = Callable[[TokenSpan, Callable[[], object]], None]


class Routines:
    def __init__(
        self,
        session: Session,
        variables: Variables,
        run: Callable[[Sequence[ScriptNode]], None],
        attempt: Attempt,
    ) -> None:
        """`run` reads the statements of a block, and `attempt` does something as the reading of one."""
        self._session, self._variables, self._run, self._attempt = session, variables, run, attempt
        self._lookahead = Lookahead(session, self._summary)

    def read(
        self, routine: Routine, enter: Callable[[], None] | None = None, trigger: Trigger | None = None
    ) -> None:
        """`enter` gives a meaning to names, other than those of the parameters, before the body is read."""
        session = self._session
        self._lookahead.before(routine)
        root = (
            trigger.root
            if trigger
            else routine_root(signature_of(routine, session.context.owners, session).key)
        )
        is_defined_once = not session.context.routine or routine.heading.is_local
        if session.lives.root and is_defined_once and (routine.body or trigger):
            session.writer.change_catalog(
                partial(session.builder.begin_routine, root, session.lives.root, trigger)
            )
        summary = self._summary(routine, enter, root)
        if is_callable(routine):
            functions, is_temporary = session.functions, routine.heading.is_temporary
            functions.expect(summary)
            session.writer.change_catalog(partial(functions.define, summary, is_temporary=is_temporary))

    def _summary(self, routine: Routine, enter: Callable[[], None] | None = None, root: str = "") -> Summary:
        session, heading = self._session, routine.heading
        outer = session.context
        frame = Frame(signature_of(routine, outer.owners, session), outer.owners)
        owners = owner_within(routine, outer.owners, session.script.file)
        session.context = replace(
            outer,
            in_block=True,
            routine=heading.name,
            root=root or routine_root(frame.routine.key),
            in_function=heading.is_function,
            frames=(*outer.frames, frame),
            owners=owners,
            shared=shared_in(routine.body, owners, session),
        )
        cursors = dict(self._variables.cursors.queries)
        with self._variables.of_a_routine():
            session.begin(heading.span)
            self._bind(heading, frame)
            if enter:
                enter()
            table = self._returned_table(heading)
            columns = frame.columns = self._result_columns(heading)
            if heading.kind == "PACKAGE":
                self._read_package(routine)
            else:
                share_with(routine, outer.shared, session)
                self._run(
                    _returning_its_query(routine)
                    if session.dialect.functions_return_table_rows
                    else routine.body
                )
            if table:
                source = stored(session, *session.table((session.dialect.part(table, False),)))
                frame.returned.append(Result(source.columns(session.place()), source.rows))
            summary = summary_of(
                frame, columns, self._variables.counts.last.get("statement", NO_ROWS), session
            )
        session.context = outer
        if heading.kind != "PACKAGE":
            self._variables.cursors.queries = cursors
        if outer.frames and outer.frames[-1].routine.kind == "package":
            for key in summary.outputs.keys() & set(outer.shared):
                keep(key, summary.outputs[key], session)
        return summary

    def _read_package(self, package: Routine) -> None:
        """Its routines may be called in any order, so each may find what any other has left in a variable."""
        session = self._session
        specification = session.context.frames[-1].routine
        if not package.heading.span.has(["BODY"]):
            outer = set(session.variables)
            self._run(package.body)
            declared = tuple(Parameter(name) for name in session.variables if name not in outer)
            session.functions.define(specification._replace(parameters=declared), is_temporary=False)
            return
        for found in session.functions.meant_by(Call(specification.name, "package")):
            session.variables |= {each.name: Value(logic=each.name) for each in found.parameters}

        def one_round() -> None:
            self._run(package.body)
            for key in session.context.shared:
                keep(key, session.variables.get(name_in(session.context, key), Value()), session)

        if session.context.shared and touches_tables(package):
            self._variables.settle_only(session.context.shared, one_round)
        self._run(package.body)

    def _bind(self, heading: Heading, frame: Frame) -> None:
        session = self._session
        parameters = []
        for index, declared in enumerate(heading.parameters):
            parameters.append(self._with_default(frame.routine.parameters[index], declared))
            value = Value(logic=f"parameter {index}")
            if "IN" in declared.modes:
                value = parameter_value(frame.mark, declared.name, value.logic)
            members = self._variables.shapes[declared.name] = members_of_type(declared.type, session)
            if members and value.inputs:
                value = value._replace(fields=dict(_members(value, members)))
            session.variables[declared.name] = value
            self._bind_table(declared, value, frame)
        frame.routine = frame.routine._replace(parameters=tuple(parameters))
        if session.dialect.parameters_are_numbered:
            counted = [each for each in heading.parameters if "IN" in each.modes or heading.language != "SQL"]
            for number, declared in enumerate(counted, 1):
                session.variables[f"@{number}"] = session.variables[declared.name].with_logic(
                    f"variable {number}"
                )

    def _with_default(self, parameter: Parameter, declared: Declared) -> Parameter:
        written = self._session.statement.fit_to_store(declared.default.text)
        parameter = parameter._replace(
            written_default=HIDDEN if written and is_secret_name(parameter.name) else written
        )
        if not declared.default.has(["(", "."]):
            return parameter
        try:
            default = self._variables.value(declared.default)
        except UnreadableError as error:
            default = Value().doubted(error.doubt)
        return parameter._replace(default=default) if holds_data(default) else parameter

    def _bind_table(self, declared: Declared, value: Value, frame: Frame) -> None:
        """T-SQL copies a table argument into a table variable. BigQuery reads it like a CTE."""
        session = self._session
        if "READONLY" in declared.modes:
            self._attempt(
                declared.span, partial(self._variables.declare_of_type, declared.name, declared.type)
            )
            entry, _ = session.table((session.dialect.part(declared.span.part(0, 2).text, False),))
            names = [field.name for field in entry.fields or ()] or [STAR]
            frame.effects.append(Flow(entry.name, Relation(_members(value, names)), session.scope))
        elif declared.type.says(0, "TABLE", "<") or declared.type.says(0, "ANY", "TABLE"):
            names = [item.variable(0)[0] for item in declared.type.part(2).split()]
            table = Result(_members(value, names or [STAR]))
            session.context = replace(session.context, ctes={**session.context.ctes, declared.name: table})
            del session.variables[declared.name]

    def _returned_table(self, heading: Heading) -> str:
        """Declare the variable in `RETURNS @t TABLE (...)`, and give its name."""
        clauses = heading.clauses
        start = clauses.find(["RETURNS"]) + 1
        if clauses.word(start) != "@" or not clauses.says(start + 2, "TABLE", "("):
            return ""
        declaration = clauses.part(start, clauses.after_brackets(start + 3))
        self._attempt(declaration, partial(self._variables.declare, declaration))
        return declaration.part(0, 2).text

    def _result_columns(self, heading: Heading) -> list[str]:
        session = self._session
        clauses = heading.clauses
        returns = clauses.find(["RETURNS"]) + 1
        if not heading.is_function and clauses.word(returns) != "TABLE":
            return []
        if not heading.row_type or heading.outputs or not session.dialect.functions_return_table_rows:
            return heading.outputs
        if table := session.catalog.find(heading.row_type):
            return [field.name for field in table.fields or ()]
        return members_of_type(clauses.part(clauses.skip(returns, "SETOF")), session)


def _returning_its_query(routine: Routine) -> list[ScriptNode]:
    """A function's BEGIN ATOMIC returns its last query."""
    body = routine.body[0].body if len(routine.body) == 1 and isinstance(routine.body[0], Block) else []
    last = body[-1] if body and routine.heading.is_function and not routine.heading.quoted_body else None
    if not isinstance(last, TokenSpan) or not is_query(last):
        return routine.body
    return [Block([*body[:-1], last.inserting(0, (TokenType.VAR, "RETURN"))])]


def _members(record: Value, names: Sequence[str]) -> list[tuple[str, Value]]:
    return [(name, with_marks_narrowed(record.member(name.lower()), record, name.lower())) for name in names]
