"""A model's statements and query as plain SQL."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from lineagekit.model.build.fingerprints import fingerprint
from lineagekit.model.diagnostics import Diagnostic
from lineagekit.project.formats.sqlmesh.macros.expander import Expander
from lineagekit.project.formats.sqlmesh.macros.unresolved import DECLARE, Unresolved
from lineagekit.project.formats.sqlmesh.models import FieldsOf, Model
from lineagekit.project.formats.sqlmesh.python.source import Code
from lineagekit.project.formats.sqlmesh.python.values import NotPlain
from lineagekit.project.formats.sqlmesh.select_items import with_named_casts
from lineagekit.project.formats.sqlmesh.tokens import Tokens, closing, is_true, text_of


class Rendered(NamedTuple):
    tokens: Tokens
    unresolved: list[Unresolved]

    @property
    def is_unknown(self) -> bool:
        """Whether it is nothing but what could not be resolved."""
        is_one_call = bool(self.tokens) and closing(self.tokens, 1) == len(self.tokens) - 1
        stands_in = is_one_call and any(self.tokens[0].text == each.function for each in self.unresolved)
        return stands_in or (not self.tokens and bool(self.unresolved))


class Rendering(NamedTuple):
    before: list[Rendered]
    query: Rendered
    after: list[Rendered]

    @property
    def parts(self) -> list[Rendered]:
        return [*self.before, self.query, *self.after]


def render(model: Model, fields_of: FieldsOf) -> Rendering:
    """Raises `LineageError` past the limits of size and nesting."""
    expander, sections = model.expander(fields_of), model.sections
    if model.is_source:
        sections = replace(sections, query=(), after=[sections.query, *sections.after])
    before = _statements(sections.before, expander, ("creating", "evaluating"))
    query = (
        _of_python(model, model.code, expander)
        if model.code
        else Rendered(*expander.expanded(sections.query))
    )
    after = _statements(sections.after, expander, ("creating", "evaluating"))
    after += _statements(sections.on_virtual_update, expander, ("promoting",))
    # These decide what is stored, as the query does.
    of_header = [
        each for key in ("name", "blueprints", "kind", "columns") for each in _unresolved(model, key)
    ]
    return Rendering(
        before,
        Rendered(with_named_casts(query.tokens, model.dialect), [*query.unresolved, *of_header]),
        after,
    )


def _unresolved(model: Model, key: str) -> list[Unresolved]:
    return [] if key == "blueprints" and model.definitions.blueprint else model.expanded(key)[1]


def _statements(written: list[Tokens], expander: Expander, stages: tuple[str, ...]) -> list[Rendered]:
    """SQLMesh runs each at several stages, and `@runtime_stage` may make it another statement in each."""
    statements: list[Rendered] = []
    for tokens in written:
        forms: dict[str, Rendered] = {}
        for expander.stage in stages:
            rendered = Rendered(*expander.expanded(tokens))
            forms.setdefault("" if rendered.unresolved else text_of(rendered.tokens) + ";", rendered)
        statements += [form for form in forms.values() if form.tokens]
    expander.stage = "evaluating"
    return statements


def _of_python(model: Model, code: Code, expander: Expander) -> Rendered:
    if is_true(model.stated("is_sql")):
        with suppress(NotPlain):
            return Rendered(*expander.expanded(expander.python_result(code, (), model.line)))
    message = (
        "This is a Python model, which is never run, so only its declared columns and the tables that it "
        f"names are known. To say more, {DECLARE}."
    )
    diagnostic = Diagnostic("warning", "sqlmesh-python-model", message, model.file, model.line)
    blueprint = {name: text_of(value) for name, value in model.definitions.blueprint.items()}
    logic = fingerprint(repr([code.logic(), blueprint]))
    return Rendered((), [Unresolved("", diagnostic, model.line, logic, tuple(code.strings()))])
