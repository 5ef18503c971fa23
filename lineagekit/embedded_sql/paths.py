"""The paths that DuckDB is given: where they are moved to, and the datasets that they name."""

import os
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

Access = Literal["read", "write", "both"]


class Mover(NamedTuple):
    before_read: Callable[[str], str] | None
    before_write: Callable[[str], str] | None

    def moved(self, path: str, access: Access) -> str:
        to_read = self.before_read(path) if self.before_read and access != "write" else path
        return self.before_write(path) if self.before_write and access != "read" else to_read

    def moved_argument(self, argument: Any, access: Access) -> Any:
        """A path or a list of paths. Anything else, and what is not moved, stays the object that it is."""
        paths = paths_in(argument)
        moved = [self.moved(path, access) for path in paths]
        if moved == paths:
            return argument
        return moved if isinstance(argument, list | tuple) else moved[0]


def paths_in(argument: Any) -> list[str]:
    """Empty for an open file or a buffer."""
    items = argument if isinstance(argument, list | tuple) else [argument]
    are_paths = all(isinstance(item, str | os.PathLike) for item in items)
    return [os.fsdecode(item) for item in items] if are_paths else []


def is_in_memory(database: str | None) -> bool:
    return not database or database.lower().startswith(":memory:")
