"""The other ways in which a model runs, so that a diff sees an edit in a branch that is not taken here."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from lineagekit.model.build.fingerprints import fingerprint
from lineagekit.model.build.relation import Relation
from lineagekit.model.datasets import Variant
from lineagekit.model.secrets.text import HIDDEN
from lineagekit.project.formats.dbt.manifest import Node
from lineagekit.project.formats.dbt.models.compiled import branches_of
from lineagekit.project.formats.dbt.models.forms import FIRST_RUN, INCREMENTAL_RUN, Forms
from lineagekit.project.formats.dbt.models.loading import keeps_rows, loading_logic
from lineagekit.project.formats.dbt.models.settings import ANY_OTHER, other_runs
from lineagekit.project.formats.dbt.project import DbtProject
from lineagekit.project.formats.dbt.render.notes import Notes, Run
from lineagekit.project.formats.dbt.render.stand_ins import may_be_shown

ON_AN_INCREMENTAL_RUN = "on an incremental run"


def variant_of(when: str, result: Relation) -> Variant:
    columns = {name: fingerprint(value.logic) for name, value in result.columns}
    return Variant(when, fingerprint(result.rows.logic), columns)


def _of_text(when: str, text: str) -> Iterator[Variant]:
    if text:
        yield Variant(when, fingerprint(" ".join(text.split())), {})


def of_settings(node: Node, notes: Notes) -> Iterator[Variant]:
    yield from _of_text("in how its rows are stored", loading_logic(node, notes) if keeps_rows(node) else "")
    defaults = (f"{name}={value}" for name, value in sorted(notes.defaults.items()) if may_be_shown(name))
    yield from _of_text("in a default of the environment", " ".join(defaults))


def of_unrendered_code(node: Node, dbt: DbtProject, *, is_compiled: bool) -> Iterator[Variant]:
    """Of a compiled model, the branches. Of any other, the code that is not in its own file."""
    parts = [node, *dbt.ephemeral_parents(node)]
    macros = [dbt.manifest.macros.get(key) for key in dbt.macros_of(parts)]
    code = [part.raw_code for part in parts]
    code += (macro.macro_sql for macro in macros if macro and macro.package_name == node.package_name)
    yield from _of_text(
        "in its templates", " ".join(map(branches_of, code) if is_compiled else code[1:]).strip()
    )


def of_queries(notes: Notes) -> Iterator[Variant]:
    yield from _of_text("in a query that it runs", " ".join([*notes.queries, *notes.uses_of_results]))


def of_hooks(statements: Sequence[str]) -> Iterator[Variant]:
    yield from _of_text("in a hook", " ; ".join(statements))


def of_other_runs(node: Node, forms: Forms) -> Iterator[Variant]:
    """For each value that it compares its target or its environment with, and for the guesses not made."""
    is_incremental = forms.rendering(FIRST_RUN).notes.asks_if_incremental
    for usual in (FIRST_RUN, INCREMENTAL_RUN) if is_incremental else (FIRST_RUN,):
        runs = [run for run, _ in other_runs(usual, forms.rendering)]
        rendering, contrary = forms.rendering(usual), replace(usual, is_contrary=True)
        if rendering.notes.guesses and forms.rendering(contrary).sql not in (None, rendering.sql):
            runs.append(contrary)
        for run in runs:
            form, when = forms.rendered(run), _when(run)
            yield (
                variant_of(when, form.result)
                if form
                else Variant(when, fingerprint(branches_of(node.raw_code)), {})
            )


def _when(run: Run) -> str:
    conditions = [
        f"{setting} has another value"
        if value == ANY_OTHER
        else f"{setting} is `{value if may_be_shown(setting) else HIDDEN}`"
        for setting, value in run.assumed
    ]
    when = f"where {' and '.join(conditions) or 'the warehouse gives other answers'}"
    return f"{when}, {ON_AN_INCREMENTAL_RUN}" if run.is_incremental else when
