"""The statements that dbt runs around a model, or around a whole run, as far as they move data."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from lineagekit.model.build.builder import GraphBuilder
from lineagekit.model.diagnostics import Diagnostic
from lineagekit.model.secrets.sql_tokens import Quoting, tokens_of
from lineagekit.project.formats.dbt.manifest import Node
from lineagekit.project.formats.dbt.models.reading import read_held, store
from lineagekit.project.formats.dbt.project import DbtProject
from lineagekit.project.formats.dbt.render.lines import unplaced
from lineagekit.project.formats.dbt.render.notes import Run
from lineagekit.project.formats.dbt.render.renderer import Renderer
from lineagekit.sql.dialects import find_dialect
from lineagekit.sql.state.script import SqlScript

_ANY = re.IGNORECASE | re.DOTALL
_WRITING = r"(insert\s+(into|overwrite)|merge\s+into|delete\s+from|update\s[^;]{0,300}?\sset)\s"
_MAY_WRITE = re.compile(rf"\b{_WRITING}", _ANY)
_WRITES = re.compile(rf"(insert|merge|update|delete|copy)\s|with\s.*\b{_WRITING}", _ANY)
_DEFINES = re.compile(r"create\s+(\w+\s+){0,4}?(table|view)\s.*\bselect\b|declare\s|set\s.*\bselect\b", _ANY)


@dataclass
class Hooks:
    """Grants, indexes and the like are left out."""

    setting_up: list[str] = field(default_factory=list)
    """Those before the model that make a table or set a variable, which the model may read."""
    writing: list[str] = field(default_factory=list)
    secrets: set[str] = field(default_factory=set)
    is_whole: bool = True
    """False if one that may write could not be rendered."""

    def add(self, sql: str, quoting: Quoting, *, is_before: bool) -> None:
        for statement in _statements(sql, quoting):
            if is_before and _DEFINES.match(statement):
                self.setting_up.append(statement)
            elif _WRITES.match(statement) or _DEFINES.match(statement):
                self.writing.append(statement)


def hooks_of(
    node: Node, dbt: DbtProject, renderer: Renderer, builder: GraphBuilder, *, is_before: bool
) -> Hooks:
    hooks, quoting = Hooks(), find_dialect(dbt.dialect).quoting
    listed = node.config.pre_hook if is_before else node.config.post_hook
    codes = [node.raw_code] if node.resource_type == "operation" else [hook.sql for hook in listed]
    # A hook runs when the table is there, as on an incremental run.
    for code in codes:
        rendering = renderer.hook(code, node, builder, Run(is_incremental=True))
        made = [*rendering.notes.statements, rendering.sql.text if rendering.sql else code]
        if rendering.sql and not rendering.notes.gaps:
            hooks.secrets |= rendering.notes.secrets
            for sql in made:
                hooks.add(sql, quoting, is_before=is_before)
        elif any(map(_MAY_WRITE.search, made)) or (not rendering.sql and dbt.mentions(node, _MAY_WRITE)):
            hooks.is_whole = False
    return hooks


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


def _statements(sql: str, quoting: Quoting) -> Iterator[str]:
    start, end = None, 0
    for token in tokens_of(f"{sql}\n;", quoting):
        if token.symbol == ";":
            if start is not None:
                yield sql[start:end]
            start = None
        elif token.kind != "comment":
            start, end = token.start if start is None else start, token.end
