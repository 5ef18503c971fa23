"""Parting a table's rows into kept, dropped and quarantined, which always add up to the input."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lineagekit.engines.binding import find_column
from lineagekit.engines.engine import ROUTES, Engine, RowTest
from lineagekit.model.files import replacing
from lineagekit.quality.report import Report
from lineagekit.quality.running import Run


@dataclass(frozen=True)
class Split:
    """Each part is the kind of data that came in. A file gives lazy frames, and Postgres gives queries."""

    kept: Any
    dropped: Any
    quarantined: Any
    """With a further column, `failed_checks`, that lists every check that the row failed."""
    report: Report


def reasons_column(engine: Engine) -> str:
    """`failed_checks`, with underscores in front if the data has such a column already."""
    name = "failed_checks"
    while find_column(name, engine.schema):
        name = "_" + name
    return name


def split_run(run: Run, tests: Sequence[RowTest] | None = None) -> Split:
    parts = run.engine.split(_tests(run) if tests is None else tests, reasons_column(run.engine))
    return Split(parts["kept"], parts["dropped"], parts["quarantined"], run.report)


def write_run(run: Run, folder: str | os.PathLike[str]) -> None:
    """Write `kept.parquet`, `dropped.parquet` and `quarantined.parquet`, and none of them if one fails."""
    with ExitStack() as stack:
        paths = {route: stack.enter_context(replacing(Path(folder, f"{route}.parquet"))) for route in ROUTES}
        run.engine.write_split(_tests(run), reasons_column(run.engine), paths)


def _tests(run: Run) -> list[RowTest]:
    return [test for test, _ in run.tests]
