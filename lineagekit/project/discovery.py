"""Finding the files that a build reads."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from lineagekit.model.errors import LineageError
from lineagekit.project.formats.sqlmesh.finding import CONFIG_FILES, is_configured
from lineagekit.project.formats.table import FORMATS, Format, format_of, has_work
from lineagekit.project.inventory import DBT_PROJECT, Inventory, files_under
from lineagekit.project.settings import SETTINGS_FILE, SettingsFile


def is_project(folder: Path) -> bool:
    return (folder / SETTINGS_FILE).is_file() or (folder / DBT_PROJECT).is_file() or is_configured(folder)


def project_inventory(root: Path) -> Inventory:
    """All of the project, or plain folder of SQL, at `root`."""
    inventory = _settings_at(root)
    for format_ in FORMATS:
        _add(inventory, format_, format_.in_project(inventory))
    _hand_over(inventory)
    return inventory


def loose_inventory(paths: Sequence[Path], piped_sql: str | None) -> Inventory:
    """The named files and folders alone, read with the settings of the project around them."""
    folders = [path if path.is_dir() else path.parent for path in paths]
    common = Path(os.path.commonpath(folders)) if folders else Path.cwd()
    inventory = _settings_at(project_around(common) or _plain_root(paths, common))
    inventory.whole = not (inventory.root / SETTINGS_FILE).is_file()
    inventory.asked, inventory.piped_sql = list(paths), piped_sql
    context: set[Path] = set()
    for format_ in FORMATS:
        if format_.is_context:
            _add(inventory, format_, format_.in_project(inventory))
            context.update(inventory.files[format_.name])
    for path in sorted(set(paths) - context):
        if not path.is_dir():
            inventory.files[format_of(path).name].append(path)
    for folder in filter(Path.is_dir, paths):
        _add_folder(inventory, folder)
    _hand_over(inventory)
    if is_empty(inventory):
        raise nothing_to_read(common)
    return inventory


def is_empty(inventory: Inventory) -> bool:
    """Whether a build would have neither a dataset nor a mistake to show."""
    has_datasets = any(has_work(format_, inventory) for format_ in FORMATS if format_.has_datasets)
    return not has_datasets and not inventory.diagnostics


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


def projects_under(folder: Path) -> list[Path]:
    """The folders of the projects below `folder`, each before those that are inside it."""
    marks = {SETTINGS_FILE, DBT_PROJECT, *CONFIG_FILES}
    marked = {path.parent for path in files_under(folder) if path.name in marks}
    return sorted(filter(is_project, marked - {folder}))


def _plain_root(paths: Sequence[Path], common: Path) -> Path:
    """Where file names start, with no project around."""
    is_one_folder = list(paths) == [common]
    return Path.cwd() if common.is_relative_to(Path.cwd()) and not is_one_folder else common


def _settings_at(root: Path) -> Inventory:
    config = SettingsFile(root / SETTINGS_FILE if (root / SETTINGS_FILE).is_file() else None)
    return Inventory(root, config, diagnostics=list(config.diagnostics))


def _add(inventory: Inventory, format_: Format, paths: Iterable[Path]) -> None:
    inventory.files[format_.name] = list(dict.fromkeys([*inventory.files[format_.name], *paths]))


def _hand_over(inventory: Inventory) -> None:
    for format_ in FORMATS:
        format_.takes_over(inventory)


def _add_folder(inventory: Inventory, folder: Path) -> None:
    for format_ in FORMATS:
        _add(inventory, format_, format_.in_folder(inventory, folder))
    if not any(_has_work_in(folder, format_, inventory) for format_ in FORMATS):
        raise nothing_to_read(folder)


def _has_work_in(folder: Path, format_: Format, inventory: Inventory) -> bool:
    if any(path.is_relative_to(folder) for path in inventory.files[format_.name]):
        return True
    return format_.has_other_work(inventory) and any(
        path.suffix in format_.suffixes for path in files_under(folder)
    )
