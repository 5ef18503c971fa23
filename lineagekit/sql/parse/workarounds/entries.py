"""What a workaround is, and how those for a statement are found."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Generic, NamedTuple, Protocol, TypeVar

from lineagekit.sql.dialects import Dialect
from lineagekit.sql.parse.tokens import TokenSpan

GENERIC = ""
"""The family of SQL whose dialect is not named."""

Outcome = TypeVar("Outcome")


class DefinedFunctions(Protocol):
    """The functions that a script or its project defines."""

    @property
    def has_any(self) -> bool: ...

    def knows(self, name: str) -> bool: ...

    def takes_bare_call(self, name: str, arguments: int) -> bool: ...


class Context(NamedTuple):
    dialect: Dialect
    functions: DefinedFunctions | None = None
    """Known to the parser, but not yet when a whole statement is rewritten."""


@dataclass(frozen=True)
class Workaround(Generic[Outcome]):
    function: Callable[[TokenSpan, Context], Outcome]
    example: str
    """SQL that is read wrongly without this entry. A test fails once that is no longer so."""
    dialects: Collection[str] = ()
    """The dialects or families that it is for; all, if none is listed."""
    first_words: Collection[str] = ()
    """What a statement must start with; anything, if none is listed."""
    contains: str = ""
    """Text, in lower case, without which a statement's tokens need not be searched."""


class Rewrite(Workaround[TokenSpan]):
    """Always applied. Its function gives tokens with the same lineage, or those that it was given."""


class Fallback(Workaround[Iterator[TokenSpan]]):
    """Tried once sqlglot has refused a statement. Its function yields simpler forms, the fullest first."""


def is_among(dialect: Dialect, names: Collection[str]) -> bool:
    return dialect.name in names or dialect.family in names


class Table(Generic[Outcome]):
    """Workarounds in the order in which they are applied."""

    def __init__(self, *entries: Workaround[Outcome]) -> None:
        self.entries = entries
        self._first_words = {word for entry in entries for word in entry.first_words}
        self._index: dict[tuple[str | None, str], list[Workaround[Outcome]]] = {}

    def matching(self, span: TokenSpan, dialect: Dialect) -> list[Workaround[Outcome]]:
        entries = self._indexed(dialect, span.word(0))
        if not entries:
            return entries
        text = span.text.lower()
        return [entry for entry in entries if entry.contains in text]

    def _indexed(self, dialect: Dialect, first_word: str) -> list[Workaround[Outcome]]:
        # All other words share a key, so that the index cannot grow with what is read.
        key = dialect.name, first_word if first_word in self._first_words else ""
        if key not in self._index:
            self._index[key] = [entry for entry in self.entries if _is_for(entry, dialect, first_word)]
        return self._index[key]


def _is_for(entry: Workaround[Outcome], dialect: Dialect, first_word: str) -> bool:
    if entry.dialects and not is_among(dialect, entry.dialects):
        return False
    return not entry.first_words or first_word in entry.first_words
