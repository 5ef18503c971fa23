"""Running another program where it changes nothing outside one folder and connects to nothing."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from lineagekit.sandbox.guard import confine_in_kernel
from lineagekit.sandbox.process import environment_for

_SHARED_MEMORY = Path("/dev/shm")
"""Where the locks of Python's `multiprocessing` are. Ours cannot be put into another program."""


def run_confined(
    command: Sequence[str], folder: Path, variables: Mapping[str, str], *, cwd: Path, seconds: float
) -> subprocess.CompletedProcess[str]:
    """`folder` is the one that it may write to. Raises `subprocess.TimeoutExpired`."""
    (folder / "tmp").mkdir(exist_ok=True)
    # Windows has no sandbox that one program can put another in.
    launcher = [] if sys.platform == "win32" else [sys.executable, "-P", "-B", "-m", __name__, str(folder)]
    return subprocess.run(
        [*launcher, *command],
        cwd=cwd,
        env={**environment_for(folder), "PYTHONDONTWRITEBYTECODE": "1", **variables},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        timeout=seconds,
    )


def _become(folder: Path, command: list[str]) -> None:
    confine_in_kernel([path.resolve() for path in (folder, _SHARED_MEMORY) if path.is_dir()])
    try:
        os.execv(command[0], command)
    except OSError as error:
        sys.exit(f"{command[0]} does not start: {error.strerror}.")


if __name__ == "__main__":
    _become(Path(sys.argv[1]), sys.argv[2:])
