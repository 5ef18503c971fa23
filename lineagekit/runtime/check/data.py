"""The rows that one run of `check` sees: those stored, or those that `--run` computed from them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import ExitStack, suppress
from functools import partial

import polars as pl

from lineagekit.analysis.personal_data import PersonalData
from lineagekit.analysis.redaction import without_engine_text
from lineagekit.engines.base import Engine, MissingTableError
from lineagekit.engines.open import open_data
from lineagekit.engines.polars.engine import PolarsEngine
from lineagekit.model.datasets import Dataset
from lineagekit.model.errors import LineageError
from lineagekit.model.types import ANY
from lineagekit.project.build import Build
from lineagekit.project.hidden_tags import may_hide_pii
from lineagekit.project.tasks import Tracker
from lineagekit.quality.contracts.typed_text import reading_types, typed_frame
from lineagekit.runtime.check.sources import MissingDataError, Sources
from lineagekit.runtime.local.scripts import Effect, Scripts
from lineagekit.runtime.local.steps import Computed, LocalStep, NoData, Problem, local_steps
from lineagekit.types.polars import to_polars_type

_VALUE = re.compile(r"""(?<= failed: )(\w+(?: Error)?)?.*""", re.DOTALL)


class RunData:
    """Opens each dataset once. What was opened is closed with `stack`."""

    def __init__(self, build: Build, sources: Sources, stack: ExitStack) -> None:
        self._build, self._datasets = build, build.graph.datasets
        self._sources, self._stack = sources, stack
        self.personal = PersonalData(self._datasets, may_be_anywhere=may_hide_pii(build))
        self._stored: dict[str, Engine | LineageError] = {}
        self._computed: dict[str, pl.DataFrame] = {}
        self.problems: dict[str, Problem] = {}
        """Why `compute` gave a dataset no rows."""
        self._emptied: dict[str, str] = {}
        self.unknown_columns: dict[str, set[str]] = defaultdict(set)
        """Where the database would put values of its own, such as those of a sequence. In lower case."""

    def open(self, name: str) -> Engine:
        """Raises `NoData`, or `LineageError` if the rows cannot be read or computed."""
        if problem := self.problems.get(name):
            raise (LineageError if problem.is_error else NoData)(problem.reason)
        if name in self._computed:
            return PolarsEngine(self._computed[name].lazy())
        if name in self._emptied:
            raise NoData(self._emptied[name])
        if name not in self._stored:
            self._stored[name] = self._open_stored(self._datasets[name])
        if isinstance(found := self._stored[name], LineageError):
            raise found
        return found

    def is_broken(self, name: str) -> bool:
        """Whether it should have rows, and they cannot be read or computed."""
        try:
            self.open(name)
        except LineageError as error:
            return not isinstance(error, NoData)
        return False

    def _open_stored(self, dataset: Dataset) -> Engine | LineageError:
        declared = {c.name: c.type if c.type and not c.type_guessed else ANY for c in dataset.columns}
        promised = {name: type_ for name, type_ in reading_types(dataset.contract).items() if type_ != ANY}
        table = None
        try:
            data, table = self._sources.locate(dataset)
            return self._stack.enter_context(open_data(data, table, declared | promised))
        except MissingTableError as error:
            return MissingDataError(str(error))
        except LineageError as error:
            message = str(error).replace(f"{self._build.root}/", "")
            # Opening a file reads its rows. Opening a table does not.
            may_quote = table is None and self.personal.is_in(dataset)
            return type(error)(without_engine_text(message) if may_quote else message)

    def compute(self, wanted: Collection[str], track: Tracker) -> None:
        """Run the steps that the `wanted` datasets are made by, directly or not."""
        runner = self._build.runner(has_real_data=True)
        self._stack.callback(runner.close)
        scripts = Scripts(self._build, local_steps(self._build, runner))
        for step in track(_leading_to(wanted, scripts.steps), "Running"):
            if isinstance(step, Effect):
                self._follow(step)
                continue
            outcome = self._lacking_values(step) or step.run(
                partial(self._rows, step), self._path, scripts.defaults
            )
            self._computed |= outcome.frames
            for name, columns in outcome.unknown.items():
                self.unknown_columns[name].update(map(str.lower, columns))
            for name, problem in outcome.problems.items():
                self.problems.setdefault(name, self._without_pii(problem, step))

    def _follow(self, effect: Effect) -> None:
        for name in effect.writes:
            if effect.kind == "obscures" or (effect.kind == "alters" and name in self._computed):
                self.problems.setdefault(name, Problem(effect.reason, False))
            elif effect.kind == "truncates" and name in self._computed:
                self._computed[name] = self._computed[name].clear()
            elif effect.kind != "alters":
                self._computed.pop(name, None)
                self._emptied[name] = effect.reason

    def _lacking_values(self, step: LocalStep) -> Computed | None:
        """The outcome of a step that reads a column whose values only the database knows."""
        unknown = {(name, column) for name in step.reads for column in self.unknown_columns[name]}
        for written in (self._datasets[name] for name in step.writes if unknown):
            read = {(name, column.lower()) for name, column in written.columns_read()}
            is_traced = written.is_exact and written.columns_complete
            needed = unknown & read if is_traced else unknown
            if needed:
                reason = f"It is made from {'.'.join(min(needed))}, whose default is not known locally."
                return Computed(problems=dict.fromkeys(step.writes, Problem(reason, False)))
        return None

    def _path(self, name: str) -> str | None:
        with suppress(LineageError):
            if name not in self._computed and name not in self.problems:
                # A step may scan a file that leaves no trace in its lineage, such as a list of settings.
                dataset = self._datasets.get(name) or Dataset(name, uri=self._build.catalog[name].uri)
                location = self._sources.locate(dataset)
                return None if location.table else location.data
        return None

    def _rows(self, step: LocalStep, name: str) -> pl.LazyFrame | None:
        is_target = name in step.writes
        if is_target and step.inserts and name not in {*self._computed, *self.problems}:
            # What is stored came from this very statement, and would be there twice.
            return None
        try:
            engine = self.open(name)
        except NoData:
            if is_target and name in self.problems:
                raise
            return None
        except LineageError as error:
            if isinstance(error, MissingDataError) and is_target and step.may_start_empty:
                return None
            self.problems.setdefault(name, Problem(str(error), True))
            raise NoData(f"It is made from {name}, which could not be read or computed.") from error
        return self._frame_of(engine, name)

    def _frame_of(self, engine: Engine, name: str) -> pl.LazyFrame:
        if name in self._computed or not isinstance(engine, PolarsEngine):
            return engine.to_frame().lazy()
        return _as_declared(engine, self._datasets[name])

    def _without_pii(self, problem: Problem, step: LocalStep) -> Problem:
        """An engine's error quotes the value that it choked on."""
        touched = filter(None, map(self._datasets.get, (*step.reads, *step.writes)))
        if not problem.is_error or not any(map(self.personal.is_in, touched)):
            return problem
        return problem._replace(
            reason=_VALUE.sub(r"\1. The rest is withheld, as it reads pii or credentials.", problem.reason, 1)
        )


def _as_declared(engine: PolarsEngine, dataset: Dataset) -> pl.LazyFrame:
    """A file's rows as the steps expect them: an empty column has its declared type too."""
    empty = [c for c in dataset.columns if c.type and engine.schema.get(c.name, ANY).family == "null"]
    types = {column.name: dtype for column in empty if column.type and (dtype := to_polars_type(column.type))}
    return typed_frame(engine, dataset.contract).with_columns(pl.col(n).cast(t) for n, t in types.items())


def _leading_to(wanted: Iterable[str], steps: list[LocalStep | Effect]) -> list[LocalStep | Effect]:
    needed, kept = set(wanted), []
    for step in reversed(steps):
        if needed.intersection(step.writes):
            needed.update(step.reads)
            kept.append(step)
    return kept[::-1]
