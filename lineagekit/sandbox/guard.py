"""Confines a process, so that the code it runs changes nothing outside given folders and connects to nothing.

The guard is against accidents: it is no defence against code that sets out to escape.
"""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from lineagekit.sandbox import audit, landlock, macos, seccomp, semaphores
from lineagekit.sandbox.audit import Refused

__all__ = ["Refused", "confine", "confine_in_kernel"]


def confine(writable: Sequence[Path], on_refusal: Callable[[Refused], None]) -> None:
    """Irreversible, for this process, its later threads and its children.

    `on_refusal` hears of what Python code is refused, in that code's thread, just before `Refused` is raised.
    Native code and other programs get only an error from the system.

    Before Landlock's ABI 8, native code in threads that already run can still write anywhere. So call this
    before DuckDB or Arrow is imported, and before Polars is used, or even asked for a schema. Polars' workers
    are known by their names, and raise `RuntimeError`.
    """
    folders = [folder.resolve(strict=True) for folder in writable]
    kernel_confines = confine_in_kernel(folders)
    audit.install(folders, on_refusal, allow_programs=kernel_confines)


def confine_in_kernel(folders: Sequence[Path]) -> bool:
    """Applies what the system offers, and tells whether that holds other programs too."""
    if sys.platform == "darwin":
        return macos.restrict(folders)
    if sys.platform == "linux":
        abi = landlock.abi_version()
        if abi:
            landlock.restrict(folders, audit.streams(), abi)
            semaphores.keep_in_memory()
        filtered = seccomp.restrict(refuse_truncate=0 < abi < landlock.TRUNCATE_ABI)
        return bool(abi) and filtered
    return False
