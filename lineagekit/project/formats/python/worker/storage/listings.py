"""What a run sees in a folder."""

import re
from collections.abc import Iterable
from pathlib import Path

from lineagekit.model.names import is_data_file
from lineagekit.project.formats.python.known_files import fits, is_pattern
from lineagekit.project.formats.python.messages import Outcome, Request
from lineagekit.project.formats.python.worker.workplace import Workplace


class Listings:
    """Paths are the originals, outside the scratch copy."""

    def __init__(self, workplace: Workplace, request: Request, outcome: Outcome) -> None:
        self._workplace, self._outcome = workplace, outcome
        self._stamps, self._is_dry = request.conditions.stamps, request.wanted is None
        self._asked: dict[Path, list[str]] = {}
        """The globs that the code has tried on each folder."""
        self.series: set[Path] = set()
        """The globs that nothing declares, and whose files are named alike, as those of each day are."""

    def note_glob(self, pattern: Path) -> None:
        if is_pattern(pattern.name) and is_data_file(pattern.name):
            self._asked.setdefault(pattern.parent, []).append(pattern.name)

    def names_in(self, folder: Path, on_disk: Iterable[str]) -> list[str]:
        """The real files of a glob or of a folder dataset are not listed, as they would not be in a clone."""
        declared: list[str] = self._workplace.ask("names", folder.as_posix())
        if not self._is_dry and self._workplace.ask("has_real_files") and (real := list(on_disk)):
            return [*real, *(name for name in declared if not is_pattern(name))]
        others = self._beside_globs(folder, on_disk)
        for asked in self._asked.get(folder, ()):
            declared = [asked if fits(asked, name) else name for name in declared]
            alike = {name for name in others if fits(name, asked)}.difference(declared)
            if _are_a_series(alike):
                others = [asked, *(name for name in others if name not in alike)]
                self.series.add(folder / asked)
        return [*self._stamped(declared), *others]

    def _beside_globs(self, folder: Path, on_disk: Iterable[str]) -> list[str]:
        """The real files that no declared glob takes in."""
        globs = self._workplace.ask("globs", folder.as_posix())
        if "*" in globs:
            return []
        return [name for name in on_disk if not any(fits(name, glob) for glob in globs)]

    def _stamped(self, declared: list[str]) -> list[str]:
        """A glob is listed as one file for each stamp."""
        if any("*" in name for name in declared) and self._workplace.callsite().file:
            self._outcome.has_listed_a_glob = True
        return [name.replace("*", stamp) for name in declared for stamp in self._stamps]


def _are_a_series(names: set[str]) -> bool:
    shapes = {re.sub(r"\d+", "0", name) for name in names}
    return len(shapes) == 1 and "0" in shapes.pop()
