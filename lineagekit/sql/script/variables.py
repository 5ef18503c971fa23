"""Declaring, setting and reading variables. A variable stands for the query that set it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from sqlglot import TokenType

from lineagekit.model.build.values import NO_ROWS, Rows, Value, computed, logic_of, one_of, struct_of
from lineagekit.model.diagnostics import Doubt
from lineagekit.model.inputs import STAR
from lineagekit.sql import diagnostics
from lineagekit.sql.diagnostics import UnreadableError
from lineagekit.sql.expressions import described
from lineagekit.sql.parse.rewrites import Repaired
from lineagekit.sql.parse.splitter import Declaration, structure_of
from lineagekit.sql.parse.tokens import TokenSpan
from lineagekit.sql.query.members import members_of, row_of
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.script.cursors import Cursors, is_query, query_result
from lineagekit.sql.script.records import define_type, members_of_type, type_named
from lineagekit.sql.script.row_counts import RowCounts
from lineagekit.sql.script.sketches import Sketches
from lineagekit.sql.state.parameters import holds_data, unmarked
from lineagekit.sql.state.result import Result, RowDraft, aligned, is_open, values_of
from lineagekit.sql.state.session import Session
from lineagekit.sql.state.writer import DiscardingWriter
from lineagekit.sql.statements.create import declare_table
from lineagekit.sql.statements.dispatch import read_statement

_ASSIGNING = (":=", "=", "DEFAULT")
_ARITHMETIC = ("+", "-", "*", "/")
_KEEPING_SOME = (*_ARITHMETIC, ")", "]")
"""Before `=`, these show that the old value counts too, as in `@a += 1` and `a[1] := 2`."""
_MOST_DRY_RUNS = 8
_UNSET = Value(logic="null")
"""A member of a record that has not been given a value."""


class Variables:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.cursors = Cursors(session)
        self.sketches = Sketches()
        self.counts = RowCounts(session)
        self.shapes: dict[str, list[str]] = {}
        """The members of each variable that is declared as a record, or as a collection of records."""
        self._aliases: dict[str, str] = {}
        self.on_member: Callable[[str, str, Value], None] | None = None
        """Is told each time that a member of a record is set. An empty name stands for all of it."""
        self._is_settling = False

    @contextmanager
    def of_a_routine(self) -> Iterator[None]:
        """What a routine declares and sets is its own."""
        session = self._session
        outer = session.variables, self.shapes, self._aliases, self.counts.last
        self._aliases = {}
        session.variables, self.shapes, self.counts.last = dict(session.variables), dict(self.shapes), {}
        yield
        session.variables, self.shapes, self._aliases, self.counts.last = outer

    def meant_by(self, name: str) -> str:
        """The variable that `name` is an ALIAS FOR, or else that name."""
        return self._aliases.get(name, name)

    def settle(self, one_round: Callable[[], None]) -> None:
        """Make dry runs of a loop until no variable gains an input.

        One that is set late in a round is read early in the next. The loops within need no dry runs of
        their own meanwhile.
        """
        if self._is_settling:
            return
        session = self._session
        with self._dry_runs():
            with self.counts.unread():
                is_settled = self._repeat(one_round, self._columns_reached)
            if is_settled and not self.counts.was_asked:
                return
            # Each round adds to the logic, which must not depend on how far a parameter or a count goes.
            first = dict(session.variables)
            self._repeat(one_round, self._reach)
            for name in first.keys() & session.variables.keys():
                session.variables[name] = _with_logic_of(first[name], session.variables[name])

    def settle_only(self, names: Sequence[str], one_round: Callable[[], None]) -> None:
        """As `settle`, but only these variables count."""
        variables = self._session.variables
        with self._dry_runs():
            self._repeat(one_round, lambda: [variables.get(name) for name in names])

    @contextmanager
    def _dry_runs(self) -> Iterator[None]:
        session, outer = self._session, (self._session.writer, self._is_settling)
        session.writer, self._is_settling = DiscardingWriter(), True
        yield
        session.writer, self._is_settling = outer

    def _repeat(self, one_round: Callable[[], None], reach: Callable[[], object]) -> bool:
        """Go round until `reach` stays the same. Returns whether the last round changed nothing at all."""
        for _ in range(_MOST_DRY_RUNS):
            before, all_before = reach(), self._reach()
            one_round()
            if reach() == before:
                return self._reach() == all_before
        return False

    def _reach(self) -> dict[str, object]:
        """All that can grow as a loop goes round."""
        return {name: _reach_of(value) for name, value in self._session.variables.items()}

    def _columns_reached(self) -> dict[str, object]:
        return {name: _reach_of(unmarked(value)) for name, value in self._session.variables.items()}

    def value(self, span: TokenSpan) -> Value:
        """The value of an expression."""
        value = self.uncounted_value(span)
        return value._replace(rows=value.rows.including(self.counts.read_by(span)))

    def uncounted_value(self, span: TokenSpan) -> Value:
        """As `value`, without row counts. One that holds no query need not parse: it reads only variables."""
        if not span.tokens:
            return Value()
        has_query = any(token.token_type is TokenType.SELECT for token in span.tokens)
        try:
            select = self._session.parse(span if is_query(span) else span.as_query())
        except UnreadableError:
            if has_query:
                raise
            return self.mentioned(span)
        is_whole = is_query(span) or select.args.get("from_") or len(select.expressions) != 1
        return described(select if is_whole else select.expressions[0], Scope(self._session))

    def mentioned(self, span: TokenSpan) -> Value:
        """A value computed from every variable that `span` names."""
        names = dict.fromkeys(span.variable(index)[0] for index in range(span.size))
        values = [self._session.variables[name] for name in names if name in self._session.variables]
        return computed(" ".join(names), [("transformation", value) for value in values])

    def result(self, span: TokenSpan) -> Result:
        """The rows of a query, a cursor or a table variable; or else one value."""
        inner = span
        while inner.word(0) == "(" and inner.after_brackets(0) == inner.size:
            inner = inner.inside_brackets(0)
        if is_query(inner):
            return query_result(inner, self._session)
        if inner.word(0) == "EXECUTE":
            raise UnreadableError(diagnostics.dynamic_sql(self._session.place()))
        name, end = inner.variable(0)
        if name in self.cursors.queries:
            self._pass_arguments(name, inner, end)
            return self.cursors.result(name)
        return Result([("", self.value(inner))])

    def declare(self, span: TokenSpan) -> None:
        while span.word(0) in ("OR", "REPLACE", "VARIABLE", "VAR") and span.word(1) not in _ASSIGNING:
            span = span.part(1)
        if span.word(0) in ("TYPE", "PRAGMA", "SUBTYPE") and span.find(_ASSIGNING) == span.size:
            if span.word(0) == "TYPE" and span.word(2) == "IS":
                define_type(span, self._session)
            return
        name, end = span.variable(1 if span.word(0) == "CURSOR" else 0)
        query_start = span.find(["FOR", "IS"]) + 1
        if span.find(["CURSOR"]) < query_start <= span.size:
            self._declare_cursor(name, span, query_start)
        elif self._session.dialect.has_table_variables and span.find(["TABLE"]) < span.size:
            self._declare_table(span.part(0, end).text, span)
        elif span.says(end, "ALIAS", "FOR"):
            self._aliases[name] = span.variable(end + 2)[0]
            self._session.variables[name] = self.value(span.part(end + 2))._replace(
                expression=None, line=None
            )
        elif not self.declare_of_type(span.part(0, end).text, span.part(span.skip(end, "AS"))):
            self.shapes[name] = members_of_type(span.part(end), self._session)
            names = [name]
            while span.word(end) == ",":
                name, end = span.variable(end + 1)
                names.append(name)
            self._declare_values(names, span.part(span.find(_ASSIGNING) + 1))

    def declare_of_type(self, name: str, type_: TokenSpan) -> bool:
        """Declare a table variable if `type_` is one of the project's table types, and say whether it is."""
        dialect = self._session.dialect
        defined = type_named(type_, self._session) if dialect.has_table_variables else None
        if defined is None or defined.body is None:
            return False
        columns = (
            " ".join(defined.body.text.splitlines()) if "--" not in defined.body.text else defined.body.text
        )
        for node in structure_of(f"DECLARE @t TABLE {columns}", dialect, type_.line):
            if isinstance(node, Declaration):
                self._declare_table(name, node.span)
        return True

    def _declare_cursor(self, name: str, span: TokenSpan, query_start: int) -> None:
        opening = span.find(["("])
        listed = span.inside_brackets(opening).split() if opening < query_start else []
        self.cursors.parameters[name] = [item.variable(0)[0] for item in listed]
        self.cursors.queries[name] = span.part(query_start)

    def _declare_table(self, name: str, span: TokenSpan) -> None:
        session = self._session
        create_table = (TokenType.CREATE, "CREATE"), (TokenType.TABLE, "TABLE"), (TokenType.VAR, "t")
        tree = session.parse(span.replacing(0, span.find(["TABLE"]) + 1, *create_table))
        declare_table((session.dialect.part(name, False),), tree.this.expressions, session)

    def _declare_values(self, names: Sequence[str], initial: TokenSpan) -> None:
        session = self._session
        for name in names:
            # A dry run keeps what the earlier rounds of its loop have found.
            if not self._is_settling or name not in session.variables:
                session.variables[name] = Value(logic="null")
            if initial.tokens:
                self._set(name, initial, is_fresh=not session.context.is_conditional)

    def assign(self, span: TokenSpan) -> None:
        """`SET a = 1, b = 2`, `SET (a, b) = ...`, `LET a := 1` and `a := 1`."""
        head = span.word(0)
        if head == "LET" or (head == "SET" and span.find(["CURSOR"]) < span.size):
            self.declare(span.part(1))
        elif head == "SET":
            says_variable = span.word(1) in ("VARIABLE", "VAR") and span.word(2) not in _ASSIGNING
            rest = span.part(2 if says_variable else 1)
            items = rest.split() if self._session.dialect.set_takes_a_list else [rest]
            for item in items:
                self._assign_item(item, is_set=True)
        else:
            self._assign_item(span, is_set=False)

    def _assign_item(self, item: TokenSpan, *, is_set: bool) -> None:
        equals = item.find([":=", "="])
        names, right = self._targets(item.part(0, equals), is_set=is_set), item.part(equals + 1)
        if not names or not right.tokens:
            return
        if len(names) > 1:
            self.receive(names, self._row(right))
        else:
            earlier, operator = self._session.variables.get(names[0]), item.word(equals - 1)
            self._set(names[0], right, is_adding=operator in _KEEPING_SOME)
            if earlier and operator in _ARITHMETIC:
                self._explain_arithmetic(names[0], operator, earlier)
            self.counts.reset(names[0])

    def _explain_arithmetic(self, name: str, operator: str, earlier: Value) -> None:
        """`@a += 1` has been stored as either of the old value and 1, which have its inputs."""
        value = self._session.variables[name]
        if value.work.role != "choice" or not (right := value.work.uses[-1][2]).text:
            return
        uses = (name, earlier.inputs, earlier.work), *right.uses
        work = replace(right, text=f"{name} {operator} ({right.text})", uses=uses)
        if self._session.context.is_conditional:
            work = one_of("either", [earlier, value._replace(work=work)]).work
        self._session.variables[name] = value._replace(work=work)

    def get_diagnostics(self, span: TokenSpan) -> None:
        """`GET DIAGNOSTICS n = ROW_COUNT`."""
        for item in span.part(span.find(["DIAGNOSTICS"]) + 1).split():
            if item.word(item.size - 1) == "ROW_COUNT":
                name, _ = item.variable(0)
                logic = self._session.variable(name.removeprefix("@"), is_marked=name.startswith("@")).logic
                rows = self.counts.readable(self.counts.last.get("statement", NO_ROWS))
                self._session.assign(name, Value(rows=rows))
                self._session.variables[name] = self._session.variables[name].with_logic(logic)

    def take_output(self, name: str, value: Value) -> None:
        """A routine sets a variable. One constant in the place of another changes nothing."""
        earlier = self._session.variables.get(name.partition(".")[0])
        if holds_data(value) or (earlier and holds_data(earlier)):
            self._store(name, value)

    def assigned_by(self, span: TokenSpan) -> list[str]:
        """The variables that a statement which could not be read may have set."""
        head, known = span.word(0), self._session.variables
        if head in ("FETCH", "SELECT"):
            start = span.find(["INTO"]) + 1 if head == "FETCH" else 1
            names = [item.variable(0)[0] for item in span.part(start).split()]
            return [name for name in names if name in known]
        equals = span.find(_ASSIGNING)
        if equals == span.size:
            return []
        if head in ("SET", "LET"):
            return self._targets(span.part(1, equals), is_set=head == "SET")
        if span.variable(0)[0] in known:
            return self._targets(span.part(0, equals), is_set=False)
        return []

    def note_assignments_within(self, span: TokenSpan) -> None:
        """`SELECT @prev, @prev := a` carries a value from row to row, in no set order."""
        session = self._session
        if not session.dialect.expressions_set_variables or ":=" not in session.statement.sql:
            return
        names = [span.variable(index - 2)[0] for index in range(2, span.size) if span.word(index) == ":="]
        doubt = diagnostics.unsupported("A variable that a query both sets and reads", session.place())
        self.doubt([name for name in names if name.startswith("@")], doubt)

    def doubt(self, names: Iterable[str], doubt: Doubt) -> None:
        for name in names:
            self._session.assign(name, Value(logic="unknown").doubted(doubt), adding=True)

    def may_be_set(self, names: Iterable[str], doubt: Doubt) -> None:
        """As `doubt`, where nothing is known to compute them anew."""
        variables = self._session.variables
        for name in (name.partition(".")[0] for name in names):
            unset = self._session.variable(name.removeprefix("@"), is_marked=name.startswith("@"))
            variables[name] = variables.get(name, unset).doubted(doubt)

    def receive(self, names: Sequence[str], result: Result) -> None:
        """Put a row into variables, or into one that is a record."""
        session, columns = self._session, result.columns
        members = self.shapes.get(names[0], ()) if len(names) == 1 else ()
        if (
            len(members) == len(columns)
            and not is_open(columns)
            and members != [n.lower() for n, _ in columns]
        ):
            columns = list(zip(members, values_of(columns), strict=True))
        if len(names) == 1 and (len(columns) != 1 or is_open(columns)):
            values = [row_of(columns)]
        elif len(names) == 1:
            # It may be a record of one field, or that field's value.
            [(_, only)] = columns
            values = [only._replace(fields=only.fields or dict(columns))]
        else:
            doubt = diagnostics.unknown_positions("INTO", session.place())
            if len(columns) != len(names) and not is_open(columns):
                doubt = session.mistake(
                    diagnostics.column_count("INTO", len(names), len(columns), session.place())
                )
            values = aligned(columns, names, doubt)
        for name, value in zip(names, values, strict=True):
            self._store(name, taken_from(value, result.rows))

    def iterate(self, names: Sequence[str], source: TokenSpan) -> Rows:
        """Set a loop's variables, and return what decides how often it runs."""
        for name in names:
            self._session.variables.pop(name, None)
        result = self.result(source) if names else Result([("", self.value(source))])
        if not result.rows.logic:
            rows = RowDraft()
            rows.decide("filter", [value for _, value in result.columns])
            result = result._replace(rows=rows.finish())
        if names:
            self.receive(names, result)
        return result.rows

    def use_cursor(self, span: TokenSpan) -> Rows:
        """OPEN and FETCH. Returns the rows that are fetched."""
        if span.word(0) == "OPEN":
            name, end = span.variable(1)
            if (query := span.find(["FOR"]) + 1) < span.size:
                self.cursors.queries[name] = span.part(query)
                result = self.cursors.result(name)
                if name in self._session.variables:
                    # A routine may hand the cursor to its caller.
                    self._session.assign(name, taken_from(row_of(result.columns), result.rows))
            self._pass_arguments(name, span, end)
        elif (into := span.find(["INTO", "BULK COLLECT INTO"])) < span.size:
            names = [span.variable(index)[0] for index in range(1, into)]
            cursor = next((name for name in names if name in self.cursors.queries), "")
            targets = span.part(into + 1, span.find(["LIMIT"], into))
            result = self.cursors.result(cursor) if cursor else self._handed_cursor(names)
            self.receive(self._targets(targets, is_set=False), result)
            self.counts.note("fetch", result.rows, cursor)
            return result.rows
        return NO_ROWS

    def _handed_cursor(self, names: Sequence[str]) -> Result:
        """The rows of a cursor that another routine has opened."""
        session = self._session
        value = next((session.variables[name] for name in names if name in session.variables), Value())
        if value.fields:
            return Result(members_of(value, session, session.place()), value.rows)
        doubt = diagnostics.unsupported("A cursor that is not declared here", session.place())
        return Result([(STAR, value.doubted(doubt))], Rows(doubts=frozenset([doubt])))

    def _pass_arguments(self, cursor: str, span: TokenSpan, opening: int) -> None:
        arguments = span.inside_brackets(opening).split() if span.word(opening) == "(" else []
        for name, argument in zip(self.cursors.parameters.get(cursor, ()), arguments, strict=False):
            self._session.variables[name] = self.value(argument)

    def _targets(self, span: TokenSpan, *, is_set: bool) -> list[str]:
        """The variables, or members of records, that the left side of an assignment names."""
        names = []
        for item in _unbracketed(span).split():
            name, end = item.variable(0)
            if item.word(end) == "(" and self._session.dialect.has_collection_variables:
                end = item.after_brackets(end)
            if item.word(end) == ".":
                name += "." + item.variable(end + 1)[0]
            names.append(name)
        if is_set and self._session.dialect.set_declares_variables:
            return [f"@{name}" for name in names]
        if is_set and len(names) == 1 and self._is_setting(names[0]):
            return []
        return names

    def _is_setting(self, name: str) -> bool:
        """SET of a name that was never declared chooses a setting."""
        return not name.startswith("@") and name.partition(".")[0] not in self._session.variables

    def _row(self, span: TokenSpan) -> Result:
        session, inner = self._session, _unbracketed(span)
        if is_query(inner):
            return query_result(inner, session)
        if len(inner.split()) > 1:
            return query_result(inner.as_query(), session)
        return Result(members_of(self.value(span), session, session.place()))

    def _set(self, name: str, span: TokenSpan, *, is_fresh: bool = False, is_adding: bool = False) -> None:
        session = self._session
        inner = _unbracketed(span)
        if inner.word(0) in ("EXECUTE", "CALL"):
            self.sketches.assign(name, self.sketches.of(inner))
            raise UnreadableError(diagnostics.dynamic_sql(session.place()))
        if inner.word(0) in ("INSERT", "UPDATE", "DELETE", "MERGE", "CREATE"):
            read_statement(Repaired(inner), session)
            return
        if is_query(inner):
            self.cursors.queries[name] = inner
        value, text = self.value(span), self.sketches.of(span)
        if is_fresh:
            session.variables.pop(name, None)
        self._store(name, value, is_adding)
        self.sketches.assign(name, text, is_adding=is_adding)
        if (
            span.size == 1
            and span.string(0) is not None
            and not session.context.is_conditional
            and not is_adding
        ):
            session.texts[name] = text

    def _store(self, name: str, value: Value, is_adding: bool = False) -> None:
        record, _, member = name.partition(".")
        if member:
            self._store_member(record, member, value)
        else:
            if self.on_member:
                self.on_member(self.meant_by(name), "", value)
            self._session.assign(name, value, adding=is_adding)

    def _store_member(self, record: str, member: str, value: Value) -> None:
        session = self._session
        if self.on_member:
            self.on_member(self.meant_by(record), member, value)
        earlier = session.variables.get(record, Value())
        kept = earlier.fields or dict.fromkeys(self.shapes.get(record, ()), _UNSET)
        if earlier.inputs and not earlier.fields:
            kept = {STAR: earlier}
        member = next((name for name in kept if name.lower() == member), member)
        value = value._replace(rows=value.rows.including(session.context.guard))
        if kept.get(member, _UNSET) is not _UNSET and session.context.is_conditional:
            value = one_of("either", [kept[member], value])
        session.variables[record] = struct_of({**kept, member: value})._replace(rows=earlier.rows)


def _reach_of(value: Value) -> object:
    return {(edge.dataset, edge.column) for edge in value.inputs}, value.doubts, value.rows.inputs


def _with_logic_of(first: Value, value: Value) -> Value:
    known = first.fields or {}
    fields = value.fields and {
        name: _with_logic_of(known[name], member) if name in known else member
        for name, member in value.fields.items()
    }
    return value._replace(logic=first.logic, fields=fields)


def _unbracketed(span: TokenSpan) -> TokenSpan:
    return span.inside_brackets(0) if span.word(0) == "(" else span


def taken_from(value: Value, rows: Rows) -> Value:
    """A value taken from a query: which rows that has decides it too."""
    return value._replace(rows=value.rows.including(rows), logic=logic_of("taken", [value.logic, rows.logic]))
