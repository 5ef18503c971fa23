"""Which projects the two sides hold, and which of one side is which of the other."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from lineagekit.model.errors import LineageError
from lineagekit.project.discovery import is_project, project_inventory, projects_under
from lineagekit.project.git.reading import local_packages
from lineagekit.project.git.sides import Side
from lineagekit.project.inventory import DBT_PROJECT, Inventory, files_under
from lineagekit.project.settings import SETTINGS_FILE

_TOP = Path()


def followed(side: Side, other: Side) -> Side:
    """A revision that lacks the project at the other side's path may have it in another folder."""
    if not (side.checkout and side.is_revision and other.checkout and other.path.is_dir()):
        return side
    if not side.is_absent or projects_under(side.path):
        return side
    folder = other.path.relative_to(other.checkout.folder)
    home = _counterpart(folder, other.checkout.files, side.checkout.files)
    return side if home == folder else Side(side.text, side.checkout.folder / home, side.checkout)


def paired(old: Side, new: Side) -> list[tuple[Side, Side]]:
    """The sides themselves, less the projects in their subfolders, and then each of those."""
    olds, news = nested_projects(old), nested_projects(new)
    homes = {folder: folder for folder in olds & news}
    if olds != news:
        before, after = file_names(old), file_names(new)
        for folder in sorted(news - olds):
            home = _counterpart(folder, after, before)
            homes[folder] = home if _is_free(home, old, new, {*homes.values(), *news}) else folder
        for folder in sorted(olds - {*homes.values()}):
            home = _counterpart(folder, before, after)
            homes[home if _is_free(home, new, old, {*homes, *olds}) else folder] = folder
    befores = _parts(old, {*homes.values()})
    afters = _parts(new, {*homes})
    pairs = [(befores[home], afters[folder]) for folder, home in sorted(homes.items())]
    if _TOP in homes and _TOP in homes.values():
        return pairs
    if _TOP in homes:
        return [*pairs, (befores[_TOP], _nothing(new))]
    return [(_nothing(old) if _TOP in homes.values() else befores[_TOP], afters[_TOP]), *pairs]


def nested_projects(side: Side) -> set[Path]:
    """From the side's folder. Those that another project there reads or excludes are its affair."""
    if not side.path.is_dir():
        return set()
    folders = [folder for folder in projects_under(side.path) if not side.leaves_out(folder)]
    packages = {package for folder in (side.path, *folders) for package in local_packages(folder)}
    outer = [side.found] if side.found else []
    kept = set()
    for folder in folders:
        is_package = not packages.isdisjoint((folder, *folder.parents))
        if not is_package and not any(_settles(inventory, folder) for inventory in outer):
            kept.add(folder.relative_to(side.path))
            with suppress(LineageError):  # It is reported when that project is built.
                outer.append(project_inventory(folder))
    return kept


def _settles(outer: Inventory, folder: Path) -> bool:
    if not folder.is_relative_to(outer.root) or not (outer.root / SETTINGS_FILE).is_file():
        return False
    marks = [path for path in (folder / SETTINGS_FILE, folder / DBT_PROJECT) if path.is_file()]
    if not outer.included(marks or [folder]):
        return True
    read = (Path(os.path.normpath(path)) for path in outer.files["dbt" if marks else "sqlmesh"])
    return folder / SETTINGS_FILE not in marks and any(path.is_relative_to(folder) for path in read)


def file_names(side: Side) -> set[Path]:
    """From its folder, less those that git ignores."""
    if side.checkout is None:
        return {path.relative_to(side.path) for path in files_under(side.path)}
    return set(_under(side.path.relative_to(side.checkout.folder), side.checkout.files))


def _under(folder: Path, names: set[Path]) -> Iterator[Path]:
    depth = len(folder.parts)
    return (Path(*name.parts[depth:]) for name in names if name.parts[:depth] == folder.parts)


def _counterpart(folder: Path, own: set[Path], others: set[Path]) -> Path:
    """The folder among `others` that has lost most of the file names that `folder` has among `own`."""
    names = set(_under(folder, own))
    gone = sorted(others - own)
    votes = Counter(up for name in gone for up in name.parents if name.relative_to(up) in names)
    for home, count in votes.most_common(1):
        is_most = 2 * count >= min(len(names), len(list(_under(home, others))))
        if is_most and count > len(names.intersection(_under(folder, others))):
            return home
    return folder


def _is_free(home: Path, side: Side, other: Side, taken: set[Path]) -> bool:
    """The top has moved only if its settings have. Else some of its files have."""
    return home not in taken and (home != _TOP or (is_project(side.path) and not is_project(other.path)))


def _parts(side: Side, folders: set[Path]) -> dict[Path, Side]:
    parts = {}
    for folder in {_TOP, *folders}:
        part = parts[folder] = Side(side.text, side.path / folder, side.checkout, set(side.left_out))
        inner = {side.path / other for other in folders if folder in other.parents}
        part.left_out |= {path for path in inner if not _lists_files_in(part, path)}
        if folder != _TOP and not is_project(part.path):
            # The contracts of a project around it are compared with that project.
            part.left_out.update([path for path in part.files() if not path.is_relative_to(part.path)])
    return parts


def _lists_files_in(side: Side, folder: Path) -> bool:
    """Whether its settings ask for them, as against its reading all SQL that it finds."""
    if side.found is None or side.found.asked:
        return False
    unasked = ("sql", "sqlmesh") if side.found.settings.sql is None else ()
    asked = [path for name in side.found.files if name not in unasked for path in side.files(name)]
    return any(path.is_relative_to(folder) for path in asked)


def _nothing(side: Side) -> Side:
    return Side(side.text, side.path, side.checkout, {side.path})
