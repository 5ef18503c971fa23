"""The folder that `build` writes."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from lineagekit.export.explorer import explorer_page
from lineagekit.export.formats import EXPORTERS
from lineagekit.export.reports.markdown import PAGES_FOLDER, MarkdownDocs
from lineagekit.model.datasets import Dataset
from lineagekit.model.document import LineageDocument, json_pieces
from lineagekit.model.errors import LineageError
from lineagekit.model.io.files import write_text
from lineagekit.model.io.scratch_files import clear_scratch_files

Content = Callable[[], Iterable[str]]

DOCUMENT, OVERVIEW = "lineage.json", "README.md"

# How a file of ours starts. Any other file is never overwritten or removed.
_OPENINGS = {
    ".md": re.compile(rb"<!-- lineagekit build wrote "),
    ".json": re.compile(rb'\{\s*"format_version"'),
    ".html": re.compile(rb"<!-- lineagekit build wrote "),
}


@dataclass
class Differences:
    """Paths inside the folder."""

    changed: list[str] = field(default_factory=list)
    left_over: list[str] = field(default_factory=list)


def folder_contents(document: LineageDocument, templates: Path | None) -> dict[str, Content]:
    """Each file's path in the folder, and a function that makes its text."""
    docs = MarkdownDocs(document, templates)
    names = _page_names(docs)
    pages = {names[dataset.name]: partial(docs.page, dataset) for dataset in document.datasets}
    pages |= {OVERVIEW: partial(docs.overview), "index.html": partial(explorer_page, document, templates)}
    return {
        **{name: partial(_signed, name, page) for name, page in pages.items()},
        DOCUMENT: partial(json_pieces, document),
        "openmetadata.json": lambda: EXPORTERS["openmetadata"].write(document, templates),
    }


def page_names(document: LineageDocument) -> dict[str, str]:
    """The path in the folder of each dataset's page."""
    # The names need no columns, and `MarkdownDocs` would trace each one to its sources.
    named = [Dataset(dataset.name) for dataset in document.datasets]
    return _page_names(MarkdownDocs(document.model_copy(update={"datasets": named}), None))


def _page_names(docs: MarkdownDocs) -> dict[str, str]:
    return {name: f"{PAGES_FOLDER}/{file}" for name, file in docs.file_names.items()}


def own_pages(folder: Path) -> Iterator[str]:
    """The datasets' pages that an earlier build wrote."""
    for path in sorted((folder / PAGES_FOLDER).glob("*.md")):
        name = f"{PAGES_FOLDER}/{path.name}"
        if path.is_file() and _opening(path).startswith(_signature(name).encode()):
            yield name


def _signature(name: str) -> str:
    return f"<!-- lineagekit build wrote {name.replace('--', '-')}; edits will be lost -->"


def _signed(name: str, page: Callable[[], str]) -> list[str]:
    return [_signature(name), "\n", page()]


def _opening(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(512).removeprefix(b"\xef\xbb\xbf")


def refuse_to_overwrite(folder: Path, names: Iterable[str]) -> None:
    for path in (folder / name for name in names):
        if path.is_file() and (opening := _opening(path)) and not _OPENINGS[path.suffix].search(opening):
            raise LineageError(
                f"{path} was not written by lineagekit. Move it, or give another --out folder."
            )


def synchronise(
    folder: Path, contents: Iterable[tuple[str, Content]], left_over: Iterable[str], *, write: bool
) -> Differences:
    """Compare `folder` with `contents` and, if `write`, make it equal. A file that is right is left."""
    found = Differences(left_over=sorted(left_over))
    for owned in (folder, folder / PAGES_FOLDER) if write else ():
        clear_scratch_files(owned)
    for name, content in contents:
        path = folder / name
        if not _holds(path, content):
            found.changed.append(name)
            if write:
                write_text(path, content())
    for name in found.left_over if write else ():
        (folder / name).unlink(missing_ok=True)
    return found


def _holds(path: Path, content: Content) -> bool:
    """Line ends do not count, since git may have changed them."""
    if not path.is_file():
        return False
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        texts = (piece.replace("\r\n", "\n").replace("\r", "\n") for piece in content())
        return all(file.read(len(text)) == text for text in texts) and not file.read(1)
