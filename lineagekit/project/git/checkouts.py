"""The files of a revision or of the working tree, on disk, and as whole as this clone can make them."""

import os
import shutil
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from lineagekit.model.errors import LineageError
from lineagekit.project.git.repository import Entry, Repository


@dataclass
class Checkout:
    """Its paths start at the top of the repository."""

    repository: Repository
    folder: Path
    """The top of the working tree, or of a copy."""
    scratch: Path | None = None
    """All that may be written to, where it is a copy."""
    is_revision: bool = False
    files: set[Path] = field(default_factory=set)
    """All that git does not ignore."""
    untracked: set[Path] = field(default_factory=set)
    submodules: dict[Path, str] = field(default_factory=dict)
    """With the commit that is recorded for each."""
    absent: set[Path] = field(default_factory=set)
    """The submodules whose commit is nowhere in this clone."""
    drifted: dict[Path, bool] = field(default_factory=dict)
    """Those that are checked out at another commit, with whether that is ahead of the recorded one."""
    git_dirs: list[Path] = field(default_factory=list)

    @cached_property
    def folders(self) -> set[Path]:
        """Those that hold a file which git does not ignore."""
        return {folder for file in self.files for folder in file.parents}

    def present(self, path: Path) -> Path:
        """Where `path` would be in the working tree."""
        return moved(path, self.folder, self.repository.top)

    def place(self, source: Path, path: Path) -> None:
        """Copy `source` to `path`, unless a link leads that out of the scratch folder."""
        target = Path(os.path.realpath(path))
        if self.scratch and target.is_relative_to(self.scratch):
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)


class _Lack(NamedTuple):
    """Entries of `repository`, which is at `place`, that are not on disk."""

    repository: Repository
    place: Path
    entries: list[Entry]


def moved(path: Path, start: Path, other: Path) -> Path:
    """What is to `other` as `path` is to `start`."""
    return Path(os.path.normpath(other / os.path.relpath(path, start)))


def overlap(one: Path, other: Path) -> bool:
    return one.is_relative_to(other) or other.is_relative_to(one)


def of_revision(repository: Repository, tree: str, scratch: Path) -> Checkout:
    checkout = Checkout(repository, _mirrored(repository.top, scratch), scratch, is_revision=True)
    _copy_tree(checkout, repository, tree, Path())
    _finish_copy(checkout)
    return checkout


def of_working_tree(repository: Repository, scratch: Path, needed: Path) -> Checkout:
    """The working tree itself, or a copy with what a sparse checkout or a submodule lacks in `needed`."""
    checkout = Checkout(repository, repository.top)
    lacks = _survey(checkout, repository, Path())
    lacking = (repository.top / lack.place / entry.path for lack in lacks for entry in lack.entries)
    if not any(overlap(path, needed) for path in lacking):
        return checkout
    checkout.folder, checkout.scratch = _mirrored(repository.top, scratch), scratch
    for file in checkout.files:
        if (source := repository.top / file).is_file() or source.is_symlink():
            (checkout.folder / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, checkout.folder / file, follow_symlinks=False)
    for lack in lacks:
        _copy_entries(checkout, *lack)
    _finish_copy(checkout)
    return checkout


def _mirrored(top: Path, scratch: Path) -> Path:
    """As deep as `top`, so that `..` in a pattern stays inside the scratch folder."""
    return scratch / top.relative_to(top.anchor)


def _survey(checkout: Checkout, repository: Repository, place: Path) -> list[_Lack]:
    """Fill in what the working tree has. Returns what it lacks and git can supply."""
    checkout.git_dirs.append(repository.common_dir)
    checkout.untracked.update(place / name for name in repository.untracked() if not name.endswith("/"))
    checkout.files |= checkout.untracked
    own, deeper = [], []
    for entry in repository.staged():
        path, on_disk = place / entry.path, repository.top / entry.path
        if not entry.is_submodule:
            if os.path.lexists(on_disk):
                checkout.files.add(path)
            elif entry.is_sparse:
                own.append(entry)
            continue
        checkout.submodules[path] = entry.object
        if submodule := Repository.at(on_disk):
            if (head := submodule.find("HEAD", "commit")) and head != entry.object:
                checkout.drifted[path] = submodule.merge_base(entry.object, head) == entry.object
            deeper += _survey(checkout, submodule, path)
        else:
            checkout.absent.add(path)
            if repository.submodule_with(entry.object, entry.path, repository.top / ".gitmodules"):
                own.append(entry)
    return [_Lack(repository, place, own), *deeper]


def _copy_tree(checkout: Checkout, repository: Repository, tree: str, place: Path) -> None:
    checkout.git_dirs.append(repository.common_dir)
    _copy_entries(checkout, repository, place, list(repository.entries(tree)))


def _copy_entries(checkout: Checkout, repository: Repository, place: Path, entries: list[Entry]) -> None:
    folder = checkout.folder / place
    try:
        repository.copy_out(entries, folder)
    except LineageError as error:
        if not repository.is_partial():
            raise
        raise LineageError(
            f"The clone at {repository.top} is partial, and its remote did not give the files that it lacks. "
            "Run `git fetch --refetch --no-filter` where the remote can be reached, or clone it whole."
        ) from error
    for entry in entries:
        path = place / entry.path
        if not entry.is_submodule:
            checkout.files.add(path)
            continue
        checkout.submodules[path] = entry.object
        if submodule := repository.submodule_with(entry.object, entry.path, folder / ".gitmodules"):
            checkout.absent.discard(path)
            _copy_tree(checkout, submodule, entry.object, path)
        else:
            checkout.absent.add(path)


def _finish_copy(checkout: Checkout) -> None:
    """Make it behave as the working tree does."""
    # The search for a project's settings stops at these.
    for place in {Path(), *checkout.submodules} - checkout.absent:
        (checkout.folder / place / ".git").mkdir(parents=True, exist_ok=True)
    top = checkout.repository.top
    for link in (checkout.folder / file for file in checkout.files):
        if link.is_symlink():
            # A link into the repository must lead to this side's file, and one out of it to the only one.
            target = Path(os.path.normpath(checkout.present(link).parent / link.readlink()))
            target = moved(target, top, checkout.folder) if target.is_relative_to(top) else target
            link.unlink()
            link.symlink_to(target, target.is_dir())
