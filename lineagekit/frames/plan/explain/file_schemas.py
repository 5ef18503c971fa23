"""The columns of a scan that a plan's text leaves out, from the first file that it names."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import polars as pl

from lineagekit.frames.plan.nodes import Source
from lineagekit.model.inputs import STAR

_SCANS: dict[str, Callable[..., pl.LazyFrame]] = {
    "Csv": pl.scan_csv,
    "Ipc": pl.scan_ipc,
    "NDJson": pl.scan_ndjson,
    "Parquet": pl.scan_parquet,
}


def add_schema(source: Source) -> None:
    """Give a scan its columns, if its first file has as many as the plan says."""
    own = _schema_of_first_file(source)
    if source.marker or own is None:
        return
    folders = [folder.partition("=")[0] for folder in Path(source.files[0]).parent.parts if "=" in folder]
    schemas = own, own | {key: None for key in folders if key not in own}
    if fitting := [schema for schema in schemas if len(schema) == source.width]:
        source.schema = fitting[0]
    elif source.file_count == 1 and len(own) + 1 == source.width:
        # One file can have only one column more than its own: that of `include_file_paths`.
        source.schema, source.width, source.added = own, None, {**source.added, "file path": STAR}


def mark_path_column(source: Source) -> None:
    """Note the column of `include_file_paths`: the last one, if neither the file nor its folders give it."""
    own, last = _schema_of_first_file(source), next(reversed([*source.schema]), None)
    if own is not None and last is not None and last not in own and f"{last}=" not in source.files[0]:
        source.added = {**source.added, "file path": last}


def _schema_of_first_file(source: Source) -> dict[str, Any] | None:
    if source.format not in _SCANS or not source.files or "://" in source.files[0]:
        return None
    try:
        return dict(_SCANS[source.format](source.files[0]).collect_schema())
    except (OSError, pl.exceptions.PolarsError):
        return None
