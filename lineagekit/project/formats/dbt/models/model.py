"""Putting one model or snapshot into the graph."""

from dataclasses import replace

from lineagekit.model.build.builder import GraphBuilder
from lineagekit.model.build.catalog import CatalogEntry, Field
from lineagekit.model.build.fingerprints import fingerprint
from lineagekit.model.build.relation import Relation, unreadable
from lineagekit.model.build.values import NO_ROWS, Rows, one_of
from lineagekit.model.build.work.rewriting import rewritten, steps_of
from lineagekit.model.build.work.steps import Work
from lineagekit.model.datasets import Step, Variant
from lineagekit.model.diagnostics import Doubt
from lineagekit.model.inputs import STAR
from lineagekit.project.formats.dbt.manifest import Node
from lineagekit.project.formats.dbt.models import doubts, variants
from lineagekit.project.formats.dbt.models.forms import FIRST_RUN, INCREMENTAL_RUN, Form, Forms
from lineagekit.project.formats.dbt.models.hooks import hooks_of, read_hooks
from lineagekit.project.formats.dbt.models.loading import keeps_rows, loading_rows
from lineagekit.project.formats.dbt.models.reading import all_rows, doubted, store
from lineagekit.project.formats.dbt.project import DbtProject
from lineagekit.project.formats.dbt.python_models import PolarsModel
from lineagekit.project.formats.dbt.render.notes import Notes
from lineagekit.project.formats.dbt.render.renderer import Renderer
from lineagekit.project.tasks import Runnable
from lineagekit.sql.dialects import find_dialect
from lineagekit.sql.reader import read_query


class Model:
    """Reads one, once."""

    def __init__(self, node: Node, dbt: DbtProject, renderer: Renderer, builder: GraphBuilder) -> None:
        self._node, self._dbt, self._renderer, self._builder = node, dbt, renderer, builder
        self._catalog, self._file = builder.catalog, dbt.file_of(node)
        self._entry: CatalogEntry = self._catalog.named(node.dataset, declare=True)
        self._parents = [
            self._catalog.named(parent.dataset).name for parent in dbt.stored_parents(node.depends_on.nodes)
        ]
        self._variants: list[Variant] = []

    def read(self, polars: PolarsModel | None) -> Runnable | None:
        """Returns the code of its first run, if that is known."""
        node, dbt, builder = self._node, self._dbt, self._builder
        before = hooks_of(node, dbt, self._renderer, builder, is_before=True)
        forms = Forms(node, self._entry, dbt, self._renderer, builder, before.setting_up)
        form = None
        if not dbt.is_trusted(node):
            self._write_unknown(doubts.of_untrusted(node, self._file), (dbt.text_of(node) or "").strip())
        elif node.language != "sql":
            self._read_python(polars)
        elif form := self._first_form(forms):
            self._write(form, forms)
            for statement in _statements_of(form, forms):
                before.add(statement, find_dialect(dbt.dialect).quoting, is_before=False)
        else:
            rendering = forms.rendering(FIRST_RUN)
            self._write_unknown(doubts.of_no_form(node, rendering, self._file), node.raw_code)
            self._variants += variants.of_settings(node, rendering.notes)
            self._variants += variants.of_unrendered_code(node, dbt, is_compiled=False)
        if self._entry.kind == "table" and node.config.materialized in ("view", "materialized_view"):
            self._catalog.set_kind(self._entry, "view")
        after = hooks_of(node, dbt, self._renderer, builder, is_before=False)
        if form and (before.writing or after.writing):
            self._variants.append(variants.variant_of("before its hooks", form.result))
        self._variants += variants.of_hooks([*before.unread, *after.unread])
        read_hooks([before, after], node, dbt, builder)
        builder.note_variants(self._entry, tuple(self._variants))
        if polars:
            return polars.step
        return form.reading.script if form else None

    def _read_python(self, polars: PolarsModel | None) -> None:
        node = self._node
        why = polars.read(self._builder, self._as_loaded) if polars else ""
        if why or not polars:
            self._write_unknown(doubts.of_python(node, self._file, why), node.raw_code)
        self._variants += variants.of_settings(node, Notes())

    def _as_loaded(self, result: Relation) -> Relation:
        """With every parent that dbt names, and the columns by which dbt stores its rows."""
        rows = result.rows.including(Rows(datasets=frozenset(self._parents)))
        if keeps_rows(self._node):
            rows = rows.including(loading_rows(self._node, result, self._entry, self._dbt, self._catalog))
        return result._replace(rows=rows)

    def _first_form(self, forms: Forms) -> Form | None:
        form = forms.first()
        if form and self._entry.name in all_rows(form.result).datasets:
            # It reads its own last result, whose columns are known only now.
            self._catalog.set_fields(self._entry, form.reading.fields)
            return forms.first()
        return form

    def _write(self, form: Form, forms: Forms) -> None:
        node, entry = self._node, self._entry
        result = self._result_of(form)
        self._catalog.set_fields(entry, _fields_of(result, form))
        self._variants += variants.of_settings(node, form.notes)
        if form.is_only_compiled:
            self._variants += variants.of_unrendered_code(node, self._dbt, is_compiled=True)
        else:
            if form.notes.asks_if_incremental:
                result = self._with_incremental_run(result, forms)
            self._variants += variants.of_other_runs(node, forms)
        writes = [*form.reading.writes[:-1], (entry, self._as_loaded(result), form.step)]
        store(replace(form.reading, writes=writes), self._builder)
        for name, file in form.reading.files.items():
            self._builder.place_column(entry, name, file)

    def _result_of(self, form: Form) -> Relation:
        result = form.result
        if form.gaps:
            result = doubts.inferred(form, self._node, self._file)
            result = result._replace(rows=result.rows.including(self._rows_of_queries(form)))
            self._variants += variants.of_queries(form.notes)
        built = self._dbt.built_fields(self._node)
        if built and (form.gaps or (form.is_only_compiled and STAR not in dict(result.columns))):
            result = doubts.with_built_columns(result, built, self._node, self._file)
        return result

    def _rows_of_queries(self, form: Form) -> Rows:
        """The result of a query may decide anything about the model. Only the project's own tables count."""
        rows = NO_ROWS
        for sql in form.notes.queries:
            answer = read_query(sql, self._dbt.dialect, self._builder.scratch(), None, None)
            rows = rows.including(answer.rows).decided_by("filter", [value for _, value in answer.columns])
        return Rows(frozenset(edge for edge in rows.inputs if self._exists(edge.dataset, edge.column)))

    def _exists(self, dataset: str, column: str) -> bool:
        if dataset not in (*self._parents, self._entry.name):
            return False
        entry = self._catalog[dataset]
        return not entry.lists_its_columns or any(field.name == column for field in entry.fields or ())

    def _with_incremental_run(self, first: Relation, forms: Forms) -> Relation:
        """The table holds the rows of both kinds of run. The logic of the later ones is a variant."""
        node, form = self._node, forms.rendered(INCREMENTAL_RUN)
        if form is None:
            self._variants += variants.of_unrendered_code(node, self._dbt, is_compiled=True)
            gaps = list(forms.rendering(INCREMENTAL_RUN).notes.gaps) or [
                "a warehouse for its incremental run"
            ]
            return doubted(first, doubts.of_gaps(node, gaps, self._file, "inferred"))
        later = _on_later_runs(self._result_of(form), first)
        self._variants.append(variants.variant_of(variants.ON_AN_INCREMENTAL_RUN, later))
        for found in form.reading.diagnostics:
            self._builder.report(found)
        others = {name.lower(): value for name, value in later.columns}
        columns = []
        for name, value in first.columns:
            if (other := others.get(name.lower())) and other != value:
                both = one_of("then", [value, other])
                value = value._replace(inputs=both.inputs, doubts=both.doubts, expression=both.expression)
            if other:
                value = value._replace(work=one_of("then", [value, other]).work)
            columns.append((name, value))
        return Relation(columns, first.rows.including(all_rows(later)))

    def _write_unknown(self, doubt: Doubt, code: str) -> None:
        node = self._node
        documented = [column.name for column in node.columns.values()]
        names = [field.name for field in self._dbt.built_fields(node)]
        names = names or (documented if node.config.contract.enforced else [*documented, STAR])
        step = Step("sql" if node.language == "sql" else "python", self._file, name=node.name)
        self._builder.create(self._entry, unreadable(names, self._parents, doubt, fingerprint(code)), step)


def _statements_of(first: Form, forms: Forms) -> list[str]:
    """What its template has the warehouse run, on either kind of run."""
    later = forms.rendering(INCREMENTAL_RUN).notes.statements if first.notes.asks_if_incremental else []
    return list(dict.fromkeys([*first.notes.statements, *later]))


def _fields_of(result: Relation, form: Form) -> list[Field]:
    read = {field.name: field for field in form.reading.fields or ()}
    return [read.get(name) or Field(name) for name, _ in result.columns]


def _on_later_runs(later: Relation, first: Relation) -> Relation:
    """Each step that only an incremental run takes says so."""
    usual = {(step.text, step.file, step.line) for step in steps_of(first)}

    def marked(step: Work) -> Work:
        if (step.text, step.file, step.line) in usual:
            return step
        return replace(step, within=", ".join(filter(None, [step.within, "incremental runs"])))

    return rewritten(later, marked)
