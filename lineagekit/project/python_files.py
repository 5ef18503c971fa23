"""A project's Python files and saved plans as tasks, with the rules that the files attach."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from lineagekit.frames.reader import read_explain
from lineagekit.model.builder import GraphBuilder
from lineagekit.model.diagnostics import Diagnostic
from lineagekit.model.errors import LineageError
from lineagekit.model.files import read_text
from lineagekit.model.rules import Rule
from lineagekit.project.discovery import Inventory
from lineagekit.project.importing import import_file
from lineagekit.project.python_steps import python_task
from lineagekit.project.tasks import Task, reference
from lineagekit.quality.attaching import rules_of
from lineagekit.quality.definitions import to_rule
from lineagekit.quality.expectations import DataQualityExpectation

PLAN_LIMIT_MB = 16


def python_tasks(inventory: Inventory, rules: list[tuple[str, Rule]]) -> Iterator[Task]:
    """A task for each step. Each rule is added to `rules`, with its dataset's name as written."""
    for path in inventory.polars:
        file = inventory.shown(path)
        imported = import_file(path, file, inventory.root)
        rules += [
            (name, rule)
            for step in imported.steps
            for name in step.outputs
            for rule in rules_of(step.function)
        ]
        listed = [
            item for value in imported.values for item in (value if type(value) in (list, tuple) else [value])
        ]
        expectations = [item for item in listed if isinstance(item, DataQualityExpectation)]
        rules += [(item.dataset, to_rule(item, file=file)) for item in expectations if item.dataset]
        yield from (python_task(step, inventory.root) for step in imported.steps)
        if imported.failure:
            inventory.diagnostics.append(imported.failure)
        elif not imported.steps and not expectations and not inventory.settings.polars:
            message = "It has no `@lineagekit.dataset` function. For a plain script, use `lineagekit trace`."
            inventory.diagnostics.append(Diagnostic("warning", "no-steps", message, file))


def plan_tasks(inventory: Inventory) -> Iterator[Task]:
    for path in inventory.plans:
        yield Task(partial(_read_plan, inventory, path), creates=[reference(path.stem)])


def _read_plan(inventory: Inventory, path: Path, builder: GraphBuilder) -> None:
    file = inventory.shown(path)
    try:
        read_explain(read_text(path, limit_mb=PLAN_LIMIT_MB, shown_as=file), builder, file, path.stem)
    except LineageError as error:
        builder.report(Diagnostic("error", "unreadable-file", str(error), file))
