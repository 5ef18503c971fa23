"""Listening to what is asked of a catalog and a builder, and to what is changed in them.

Their methods say which of the two they are with a decorator. A method that has none either calls one that
has, or is not for readers.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

_Method = TypeVar("_Method", bound=Callable[..., Any])

CHANGES: set[str] = set()
"""The names of the methods that are marked with `changes`."""


class Journal(ABC):
    """Set one as the `journal` of a catalog or a builder. It hears only of the calls from outside."""

    is_busy = False
    """A call that it hears of is under way, and so stands for the calls that it makes itself."""

    @abstractmethod
    def note_lookup(self, method: str, arguments: tuple[object, ...], found: object) -> None:
        """Called after the lookup."""

    @abstractmethod
    def note_change(self, method: str, arguments: tuple[object, ...]) -> None:
        """Called before the change."""


def looks_up(method: _Method) -> _Method:
    """Mark a method whose answer a reader may depend on. It may add a name that is new."""

    @wraps(method)
    def call(self: Any, *arguments: object) -> object:
        journal: Journal | None = self.journal
        if journal is None or journal.is_busy:
            return method(self, *arguments)
        journal.is_busy = True
        try:
            found = method(self, *arguments)
            journal.note_lookup(method.__name__, arguments, found)
        finally:
            journal.is_busy = False
        return found

    return cast("_Method", call)


def changes(method: _Method) -> _Method:
    """Mark a method that changes the lineage or a dataset. Its arguments must be plain values or entries."""
    CHANGES.add(method.__name__)

    @wraps(method)
    def call(self: Any, *arguments: object) -> None:
        journal: Journal | None = self.journal
        if journal is None or journal.is_busy:
            method(self, *arguments)
            return
        journal.is_busy = True
        try:
            journal.note_change(method.__name__, arguments)
            method(self, *arguments)
        finally:
            journal.is_busy = False

    return cast("_Method", call)
