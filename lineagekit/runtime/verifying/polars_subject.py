"""A Polars step, called many times."""

import io
import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stderr, suppress

from lineagekit.frames.stand_ins import empty_frame
from lineagekit.generation.hints import Hints
from lineagekit.generation.polars_hints import polars_hints
from lineagekit.generation.tables import Frames
from lineagekit.project.importing import USER_CODE_FAILURES, inside_project
from lineagekit.project.python_steps import call_step
from lineagekit.project.steps import PythonStep
from lineagekit.runtime.local_run import LocalStep
from lineagekit.runtime.verifying.subjects import Rejected


class PolarsSubject:
    has_order = True
    carried: Collection[str] = ()

    def __init__(self, step: LocalStep, function: PythonStep) -> None:
        self._step, self._function = step, function
        self.reads: Sequence[str] = step.reads

    def hints(self) -> Hints:
        build, plans = self._step.build, []
        frames = {name: empty_frame(build.catalog[name]) for name in self.reads}
        folder = (build.root / self._function.file).parent
        with suppress(*USER_CODE_FAILURES), _hushed(), inside_project(build.root, [folder]):
            made = call_step(self._function, frames, build.catalog, lambda entry: frames.get(entry.name))
            plans = [frame.explain(optimized=False) for frame in made.values()]
        columns = {field.name for name in self.reads for field in build.catalog[name].fields or ()}
        return polars_hints("\n".join(plans), self._function.function, columns)

    def run(self, frames: Frames, only: Mapping[str, Sequence[str]] | None = None) -> Frames:
        with _hushed():
            computed = self._step.run(lambda name: frames[name].lazy(), self._stored_file)
        for problem in computed.problems.values():
            raise Rejected(problem.reason)
        return computed.frames

    def _stored_file(self, name: str) -> str | None:
        """A file that leaves no trace in the lineage, such as a list of settings, is read as it is."""
        return None if name in self.reads else self._step.build.catalog[name].uri


@contextmanager
def _hushed() -> Iterator[None]:
    """What a step prints, it would print hundreds of times."""
    with warnings.catch_warnings(action="ignore"), redirect_stderr(io.StringIO()):
        yield
