"""Starting a confined process, and talking to it."""

import os
import pickle
import re
import shutil
import signal
import subprocess
import sys
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from lineagekit.model.errors import LineageError
from lineagekit.sandbox.channel import GREETING, ClassFilter, RecordUnpickler, read_message, write_message
from lineagekit.sandbox.watchdog import Cause, Limits, Watchdog

STACK_FILE = "stack.txt"
"""Where in its folder the process writes its stack, when it crashes or is asked to."""
ERROR_LOG = "errors.log"
"""Its standard error, unless that is shown."""

_FRAME = re.compile(r'^  File "(.*)", line (\d+)', re.MULTILINE)


class Stopped(Exception):
    """The process is gone. `stack` has the files and lines that it was at, the innermost first."""

    def __init__(self, cause: Cause, ending: str, stack: list[tuple[str, int]]) -> None:
        super().__init__(ending)
        self.cause, self.ending, self.stack = cause, ending, stack


class ConfinedProcess:
    """Runs `python -m module FOLDER`, where the module calls `child.settle_in`. Starting it does not wait."""

    def __init__(
        self, module: str, allowed: ClassFilter, limits: Limits | None, *, shows_output: bool
    ) -> None:
        self.folder = Path(mkdtemp(prefix="lineagekit-")).resolve()
        (self.folder / "tmp").mkdir()
        self._allowed = allowed
        self._has_started = False
        with (self.folder / ERROR_LOG).open("wb") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-B", "-m", module, str(self.folder)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=None if shows_output else log,
                env=environment_for(self.folder),
                start_new_session=True,
            )
        self._watchdog = Watchdog(self._process, limits)
        self.close = weakref.finalize(self, _end, self._process, self._watchdog, self.folder)

    def send(self, message: object) -> None:
        assert self._process.stdin
        # That the process is gone shows when it gives no answer.
        with suppress(BrokenPipeError):
            write_message(self._process.stdin, message)

    @contextmanager
    def on_one_job(self) -> Iterator[None]:
        """The limits hold meanwhile."""
        self._watchdog.busy_since = time.monotonic()
        try:
            yield
        finally:
            self._watchdog.busy_since = None

    def receive(self) -> Any:
        """The next message. Raises `Stopped`."""
        pipe = self._process.stdout
        assert pipe
        self._has_started = self._has_started or any(line.endswith(GREETING) for line in pipe)
        try:
            return RecordUnpickler(read_message(pipe), self._allowed).load()
        except EOFError:
            raise self._stopped() from None
        except pickle.UnpicklingError as error:
            self.close()
            raise Stopped("crash", str(error).rstrip("."), []) from error

    def _stopped(self) -> Stopped:
        self._watchdog.end()
        stack, log = (_text_of(self.folder / name) for name in (STACK_FILE, ERROR_LOG))
        code, cause = self._process.returncode, self._watchdog.cause
        self.close()
        if cause == "crash" and not self._has_started:
            said = log.strip().rpartition("\n")[2] or f"exit code {code}"
            raise LineageError(f"Python did not start a process for the project's code: {said}")
        ending = f"exit code {code}" if code >= 0 else signal.strsignal(-code) or f"signal {-code}"
        return Stopped(cause, ending, _innermost_first(stack))


def _text_of(path: Path) -> str:
    return path.read_text(errors="replace") if path.exists() else ""


def _innermost_first(dump: str) -> list[tuple[str, int]]:
    """The thread that was running comes before the others."""
    threads = sorted(dump.split("\n\n"), key=lambda thread: "Current thread" not in thread)
    escaped = _FRAME.findall("\n".join(threads))
    return [(file.encode().decode("unicode_escape"), int(line)) for file, line in escaped]


def environment_for(folder: Path) -> dict[str, str]:
    scratch = dict.fromkeys(["TMPDIR", "TEMP", "TMP", "POLARS_TEMP_DIR"], str(folder / "tmp"))
    # A set of names must have one order, or two builds of the same code would differ.
    variables = {**os.environ, **scratch, "PYTHONHASHSEED": "0"}
    ours = Path(__file__).resolve().parents[2]
    if ours.name not in ("site-packages", "dist-packages"):
        variables["PYTHONPATH"] = os.pathsep.join(filter(None, [str(ours), os.environ.get("PYTHONPATH")]))
    return variables


def _end(process: subprocess.Popen[bytes], watchdog: Watchdog, folder: Path) -> None:
    watchdog.end()
    for pipe in filter(None, (process.stdin, process.stdout)):
        with suppress(BrokenPipeError):
            pipe.close()
    shutil.rmtree(folder, ignore_errors=True)
