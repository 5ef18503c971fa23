"""From `scripts` and `function` in `lineagekit.toml` to jobs. None of the project's code runs for that."""

import glob
import re
import shlex
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

from lineagekit.model.graph import LineageGraph
from lineagekit.model.names import spell_part
from lineagekit.project.formats.python.discovery.scripts import unlisted_python
from lineagekit.project.formats.python.messages import FunctionJob, ScriptJob
from lineagekit.project.inventory import Inventory
from lineagekit.project.settings import SETTINGS_FILE

_IMPORTS_US = re.compile(rb"^\s*(import|from) .*\blineagekit\b", re.MULTILINE)
_LAUNCHER = re.compile(r"(?:(?:uv|poetry) run\s+)?(?:python[\d.]*\s+(?:-u\s+)?)?")


def step_files(inventory: Inventory) -> list[Path]:
    """The files in which `@dataset` functions are looked for."""
    scripts = _named_scripts(inventory)
    return [path for path in inventory.files["python"] if path not in scripts]


def _named_scripts(inventory: Inventory) -> list[Path]:
    """Of the files that were named, one with steps is listed under `polars`, or else imports lineagekit."""
    asked = set(inventory.asked or ())
    named = [path for path in inventory.files["python"] if path in asked]
    if not named:
        return []
    listed = replace(inventory, diagnostics=[]).matching("polars", inventory.settings.polars)

    def is_script(path: Path) -> bool:
        if path.suffix.lower() == ".ipynb":
            return True
        return path not in listed and not _IMPORTS_US.search(path.read_bytes())

    return list(filter(is_script, named))


def script_jobs(inventory: Inventory) -> list[ScriptJob]:
    """Those of the settings, and the files that were named and hold no steps."""
    listed = [job for command in inventory.settings.scripts for job in _jobs_of(command, inventory)]
    jobs = [job for job in listed if inventory.covers(job.file)]
    taken = {job.file for job in listed} | {job.file for job in function_jobs(inventory)}
    jobs += [
        ScriptJob(file, None, (), "")
        for file in map(inventory.shown, _named_scripts(inventory))
        if file not in taken
    ]
    stems = Counter(_stem(file) for file in {job.file for job in (*listed, *jobs)})
    return [replace(job, result=_result_name(job.file, stems)) for job in dict.fromkeys(jobs)]


def _stem(file: str) -> str:
    path = PurePosixPath(file)
    return path.parent.name if path.stem == "__main__" else path.stem


def _result_name(file: str, stems: Counter[str]) -> str:
    """As for a bare `SELECT`, the folders count only where two files share a name."""
    parts = PurePosixPath(file).with_suffix("").parts if stems[_stem(file)] > 1 else [_stem(file)]
    return spell_part("_".join(parts))


def _jobs_of(command: str, inventory: Inventory) -> Iterator[ScriptJob]:
    def refuse(cause: str) -> None:
        first = next(iter(command.removeprefix("-m ").split()), "")
        inventory.diagnostics.append(inventory.config.problem("bad-setting", cause, "scripts", first))

    try:
        is_one_path = (inventory.root / command).is_file()
        words = [command] if is_one_path else shlex.split(_LAUNCHER.sub("", command.strip(), count=1))
    except (ValueError, OSError):
        return refuse("An entry of `scripts` is no command line. Close its quotes.")
    match words:
        case ["-m", module, *arguments]:
            if file := module_file(module, inventory.root, to_run=True):
                yield ScriptJob(inventory.shown(file), module, tuple(arguments), "")
            else:
                refuse(f"`-m {module}` in `scripts` names no module in the project's folder or in its `src`.")
        case [pattern, *arguments] if not pattern.startswith("-"):
            pattern = glob.escape(pattern) if (inventory.root / pattern).is_file() else pattern
            for path in inventory.matching("scripts", [pattern]):
                if path.name != "__init__.py":
                    yield ScriptJob(inventory.shown(path), None, tuple(arguments), "")
        case _:
            refuse('An entry of `scripts` must be as "job.py --day 2024-01-01" or "-m jobs.daily" is.')


def module_file(module: str, root: Path, *, to_run: bool = False) -> Path | None:
    if module.endswith(".py") and not to_run:
        return root / module if (root / module).is_file() else None
    of_a_package = "__main__.py" if to_run else "__init__.py"
    for folder in _import_folders(root):
        base = folder.joinpath(*module.split("."))
        for path in (base / of_a_package, Path(f"{base}.py")):
            if path.is_file():
                return path
    return None


def _import_folders(root: Path) -> Iterator[Path]:
    """Those from which the project's own modules may be imported."""
    yield from (root, root / "src")
    for entry in sys.path:
        folder = Path(entry).absolute()
        if folder.is_relative_to(root) and "site-packages" not in folder.parts:
            yield folder


def function_jobs(inventory: Inventory) -> Iterator[FunctionJob]:
    """One function may be listed for several datasets, each time with other inputs or arguments."""
    for name, said in inventory.settings.datasets.items():
        if said.function:
            module, _, function = said.function.partition(":")
            path = module_file(module, inventory.root)
            file = inventory.shown(path) if path else SETTINGS_FILE
            line = None if path else inventory.config.line_of("datasets", name, "function")
            if inventory.covers(file):
                yield FunctionJob(
                    file, line, function, (name,), said.inputs, said.function, 0, said.arguments
                )


def unlisted_files(inventory: Inventory, graph: LineageGraph) -> list[str]:
    """The steps and scripts that a whole project holds, and that nothing in its settings stands for."""
    if inventory.asked not in (None, [inventory.root]):
        return []
    traced = {inventory.root / file for step in graph.steps if (file := step.file)}
    return unlisted_python(inventory.root, _listed_files(inventory) | traced, inventory.included)


def _listed_files(inventory: Inventory) -> set[Path]:
    jobs: list[ScriptJob | FunctionJob] = [
        *script_jobs(replace(inventory, diagnostics=[])),
        *function_jobs(inventory),
    ]
    return {*step_files(inventory), *(inventory.root / job.file for job in jobs)}
