"""The two sides of a diff: a saved document, a project, or a project as it was at a git revision."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from lineagekit.model.document import DOCUMENT_LIMIT_MB, LineageDocument, parse_document
from lineagekit.model.errors import LineageError
from lineagekit.model.io.files import read_text
from lineagekit.project.discovery import (
    is_empty,
    is_project,
    loose_inventory,
    project_inventory,
)
from lineagekit.project.git.repository import Repository
from lineagekit.project.inventory import ALWAYS_PARSE, Inventory, sql_files_under
from lineagekit.project.settings import SETTINGS_FILE

_PIPE = "-"


class Comparison(NamedTuple):
    old: LineageDocument
    new: LineageDocument
    root: Path
    """The folder in the working tree that the new side's file names are relative to."""
    notes: list[str]


@dataclass
class _Side:
    text: str
    """As the user gave it."""
    path: Path
    root: Path
    """Where its file names start, in the working tree."""
    is_absent: bool = False
    import_path: list[str] = field(default_factory=list)
    unparsed: list[str] = field(default_factory=list)
    """The dbt projects that it has only the code of, as its diagnostics would name them."""
    has_other_packages: bool = False


def load_sides(old: str, new: str, dialect: str | None = None) -> Comparison:
    """Build both sides at once, each in a process of its own, so that no module of one serves the other."""
    with TemporaryDirectory(prefix="lineagekit-") as scratch:
        sides = _located(old, new, Path(scratch, "old")), _located(new, old, Path(scratch, "new"))
        absent = [side for side in sides if side.is_absent]
        if len(absent) == len(sides):
            raise LineageError(
                f"Neither {old} nor {new} holds SQL files or a lineagekit.toml. Run this in the project's "
                "folder, or name the folder, as in `origin/main:analytics`."
            )
        # Were one side read from what dbt compiled, the two would differ in what a warehouse told dbt.
        variables = {ALWAYS_PARSE: "1"} if any(side.unparsed for side in sides) else {}
        with ThreadPoolExecutor(len(sides)) as pool:
            before, after = pool.map(lambda side: _document(side, dialect, variables), sides)
    notes = [f"{side.text} has no project there, so it counts as empty." for side in absent]
    notes += [
        f"{side.text} lists other dbt packages, but was read with those that are installed."
        for side in sides
        if side.has_other_packages
    ]
    return Comparison(before, after, sides[1].root, notes)


def _is_path(text: str) -> bool:
    return text == _PIPE or os.path.exists(text)  # noqa: PTH110 - Path.exists raises for an overlong name


def _absolute(text: str) -> Path:
    """A linked file keeps its own name, after which a bare `SELECT` in it is named."""
    path = Path(text)
    if path.is_dir() or path.name == SETTINGS_FILE:
        return _folder(path).resolve()
    return path.parent.resolve() / path.name


def _located(text: str, other: str, scratch: Path) -> _Side:
    if text == _PIPE:
        return _Side(text, Path(_PIPE), Path.cwd())
    if not _is_path(text):
        return _at_revision(text, other, scratch)
    path = _absolute(text)
    inventory = _inventory(path)
    return _Side(text, path, inventory.root if inventory else Path.cwd(), _holds_nothing(path, inventory))


def _at_revision(text: str, other: str, scratch: Path) -> _Side:
    revision, colon, inner = text.partition(":")
    subject = _subject(other)
    repository = _repository(text, subject)
    tree = repository.tree(revision)
    if tree is None:
        cure = (
            "Fetch it: this clone is shallow."
            if repository.is_shallow()
            else "Check its spelling, or fetch it."
        )
        raise LineageError(f"`{text}` is neither a path nor a git revision. {cure}")
    if colon:
        subject = _inside(repository, inner)
    elif not _is_path(other) and ":" in other:
        subject = _inside(repository, other.partition(":")[2])
        subject = Path.cwd() if subject.suffix == ".json" else subject
    if not subject.is_relative_to(repository.top):
        raise LineageError(
            f"`{text}` lies outside the repository at {repository.top}. Give a path inside it."
        )
    copy = scratch.resolve() / repository.top.name
    repository.copy_out(tree, copy, scratch.with_suffix(".index"))
    path = copy / subject.relative_to(repository.top)
    inventory = _inventory(path) if path.exists() else None
    if path.suffix == ".json" and not path.exists():
        raise _not_committed(revision, path.relative_to(copy))
    if colon and not path.exists() and not subject.exists() and _is_path(other):
        raise LineageError(f"`{inner}` is neither in {revision} nor in the working tree. Check its spelling.")
    root = repository.top / inventory.root.relative_to(copy) if inventory else Path.cwd()
    side = _Side(text, path, root, _holds_nothing(path, inventory), _import_path(repository, copy))
    if inventory and inventory.files["dbt"]:
        _complete_dbt_projects(side, inventory, revision, copy, repository)
    return side


def _complete_dbt_projects(
    side: _Side, inventory: Inventory, revision: str, copy: Path, repository: Repository
) -> None:
    # Slow to import, and most projects have no use for it.
    from lineagekit.project.git.dbt_projects import lend_ignored_files, to_be_parsed

    for path in inventory.files["dbt"]:
        if folder := to_be_parsed(path, copy):
            side.unparsed.append(inventory.shown(path))
            side.has_other_packages |= lend_ignored_files(folder, copy, repository.top)
        elif not path.exists():
            raise _not_committed(revision, Path(os.path.relpath(path, copy)))


def _not_committed(revision: str, file: Path) -> LineageError:
    return LineageError(
        f"{revision} has no {file.as_posix()}: a file that git ignores is in no "
        "revision. Pass a saved lineage.json for that side. `lineagekit build` writes one, and "
        f"`{revision}:docs/lineage/lineage.json` names one that is committed."
    )


def _subject(other: str) -> Path:
    """A bare revision means the other side's project as it was then, or else the current folder's."""
    if other == _PIPE or not _is_path(other):
        return Path.cwd()
    path = _absolute(other)
    return Path.cwd() if _is_saved(path) else path


def _repository(text: str, subject: Path) -> Repository:
    try:
        return Repository.around(subject if subject.is_dir() else subject.parent)
    except LineageError as error:
        raise LineageError(
            f"`{text}` is not a path, and cannot be a git revision ({error}). Check its spelling."
        ) from error


def _inside(repository: Repository, inner: str) -> Path:
    """As in git, the path in `REVISION:PATH` starts at the top, unless it starts with `./` or `../`."""
    start = Path.cwd() if inner.partition("/")[0] in (".", "..") else repository.top
    return Path(os.path.normpath(start / inner))


def _is_saved(path: Path) -> bool:
    """Whether it is a lineage.json, as against a dbt manifest."""
    if path.suffix.lower() != ".json" or not path.is_file() or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return b'"format_version"' in file.read(2048)


def _inventory(path: Path) -> Inventory | None:
    """What a build of `path` would read. Finding that out runs none of the project's code."""
    if is_project(path):
        return project_inventory(path)
    if _is_saved(path) or (path.is_dir() and not any(sql_files_under(path))):
        return None
    with chdir(_folder(path)):
        return loose_inventory([path], None)


def _holds_nothing(path: Path, inventory: Inventory | None) -> bool:
    return is_empty(inventory) if inventory else not path.is_file()


def _folder(path: Path) -> Path:
    return path if path.is_dir() else path.parent


def _import_path(repository: Repository, copy: Path) -> list[str]:
    """Code that is importable from the working tree, as by `pip install -e`, must come from the revision."""
    ours = Path(__file__).resolve().parents[3]
    folders = [Path(entry).resolve() for entry in sys.path if entry]
    inside = [folder for folder in folders if folder.is_relative_to(repository.top) and folder != ours]
    return [str(then) for now in inside if (then := copy / now.relative_to(repository.top)).is_dir()]


def _document(side: _Side, dialect: str | None, variables: dict[str, str]) -> LineageDocument:
    if side.is_absent:
        return LineageDocument(format_version=1, datasets=[])
    if _is_saved(side.path):
        return parse_document(read_text(side.path, limit_mb=DOCUMENT_LIMIT_MB, shown_as=side.text), side.text)
    command = [sys.executable, "-P", "-B", "-m", "lineagekit", "extract", "--format", "json"]
    command += ["--dialect", dialect] if dialect else []
    done = subprocess.run(
        [*command, "--", "." if side.path.is_dir() else side.path.name],
        cwd=_folder(side.path),
        env=_environment(side) | variables,
        stdin=None if side.text == _PIPE else subprocess.DEVNULL,
        capture_output=True,
    )
    if done.returncode not in (0, 1) or not done.stdout:
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2].removeprefix("error: ")
        raise LineageError(f"{side.text} could not be built: {said or f'exit code {done.returncode}.'}")
    document = parse_document(done.stdout, f"The build of {side.text}")
    for found in document.diagnostics:
        if found.code == "unreadable-file" and found.file in side.unparsed:
            raise LineageError(f"{side.text} could not be built: {found.message}")
    return document


def _environment(side: _Side) -> dict[str, str]:
    inherited = [
        Path(entry).resolve() for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry
    ]
    return {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, [*side.import_path, *inherited]))}
