"""The worker processes of one command."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from lineagekit.model.build.results import Change
from lineagekit.project.formats.python.messages import (
    Failure,
    Job,
    Outcome,
    Question,
    Request,
    ScriptJob,
    Setup,
    record_class,
)
from lineagekit.project.settings import SETTINGS_FILE, Settings
from lineagekit.sandbox.process import ConfinedProcess, Stopped
from lineagekit.sandbox.scratch import Scratch
from lineagekit.sandbox.watchdog import Limits

_WORKER = "lineagekit.project.formats.python.worker"


class Runner:
    """Functions share one process. Each script has its own, as it has when it is run for real."""

    def __init__(
        self, root: Path, folders: Sequence[Path], limits: Limits | None, *, shows_output: bool = False
    ) -> None:
        """`folders` go last on the import path. With no `limits`, a job may take what it needs."""
        self.root, self.folders, self._limits, self._shows_output = root, folders, limits, shows_output
        self._shared: ConfinedProcess | None = None
        self._own: tuple[Job, ConfinedProcess] | None = None
        self._spare: ConfinedProcess | None = None

    def start_ahead(self) -> None:
        """Python takes a while to start, in which the command can do something else."""
        self._spare = self._spare or self._started()

    def close(self) -> None:
        for process in (self._shared, self._own and self._own[1], self._spare):
            if process:
                process.close()
        self._shared = self._own = self._spare = None

    def restart(self, job: Job) -> None:
        """The next run of `job` is in a new process."""
        if isinstance(job, ScriptJob) and self._own:
            self._own[1].close()
            self._own = None
        elif not isinstance(job, ScriptJob) and self._shared:
            self._shared.close()
            self._shared = None

    def run(self, request: Request, answer: Callable[[Question], Any]) -> Outcome:
        process, changes = self._process_for(request.job), list[Change]()
        try:
            with process.on_one_job():
                process.send(request)
                while not isinstance(message := process.receive(), Outcome):
                    if isinstance(message, Change):
                        changes.append(message)
                    else:
                        process.send(answer(message))
        except Stopped as stopped:
            message = Outcome(self._failure(stopped, process))
            self.restart(request.job)
        except BaseException:
            # It is in the middle of a job, and would take the next request for an answer.
            self.restart(request.job)
            raise
        message.changes = changes
        return message

    def _process_for(self, job: Job) -> ConfinedProcess:
        if not isinstance(job, ScriptJob):
            self._shared = self._shared or self._new()
            return self._shared
        if not self._own or self._own[0] != job:
            self.restart(job)
            self._own = job, self._new()
            self.start_ahead()
        return self._own[1]

    def _new(self) -> ConfinedProcess:
        process, self._spare = self._spare or self._started(), None
        return process

    def _started(self) -> ConfinedProcess:
        process = ConfinedProcess(_WORKER, record_class, self._limits, shows_output=self._shows_output)
        path = [str(Path(entry).absolute()) for entry in [*sys.path, *map(str, self.folders)]]
        process.send(
            Setup(str(self.root), path, self._shows_output, self._limits.memory_mb if self._limits else None)
        )
        return process

    def _failure(self, stopped: Stopped, process: ConfinedProcess) -> Failure:
        root = Scratch(process.folder).twin(self.root)
        own = [(Path(file), line) for file, line in stopped.stack if Path(file).is_relative_to(root)]
        file, line = (own[0][0].relative_to(root).as_posix(), own[0][1]) if own else (None, None)
        text = f"It ended its process ({stopped.ending}). Fix it, or take it out of {SETTINGS_FILE}."
        if self._limits and stopped.cause == "time":
            text = (
                f"It was stopped after {self._limits.seconds:g} seconds. "
                f"If it needs longer, raise `python_seconds` in {SETTINGS_FILE}."
            )
        elif self._limits and stopped.cause == "memory":
            text = (
                f"It was stopped for taking over {self._limits.memory_mb:,} MB of memory. "
                f"If it needs more, raise `python_memory_mb` in {SETTINGS_FILE}."
            )
        return Failure("stopped", "", text, file, line)


def runner_for(root: Path, settings: Settings, step_files: Sequence[Path], *, has_real_data: bool) -> Runner:
    """Real data may need any time and memory, and what the code prints about it is worth showing."""
    limits = None if has_real_data else Limits(settings.python_seconds, settings.python_memory_mb)
    return Runner(root, sorted({path.parent for path in step_files}), limits, shows_output=has_real_data)
