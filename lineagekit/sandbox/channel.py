"""Messages between a command and its confined process, over a pair of pipes."""

import io
import os
import pickle
import threading
from collections.abc import Callable
from typing import IO, Any

GREETING = b"lineagekit is listening\n"
"""Ends whatever a `sitecustomize` printed before the process took the pipe for itself."""

_LENGTH_BYTES = 8

ClassFilter = Callable[[str, str], type | None]
"""Gives the class with this module and name, if a message may hold one."""


def write_message(pipe: IO[bytes], message: object, *, can_wait: bool = False) -> None:
    """One that `can_wait` goes with the next, which saves waking the other side."""
    pickled = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    pipe.write(len(pickled).to_bytes(_LENGTH_BYTES, "big"))
    pipe.write(pickled)
    if not can_wait:
        pipe.flush()


def read_message(pipe: IO[bytes]) -> bytes:
    """Raises `EOFError` once the other side is gone."""
    header = pipe.read(_LENGTH_BYTES)
    length = int.from_bytes(header, "big")
    if len(header) < _LENGTH_BYTES or len(pickled := pipe.read(length)) < length:
        raise EOFError
    return pickled


class RecordUnpickler(pickle.Unpickler):
    """An ordinary pickle can call any function, which would let confined code act outside."""

    def __init__(self, pickled: bytes, allowed: ClassFilter) -> None:
        super().__init__(io.BytesIO(pickled))
        self._allowed = allowed

    def find_class(self, module: str, name: str) -> type:
        if found := self._allowed(module, name):
            return found
        raise pickle.UnpicklingError(f"A message holds {module}.{name}, which is no record.")


class Parent:
    """The confined process's end. It takes over standard input and output, which users' code must not see."""

    def __init__(self) -> None:
        self._incoming, self._outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        self._lock, self._process = threading.RLock(), os.getpid()
        nothing = os.open(os.devnull, os.O_RDONLY)
        os.dup2(nothing, 0)
        os.close(nothing)
        os.dup2(2, 1)
        self._outgoing.write(GREETING)
        self._outgoing.flush()

    def receive(self) -> Any:
        return pickle.loads(read_message(self._incoming))

    def tell(self, message: object, *, can_wait: bool = False) -> None:
        if os.getpid() != self._process:
            raise RuntimeError("lineagekit cannot follow a forked process. Do this work in a thread.")
        with self._lock:
            write_message(self._outgoing, message, can_wait=can_wait)

    def ask(self, question: object) -> Any:
        with self._lock:
            self.tell(question)
            return self.receive()
