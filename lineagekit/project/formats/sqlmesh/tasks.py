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
from lineagekit.project.tasks import ReaderTask, Task
from lineagekit.sql.reader import outline_sql
from lineagekit.sql.state.script import SqlScript


class ModelReader:
    def __init__(self, model: Model, names: Mapping[str, TableName], seed: Seed | None) -> None:
        """`names` are those of all models, by their spellings in lower case."""
        self.model, self.seed, self._names = model, seed, names
        self._asked: list[TableName] = []
        """The tables whose columns its macros want."""
        self.rendering = self._render(self._asked.append)

    def task(self) -> Task:
        model = self.model
        reads = [*self._asked, *self._parents()]
        for part in self.rendering.parts:
            reads += tables_read(model, part.tokens)
        is_own = [spell_name(name).lower() == spell_name(model.name).lower() for name in reads]
        guess = Dependencies(
            reads=tuple(name for name, own in zip(reads, is_own, strict=True) if not own),
            creates=(model.name,),
            reads_its_result=any(is_own),
        )
        name, query = spell_name(model.name), text_of(self.rendering.query.tokens)
        script = SqlScript(query, model.dialect.name, model.file, name, name) if query else None
        has_statements = bool(self.rendering.before or self.rendering.after)
        return ReaderTask(self._read, model.file, guess, script, alters=has_statements, is_incremental=True)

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
        if model.kind in ("SEED", "EXTERNAL"):
            entry = builder.catalog.declare(model.name)
            own = self.seed.fields if self.seed else model.columns
            builder.catalog.set_fields(
                entry, (own if model.kind == "SEED" else entry.fields or own) or entry.fields
            )
            builder.show(entry, Step("sql", model.file, model.line))
        ModelSession(model, self.rendering, builder).read(list(self._parents()))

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
