"""The order that a Liquibase changelog or a Sqitch plan gives to SQL files."""

import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path, PurePosixPath

from lineagekit.model.errors import LineageError
from lineagekit.model.io.files import read_text

SQITCH_PLAN = "sqitch.plan"

_LIMIT_MB = 16
_CHANGELOG = re.compile(r".*(changelog|master).*\.(xml|ya?ml|json)", re.IGNORECASE)
_INCLUDED = re.compile(r"""\b(?:file|path)"?\s*[=:]\s*["']?(?:classpath\*?:)?([^"'\s<>]+)""")
_CHANGE = re.compile(r"^\+?([^\s%#@-][^\s@]*)", re.MULTILINE)

File = PurePosixPath


def listed_in_changelogs(
    root: Path, files: Collection[File], liquibase: Sequence[File]
) -> Iterator[list[File]]:
    """`liquibase` are those of `files` that say that they are Liquibase's."""
    deployed = {folder.parent for file in files for folder in file.parents if folder.name == "deploy"}
    for folder in sorted(deployed):
        changes = _CHANGE.findall(_text(root / folder / SQITCH_PLAN))
        yield list(dict.fromkeys(folder / "deploy" / f"{change}.sql" for change in changes))
    for folder in sorted({folder for file in liquibase for folder in file.parents}):
        for changelog in sorted((root / folder).glob("*.*")):
            if _CHANGELOG.fullmatch(changelog.name):
                under = [file for file in files if file.is_relative_to(folder)]
                included = _INCLUDED.findall(_text(changelog))
                yield list(dict.fromkeys(file for path in included for file in _meant(File(path), under)))


def _meant(path: File, files: Sequence[File]) -> list[File]:
    """A path starts at the changelog or at the class path. All of a folder runs in alphabetical order."""
    ending = f"/{str(path).lstrip('/')}/"
    return sorted(file for file in files if ending in f"/{file}/")


def _text(path: Path) -> str:
    """One that cannot be read leaves the files in the order of their names."""
    try:
        return read_text(path, limit_mb=_LIMIT_MB)
    except LineageError:
        return ""
