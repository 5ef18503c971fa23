"""Saved Polars plans as tasks."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from lineagekit.frames.reader import read_explain
from lineagekit.model.build.builder import GraphBuilder
from lineagekit.model.diagnostics import Diagnostic
from lineagekit.model.errors import LineageError
from lineagekit.model.io.files import read_text
from lineagekit.project.formats.reader import FormatReader
from lineagekit.project.order import Dependencies, reference
from lineagekit.project.tasks import ReaderTask, Task, Tracker

PLAN_LIMIT_MB = 16


class SavedPlans(FormatReader):
    def tasks(self, track: Tracker) -> Iterator[Task]:
        for path in self.files:
            file = self.inventory.shown(path)
            yield ReaderTask(
                partial(_read_plan, path, file), file, Dependencies(creates=(reference(path.stem),))
            )


def _read_plan(path: Path, file: str, builder: GraphBuilder) -> None:
    try:
        read_explain(read_text(path, limit_mb=PLAN_LIMIT_MB, shown_as=file), builder, file, path.stem)
    except LineageError as error:
        builder.report(Diagnostic("error", "unreadable-file", str(error), file))
