"""Running a project's Python on rows that `check --run` or `verify` supplies."""

from collections.abc import Callable, Mapping
from typing import Any

import polars as pl

from lineagekit.embedded_sql.databases import dialect_of, read_query
from lineagekit.frames.tracing.hooks import is_reader
from lineagekit.model.build.builder import GraphBuilder
from lineagekit.model.datasets import Step
from lineagekit.model.errors import LineageError
from lineagekit.model.names import without_secrets
from lineagekit.model.secrets.text import text_without_secrets
from lineagekit.project.build import Build
from lineagekit.project.formats.python.answers import Answers
from lineagekit.project.formats.python.messages import Clues, Outcome, Request
from lineagekit.project.formats.python.runner import Runner
from lineagekit.project.formats.python.tasks import PythonStep
from lineagekit.project.tasks import Knowledge
from lineagekit.runtime.local.sql import LocalStatement

Rows = Callable[[str], pl.LazyFrame]
"""Gives a dataset's rows, or raises `LineageError`."""
Files = Callable[[str], str | None]
"""Gives the path of a dataset that is a stored file, for code that scans it."""


def compute(step: PythonStep, build: Build, runner: Runner, rows: Rows, files: Files | None) -> Outcome:
    """With no `files`, every dataset that the step reads is supplied, even one that it has just written."""
    answers = _Supplier(_knowledge(step, build, is_real=files is not None), rows, files)
    outcome = runner.run(
        Request(step.job, step.conditions, build.catalog.project, tuple(step.writes)), answers.answer
    )
    if answers.error:
        raise answers.error
    return outcome


def clues_of(step: PythonStep, build: Build, runner: Runner) -> Clues:
    request = Request(step.job, step.conditions, build.catalog.project, wants_clues=True)
    return runner.run(request, Answers(_knowledge(step, build, is_real=False)).answer).clues


def _knowledge(step: PythonStep, build: Build, *, is_real: bool) -> Knowledge:
    """What the build's runs left holds generated values, which real rows must not meet."""
    own = set(step.writes).difference(step.reads)
    others = {path: left for path, left in build.side_files.items() if left[0] != step.file}
    return Knowledge(build.catalog, build.graph.datasets.keys() - own, side_files={} if is_real else others)


class _Supplier(Answers):
    def __init__(self, knowledge: Knowledge, rows: Rows, files: Files | None) -> None:
        super().__init__(knowledge)
        self._rows, self._stored = rows, files
        self.error: LineageError | None = None
        """Why there were no rows to give. The code may have gone on without them."""

    def answer(self, question: Any) -> Any:
        try:
            return super().answer(question)
        except LineageError as error:
            self.error = self.error or error
        except (pl.exceptions.PolarsError, OSError) as error:
            self.error = self.error or LineageError(f"{type(error).__name__}: {_first_line(error)}")
        return None

    def on_has_real_files(self) -> bool:
        return self._stored is not None

    def on_stored(self, name: str) -> str | None:
        return self._stored(name) if self._stored else None

    def on_has_rows(self, name: str) -> bool:
        try:
            self._rows(name)
        except LineageError:
            return False
        return True

    def on_rows(self, name: str) -> pl.LazyFrame | pl.DataFrame:
        """A plan is sent as it is, unless it needs a connection, an open file or one of our functions."""
        frame = self._rows(name)
        plan = frame.explain(optimized=False).lower()
        return frame.collect() if any(mark in plan for mark in ("://", "[open-file", "python")) else frame

    def on_download(self, reader: str, url: str, options: Mapping[str, Any]) -> pl.DataFrame:
        """The worker connects to nothing, so a remote file of the project is read here, with its options."""
        if not is_reader(reader) or "database" in reader or not self.files.matching(without_secrets(url)):
            raise LineageError(f"{without_secrets(url)} is no dataset of the project")
        frame: pl.DataFrame = getattr(pl, reader)(url, **options).lazy().collect()
        return frame

    def on_query(self, sql: str, database: str | None, parameters: Any) -> pl.DataFrame:
        catalog = self.knowledge.catalog
        reads = sorted(read_query(sql, database, GraphBuilder(catalog), None, None).rows.datasets)
        dialect = dialect_of(database) or catalog.project.dialect
        step = Step(
            "sql", sql=sql, dialect=dialect, reads=tuple(reads), writes=(catalog.frame("query").name,)
        )
        statement = LocalStatement(step, catalog, parameters)
        return statement.run({name: self._rows(name).collect() for name in reads})


def _first_line(error: BaseException) -> str:
    return text_without_secrets(str(error).partition("\n")[0])
