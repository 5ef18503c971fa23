"""Which of a project's SQL files are migrations, and in what order they run."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from lineagekit.project.formats.sql.migrations.changelogs import SQITCH_PLAN, listed_in_changelogs
from lineagekit.project.formats.sql.migrations.halves import is_liquibase, is_marked

_FLYWAY = re.compile(r"(?:([VBU])(\d+(?:[._]\d+)*)|([RA]))__", re.IGNORECASE)
_NUMBERED = re.compile(r"v?\d", re.IGNORECASE)
_UNDOES = re.compile(r"(?:^|[._-])(?:down|undo|rollback)\.sql$|^\d+\.undo\.", re.IGNORECASE)
_DOES = re.compile(r"(?:^|[._-])up\.sql$|^\d+\.do\.|^migration\.sql$", re.IGNORECASE)
_FOLDER_OF_MIGRATIONS = re.compile(
    r"^(?:(?:db|sql|schema)[_-]?)?(?:migrat(?:e|ions?)|evolutions|changelogs?)$", re.IGNORECASE
)
_NUMBER = re.compile(r"(\d+)")


File = PurePosixPath


class Series(NamedTuple):
    files: list[str]
    is_certain: bool = True
    """False for files that are merely numbered, as a pipeline's may be too."""


def is_flyway(file: File) -> bool:
    return bool(_FLYWAY.match(file.name))


def is_never_run(file: str, root: Path) -> bool:
    """Whether it takes a migration back."""
    path = File(file)
    if (flyway := _FLYWAY.match(path.name)) and flyway[1]:
        return flyway[1].upper() == "U"
    if _UNDOES.search(path.name):
        return _is_paired(root / path) or any(map(_FOLDER_OF_MIGRATIONS.search, path.parent.parts))
    checks = (folder for folder in path.parents if folder.name in ("revert", "verify"))
    return any((root / folder.parent / SQITCH_PLAN).is_file() for folder in checks)


def _is_paired(path: Path) -> bool:
    """`01_drill_down.sql` is a query, unless there is a `01_drill_up.sql` for it to undo."""
    is_numbered = _NUMBERED.match(path.name) or _NUMBERED.match(path.parent.name)
    is_a_suffix = bool(re.search(r"(?i)(^|\.)(down|undo|rollback)\.", path.name))
    has_an_up = path.with_name(re.sub(r"(?i)down(?=\.sql$)", "up", path.name)).is_file()
    return bool(is_numbered) and (is_a_suffix or (has_an_up and "down" in path.name.lower()))


def series_among(texts: Mapping[str, str], root: Path) -> Iterator[Series]:
    """`texts` are the files' own, by their paths from `root`."""
    left = dict.fromkeys(map(File, texts))
    liquibase = [file for file in left if is_liquibase(texts[str(file)])]
    flyway = list(filter(is_flyway, left))
    ordered = [*_flyway_series(flyway, 0), *listed_in_changelogs(root, left, liquibase)]
    for files in ordered:
        if own := [file for file in files if file in left]:
            yield Series([str(file) for file in own])
            left = {file: None for file in left if file not in set(own)}
    folders: dict[File, list[File]] = defaultdict(list)
    for file in left:
        if folder := _folder_of(file, is_marked=is_marked(texts[str(file)])):
            folders[folder].append(file)
    for folder, files in folders.items():
        has_signs = any(_DOES.search(file.name) or is_marked(texts[str(file)]) for file in files)
        is_certain = has_signs or any(map(_FOLDER_OF_MIGRATIONS.search, folder.parts))
        yield Series([str(file) for file in sorted(files, key=_by_numbers)], is_certain)


def _folder_of(file: File, *, is_marked: bool) -> File | None:
    """That of its series. A migration may be a numbered file, or the files of a numbered folder."""
    folder = file.parent
    if _NUMBERED.match(folder.name) and (_DOES.search(file.name) or not _NUMBERED.match(file.name)):
        return folder.parent
    if _NUMBERED.match(file.name) or is_marked:
        return folder.parent if _NUMBERED.match(folder.name) else folder
    return None


def _by_numbers(file: File) -> list[list[tuple[int, str]]]:
    """`2_a` before `10_b`, and `1_a` before `1.1_b`."""

    def key(name: str) -> list[tuple[int, str]]:
        pieces = _NUMBER.split(name.lower())
        texts = [(-1, piece.strip("._-")) for piece in pieces[::2]]
        numbers = [(int(piece), "") for piece in pieces[1::2]]
        return [
            each
            for pair in zip(texts, [*numbers, (-1, "")], strict=True)
            for each in pair
            if each != (-1, "")
        ]

    return [key(part) for part in file.with_suffix("").parts]


def _flyway_series(files: Sequence[File], depth: int) -> Iterator[list[File]]:
    """Flyway looks through subfolders too. Only a version that comes twice shows two databases."""
    versions = [version for file in files if (version := _version(file, "V"))]
    if len(set(versions)) == len(versions) or all(len(file.parts) <= depth + 1 for file in files):
        yield _in_flyway_order(files)
        return
    for _, own in groupby(
        sorted(files, key=lambda file: file.parent.parts), lambda file: file.parent.parts[: depth + 1]
    ):
        yield from _flyway_series(list(own), depth + 1)


def _version(file: File, kinds: str) -> tuple[int, ...]:
    found = _FLYWAY.match(file.name)
    is_of_kind = found and found[1] and found[1].upper() in kinds
    return tuple(map(int, re.split(r"[._]", found[2]))) if found and is_of_kind else ()


def _in_flyway_order(files: Iterable[File]) -> list[File]:
    """A baseline comes after the versions that it stands for. schemachange runs its `A__` files last."""

    def key(file: File) -> tuple[int, tuple[int, ...], bool, str]:
        kind = file.name[0].upper()
        return (
            "VRA".find(kind.replace("B", "V")),
            _version(file, "VB"),
            kind == "B",
            file.stem.replace("_", " "),
        )

    return sorted(files, key=key)
