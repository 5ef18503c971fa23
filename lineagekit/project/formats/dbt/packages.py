"""Where the files of a dbt project's packages are."""

import os
from pathlib import Path
from typing import Any

from lineagekit.model.errors import LineageError
from lineagekit.model.io.yaml_files import read_yaml
from lineagekit.project.inventory import DBT_PROJECT

_INSTALL_PATH = "dbt_packages"
_PACKAGE_LISTS = ("packages.yml", "dependencies.yml")


class Packages:
    def __init__(self, project: Path) -> None:
        self._installed = project / (
            _path_under("packages-install-path", _settings(project / DBT_PROJECT)) or _INSTALL_PATH
        )
        listed = [entry for name in _PACKAGE_LISTS for entry in _entries(project / name)]
        folders = [project / path for entry in listed if (path := _path_under("local", entry))]
        self._local = {str(_settings(folder / DBT_PROJECT).get("name")): folder for folder in folders}

    def folder_of(self, package: str) -> Path:
        """For a local package, the folder that people edit, of which dbt installs only a link or a copy."""
        return Path(os.path.normpath(self._local.get(package) or self._installed / package))


def _settings(path: Path) -> dict[str, Any]:
    """Empty for a file that is missing or broken. dbt itself says what is wrong with it."""
    try:
        found = read_yaml(path) if path.is_file() else None
    except LineageError:
        return {}
    return found if isinstance(found, dict) else {}


def _entries(path: Path) -> list[dict[str, Any]]:
    listed = _settings(path).get("packages")
    return [entry for entry in listed if isinstance(entry, dict)] if isinstance(listed, list) else []


def _path_under(key: str, settings: dict[str, Any]) -> str | None:
    """A path that Jinja makes may come from the environment, which no output may show."""
    path = settings.get(key)
    return path if isinstance(path, str) and "{" not in path else None
