"""Finding the Python files of a project that use Polars. None is imported or run."""

import glob
import re
import shlex
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from lineagekit.model.errors import LineageError
from lineagekit.model.io.files import MEGABYTE
from lineagekit.project.formats.python.discovery.arguments import required_arguments
from lineagekit.project.formats.python.discovery.outlines import Dotted, Outline, parsed
from lineagekit.project.formats.python.discovery.reach import Reach
from lineagekit.project.formats.python.notebooks import python_cells
from lineagekit.project.inventory import files_under

# A notebook holds its outputs too.
_LARGEST = {".py": MEGABYTE, ".ipynb": 20 * MEGABYTE}
_NOT_A_PIPELINE = re.compile(
    r"(^|/)((tests?|testing|build/lib[^/]*)/"
    r"|(test_[^/]*|[^/]*_test|tests|conftest|setup|noxfile|docs?/(.*/)?conf)\.py$)"
)
_STEP_DECORATORS = ("dataset", "contract_task")
_STEP = re.compile(rf"^[ \t]*@(\w+\.)*({'|'.join(_STEP_DECORATORS)})\(", re.MULTILINE)
# A line at the margin that is no definition, import or comment, and opens a bracket or a block.
_MAY_RUN = re.compile(
    r"^(?!(?:def|class|async def|import|from)\b)[\w(\[].*[(\[{:\\]|^[(\[]|^\w.*;", re.MULTILINE
)
_IMPORT = re.compile(r"^[ \t]*(?:from[ \t]+\S+[ \t]+)?import\b[ \t]*(?:\([^)]*\)|.*)", re.MULTILINE)


class FoundScript(NamedTuple):
    path: Path
    command: str
    """As `scripts` takes it: `job.py`, `-m jobs.daily`."""
    required: tuple[str, ...]
    """The arguments that it cannot run without, such as `--day DAY`."""


@dataclass
class PolarsCode:
    steps: list[Path] = field(default_factory=list)
    """Files with `@dataset` or `@contract_task`."""
    scripts: list[FoundScript] = field(default_factory=list)
    """Scripts and notebooks that read or write through Polars when they are run."""
    libraries: list[Path] = field(default_factory=list)
    """The other modules that import Polars."""


def python_that_uses_polars(root: Path) -> PolarsCode:
    files = _python_files(root)
    return _Project(root, files).sort_out(files)


def unlisted_python(
    root: Path, listed: Collection[Path], included: Callable[[Iterable[Path]], list[Path]]
) -> list[str]:
    """The files with steps and the scripts that are `included` but not `listed`, named from `root`."""
    files = _python_files(root)
    unlisted = included(set(files).difference(root / path for path in listed))
    if not unlisted:
        return []
    found = _Project(root, files).sort_out(unlisted)
    paths = [*found.steps, *(script.path for script in found.scripts)]
    return sorted(path.relative_to(root).as_posix() for path in paths)


def _python_files(root: Path) -> list[Path]:
    @cache
    def is_in_conda(folder: Path) -> bool:
        return folder != root and ((folder / "conda-meta").is_dir() or is_in_conda(folder.parent))

    return sorted(
        path
        for path in files_under(root)
        if path.suffix in _LARGEST
        and not _NOT_A_PIPELINE.search(path.relative_to(root).as_posix())
        and not is_in_conda(path.parent)
    )


def _cells(path: Path) -> list[str]:
    """A file's code, in the pieces that are parsed apart. Nothing, if it is huge or cannot be read."""
    try:
        if not path.is_file() or path.stat().st_size > _LARGEST[path.suffix]:
            return []
        text = path.read_bytes().decode("utf-8-sig", "replace")
        return python_cells(text) if path.suffix == ".ipynb" else [text]
    except (OSError, LineageError):
        return []


def _module_name(path: Path) -> str:
    return path.parent.name if path.stem == "__init__" else path.stem


class _Project:
    """Parses only the files whose imports may lead to Polars, and each only when it is asked about."""

    def __init__(self, root: Path, files: list[Path]) -> None:
        self._root = root
        self._cells = {path: _cells(path) for path in files}
        self._imported_words = {
            path: {
                word for cell in cells for line in _IMPORT.findall(cell) for word in re.findall(r"\w+", line)
            }
            for path, cells in self._cells.items()
        }
        self._near_polars = self._importing({"polars", "lineagekit"})
        self._outlines: dict[Path, Outline | None] = {}

    def sort_out(self, files: Iterable[Path]) -> PolarsCode:
        found = PolarsCode()
        for path in files:
            if path.suffix == ".py" and self._has_steps(path):
                found.steps.append(path)
            elif script := self._as_script(path):
                found.scripts.append(script)
            elif path.suffix == ".py" and "polars" in self._imported_words[path]:
                found.libraries.append(path)
        return found

    def _importing(self, names: set[str]) -> set[Path]:
        """The files that may import one of `names`, directly or through each other."""
        found: set[Path] = set()
        while more := {path for path, words in self._imported_words.items() if words & names} - found:
            found |= more
            names = set(map(_module_name, more))
        return found

    def _outline(self, path: Path) -> Outline | None:
        if path in self._near_polars and path not in self._outlines:
            trees = [tree for tree in map(parsed, self._cells[path]) if tree]
            statements = [statement for tree in trees for statement in tree.body]
            self._outlines[path] = Outline(path, statements) if trees else None
        return self._outlines.get(path)

    def _has_steps(self, path: Path) -> bool:
        is_imported = not self._imported_words[path].isdisjoint(_STEP_DECORATORS)
        if not (is_imported or any(map(_STEP.search, self._cells[path]))):
            return False
        outline = self._outline(path)
        if outline is None:
            # A file of steps that does not parse, or lacks its import, is for the build to report.
            return any("lineagekit" in cell and _STEP.search(cell) for cell in self._cells[path])
        decorators = map(outline.resolved, filter(None, outline.decorators))
        return any(name[-1] in _STEP_DECORATORS and self._may_be_ours(name, path) for name in decorators)

    def _may_be_ours(self, decorator: Dotted, path: Path) -> bool:
        """Other libraries have a decorator called `dataset` too, and a project may pass ours on."""
        passing_on = (other for other, words in self._imported_words.items() if "lineagekit" in words)
        return "lineagekit" in decorator or any(
            other == path or _module_name(other) in decorator for other in passing_on
        )

    def _as_script(self, path: Path) -> FoundScript | None:
        outline = self._outline(path) if any(map(_MAY_RUN.search, self._cells[path])) else None
        if outline is None or path.stem == "__init__":
            return None
        reach = Reach(outline, self._outline, [self._root, self._root / "src", *_package_root(path)])
        # A module that loads a lookup table for those that import it is a library.
        stands_alone = outline.has_guard or path.suffix == ".ipynb" or not self._is_imported(path)
        if not (reach.writes or (reach.reads and stands_alone)):
            return None
        return FoundScript(path, self._command(outline), required_arguments(reach.code))

    def _is_imported(self, path: Path) -> bool:
        return any(path.stem in words for other, words in self._imported_words.items() if other != path)

    def _command(self, outline: Outline) -> str:
        if module := self._module_to_run(outline):
            return f"-m {module}"
        name = outline.path.relative_to(self._root).as_posix()
        return shlex.quote(glob.escape(f"./{name}" if name.startswith("-") else name))

    def _module_to_run(self, outline: Outline) -> str | None:
        """Its dotted name, if it imports from its own package and so cannot be run as a file."""
        path, source = outline.path, self._root / "src"
        packages = {module[0] for module in outline.modules}
        for folder in filter(path.is_relative_to, (source, self._root)) if path.suffix == ".py" else ():
            parts = path.relative_to(folder).with_suffix("").parts
            is_relative = "" in packages and (folder == self._root or not (folder / "__init__.py").is_file())
            imports_its_package = parts[0] in packages and not path.with_name(f"{parts[0]}.py").is_file()
            if len(parts) > 1 and all(map(str.isidentifier, parts)) and (is_relative or imports_its_package):
                return ".".join(parts).removesuffix(".__main__")
        return None


def _package_root(path: Path) -> list[Path]:
    """The folder that holds the outermost package around `path`."""
    return [folder for folder in path.parents if not (folder / "__init__.py").is_file()][:1]
