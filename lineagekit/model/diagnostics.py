"""What lineagekit has to say about the code it read, and how sure it is of an answer."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Literal, NamedTuple

Severity = Literal["error", "warning", "info"]
Confidence = Literal["exact", "inferred", "unknown"]

CONFIDENCES: tuple[Confidence, ...] = ("exact", "inferred", "unknown")


@dataclass(frozen=True, slots=True)
class Diagnostic:
    """A finding with a stable code. The message names the cause, the effect and the cure."""

    severity: Severity
    code: str
    message: str
    file: str | None = None
    line: int | None = None
    dataset: str | None = None

    def __str__(self) -> str:
        where = place(self.file, self.line)
        return f"{where}: {self.code}: {self.message}" if where else f"{self.code}: {self.message}"


def by_place(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """Each once, in order of file and line."""
    return sorted(
        set(diagnostics), key=lambda d: (d.file or "", d.line or 0, d.code, d.message, d.dataset or "")
    )


class Doubt(NamedTuple):
    """A reason why an answer is not exact. It is reported only if it reaches a stored dataset."""

    confidence: Confidence
    diagnostic: Diagnostic


class Location(NamedTuple):
    file: str | None
    line: int | None


def weakest(confidences: Iterable[Confidence]) -> Confidence:
    return max(confidences, key=CONFIDENCES.index, default="exact")


def place(file: str | None, line: int | None) -> str:
    """`a.sql:3`, or as much of that as is known."""
    if line is None:
        return file or ""
    return f"{file}:{line}" if file else f"line {line}"


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence, with a leading space, that offers the nearest of `known`; empty if none is near."""
    spellings = {name.casefold(): name for name in sorted(known)}
    near = get_close_matches(word.casefold(), spellings, n=1)
    return f" Did you mean `{spellings[near[0]]}`?" if near else ""
