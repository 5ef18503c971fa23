"""The files that git cannot give for both sides. Each is lent or left out, and is named."""

import glob
import hashlib
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from lineagekit.project.git.checkouts import Checkout, moved
from lineagekit.project.git.reading import files_read, links_under, modules_read, patterns, would_read
from lineagekit.project.git.sides import Side
from lineagekit.project.inventory import sql_files_under

Pair = tuple[Side, Side]

_POINTER = re.compile(rb"version https://git-lfs\.github\.com/spec/v1\s.*?oid sha256:(\w{64})", re.DOTALL)
_LARGEST_POINTER = 1024
_EXCLUDE = "name it under `exclude` in lineagekit.toml"


class Gap(NamedTuple):
    path: Path
    """In the working tree."""
    code: str
    message: str
    has_changed: bool = False


def leave_out_absent_submodules(old: Side, new: Side) -> None:
    """From both sides, or else one would seem to have lost or gained their files."""
    checkouts = [side.checkout for side in (old, new) if side.checkout]
    for side in (old, new):
        if side.checkout:
            side.left_out.update(side.checkout.folder / path for other in checkouts for path in other.absent)


def submodule_gaps(pair: Pair) -> Iterator[Gap]:
    old, new = (side.checkout for side in pair)
    checkouts = [checkout for checkout in (new, old) if checkout]
    for path in sorted({path for checkout in checkouts for path in (*checkout.absent, *checkout.drifted)}):
        if not any(side.checkout and would_read(side, side.checkout.folder / path) for side in pair):
            continue
        has_changed = bool(old and new and (_is_new(path, old, new) or _is_new(path, new, old)))
        present = checkouts[0].repository.top / path
        if lacking := next((checkout for checkout in checkouts if path in checkout.absent), None):
            state = "has changed" if has_changed else "may hold readers of what changed"
            cure = _submodule_cure(path, lacking, checkouts)
            yield Gap(present, "absent-submodule", f"This submodule {state}, but {cure}", has_changed)
        elif has_changed or not all(c.drifted[path] for c in checkouts if path in c.drifted):
            message = (
                "This submodule is checked out at another commit than the recorded one, so the recorded one "
                "was not compared. Run `git submodule update --recursive`, or `git add` it."
            )
            yield Gap(present, "stale-submodule", message, has_changed)


def _is_new(path: Path, checkout: Checkout, other: Checkout) -> bool:
    """A submodule that only moved is not."""
    commit = checkout.submodules.get(path)
    gone = [held for place, held in other.submodules.items() if place not in checkout.submodules]
    return commit not in (None, other.submodules.get(path), *gone)


def _submodule_cure(path: Path, lacking: Checkout, checkouts: Sequence[Checkout]) -> str:
    folder, commit = lacking.repository.top / path, lacking.submodules[path]
    if (folder / ".git").exists():
        command = shlex.join(["git", "-C", os.path.relpath(folder), "fetch", "origin", commit])
        return f"it lacks the commit {commit[:12]}. Run `{command}`."
    update = "`git submodule update --init --recursive`"
    if path in checkouts[0].submodules:
        return f"it is not checked out. Run {update}, or {_EXCLUDE}."
    return f"this clone never had it. Check out the old side, run {update}, and come back; or {_EXCLUDE}."


def lend_ignored(pair: Pair) -> tuple[list[Gap], set[Path]]:
    """Give each copy the ignored files that the working tree reads, so that they do not seem to be new.

    Returns those files too, from the side's path.
    """
    gaps, lent = {}, set()
    for side, other in (pair, pair[::-1]):
        if not side.checkout or side.is_revision or not (other.is_revision or side.checkout.scratch):
            continue
        real = Side(side.text, side.present(side.path), None, set(map(side.present, side.left_out)))
        for path in _ignored(real, side.checkout):
            own, theirs = (moved(path, real.path, each.path) for each in (side, other))
            side.checkout.place(path, own)
            if not (other.checkout and other.is_revision) or other.is_document:
                continue
            if theirs.exists() and not theirs.is_symlink():
                side.left_out.add(own)
                message = f"{other.text} has it, but git now ignores it, so it counts as removed."
                gaps[path] = Gap(path, "ignored-file", f"{message} To keep it, run `git add --force` on it.")
                continue
            other.checkout.place(path, theirs)
            lent.add(Path(os.path.relpath(path, real.path)))
            place = _outermost_ignored(path, side.checkout)
            message = (
                f"Git ignores it, so {other.text} does not have it, and a change to it cannot be seen. "
                f"Commit it, or {_EXCLUDE}."
            )
            gaps[place] = Gap(place, "ignored-file", message)
        side.look_again()
        other.look_again()
    return list(gaps.values()), lent


def _ignored(real: Side, checkout: Checkout) -> list[Path]:
    top = checkout.repository.top

    def is_ignored(path: Path) -> bool:
        places = path.parent.resolve() / path.name, path.resolve()
        return any(p.is_relative_to(top) and p.relative_to(top) not in checkout.files for p in places)

    modules = modules_read(real)
    # A copy of a module, as under `build/`, is not what is imported.
    tracked = {path.name for path in modules if not is_ignored(path)}
    return sorted(filter(is_ignored, files_read(real) | {p for p in modules if p.name not in tracked}))


def _outermost_ignored(path: Path, checkout: Checkout) -> Path:
    top = checkout.repository.top
    ignored = (up for up in reversed(path.parents) if top in up.parents)
    return next((up for up in ignored if up.relative_to(top) not in checkout.folders), path)


def outside_gaps(pair: Pair) -> Iterator[Gap]:
    """What lies outside the repository has no history there, so a revision is read with it as it is now."""
    for side in pair:
        if not (checkout := side.checkout) or not checkout.scratch:
            continue
        top, places = checkout.repository.top, set()
        for pattern in patterns(side.found) if side.found else ():
            root = side.present(side.root)
            for name in glob.glob(pattern, root_dir=root, recursive=True):  # noqa: PTH207
                if not (path := Path(os.path.normpath(root / name))).is_relative_to(top):
                    for file in sql_files_under(path) if path.is_dir() else [path]:
                        checkout.place(file, moved(file, top, checkout.folder))
                        places.add(file)
        side.look_again()
        for path in files_read(side) | modules_read(side):
            if not path.resolve().is_relative_to(checkout.scratch):
                places.add(side.present(next((up for up in path.parents if up.is_symlink()), path)))
        message = (
            f"It is, or leads to, a place outside the repository, so {side.text} was read with what is there "
            f"now, and a change to it cannot be seen. Bring it into the repository, or {_EXCLUDE}."
        )
        yield from (Gap(place, "outside-repository", message) for place in places if side.is_revision)


def linked_folder_gaps(side: Side) -> Iterator[Gap]:
    """The search for SQL files does not enter a link."""
    if side.is_document or (side.found and not side.found.asked and side.found.settings.sql is not None):
        return
    read = {path.resolve() for path in side.files()}
    for link in links_under(side.path) if not side.files("dbt") else ():
        if side.leaves_out(link) or link.resolve().is_relative_to(side.path):
            continue
        files = side.found.included(sql_files_under(link)) if side.found else sql_files_under(link)
        if any(path.resolve() not in read for path in files):
            message = (
                "This link leads to a folder of SQL files, which is not read. "
                "List it under `sql` in lineagekit.toml, or under `exclude`."
            )
            yield Gap(side.present(link), "linked-folder", message)


def lfs_gaps(pair: Pair) -> Iterator[Gap]:
    """A file in Git LFS is a pointer, until its content has been fetched."""
    for side, other in (pair, pair[::-1]):
        for path in sorted(files_read(side)) if side.checkout else ():
            if (digest := _pointer(path)) is None or restore_from_lfs(side, path):
                continue
            theirs = moved(path, side.path, other.path)
            has_changed = not theirs.is_file() or digest != (_pointer(theirs) or _digest(theirs))
            side.left_out.add(path)
            other.left_out.add(theirs)
            command = "git lfs fetch --all" if side.is_revision else "git lfs pull"
            message = f"It is in Git LFS, and {side.text} has only its pointer. Run `{command}`."
            yield Gap(side.present(path), "lfs-pointer", message, has_changed and not other.is_document)


def restore_from_lfs(side: Side, path: Path) -> bool:
    """Whether `path` now holds its content."""
    if (digest := _pointer(path)) is None or side.checkout is None:
        return digest is None
    stored = (home / "lfs/objects" / digest[:2] / digest[2:4] / digest for home in side.checkout.git_dirs)
    for source in (*stored, side.present(path)):
        if source.is_file() and _digest(source) == digest:
            side.checkout.place(source, path)
            break
    return _pointer(path) is None


def _pointer(path: Path) -> str | None:
    if not path.is_file() or path.stat().st_size > _LARGEST_POINTER or not os.access(path, os.R_OK):
        return None
    found = _POINTER.match(path.read_bytes())
    return found[1].decode() if found else None


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
