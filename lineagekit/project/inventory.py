"""The files that one build reads, and the settings by which they are found."""

import glob
import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from fnmatch import translate
from pathlib import Path

from lineagekit.model.diagnostics import Diagnostic, Severity
from lineagekit.model.errors import LineageError
from lineagekit.project.settings import SETTINGS_FILE, Settings, SettingsFile

PULLED_SCHEMAS = "lineagekit.schemas.yaml"
DBT_PROJECT = "dbt_project.yml"
DBT_MANIFEST = "target/manifest.json"
ALWAYS_PARSE = "LINEAGEKIT_DBT_PARSE"
"""If this variable is set, the manifest that dbt has left in a project is passed over."""
LEFT_OUT = "LINEAGEKIT_LEFT_OUT"
"""This variable names a JSON list of files not to read, which a diff compares apart or not at all."""
_WHOLE_DISK = re.compile(r"/+($|\*\*)")
_NOT_SOURCE = frozenset({"node_modules", "site-packages", "dbt_packages", "__pycache__"})


@dataclass
class Inventory:
    """What one build reads."""

    root: Path
    config: SettingsFile
    whole: bool = True
    """False where only some of a project's files were asked for."""
    files: defaultdict[str, list[Path]] = field(default_factory=lambda: defaultdict(list))
    """By the name of their format."""
    piped_sql: str | None = None
    asked: list[Path] | None = None
    """The files and folders that were named, if not the whole project was."""
    diagnostics: list[Diagnostic] = field(default_factory=list)
    source_lines: dict[str | None, list[int]] = field(default_factory=dict)
    """For each SQL template whose lines move when it is filled, where each filled line was written."""

    @property
    def settings(self) -> Settings:
        return self.config.settings

    def covers(self, file: str) -> bool:
        return self.asked is None or any((self.root / file).is_relative_to(path) for path in self.asked)

    def shown(self, path: Path) -> str:
        """`path` as outputs spell it: from the root, with forward slashes."""
        return Path(os.path.relpath(path, self.root)).as_posix()

    @contextmanager
    def reporting(self, path: Path) -> Iterator[None]:
        """Turn a failure to read `path` into a diagnostic, so that the other files still build."""
        try:
            yield
        except LineageError as error:
            message = str(error).replace(f"{self.root}/", "")
            self.diagnostics.append(Diagnostic("error", "unreadable-file", message, self.shown(path)))

    def has_dialect(self, dialect: str | None) -> bool:
        """Whether SQL of `dialect` can be read. If not, that is reported with its line in the settings."""
        from lineagekit.sql.reader import check_dialect  # Slow to import, and finding files does without it.

        try:
            check_dialect(dialect)
        except LineageError as error:
            message = f"{error} Until then, the SQL files of that dialect are not read."
            self.diagnostics.append(self.config.problem("unknown-dialect", message, "dialect", str(dialect)))
            return False
        return True

    def matching(self, key: str, patterns: Iterable[str]) -> list[Path]:
        """The files that the patterns of the setting `key` match."""
        found: set[Path] = set()
        for pattern in patterns:
            if _WHOLE_DISK.match(pattern):
                self._report("error", key, pattern, f"would search the whole disk. Write `.{pattern}`.")
                continue
            # Path.glob refuses absolute patterns and `..`, and enters hidden folders.
            names = glob.glob(pattern, root_dir=self.root, recursive=True)  # noqa: PTH207
            paths = [Path(os.path.normpath(self.root / name)) for name in names]
            if key == "sql" and (self.root / pattern).is_dir():
                paths = list(sql_files_under(self.root / pattern))
            files = [path for path in paths if not path.is_dir()]
            if not files:
                cause = "matches no file. Patterns start at the project's folder."
                self._report("warning", key, pattern, cause)
            found.update(files)
        return self.included(found)

    def _report(self, severity: Severity, key: str, pattern: str, cause: str) -> None:
        message, line = f"`{pattern}` in `{key}` {cause}", self.config.line_of(key, pattern)
        self.diagnostics.append(Diagnostic(severity, "no-files", message, SETTINGS_FILE, line))

    def included(self, paths: Iterable[Path]) -> list[Path]:
        """`paths` in order, less those that `exclude` names or that lie in a folder it names."""
        if listing := os.environ.get(LEFT_OUT):
            paths = set(paths).difference(map(Path, json.loads(Path(listing).read_bytes())))
        # These are not git's patterns: each starts at the root, and its `*` also matches `/`.
        spellings: set[str] = set()
        for written in self.settings.exclude:
            pattern = written.removeprefix("./").rstrip("/")
            for spelling in (pattern, pattern.replace("**/", "")):
                spellings.update([spelling, f"{spelling}/*"])
        if not spellings:
            return sorted(paths)
        excluded = re.compile("|".join(map(translate, spellings)))
        return sorted(path for path in paths if not excluded.match(self.shown(path)))


def sql_files_under(folder: Path) -> Iterator[Path]:
    return (path for path in files_under(folder) if path.suffix.lower() == ".sql")


def files_under(folder: Path, *, with_folders: bool = False) -> Iterator[Path]:
    """All but hidden files and installed packages."""
    for parent, folders, files in os.walk(folder):
        if "pyvenv.cfg" in files:
            folders.clear()
        folders[:] = [name for name in folders if not name.startswith(".") and name not in _NOT_SOURCE]
        files += folders if with_folders else []
        yield from (Path(parent, name) for name in files if not name.startswith("."))
