"""The statements that dbt runs around a model, or around a whole run, as far as they move data."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, partial

from lineagekit.model.build.builder import GraphBuilder
from lineagekit.model.diagnostics import Diagnostic
from lineagekit.model.secrets.sql_tokens import Quoting
from lineagekit.project.formats.dbt.manifest import Node
from lineagekit.project.formats.dbt.models.compiled import may_differ_by_run
from lineagekit.project.formats.dbt.models.reading import read_held, store
from lineagekit.project.formats.dbt.models.settings import other_runs
from lineagekit.project.formats.dbt.project import DbtProject
from lineagekit.project.formats.dbt.render.lines import unplaced
from lineagekit.project.formats.dbt.render.notes import Notes, Run
from lineagekit.project.formats.dbt.render.renderer import Renderer, Rendering
from lineagekit.project.formats.dbt.render.run_values import MARK
from lineagekit.project.formats.dbt.render.statements import statements_of
from lineagekit.sql.dialects import find_dialect
from lineagekit.sql.state.script import SqlScript

_WITH_THE_TABLE = Run(is_incremental=True)
"""A hook runs when the table is there, as on an incremental run."""
_ANY = re.IGNORECASE | re.DOTALL
_WRITING = r"(insert\s+(into|overwrite)|merge\s+into|delete\s+from|update\s[^;]{0,300}?\sset)\s"
_MAY_WRITE = re.compile(rf"\b{_WRITING}", _ANY)
_WRITES = re.compile(rf"(insert|merge|update|delete|copy)\s|with\s.*\b{_WRITING}", _ANY)
_EMPTIES = re.compile(r"truncate\s", _ANY)
_DEFINES = re.compile(r"create\s+(\w+\s+){0,4}?(table|view)\s.*\bselect\b|declare\s|set\s.*\bselect\b", _ANY)


@dataclass
class Hooks:
    """Grants, indexes and the like are left out."""

    setting_up: list[str] = field(default_factory=list)
    """Those before the model that make a table or set a variable, which the model may read."""
    writing: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    """Those that count in a diff but give no lineage: they empty a table, or run only for other settings."""
    secrets: set[str] = field(default_factory=set)
    is_whole: bool = True
    """False if one that may write could not be rendered."""

    def add(self, sql: str, quoting: Quoting, *, is_before: bool) -> None:
        for statement in statements_of(sql, quoting):
            if is_before and _DEFINES.match(statement):
                self.setting_up.append(statement)
            elif _WRITES.match(statement) or _DEFINES.match(statement):
                self.writing.append(statement)
            elif _EMPTIES.match(statement):
                self.unread.append(statement)


def hooks_of(
    node: Node, dbt: DbtProject, renderer: Renderer, builder: GraphBuilder, *, is_before: bool
) -> Hooks:
    hooks, quoting = Hooks(), find_dialect(dbt.dialect).quoting
    listed = node.config.pre_hook if is_before else node.config.post_hook
    codes = [node.raw_code] if node.resource_type == "operation" else [hook.sql for hook in listed]
    run_values = []
    if listed and may_differ_by_run(node, dbt):
        notes = renderer.model(node, builder, Run()).notes
        codes, run_values = _as_written(codes, notes, "pre" if is_before else "post"), notes.run_values

    def render(code: str, run: Run) -> Rendering:
        return renderer.hook(code, node, builder, run, Notes(run_values=[*run_values]))

    for code in codes:
        rendered = cache(partial(render, code))
        rendering = rendered(_WITH_THE_TABLE)
        for _, other in other_runs(_WITH_THE_TABLE, rendered):
            hooks.unread += _moving_data(other, quoting)
        made = [*rendering.notes.statements, rendering.sql.text if rendering.sql else code]
        if rendering.sql and not rendering.notes.gaps:
            hooks.secrets |= rendering.notes.secrets
            for sql in made:
                hooks.add(sql, quoting, is_before=is_before)
        elif any(map(_MAY_WRITE.search, made)) or (not rendering.sql and dbt.mentions(node, _MAY_WRITE)):
            hooks.is_whole = False
    return hooks


def _moving_data(rendering: Rendering, quoting: Quoting) -> list[str]:
    found = Hooks()
    for sql in [*rendering.notes.statements, rendering.sql.text] if rendering.sql else ():
        found.add(sql, quoting, is_before=False)
    return [*found.writing, *found.unread]


def _as_written(codes: list[str], notes: Notes, when: str) -> list[str]:
    """The manifest lists those of the model's `config(...)` last, with the values of the parse filled in."""
    given = notes.config.get(f"{when}_hook") or notes.config.get(f"{when}-hook") or []
    own = [
        str(hook.get("sql") if isinstance(hook, dict) else hook)
        for hook in (given if isinstance(given, list | tuple) else [given])
    ]
    return [*codes[: -len(own)], *own] if any(map(MARK.search, own)) else codes


def read_hooks(groups: Sequence[Hooks], node: Node, dbt: DbtProject, builder: GraphBuilder) -> None:
    """Store what they write."""
    file = dbt.file_of(node)
    if statements := [statement for hooks in groups for statement in hooks.writing]:
        sql = unplaced("\n;\n".join(statements), file)
        secrets = tuple(secret for hooks in groups for secret in hooks.secrets)
        script = SqlScript(sql.text, dbt.dialect, file, node.name, node.name, secrets=secrets)
        store(read_held(script, sql, None, builder), builder)
    if not all(hooks.is_whole for hooks in groups):
        message = (
            f"A hook of `{node.name}` may write data, but its SQL is known only when it runs, so that is in "
            "neither the lineage nor a diff. Move it into a model, or list this code under `allow`."
        )
        dataset = builder.catalog.named(node.dataset).name if node.is_stored else None
        builder.report(Diagnostic("warning", "dbt-hook", message, file, dataset=dataset))
