"""What a confined process does first."""

import faulthandler
import os
import shutil
import signal
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from lineagekit.sandbox.guard import Refused, confine
from lineagekit.sandbox.process import STACK_FILE

_SECONDS_BETWEEN_LOOKS = 1


def settle_in(folder: Path, on_refusal: Callable[[Refused], None]) -> None:
    """From here on, nothing changes outside `folder` and no connection is made."""
    _write_stack_at_any_end(folder / STACK_FILE)
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    confine([folder], on_refusal)
    if sys.platform != "win32":
        # `time.sleep` is taken now, before a clock that stands still replaces it.
        threading.Thread(
            target=_end_with_parent, args=(folder, os.getppid(), time.sleep), daemon=True
        ).start()


def limit_file_size(megabytes: int) -> None:
    """So that a loop which writes for ever does not fill the disk."""
    if sys.platform != "win32":
        import resource

        _, most = resource.getrlimit(resource.RLIMIT_FSIZE)
        if most == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_FSIZE, (megabytes * 2**20, most))


def _write_stack_at_any_end(path: Path) -> None:
    stack = os.open(path, os.O_WRONLY | os.O_CREAT)
    faulthandler.enable(stack)
    if sys.platform != "win32":
        faulthandler.register(signal.SIGTERM, stack, chain=True)
    exit_at_once = os._exit

    def exit_with_stack(status: int) -> NoReturn:
        faulthandler.dump_traceback(stack)
        exit_at_once(status)

    os._exit = exit_with_stack


def _end_with_parent(folder: Path, parent: int, sleep: Callable[[float], None]) -> None:
    """A command that is killed cannot end this process, whose code may be hanging."""
    while os.getppid() == parent:
        sleep(_SECONDS_BETWEEN_LOOKS)
    try:
        # The folder itself has to stay, as it is an entry of one that may not be changed.
        for entry in list(folder.iterdir()):
            shutil.rmtree(entry, ignore_errors=True) if entry.is_dir() else entry.unlink()
        os.killpg(os.getpid(), signal.SIGKILL)
    finally:
        os._exit(1)
