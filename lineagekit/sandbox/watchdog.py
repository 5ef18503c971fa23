"""Ending a process that hangs or takes too much memory, while its command waits for an answer."""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import Literal, NamedTuple

Cause = Literal["time", "memory", "crash"]

_SECONDS_BETWEEN_LOOKS = 0.05
_SECONDS_TO_WRITE_STACK = 1
_MEGABYTE = 2**20


class Limits(NamedTuple):
    seconds: float
    memory_mb: int


class Watchdog:
    def __init__(self, process: subprocess.Popen[bytes], limits: Limits | None) -> None:
        self._process, self._limits = process, limits
        self.cause: Cause = "crash"
        """Why the process has ended, once it has."""
        self.busy_since: float | None = None
        """When its job began, on the monotonic clock."""
        self._is_done = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self) -> None:
        while not self._is_done.wait(_SECONDS_BETWEEN_LOOKS):
            if cause := self._broken_limit():
                self.cause = cause
                # It answers by writing its stack, and then dies of the signal.
                self._process.terminate()
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(_SECONDS_TO_WRITE_STACK)
            # A process that it started may hold the pipe open after it has gone.
            if cause or self._process.poll() is not None:
                self.end()

    def _broken_limit(self) -> Cause | None:
        if self._limits is None or (since := self.busy_since) is None:
            return None
        spent = time.monotonic() - since
        if spent > self._limits.seconds:
            return "time"
        # A quick job is over before it could fill the memory, and measuring would only slow it.
        return (
            "memory"
            if spent > _SECONDS_BETWEEN_LOOKS and self._memory_mb() > self._limits.memory_mb
            else None
        )

    def _memory_mb(self) -> float:
        import psutil

        total = 0
        with suppress(psutil.Error):
            own = psutil.Process(self._process.pid)
            for process in (own, *own.children(recursive=True)):
                total += process.memory_info().rss
        return total / _MEGABYTE

    def end(self) -> None:
        """Whatever the process started ends with it."""
        if not self._is_done.is_set():
            self._is_done.set()
            with suppress(ProcessLookupError, PermissionError):
                self._process.kill() if sys.platform == "win32" else os.killpg(
                    self._process.pid, signal.SIGKILL
                )
        self._process.wait()
