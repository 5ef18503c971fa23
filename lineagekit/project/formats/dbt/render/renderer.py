"""From a model's template to the SQL that dbt would run."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial

from lineagekit.model.build.builder import GraphBuilder
from lineagekit.model.diagnostics import Location
from lineagekit.project.formats.dbt.manifest import Node
from lineagekit.project.formats.dbt.project import DbtProject
from lineagekit.project.formats.dbt.render.context import ModelContext
from lineagekit.project.formats.dbt.render.library import Library
from lineagekit.project.formats.dbt.render.lines import PlacedSql, from_marks, one_after_another, unplaced
from lineagekit.project.formats.dbt.render.notes import GapOfARun, Notes, Run
from lineagekit.project.formats.dbt.render.run_values import ENVIRONMENT, as_run_value
from lineagekit.project.formats.dbt.render.sandbox import FAILURES
from lineagekit.project.formats.dbt.render.stand_ins import outline, readable, with_labels
from lineagekit.project.formats.dbt.render.warehouse import GraphWarehouse
from lineagekit.sql.parse.parser import SqlglotSilence

_OPENING_WITH = re.compile(
    r"(?:\s|--[^\n]*+|//[^\n]*+|#[^\n]*+|/\*.*?\*/)*+(with(?:\s+recursive)?)\b", re.I | re.DOTALL
)
_OUR_CLASS = re.compile(r"'lineagekit[\w.]*\._?(\w+) object'")
_LONGEST_CAUSE = 300


@dataclass(frozen=True)
class Rendering:
    sql: PlacedSql | None
    """None if it failed."""
    notes: Notes
    failure: str = ""
    failed_at: Location = Location(None, None)  # noqa: RUF009


class Renderer:
    def __init__(self, dbt: DbtProject) -> None:
        self._dbt, self._notes = dbt, Notes()
        self._library = Library(dbt, lambda text: as_run_value(text, self._notes))
        # A seed or a model that is also declared as a source knows more of that table.
        stored = sorted(
            (node for node in dbt.nodes.values() if node.is_stored),
            key=lambda node: node.resource_type != "source",
        )
        self._nodes = {self._library.blank.of(node): node for node in stored}

    def model(self, node: Node, builder: GraphBuilder, run: Run) -> Rendering:
        """With the ephemeral models that it reads."""
        return self._attempt(node, builder, run, Notes(), None)

    def hook(self, code: str, node: Node, builder: GraphBuilder, run: Run, notes: Notes) -> Rendering:
        """`notes` has the run values that are in `code` already."""
        return self._attempt(node, builder, run, notes, code)

    def _attempt(
        self, node: Node, builder: GraphBuilder, run: Run, notes: Notes, hook: str | None
    ) -> Rendering:
        sandbox = self._library.sandbox
        sandbox.start()
        try:
            with SqlglotSilence():
                sql = self._sql(node, builder, run, notes, hook)
                sql = self._with_ephemerals(sql, builder, run, notes)
        except FAILURES as error:
            cause = _OUR_CLASS.sub(r"`\1`", with_labels(str(error), notes))
            cause = cause[:_LONGEST_CAUSE].rstrip(".") or type(error).__name__
            line, first = sandbox.line_of(error, node.raw_code), self._dbt.first_line(node)
            return Rendering(
                None, notes, cause, Location(self._dbt.file_of(node), line and first and first + line - 1)
            )
        if hook is None:
            self._check_the_branches(sql, node, builder, run, notes)
        make_readable = partial(readable, quoting=self._library.dialect.quoting, notes=notes)
        notes.queries[:], notes.statements[:] = (
            map(make_readable, notes.queries),
            map(make_readable, notes.statements),
        )
        if header := notes.config.get("sql_header"):
            notes.config["sql_header"] = make_readable(str(header))
        return Rendering(sql._replace(text=make_readable(sql.text)), notes)

    def _check_the_branches(
        self, sql: PlacedSql, node: Node, builder: GraphBuilder, run: Run, notes: Notes
    ) -> None:
        """Text that a variable is only a part of holds its mark, so a choice by that text may be wrong."""
        if not any(label.startswith(ENVIRONMENT) for label, _ in notes.run_values):
            return
        plain_run, plain_notes = replace(run, has_plain_environment=True), Notes()
        quoting = self._library.dialect.quoting
        self._library.sandbox.start()
        with suppress(*FAILURES), SqlglotSilence():
            plain = self._sql(node, builder, plain_run, plain_notes)
            plain = self._with_ephemerals(plain, builder, plain_run, plain_notes)
            if outline(plain.text, quoting, plain_notes) == outline(sql.text, quoting, notes):
                return
        notes.loses_track(GapOfARun("text that it makes of a variable of the environment"))

    def _sql(
        self, node: Node, builder: GraphBuilder, run: Run, notes: Notes, hook: str | None = None
    ) -> PlacedSql:
        file, sandbox = self._dbt.file_of(node), self._library.sandbox
        with self._inside(node, builder, run, notes):
            if hook is not None:
                return unplaced(sandbox.text_of(hook), file)
            return from_marks(
                sandbox.text_of(node.raw_code, marks_lines=True), file, self._dbt.first_line(node)
            )

    @contextmanager
    def _inside(self, node: Node, builder: GraphBuilder, run: Run, notes: Notes) -> Iterator[None]:
        """The answer to one model's query may need another's SQL."""
        sandbox = self._library.sandbox
        outer = sandbox.names, self._notes
        warehouse = GraphWarehouse(
            self._dbt, self._nodes, builder, partial(self._settled_sql, builder=builder)
        )
        sandbox.names, self._notes = ModelContext(node, self._library, warehouse, run, notes).names, notes
        try:
            yield
        finally:
            sandbox.names, self._notes = outer

    def _settled_sql(self, node: Node, builder: GraphBuilder) -> str | None:
        rendering = self.model(node, builder, Run()) if node.language == "sql" else None
        if rendering is None or rendering.sql is None:
            return None
        notes = rendering.notes
        return None if notes.gaps or notes.guesses or notes.run_values or notes.spines else rendering.sql.text

    def _with_ephemerals(self, sql: PlacedSql, builder: GraphBuilder, run: Run, notes: Notes) -> PlacedSql:
        """As CTEs, each after those that it reads."""
        bodies: dict[str, PlacedSql] = {}

        def add(ephemerals: dict[str, Node]) -> None:
            for key, node in ephemerals.items():
                if key not in bodies:
                    notes.ephemerals = {}
                    body = self._sql(node, builder, run, notes)
                    add(notes.ephemerals)
                    bodies[key] = body

        add(notes.ephemerals)
        notes.ephemerals = {key: self._dbt.nodes[key] for key in bodies}
        if not bodies:
            return sql
        opening = _OPENING_WITH.match(sql.text)
        file, before = sql.places[0].file or "", opening[1] if opening else "with"
        parts = []
        for key, body in bodies.items():
            parts += [unplaced(f"{before} {self._library.blank.of(self._dbt.nodes[key])} as (", file), body]
            before = "),"
        if opening:
            line_breaks = "\n" * opening[1].count("\n")
            sql = sql._replace(text=sql.text[: opening.start(1)] + line_breaks + sql.text[opening.end(1) :])
        return one_after_another([*parts, unplaced(")," if opening else ")", file), sql])
