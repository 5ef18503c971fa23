"""Computing a project's steps on frames in memory. Nothing is written to their destinations."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import polars as pl

from lineagekit.frames.stand_ins import empty_frame
from lineagekit.model.datasets import Step
from lineagekit.model.diagnostics import place
from lineagekit.model.errors import LineageError
from lineagekit.project.building import Build
from lineagekit.project.file_access import FileAccess
from lineagekit.project.importing import USER_CODE_FAILURES, describe_error, inside_project, place_of_error
from lineagekit.project.python_steps import call_with
from lineagekit.project.steps import PythonStep
from lineagekit.runtime.local_sql import LocalStatement, NotRunnable

Source = Callable[[str], pl.LazyFrame | None]
"""Gives a dataset's rows, or None if it has none."""
Files = Callable[[str], str | None]
"""Gives the path of a dataset that is a stored file, for a step that scans it."""


class Problem(NamedTuple):
    reason: str
    is_error: bool
    """The step failed, as opposed to lacking data or not being runnable here."""


@dataclass
class Computed:
    frames: dict[str, pl.DataFrame] = field(default_factory=dict)
    problems: dict[str, Problem] = field(default_factory=dict)


class NoData(LineageError):
    """There are no rows to work on, for the reason given. A `Source` may raise it."""


class _StoredFiles(FileAccess):
    """Lets a step read a stored file itself, with its own options, from wherever the file now is."""

    files: Files

    def _scan(self, format_: str, scan: Any, real: Any, source: Any, *arguments: Any, **options: Any) -> Any:
        is_path = isinstance(source, str | os.PathLike)
        if is_path and (path := self.files(self.catalog.at(os.fspath(source)).name)):
            # A URL as the step wrote it may hold a token, which the graph leaves out.
            return real(source if "://" in path else path, *arguments, **options)
        return super()._scan(format_, scan, real, source, *arguments, **options)


@dataclass(eq=False)
class LocalStep:
    """One SQL statement, or one Polars function. `records` are its steps in the graph."""

    build: Build
    records: list[Step]
    function: PythonStep | None = None

    @property
    def file(self) -> str | None:
        return self.records[0].file

    @property
    def line(self) -> int | None:
        return self.records[0].line

    @property
    def reads(self) -> tuple[str, ...]:
        handed = self.function.inputs.values() if self.function else ()
        return tuple(sorted({*handed, *(name for record in self.records for name in record.reads)}))

    @property
    def writes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for record in self.records for name in record.writes))

    @property
    def inserts(self) -> bool:
        """Whether it only adds rows to its target. Ask it while the step runs."""
        return not self.function and self._statement.inserts

    def run(self, source: Source, files: Files = lambda name: None) -> Computed:
        """What it makes of the rows that `source` gives. What goes wrong is a problem, never raised."""
        where = place(self.file, self.line)
        try:
            return Computed(
                self._call(self.function, source, files) if self.function else self._execute(source)
            )
        except NoData as error:
            problem = Problem(str(error), False)
        except NotRunnable as error:
            problem = Problem(f"The step at {where} was not run: {error}.", False)
        except LineageError as error:
            problem = Problem(f"The step at {where} failed: {str(error).rstrip('.')}.", True)
        except USER_CODE_FAILURES as error:
            where = place(*place_of_error(error, self.build.root) or (self.file, self.line))
            problem = Problem(f"The step at {where} failed: {describe_error(error, self.build.root)}", True)
        return Computed(problems=dict.fromkeys(self.writes, problem))

    def _call(self, function: PythonStep, source: Source, files: Files) -> dict[str, pl.DataFrame]:
        # The step's own calls to Polars' readers are stood in for, so `source` must be done before it starts.
        wanted = [name for name in self.reads if name in function.inputs.values() or not files(name)]
        frames = {name: _needed(name, source) for name in wanted}
        access = _StoredFiles(self.build.catalog, lambda e: _needed(e.name, frames.get), lambda rows, _: rows)
        access.files = files
        with inside_project(self.build.root, [(self.build.root / function.file).parent]):
            made = call_with(function, frames, access)
            return {name: frame.collect() for name, frame in made.items()}

    @cached_property
    def _statement(self) -> LocalStatement:
        return LocalStatement(self.records[0], self.build.catalog)

    def _execute(self, source: Source) -> dict[str, pl.DataFrame]:
        statement = self._statement
        target = statement.target
        frames = {n: _needed(n, source) for n in self.reads if n != target or not statement.changes_in_place}
        if statement.changes_in_place:
            rows = source(target) if statement.adds_rows else _needed(target, source)
            if rows is None and (self._has_known_columns(target) or not statement.inserts):
                rows = empty_frame(self.build.catalog[target])
            frames |= {} if rows is None else {target: rows}
        return {target: statement.run({name: frame.collect() for name, frame in frames.items()})}

    def _has_known_columns(self, name: str) -> bool:
        fields = self.build.catalog[name].fields or ()
        return len(fields) == len(self.build.graph.datasets[name].columns) and all(f.type for f in fields)


def _needed(name: str, source: Source) -> pl.LazyFrame:
    if (frame := source(name)) is None:
        raise NoData(f"It is made from {name}, which has no data.")
    return frame


def local_steps(build: Build) -> list[LocalStep]:
    """Every step that can be tried, in dependency order. `build` must have its temporary tables."""
    return list(_steps(build))


def _steps(build: Build) -> Iterator[LocalStep]:
    by_file: dict[str | None, list[Step]] = defaultdict(list)
    for record in build.graph.steps:
        by_file[record.file].append(record)
    for step in build.steps:
        if not isinstance(step, PythonStep):
            yield from (LocalStep(build, [record]) for record in by_file.pop(step.file, ()) if record.sql)
        elif records := [r for r in by_file[step.file] if (r.line, r.name) == (step.line, step.name)]:
            yield LocalStep(build, records, step)
