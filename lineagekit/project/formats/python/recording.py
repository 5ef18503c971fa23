"""Putting what a job did into the graph."""

import ast
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from lineagekit.frames.rules.frame import doubted_rows
from lineagekit.frames.tracing.hooks import is_writer
from lineagekit.model.build.builder import GraphBuilder
from lineagekit.model.build.catalog import CatalogEntry
from lineagekit.model.build.relation import Relation, unreadable
from lineagekit.model.build.results import Change
from lineagekit.model.build.values import Value
from lineagekit.model.datasets import Step
from lineagekit.model.diagnostics import Diagnostic, Doubt
from lineagekit.model.errors import LineageError
from lineagekit.model.io.files import read_text
from lineagekit.model.names import is_location
from lineagekit.project.formats.python.failures import failure_diagnostic, passed_over
from lineagekit.project.formats.python.messages import (
    FunctionJob,
    Outcome,
    ScriptJob,
    last_writes,
)
from lineagekit.project.formats.python.notebooks import read_notebook

_CODE_LIMIT_MB = 256
_NOTHING_WRITTEN = (
    "It writes no dataset through Polars and collects no query, so it has no lineage. "
    "Give it the arguments that it needs for its work, or take it out of `scripts`."
)
_CUT_SHORT = (
    "The code catches an error before it gets to this write, so its lineage is not known. "
    "Let the error through to see it."
)
_NOT_REACHED = (
    "The generated rows never lead the code to this write, so its lineage is not known. Give the sources "
    "contracts that say which values they hold, or list a saved `lineagekit trace`."
)


class Recording:
    def __init__(self, job: FunctionJob | ScriptJob, outcome: Outcome, builder: GraphBuilder) -> None:
        self._job, self._outcome, self._builder, self._catalog = job, outcome, builder, builder.catalog
        self._step = None
        if isinstance(job, FunctionJob):
            self._step = Step("polars", job.file, job.line, job.name, code_fingerprint=outcome.logic or None)
        self._doubts = list(outcome.doubts)
        if not outcome.failure:
            self._doubts += [Doubt("inferred", passed_over(*missing)) for missing in outcome.missing]
        self.written: list[str] = list(last_writes(outcome.changes))
        self._lines_not_reached: set[int] = set()
        self.read = self._datasets_read()

    def _datasets_read(self) -> list[CatalogEntry]:
        job, outcome = self._job, self._outcome
        inputs = job.inputs.values() if isinstance(job, FunctionJob) else ()
        entries = [self._catalog.named(name) for name in inputs]
        shown = [change.arguments[0].name for change in outcome.changes if change.method == "show"]
        entries += [self._catalog[name] for name in sorted({*outcome.reads, *shown})]
        if outcome.failure:
            unknown = {name for name, _, _ in outcome.missing} - {entry.name for entry in entries}
            entries += [self._catalog.named(name) for name in sorted(unknown)]
        return list(dict.fromkeys(entries))

    def record(self) -> None:
        job, outcome = self._job, self._outcome
        returned = {name for name, _ in outcome.results}
        for change in outcome.changes:
            is_returned = change.method == "create" and change.arguments[0].name in returned
            if not is_returned:
                Change(change.method, tuple(map(self._ours, change.arguments))).apply(self._builder)
        for copy in outcome.entries:
            self._learn(copy)
        for name, relation in outcome.results:
            assert self._step
            self._create(self._catalog[name], self._finished(relation), self._step)
        problem = failure_diagnostic(job, outcome, self.read) if outcome.failure else None
        if problem:
            self._record_failure(problem)
        if isinstance(job, ScriptJob):
            self._record_writes_not_reached(job, problem)
        for found in outcome.unreached:
            if found.line not in self._lines_not_reached:
                self._builder.report(found)

    def _ours(self, argument: object) -> object:
        if isinstance(argument, Step) and self._step:
            return self._step
        return self._finished(argument) if isinstance(argument, Relation) else argument

    def _learn(self, copy: CatalogEntry) -> None:
        entry = self._catalog[copy.name]
        self._catalog.set_fields(entry, copy.fields)
        self._catalog.set_kind(entry, copy.kind)
        self._catalog.add_aliases(entry, copy.aliases)

    def _finished(self, relation: Relation) -> Relation:
        columns, rows = relation
        columns = [(name, self._with_guessed_type(value)) for name, value in columns]
        for doubt in self._doubts:
            columns = [(name, value.doubted(doubt)) for name, value in columns]
            rows = doubted_rows(rows, doubt)
        return Relation(columns, rows)

    def _with_guessed_type(self, value: Value) -> Value:
        if any((edge.dataset, edge.column) in self._outcome.guessed for edge in value.inputs):
            return value._replace(type_guessed=True)
        return value

    def _create(self, entry: CatalogEntry, relation: Relation, step: Step) -> None:
        self._builder.create(entry, relation, step)
        if entry.name not in self.written:
            self.written.append(entry.name)

    def _unknown(self, problem: Diagnostic) -> Relation:
        upstream = [entry.name for entry in self.read if entry.name not in self.written]
        return unreadable(None, upstream, Doubt("unknown", problem), self._outcome.logic)

    def _record_failure(self, problem: Diagnostic) -> None:
        """The sources are shown too, so that `pull files` knows what to look for."""
        for entry in self.read:
            self._builder.show(entry)
        if isinstance(self._job, ScriptJob):
            return
        assert self._step
        unknown = self._unknown(problem)
        for name in self._job.outputs:
            self._create(self._catalog.named(name), unknown, self._step)

    def _why_not_reached(self, file: str, line: int) -> Diagnostic:
        outcome = self._outcome
        told = [found for found in outcome.unreached if (found.file, found.line) == (file, line)]
        if told and not outcome.caught_errors:
            return told[0]
        if outcome.gaps and not outcome.caught_errors:
            return Diagnostic("warning", "needs-data", _NOT_REACHED, file, line)
        return Diagnostic("warning", "caught-error", _CUT_SHORT, file, line)

    def _record_writes_not_reached(self, job: ScriptJob, problem: Diagnostic | None) -> None:
        assert self._catalog.root
        is_cut_short = problem or self._outcome.gaps
        spelt = _spelt_writes(self._catalog.root, job.file, only_tried=not is_cut_short)
        waiting = [(self._catalog.at(path), method, line) for path, method, line in spelt]
        for entry, method, line in waiting:
            if entry.name not in self.written:
                found = problem or self._why_not_reached(job.file, line)
                self._create(entry, self._unknown(found), Step("polars", job.file, line, method))
                self._lines_not_reached.add(line)
        if problem and not self._lines_not_reached:
            self._builder.report(problem)
        elif not problem and not self.written:
            self._builder.report(Diagnostic("warning", "nothing-written", _NOTHING_WRITTEN, job.file))


def _spelt_writes(root: Path, file: str, *, only_tried: bool) -> Iterator[tuple[str, str, int]]:
    """The paths that a script's text gives to Polars' writers, each with the method and its line.

    With `only_tried`, those that the top level makes inside a `try`, and so passes over only on an error.
    """
    with suppress(LineageError, SyntaxError, ValueError):
        source = read_text(root / file, limit_mb=_CODE_LIMIT_MB)
        is_notebook = file.endswith(".ipynb")
        tree = ast.parse(read_notebook(source).source if is_notebook else source)
        for path, method, line in _calls_with_a_text(_tried(tree) if only_tried else [tree]):
            if is_writer(method) and is_location(path) and method not in ("write_text", "write_database"):
                # A notebook runs in its own folder.
                is_relative = is_notebook and "://" not in path
                yield (Path(file).parent / path).as_posix() if is_relative else path, method, line


def _tried(tree: ast.Module) -> Iterator[ast.AST]:
    for statement in tree.body:
        if isinstance(statement, ast.Try):
            yield from (part for part in statement.body if isinstance(part, ast.Expr))


def _calls_with_a_text(code: Iterable[ast.AST]) -> Iterator[tuple[str, str, int]]:
    """The first argument, the name and the line of each call of a method that starts with a string."""
    for part in code:
        for node in ast.walk(part):
            match node:
                case ast.Call(ast.Attribute(attr=method), [ast.Constant(str(text)), *_]):
                    yield text, method, node.lineno
