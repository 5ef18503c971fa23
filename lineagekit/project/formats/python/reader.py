"""A project's Python: the steps of its files, and the functions and scripts that its settings list."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from lineagekit.model.diagnostics import Diagnostic, Location
from lineagekit.model.quality.contracts import ContractTerms
from lineagekit.model.quality.rules import Rule
from lineagekit.project.dbt_names import table_meant
from lineagekit.project.formats.python.attempts import Attempt
from lineagekit.project.formats.python.failures import failure_diagnostic
from lineagekit.project.formats.python.listing import function_jobs, script_jobs, step_files
from lineagekit.project.formats.python.messages import Conditions, FunctionJob, ImportJob, ScriptJob
from lineagekit.project.formats.python.runner import runner_for
from lineagekit.project.formats.python.tasks import JobRuns, PythonTask
from lineagekit.project.formats.reader import FormatReader
from lineagekit.project.inventory import Inventory
from lineagekit.project.tasks import Knowledge, Task

_NO_STEPS = "It has no `@lineagekit.dataset` function. List a script under `scripts` in lineagekit.toml."


class PythonCode(FormatReader):
    def __init__(self, files: Sequence[Path], inventory: Inventory, dialect: str | None) -> None:
        super().__init__(files, inventory, dialect)
        self._step_files = step_files(inventory)
        self._jobs: list[tuple[FunctionJob | ScriptJob, Conditions]] = []
        self._rules: list[tuple[str, Rule]] = []
        self._runner = runner_for(inventory.root, inventory.settings, self._step_files, has_real_data=False)
        self._runner.start_ahead()

    def tasks_of_code(self, knowledge: Callable[[], Knowledge]) -> list[Task]:
        for path in self._step_files:
            self._add_steps_of(self.inventory.shown(path), knowledge())
        for job in function_jobs(self.inventory):
            self._add_function(job, knowledge())
        for script in script_jobs(self.inventory):
            self._add(script, Conditions())
        return [PythonTask(job, conditions, self._runner) for job, conditions in self._jobs]

    def contracts(self) -> Iterator[tuple[str, ContractTerms]]:
        for job, _ in self._jobs:
            if isinstance(job, FunctionJob) and job.contract:
                yield job.outputs[0], job.contract

    def rules(self) -> list[tuple[str, Rule]]:
        return self._rules

    def close(self) -> None:
        self._runner.close()

    def _import(self, job: ImportJob, knowledge: Knowledge) -> Attempt:
        conditions, outcome = JobRuns(job, self._runner, knowledge).best(Conditions())
        # What an import reads has to be read again, under the tracer of each step.
        reads_data = bool(outcome.reads or outcome.missing)
        return Attempt(Conditions(variables=conditions.variables, imports_again=reads_data), outcome)

    def _add_steps_of(self, file: str, knowledge: Knowledge) -> None:
        job = ImportJob(file)
        conditions, outcome = self._import(job, knowledge)
        self._rules += [(name, rule) for name, rule in outcome.rules if name]
        for step in outcome.steps:
            self._add(self._with_tables_meant(step, knowledge), conditions)
        diagnostics = self.inventory.diagnostics
        diagnostics += [change.arguments[0] for change in outcome.changes if change.method == "report"]
        if outcome.failure:
            diagnostics.append(failure_diagnostic(job, outcome, []))
        elif not outcome.steps and not outcome.rules and not self.inventory.settings.polars:
            diagnostics.append(Diagnostic("warning", "no-steps", _NO_STEPS, file))

    def _add_function(self, job: FunctionJob, knowledge: Knowledge) -> None:
        """If it cannot be imported, that shows again when it is run, and is reported with its dataset."""
        conditions, outcome = self._import(ImportJob(job.file, job.line, job.target), knowledge)
        for found in outcome.steps:
            line = found.line or job.line
            job = replace(job, file=found.file, line=line, rules=found.rules, contract=found.contract)
        self._add(self._with_tables_meant(job, knowledge), conditions)

    def _with_tables_meant(self, job: FunctionJob, knowledge: Knowledge) -> FunctionJob:
        at, report = Location(job.file, job.line), self.inventory.diagnostics.append
        inputs = {key: table_meant(name, knowledge.catalog, at, report) for key, name in job.inputs.items()}
        return replace(job, inputs=inputs)

    def _add(self, job: FunctionJob | ScriptJob, conditions: Conditions) -> None:
        self._jobs.append((job, conditions))
        if isinstance(job, FunctionJob):
            self._rules += [(name, rule) for name in job.outputs for rule in job.rules]
