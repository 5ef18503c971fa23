"""Importing a project's Python files to find their steps, and leaving the process as it was."""

import inspect
import os
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager, redirect_stdout
from dataclasses import replace
from importlib import invalidate_caches
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from polars.exceptions import PanicException

from lineagekit.model.diagnostics import Diagnostic
from lineagekit.model.names import text_without_secrets
from lineagekit.project.steps import CONTRACT_ATTRIBUTE, STEP_ATTRIBUTE, PythonStep, declared_steps

USER_CODE_FAILURES = (Exception, SystemExit, PanicException)
"""Users' code may raise anything, and the other files must still build."""


def is_project_file(file: str | None, root: Path) -> bool:
    return bool(file) and Path(str(file)).is_relative_to(root) and not _is_installed(Path(str(file)))


def _is_installed(path: Path) -> bool:
    return "site-packages" in path.parts or path.is_relative_to(Path(__file__).parent.parent)


@contextmanager
def inside_project(root: Path, folders: Sequence[Path] = ()) -> Iterator[None]:
    """Run users' code as they would: from `root`, with it on the path. It prints to standard error."""
    path, modules, no_bytecode = sys.path[:], set(sys.modules), sys.dont_write_bytecode
    sys.path[:] = [str(root), *path, *map(str, folders)]
    sys.dont_write_bytecode = True
    invalidate_caches()
    try:
        with chdir(root), _output_to_standard_error():
            yield
    finally:
        # Another project, or this one after an edit, may use the same module names.
        for name in [name for name in sys.modules.keys() - modules if _lives_in(sys.modules[name], root)]:
            del sys.modules[name]
        sys.path[:], sys.dont_write_bytecode = path, no_bytecode


@contextmanager
def _output_to_standard_error() -> Iterator[None]:
    """The descriptor too: a child process or a native library would write into the command's result."""
    sys.stdout.flush()
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(kept, 1)
        os.close(kept)


def _lives_in(module: ModuleType, root: Path) -> bool:
    found = getattr(module, "__dict__", {})
    return any(
        is_project_file(place, root) for place in (found.get("__file__"), *(found.get("__path__") or ()))
    )


class Imported(NamedTuple):
    steps: list[PythonStep]
    values: list[Any]
    failure: Diagnostic | None


def import_file(path: Path, shown_as: str, root: Path) -> Imported:
    """The steps and global values of one file. If it raises, those that it had defined by then."""
    module = ModuleType(shown_as.removesuffix(".py").lstrip("./").replace("/", "."))
    module.__file__, module.__package__ = str(path), module.__name__.rpartition(".")[0]
    if module.__package__.isidentifier() or "." in module.__package__:
        sys.modules.setdefault(module.__name__, module)
    collected: list[PythonStep] = []
    token = declared_steps.set(collected)
    failure = None
    try:
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), module.__dict__)
    except USER_CODE_FAILURES as error:
        file, line = place_of_error(error, root) or (shown_as, None)
        message = (
            f"Importing {shown_as} raised {describe_error(error, root)} Mend it, or take it out of `polars`."
        )
        failure = Diagnostic("error", "python-error", message, file, line)
    finally:
        declared_steps.reset(token)
    # A decorator above ours may have wrapped the function, and added rules to it.
    outermost = {id(vars(v).get(STEP_ATTRIBUTE)): v for v in vars(module).values() if type(v) is FunctionType}
    own = (step for step in collected if step.file in (str(path), ""))
    steps = [replace(step, function=outermost.get(id(step), step.function), file=shown_as) for step in own]
    steps += _contract_steps(module, shown_as)
    return Imported(steps, list(vars(module).values()), failure)


def _contract_steps(module: ModuleType, shown_as: str) -> Iterator[PythonStep]:
    """`@contract_task` makes a step without `@dataset`."""
    functions = [value for value in vars(module).values() if type(value) is FunctionType]
    for function in dict.fromkeys(functions):
        task = vars(function).get(CONTRACT_ATTRIBUTE)
        if task and function.__module__ == module.__name__ and STEP_ATTRIBUTE not in vars(function):
            line = inspect.unwrap(function).__code__.co_firstlineno
            yield PythonStep(function, (task.terms.dataset,), task.inputs, shown_as, line)


def place_of_error(error: BaseException, root: Path) -> tuple[str, int | None] | None:
    """The last line of the project's own code that `error` passed through."""
    places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno))
    own = [(file, line) for file, line in places if is_project_file(file, root)]
    return (Path(own[-1][0]).relative_to(root).as_posix(), own[-1][1]) if own else None


def describe_error(error: BaseException, root: Path) -> str:
    """One sentence, the same on every machine. Polars appends the whole plan after a blank line."""
    text = error.msg if isinstance(error, SyntaxError) else str(error)
    text = " ".join(text.partition("\n\n")[0].replace(f"{root}/", "").split())[:400]
    return f"{type(error).__name__}: {text_without_secrets(text).rstrip('.')}."
