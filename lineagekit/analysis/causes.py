"""Diagnostics grouped by what caused them, so that one fault is one entry however often it shows."""

import re
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass

from lineagekit.model.diagnostics import Diagnostic, Severity, by_place, place

# For these codes, one change cures every diagnostic whose message has the same `cause`.
_SHARED = {
    code: re.compile(pattern, re.DOTALL)
    for code, pattern in {
        "unknown-schema": r" reads (?P<cause>.+?), whose columns are not known",
        "unresolved-column": r"` could come from (?P<cause>.+?), so each is listed",
        "opaque-function": r"^The function (?P<cause>.+?) is not built in",
        "procedure-call": r"^This runs (?P<cause>.+?), which ",
        "guessed-type": r"the type of `(?P<cause>.+?)` is not certain",
        "ambiguous-table": r"(?P<cause>.+)",
        "unset-variable": r"(?P<cause>.+)",
        "dbt-needs-warehouse": r"(?P<cause>Run `dbt docs generate`)",
        "dbt-not-compiled": r"^`[^`]+` (?P<cause>(could not be rendered|has) .+)",
        "kept-lineage": r"because of `(?P<cause>.+?)`",
    }.items()
}


@dataclass(frozen=True, slots=True)
class Cause:
    """Diagnostics of one severity and code, in order of place. The first speaks for them all."""

    diagnostics: tuple[Diagnostic, ...]

    @property
    def first(self) -> Diagnostic:
        return self.diagnostics[0]

    @property
    def severity(self) -> Severity:
        return self.first.severity

    @property
    def code(self) -> str:
        return self.first.code

    @property
    def message(self) -> str:
        return self.first.message

    @property
    def places(self) -> list[str]:
        """Each `file:line` once."""
        return list(dict.fromkeys(filter(None, (place(d.file, d.line) for d in self.diagnostics))))

    @property
    def first_places(self) -> list[str]:
        """The first `file:line` in each file."""
        firsts = {found.file: place(found.file, found.line) for found in reversed(self.diagnostics)}
        return list(filter(None, reversed(firsts.values())))

    @property
    def datasets(self) -> list[str]:
        return sorted({found.dataset for found in self.diagnostics if found.dataset})


def by_cause(diagnostics: Iterable[Diagnostic]) -> list[Cause]:
    """Those that share a cause, or say the same, as one. The entries are in order of their first place."""
    return _grouped(diagnostics, lambda found: _shared_cause(found) or found.message)


def by_cure(diagnostics: Iterable[Diagnostic]) -> list[Cause]:
    """Like `by_cause`, but what must be cured at each of its places, such as dynamic SQL, stays apart."""
    return _grouped(
        diagnostics, lambda found: _shared_cause(found) or (found.message, found.file, found.line)
    )


def table_without_schema(found: Diagnostic) -> str | None:
    """The table whose columns an `unknown-schema` misses, if it names one."""
    return _shared_cause(found) if found.code == "unknown-schema" else None


def _shared_cause(found: Diagnostic) -> str | None:
    match = _SHARED[found.code].search(found.message) if found.code in _SHARED else None
    if match is None:
        return None
    # A short name may be that of a CTE, which means something else in each file.
    is_local = found.code == "unresolved-column" and not all("." in n for n in match["cause"].split(" or "))
    return f"{match['cause']} in {found.file}" if is_local else match["cause"]


def _grouped(diagnostics: Iterable[Diagnostic], cause: Callable[[Diagnostic], Hashable]) -> list[Cause]:
    groups: dict[Hashable, list[Diagnostic]] = {}
    for found in by_place(diagnostics):
        groups.setdefault((found.severity, found.code, cause(found)), []).append(found)
    return [Cause(tuple(group)) for group in groups.values()]
