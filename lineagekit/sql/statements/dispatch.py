"""Reading one statement that queries, defines or changes data."""

from typing import Any

from sqlglot import TokenType, exp

from lineagekit.model.build.catalog import CatalogEntry, Field
from lineagekit.model.build.fingerprints import fingerprint
from lineagekit.model.build.relation import Relation, unreadable
from lineagekit.model.diagnostics import Doubt
from lineagekit.model.inputs import STAR
from lineagekit.sql import diagnostics
from lineagekit.sql.parse.parser import Parser
from lineagekit.sql.parse.rewrites import Repaired
from lineagekit.sql.parse.table_references import Name, mentions_in
from lineagekit.sql.parse.tokens import TokenSpan
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.select import read_query, with_ctes
from lineagekit.sql.query.stars import expand_star
from lineagekit.sql.state.result import Result, stored_columns
from lineagekit.sql.state.session import Session, UnreadableError
from lineagekit.sql.statements import copy, ddl
from lineagekit.sql.statements.changes import read_change

_CHANGES = (exp.Insert, exp.MultitableInserts, exp.Update, exp.Delete, exp.Merge)
_WITHOUT_RESULT = {
    "Create": ddl.create,
    "Cache": ddl.create,
    "Alter": ddl.alter,
    "Copy": copy.copy,
    "LoadData": copy.load_data,
    "Export": copy.export_data,
}
QUERY_WORDS = ("SELECT", "WITH", "(", "FROM", "VALUES", "TABLE", "PIVOT", "UNPIVOT")


class Statements:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.parser = Parser(session)
        self._results = 0
        session.read_query, session.read_change, session.expand_star = read_query, read_change, expand_star

    def query(self, span: TokenSpan) -> Result:
        """The result of a query, which is not stored."""
        return read_query(self.parser.parse(span), Scope(self.session))

    def read(self, statement: Repaired, *, is_last: bool) -> Result | None:
        """Store what a statement writes. Returns its result if that goes into variables."""
        session, scope = self.session, Scope(self.session)
        tree = self.parser.parse(statement.span)
        if type(tree) in (exp.Create, exp.Alter) and tree.text("kind").upper() not in ("TABLE", "VIEW"):
            raise UnreadableError(
                diagnostics.unsupported(f"What this does to a {tree.text('kind').lower()}", session.place())
            )
        if rule := _WITHOUT_RESULT.get(type(tree).__name__):
            if type(tree) is not exp.Cache or tree.expression:
                rule(tree, scope)
            return None
        if isinstance(tree, _CHANGES):
            tree.set("returning", self._output(statement.output) or tree.args.get("returning"))
            return read_change(tree, with_ctes(tree, scope))
        if not isinstance(tree, exp.Query | exp.Values | exp.Pivot):
            cause = f"`{statement.span.word(0)[:40] or 'This'}` does not start a statement"
            raise UnreadableError(diagnostics.syntax_error(cause, session.dialect.name, session.place()))
        first = tree
        while isinstance(first, exp.SetOperation | exp.Subquery):
            first = first.this
        variables = _take_assignments(first) if session.dialect.family == "tsql" else []
        result = read_query(tree, scope)
        if variables:
            for name, (_, value) in zip(variables, result.columns, strict=False):
                session.assign(name, value._replace(rows=value.rows.including(result.rows)))
        elif type(first) is exp.Select and first.args.get("into"):
            ddl.select_into(first, result, session)
        elif session.results is not None:
            columns = [
                (str(name), value._replace(line=session.only_line))
                for name, value in stored_columns(result.columns)
            ]
            session.results.append(Relation(columns, result.rows))
        elif not statement.variables and self._is_worth_storing(result, is_last):
            session.create(self._result_entry(result.rows.datasets), result)
        return result

    def give_up(self, span: TokenSpan, doubt: Doubt, *, has_result: bool = False) -> None:
        """Report a statement that cannot be read, and mark as unknown all that it may have written."""
        session = self.session
        if session.is_rehearsal:
            return
        logic = fingerprint(
            " ".join(span.word(place) or token.text for place, token in enumerate(span.tokens))
        )
        found = mentions_in(span, session.dialect)
        reads = [self._entry(name).name for name in found.reads]
        made = [self._entry(name, create=True) for name in found.creates]
        made += [
            session.define(name, temporary=True) for name in found.temporaries if isinstance(name, tuple)
        ]
        changed = [self._entry(name) for name in found.writes]
        if has_result and not made and not changed and span.word(0) in QUERY_WORDS:
            if session.results is not None:
                session.results.append(unreadable(None, reads, doubt, logic))
                return
            made = [self._result_entry(frozenset(reads))]
        if span.word(0) == "ALTER" and span.word(1) != "VIEW" and span.find(["USING"]) == span.size:
            # It moves no data, but the table may now have other columns.
            for entry in (
                changed if span.find(["ADD", "DROP", "CHANGE", "RENAME", "REPLACE"]) < span.size else ()
            ):
                _leave_open(entry, session)
                session.report(doubt, entry.name)
            if changed:
                return
        for entry in dict.fromkeys(made + changed):
            names = [field.name for field in entry.fields or ()] if span.word(0) != "DELETE" else None
            columns, rows = unreadable(names, [name for name in reads if name != entry.name], doubt, logic)
            session.write(entry, list(columns) if span.word(0) != "DELETE" else [], rows)
            if entry in made:
                _leave_open(entry, session)
        if not made and not changed:
            session.report(doubt)

    def _entry(self, name: Name, *, create: bool = False) -> CatalogEntry:
        if isinstance(name, str):
            return self.session.file(name)
        return self.session.define(name) if create else self.session.table(name)[0]

    def _output(self, clause: TokenSpan | None) -> exp.Returning | None:
        if clause is None or (into := clause.find(["INTO"])) == clause.size:
            return None
        items = self.parser.parse(clause.part(0, into).as_query()).expressions
        made = ((TokenType.INSERT, "INSERT"),)
        insert = clause.part(into).replacing(0, 0, *made)
        insert = insert.replacing(
            insert.size, insert.size, (TokenType.SELECT, "SELECT"), (TokenType.NUMBER, "1")
        )
        return exp.Returning(expressions=items, into=self.parser.parse(insert).this)

    def _is_worth_storing(self, result: Result, is_last: bool) -> bool:
        """`SELECT setval(...)` in the midst of a script is not its result."""
        if self.session.is_rehearsal:
            return False
        if result.rows.datasets or result.rows.doubts or any(value.inputs for _, value in result.columns):
            return True
        return is_last and (not self.session.statements_read or all(name for name, _ in result.columns))

    def _result_entry(self, reads: frozenset[str]) -> CatalogEntry:
        session = self.session
        self._results += 1
        name = session.script.target + (f"_{self._results}" if self._results > 1 else "")
        entry = session.catalog.named(name, declare=True)
        # A file is often named after a table that it reads or makes; a dbt model may truly read itself.
        if session.script.name is None and (entry.name in reads or entry in session.written):
            entry = session.catalog.named(f"{name}_result", declare=True)
        return entry


def _leave_open(entry: CatalogEntry, session: Session) -> None:
    if entry.fields and all(field.name != STAR for field in entry.fields):
        session.catalog.set_fields(entry, [*entry.fields, Field(STAR)])


def _take_assignments(select: Any) -> list[str]:
    """Turn T-SQL's `SELECT @a = x` into `SELECT x`, and return the variables."""
    items = select.expressions if type(select) is exp.Select else []
    if not items or not all(type(item) is exp.EQ and type(item.this) is exp.Parameter for item in items):
        return []
    names = [f"@{item.this.name}" for item in items]
    select.set("expressions", [item.expression for item in items])
    return names
