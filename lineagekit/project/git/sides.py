"""One side of a diff: a saved document, or a project in the working tree or at a revision."""

import os
from collections.abc import Iterable
from contextlib import chdir, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from lineagekit.model.errors import LineageError
from lineagekit.project.discovery import (
    is_empty,
    is_project,
    loose_inventory,
    project_around,
    project_inventory,
)
from lineagekit.project.git.arguments import PIPE, Argument, inside, repository_of, tree_of
from lineagekit.project.git.checkouts import Checkout, of_revision, of_working_tree
from lineagekit.project.inventory import Inventory, sql_files_under
from lineagekit.project.settings import SETTINGS_FILE


@dataclass
class Side:
    text: str
    """As the user gave it."""
    path: Path
    checkout: Checkout | None = None
    """None outside any repository."""
    left_out: set[Path] = field(default_factory=set)
    """Files and folders that its build does not read."""

    @property
    def folder(self) -> Path:
        return self.path if self.path.is_dir() or not self.path.exists() else self.path.parent

    @property
    def is_revision(self) -> bool:
        return self.checkout is not None and self.checkout.is_revision

    @property
    def is_document(self) -> bool:
        """Whether it is given whole, with no files to look at."""
        return self.text == PIPE or is_saved(self.path)

    @cached_property
    def found(self) -> Inventory | None:
        """What a build of its path would find. Finding that out runs none of the project's code."""
        if self.is_document or not self.path.exists():
            return None
        if is_project(self.path):
            return project_inventory(self.path)
        if self.path.is_dir() and not any(sql_files_under(self.path)):
            return None
        with chdir(self.folder):
            return loose_inventory([self.path], None)

    def look_again(self) -> None:
        vars(self).pop("found", None)

    def leaves_out(self, path: Path) -> bool:
        return bool(self.left_out) and not self.left_out.isdisjoint((path, *path.parents))

    def files(self, *formats: str) -> list[Path]:
        """Those of `formats`, or of all, that its build reads."""
        listed = self.found.files if self.found else {}
        paths: Iterable[Path] = (path for name in formats or listed for path in listed.get(name, ()))
        return [path for path in paths if not self.leaves_out(path)]

    @property
    def is_absent(self) -> bool:
        if self.found is None or self.path in self.left_out:
            return not self.is_document
        if self.found.asked and self.left_out:
            return not any(path.is_relative_to(self.path) for path in self.files())
        rest = Inventory(self.found.root, self.found.config, diagnostics=self.found.diagnostics)
        rest.asked = self.found.asked
        rest.files.update({name: self.files(name) for name in self.found.files})
        return is_empty(rest)

    @property
    def root(self) -> Path:
        """Where its file names start."""
        if self.is_document:
            return Path.cwd()
        return self.found.root if self.found else project_around(self.folder) or self.folder

    def present(self, path: Path) -> Path:
        """Where `path` would be in the working tree."""
        is_copied = self.checkout and self.checkout.scratch and path.is_relative_to(self.checkout.scratch)
        return self.checkout.present(path) if self.checkout and is_copied else path


def locate(argument: Argument, other: Argument, subject: Argument, scratch: Path) -> Side:
    """`subject` says which folder a bare revision means, if `other` does not."""
    if argument.revision is not None:
        return _at_revision(argument, other, _subject(other, subject), scratch)
    if argument.text == PIPE:
        return Side(PIPE, Path(PIPE))
    path = _absolute(argument.text)
    repository = None
    with suppress(LineageError):
        repository = None if is_saved(path) else repository_of(argument, path)
    if repository is None:
        return Side(argument.text, path)
    checkout = of_working_tree(repository, scratch, path if other.revision is None else repository.top)
    return Side(argument.text, checkout.folder / path.relative_to(repository.top), checkout)


def _at_revision(argument: Argument, other: Argument, subject: Path, scratch: Path) -> Side:
    repository = repository_of(argument, subject)
    tree = tree_of(argument, repository)
    if argument.inner is not None:
        subject = inside(repository, argument.inner)
    elif other.inner is not None and not other.inner.endswith(".json"):
        subject = inside(repository, other.inner)
    if not subject.is_relative_to(repository.top):
        raise LineageError(
            f"`{argument.text}` lies outside the repository at {repository.top}. Give a path inside it."
        )
    checkout = of_revision(repository, tree, scratch)
    inner = subject.relative_to(repository.top)
    path = checkout.folder / inner
    if not path.exists() and checkout.absent.isdisjoint(inner.parents):
        if path.suffix == ".json":
            raise not_committed(str(argument.revision), inner)
        if argument.inner is not None and not subject.exists() and other.revision is None:
            raise LineageError(
                f"`{argument.inner}` is neither in {argument.revision} nor in the working tree. "
                "Check its spelling."
            )
    return Side(argument.text, path.parent if path.name == SETTINGS_FILE else path, checkout)


def not_committed(revision: str, file: Path) -> LineageError:
    return LineageError(
        f"{revision} has no {file.as_posix()}: a file that git ignores is in no "
        "revision. Pass a saved lineage.json for that side. `lineagekit build` writes one, and "
        f"`{revision}:docs/lineage/lineage.json` names one that is committed."
    )


def _subject(*arguments: Argument) -> Path:
    """A bare revision means the other side's project as it was then, or else the current folder's."""
    paths = (_absolute(given.text) for given in arguments if given.revision is None and given.text != PIPE)
    return next((path for path in paths if not is_saved(path)), Path.cwd())


def _absolute(text: str) -> Path:
    """A linked file keeps its own name, after which a bare `SELECT` in it is named."""
    path = Path(text)
    if path.is_dir():
        return path.resolve()
    return path.parent.resolve() if path.name == SETTINGS_FILE else path.parent.resolve() / path.name


def is_saved(path: Path) -> bool:
    """Whether it is a lineage.json, as against a dbt manifest."""
    if path.suffix.lower() != ".json" or not path.is_file() or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return b'"format_version"' in file.read(2048)
