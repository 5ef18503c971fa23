"""Computing a project's steps on frames in memory. Nothing is written to their destinations."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NamedTuple

import polars as pl

from lineagekit.frames.placeholders import empty_frame
from lineagekit.model.datasets import Step
from lineagekit.model.diagnostics import place
from lineagekit.model.errors import LineageError
from lineagekit.model.inputs import STAR
from lineagekit.project.build import Build
from lineagekit.project.formats.python.failures import cause
from lineagekit.project.formats.python.runner import Runner
from lineagekit.project.formats.python.tasks import PythonStep
from lineagekit.runtime.local.defaults import Defaults
from lineagekit.runtime.local.models import first_run
from lineagekit.runtime.local.python import Files, compute
from lineagekit.runtime.local.sql import LocalStatement, NotRunnable
from lineagekit.sql.state.script import SqlScript

Source = Callable[[str], pl.LazyFrame | None]
"""Gives a dataset's rows, or None if it has none."""


class Problem(NamedTuple):
    reason: str
    is_error: bool
    """The step failed, as opposed to lacking data or not being runnable here."""
    is_final: bool = False
    """It hung or crashed, and is not worth another try."""


@dataclass
class Computed:
    frames: dict[str, pl.DataFrame] = field(default_factory=dict)
    problems: dict[str, Problem] = field(default_factory=dict)
    unknown: dict[str, set[str]] = field(default_factory=dict)
    """Of a table that was changed in place, the columns in which the database would put values of its own."""


class NoData(LineageError):
    """There are no rows to work on, for the reason given. A `Source` may raise it."""


@dataclass(eq=False)
class LocalStep:
    """One SQL statement, or one Polars function or script. `records` are its steps in the graph."""

    build: Build
    runner: Runner
    records: list[Step]
    python: PythonStep | None = None
    obstacle: str | None = None
    """Why it cannot be run, if that is known beforehand."""

    @property
    def file(self) -> str | None:
        return self.records[0].file

    @property
    def line(self) -> int | None:
        return self.records[0].line

    @property
    def reads(self) -> tuple[str, ...]:
        handed = self.python.reads if self.python else ()
        named = {*handed, *(name for record in self.records for name in record.reads)}
        # A table that the code spells out is not one that it can be given.
        if self.python:
            named = {name for name in named if self.build.catalog[name].kind != "frame" or name in handed}
        return tuple(sorted(named))

    @property
    def writes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for record in self.records for name in record.writes))

    @property
    def inserts(self) -> bool:
        """Whether it only adds rows to its target. Ask it while the step runs."""
        return not self.python and self._statement.inserts

    @property
    def may_start_empty(self) -> bool:
        """Whether it can do without earlier rows of what it writes. Ask it while the step runs."""
        return bool(self.python) or self._statement.adds_rows

    def run(
        self, source: Source, files: Files | None = None, defaults: Mapping[str, Defaults] = {}
    ) -> Computed:
        """What it makes of the rows that `source` gives. What goes wrong is a problem, never raised."""
        where = place(self.file, self.line)
        try:
            if self.obstacle:
                raise NotRunnable(self.obstacle)
            if self.python:
                return self._compute(self.python, source, files)
            return self._execute(source, defaults)
        except NoData as error:
            problem = Problem(str(error), False)
        except NotRunnable as error:
            problem = Problem(f"The step at {where} was not run: {error}.", False)
        except LineageError as error:
            problem = Problem(f"The step at {where} failed: {str(error).rstrip('.')}.", True)
        return Computed(problems=dict.fromkeys(self.writes, problem))

    def _compute(self, python: PythonStep, source: Source, files: Files | None) -> Computed:
        outcome = compute(python, self.build, self.runner, partial(_needed, source=source), files)
        if failure := outcome.failure:
            where = place(failure.file or self.file, failure.line or (None if failure.file else self.line))
            problem = Problem(
                f"The step at {where} failed: {cause(failure)}", True, failure.kind == "stopped"
            )
            return Computed(problems=dict.fromkeys(self.writes, problem))
        unwritten = Problem(f"The code in {python.file} did not write it on these rows.", False)
        return Computed(
            outcome.frames, {name: unwritten for name in self.writes if name not in outcome.frames}
        )

    @cached_property
    def _statement(self) -> LocalStatement:
        return LocalStatement(self.records[0], self.build.catalog)

    def _execute(self, source: Source, defaults: Mapping[str, Defaults]) -> Computed:
        statement = self._statement
        target = statement.target
        if not statement.changes_in_place:
            frames = {name: _needed(name, source) for name in self.reads}
            return Computed({target: statement.run(_collected(frames))})
        frames = {name: _needed(name, source) for name in self.reads if name != target}
        if (rows := self._rows_before(source)) is not None:
            frames[target] = rows
        return self._change(_collected(frames), defaults.get(target, Defaults()))

    def _rows_before(self, source: Source) -> pl.LazyFrame | None:
        """Of a target that is changed in place. None where an `INSERT` has to give it its columns."""
        statement = self._statement
        target = statement.target
        if not statement.adds_rows:
            return _needed(target, source)
        if (rows := source(target)) is not None:
            return rows
        if statement.inserts and not self._has_known_columns(target):
            return None
        if not self.build.catalog[target].fields:
            raise NotRunnable(f"{target} has no rows, and its columns are not known")
        return empty_frame(self.build.catalog[target])

    def _change(self, frames: Mapping[str, pl.DataFrame], defaults: Defaults) -> Computed:
        target = self._statement.target
        held = frames[target].columns if target in frames else []
        names = held or self._columns_in_graph(target)
        omitted = self._omitted(names)
        # A default can be set only on a table that is there.
        applied = _defaults_of(omitted, defaults) if held else {}
        rows = self._statement.run(frames, applied)
        rows = rows.with_columns(pl.lit(None).alias(name) for name in omitted if name not in rows.columns)
        recomputed = [name for name in names if name.lower() in defaults.computed]
        return Computed({target: rows}, unknown={target: {*omitted, *recomputed} - applied.keys()})

    def _columns_in_graph(self, name: str) -> list[str]:
        return [column.name for column in self.build.graph.datasets[name].columns if column.name != STAR]

    def _omitted(self, names: list[str]) -> list[str]:
        """Those to which the statement gives no value in the rows that it adds."""
        given = self._statement.columns_given
        return [] if given is None else [name for name in names if name.lower() not in given]

    def _has_known_columns(self, name: str) -> bool:
        fields = self.build.catalog[name].fields or ()
        return len(fields) == len(self.build.graph.datasets[name].columns) and all(f.type for f in fields)


def _defaults_of(names: list[str], defaults: Defaults) -> dict[str, str]:
    return {name: defaults.values[name.lower()] for name in names if name.lower() in defaults.values}


def _collected(frames: Mapping[str, pl.LazyFrame]) -> dict[str, pl.DataFrame]:
    return {name: frame.collect() for name, frame in frames.items()}


def _needed(name: str, source: Source) -> pl.LazyFrame:
    if (frame := source(name)) is None:
        raise NoData(f"It is made from {name}, which has no data.")
    return frame


def local_steps(build: Build, runner: Runner) -> list[LocalStep]:
    """Every step that can be tried, in dependency order. `build` must have its temporary tables."""
    return list(_steps(build, runner))


def _steps(build: Build, runner: Runner) -> Iterator[LocalStep]:
    by_file: dict[str | None, list[Step]] = defaultdict(list)
    by_dataset: dict[str, list[Step]] = defaultdict(list)
    for record in build.graph.steps:
        by_file[record.file].append(record)
        for name in record.writes:
            by_dataset[name].append(record)
    for step in build.steps:
        if not isinstance(step, PythonStep):
            statements = [record for record in by_file.pop(step.file, ()) if record.sql]
            for record in statements:
                if isinstance(step, SqlScript) and step.name:
                    runnable, obstacle = first_run(record, step, build.catalog)
                    yield LocalStep(build, runner, [runnable], obstacle=obstacle)
                else:
                    yield LocalStep(build, runner, [record])
        elif records := [r for name in step.writes for r in by_dataset[name] if r.file == step.file]:
            yield LocalStep(build, runner, records, step)
