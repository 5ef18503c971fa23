"""The forms that one model's SQL can take, and the choice between ours and the one that dbt compiled."""

from dataclasses import dataclass, replace
from functools import cache, cached_property

from lineagekit.model.build.builder import GraphBuilder
from lineagekit.model.build.catalog import CatalogEntry
from lineagekit.model.build.relation import Relation
from lineagekit.model.build.values import Value
from lineagekit.model.datasets import Step
from lineagekit.model.inputs import STAR
from lineagekit.project.formats.dbt.manifest import Node
from lineagekit.project.formats.dbt.models import compiled
from lineagekit.project.formats.dbt.models.loading import with_snapshot_columns
from lineagekit.project.formats.dbt.models.reading import Reading, all_rows, read_held
from lineagekit.project.formats.dbt.project import DbtProject
from lineagekit.project.formats.dbt.render.guesses import TYPE_OF_A_COLUMN
from lineagekit.project.formats.dbt.render.lines import (
    PlacedSql,
    from_same_lines,
    one_after_another,
    unplaced,
)
from lineagekit.project.formats.dbt.render.notes import Notes, Run
from lineagekit.project.formats.dbt.render.renderer import Renderer, Rendering
from lineagekit.project.formats.dbt.render.stand_ins import UNKNOWN_NAME, may_be_shown, shown
from lineagekit.sql.dialects import find_dialect
from lineagekit.sql.state.script import SqlScript

FIRST_RUN, INCREMENTAL_RUN = Run(), Run(is_incremental=True)


@dataclass
class Form:
    reading: Reading
    """Its last write is the model's own."""
    notes: Notes
    gaps: list[str]
    """What it needs that is not known, so that it is no more than inferred."""
    may_have_more_columns: bool = False
    undocumented: Value | None = None
    """What it makes of the columns that a table has beside its documented ones."""
    is_only_compiled: bool = False
    """Its template could not be rendered in full, so its other branches are not known."""

    @property
    def result(self) -> Relation:
        return self.reading.writes[-1][1]

    @property
    def step(self) -> Step:
        return self.reading.writes[-1][2]


def _lineage_of(form: Form) -> object:
    columns = [(name, value.inputs, value.type, value.doubts) for name, value in form.result.columns]
    return columns, all_rows(form.result).inputs, form.reading.has_errors


class Forms:
    def __init__(
        self,
        node: Node,
        entry: CatalogEntry,
        dbt: DbtProject,
        renderer: Renderer,
        builder: GraphBuilder,
        setting_up: list[str],
    ) -> None:
        """`setting_up` are the statements that run before the model."""
        self._node, self._entry, self._dbt, self._builder = node, entry, dbt, builder
        self._setting_up, self._quoting = setting_up, find_dialect(dbt.dialect).quoting
        self._renderer = renderer
        self.rendering = cache(self._render)

    def _render(self, run: Run) -> Rendering:
        rendering = self._renderer.model(self._node, self._builder, run)
        notes = rendering.notes
        # Any other guess has been noted as a gap.
        if notes.guesses and not (notes.gaps or run.is_contrary):
            contrary = self.rendering(replace(run, is_contrary=True))
            if contrary.sql != rendering.sql and not self._have_one_lineage(rendering, contrary):
                notes.lacks(TYPE_OF_A_COLUMN)
        return rendering

    def _have_one_lineage(self, first: Rendering, second: Rendering) -> bool:
        """As where a type only chooses how to cast. If one was asked more often, there is a third branch."""
        if (
            not first.sql
            or not second.sql
            or second.notes.gaps
            or first.notes.guesses != second.notes.guesses
        ):
            return False
        one, other = self._form(first.sql, first.notes, []), self._form(second.sql, second.notes, [])
        return one is not None and other is not None and _lineage_of(one) == _lineage_of(other)

    def _differs(self, run: Run, rendering: Rendering) -> bool:
        return self.rendering(run).sql != rendering.sql

    def first(self) -> Form | None:
        """That of a first run. None if no form can be read."""
        ours = self.rendering(FIRST_RUN)
        if not self._node.compiled_code:
            return self.rendered(FIRST_RUN)
        if ours.sql is None:
            return self._compiled_in_the_dark(ours.notes)
        if ours.notes.gaps:
            return self._compiled_with_answers(ours.notes) or self.rendered(FIRST_RUN)
        return (
            self.rendered(FIRST_RUN)
            if self._is_ours_better(ours)
            else self._form(self._compiled_sql(), ours.notes, [])
        )

    def rendered(self, run: Run) -> Form | None:
        """Where an answer is missing, an error may be ours and not the model's. Then there is no form."""
        rendering = self.rendering(run)
        notes = rendering.notes
        form = self._form(rendering.sql, notes, list(notes.gaps)) if rendering.sql else None
        if form and not notes.gaps:
            return form
        if form and not form.reading.has_errors and not self._reads_a_stand_in(form):
            form.may_have_more_columns = self._may_have_more_columns(form, run)
            if form.may_have_more_columns and notes.takes_documented_columns:
                form.undocumented = self._star_of(replace(run, unlisted_columns="documented and more"))
            return form
        return (
            self.rendered(replace(run, unlisted_columns="unknown"))
            if notes.takes_documented_columns
            else None
        )

    def _may_have_more_columns(self, form: Form, run: Run) -> bool:
        """Whether other answers than those that were made up would give it other columns."""
        if form.notes.has_lost_track:
            return True
        others = [replace(run, is_contrary=True)] if form.notes.guesses else []
        others += (
            [replace(run, unlisted_columns="documented and more")]
            if form.notes.takes_documented_columns
            else []
        )
        names = {name for name, _ in form.result.columns}
        for other in others:
            rendering = self.rendering(other)
            if rendering.sql and self._differs(other, self.rendering(run)):
                theirs = self._form(rendering.sql, rendering.notes, [])
                if theirs is None or not names.issuperset(name for name, _ in theirs.result.columns):
                    return True
        return False

    def _star_of(self, run: Run) -> Value | None:
        rendering = self.rendering(run)
        form = self._form(rendering.sql, rendering.notes, []) if rendering.sql else None
        if form is None or form.reading.has_errors or self._reads_a_stand_in(form):
            return None
        return dict(form.result.columns).get(STAR)

    def _reads_a_stand_in(self, form: Form) -> bool:
        result = form.result
        names = [*result.rows.datasets, *(edge.column for edge in result.rows.inputs)]
        names += (edge.column for _, value in result.columns for edge in value.inputs)
        return any(map(UNKNOWN_NAME.search, names))

    # --- What dbt compiled ---

    @cached_property
    def _compiled_words(self) -> list[str]:
        return compiled.words_of(self._node.compiled_code or "", self._quoting)

    def _words(self, run: Run) -> list[list[str]]:
        """Of each branch that `run` may take."""
        renderings = [self.rendering(run)]
        if renderings[0].notes.asks_if_incremental:
            renderings.append(self.rendering(replace(run, is_incremental=True)))
        return [compiled.words_of(found.sql.text, self._quoting) for found in renderings if found.sql]

    def _is_ours_better(self, ours: Rendering) -> bool:
        """Where the two differ for no reason that is known, dbt knew of options that we do not."""
        notes = ours.notes
        if notes.run_values or compiled.has_moving_end(notes.spines):
            return True
        if (ours.sql and ours.sql.text == self._node.compiled_code) or self._compiled_words in self._words(
            FIRST_RUN
        ):
            return True
        own = self._words(FIRST_RUN)[0]
        is_alike = compiled.names_the_same_columns(own, self._compiled_words, self._dbt.dialect)
        return notes.asks_the_warehouse and not is_alike

    def _compiled_with_answers(self, notes: Notes) -> Form | None:
        """None if the warehouse had no answers either."""
        is_placeholder = notes.asks_the_warehouse and self._compiled_words in self._words(
            Run(has_empty_warehouse=True)
        )
        form = None if is_placeholder else self._form(self._compiled_sql(), notes, [])
        return replace(form, is_only_compiled=True) if form and not form.reading.has_errors else None

    def _compiled_in_the_dark(self, notes: Notes) -> Form | None:
        may_ask = compiled.may_ask_the_warehouse(self._node, self._dbt)
        if may_ask and compiled.has_placeholder(self._node.compiled_code or ""):
            return None
        form = self._form(self._compiled_sql(), notes, [])
        if form is None or (may_ask and form.reading.has_errors):
            return None
        built = {field.name.lower() for field in self._dbt.built_fields(self._node)}
        if may_ask and built != {name.lower() for name, _ in form.result.columns}:
            form.gaps, form.may_have_more_columns = (
                ["answers that may have been missing when it was compiled"],
                True,
            )
        return replace(form, is_only_compiled=True)

    def _compiled_sql(self) -> PlacedSql:
        dbt, node = self._dbt, self._node
        sources = [
            (dbt.file_of(part), part.raw_code, dbt.first_line(part))
            for part in (node, *dbt.ephemeral_parents(node))
        ]
        text, ours = compiled.without_run_values(node, dbt, self._quoting), self.rendering(FIRST_RUN).sql
        is_laid_out_alike = ours and len(sources) == 1 and ours.text.count("\n") == text.count("\n")
        return ours._replace(text=text) if ours and is_laid_out_alike else from_same_lines(text, sources)

    # --- Reading ---

    def _form(self, query: PlacedSql, notes: Notes, gaps: list[str]) -> Form | None:
        node, file = self._node, self._dbt.file_of(self._node)
        if node.resource_type == "snapshot":
            query = with_snapshot_columns(node, query)
        header = notes.config.get("sql_header") or node.config.sql_header
        before = [
            unplaced(f"{statement}\n;", file) for statement in filter(None, [*self._setting_up, header])
        ]
        sql = one_after_another([*before, query])
        script = SqlScript(
            sql.text, self._dbt.dialect, file, node.dataset, node.name, secrets=tuple(sorted(notes.secrets))
        )
        script = replace(script, stand_ins=self._stand_ins(notes, gaps, sql.text))
        reading = read_held(script, sql, self._entry, self._builder)
        if not reading.writes or reading.writes[-1][0] is not self._entry:
            return None
        return Form(reading, notes, gaps)

    def _stand_ins(self, notes: Notes, gaps: list[str], text: str) -> tuple[tuple[str, str], ...] | None:
        is_short_of_dates = notes.spines and text != self._node.compiled_code
        if gaps or is_short_of_dates or "<run value>" in text:
            return None
        if not all(may_be_shown(label) for label, _ in notes.run_values):
            return None
        return tuple((shown(label), str(value)) for label, value in notes.run_values)
