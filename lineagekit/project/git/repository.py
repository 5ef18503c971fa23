"""Asking a git repository, which is left as it was, and copying files out of it."""

import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from lineagekit.model.errors import LineageError

# A hook runs with these set, and they would point every command at the commit being made.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")
_PLAIN_COPY = (
    *(f"{name}=false" for name in ("core.sparseCheckout", "core.splitIndex", "index.sparse")),
    *("submodule.recurse=false", f"core.hooksPath={os.devnull}"),
    *("filter.lfs.required=false", "filter.lfs.smudge=", "filter.lfs.process="),
)


class Entry(NamedTuple):
    """A file, link or submodule that git tracks."""

    mode: str
    object: str
    path: str
    is_sparse: bool = False
    """A sparse checkout need not have it on disk."""

    @property
    def is_submodule(self) -> bool:
        return self.mode == "160000"


@dataclass(frozen=True)
class Repository:
    top: Path
    git_dir: Path

    @classmethod
    def around(cls, folder: Path) -> "Repository":
        """Raises `LineageError`, in git's words, where there is none."""
        top, git_dir = _git(folder, "rev-parse", "--show-toplevel", "--absolute-git-dir").splitlines()
        return cls(Path(top).resolve(), Path(git_dir))

    @classmethod
    def at(cls, folder: Path) -> "Repository | None":
        """The one whose top is `folder`."""
        with suppress(LineageError):
            if (folder / ".git").exists() and (found := cls.around(folder)).top == folder.resolve():
                return found
        return None

    @property
    def common_dir(self) -> Path:
        """What all of its worktrees share."""
        return (self.top / self._ask("rev-parse", "--git-common-dir")).resolve()

    def superproject(self) -> "Repository | None":
        above = self._ask("rev-parse", "--show-superproject-working-tree")
        return Repository.at(Path(above)) if above else None

    def find(self, revision: str, kind: str) -> str | None:
        """The id of the `tree` or the `commit` that `revision` names."""
        return (
            self._ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{{kind}}}")
            or None
        )

    def merge_base(self, commit: str, other: str) -> str | None:
        return self._ask("merge-base", commit, other) or None

    def is_shallow(self) -> bool:
        return self._ask("rev-parse", "--is-shallow-repository") == "true"

    def is_partial(self) -> bool:
        return bool(self._promisors())

    def remotes(self) -> list[str]:
        return self._ask("remote").splitlines()

    def entries(self, tree: str) -> Iterator[Entry]:
        for (mode, _, name), path in self._listed("ls-tree", "-r", "--full-tree", "-z", tree):
            yield Entry(mode, name, path)

    def staged(self) -> Iterator[Entry]:
        for (tag, mode, name, _), path in self._listed("ls-files", "--stage", "-t", "-z"):
            yield Entry(mode, name, path, tag == "S")

    def untracked(self) -> list[str]:
        """Less those that git ignores."""
        return self._run("ls-files", "--others", "--exclude-standard", "-z").split("\0")[:-1]

    def submodule_with(self, commit: str, path: str, listing: Path) -> "Repository | None":
        """Git keeps a submodule's history after it is removed, and for each worktree that checked it out.

        `listing` is the `.gitmodules` that has its name.
        """
        if (present := Repository.at(self.top / path)) and present.find(commit, "tree"):
            return present
        paths = self._ask("config", "--file", str(listing), "-z", "--get-regexp", r"^submodule\..*\.path$")
        keys = [line.partition("\n")[0] for line in paths.split("\0") if line.partition("\n")[2] == path]
        names = [key.removeprefix("submodule.").removesuffix(".path") for key in keys] or [path]
        homes = [self.common_dir, *sorted(self.common_dir.glob("worktrees/*"))]
        stores = [home / "modules" / name for home in homes for name in names]
        stores.append(self.common_dir.parent / path / ".git")
        kept = (Repository(store, store) for store in stores if (store / "HEAD").is_file())
        return next((store for store in kept if store.find(commit, "tree")), None)

    def copy_out(self, entries: Sequence[Entry], folder: Path) -> None:
        """Write the files into `folder`.

        `git archive` would drop files marked `export-ignore`, and `git worktree` writes to the repository.
        """
        folder.mkdir(parents=True, exist_ok=True)
        if self.is_partial():
            self._fetch_lacking(entries)
        listed = "".join(f"{entry.mode} {entry.object}\t{entry.path}\0" for entry in entries)
        options = [word for setting in _PLAIN_COPY for word in ("-c", setting)]
        options += [f"--git-dir={self.git_dir}", f"--work-tree={folder}"]
        with TemporaryDirectory(prefix="lineagekit-") as scratch:
            index = Path(scratch, "index")
            _git(folder, *options, "update-index", "-z", "--index-info", index=index, given=listed)
            _git(folder, *options, "checkout-index", "--all", "--force", index=index)

    def _fetch_lacking(self, entries: Sequence[Entry]) -> None:
        """A partial clone would else ask its remote for each file on its own, as it is copied."""
        held = set(self._run("cat-file", "--batch-all-objects", "--batch-check=%(objectname)").split())
        if lacking := {entry.object for entry in entries if not entry.is_submodule} - held:
            quietly = "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--filter=blob:none"
            fetch = "-c", "fetch.negotiationAlgorithm=noop", "fetch", *quietly, "--stdin"
            self._run(*fetch, "--", self._promisors()[0], given="\n".join(lacking) + "\n")

    def _promisors(self) -> list[str]:
        keys = self._ask("config", "--name-only", "--get-regexp", r"^remote\..*\.promisor$", "true")
        return [key.removeprefix("remote.").removesuffix(".promisor") for key in keys.splitlines()]

    def _listed(self, *arguments: str) -> Iterator[tuple[list[str], str]]:
        for line in self._run(*arguments).split("\0")[:-1]:
            facts, _, path = line.partition("\t")
            yield facts.split(), path

    def _ask(self, *arguments: str) -> str:
        """Empty where git's answer is no."""
        try:
            return self._run(*arguments).removesuffix("\n")
        except LineageError:
            return ""

    def _run(self, *arguments: str, given: str = "") -> str:
        places = f"--git-dir={self.git_dir}", f"--work-tree={self.top}"
        return _git(self.top, *places, *arguments, given=given)


def _git(folder: Path, *arguments: str, index: Path | None = None, given: str = "") -> str:
    environment = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
    environment["GIT_TERMINAL_PROMPT"] = "0"
    if index:
        environment["GIT_INDEX_FILE"] = str(index)
    command = ["git", "-c", "core.fsmonitor=false", *arguments]
    try:
        done = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, input=os.fsencode(given)
        )
    except FileNotFoundError as error:
        raise LineageError("git is not installed") from error
    if done.returncode:
        raise LineageError(f"git says: {os.fsdecode(done.stderr).strip().removeprefix('fatal: ')}")
    return os.fsdecode(done.stdout)
