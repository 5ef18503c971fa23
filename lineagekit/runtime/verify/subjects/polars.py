"""A Polars function or script, run many times."""

from collections.abc import Collection, Mapping, Sequence

from lineagekit.generation.hints import Hints
from lineagekit.generation.polars_hints import polars_hints
from lineagekit.generation.tables import Frames
from lineagekit.project.formats.python.tasks import PythonStep
from lineagekit.runtime.local.python import clues_of
from lineagekit.runtime.local.sql import NotRunnable
from lineagekit.runtime.local.steps import LocalStep
from lineagekit.runtime.verify.subjects.base import Rejected, column_names


class PolarsSubject:
    has_order = True
    carried: Collection[str] = ()

    def __init__(self, step: LocalStep, python: PythonStep) -> None:
        self._step, self._python = step, python
        self.reads: Sequence[str] = step.reads

    def hints(self) -> Hints:
        build = self._step.build
        clues = clues_of(self._python, build, self._step.runner)
        columns = column_names(self.reads, build.catalog)
        return polars_hints("\n".join(clues.expressions), clues.constants, columns)

    def run(self, frames: Frames, only: Mapping[str, Sequence[str]] | None = None) -> Frames:
        computed = self._step.run(lambda name: frames[name].lazy() if name in frames else None)
        for problem in computed.problems.values():
            raise (NotRunnable if problem.is_final else Rejected)(problem.reason)
        return computed.frames
