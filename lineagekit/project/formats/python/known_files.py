"""The files that a project declares or writes, whether or not they are on this machine."""

import os
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Literal

from lineagekit.model.build.catalog import CatalogEntry
from lineagekit.model.names import file_name, is_file, is_location

_VARIABLE = re.compile(r"<env (\w+)>")
_LABEL = re.compile(r"<[\w ]+>")
_WILDCARD = re.compile(r"(\*\*/|\*+|\?|\[[^\]/]+\]|<[\w ]+>)")
_IN_A_FOLDER = "*.parquet"


def is_pattern(location: str) -> bool:
    """Whether it is a glob, or has a part such as `<now>`."""
    return bool(_WILDCARD.search(location))


@lru_cache(maxsize=4096)
def _expression(pattern: str) -> re.Pattern[str]:
    meanings = {"**/": "(?:.*/)?", "?": "[^/]"}
    parts = []
    for number, part in enumerate(_WILDCARD.split(pattern)):
        if number % 2 == 0:
            parts.append(re.escape(part))
        elif part.startswith("["):
            parts.append(part.replace("[!", "[^"))
        else:
            parts.append(meanings.get(part, "[^/]*"))
    return re.compile("".join(parts))


def fits(location: str, pattern: str) -> bool:
    return location == pattern or (is_pattern(pattern) and bool(_expression(pattern).fullmatch(location)))


def is_folder(location: str) -> bool:
    """A hive or Delta table has no suffix."""
    return not is_location(name := location.rpartition("/")[2]) and "." not in name and "*" not in name


def as_glob(location: str) -> str:
    """The files on this machine that a name such as `<env DATA>/sales_<now>.csv` stands for."""
    return _LABEL.sub("*", _with_variables(location))


def _with_variables(location: str) -> str:
    return _VARIABLE.sub(lambda found: os.environ.get(found[1]) or found[0], location)


def absolute(location: str, root: Path) -> str:
    """One spelling for each file, on this machine."""
    if "://" in (location := file_name(_with_variables(location), None)):
        return location
    return Path(os.path.normpath(root / os.path.expanduser(location))).as_posix()  # noqa: PTH111


def _paths_of(entry: CatalogEntry) -> list[str]:
    aliases = [alias for alias in entry.aliases if is_location(alias)]
    return [text for text in (entry.uri, *aliases) if text and is_file(text)]


class KnownFiles:
    """Locations are `absolute`."""

    def __init__(self, entries: Iterable[CatalogEntry], side_files: Iterable[str], root: Path) -> None:
        self._entries: dict[str, CatalogEntry | None] = dict.fromkeys(side_files)
        for entry in entries:
            self._entries |= {absolute(text, root): entry for text in _paths_of(entry)}
        self._groups: Mapping[str, CatalogEntry] = {
            location: entry
            for location, entry in self._entries.items()
            if entry and (is_pattern(location) or is_folder(location))
        }

    def entry_at(self, location: str) -> CatalogEntry | None:
        """The dataset that a file is, or is part of."""
        if location in self._entries:
            return self._entries[location]
        for group, entry in self._groups.items():
            if fits(location, group) or (is_folder(group) and location.startswith(f"{group}/")):
                return entry
        return None

    def matching(self, pattern: str) -> list[CatalogEntry]:
        """The datasets that a read of a file, a glob or a folder takes in."""
        if found := self.entry_at(pattern):
            return [found]
        pattern = f"{pattern}/**/*" if is_folder(pattern) else pattern
        members = (entry for place, entry in sorted(self._entries.items()) if entry and fits(place, pattern))
        return list(dict.fromkeys(members))

    def named_by(self, pattern: str) -> list[CatalogEntry]:
        """As `matching`, but a look at a mere folder says nothing of what is in it."""
        return self.matching(pattern) if self.entry_at(pattern) or not is_folder(pattern) else []

    def globs_in(self, folder: str) -> list[str]:
        """The names of the files in `folder` that are part of a dataset."""
        if is_folder(folder) and self.entry_at(folder):
            return ["*"]
        start = folder.rstrip("/") + "/"
        inside = [group[len(start) :] for group in self._groups if group.startswith(start)]
        return sorted(
            {name for rest in inside if is_pattern(name := rest.replace("**/", "").partition("/")[0])}
        )

    def side_files_matching(self, pattern: str) -> list[str]:
        return [place for place, entry in self._entries.items() if not entry and fits(place, pattern)]

    def kind(self, location: str) -> Literal["file", "folder"] | None:
        if self.names_in(location):
            return "folder"
        if location in self._entries:
            return "file"
        return ("folder" if is_folder(location) else "file") if self.entry_at(location) else None

    def names_in(self, folder: str) -> list[str]:
        """A glob is one file that has the glob for its name, so that no made-up name reaches an output."""
        start = folder.rstrip("/") + "/"
        examples = (
            f"{place}/{_IN_A_FOLDER}" if entry and is_folder(place) else place.replace("**/", "")
            for place, entry in self._entries.items()
        )
        return sorted(
            {place[len(start) :].partition("/")[0] for place in examples if place.startswith(start)}
        )
