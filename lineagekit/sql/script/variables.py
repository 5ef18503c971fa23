"""Variables and cursors. A variable stands for the query that set it."""

from collections.abc import Iterable, Sequence

from sqlglot import TokenType

from lineagekit.model.build.values import Rows, Value, computed, logic_of, one_of, struct_of
from lineagekit.model.diagnostics import Doubt
from lineagekit.sql import diagnostics
from lineagekit.sql.expressions import described
from lineagekit.sql.parse.rewrites import Repaired
from lineagekit.sql.parse.table_references import UNKNOWN_PART
from lineagekit.sql.parse.tokens import TokenSpan
from lineagekit.sql.query.members import members_of, row_of
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.state.result import Result, RowDraft, aligned, is_open, values_of
from lineagekit.sql.state.session import UnreadableError
from lineagekit.sql.statements.ddl import declare_table
from lineagekit.sql.statements.dispatch import Statements

_ASSIGNING = (":=", "=", "DEFAULT")
_MARKED = ("snowflake", "duckdb")
"""Where `SET a = 1` makes a variable that is not read by its bare name."""


class Variables:
    def __init__(self, statements: Statements) -> None:
        self._statements, self._session = statements, statements.session
        self._cursors: dict[str, TokenSpan] = {}
        self._parameters: dict[str, list[str]] = {}
        self._sketches: dict[str, str] = {}
        self.prepared: set[str] = set()

    def reach(self) -> object:
        """All that can grow as a loop goes round."""
        variables = self._session.variables
        return {name: ({e[:2] for e in v.inputs}, v.doubts, v.rows.inputs) for name, v in variables.items()}

    def value(self, span: TokenSpan) -> Value:
        """The value of an expression. One that holds no query need not be parsed: it reads only variables."""
        if not span.tokens:
            return Value()
        has_query = any(token.token_type is TokenType.SELECT for token in span.tokens)
        try:
            select = self._statements.parser.parse(span.as_query() if not _is_query(span) else span)
        except UnreadableError:
            if has_query:
                raise
            return self.mentioned(span)
        is_whole = _is_query(span) or select.args.get("from_") or len(select.expressions) != 1
        return described(select if is_whole else select.expressions[0], Scope(self._session))

    def mentioned(self, span: TokenSpan) -> Value:
        """A value computed from every variable that `span` names."""
        names = dict.fromkeys(span.variable(place)[0] for place in range(span.size))
        values = [self._session.variables[name] for name in names if name in self._session.variables]
        return computed(" ".join(names), [("transformation", value) for value in values])

    def result(self, span: TokenSpan) -> Result:
        """The rows of a query, a cursor or a table variable; or else one value."""
        inner = span
        while inner.word(0) == "(" and inner.after_brackets(0) == inner.size:
            inner = inner.inside_brackets(0)
        if _is_query(inner):
            return self._statements.query(inner)
        if inner.word(0) == "EXECUTE":
            raise UnreadableError(diagnostics.dynamic_sql(self._session.place()))
        name, end = inner.variable(0)
        if name in self._cursors:
            self._pass_arguments(name, inner, end)
            return self.cursor_result(name)
        return Result([("", self.value(inner))])

    def returned(self, results: Sequence[Result], outputs: Sequence[str]) -> Result | None:
        """What a function gives, whichever of its RETURNs it leaves by, and by the variables in `outputs`."""
        assigned = [(name, self._session.variables.get(name, Value())) for name in outputs]
        if any(value.inputs or value.doubts or value.rows.datasets for _, value in assigned):
            results = [*results, Result(assigned)]
        if not results:
            return None
        rows = RowDraft()
        for result in results:
            rows.add(result.rows)
        whole = rows.finish()
        names = outputs or [name for name, _ in results[0].columns]
        doubt = diagnostics.unknown_positions("A function's result", self._session.place())
        table = [
            values_of(result.columns)
            if len(result.columns) == len(names)
            else aligned(result.columns, names, doubt)
            for result in results
        ]
        merged = [_within(one_of("return", branches), whole) for branches in zip(*table, strict=True)]
        return Result(list(zip(names, merged, strict=True)), whole)

    def declare(self, span: TokenSpan) -> None:
        session = self._session
        while span.word(0) in ("OR", "REPLACE", "VARIABLE", "VAR") and span.word(1) not in _ASSIGNING:
            span = span.part(1)
        name, end = span.variable(int(span.word(0) == "CURSOR"))
        if span.word(0) in ("TYPE", "PRAGMA", "SUBTYPE") and span.find(_ASSIGNING) == span.size:
            return
        query = span.find(["FOR", "IS"]) + 1
        if span.find(["CURSOR"]) < query <= span.size:
            opening = span.find(["("])
            listed = span.inside_brackets(opening).split() if opening < query else []
            self._parameters[name] = [item.variable(0)[0] for item in listed]
            self._cursors[name] = span.part(query)
        elif session.dialect.family == "tsql" and (table := span.find(["TABLE"])) < span.size:
            made = (TokenType.CREATE, "CREATE"), (TokenType.TABLE, "TABLE"), (TokenType.VAR, "t")
            definitions = self._statements.parser.parse(span.replacing(0, table + 1, *made)).this.expressions
            declare_table((session.dialect.part(span.part(0, end).text, False),), definitions, session)
        else:
            names = [name]
            while span.word(end) == ",":
                name, end = span.variable(end + 1)
                names.append(name)
            start = span.find(_ASSIGNING) + 1
            for name in names:
                if not session.is_rehearsal or name not in session.variables:
                    session.variables[name] = Value(logic="null")
                if start < span.size:
                    self._set(name, span.part(start), is_fresh=not session.is_conditional)

    def assign(self, span: TokenSpan) -> None:
        """`SET a = 1, b = 2`, `SET (a, b) = ...`, `LET a := 1` and `a := 1`."""
        head = span.word(0)
        if head == "LET" or (head == "SET" and span.find(["CURSOR"]) < span.size):
            self.declare(span.part(1))
            return
        if head == "SET":
            span = span.part(1 + (span.word(1) in ("VARIABLE", "VAR") and span.word(2) not in _ASSIGNING))
        for item in (
            span.split() if head == "SET" and self._session.dialect.family in ("mysql", "spark") else [span]
        ):
            equals = item.find(_ASSIGNING[:2])
            names = self._targets(item.part(0, equals), is_set=head == "SET")
            if not names or equals + 1 >= item.size:
                continue
            if len(names) > 1:
                self.receive(names, self._row(item.part(equals + 1)))
            else:
                is_adding = item.word(equals - 1) in ("+", "-", "*", "/", ")", "]")
                self._set(names[0], item.part(equals + 1), is_adding=is_adding)

    def assigned_by(self, span: TokenSpan) -> list[str]:
        """The variables that a statement which could not be read may have set."""
        if span.word(0) in ("FETCH", "SELECT"):
            start = span.find(["INTO"]) + 1 if span.word(0) == "FETCH" else 1
            names = [item.variable(0)[0] for item in span.part(start).split()]
            return [name for name in names if name in self._session.variables]
        equals = span.find(_ASSIGNING)
        start = int(span.word(0) in ("SET", "LET"))
        is_assignment = equals < span.size and (start or span.variable(0)[0] in self._session.variables)
        return self._targets(span.part(start, equals), is_set=span.word(0) == "SET") if is_assignment else []

    def note_assignments_within(self, span: TokenSpan) -> None:
        """MySQL's `SELECT @prev, @prev := a` carries a value from row to row, in no set order."""
        if self._session.dialect.family == "mysql" and ":=" in self._session.sql:
            names = [span.variable(p - 2)[0] for p in range(2, span.size) if span.word(p) == ":="]
            doubt = diagnostics.unsupported(
                "A variable that a query both sets and reads", self._session.place()
            )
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
            values = [columns[0][1]._replace(fields=columns[0][1].fields or dict(columns))]
        else:
            doubt = diagnostics.unknown_positions("INTO", session.place())
            if len(columns) != len(names) and not is_open(columns):
                doubt = session.mistake(
                    diagnostics.column_count("INTO", len(names), len(columns), session.place())
                )
            values = aligned(columns, names, doubt)
        for name, value in zip(names, values, strict=True):
            self._store(name, _within(value, result.rows))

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
                self._cursors[name] = span.part(query)
                self.cursor_result(name)
            self._pass_arguments(name, span, end)
        elif (into := span.find(["INTO"])) < span.size:
            names = (span.variable(place)[0] for place in range(1, into))
            cursor = next((name for name in names if name in self._cursors), "")
            targets = span.part(into + 1, span.find(["LIMIT"], into))
            self.receive(self._targets(targets, is_set=False), self.cursor_result(cursor))

    def cursor_result(self, name: str) -> Result:
        session = self._session
        query = self._cursors.get(name)
        if query is None:
            raise UnreadableError(
                diagnostics.unsupported("A cursor that is not declared here", session.place())
            )
        if query.word(0) != "(" and not _is_query(query):
            if query.variable(0)[0] in self._cursors.keys() - {name}:
                return self.cursor_result(query.variable(0)[0])
            raise UnreadableError(diagnostics.dynamic_sql(session.place()))
        for parameter in self._parameters.get(name, ()):
            session.variables.setdefault(parameter, Value(logic="parameter"))
        ends = [
            p
            for p in query.outside_brackets()
            if query.word(p) == "FOR" and query.word(p + 1) in ("READ", "UPDATE")
        ]
        return self._statements.query(query.part(0, ends[0]) if ends else query)

    def sketch(self, span: TokenSpan) -> str:
        """The text that an expression of strings and variables makes, as far as that is known."""
        pieces: list[str] = []
        for place in range(span.size):
            text = span.string(place)
            if text is None and span.word(place - 1) not in ("@", ":", "$"):
                text = self._sketches.get(span.variable(place)[0])
            if text is not None:
                pieces.append(text)
            elif pieces and pieces[-1] != UNKNOWN_PART and span.word(place).replace("_", "").isalnum():
                is_known = (
                    span.word(place - 1) in ("@", ":", "$") and span.variable(place - 1)[0] in self._sketches
                )
                pieces += [] if is_known else [UNKNOWN_PART]
        text = "".join(pieces)[:100_000]
        return text.replace("%I", UNKNOWN_PART).replace("%s", UNKNOWN_PART).replace("%L", UNKNOWN_PART)

    def _pass_arguments(self, cursor: str, span: TokenSpan, opening: int) -> None:
        arguments = span.inside_brackets(opening).split() if span.word(opening) == "(" else []
        for name, argument in zip(self._parameters.get(cursor, ()), arguments, strict=False):
            self._session.variables[name] = self.value(argument)

    def _targets(self, span: TokenSpan, *, is_set: bool) -> list[str]:
        mark = "@" if is_set and self._session.dialect.family in _MARKED else ""
        names = []
        for item in (span.inside_brackets(0) if span.word(0) == "(" else span).split():
            name, end = item.variable(0)
            names.append(mark + name + (f".{item.variable(end + 1)[0]}" if item.word(end) == "." else ""))
        family, known = self._session.dialect.family, self._session.variables
        # Elsewhere, SET of a name that was never declared chooses a setting.
        is_setting = is_set and family not in _MARKED and len(names) == 1 and names[0][:1] != "@"
        return [] if is_setting and names[0].partition(".")[0] not in known else names

    def _row(self, span: TokenSpan) -> Result:
        inner = span.inside_brackets(0) if span.word(0) == "(" else span
        if _is_query(inner) or len(inner.split()) > 1:
            return self._statements.query(inner if _is_query(inner) else inner.as_query())
        return Result(members_of(self.value(span), self._session, self._session.place()))

    def _set(self, name: str, span: TokenSpan, *, is_fresh: bool = False, is_adding: bool = False) -> None:
        session = self._session
        inner = span.inside_brackets(0) if span.word(0) == "(" else span
        if inner.word(0) in ("EXECUTE", "CALL"):
            self._sketches[name] = self.sketch(inner)
            raise UnreadableError(diagnostics.dynamic_sql(session.place()))
        if inner.word(0) in ("INSERT", "UPDATE", "DELETE", "MERGE", "CREATE"):
            self._statements.read(Repaired(inner), is_last=False)
            return
        if _is_query(inner):
            self._cursors[name] = inner
        value, text = self.value(span), self.sketch(span)
        if is_fresh:
            session.variables.pop(name, None)
        self._store(name, value, is_adding)
        self._sketches[name] = (self._sketches.get(name, "") if is_adding else "") + text
        if span.size == 1 and span.string(0) is not None and not session.is_conditional and not is_adding:
            session.texts[name] = text

    def _store(self, name: str, value: Value, is_adding: bool = False) -> None:
        record, _, member = name.partition(".")
        if member:
            earlier = self._session.variables.get(record, Value())
            kept = earlier.fields or {}
            if member in kept and self._session.is_conditional:
                value = one_of("either", [kept[member], value])
            self._session.variables[record] = struct_of({**kept, member: value})._replace(rows=earlier.rows)
        else:
            self._session.assign(name, value, adding=is_adding)


def _is_query(span: TokenSpan) -> bool:
    return span.word(0) in ("SELECT", "WITH")


def _within(value: Value, rows: Rows) -> Value:
    """A value taken from a query: which rows that has decides it too."""
    return value._replace(rows=value.rows.including(rows), logic=logic_of("taken", [value.logic, rows.logic]))
