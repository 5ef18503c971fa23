"""A model as a task of a build."""

from collections.abc import Iterator, Mapping, Sequence

from lineagekit.model.build.builder import GraphBuilder
from lineagekit.model.build.catalog import Field
from lineagekit.model.datasets import Step
from lineagekit.model.diagnostics import Diagnostic
from lineagekit.model.errors import LineageError
from lineagekit.model.names import TableName, spell_name
from lineagekit.project.formats.sqlmesh.macros.unresolved import Unresolved
from lineagekit.project.formats.sqlmesh.models import FieldsOf, Model
from lineagekit.project.formats.sqlmesh.names import dotted_names, shortened
from lineagekit.project.formats.sqlmesh.python.models import tables_resolved
from lineagekit.project.formats.sqlmesh.rendering import Rendered, Rendering, render
from lineagekit.project.formats.sqlmesh.seeds import Seed
from lineagekit.project.formats.sqlmesh.session import ModelSession
from lineagekit.project.formats.sqlmesh.tokens import Tokens, items_of, text_of, tokenize
from lineagekit.project.order import Dependencies
from lineagekit.project.tasks import ReaderTask
from lineagekit.sql.reader import outline_sql
from lineagekit.sql.state.script import SqlScript


class ModelTask(ReaderTask):
    def __init__(self, model: Model, names: Mapping[str, TableName], seed: Seed | None) -> None:
        """`names` are those of all models, by their spellings in lower case."""
        self.model, self.seed, self._names = model, seed, names
        self._asked: list[TableName] = []
        """The tables whose columns its macros want."""
        self.rendering = self._render(self._asked.append)
        has_statements = bool(self.rendering.before or self.rendering.after)
        super().__init__(self._read, model.file, self._guess(), alters=has_statements, is_incremental=True)

    def _guess(self) -> Dependencies:
        model = self.model
        reads = [*(shortened(name, model.gateway.catalog) for name in self._asked), *self._parents()]
        for part in self.rendering.parts:
            reads += tables_read(model, part.tokens)
        others = tuple(name for name in reads if spell_name(name).lower() != spell_name(model.name).lower())
        return Dependencies(others, creates=(model.name,), reads_its_result=len(others) < len(reads))

    def _render(self, fields_of: FieldsOf) -> Rendering:
        model = self.model
        try:
            return render(model, fields_of)
        except LineageError as error:
            diagnostic = Diagnostic("error", "too-complex", str(error), model.file, model.line)
            written = text_of(model.sections.query)
            return Rendering([], Rendered((), [Unresolved("", diagnostic, model.line, "", (written,))]), [])

    def _read(self, builder: GraphBuilder) -> None:
        model = self.model

        def fields_of(name: TableName) -> Sequence[Field] | None:
            entry = builder.catalog.table(shortened(name, model.gateway.catalog))
            return entry.fields if entry.lists_its_columns else None

        if self._asked:
            self.rendering = self._render(fields_of)
        if model.is_source:
            self._show_source(builder)
        session = ModelSession(model, self.rendering, builder)
        session.read(list(self._parents()))
        is_all_known = not any(part.unresolved for part in self.rendering.parts)
        self.step = session.script if is_all_known and session.stores_what_it_selects else None

    def _show_source(self, builder: GraphBuilder) -> None:
        model, catalog = self.model, builder.catalog
        entry = catalog.declare(model.name)
        if self.seed:
            catalog.set_fields(entry, self.seed.fields)
            catalog.set_uri(entry, entry.uri or self.seed.file)
        elif model.columns and not entry.fields:
            catalog.set_fields(entry, model.columns)
        builder.show(entry, Step("sql", model.file, model.line))

    def _parents(self) -> Iterator[TableName]:
        """Those that its header lists, and those that the code which could not be followed names."""
        model = self.model
        yield from map(model.table, items_of(model.stated("depends_on")))
        for name in tables_resolved(model.code) if model.code else ():
            tokens, unresolved = model.expander().expanded(tokenize(name, model.dialect))
            yield from [] if unresolved else [model.table(tokens)]
        texts = [text for each in self.rendering.query.unresolved for text in each.texts]
        # Code may also give a table's schema and name apart.
        words = {text.lower() for text in texts}
        apart = (key for key in self._names if words.issuperset(key.split("."))) if words else ()
        named = (self._names.get(name) for name in sorted(dotted_names(texts).union(apart)))
        yield from (name for name in named if name and name != model.name)


def tables_read(model: Model, tokens: Tokens) -> list[TableName]:
    script = SqlScript(text_of(tokens), model.dialect.name, model.file, "result", "result")
    names = (name for name in outline_sql(script).reads if not isinstance(name, str))
    return [shortened(name, model.gateway.catalog) for name in names]
