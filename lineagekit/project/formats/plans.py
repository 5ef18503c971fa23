"""Saved Polars plans as tasks."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from lineagekit.frames.reader import read_explain
from lineagekit.model.build.builder import GraphBuilder
from lineagekit.model.diagnostics import Diagnostic
from lineagekit.model.errors import LineageError
from lineagekit.model.io.files import read_text
from lineagekit.project.discovery import Inventory
from lineagekit.project.tasks import Task, reference

PLAN_LIMIT_MB = 16


def plan_tasks(inventory: Inventory) -> Iterator[Task]:
    for path in inventory.plans:
        yield Task(partial(_read_plan, inventory, path), creates=[reference(path.stem)])


def _read_plan(inventory: Inventory, path: Path, builder: GraphBuilder) -> None:
    file = inventory.shown(path)
    try:
        read_explain(read_text(path, limit_mb=PLAN_LIMIT_MB, shown_as=file), builder, file, path.stem)
    except LineageError as error:
        builder.report(Diagnostic("error", "unreadable-file", str(error), file))
