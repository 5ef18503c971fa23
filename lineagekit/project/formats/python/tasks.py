"""A project's Python as tasks of its build."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from lineagekit.model.build.builder import GraphBuilder
from lineagekit.model.diagnostics import Diagnostic
from lineagekit.model.quality.rules import Rule
from lineagekit.project.discovery import Inventory
from lineagekit.project.formats.python.answers import Answers, Knowledge, snapshot
from lineagekit.project.formats.python.attempts import Attempt, best_attempt
from lineagekit.project.formats.python.failures import failure_diagnostic
from lineagekit.project.formats.python.listing import function_jobs, script_jobs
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
from lineagekit.project.tasks import PythonStep, Reference, Task, reference, reference_to

_NO_STEPS = "It has no `@lineagekit.dataset` function. List a script under `scripts` in lineagekit.toml."


class _Reading(NamedTuple):
    """It holds for as long as the worker would be given the same answers."""

    attempt: Attempt
    answers: list[tuple[Question, Any]]


class PythonTasks:
    def __init__(self, inventory: Inventory, runner: Runner) -> None:
        self._inventory, self._runner = inventory, runner
        self.knowledge: Knowledge
        """Set for each pass over the tasks."""
        self.rules: list[tuple[str, Rule]] = []
        """Each with its dataset's name as written."""
        self._readings: dict[PythonStep, _Reading] = {}
        self._tasks: dict[PythonStep, Task] = {}

    def find(self, knowledge: Callable[[], Knowledge]) -> list[Task]:
        """Import what is listed. `knowledge` is what the project declares before its Python is known."""
        inventory = self._inventory
        for path in inventory.polars:
            self._add_steps_of(inventory.shown(path), knowledge)
        for job in function_jobs(inventory):
            self._add_function(job, knowledge)
        for script in script_jobs(inventory):
            self._add(script, Conditions())
        return list(self._tasks.values())

    def _import(self, job: ImportJob, knowledge: Callable[[], Knowledge]) -> Attempt:
        conditions, outcome = self._attempt(job, Conditions(), knowledge, [])
        # What an import reads has to be read again, under the tracer of each step.
        kept = Conditions(
            variables=conditions.variables, imports_again=bool(outcome.reads or outcome.missing)
        )
        return Attempt(kept, outcome)

    def _add_steps_of(self, file: str, knowledge: Callable[[], Knowledge]) -> None:
        conditions, outcome = self._import(job := ImportJob(file), knowledge)
        self.rules += [(name, rule) for name, rule in outcome.rules if name]
        for step in outcome.steps:
            self._add(step, conditions)
        diagnostics = self._inventory.diagnostics
        diagnostics += [change.arguments[0] for change in outcome.changes if change.method == "report"]
        if outcome.failure:
            diagnostics.append(failure_diagnostic(job, outcome, []))
        elif not outcome.steps and not outcome.rules and not self._inventory.settings.polars:
            diagnostics.append(Diagnostic("warning", "no-steps", _NO_STEPS, file))

    def _add_function(self, job: FunctionJob, knowledge: Callable[[], Knowledge]) -> None:
        """If it cannot be imported, that shows again when it is run, and is reported with its dataset."""
        conditions, outcome = self._import(ImportJob(job.file, job.line, job.target), knowledge)
        for found in outcome.steps:
            line = found.line or job.line
            job = replace(job, file=found.file, line=line, rules=found.rules, contract=found.contract)
        self._add(job, conditions)

    def _add(self, job: FunctionJob | ScriptJob, conditions: Conditions) -> None:
        step = PythonStep(job, conditions)
        task = self._tasks[step] = Task(lambda builder: self._read(step, conditions, builder), step, job.file)
        if isinstance(job, FunctionJob):
            task.reads += map(reference, job.inputs.values())
            task.creates += map(reference, job.outputs)
            self.rules += [(name, rule) for name in job.outputs for rule in job.rules]

    def _read(self, step: PythonStep, conditions: Conditions, builder: GraphBuilder) -> None:
        reading = self._readings.get(step)
        if not reading or not self._still_holds(reading):
            answers: list[tuple[Question, Any]] = []
            attempt = self._attempt(step.job, conditions, lambda: self.knowledge, answers)
            reading = self._readings[step] = _Reading(attempt, answers)
        step.conditions, outcome = reading.attempt
        recording = Recording(step.job, outcome, builder)
        recording.record()
        step.reads, step.writes = [entry.name for entry in recording.read], recording.written
        self.knowledge.side_files |= {path: (step.file, left) for path, left in outcome.side_files.items()}
        task = self._tasks[step]
        written = [reference_to(builder.catalog[name]) for name in recording.written]
        _extend(task.creates, [*filter(None, written), *map(_side_file, outcome.side_files)])
        _extend(task.reads, filter(None, map(reference_to, recording.read)))

    def _still_holds(self, reading: _Reading) -> bool:
        now = Answers(self.knowledge)
        return all(snapshot(now.answer(question)) == then for question, then in reading.answers)

    def _attempt(
        self,
        job: Job,
        first: Conditions,
        knowledge: Callable[[], Knowledge],
        given: list[tuple[Question, Any]],
    ) -> Attempt:
        answers, reached = Answers(knowledge()), 0

        def answer(question: Question) -> Any:
            given.append((question, snapshot(found := answers.answer(question))))
            return found

        foreseen = list(_foreseen(job, answer))

        def run(conditions: Conditions) -> Outcome:
            nonlocal reached
            request = Request(job, conditions, answers.knowledge.catalog.project, answers=foreseen)
            outcome = self._runner.run(request, answer)
            if _cannot_load_again(outcome, conditions, reached):
                self._runner.restart(job)
                outcome = self._runner.run(request, answer)
            reached = max(reached, outcome.calls)
            return outcome

        best = best_attempt(run, first)
        if isinstance(job, ImportJob):
            return best
        conditions, outcome = best = with_and_without_outputs(run, with_any_file_names(run, best))
        if isinstance(job, FunctionJob) and may_be_one_plan(outcome):
            planned = run(replace(conditions, is_one_plan=True, draw=NO_ROWS))
            if has_same_lineage(outcome, planned):
                return Attempt(conditions, planned)
        if not outcome.has_seen_values:
            return best
        return Attempt(
            conditions, without_generated_values(outcome, run(replace(conditions, is_second=True)))
        )

    def link(self) -> None:
        """After a pass: a job reads each file that it looked for and that another turned out to write."""
        sought = {step: reading.attempt.outcome.sought for step, reading in self._readings.items()}
        if not any(sought.values()):
            return
        files = Answers(self.knowledge).files
        for step, patterns in sought.items():
            for pattern in sorted(patterns):
                found = [reference_to(entry) for entry in files.named_by(pattern)]
                _extend(
                    self._tasks[step].reads,
                    [*filter(None, found), *map(_side_file, files.side_files_matching(pattern))],
                )


def _foreseen(job: Job, answer: Callable[[Question], Any]) -> Iterator[tuple[Question, Any]]:
    for name in (*job.outputs, *job.inputs.values()) if isinstance(job, FunctionJob) else ():
        yield (question := Question("named", (name, False))), (entry := answer(question))
        yield (question := Question("rules", (entry.name,))), answer(question)


def _cannot_load_again(outcome: Outcome, conditions: Conditions, reached: int) -> bool:
    """A module that registers something with a library may refuse to be imported twice in one process."""
    has_run_before = reached > 0 or conditions.imports_again
    return (
        has_run_before
        and not outcome.calls
        and outcome.failure is not None
        and outcome.failure.kind == "python"
    )


def _side_file(path: str) -> Reference:
    """It orders tasks as a dataset would, under a name that no dataset has."""
    return f"{path} (left by Python)"


def _extend(references: list[Reference], more: Iterable[Reference]) -> None:
    references += [new for new in dict.fromkeys(more) if new not in references]
