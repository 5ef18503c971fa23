"""Finding the files that a build reads."""

import glob
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import translate
from pathlib import Path

from lineagekit.model.diagnostics import Diagnostic, Severity
from lineagekit.model.errors import LineageError
from lineagekit.project.settings import SETTINGS_FILE, Settings, SettingsFile

PULLED_SCHEMAS = "lineagekit.schemas.yaml"
DBT_PROJECT = "dbt_project.yml"
DBT_MANIFEST = "target/manifest.json"
_WHOLE_DISK = re.compile(r"/+($|\*\*)")
_IMPORTS_US = re.compile(rb"^\s*(import|from) .*\blineagekit\b", re.MULTILINE)
_NOT_SOURCE = frozenset({"node_modules", "site-packages", "dbt_packages", "__pycache__"})


@dataclass
class Inventory:
    """What one build reads."""

    root: Path
    config: SettingsFile
    whole: bool = True
    """False where only some of a project's files were asked for."""
    sql: dict[Path, str | None] = field(default_factory=dict)
    """Each file, with its own dialect if it has one."""
    piped_sql: str | None = None
    polars: list[Path] = field(default_factory=list)
    scripts: list[Path] = field(default_factory=list)
    """Those that were named, beside any that the settings list."""
    asked: list[Path] | None = None
    """The files and folders whose listed Python is read, if not all of it is."""
    plans: list[Path] = field(default_factory=list)
    contracts: list[Path] = field(default_factory=list)
    schemas: list[Path] = field(default_factory=list)
    traces: list[Path] = field(default_factory=list)
    manifests: list[Path] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    source_lines: dict[str | None, list[int]] = field(default_factory=dict)
    """For each SQL template whose lines move when it is filled, where each filled line was written."""

    @property
    def settings(self) -> Settings:
        return self.config.settings

    @property
    def is_empty(self) -> bool:
        lists = (self.sql, self.plans, self.contracts, self.traces, self.manifests)
        return not any(lists) and not self.has_python and self.piped_sql is None and not self.diagnostics

    @property
    def has_python(self) -> bool:
        """Whether there may be Python to run."""
        settings = self.settings
        is_listed = settings.scripts or any(said.function for said in settings.datasets.values())
        may_be_asked = self.asked is None or any(map(Path.is_dir, self.asked))
        return bool(self.polars or self.scripts or (is_listed and may_be_asked))

    def covers(self, file: str) -> bool:
        return self.asked is None or any((self.root / file).is_relative_to(path) for path in self.asked)

    def shown(self, path: Path) -> str:
        """`path` as outputs spell it: from the root, with forward slashes."""
        return Path(os.path.relpath(path, self.root)).as_posix()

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
        patterns = [pattern.removeprefix("./").rstrip("/") for pattern in self.settings.exclude]
        spellings = {
            form for p in patterns for base in (p, p.replace("**/", "")) for form in (base, f"{base}/*")
        }
        if not spellings:
            return sorted(paths)
        excluded = re.compile("|".join(map(translate, spellings)))
        return sorted(path for path in paths if not excluded.match(self.shown(path)))


def sql_files_under(folder: Path) -> Iterator[Path]:
    return (path for path in files_under(folder) if path.suffix.lower() == ".sql")


def files_under(folder: Path) -> Iterator[Path]:
    """All but hidden files and installed packages."""
    for parent, folders, files in os.walk(folder):
        if "pyvenv.cfg" in files:
            folders.clear()
        folders[:] = [name for name in folders if not name.startswith(".") and name not in _NOT_SOURCE]
        yield from (Path(parent, name) for name in files if not name.startswith("."))


def is_project(folder: Path) -> bool:
    return (folder / SETTINGS_FILE).is_file() or (folder / DBT_PROJECT).is_file()


def project_inventory(root: Path) -> Inventory:
    """All of the project, or plain folder of SQL, at `root`."""
    inventory = _settings_at(root)
    settings = inventory.settings
    inventory.polars = inventory.matching("polars", settings.polars)
    inventory.traces = inventory.matching("traces", settings.traces)
    if settings.dbt or (root / DBT_PROJECT).is_file():
        inventory.manifests = [root / (settings.dbt or DBT_MANIFEST)]
    if settings.sql is None and not inventory.manifests:
        inventory.sql = dict.fromkeys(inventory.included(sql_files_under(root)))
    for group in settings.sql or ():
        for path in inventory.matching("sql", group.files):
            inventory.sql[path] = group.dialect or inventory.sql.get(path)
    return inventory


def loose_inventory(paths: Sequence[Path], piped_sql: str | None) -> Inventory:
    """The named files and folders alone, read with the settings of the project around them."""
    folders = [path if path.is_dir() else path.parent for path in paths] or [Path.cwd()]
    common = Path(os.path.commonpath(folders))
    root = project_around(common)
    if root is None:
        is_one_folder = list(paths) == [common]
        root = Path.cwd() if common.is_relative_to(Path.cwd()) and not is_one_folder else common
    inventory = _settings_at(root)
    inventory.whole, inventory.piped_sql = not (root / SETTINGS_FILE).is_file(), piped_sql
    inventory.asked = list(paths)
    groups = [group for group in inventory.settings.sql or () if group.dialect]
    dialects = {path: group.dialect for group in groups for path in inventory.matching("sql", group.files)}
    steps = inventory.matching("polars", inventory.settings.polars) if any(map(Path.is_dir, paths)) else []
    others = {".py": inventory.polars, ".json": inventory.manifests, ".csv": inventory.schemas}
    others |= dict.fromkeys([".txt", ".plan", ".explain"], inventory.plans)
    others[".ipynb"] = inventory.scripts
    others |= dict.fromkeys([".yaml", ".yml"], inventory.contracts)
    for path in sorted(set(paths)):
        if path.is_dir():
            inventory.sql |= {file: dialects.get(file) for file in inventory.included(sql_files_under(path))}
            inventory.polars += [f for f in steps if f.is_relative_to(path) and f not in inventory.polars]
        elif path in inventory.schemas:
            continue
        elif path.suffix.lower() == ".py" and _is_script(path, inventory):
            inventory.scripts.append(path)
        elif path.suffix.lower() not in others:
            inventory.sql[path] = dialects.get(path)
        elif path not in others[path.suffix.lower()]:
            others[path.suffix.lower()].append(path)
    for folder in filter(Path.is_dir, paths):
        read = (*inventory.sql, *inventory.polars, *inventory.contracts, *inventory.schemas)
        if not any(file.is_relative_to(folder) for file in read) and not _has_listed_python(
            inventory, folder
        ):
            raise nothing_to_read(folder)
    if inventory.is_empty:
        raise nothing_to_read(common)
    return inventory


def _is_script(path: Path, inventory: Inventory) -> bool:
    """A file with steps is listed under `polars`, or else imports lineagekit."""
    listed = replace(inventory, diagnostics=[]).matching("polars", inventory.settings.polars)
    return path not in listed and not _IMPORTS_US.search(path.read_bytes())


def _has_listed_python(inventory: Inventory, folder: Path) -> bool:
    return inventory.has_python and any(path.suffix in (".py", ".ipynb") for path in files_under(folder))


def nothing_to_read(folder: Path) -> LineageError:
    return LineageError(
        f"{folder} holds no SQL files, and no {SETTINGS_FILE} lists any Polars steps or contracts. "
        "Give the folder or files to read, or run `lineagekit init`."
    )


def project_around(folder: Path) -> Path | None:
    for candidate in (folder, *folder.parents):
        if is_project(candidate):
            return candidate
        if (candidate / ".git").exists():
            break
    return None


def _settings_at(root: Path) -> Inventory:
    config = SettingsFile(root / SETTINGS_FILE if (root / SETTINGS_FILE).is_file() else None)
    inventory = Inventory(root, config, diagnostics=list(config.diagnostics))
    inventory.contracts = inventory.matching("contracts", config.settings.contracts)
    inventory.schemas = inventory.matching("schemas", config.settings.schemas)
    if (root / PULLED_SCHEMAS).is_file() and root / PULLED_SCHEMAS not in inventory.schemas:
        inventory.schemas.insert(0, root / PULLED_SCHEMAS)
    return inventory
