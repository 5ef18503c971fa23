"""The files that become outputs once they are whole, and clearing those that a killed process left."""

import os
import platform
import re
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import FrameType
from zlib import crc32

_NAME = re.compile(r"\.lineagekit-(?:(?P<machine>[0-9a-f]{8})-(?P<process>\d{1,9})-)?[0-9a-f]{12}\.tmp")
_ABANDONED_AFTER_SECONDS = 3600
_SECONDS_BETWEEN_CLEARINGS = 60

_in_use: dict[str, Path] = {}
_cleared_at: dict[Path, float] = {}


@contextmanager
def scratch_file(folder: Path) -> Iterator[Path]:
    """A free path in `folder`. Whatever is there is removed when the block ends, also by SIGTERM."""
    # Not for every file: a folder of many pages would be listed once for each.
    if folder not in _cleared_at or time.monotonic() - _cleared_at[folder] > _SECONDS_BETWEEN_CLEARINGS:
        clear_scratch_files(folder)
    path = folder / f".lineagekit-{_machine()}-{os.getpid()}-{os.urandom(6).hex()}.tmp"
    _in_use[path.name] = path
    with _cleaning_up_on_sigterm():
        try:
            yield path
        finally:
            del _in_use[path.name]
            path.unlink(missing_ok=True)


def clear_scratch_files(folder: Path) -> None:
    """Remove those that no running process is writing. One that cannot be removed stops no write."""
    _cleared_at[folder] = time.monotonic()
    for path in folder.glob(".lineagekit-*.tmp"):
        with suppress(OSError):
            if _is_abandoned(path):
                path.unlink()


def _is_abandoned(path: Path) -> bool:
    name = _NAME.fullmatch(path.name)
    if name is None or path.name in _in_use:
        return False
    if name["machine"] == _machine() and os.name == "posix":
        process = int(name["process"])
        return process == os.getpid() or not _is_running(process)
    # Nothing here can ask after its writer.
    return time.time() - path.stat().st_mtime > _ABANDONED_AFTER_SECONDS


def _is_running(process: int) -> bool:
    try:
        os.kill(process, 0)
    except ProcessLookupError:
        return False
    except PermissionError:
        pass  # It is another user's.
    return True


@cache
def _machine() -> str:
    """Tells apart the hosts and containers that share a folder, each of which numbers its own processes."""
    namespace = 0
    with suppress(OSError):
        namespace = Path("/proc/self/ns/pid").stat().st_ino
    return f"{crc32(f'{platform.node()} {namespace}'.encode()):08x}"


@contextmanager
def _cleaning_up_on_sigterm() -> Iterator[None]:
    """A program's own handler is left in place."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, _clean_up_and_die)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _clean_up_and_die(number: int, frame: FrameType | None) -> None:
    for path in list(_in_use.values()):
        with suppress(OSError):
            path.unlink()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    # The first process of a container does not die of a signal that it has no handler for.
    raise SystemExit(128 + number)
