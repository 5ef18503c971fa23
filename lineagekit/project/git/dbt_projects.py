"""Making a revision's dbt project whole, with what git ignores and the working tree has."""

import os
from pathlib import Path

from lineagekit.project.formats.dbt.parse.folder import PACKAGE_LISTS, DbtFolder, folder_around
from lineagekit.project.formats.dbt.parse.freshness import code_in
from lineagekit.project.formats.dbt.parse.profile import PROFILES


def to_be_parsed(path: Path, copy: Path) -> DbtFolder | None:
    """The project of a revision's `copy` that `path` names, if its manifest is not committed."""
    folder = folder_around(path, {})
    if folder and folder.path.is_relative_to(copy) and folder.is_named_by(path):
        return None if folder.manifest_path.exists() else folder
    return None


def lend_ignored_files(then: DbtFolder, copy: Path, top: Path) -> bool:
    """Link the packages, the profile and the catalog. Returns whether `then` lists other packages."""

    def present(path: Path) -> Path:
        return top / path.relative_to(copy) if path.is_relative_to(copy) else path

    profiles = then.path / os.environ.get("DBT_PROFILES_DIR", "") / PROFILES
    wanted = [profiles, then.manifest_path.with_name("catalog.json")]
    wanted += (then.packages_path / package.name for package in present(then.packages_path).glob("*"))
    for path in (Path(os.path.normpath(path)) for path in wanted):
        if path.is_relative_to(copy) and not os.path.lexists(path) and (lent := present(path)).exists():
            # A local package is installed as a link to its folder, which has a history of its own.
            is_local = lent.is_symlink() and lent.resolve().is_relative_to(top)
            own = copy / lent.resolve().relative_to(top) if is_local else lent
            path.parent.mkdir(parents=True, exist_ok=True)
            path.symlink_to(own if own.exists() else lent, lent.is_dir())
    lists = [then.path / name for name in PACKAGE_LISTS]
    if all(code_in(path) == code_in(present(path)) for path in lists):
        return False
    # Else dbt would refuse to parse for the lack of a package that has been dropped since.
    for path in lists:
        path.unlink(missing_ok=True)
    return True
