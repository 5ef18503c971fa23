"""Telling a SQLMesh project's files from others. Every build asks, so this imports nothing that is slow."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from lineagekit.project.inventory import DBT_PROJECT, Inventory, files_under

CONFIG_FILES = ("config.yaml", "config.yml", "config.py")
_OWN_FOLDERS = ("models", "audits", "macros", "metrics")
_OPENING = 1 << 16
_CONFIG = re.compile(rb"^(?:model_defaults|gateways) *:|^(?:from|import) sqlmesh\b", re.MULTILINE)
_HEADER = re.compile(
    rb"(?:\xef\xbb\xbf|\s|--[^\n]*+|/\*.*?\*/)*+(?:MODEL|AUDIT|METRIC)\s*\(", re.IGNORECASE | re.DOTALL
)
_IMPORT = re.compile(rb"^(?:from|import) sqlmesh\b", re.MULTILINE)
_MODEL_CALL = re.compile(rb"@(?:\w+\.)*model\(")


def is_configured(folder: Path) -> bool:
    """Whether SQLMesh's config is there. Beside `dbt_project.yml`, it only has SQLMesh run dbt's models."""
    has_config = any(_CONFIG.search(_opening(folder / name)) for name in CONFIG_FILES)
    return has_config and not (folder / DBT_PROJECT).is_file()


def home_of(folder: Path, root: Path) -> Path:
    """The folder of the SQLMesh project that `folder` is part of, in a build of `root`."""
    if configured := _configured_around(folder):
        return configured
    for candidate in (folder, *folder.parents):
        if candidate.name in _OWN_FOLDERS and candidate.is_relative_to(root):
            return candidate.parent
    return root if folder.is_relative_to(root) else folder


def take_own_files(inventory: Inventory) -> None:
    """Where the settings list a project's SQL, its Python models come with that."""
    files = inventory.files
    own = {*_own_sql(files["sql"]), *filter(_is_python_model, files["python"])}
    for format_ in ("sql", "python"):
        files[format_] = [path for path in files[format_] if path not in own]
    if inventory.settings.sql and inventory.asked is None:
        for home in {home_of(folder, inventory.root) for folder in {path.parent for path in own}}:
            own.update(python_models_under(inventory, home / "models"))
    files["sqlmesh"] = sorted(own.union(files["sqlmesh"]))


def python_models_under(inventory: Inventory, folder: Path) -> list[Path]:
    in_models = (path for path in files_under(folder) if path.suffix == ".py" and "models" in path.parts)
    return inventory.included(filter(_is_python_model, in_models))


def _is_python_model(path: Path) -> bool:
    opening = _opening(path)
    return bool(_IMPORT.search(opening) and _MODEL_CALL.search(opening))


def _own_sql(paths: Iterable[Path]) -> list[Path]:
    """Those that start with a header, or lie where SQLMesh looks: a macro has none, and a model need not."""

    @cache
    def is_own_folder(folder: Path) -> bool:
        home = _configured_around(folder)
        return home is not None and any(folder.is_relative_to(home / name) for name in _OWN_FOLDERS)

    paths = list(paths)
    headed = {path for path in paths if _HEADER.match(_opening(path))}
    macros = {up.parent / "macros" for path in headed for up in path.parents if up.name == "models"}
    return [
        path
        for path in paths
        if path in headed or is_own_folder(path.parent) or (macros and not macros.isdisjoint(path.parents))
    ]


def _configured_around(folder: Path) -> Path | None:
    for candidate in (folder, *folder.parents):
        if is_configured(candidate):
            return candidate
        if (candidate / ".git").exists():
            break
    return None


def _opening(path: Path) -> bytes:
    """Empty for what cannot be read, which its own format then reports."""
    try:
        if not path.is_file():
            return b""
        with path.open("rb") as file:
            return file.read(_OPENING)
    except OSError:
        return b""
