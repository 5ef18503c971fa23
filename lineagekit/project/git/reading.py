"""Which files a side's build reads, and where it would read some if they were there."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from lineagekit.model.errors import LineageError
from lineagekit.project.formats.sqlmesh.finding import CONFIG_FILES
from lineagekit.project.git.checkouts import overlap
from lineagekit.project.git.sides import Side
from lineagekit.project.inventory import DBT_PROJECT, Inventory, files_under
from lineagekit.project.settings import SETTINGS_FILE

_IMPORT = re.compile(rb"^[ \t]*(?:from|import)[ \t][^\n(]*(?:\([^)]*)?", re.MULTILINE)
_WILDCARD = re.compile(r"[*?\[]")


def files_read(side: Side) -> set[Path]:
    """Less the modules that its Python imports, and what dbt installs or writes."""
    if (inventory := side.found) is None:
        return set()
    files = {inventory.root / SETTINGS_FILE, *side.files()} - {*side.files("dbt")}
    for path in side.files("dbt"):
        files.update(_dbt_files(path))
    if side.files("sqlmesh"):
        files.update(inventory.root / name for name in (*CONFIG_FILES, "external_models.yaml"))
        for name in ("macros", "seeds", "external_models"):
            files.update(files_under(inventory.root / name))
    return {path for path in files if path.is_file() and not side.leaves_out(path)}


def runs_python(inventory: Inventory) -> bool:
    return bool(inventory.files["python"] or _listed_python(inventory))


def modules_read(side: Side) -> set[Path]:
    """The project's Python files that its settings name, or that those may import, judged by their names."""
    if side.found is None or not runs_python(side.found):
        return set()
    code = (path for path in files_under(side.root) if path.suffix in (".py", ".ipynb") and path.is_file())
    waiting = {path for path in side.found.included(code) if not side.leaves_out(path)}
    read, text = set(side.files("python")), " ".join(_listed_python(side.found))
    fresh = read
    while True:
        text += " ".join(
            os.fsdecode(b" ".join(_IMPORT.findall(p.read_bytes()))) for p in fresh if p.is_file()
        )
        words = set(re.findall(r"[\w-]+", text))
        fresh = {p for p in waiting - read if (p.parent.name if p.stem == "__init__" else p.stem) in words}
        if not fresh:
            return read
        read, text = read | fresh, ""


def _listed_python(inventory: Inventory) -> list[str]:
    settings = inventory.settings
    return [*settings.scripts, *(said.function for said in settings.datasets.values() if said.function)]


def patterns(inventory: Inventory) -> list[str]:
    settings = inventory.settings
    sql = [pattern for group in settings.sql or () for pattern in group.files]
    return [*sql, *settings.polars, *settings.contracts, *settings.schemas, *settings.traces]


def would_read(side: Side, folder: Path) -> bool:
    """Whether files in `folder`, were there any, could be part of the side's build."""
    if side.is_document or not side.left_out.isdisjoint(folder.parents):
        return side.path.is_relative_to(folder)
    if (inventory := side.found) is None:
        return overlap(folder, side.path)
    if not inventory.included([folder]):
        return False
    places = [inventory.root / _before_wildcards(pattern) for pattern in patterns(inventory)]
    if inventory.asked or inventory.settings.sql is None or runs_python(inventory):
        places.append(side.path)
    for path in inventory.files["dbt"]:
        home = path if path.suffix == "" else path.parent
        places += [home, *local_packages(home)]
    places += [Path(os.path.realpath(link)) for link in links_under(side.path)]
    return any(overlap(folder, Path(os.path.realpath(place))) for place in places)


def _before_wildcards(pattern: str) -> Path:
    return Path(*takewhile(lambda part: not _WILDCARD.search(part), Path(pattern).parts))


def links_under(folder: Path) -> Iterator[Path]:
    return (path for path in files_under(folder, with_folders=True) if path.is_symlink())


def local_packages(folder: Path) -> list[Path]:
    """Where the dbt project at `folder`, if there is one, has its packages."""
    if not (folder / DBT_PROJECT).is_file():
        return []
    # Slow to import, and most projects have no use for it.
    from lineagekit.project.formats.dbt.parse.folder import PACKAGE_LISTS, DbtFolder, settings_in

    listed = (value for name in PACKAGE_LISTS for key, value in settings_in(folder / name) if key == "local")
    places = [Path(os.path.normpath(folder / value)) for value in listed]
    with suppress(LineageError):
        places.append(DbtFolder(folder, {}).packages_path)
    # A package's own tests are a project that lists the folder above it.
    return [place for place in places if not folder.is_relative_to(place)]


def _dbt_files(path: Path) -> list[Path]:
    from lineagekit.project.formats.dbt.parse.folder import folder_around

    with suppress(LineageError):  # The build says what is wrong with it.
        if (folder := folder_around(path, {})) and folder.is_named_by(path):
            return [*folder.code_files(), *(seed for seed in folder.files("seed") if seed.suffix == ".csv")]
    return []
