"""One run of one job."""

import os
import random
import re
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from inspect import isfunction
from pathlib import Path
from typing import Any

import polars as pl

from lineagekit.embedded_sql import following_duckdb
from lineagekit.embedded_sql.databases import read_query
from lineagekit.frames.tracing.callsite import Script
from lineagekit.frames.tracing.files.events import FileEvent, noting_file_events
from lineagekit.frames.tracing.hooks import Observer, calling_as
from lineagekit.frames.tracing.io import writes
from lineagekit.frames.tracing.tracer import Tracer
from lineagekit.model.errors import LineageError
from lineagekit.project.formats.python.messages import (
    DbtModelJob,
    Failure,
    FunctionJob,
    ImportJob,
    Outcome,
    Request,
    ScriptJob,
)
from lineagekit.project.formats.python.steps import Marked
from lineagekit.project.formats.python.worker.clock import still_clock
from lineagekit.project.formats.python.worker.clues import ClueCollector
from lineagekit.project.formats.python.worker.code import functions, importing, lines, scripts
from lineagekit.project.formats.python.worker.code.dbt_models import ModelCall
from lineagekit.project.formats.python.worker.computing import Computing
from lineagekit.project.formats.python.worker.dry_run import DryRun
from lineagekit.project.formats.python.worker.errors import USER_CODE_FAILURES, failure_of
from lineagekit.project.formats.python.worker.notices import Notices
from lineagekit.project.formats.python.worker.remote import ForwardingBuilder, RemoteCatalog
from lineagekit.project.formats.python.worker.storage.calls import Context
from lineagekit.project.formats.python.worker.storage.files import RunFiles
from lineagekit.project.formats.python.worker.storage.native_files import NativeFiles
from lineagekit.project.formats.python.worker.storage.rows import GeneratedRows, SuppliedRows
from lineagekit.project.formats.python.worker.workplace import Workplace
from lineagekit.quality.attaching import checks_off


class Run:
    def __init__(self, workplace: Workplace, request: Request) -> None:
        self._workplace, self._request, self._conditions = workplace, request, request.conditions
        workplace.answers = request.answers
        self._outcome, self._clues = Outcome(), ClueCollector()
        self._catalog = RemoteCatalog(workplace, request.project, request.conditions.stamps)
        self._builder = ForwardingBuilder(self._catalog, workplace.parent)
        self._path = Path(os.path.normpath(workplace.root / request.job.file))
        rows = (
            GeneratedRows(workplace, request.conditions)
            if request.wanted is None
            else SuppliedRows(workplace)
        )
        self._files = RunFiles(workplace, request, self._catalog, rows, self._outcome)
        context = Context(workplace, self._catalog, self._files, self._outcome)
        with workplace.calls.paused():
            self._tracer = Tracer(self._builder, Script(str(self._path), workplace.root), read_query)
        self._mode: DryRun | Computing
        if isinstance(rows, GeneratedRows):
            self._mode = DryRun(context, rows, self._builder, self._tracer)
        else:
            self._mode = Computing(context, rows, request.wanted or ())
        self._native = NativeFiles(self._mode.storage, rows, request.conditions.tables)
        self._notices = Notices(context, self._native, self._tracer)
        self._function: Callable[..., Any] | None = None
        self._observers: Sequence[Observer] = [self._clues, *self._mode.observers]
        if isinstance(job := request.job, DbtModelJob):
            real = request.conditions.real_handovers
            self._model_call = ModelCall(job, real, self._frame, workplace, self._observers)
            self._observers = [self._model_call]

    def outcome(self) -> Outcome:
        workplace, outcome = self._workplace, self._outcome
        notices = self._notices
        with (
            workplace.running(self._files, self._observers, notices),
            ExitStack() as stack,
        ):
            self._prepare(stack)
            written_before = workplace.error_output_size()
            try:
                self._work()
            except USER_CODE_FAILURES as error:
                outcome.failure = self._placed(
                    failure_of(error, workplace, workplace.last_words(written_before))
                )
            with calling_as("polars"):
                notices.finish()
                self._mode.finish()
                if outcome.failure or outcome.gaps or self._request.wants_clues:
                    outcome.clues = self._clues.clues()
        outcome.entries = list(self._catalog)
        return outcome

    def _placed(self, failure: Failure) -> Failure:
        """A lazy query fails after its function has returned, so it is placed where the column is named."""
        missing = re.search('"(.*?)"', failure.text) if failure.kind == "column" else None
        if failure.file or not missing or not self._function:
            return failure
        return failure._replace(line=lines.line_that_names(self._function, missing[1]))

    def _prepare(self, stack: ExitStack) -> None:
        workplace, conditions = self._workplace, self._conditions
        stack.enter_context(checks_off())
        tracer, native = self._tracer, self._native
        stack.enter_context(noting_file_events(self._note_file_event))
        stack.enter_context(
            following_duckdb(
                tracer, workplace.namespaces, native.for_duckdb_to_read, native.for_duckdb_to_write
            )
        )
        workplace.made_up_variables = dict(conditions.variables)
        for name, value in conditions.variables:
            os.environ[name] = value
            stack.callback(os.environ.pop, name, None)
        if self._request.wanted is None:
            random.seed(0)
            if not conditions.has_real_clock:
                stack.enter_context(still_clock())
        if conditions.copies_ahead:
            with workplace.calls.paused():
                workplace.scratch.provide_ahead(workplace.root)

    def _note_file_event(self, event: FileEvent) -> None:
        if not self._workplace.calls.is_paused:
            writes.note_file_event(self._tracer, event)

    def _work(self) -> None:
        match job := self._request.job:
            case ImportJob():
                self._find_steps(job)
            case DbtModelJob():
                self._call_model(job)
            case FunctionJob():
                self._twice_if_asked(lambda: self._call(job))
            case ScriptJob():
                if self._path.suffix == ".ipynb":
                    for found in scripts.unpack_notebook(self._path, job.file):
                        self._builder.report(found)
                self._twice_if_asked(lambda: self._run_script(job))

    def _twice_if_asked(self, work: Callable[[], None]) -> None:
        work()
        if self._conditions.runs_twice and self._request.wanted is None:
            os.chdir(self._workplace.root)
            # Code may well refuse to run again on its own output.
            with suppress(*USER_CODE_FAILURES):
                work()

    def _imported(self, file: str, target: str | None, *, again: bool) -> importing.Imported:
        workplace = self._workplace
        if again:
            workplace.forget_modules()
        if (key := target or file) not in workplace.imported:
            self._builder.is_muted = True
            found = importing.import_target(target) if target else importing.import_file(self._path, file)
            self._builder.is_muted = False
            if found.error:
                # It may come from this run's conditions.
                return found
            workplace.imported[key] = found
        imported: importing.Imported = workplace.imported[key]
        return imported

    def _find_steps(self, job: ImportJob) -> None:
        self._workplace.imported.pop(job.target or job.file, None)
        imported = self._imported(job.file, job.target, again=self._conditions.imports_again)
        for number, step in enumerate(imported.steps):
            file = self._workplace.shown(step.file) if self._workplace.is_own(step.file) else job.file
            self._outcome.steps.append(importing.job_of(step, file, number))
        self._outcome.rules += importing.expectations_in(imported, job.file)
        if imported.error:
            raise imported.error

    def _step(self, job: FunctionJob) -> Marked:
        again = self._conditions.imports_again or self._conditions.has_real_clock
        imported = self._imported(job.file, job.target, again=again)
        if job.number >= len(imported.steps):
            raise imported.error or LineageError(
                "Its file defines other steps each time that it is imported."
            )
        if imported.folder != self._workplace.root and imported.folder.is_dir():
            os.chdir(imported.folder)
        return imported.steps[job.number]

    def _call(self, job: FunctionJob) -> None:
        step = self._step(job)
        self._function = function = functions.defined_function(step.function, job.name)
        self._clues.add_code([function, dict(job.arguments)], getattr(function, "__globals__", {}))
        self._mode.enter_function(function)
        outputs = [self._catalog.named(name).name for name in job.outputs]
        result = functions.call_function(step.function, job, self._frame)
        if functions.holds_frames(result) or not self._mode.take_unreturned(outputs):
            self._mode.take_results(functions.returned_frames(result, outputs, self._catalog))

    def _call_model(self, job: DbtModelJob) -> None:
        again = self._conditions.imports_again or self._conditions.has_real_clock
        imported = self._imported(job.file, None, again=again)
        named = [value for value in imported.values if isfunction(value) and value.__name__ == "model"]
        if imported.error or not named:
            raise imported.error or LineageError("It has no function `model`.")
        self._function = function = functions.defined_function(named[-1], "model")
        self._outcome.steps.append(FunctionJob(job.file, function.__code__.co_firstlineno, job.name))
        self._clues.add_code([function], function.__globals__)
        self._mode.enter_function(function)
        try:
            frame = self._model_call.result_of(named[-1])
        finally:
            self._outcome.failed_handovers = self._model_call.wanted_for_real()
        self._mode.take_results({self._catalog.named(job.outputs[0]).name: frame})

    def _frame(self, dataset: str, wants_eager: bool | None) -> pl.LazyFrame | pl.DataFrame:
        is_eager = self._conditions.is_eager if wants_eager is None else wants_eager
        return self._mode.frame(self._catalog.named(dataset), is_eager=is_eager)

    def _run_script(self, job: ScriptJob) -> None:
        self._workplace.forget_modules()
        scripts.run_script(job, self._path, self._clues)
        self._mode.take_collected(job.result)
