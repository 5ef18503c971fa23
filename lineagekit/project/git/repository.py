"""Copying a git revision's files out of a repository, which is left exactly as it was."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from lineagekit.model.errors import LineageError

# A hook runs with these set, and they would point every command at the commit being made.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")
_PLAIN_INDEX = ("core.sparseCheckout", "core.splitIndex", "core.fsmonitor", "submodule.recurse")
_SUBMODULE_MODE = "160000"


@dataclass(frozen=True)
class Repository:
    top: Path

    @classmethod
    def around(cls, folder: Path) -> "Repository":
        """Raises `LineageError`, in git's words, where there is none."""
        return cls(Path(_git(folder, "rev-parse", "--show-toplevel").removesuffix("\n")).resolve())

    def tree(self, revision: str) -> str | None:
        try:
            arguments = "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{tree}}"
            return _git(self.top, *arguments).strip()
        except LineageError:
            return None

    def is_shallow(self) -> bool:
        return _git(self.top, "rev-parse", "--is-shallow-repository").strip() == "true"

    def copy_out(self, tree: str, folder: Path, index: Path) -> None:
        """Write the files of a tree or commit into `folder`, using `index` as a scratch file.

        `git archive` would drop files marked `export-ignore`, and `git worktree` writes to the repository.
        """
        folder.mkdir(parents=True, exist_ok=True)
        options = [word for name in _PLAIN_INDEX for word in ("-c", f"{name}=false")]
        options += ["-c", f"core.hooksPath={os.devnull}", f"--work-tree={folder}"]
        _git(self.top, *options, "read-tree", tree, index=index)
        _git(self.top, *options, "checkout-index", "--all", "--force", index=index)
        entries = _git(self.top, *options, "ls-files", "--stage", "-z", index=index).split("\0")
        index.unlink(missing_ok=True)
        for entry in entries:
            if entry.startswith(_SUBMODULE_MODE):
                facts, _, path = entry.partition("\t")
                self._copy_out_submodule(path, facts.split()[1], folder, index)

    def _copy_out_submodule(self, path: str, commit: str, folder: Path, index: Path) -> None:
        submodule = Repository(self.top / path)
        if not (submodule.top / ".git").exists():
            return
        if not submodule.tree(commit):
            raise LineageError(f"The submodule {path} lacks the commit {commit}. Run `git fetch` in it.")
        submodule.copy_out(commit, folder / path, index)


def _git(folder: Path, *arguments: str, index: Path | None = None) -> str:
    environment = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
    environment["GIT_LFS_SKIP_SMUDGE"] = "1"
    if index:
        environment["GIT_INDEX_FILE"] = str(index)
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=folder, env=environment, capture_output=True, stdin=subprocess.DEVNULL
        )
    except FileNotFoundError as error:
        raise LineageError("git is not installed") from error
    if done.returncode:
        raise LineageError(f"git says: {os.fsdecode(done.stderr).strip().removeprefix('fatal: ')}")
    return os.fsdecode(done.stdout)
