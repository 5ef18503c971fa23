"""Draws edits, asks the engines what each one does, and asks the gate."""

from enum import StrEnum
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import NamedTuple

import lineagekit
from tests.support.mutations import column_edits, object_edits, polars_edits, text_edits
from tests.support.mutations.projects import Edit, patch
from tests.support.mutations.running import run
from tests.support.mutations.sql_text import computed_datasets

# Each kind of edit with its weight. One that finds no place in a project is drawn again.
ALL_EDITS = {
    column_edits.drop_column: 10,
    column_edits.drop_column_and_its_copies: 3,
    column_edits.rename_column: 7,
    column_edits.rename_column_and_its_readers: 5,
    column_edits.add_column: 4,
    column_edits.add_column_with_a_name_in_use: 8,
    column_edits.reorder_columns: 7,
    column_edits.widen_type: 5,
    column_edits.retype_column: 3,
    column_edits.cast_column_to_text: 2,
    column_edits.add_migration: 6,
    column_edits.change_struct_member: 10,
    object_edits.delete_file: 2,
    object_edits.move_file: 2,
    object_edits.delete_table: 1,
    object_edits.rename_table: 2,
    object_edits.rename_table_and_its_readers: 2,
    object_edits.rename_function: 5,
    object_edits.change_parameters: 8,
    text_edits.change_number: 3,
    text_edits.change_string: 2,
    text_edits.change_operator: 3,
    text_edits.change_filter: 3,
    text_edits.change_join_kind: 2,
    text_edits.change_aggregate: 3,
    text_edits.omit_comma: 2,
    text_edits.add_comma: 2,
    text_edits.unbalance_brackets: 2,
    text_edits.misspell_keyword: 3,
    text_edits.misspell_column: 2,
    text_edits.misspell_table: 1,
    text_edits.misspell_function: 1,
    text_edits.select_ungrouped_column: 2,
    text_edits.reformat: 2,
    text_edits.add_comment: 2,
    text_edits.rename_alias: 2,
    text_edits.rename_cte: 2,
    polars_edits.reshape_polars_result: 20,
    polars_edits.change_polars_logic: 8,
    polars_edits.misspell_in_polars: 6,
    polars_edits.comment_in_polars: 2,
}
SHAPE_EDITS = {
    column_edits.drop_column: 2,
    column_edits.drop_column_and_its_copies: 3,
    column_edits.rename_column: 2,
    column_edits.add_column_with_a_name_in_use: 5,
    column_edits.reorder_columns: 8,
}


class Effect(StrEnum):
    REFUSED = "refused"
    OTHER_COLUMNS = "other columns"
    CHANGES_A_VALUE = "changes a value"
    HARMLESS = "harmless"
    REFUSED_FOR_THE_ROWS = "refused for the rows' values"


class Trial(NamedTuple):
    seed: str
    kind: str
    patch: str
    effect: Effect
    evidence: str
    fails: bool
    verdict: str
    reasons: list[str]

    @property
    def missed(self):
        if self.effect in (Effect.REFUSED, Effect.OTHER_COLUMNS):
            return not self.fails
        if self.effect == Effect.CHANGES_A_VALUE:
            return self.verdict == "unchanged" and not self.fails
        return self.effect == Effect.HARMLESS and self.fails

    def __str__(self):
        heading = f"=== {self.seed}, {self.kind}: {self.effect}"
        gate = f"gate: {'fails' if self.fails else 'passes'}, {self.verdict}"
        reasons = [f"    {reason}" for reason in self.reasons[:3]]
        return "\n".join([heading, self.patch, f"engine: {self.evidence}", gate, *reasons, ""])


def trials(engine, project, count, kinds=ALL_EDITS):
    """`count` different edits to a project. The seed of each is the project's name and its number."""
    before = run(engine, project, Edit(project.steps))
    assert not before.error, f"{project.name} does not run before any edit: {before.error}"
    old = _document(project, project.steps)
    for seed, kind, edit in _edits(project, count, kinds):
        effect, evidence = effect_of(engine, project, before, edit)
        diff = lineagekit.diff_documents(old, _document(project, edit.steps))
        reasons = [f"{error.code}: {error.message}" for error in diff.new_errors]
        reasons += [f"{c.dataset}: {c.message}" for c in diff.changes if c.grade == diff.verdict]
        yield Trial(seed, kind, patch(project, edit), effect, evidence, diff.fails(), diff.verdict, reasons)


def _edits(project, count, kinds):
    seen = [project.steps]
    for number in range(count):
        seed, edit = f"{project.name}/{number}", None
        random = Random(seed)
        while edit is None or edit.steps in seen:
            (kind,) = random.choices(list(kinds), list(kinds.values()))
            edit = kind(project, random)
        seen.append(edit.steps)
        yield seed, kind.__name__.replace("_", " "), edit


def effect_of(engine, project, before, edit):
    """What the engines make of an edit, and how that shows."""
    after = run(engine, project, edit)
    if after.error:
        if not after.may_be_the_rows:
            return Effect.REFUSED, after.error
        error = run(engine, project, edit, with_rows=False).error
        return (Effect.REFUSED, error) if error else (Effect.REFUSED_FOR_THE_ROWS, after.error)
    changed = [
        name
        for name, columns in before.datasets.items()
        if name in after.datasets and _differ(columns, after.datasets[name])
    ]
    if not changed:
        if edit.retypes:
            return Effect.CHANGES_A_VALUE, "runs, with another type"
        return Effect.HARMLESS, "runs, with the same values"
    edited = {
        name
        for path, text in edit.steps.items()
        if text != project.steps.get(path)
        for name in computed_datasets(text)
    }
    # No expression changed and each edited step gives what it gave, so a reader must have been rebound.
    rebound = edit.reshapes and edited.isdisjoint(changed)
    effect = Effect.OTHER_COLUMNS if rebound else Effect.CHANGES_A_VALUE
    return effect, f"runs, with other values in {', '.join(changed)}"


def _differ(old, new):
    surviving = [name for name in old if name in new]
    old_rows, new_rows = (sorted(zip(*map(side.get, surviving), strict=True)) for side in (old, new))
    return old_rows != new_rows


def _document(project, steps):
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, "project")
        for path, text in (project.others | steps).items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text, encoding="utf-8")
        return lineagekit.from_project(folder).to_document()
