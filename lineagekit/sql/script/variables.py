"""Declaring, setting and reading variables. A variable stands for the query that set it."""

from collections.abc import Callable, Iterable, Sequence

from sqlglot import TokenType

from lineagekit.model.build.values import Rows, Value, computed, logic_of, one_of, struct_of
from lineagekit.model.diagnostics import Doubt
from lineagekit.sql import diagnostics
from lineagekit.sql.diagnostics import UnreadableError
from lineagekit.sql.expressions import described
from lineagekit.sql.parse.rewrites import Repaired
from lineagekit.sql.parse.tokens import TokenSpan
from lineagekit.sql.query.members import members_of, row_of
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.script.cursors import Cursors, is_query, query_result
from lineagekit.sql.script.sketches import Sketches
from lineagekit.sql.state.result import Result, RowDraft, aligned, is_open
from lineagekit.sql.state.session import Session
from lineagekit.sql.state.writer import DiscardingWriter
from lineagekit.sql.statements.create import declare_table
from lineagekit.sql.statements.dispatch import read_statement

_ASSIGNING = (":=", "=", "DEFAULT")
_KEEPING_SOME = ("+", "-", "*", "/", ")", "]")
"""Before `=`, these show that the old value counts too, as in `@a += 1` and `a[1] := 2`."""
_MOST_DRY_RUNS = 8


class Variables:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.cursors = Cursors(session)
        self.sketches = Sketches()
        self._is_settling = False

    def settle(self, one_round: Callable[[], None]) -> None:
        """Make dry runs of a loop until no variable gains an input.

        One that is set late in a round is read early in the next. The loops within need no dry runs of
        their own meanwhile.
        """
        if self._is_settling:
            return
        session = self._session
        writer, session.writer = session.writer, DiscardingWriter()
        self._is_settling = True
        for _ in range(_MOST_DRY_RUNS):
            before = self._reach()
            one_round()
            if self._reach() == before:
                break
        self._is_settling = False
        session.writer = writer

    def _reach(self) -> dict[str, object]:
        """All that can grow as a loop goes round."""
        reach: dict[str, object] = {}
        for name, value in self._session.variables.items():
            columns = {(edge.dataset, edge.column) for edge in value.inputs}
            reach[name] = columns, value.doubts, value.rows.inputs
        return reach

    def value(self, span: TokenSpan) -> Value:
        """The value of an expression. One that holds no query need not be parsed: it reads only variables."""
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
            return
        name, end = span.variable(1 if span.word(0) == "CURSOR" else 0)
        query_start = span.find(["FOR", "IS"]) + 1
        if span.find(["CURSOR"]) < query_start <= span.size:
            self._declare_cursor(name, span, query_start)
        elif self._session.dialect.has_table_variables and span.find(["TABLE"]) < span.size:
            self._declare_table(span.part(0, end).text, span)
        else:
            names = [name]
            while span.word(end) == ",":
                name, end = span.variable(end + 1)
                names.append(name)
            self._declare_values(names, span.part(span.find(_ASSIGNING) + 1))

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
            self._set(names[0], right, is_adding=item.word(equals - 1) in _KEEPING_SOME)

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

    def receive(self, names: Sequence[str], result: Result) -> None:
        """Put a row into variables, or into one that is a record."""
        session, columns = self._session, result.columns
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

    def use_cursor(self, span: TokenSpan) -> None:
        """OPEN and FETCH."""
        if span.word(0) == "OPEN":
            name, end = span.variable(1)
            if (query := span.find(["FOR"]) + 1) < span.size:
                self.cursors.queries[name] = span.part(query)
                self.cursors.result(name)
            self._pass_arguments(name, span, end)
        elif (into := span.find(["INTO"])) < span.size:
            names = (span.variable(index)[0] for index in range(1, into))
            cursor = next((name for name in names if name in self.cursors.queries), "")
            targets = span.part(into + 1, span.find(["LIMIT"], into))
            self.receive(self._targets(targets, is_set=False), self.cursors.result(cursor))

    def _pass_arguments(self, cursor: str, span: TokenSpan, opening: int) -> None:
        arguments = span.inside_brackets(opening).split() if span.word(opening) == "(" else []
        for name, argument in zip(self.cursors.parameters.get(cursor, ()), arguments, strict=False):
            self._session.variables[name] = self.value(argument)

    def _targets(self, span: TokenSpan, *, is_set: bool) -> list[str]:
        """The variables, or members of records, that the left side of an assignment names."""
        names = []
        for item in _unbracketed(span).split():
            name, end = item.variable(0)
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
            earlier = self._session.variables.get(record, Value())
            kept = earlier.fields or {}
            if member in kept and self._session.context.is_conditional:
                value = one_of("either", [kept[member], value])
            self._session.variables[record] = struct_of({**kept, member: value})._replace(rows=earlier.rows)
        else:
            self._session.assign(name, value, adding=is_adding)


def _unbracketed(span: TokenSpan) -> TokenSpan:
    return span.inside_brackets(0) if span.word(0) == "(" else span


def taken_from(value: Value, rows: Rows) -> Value:
    """A value taken from a query: which rows that has decides it too."""
    return value._replace(rows=value.rows.including(rows), logic=logic_of("taken", [value.logic, rows.logic]))
