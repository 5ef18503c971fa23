"""Starting and ending a script inside our process as Python would."""

import builtins
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType


def install_main(path: Path, argv: list[str]) -> ModuleType:
    """An empty `__main__` for the file at `path`. It and `argv` take the place of the process's own."""
    module = ModuleType("__main__")
    vars(module).update(__file__=str(path), __builtins__=builtins, __cached__=None)
    sys.argv, sys.modules["__main__"] = argv, module
    return module


@contextmanager
def joining_threads() -> Iterator[None]:
    """Wait for the threads that the block starts, as Python does before it exits.

    The workers of an open pool end only then, and are not waited for.
    """
    earlier = set(threading.enumerate())
    yield
    while waiting := [t for t in threading.enumerate() if t not in earlier and _ends_by_itself(t)]:
        for thread in waiting:
            thread.join()


def _ends_by_itself(thread: threading.Thread) -> bool:
    runs = getattr(thread, "_target", None) or type(thread)
    return not thread.daemon and not getattr(runs, "__module__", "").startswith("concurrent.futures")
