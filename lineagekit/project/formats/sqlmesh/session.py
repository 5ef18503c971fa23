"""Reading one rendered model into the graph."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar

from sqlglot import exp

from lineagekit.model.build.builder import GraphBuilder
from lineagekit.model.build.catalog import CatalogEntry
from lineagekit.model.build.relation import Relation, unreadable
from lineagekit.model.build.values import Rows, Value, logic_of
from lineagekit.model.collection_pause import CollectionPause
from lineagekit.model.datasets import DatasetKind, Step
from lineagekit.model.diagnostics import Diagnostic, Doubt
from lineagekit.model.inputs import STAR, Input, RowInput
from lineagekit.model.names import TableName, spell_name
from lineagekit.project.formats.sqlmesh.kinds import Materialization, merge_statement
from lineagekit.project.formats.sqlmesh.macros.unresolved import Reach, Unresolved
from lineagekit.project.formats.sqlmesh.models import Model
from lineagekit.project.formats.sqlmesh.names import shortened
from lineagekit.project.formats.sqlmesh.rendering import Rendered, Rendering
from lineagekit.project.formats.sqlmesh.tokens import identifier, laid_out, text_of
from lineagekit.sql.diagnostics import UnreadableError
from lineagekit.sql.dialects import Dialect, Implied
from lineagekit.sql.parse.parser import SqlglotSilence
from lineagekit.sql.parse.splitter import structure_of
from lineagekit.sql.parse.tokens import TokenSpan
from lineagekit.sql.script.interpreter import Runner
from lineagekit.sql.state.result import Columns, Result, stored_columns
from lineagekit.sql.state.script import SqlScript
from lineagekit.sql.state.session import Session

_Edge = TypeVar("_Edge", Input, RowInput)
_DATASET_KINDS: dict[str, DatasetKind] = {"VIEW": "view", "EMBEDDED": "temporary"}
_NEW_ROWS = CatalogEntry("sqlmesh_new_rows", "frame")
"""The result of the query, as the source of the `MERGE` that stores it."""


class ModelSession(Session):
    """It stores the query's result as the model's kind does, and knows what stands in for a macro."""

    def __init__(self, model: Model, rendering: Rendering, builder: GraphBuilder) -> None:
        texts = [text_of(part.tokens) for part in rendering.parts]
        texts += map(text_of, model.options.values())
        name, secrets = spell_name(model.name), model.secrets
        script = SqlScript(";\n".join(texts), model.dialect.name, model.file, name, name, secrets=secrets)
        super().__init__(script, builder)
        self.dialect = _with_aliases_expanded(model.dialect)
        self._model, self._rendering = model, rendering
        self._entry = builder.catalog.declare(model.name)
        self._runner = Runner(self)
        self._unresolved: Sequence[Unresolved] = ()
        """Those of the present statement."""
        self._reach: dict[Unresolved, Reach] = {}
        self._is_in_query = False
        self._parents: frozenset[str] = frozenset()
        self._selected: Result | None = None
        self._new_rows: Relation | None = None

    def read(self, parents: Sequence[TableName]) -> None:
        """`parents` are the tables that it depends on, although its SQL may not show that."""
        rendering = self._rendering
        for part in rendering.parts:
            for each in part.unresolved:
                stand_in = Result([("", Value(logic=each.logic).doubted(each.doubt()))])
                self.functions.stand_in(each.function, stand_in)
        self._parents = frozenset(self.catalog.table(name).name for name in parents)
        self._run_statements(rendering.before)
        if not self._model.is_source:
            self._read_query(rendering.query)
        self._run_statements(rendering.after)

    @property
    def stores_what_it_selects(self) -> bool:
        """Whether running its SQL alone would give the model's columns."""
        selected = (
            [name.lower() for name, _ in stored_columns(self._selected.columns)] if self._selected else []
        )
        return selected == [field.name.lower() for field in self._entry.fields or ()]

    def _run(self, text: str, line: int) -> None:
        with SqlglotSilence(), CollectionPause():
            self._runner.run_script(structure_of(text, self.dialect, line))

    def _note_unresolved(self, part: Rendered) -> None:
        self._unresolved = [each for each in part.unresolved if each.reach != "schema"]
        self._reach = {each: each.reach for each in self._unresolved}
        for each in part.unresolved:
            if each.reach == "schema":
                self.report(each.doubt(), self._entry.name)

    def _run_statements(self, statements: Sequence[Rendered]) -> None:
        # A bare query among them is not the model's.
        self.results = []
        for statement in statements:
            self._note_unresolved(statement)
            if not statement.is_unknown:
                self._run(laid_out(statement.tokens), statement.tokens[0].line)
            elif statement.unresolved[-1].may_write:
                self.report(statement.unresolved[-1].doubt(), self._entry.name)
        self.results, self._unresolved = None, ()

    def _read_query(self, query: Rendered) -> None:
        self._note_unresolved(query)
        self._is_in_query = True
        if query.tokens and not query.is_unknown:
            self._run(laid_out(query.tokens), query.tokens[0].line)
        self._is_in_query = False
        if self._selected is None:
            self._store_unknown(query)
        else:
            self._merge(self._selected)
        self.catalog.set_kind(self._entry, _DATASET_KINDS.get(self._model.kind, "table"))

    def _store_unknown(self, query: Rendered) -> None:
        model = self._model
        message = "This model has no query after its header. Add its SELECT."
        no_query = Doubt("unknown", Diagnostic("error", "syntax-error", message, model.file, model.line))
        doubt = query.unresolved[0].doubt() if query.unresolved else no_query
        columns, rows = unreadable(
            None, [], doubt, logic_of("macro", (each.logic for each in query.unresolved))
        )
        stored = self._stored(Result(list(columns), rows))
        step = Step("python" if model.code else "sql", model.file, model.line, self.script.name)
        self.builder.create(self._entry, Relation(stored.columns, stored.rows), step)

    def _merge(self, selected: Result) -> None:
        target = ".".join(identifier(part.text, self.dialect) for part in self._model.name)
        names = [
            identifier(field.name, self.dialect) for field in self._entry.fields or () if field.name != STAR
        ]
        if statement := merge_statement(self._model, target, _NEW_ROWS.name, names):
            self._new_rows = Relation(stored_columns(selected.columns), selected.rows)
            self._run(statement, self._model.line)
            self._new_rows = None

    def _stored(self, result: Result) -> Result:
        columns, rows = result.columns, result.rows
        for unresolved, reach in self._reach.items():
            if reach != "value":
                columns = _opened(columns, unresolved, reach)
            if reach == "model":
                rows = rows._replace(doubts=rows.doubts | {unresolved.doubt()}).after(unresolved.logic)
        rows = rows._replace(datasets=rows.datasets | self._parents)
        doubted = [each for part in self._rendering.parts if part.is_unknown for each in part.unresolved]
        for each in (each for each in doubted if each.may_write and each not in self._reach):
            # A statement that is not known may change the table.
            columns = [(name, value.doubted(each.doubt("inferred"))) for name, value in columns]
            rows = rows._replace(doubts=rows.doubts | {each.doubt("inferred")}).after(each.logic)
        self._selected = Result(columns, rows)
        return Materialization(self._model, self).stored(self._selected)

    # --- What differs from a plain script ---

    def create(self, entry: CatalogEntry, result: Result) -> None:
        if self._is_in_query and entry.name == self.catalog.named(self.script.target).name:
            self._is_in_query = False
            entry, result = self._entry, self._stored(result)
        super().create(entry, result)

    def write(self, entry: CatalogEntry, columns: Columns, rows: Rows) -> None:
        if self._is_in_query and entry is self._entry:
            # The query could not be parsed. Its declared columns and its parents are known all the same.
            self.create(entry, Result([(STAR, columns[0][1])], rows))
            return
        if self._new_rows or self._unresolved:
            columns = [(name, value._replace(inputs=self._real(value.inputs))) for name, value in columns]
            rows = rows._replace(inputs=self._real(rows.inputs), datasets=rows.datasets - {_NEW_ROWS.name})
        super().write(entry, columns, rows)

    def _real(self, edges: frozenset[_Edge]) -> frozenset[_Edge]:
        """A word that a macro is given need not be a column, and the source of the `MERGE` is no table."""

        def exists(edge: _Edge) -> bool:
            entry = self.catalog[edge.dataset]
            return not entry.lists_its_columns or edge.column in (field.name for field in entry.fields or ())

        return frozenset(edge for edge in edges if edge.dataset != _NEW_ROWS.name and exists(edge))

    def parse(self, span: TokenSpan) -> Any:
        try:
            tree = super().parse(span)
        except UnreadableError as error:
            raise UnreadableError(self._unresolved[0].doubt()) if self._unresolved else error from None
        if self._is_in_query:
            self._reach = {each: each.reach_in(tree) for each in self._unresolved}
        return tree

    def mistake(self, doubt: Doubt) -> Doubt:
        """What looks like one may be no more than what is not known of a macro."""
        for each in self._unresolved:
            if self._reach.get(each) != "value" or each.covers(doubt.diagnostic.line):
                return each.doubt()
        return super().mistake(doubt)

    def step(self) -> Step:
        """The `MERGE` is ours, so no output shows it and no check runs it."""
        return replace(super().step(), sql=None) if self._new_rows else super().step()

    def table_name(self, node: exp.Expression) -> TableName:
        return shortened(super().table_name(node), self._model.gateway.catalog)

    def table(self, name: TableName, node: exp.Expression | None = None) -> tuple[CatalogEntry, Doubt | None]:
        if self._new_rows and spell_name(name) == _NEW_ROWS.name:
            return _NEW_ROWS, None
        return super().table(name, node)

    def contents(self, entry: CatalogEntry) -> Relation | None:
        return self._new_rows if entry is _NEW_ROWS else None


@cache
def _with_aliases_expanded(dialect: Dialect) -> Dialect:
    """SQLMesh writes out an alias that a query uses, so the engine need not know it."""
    return replace(dialect, aliases_visible_in=dialect.aliases_visible_in | {"select", "where"})


def _opened(columns: Columns, unresolved: Unresolved, reach: Reach) -> Columns:
    """The macro may give any number of columns, so `*` takes the place of the one that stood in for them."""
    doubt = unresolved.doubt()
    stand_ins = [(name, value) for name, value in columns if doubt in value.doubts and _has_no_name(name)]
    kept = [column for column in columns if column not in stand_ins]
    if reach == "model":
        kept = [(name, value.doubted(unresolved.doubt("inferred"))) for name, value in kept]
    values = [value for _, value in stand_ins] or [Value(logic=unresolved.logic).doubted(doubt)]
    return [*kept, *((STAR, value) for value in values)]


def _has_no_name(name: str) -> bool:
    return not name or type(name) is Implied
