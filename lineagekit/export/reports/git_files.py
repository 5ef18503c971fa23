"""The files that tell git what to do with a docs folder. Each is written once, and is then the user's."""

from collections.abc import Callable
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from lineagekit.export.reports.page_names import DOCUMENT, EXPLORER, OVERVIEW, PAGES_FOLDER, REQUESTS
from lineagekit.model.io.files import read_text, write_text

_IGNORE, _ATTRIBUTES = ".gitignore", ".gitattributes"
_YOURS = "# `lineagekit build` wrote this file once, and will not change it.\n"


def write_git_files(folder: Path) -> list[str]:
    """Write those that `folder` lacks, and give their names. Call it before the document is written."""
    # Where a document is there already, someone may commit it and compare against it.
    ignored = [EXPLORER, REQUESTS, *([] if (folder / DOCUMENT).exists() else [DOCUMENT])]
    texts = {
        _IGNORE: f"{_YOURS}# To commit one of these, remove its line.\n"
        + "".join(f"{name}\n" for name in ignored),
        _ATTRIBUTES: f"{_YOURS}# Where two branches add a line at the same place, git keeps both.\n"
        f"/{OVERVIEW} merge=union\n/{PAGES_FOLDER}/*.md merge=union\n",
    }
    missing = [name for name in texts if not (folder / name).exists()]
    for name in missing:
        write_text(folder / name, texts[name])
    return missing


def ignored_in(folder: Path) -> Callable[[str], bool]:
    """A test of whether the folder's own `.gitignore` lists a path in it."""
    path = folder / _IGNORE
    lines = read_text(path, limit_mb=16).splitlines() if path.is_file() else []
    patterns = [line.rstrip() for line in lines if line.strip() and not line.startswith("#")]

    def is_ignored(name: str) -> bool:
        last = next((each for each in reversed(patterns) if _matches(each.removeprefix("!"), name)), "!")
        return not last.startswith("!")

    return is_ignored


def _matches(pattern: str, name: str) -> bool:
    parts = PurePosixPath(name).parts
    if pattern.endswith("/"):
        parts = parts[:-1]
    pattern = pattern.rstrip("/").removeprefix("**/")
    if "/" not in pattern:
        return any(fnmatchcase(part, pattern) for part in parts)
    steps = pattern.lstrip("/").split("/")
    return len(steps) <= len(parts) and all(map(fnmatchcase, parts, steps))
