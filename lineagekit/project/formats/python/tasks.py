"""A function or a script as a task of a build."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from lineagekit.model.build.builder import GraphBuilder
from lineagekit.model.build.results import Recorder, TaskResult
from lineagekit.model.names import TableName
from lineagekit.project.formats.python.answers import Answers, snapshot
from lineagekit.project.formats.python.attempts import Attempt, best_attempt
from lineagekit.project.formats.python.made_up import without_generated_values
from lineagekit.project.formats.python.messages import (
    NO_ROWS,
    Conditions,
    FunctionJob,
    ImportJob,
    Job,
    Outcome,
    Question,
    Request,
    ScriptJob,
)
from lineagekit.project.formats.python.one_plan import has_same_lineage, may_be_one_plan
from lineagekit.project.formats.python.recording import Recording
from lineagekit.project.formats.python.runner import Runner
from lineagekit.project.formats.python.surroundings import with_and_without_outputs, with_any_file_names
from lineagekit.project.order import Dependencies, Reference, Resource, reference
from lineagekit.project.tasks import Knowledge, Task


@dataclass(eq=False)
class PythonStep:
    """A function or a script, with what its run showed. Datasets are named as in the document."""

    job: FunctionJob | ScriptJob
    conditions: Conditions
    reads: list[str] = field(default_factory=list)
    writes: list[str] = field(default_factory=list)

    @property
    def file(self) -> str:
        return self.job.file


@dataclass(frozen=True)
class PythonResult(TaskResult):
    """Code looks at files and rules as well as at names, and leaves more behind than datasets."""

    answers: tuple[tuple[Question, Any], ...]
    """All that the worker asked, with a `snapshot` of what it was told."""
    conditions: Conditions
    reads: tuple[str, ...]
    writes: tuple[str, ...]
    sought: tuple[str, ...]
    side_files: Mapping[str, bytes]
    has_failed: bool


class PythonTask(Task):
    step: PythonStep

    def __init__(self, job: FunctionJob | ScriptJob, conditions: Conditions, runner: Runner) -> None:
        super().__init__(job.file, _guess(job), PythonStep(job, conditions))
        self._job, self._first_conditions, self._runner = job, conditions, runner

    def read(self, builder: GraphBuilder, knowledge: Knowledge) -> PythonResult:
        recorder = Recorder(builder)
        with recorder.recording():
            for name in self._job.outputs if isinstance(self._job, FunctionJob) else ():
                builder.catalog.named(name, declare=True)
            runs = JobRuns(self._job, self._runner, knowledge)
            conditions, outcome = runs.best(self._first_conditions)
            recording = Recording(self._job, outcome, builder)
            recording.record()
        recorded = recorder.result()
        result = PythonResult(
            recorded.changes,
            recorded.diagnostics,
            recorded.looked_up,
            tuple(runs.answered),
            conditions,
            reads=tuple(entry.name for entry in recording.read),
            writes=tuple(recording.written),
            sought=tuple(sorted(outcome.sought)),
            side_files=outcome.side_files,
            has_failed=outcome.failure is not None,
        )
        self._learn(result, knowledge)
        return result

    def holds(self, result: TaskResult, builder: GraphBuilder, knowledge: Knowledge) -> bool:
        assert isinstance(result, PythonResult)
        if not result.holds(builder):
            return False
        now = Answers(knowledge)
        return all(snapshot(now.answer(question)) == then for question, then in result.answers)

    def apply(self, result: TaskResult, builder: GraphBuilder, knowledge: Knowledge) -> None:
        assert isinstance(result, PythonResult)
        result.apply(builder)
        self._learn(result, knowledge)

    def dependencies(self, result: TaskResult, knowledge: Knowledge) -> Dependencies:
        """A job also reads each file that it looked for and that another turned out to write."""
        assert isinstance(result, PythonResult)
        answers = Answers(knowledge)
        datasets: list[Reference | None] = []
        side_files: list[str] = []
        for pattern in result.sought:
            datasets += [entry.table or entry.uri for entry in answers.files.named_by(pattern)]
            side_files += answers.files.side_files_matching(pattern)
        of_files = Dependencies(
            reads=tuple(filter(None, datasets)),
            uses=tuple(map(_side_file, sorted(side_files))),
            provides=tuple(map(_side_file, result.side_files)),
        )
        return super().dependencies(result, knowledge).joined(of_files)

    def states(self, created: TableName) -> bool:
        """A script may well write the source that the settings call `sales` to a table `mart.sales`."""
        return isinstance(self._job, FunctionJob) and created in map(reference, self._job.outputs)

    def was_cut_short(self, result: TaskResult) -> bool:
        assert isinstance(result, PythonResult)
        return result.has_failed

    def _learn(self, result: PythonResult, knowledge: Knowledge) -> None:
        self.step.conditions = result.conditions
        self.step.reads, self.step.writes = list(result.reads), list(result.writes)
        for path, content in result.side_files.items():
            knowledge.side_files[path] = self._job.file, content


class JobRuns:
    """The runs of one job that it takes to find its lineage."""

    def __init__(self, job: Job, runner: Runner, knowledge: Knowledge) -> None:
        self._job, self._runner, self._answers = job, runner, Answers(knowledge)
        self._project = knowledge.catalog.project
        self._most_calls = 0
        self.answered: list[tuple[Question, Any]] = []
        self._foreseen = list(self._foresee())

    def best(self, first: Conditions) -> Attempt:
        best = best_attempt(self._run, first)
        if isinstance(self._job, ImportJob):
            return best
        best = with_and_without_outputs(self._run, with_any_file_names(self._run, best))
        conditions, outcome = best
        if isinstance(self._job, FunctionJob) and may_be_one_plan(outcome):
            planned = self._run(replace(conditions, is_one_plan=True, draw=NO_ROWS))
            if has_same_lineage(outcome, planned):
                return Attempt(conditions, planned)
        if not outcome.has_seen_values:
            return best
        second = self._run(replace(conditions, is_second=True))
        return Attempt(conditions, without_generated_values(outcome, second))

    def _run(self, conditions: Conditions) -> Outcome:
        request = Request(self._job, conditions, self._project, answers=self._foreseen)
        outcome = self._runner.run(request, self._answer)
        if self._cannot_load_again(outcome, conditions):
            self._runner.restart(self._job)
            outcome = self._runner.run(request, self._answer)
        self._most_calls = max(self._most_calls, outcome.calls)
        return outcome

    def _answer(self, question: Question) -> Any:
        found = self._answers.answer(question)
        self.answered.append((question, snapshot(found)))
        return found

    def _foresee(self) -> Iterator[tuple[Question, Any]]:
        if not isinstance(self._job, FunctionJob):
            return
        for name in (*self._job.outputs, *self._job.inputs.values()):
            for_entry = Question("named", (name, False))
            entry = self._answer(for_entry)
            yield for_entry, entry
            for_rules = Question("rules", (entry.name,))
            yield for_rules, self._answer(for_rules)

    def _cannot_load_again(self, outcome: Outcome, conditions: Conditions) -> bool:
        """A module that registers something with a library may refuse to be imported twice in one process."""
        has_run_before = self._most_calls > 0 or conditions.imports_again
        has_raised = outcome.failure is not None and outcome.failure.kind == "python"
        return has_run_before and has_raised and not outcome.calls


def _guess(job: FunctionJob | ScriptJob) -> Dependencies:
    if isinstance(job, ScriptJob):
        return Dependencies()
    return Dependencies(tuple(map(reference, job.inputs.values())), tuple(map(reference, job.outputs)))


def _side_file(path: str) -> Resource:
    return Resource("side file", path)
