"""The units of a build, and what they are read with."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol, TypeVar

from lineagekit.model.build.builder import GraphBuilder
from lineagekit.model.build.catalog import Catalog
from lineagekit.model.build.results import Recorder, TaskResult
from lineagekit.model.names import TableName
from lineagekit.model.quality.rules import Rule
from lineagekit.project.order import Dependencies, dependencies_of, reads_what_it_writes

T = TypeVar("T")


class Tracker(Protocol):
    """Passes `items` through, and may show how far along they are."""

    def __call__(self, items: Sequence[T], label: str) -> Iterable[T]: ...


def untracked(items: Sequence[T], label: str) -> Iterable[T]:
    return items


class Runnable(Protocol):
    """The code of a task, in the form that its format has for it."""

    @property
    def file(self) -> str | None: ...


@dataclass
class Knowledge:
    """What a build knows, at the point that it has reached. Code that is run may look at more than names."""

    catalog: Catalog
    present: set[str]
    """The datasets that are declared or have been written, and so are there for code that looks."""
    rules_of: Callable[[str], Sequence[Rule]] = lambda name: ()
    side_files: dict[str, tuple[str, bytes]] = field(default_factory=dict)
    """What earlier code left beside datasets, with the file of that code."""


class Task(ABC):
    """One unit of reading, such as a SQL file, a dbt model or a Polars function."""

    def __init__(self, file: str | None, guess: Dependencies, step: Runnable | None = None) -> None:
        self.file = file
        self.guess = guess
        """A right guess saves reading some tasks twice. The lineage never depends on it."""
        self.step = step
        """What `check --run` and `verify` run for it, if it can be run."""
        self.alters = False
        """It may change the columns of a dataset that it does not write, as `ALTER TABLE` does."""

    @abstractmethod
    def read(self, builder: GraphBuilder, knowledge: Knowledge) -> TaskResult:
        """Read it into `builder`, and return what that did."""

    def steps(self) -> Sequence[Runnable]:
        return [self.step] if self.step else []

    def holds(self, result: TaskResult, builder: GraphBuilder, knowledge: Knowledge) -> bool:
        """Whether reading it now would give `result` again."""
        return result.holds(builder)

    def apply(self, result: TaskResult, builder: GraphBuilder, knowledge: Knowledge) -> None:
        result.apply(builder)

    def dependencies(self, result: TaskResult, knowledge: Knowledge) -> Dependencies:
        """What `result` shows it to need and to give. `knowledge` is as it is after the last task."""
        return dependencies_of(result, alters=self.alters)

    def states(self, created: TableName) -> bool:
        """Whether it says outright that it creates this table, so that the settings may shorten its name."""
        return True

    def was_cut_short(self, result: TaskResult) -> bool:
        """Whether it stopped for the lack of something, and so may do more than `result` shows."""
        return False


class ReaderTask(Task):
    """A task whose `reader` learns of the project through the builder alone."""

    def __init__(
        self,
        reader: Callable[[GraphBuilder], None],
        file: str | None,
        guess: Dependencies,
        step: Runnable | None = None,
        *,
        alters: bool = False,
        is_incremental: bool = False,
    ) -> None:
        """A task that `is_incremental` and reads the dataset that it defines reads its own last result."""
        super().__init__(file, guess, step)
        self._reader, self.alters, self._is_incremental = reader, alters, is_incremental

    def read(self, builder: GraphBuilder, knowledge: Knowledge) -> TaskResult:
        recorder = Recorder(builder)
        with recorder.recording():
            self._reader(builder)
        return recorder.result()

    def dependencies(self, result: TaskResult, knowledge: Knowledge) -> Dependencies:
        found = super().dependencies(result, knowledge)
        if self._is_incremental and any(map(reads_what_it_writes, result.changes)):
            return replace(found, reads_its_result=True)
        return found
