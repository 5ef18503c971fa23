"""A dbt project's folder, and what its `dbt_project.yml` says."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml
from jinja2 import TemplateError

from lineagekit.model.errors import LineageError
from lineagekit.model.io.files import read_text
from lineagekit.project.formats.sql.templates import BoundedSandbox
from lineagekit.project.inventory import DBT_MANIFEST, DBT_PROJECT, files_under

FILE_LIMIT_MB = 64
PACKAGE_LISTS = ("packages.yml", "dependencies.yml", "package-lock.yml")
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_FOLDERS = {"model": "models", "seed": "seeds", "snapshot": "snapshots", "macro": "macros", "test": "tests"}
_CODE = (".sql", ".py", ".yml", ".yaml", ".md")


def read_dbt_yaml(path: Path) -> dict[str, Any]:
    """As dbt reads it, for which `no` is false and a key may be given twice."""
    try:
        content = yaml.load(read_text(path, limit_mb=FILE_LIMIT_MB), _LOADER)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        # The parser's own message quotes the line, which may hold a password.
        mark = getattr(error, "problem_mark", None)
        where = f"{path}:{mark.line + 1}" if mark else path
        raise LineageError(f"{where}: this is not YAML. Correct it.") from error
    return content if isinstance(content, dict) else {}


def settings_in(path: Path) -> Iterator[tuple[str, str]]:
    """Each text in one of dbt's YAML files, at any depth, with the key that it stands under."""
    try:
        waiting: list[tuple[str, Any]] = [("", read_dbt_yaml(path))]
    except LineageError:
        return  # dbt itself says what is wrong with it.
    seen = set()
    for key, value in waiting:
        if isinstance(value, str):
            yield key, value
        # An anchor lets a value stand in many places, even inside itself.
        elif id(value) not in seen:
            seen.add(id(value))
            if isinstance(value, dict):
                waiting += ((str(name).removeprefix("+"), inner) for name, inner in value.items())
            elif isinstance(value, list):
                waiting += ((key, item) for item in value)


def filled(setting: Any, variables: Mapping[str, Any]) -> Any:
    """A setting with its `env_var` and `var` filled in. A wrong one is left for dbt to refuse."""
    if not isinstance(setting, str) or "{" not in setting:
        return setting
    sandbox = BoundedSandbox()
    sandbox.filters.update(dict.fromkeys(["as_text", "as_bool", "as_number", "as_native"], str))
    names = {
        "env_var": lambda name, default=None: os.environ.get(
            name, name.lower() if default is None else default
        )
    }
    with suppress(TemplateError, TypeError, ValueError):
        return sandbox.from_string(setting).render(names, var=variables.get)
    return setting


class DbtFolder:
    """Of the project or of a package. `given_vars` are those of `--vars`."""

    def __init__(self, path: Path, given_vars: Mapping[str, Any]) -> None:
        self.path, self.given_vars = path, given_vars
        self._settings = read_dbt_yaml(path / DBT_PROJECT)
        self.name = str(self._setting("name", path.name))
        self.profile = str(os.environ.get("DBT_PROFILE") or self._setting("profile", self.name))
        self.packages_path = path / str(self._setting("packages-install-path", "dbt_packages"))
        target = os.environ.get("DBT_TARGET_PATH") or self._setting("target-path", "target")
        self.manifest_path = Path(os.path.normpath(path / str(target) / "manifest.json"))

    def is_named_by(self, path: Path) -> bool:
        """A manifest that is kept elsewhere than dbt writes it, as that of production, stands for itself."""
        return path in (self.path, self.path / DBT_PROJECT, self.manifest_path, self.path / DBT_MANIFEST)

    def _setting(self, key: str, default: Any) -> Any:
        return filled(self._settings.get(key) or default, self.given_vars)

    def folders(self, *kinds: str) -> list[Path]:
        """Those that hold its models, its seeds and so on; with no `kinds`, all."""
        found = []
        for kind in kinds or _FOLDERS:
            listed = self._setting(f"{kind}-paths", [_FOLDERS[kind]])
            found += [self.path / str(name) for name in listed] if isinstance(listed, list) else []
        return list(dict.fromkeys(found))

    def code_files(self) -> Iterator[Path]:
        """All that dbt parses, but for seeds."""
        yield self.path / DBT_PROJECT
        yield from (path for path in self.files() if path.suffix.lower() in _CODE)

    def files(self, *kinds: str) -> Iterator[Path]:
        """Those in its `folders` that `.dbtignore` does not name."""
        listed = self.path / ".dbtignore"
        rules = read_text(listed, limit_mb=FILE_LIMIT_MB).splitlines() if listed.is_file() else []
        patterns = [pattern for rule in rules if (pattern := rule.strip().removesuffix("/**").strip("/"))]
        for path in (path for folder in self.folders(*kinds) for path in files_under(folder)):
            name = Path(os.path.relpath(path, self.path)) if patterns else path
            if not any(part.match(pattern) for pattern in patterns for part in (name, *name.parents)):
                yield path

    @cached_property
    def packages(self) -> dict[str, "DbtFolder"]:
        """The installed ones, by their own names, which need not be those of their folders."""
        files = sorted(self.packages_path.glob(f"*/{DBT_PROJECT}"))
        found = (DbtFolder(file.parent, self.given_vars) for file in files)
        return {package.name: package for package in found}

    def of_package(self, name: str) -> "DbtFolder | None":
        return self if name in ("", self.name) else self.packages.get(name)

    def vars_for(self, package: str) -> dict[str, Any]:
        """The project's win over the package's own, and those under the package's name over the others."""
        merged: dict[str, Any] = {}
        for folder in filter(None, (self.packages.get(package), self)):
            stated = folder._settings.get("vars")
            if isinstance(stated, dict):
                scoped = stated.get(package)
                merged |= stated | (scoped if isinstance(scoped, dict) else {})
        return {**merged, **self.given_vars}

    def is_flag_on(self, name: str) -> bool:
        flags = self._settings.get("flags")
        return isinstance(flags, dict) and bool(flags.get(name))

    def search_order(self, namespace: str) -> list[str]:
        """The packages in which `adapter.dispatch` looks for a macro of `namespace`, if the project says."""
        for entry in self._settings.get("dispatch") or ():
            if isinstance(entry, dict) and entry.get("macro_namespace") == namespace:
                return list(entry.get("search_order") or ())
        return []


def folder_around(path: Path, given_vars: Mapping[str, Any]) -> DbtFolder | None:
    found = next((up for up in (path, *path.parents) if (up / DBT_PROJECT).is_file()), None)
    return DbtFolder(found, given_vars) if found else None
