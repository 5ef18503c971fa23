"""The folder that `build` writes."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from pathlib import Path

from lineagekit.export.explorer import explorer_page
from lineagekit.export.formats import EXPORTERS
from lineagekit.export.reports.git_files import ignored_in
from lineagekit.export.reports.markdown import MarkdownDocs
from lineagekit.export.reports.page_names import (
    DOCUMENT,
    EXPLORER,
    OVERVIEW,
    PAGES_FOLDER,
    REQUESTS,
    page_names,
)
from lineagekit.export.reports.source_links import Address
from lineagekit.model.document import LineageDocument, json_pieces
from lineagekit.model.errors import LineageError
from lineagekit.model.io.files import write_text
from lineagekit.model.io.scratch_files import clear_scratch_files

Content = Callable[[], Iterable[str]]

_FORMER_EXPLORER = "index.html"
_OPENING_BYTES = 4096
# A file of ours is signed near its start. Any other file is never overwritten or removed.
_SIGNATURE = re.compile(rb"(?:\A<!-- |^\[//\]: # \()lineagekit build wrote (\S+); edits", re.MULTILINE)
_OUR_JSON = re.compile(rb'\A\{\s*"format_version"')
# Site generators find a page's front matter and its title only at the very start.
_BEFORE_SIGNATURE = re.compile(r"(?:---\n(?s:.{0,600}?)\n---\n\s*)?(?:# .{0,200}\n)?")
_UNORDERED_LINE = re.compile(r"- \[.*\]\([\w./-]+\.md\)|  · |- \*\*\w+\*\* `|    - |  n[0-9a-f]{8}")
"""A line of the lists of datasets and of diagnostics, or of the overview's diagram."""


@dataclass
class Differences:
    """Paths inside the folder."""

    changed: list[str] = field(default_factory=list)
    left_over: list[str] = field(default_factory=list)


def folder_contents(
    document: LineageDocument, templates: Path | None, address: Address
) -> dict[str, Content]:
    """Each file's path in the folder, and a function that makes its text."""
    docs = MarkdownDocs(document, templates, address)
    names = page_names(document.datasets)
    pages = {names[dataset.name]: partial(docs.page, dataset) for dataset in document.datasets}
    pages[OVERVIEW] = partial(docs.overview)
    return {
        **{name: partial(_signed, name, page) for name, page in pages.items()},
        EXPLORER: lambda: [f"<!-- {_signature(EXPLORER)} -->\n", explorer_page(document, templates)],
        DOCUMENT: partial(json_pieces, document),
        REQUESTS: lambda: EXPORTERS["openmetadata"].write(document, templates),
    }


def own_pages(folder: Path) -> Iterator[str]:
    """The datasets' pages that an earlier build wrote."""
    names = (f"{PAGES_FOLDER}/{path.name}" for path in sorted((folder / PAGES_FOLDER).glob("*.md")))
    return filter(partial(_is_own, folder), names)


def removable_files(folder: Path) -> set[str]:
    """Those that an earlier build wrote, and that a later one may have no use for."""
    return {*own_pages(folder), *filter(partial(_is_own, folder), [_FORMER_EXPLORER])}


def _is_own(folder: Path, name: str) -> bool:
    """Not a copy that someone has made of another page."""
    signed = (folder / name).is_file() and _SIGNATURE.search(_opening(folder / name))
    return bool(signed and signed[1] == name.replace("--", "-").encode(errors="replace"))


def _signature(name: str) -> str:
    return f"lineagekit build wrote {name.replace('--', '-')}; edits will be lost"


def _signed(name: str, page: Callable[[], str]) -> list[str]:
    """MDX has no HTML comments, so the signature is the definition of a link that nothing uses."""
    text = page()
    start = found[0] if (found := _BEFORE_SIGNATURE.match(text)) else ""
    rest = text[len(start) :].lstrip("\n")
    return [start, "\n" if start else "", f"[//]: # ({_signature(name)})\n", "\n" if rest else "", rest]


def _opening(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_OPENING_BYTES).removeprefix(b"\xef\xbb\xbf")


def refuse_to_overwrite(folder: Path, names: Iterable[str]) -> None:
    for path in (folder / name for name in names):
        ours = _OUR_JSON if path.suffix == ".json" else _SIGNATURE
        if path.is_file() and (opening := _opening(path)) and not ours.search(opening):
            raise LineageError(
                f"{path} was not written by lineagekit. Move it, or give another --out folder."
            )


def stale_files(
    folder: Path, contents: Iterable[tuple[str, Content]], left_over: Iterable[str]
) -> Differences:
    """Compare `folder` with `contents`. A file that is not to be committed may be missing."""
    is_ignored = ignored_in(folder)

    def is_fine(name: str, content: Content) -> bool:
        path = folder / name
        if not path.is_file():
            return is_ignored(name)
        return _holds(path, content) or (path.suffix == ".md" and _holds_as_merged(path, content))

    return Differences([name for name, content in contents if not is_fine(name, content)], sorted(left_over))


def synchronise(
    folder: Path, contents: Iterable[tuple[str, Content]], left_over: Iterable[str]
) -> Differences:
    """Make `folder` equal to `contents`. A file that is right is left."""
    found = Differences(left_over=sorted(left_over))
    for owned in (folder, folder / PAGES_FOLDER):
        clear_scratch_files(owned)
    for name, content in contents:
        if not _holds(folder / name, content):
            found.changed.append(name)
            write_text(folder / name, content())
    for name in found.left_over:
        (folder / name).unlink(missing_ok=True)
    return found


def _holds(path: Path, content: Content) -> bool:
    """Line ends do not count, since git may have changed them."""
    if not path.is_file():
        return False
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        texts = (piece.replace("\r\n", "\n").replace("\r", "\n") for piece in content())
        return all(file.read(len(text)) == text for text in texts) and not file.read(1)


def _holds_as_merged(path: Path, content: Content) -> bool:
    """Git keeps both entries that two branches add at one place, but unsorted and with no line between."""
    found = path.read_text(encoding="utf-8-sig", errors="replace")
    return _with_entries_sorted(found) == _with_entries_sorted("".join(content()))


def _with_entries_sorted(page: str) -> list[str]:
    lines = filter(None, page.splitlines())
    runs = groupby(lines, lambda line: bool(_UNORDERED_LINE.match(line)))
    return [line for is_unordered, run in runs for line in (sorted(run) if is_unordered else run)]
