"""Following the statements of one call, in order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from lineagekit.embedded_sql import effects
from lineagekit.embedded_sql.binder import BoundQuery, BoundStatement, Request, discover
from lineagekit.embedded_sql.connections import Scanned
from lineagekit.embedded_sql.hooks import Call
from lineagekit.embedded_sql.objects import Objects, is_relation
from lineagekit.embedded_sql.statements import Statement, table_names
from lineagekit.embedded_sql.variables import strings_written_out
from lineagekit.frames.tracing.calls.escapes import with_values_put_in
from lineagekit.frames.tracing.tracer import RULE_FAILURES, Tracer
from lineagekit.model.build.relation import Relation
from lineagekit.model.build.values import Value

NO_PARAMETERS = Value(logic="parameter")


@dataclass
class Batch:
    tracer: Tracer
    objects: Objects
    call: Call
    statements: Sequence[Statement]
    inputs: Mapping[str, Scanned] = field(default_factory=dict)

    def look_ahead(self) -> None:
        """Find the tables that are there already, before the statements replace or drop them."""
        connection = self.objects.connection(self.call)
        for statement in self.statements:
            references = statement.references
            kept = references.creates if statement.creates_if_absent else ()
            for name in table_names([*references.reads, *references.writes, *kept]):
                if not connection.find(name):
                    discover(self.tracer, connection, name)

    def follow(self, result: Any, parameter: Value = NO_PARAMETERS) -> Relation | None:
        """DuckDB has run them. Gives the lineage of `result`, which is a relation or the connection."""
        has_data = self.tracer.python_values.operands() is not None
        if has_data:
            for statement in self.statements:
                statement.hide_data(strings_written_out(self.tracer))
        try:
            last = self._apply_all(parameter)
        except RULE_FAILURES:
            self.doubt(self.statements)
            return None
        if last is None or result is None:
            return None
        names = [column[0] for column in result.description or ()] or None
        relation = with_values_put_in(self.tracer, last.result(names))
        if is_relation(result):
            is_query = bool(last.session.results)
            lineage = BoundQuery(last, relation, names=names, has_data=has_data) if is_query else relation
            self.objects.note(self.call, result, lineage)
        return relation

    def _apply_all(self, parameter: Value) -> BoundStatement | None:
        connection, last = self.objects.connection(self.call), None
        for statement in self.statements:
            if not effects.follow_command(connection, statement):
                last = self.bind(statement, parameter)
                effects.apply(last)
        return last

    def fail(self) -> None:
        """Those before the one that failed have run, and nothing says which it was."""
        self.doubt(self.statements[:-1])

    def doubt(self, statements: Sequence[Statement]) -> None:
        for statement in statements:
            references = statement.references
            if references.creates or references.temporaries or references.writes:
                effects.doubt_tables_in_memory(self.bind(statement))

    def fill(self) -> None:
        """Python's own values go into the tables that the statements write."""
        for statement in self.statements:
            bound = self.bind(statement, self.tracer.python_values.unknown())
            bound.give_up()
            effects.apply(bound)

    def bind(self, statement: Statement, parameter: Value = NO_PARAMETERS) -> BoundStatement:
        script, connection = self.tracer.script, self.objects.connection(self.call)
        if statement.head == "EXECUTE" and (prepared := connection.prepared.get(statement.span.word(1))):
            statement, parameter = prepared, Value(logic=statement.text())
        line = script.line() or script.location().line or 1
        request = Request(self.tracer, connection, statement, line, parameter, self.inputs)
        return BoundStatement(request, self.objects.variables(self.call))
