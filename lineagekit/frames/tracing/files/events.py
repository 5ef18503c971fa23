"""What Python itself does with files while a trace runs. It is only noted here, in order."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, Literal, NamedTuple

Action = Literal["temporary", "read", "write", "rename", "copy"]

_ACTIONS: dict[str, Action] = {
    "open": "read",
    "os.rename": "rename",
    "shutil.copyfile": "copy",
    "tempfile.mkdtemp": "temporary",
    "tempfile.mkstemp": "temporary",
}
_NO_DATA = (".py", ".pyc", ".so", ".pyd")


class FileEvent(NamedTuple):
    """Paths are absolute."""

    action: Action
    path: str
    target: str = ""


_listening: list[Callable[[FileEvent], None]] = []


@contextmanager
def noting_file_events(note: Callable[[FileEvent], None]) -> Iterator[None]:
    _add_hook()
    _listening.append(note)
    try:
        yield
    finally:
        _listening.remove(note)


@cache
def _add_hook() -> None:
    """An audit hook cannot be taken away, so there is only ever one."""
    sys.addaudithook(_hook)


def _hook(event: str, arguments: tuple[Any, ...]) -> None:
    if not _listening or not (action := _ACTIONS.get(event)) or isinstance(arguments[0], int):
        return
    paths = [absolute(path) for path in arguments[: 2 if action in ("rename", "copy") else 1]]
    if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
        action = "write"
    if not paths[0].endswith(_NO_DATA):
        for note in _listening:
            note(FileEvent(action, *paths))


def absolute(path: Any) -> str:
    return os.path.abspath(os.fsdecode(path))  # noqa: PTH100  `resolve` would follow links.
