"""Importing a project's Python, and finding the steps and rules in it."""

import inspect
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from importlib import import_module
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from lineagekit.model.diagnostics import did_you_mean
from lineagekit.model.errors import LineageError
from lineagekit.model.quality.rules import Rule
from lineagekit.project.formats.python.messages import FunctionJob
from lineagekit.project.formats.python.steps import CONTRACT_ATTRIBUTE, STEP_ATTRIBUTE, Marked, declared_steps
from lineagekit.project.formats.python.worker.code.functions import defined_function
from lineagekit.project.formats.python.worker.errors import USER_CODE_FAILURES
from lineagekit.quality.attaching import rules_of


class Imported(NamedTuple):
    steps: list[Marked]
    values: list[Any]
    error: BaseException | None
    folder: Path
    """The working directory that the import left."""


def import_file(path: Path, shown_as: str) -> Imported:
    """The steps and global values of one file. If it raises, those that it had defined by then."""
    module = ModuleType(_module_name(shown_as))
    module.__file__, module.__package__ = str(path), module.__name__.rpartition(".")[0]
    if module.__package__.isidentifier() or "." in module.__package__:
        sys.modules.setdefault(module.__name__, module)
    collected: list[Marked] = []
    token = declared_steps.set(collected)
    failure = None
    try:
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), module.__dict__)
    except USER_CODE_FAILURES as error:
        failure = error
    finally:
        declared_steps.reset(token)
    # A decorator above ours may have wrapped the function, and added rules to it.
    outermost = {id(vars(v).get(STEP_ATTRIBUTE)): v for v in vars(module).values() if type(v) is FunctionType}
    own = (step for step in collected if step.file in (str(path), ""))
    steps = [replace(step, function=outermost.get(id(step), step.function), file=str(path)) for step in own]
    steps += _contract_steps(module, str(path))
    return Imported(steps, list(vars(module).values()), failure, Path.cwd())


def _module_name(file: str) -> str:
    return file.removesuffix(".py").lstrip("./").replace("/", ".")


def _contract_steps(module: ModuleType, file: str) -> Iterator[Marked]:
    """`@contract_task` makes a step without `@dataset`."""
    functions = [value for value in vars(module).values() if type(value) is FunctionType]
    for function in dict.fromkeys(functions):
        task = vars(function).get(CONTRACT_ATTRIBUTE)
        if task and function.__module__ == module.__name__ and STEP_ATTRIBUTE not in vars(function):
            line = inspect.unwrap(function).__code__.co_firstlineno
            yield Marked(function, (task.terms.dataset,), task.inputs, file, line)


def import_target(target: str) -> Imported:
    """The function that `package.module:name` names, as the one step of its module."""
    where, _, name = target.partition(":")
    module = import_module(_module_name(where) if where.endswith(".py") else where)
    function = reduce(_member, name.split("."), module)
    if not callable(function):
        raise LineageError(f"`{name}` is not a function, but of the type {type(function).__name__}.")
    code = getattr(defined_function(function, name), "__code__", None)
    file, line = (code.co_filename, code.co_firstlineno) if code else (module.__file__ or "", None)
    return Imported([Marked(function, (), {}, file, line)], [], None, Path.cwd())


def _member(holder: Any, name: str) -> Any:
    if not hasattr(holder, name):
        hint = did_you_mean(name, dir(holder)) or " Check `function` in lineagekit.toml."
        raise LineageError(f"{getattr(holder, '__name__', type(holder).__name__)} has no `{name}`.{hint}")
    return getattr(holder, name)


def job_of(step: Marked, file: str, number: int) -> FunctionJob:
    name = str(getattr(step.function, "__name__", None) or next(iter(step.outputs), ""))
    task = getattr(step.function, CONTRACT_ATTRIBUTE, None)
    job = FunctionJob(file, step.line, name, step.outputs, dict(step.inputs), number=number)
    return replace(job, rules=rules_of(step.function), contract=task.terms if task else None)


def expectations_in(imported: Imported, file: str) -> Iterator[tuple[str, Rule]]:
    """Each with its dataset's name as written, which is empty where it names none."""
    if "lineagekit.quality.expectations" not in sys.modules:
        return
    from lineagekit.quality.expectations import DataQualityExpectation
    from lineagekit.quality.rules.definitions import to_rule

    for value in imported.values:
        for item in value if type(value) in (list, tuple) else [value]:
            if isinstance(item, DataQualityExpectation):
                yield item.dataset or "", to_rule(item, file=file)
