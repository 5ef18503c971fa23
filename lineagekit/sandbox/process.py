"""Starting a confined process, and ending it when it hangs or takes too much memory."""

import os
import pickle
import queue
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
import weakref
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp
from typing import IO, Any, Literal, NamedTuple

from lineagekit.model.errors import LineageError
from lineagekit.sandbox.channel import GREETING, ClassFilter, RecordUnpickler, read_message, write_message

STACK_FILE = "stack.txt"
"""Where in its folder the process writes its stack, when it crashes or is asked to."""
ERROR_LOG = "errors.log"
"""Its standard error, unless that is shown."""

_FRAME = re.compile(r'^  File "(.*)", line (\d+)', re.MULTILINE)
_WATCH_EVERY = 0.05
_SECONDS_TO_WRITE_STACK = 1
_MEGABYTE = 2**20


class Limits(NamedTuple):
    seconds: float
    memory_mb: int


class Stopped(Exception):
    """The process is gone. `stack` has the files and lines that it was at, the innermost first."""

    def __init__(
        self, cause: Literal["time", "memory", "crash"], ending: str, stack: list[tuple[str, int]]
    ) -> None:
        super().__init__(ending)
        self.cause, self.ending, self.stack = cause, ending, stack


class ConfinedProcess:
    """Runs `python -m module FOLDER`, where the module calls `child.settle_in`. Starting it does not wait."""

    def __init__(self, module: str, allowed: ClassFilter, *, shows_output: bool) -> None:
        self.folder = Path(mkdtemp(prefix="lineagekit-")).resolve()
        (self.folder / "tmp").mkdir()
        self._allowed = allowed
        self._messages: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._has_started = threading.Event()
        with (self.folder / ERROR_LOG).open("wb") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-B", "-m", module, str(self.folder)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=None if shows_output else log,
                env=_environment(self.folder),
                start_new_session=True,
            )
        self.close = weakref.finalize(self, _end, self._process, self.folder)
        arguments = self._process.stdout, self._messages, self._has_started
        threading.Thread(target=_listen, args=arguments, daemon=True).start()

    def send(self, message: object) -> None:
        assert self._process.stdin
        # That the process is gone shows when it gives no answer.
        with suppress(BrokenPipeError):
            write_message(self._process.stdin, message)

    def receive(self, limits: Limits | None, since: float) -> Any:
        """The next message. The time counts from `since`, on the monotonic clock. Raises `Stopped`."""
        while True:
            if limits and time.monotonic() - since > limits.seconds:
                raise self._stopped("time")
            try:
                pickled = self._messages.get(timeout=_WATCH_EVERY)
            except queue.Empty:
                if limits and self._memory_mb() > limits.memory_mb:
                    raise self._stopped("memory") from None
                # A process that it started may still hold the pipe open.
                if self._process.poll() is not None and self._messages.empty():
                    raise self._stopped("crash") from None
                continue
            if pickled is None:
                raise self._stopped("crash")
            try:
                return RecordUnpickler(pickled, self._allowed).load()
            except pickle.UnpicklingError as error:
                self.close()
                raise Stopped("crash", str(error).rstrip("."), []) from error

    def _memory_mb(self) -> float:
        import psutil

        total = 0
        with suppress(psutil.Error):
            own = psutil.Process(self._process.pid)
            for process in (own, *own.children(recursive=True)):
                total += process.memory_info().rss
        return total / _MEGABYTE

    def _stopped(self, cause: Literal["time", "memory", "crash"]) -> Stopped:
        if cause != "crash" and sys.platform != "win32":
            # It answers by writing its stack, and then dies of the signal.
            self._process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_SECONDS_TO_WRITE_STACK)
        stack, log = (_text_of(self.folder / name) for name in (STACK_FILE, ERROR_LOG))
        code = self._process.returncode or 0
        self.close()
        if cause == "crash" and not self._has_started.is_set():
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


def _environment(folder: Path) -> dict[str, str]:
    scratch = dict.fromkeys(["TMPDIR", "TEMP", "TMP", "POLARS_TEMP_DIR"], str(folder / "tmp"))
    # A set of names must have one order, or two builds of the same code would differ.
    variables = {**os.environ, **scratch, "PYTHONHASHSEED": "0"}
    ours = Path(__file__).resolve().parents[2]
    if ours.name not in ("site-packages", "dist-packages"):
        variables["PYTHONPATH"] = os.pathsep.join(filter(None, [str(ours), os.environ.get("PYTHONPATH")]))
    return variables


def _listen(pipe: IO[bytes], messages: queue.SimpleQueue[bytes | None], has_started: threading.Event) -> None:
    with pipe, suppress(EOFError):
        if any(line.endswith(GREETING) for line in pipe):
            has_started.set()
        while True:
            messages.put(read_message(pipe))
    messages.put(None)


def _end(process: subprocess.Popen[bytes], folder: Path) -> None:
    """Whatever the process started ends with it."""
    with suppress(ProcessLookupError, PermissionError):
        process.kill() if sys.platform == "win32" else os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    with suppress(BrokenPipeError):
        assert process.stdin
        process.stdin.close()
    shutil.rmtree(folder, ignore_errors=True)
