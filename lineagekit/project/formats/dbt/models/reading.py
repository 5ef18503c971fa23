"""The lineage of one form of a model's SQL, held back so that it can be judged before it is stored."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from lineagekit.model.build.builder import GraphBuilder
from lineagekit.model.build.catalog import CatalogEntry, Field
from lineagekit.model.build.needs.judge import Noted
from lineagekit.model.build.relation import Relation
from lineagekit.model.build.scopes import Scope
from lineagekit.model.build.values import NO_ROWS, Rows, Value
from lineagekit.model.build.work.rewriting import rewritten
from lineagekit.model.build.work.steps import Work
from lineagekit.model.build.writes import Effect
from lineagekit.model.datasets import Step
from lineagekit.model.diagnostics import Diagnostic, Doubt
from lineagekit.project.formats.dbt.render.lines import PlacedSql
from lineagekit.sql.reader import read_sql
from lineagekit.sql.state.script import SqlScript
from lineagekit.sql.state.writer import GraphWriter

Write = tuple[CatalogEntry, Relation, Step]


@dataclass
class Reading:
    script: SqlScript
    writes: list[Write] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    needs: list[Noted] = field(default_factory=list)
    fields: Sequence[Field] | None = None
    """Those that it gives the model's table."""
    files: dict[str, str] = field(default_factory=dict)
    """For each column of the last write that is written in another file, that file."""

    @property
    def has_errors(self) -> bool:
        doubts = [doubt for _, relation, _ in self.writes for doubt in doubts_of(relation)]
        found = [*self.diagnostics, *(doubt.diagnostic for doubt in doubts)]
        return any(one.severity == "error" for one in found)


class _HoldingWriter(GraphWriter):
    def __init__(
        self, builder: GraphBuilder, model: CatalogEntry | None, sql: PlacedSql, reading: Reading
    ) -> None:
        super().__init__(builder)
        self._model, self._sql, self._reading = model, sql, reading

    def write(
        self, entry: CatalogEntry, relation: Relation, step: Step, scope: Scope, effect: Effect
    ) -> None:
        places = {name: self._sql.place(value.line or step.line) for name, value in relation.columns}
        self._reading.files = {
            name: place.file for name, place in places.items() if place.file and place.file != step.file
        }
        relation = rewritten(relation, self._placed_step)
        columns = [
            (name, self._value(value)._replace(line=places[name].line)) for name, value in relation.columns
        ]
        self._reading.writes.append(
            (entry, Relation(columns, self._rows(relation.rows)), replace(step, line=None))
        )

    def set_fields(self, entry: CatalogEntry, fields: Sequence[Field]) -> None:
        if entry is self._model:
            self._reading.fields = fields
        else:
            super().set_fields(entry, fields)

    def report(self, diagnostic: Diagnostic) -> None:
        self._reading.diagnostics.append(self._placed(diagnostic))

    def note_needs(self, needs: tuple[Noted, ...]) -> None:
        for noted in needs:
            file, line = self._sql.place(noted.need.line)
            self._reading.needs.append(noted._replace(need=replace(noted.need, file=file, line=line)))

    def _placed_step(self, step: Work) -> Work:
        if step.file != self._reading.script.file:
            return step
        file, line = self._sql.place(step.line)
        return replace(step, file=file, line=line)

    def _value(self, value: Value) -> Value:
        return value._replace(doubts=self._doubts(value.doubts), rows=self._rows(value.rows))

    def _rows(self, rows: Rows) -> Rows:
        return rows._replace(doubts=self._doubts(rows.doubts)) if rows.doubts else rows

    def _doubts(self, doubts: frozenset[Doubt]) -> frozenset[Doubt]:
        return frozenset(doubt._replace(diagnostic=self._placed(doubt.diagnostic)) for doubt in doubts)

    def _placed(self, found: Diagnostic) -> Diagnostic:
        if found.file != self._reading.script.file:
            return found
        file, line = self._sql.place(found.line)
        return replace(found, file=file, line=line)


def read_held(
    script: SqlScript, sql: PlacedSql, model: CatalogEntry | None, builder: GraphBuilder
) -> Reading:
    """`sql` is the text of `script`. The reading has the lines of the files that wrote it."""
    reading = Reading(script)
    read_sql(script, builder, _HoldingWriter(builder, model, sql, reading))
    return reading


def store(reading: Reading, builder: GraphBuilder) -> None:
    for write in reading.writes:
        builder.write(*write)
    for found in reading.diagnostics:
        builder.report(found)
    if reading.needs:
        builder.note_needs(tuple(reading.needs))


def doubts_of(relation: Relation) -> frozenset[Doubt]:
    return relation.rows.doubts.union(*(value.doubts | value.rows.doubts for _, value in relation.columns))


def doubted(relation: Relation, doubt: Doubt) -> Relation:
    rows = relation.rows.including(NO_ROWS._replace(doubts=frozenset([doubt])))
    return Relation([(name, value.doubted(doubt)) for name, value in relation.columns], rows)


def all_rows(relation: Relation) -> Rows:
    """With the row inputs that its values bring."""
    rows = relation.rows
    for _, value in relation.columns:
        rows = rows.including(value.rows)
    return rows
