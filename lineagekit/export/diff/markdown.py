"""A diff as a pull request comment, always within GitHub's limits."""

import re
from collections.abc import Mapping, Sequence
from functools import partial

from lineagekit.analysis.diff.changes import Change, LineageDiff
from lineagekit.export.diff import wording
from lineagekit.export.diff.diagram import Diagram, diff_diagram
from lineagekit.export.escaping import markdown_block, markdown_code, markdown_text, one_line, printable
from lineagekit.export.templating import render
from lineagekit.model.diagnostics import place

# GitHub refuses a comment of over 65,536 characters. Counting bytes holds however it counts characters,
# and the rest is room for what a workflow adds.
_MOST_BYTES = 64_000
_MOST_ENTRIES = 200
_ITEMS_IF_ROOM = 20
_ITEMS_OTHERWISE = 3
_LONGEST_NAME = 200
_LONGEST_TEXT = 600
_QUOTED = re.compile(r"`([^`]+)`")


def diff_markdown(diff: LineageDiff, to_accept: Mapping[str, Sequence[str]] | None = None) -> str:
    """The verdict, a diagram, then the changes, gravest first, for as long as there is room."""
    page = partial(_page, diff, diff_diagram(diff), wording.advice(to_accept or {}))
    errors = diff.new_errors, diff.not_compared, diff.left_out, diff.accepted_errors, diff.unused_acceptances
    entries = min(max(map(len, (diff.changes, *errors))), _MOST_ENTRIES)
    text = page(_ITEMS_IF_ROOM, entries)
    if _size(text) > _MOST_BYTES:
        text = page(_ITEMS_OTHERWISE, entries)
    while _size(text) > _MOST_BYTES and entries:
        entries = entries * _MOST_BYTES // _size(text)
        text = page(_ITEMS_OTHERWISE, entries)
    return text


def _size(text: str) -> int:
    return len(text.encode())


def _page(
    diff: LineageDiff, diagram: Diagram | None, advice: list[wording.Advice], items: int, entries: int
) -> str:
    shown, hidden = diff.changes[:entries], diff.changes[entries:]
    return render(
        "diff.md.j2",
        diff=diff,
        wording=wording,
        diagram=diagram,
        shown=shown,
        advice=advice[:entries],
        left_out=wording.tally(hidden) if hidden else "",
        items=items,
        errors=max(entries // 4, min(entries, 10)),
        name=_name,
        remark=lambda text: markdown_text(_clipped(text, _LONGEST_NAME)),
        reason=lambda text: markdown_text(_clipped(printable(text), _LONGEST_TEXT)),
        toml=lambda lines: markdown_block(
            "\n".join(_clipped(one_line(line), _LONGEST_TEXT) for line in lines), "toml"
        ),
        prose=_prose,
        code=_code,
        place=place,
    )


def _clipped(text: str, longest: int) -> str:
    """The end of a name or a path is its most telling part."""
    return text if len(text) <= longest else f"{text[: longest // 2]}…{text[1 - longest // 2 :]}"


def _name(text: str) -> str:
    return markdown_code(_clipped(text, _LONGEST_NAME))


def _prose(text: str) -> str:
    """A message, whose `quoted` names become code."""
    pieces = _QUOTED.split(one_line(_clipped(text, _LONGEST_TEXT)))
    return "".join(
        markdown_code(piece) if position % 2 else piece.replace(piece.strip(), markdown_text(piece), 1)
        for position, piece in enumerate(pieces)
    )


def _code(change: Change) -> str:
    lines = [
        f"{sign} {line}"
        for sign, code in (("-", change.before), ("+", change.after))
        for line in _clipped(code or "", _LONGEST_TEXT).splitlines()
    ]
    return markdown_block("\n".join(lines), "diff")
