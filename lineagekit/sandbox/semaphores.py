"""Semaphores for `multiprocessing` that need no file.

Its locks, queues and pools, even of threads, make files in /dev/shm. Landlock cannot allow new files there
and still protect those of other programs, so these semaphores live in anonymous shared memory.
"""

import _multiprocessing  # type: ignore[import-not-found]
import ctypes
import mmap
import os
import weakref
from typing import Any, Self

_SHARED_BETWEEN_PROCESSES = 1


def keep_in_memory() -> None:
    """Has `multiprocessing` use these semaphores from now on."""
    # Only glibc is known to bear Python's closing a semaphore that was not opened by name.
    if hasattr(ctypes.CDLL(None), "gnu_get_libc_version"):
        vars(_multiprocessing)["SemLock"] = _SemLock


class _Memory:
    """A page that a forked child inherits, and that a spawned child is sent."""

    def __init__(self, descriptor: int) -> None:
        weakref.finalize(self, os.close, descriptor)
        os.ftruncate(descriptor, mmap.PAGESIZE)
        self._descriptor = descriptor
        self._page = mmap.mmap(descriptor, mmap.PAGESIZE)
        self.address = ctypes.addressof(ctypes.c_char.from_buffer(self._page))

    def __reduce__(self) -> tuple[Any, ...]:
        # Slow to import, and few programs come here.
        from multiprocessing.reduction import DupFd

        return _receive, (DupFd(self._descriptor),)


def _receive(duplicate: Any) -> _Memory:
    keep_in_memory()
    return _Memory(duplicate.detach())


class _SemLock(_multiprocessing.SemLock):  # type: ignore[misc]
    _memory: _Memory

    def __new__(cls, kind: int, value: int, maxvalue: int, name: str, unlink: bool) -> Self:
        memory = _Memory(os.memfd_create("semaphore"))
        if ctypes.CDLL(None).sem_init(ctypes.c_void_p(memory.address), _SHARED_BETWEEN_PROCESSES, value):
            raise ValueError(f"A semaphore cannot start at {value}.")
        return cls._rebuild(memory, kind, maxvalue, None)

    @classmethod
    def _rebuild(cls, memory: _Memory, kind: int, maxvalue: int, name: None) -> Self:
        # Given no name, Python takes the handle for the semaphore's address.
        lock: Self = super()._rebuild(memory.address, kind, maxvalue, name)
        lock._memory = memory
        return lock

    @property
    def handle(self) -> _Memory:
        """What `multiprocessing` pickles for a spawned child, and there passes to `_rebuild`."""
        return self._memory
