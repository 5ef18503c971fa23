"""Diagnostics as lines for the terminal: one for each cause, and a count of the rest."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from lineagekit.analysis.causes import Cause, by_cause
from lineagekit.model.diagnostics import Diagnostic, Severity, place
from lineagekit.model.wording import counted

# Past this many entries of one code, the next tells a reader nothing new. Each error needs a fix of its own.
_MOST_ENTRIES = {"error": 20, "warning": 5, "info": 5}
_MOST_PLACES = 3
_NOUNS: dict[Severity, str] = {"error": "error", "warning": "warning", "info": "note"}

Line = tuple[str, Severity | None]


def diagnostic_lines(
    found: Sequence[Diagnostic], bearing: Sequence[Diagnostic], *, every: bool | None
) -> Iterator[Line]:
    """`bearing` are those of `found` to show. `every` is None for a command with no `--all-diagnostics`."""
    if every:
        yield from _lines_of(found).items()
        return
    entries: Counter[tuple[Severity, str]] = Counter()
    cut: dict[tuple[Severity, str], list[Diagnostic]] = {}
    printed = 0
    for cause in by_cause(bearing):
        kind = cause.severity, cause.code
        entries[kind] += 1
        if entries[kind] > _MOST_ENTRIES[cause.severity]:
            cut.setdefault(kind, []).extend(cause.diagnostics)
        else:
            printed += 1
            yield _entry(cause), cause.severity
    for (severity, code), rest in cut.items():
        yield f"... and {counted(len(_lines_of(rest)), f'more {code} {_NOUNS[severity]}')}.", severity
    shown = _lines_of(bearing)
    elsewhere = Counter(severity for line, severity in _lines_of(found).items() if line not in shown)
    how = "Add --all-diagnostics to" if every is False else "`lineagekit extract --all-diagnostics` will"
    if elsewhere:
        counts = ", ".join(counted(elsewhere[each], noun) for each, noun in _NOUNS.items() if elsewhere[each])
        yield f"With no bearing on this answer: {counts}. {how} list all.", None
    elif printed < len(shown):
        yield f"{how} list all {len(shown):,}.", None


def _lines_of(diagnostics: Iterable[Diagnostic]) -> dict[str, Severity]:
    """A statement that writes two datasets has each of its diagnostics twice."""
    return {str(found): found.severity for found in diagnostics}


def _entry(cause: Cause) -> str:
    more = len(_lines_of(cause.diagnostics)) - 1
    if not more:
        return str(cause.first)
    first = cause.first
    lines = dict.fromkeys(
        str(found.line) for found in cause.diagnostics if found.line not in (None, first.line)
    )
    if others := [each for each in cause.first_places if each != place(first.file, first.line)]:
        where = f", at {_first_few(others)}"
    else:
        where = f", on {'line' if len(lines) == 1 else 'lines'} {_first_few(list(lines))}" if lines else ""
    return f"{first} ({more:,} more like it{where})"


def _first_few(items: list[str]) -> str:
    return ", ".join([*items[:_MOST_PLACES], *(["..."] if items[_MOST_PLACES:] else [])])
