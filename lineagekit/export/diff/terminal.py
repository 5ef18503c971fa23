"""A diff as text for a terminal or a CI log."""

import re
from collections.abc import Iterator, Mapping, Sequence

from lineagekit.analysis.diff.changes import Change, LineageDiff
from lineagekit.export.diff.wording import (
    GRADE_WORDS,
    Listing,
    advice,
    happening,
    headline,
    listings,
    shows_code,
    standing,
    summary,
)
from lineagekit.model.diagnostics import place

_MOST_ITEMS = 20
_WIDTH = 96
_COLOURS = {
    "breaking": 31,
    "cannot-tell": 35,
    "changes-values": 33,
    "additive": 32,
    "accepted": 36,
    "unchanged": 32,
}
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def diff_text(
    diff: LineageDiff, *, colour: bool = False, to_accept: Mapping[str, Sequence[str]] | None = None
) -> str:
    """The verdict, a paragraph for each change, then the lines that would accept `to_accept`."""
    verdict = _painted(headline(diff).capitalize(), diff.verdict, colour)
    paragraphs = [f"{verdict}. {summary(diff)}"]
    for change in diff.changes:
        words = GRADE_WORDS[change.grade] + (", accepted" if change.accepted else "")
        grade = _painted(words, standing(change), colour)
        heading, *details = map(_printable, _lines(change))
        paragraphs.append("\n    ".join([f"{grade}: {heading}", *details]))
    errors = [f"new error: {error}" for error in diff.new_errors]
    errors += [f"not compared: {error}" for error in diff.not_compared]
    errors += [f"left out: {gap}" for gap in diff.left_out]
    for found in diff.accepted_errors:
        errors += [f"accepted error: {found.error}", f"    reason: {found.reason}"]
    errors += [f"note: {unused}" for unused in diff.unused_acceptances]
    if errors:
        paragraphs.append("\n".join(map(_printable, errors)))
    for file, lines, more in advice(to_accept or {}):
        rest = [f"and so on, for {more:,} more"] if more else []
        opening = f"If this is meant, add to the end of {file}, with a reason:"
        paragraphs.append("\n    ".join(map(_printable, [opening, *lines, *rest])))
    return "\n\n".join(paragraphs) + "\n"


def _headline(change: Change) -> str:
    text = f"{happening(change)}: {change.place}"
    if change.before and not shows_code(change):
        text += f", {change.before} -> {change.after}"
    if where := place(change.file, change.line):
        text += f"  ({where})"
    return text


def _lines(change: Change) -> Iterator[str]:
    yield _headline(change)
    if change.accepted:
        yield f"reason: {change.accepted}"
    if change.message:
        yield change.message
    if shows_code(change):
        for sign, code in (("-", change.before), ("+", change.after)):
            yield from (f"{sign} {line}" for line in (code or "").splitlines())
    for listing in listings(change, _MOST_ITEMS):
        yield from _listed(listing)
    if not change.reach.complete:
        yield "It reaches more than is listed."


def _listed(listing: Listing) -> Iterator[str]:
    """Lines break between names, so that each can still be searched for."""
    names = [f"{item.name} ({item.remark})" if item.remark else item.name for item in listing.items]
    pieces = [f"{name}," for name in names[:-1]] + names[-1:]
    line = f"{listing.label}:"
    for position, piece in enumerate(pieces + [f"and {listing.more:,} more"] * bool(listing.more)):
        if position and len(line) + len(piece) >= _WIDTH:
            yield line
            line = "   "
        line += f" {piece}"
    yield line


def _printable(line: str) -> str:
    """A name can neither move the cursor nor start a line that a CI runner would obey."""
    return _CONTROLS.sub(lambda found: repr(found[0])[1:-1], line)


def _painted(text: str, grade: str, colour: bool) -> str:
    return f"\x1b[{_COLOURS[grade]}m\x1b[1m{text}\x1b[0m" if colour else text
