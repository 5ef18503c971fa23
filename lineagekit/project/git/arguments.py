"""What OLD and NEW say: paths, revisions, and git's `A..B` and `A...B`."""

import os
import re
import shlex
from pathlib import Path
from typing import NamedTuple

from lineagekit.model.errors import LineageError
from lineagekit.project.git.checkouts import overlap
from lineagekit.project.git.repository import Repository

PIPE = "-"
# No revision starts or ends with a slash, so `../typo` is not a range.
_RANGE = re.compile(r"(?P<first>(?:[^:]*?[^:/.])?)(?P<dots>\.{2,3})(?P<last>(?:[^:/.][^:]*)?)(?P<path>:.*)?")


class Argument(NamedTuple):
    text: str
    """As the user would write it alone."""
    revision: str | None = None
    inner: str | None = None
    """The path of `REVISION:PATH`."""
    parted_from: str | None = None
    """The side is the merge base of `revision` and this one."""

    @property
    def is_folder(self) -> bool:
        return self.revision is None and Path(self.text).is_dir()


def read_arguments(old: str, new: str | None) -> tuple[Argument, Argument, Argument]:
    """The two sides, and the one of them, or else the path after a range, that says which folder is meant."""
    before, after = _single(old), _single(new or ".")
    found = _RANGE.fullmatch(old) if before.revision is not None else None
    if found is None:
        if new is None and before.is_folder:
            raise LineageError(f"{old} is a folder, so give NEW too. For a revision, write `{old}...`.")
        after = after if new else _working_tree(before)
        return before, after, after
    first, last, path = found["first"] or "HEAD", found["last"], found["path"] or ""
    before = Argument(old, first, path[1:] if path else None)
    subject = after
    if last and after.revision is not None:
        raise LineageError(f"`{old}` names both sides already. Leave out `{new}`, or give a folder there.")
    if last:
        after = Argument(last + path, last, before.inner)
    elif new is None:
        subject = after = _working_tree(before)
    if found["dots"] == "...":
        before = before._replace(parted_from=after.revision or "HEAD")
    return before, after, subject


def _single(text: str) -> Argument:
    if text == PIPE or os.path.exists(text):  # noqa: PTH110 - Path.exists raises for an overlong name
        return Argument(text)
    revision, colon, inner = text.partition(":")
    return Argument(text, revision, inner if colon else None)


def _working_tree(old: Argument) -> Argument:
    """With NEW left out, the folder that OLD names, as it is now."""
    if old.inner is None or old.inner.endswith(".json"):
        return Argument(".")
    return Argument(os.path.relpath(inside(repository_of(old, Path.cwd()), old.inner)))


def inside(repository: Repository, inner: str) -> Path:
    """As in git, the path in `REVISION:PATH` starts at the top, unless it starts with `./` or `../`."""
    start = Path.cwd() if inner.partition("/")[0] in (".", "..") else repository.top
    return Path(os.path.normpath(start / inner))


def repository_of(argument: Argument, subject: Path) -> Repository:
    """For a project in a submodule, that is the one in which the command is run."""
    try:
        nearest = Repository.around(next(up for up in (subject, *subject.parents) if up.is_dir()))
    except LineageError as error:
        raise LineageError(
            f"`{argument.text}` is not a path, and cannot be a git revision ({error}). Check its spelling."
        ) from error
    repository: Repository | None = nearest
    while repository and not Path.cwd().is_relative_to(repository.top):
        repository = repository.superproject()
    return repository or nearest


def tree_of(argument: Argument, repository: Repository) -> str:
    """Raises `LineageError`, with the command that fetches what the clone lacks."""
    revision = argument.revision or ""
    if (tree := repository.find(revision, "tree")) is None:
        raise _unknown(revision if argument.parted_from else argument.text, revision, repository)
    if argument.parted_from is None:
        return tree
    if repository.find(argument.parted_from, "tree") is None:
        raise _unknown(argument.parted_from, argument.parted_from, repository)
    # What is staged is a tree with no history, and will be committed on top of HEAD.
    other = repository.find(argument.parted_from, "commit") or "HEAD"
    if base := repository.merge_base(repository.find(revision, "commit") or tree, other):
        return base
    cure = (
        "This clone is shallow: run `git fetch --unshallow`, or check out with `fetch-depth: 0`."
        if repository.is_shallow()
        else f"To compare them as they are, write `{revision}` without the dots."
    )
    raise LineageError(f"{revision} and {argument.parted_from} have no merge base. {cure}")


def _unknown(text: str, revision: str, repository: Repository) -> LineageError:
    name = re.split(r"[~^@]", revision)[0]
    remotes, is_shallow = repository.remotes(), repository.is_shallow()
    remote, _, branch = name.partition("/")
    fetch = ["git", "fetch", *["--unshallow"] * is_shallow]
    skipped = (e.path for e in repository.staged() if e.is_submodule or e.is_sparse)
    wanted = Path(os.path.normpath(Path.cwd() / text))
    if any(overlap(wanted, repository.top / path) for path in skipped):
        cure = "If it is not checked out, run `git submodule update --init` or `git sparse-checkout add`."
    elif remote in remotes and branch:
        command = shlex.join([*fetch, remote, f"+refs/heads/{branch}:refs/remotes/{name}"])
        cure = f"Check its spelling, or run `{command}`."
    elif held := [other for other in remotes if repository.find(f"{other}/{revision}", "tree")]:
        cure = f"Did you mean `{held[0]}/{revision}`?"
    elif is_shallow and remotes:
        branches = [] if name == "HEAD" else [remotes[0], f"+refs/heads/*:refs/remotes/{remotes[0]}/*"]
        cure = f"This clone is shallow: run `{shlex.join([*fetch, *branches])}`."
    else:
        cure = "Check its spelling, or fetch it."
    return LineageError(f"`{text}` is neither a path nor a git revision. {cure}")
