"""Files of data: telling them by name, and making ones that hold none of the real rows."""

import glob
import inspect
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from lineagekit.engines.files.schemas import csv_separator, first_csv_columns
from lineagekit.model.errors import LineageError
from lineagekit.project.formats.python.worker.storage.reader_options import RESHAPING
from lineagekit.types.polars import to_polars_type

_FORMATS = {
    **dict.fromkeys([".csv", ".tsv"], "csv"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".arrow", ".feather", ".ipc"], "ipc"),
    **dict.fromkeys([".jsonl", ".ndjson"], "ndjson"),
}
_WITHOUT_A_SCAN = {".json": "json", ".avro": "avro"}
_MOST_ROWS_FOR_TYPES = 10_000


def exists(path: Path) -> bool:
    return path.exists() or next(glob.iglob(str(path), recursive=True), None) is not None  # noqa: PTH207


def schema_as_read(path: Path, reader: str, options: Mapping[str, Any]) -> pl.Schema:
    """The columns that a reader of Polars finds in a file, of which it reads as little as it can."""
    options = {name: value for name, value in options.items() if name not in RESHAPING and name != "source"}
    if options.get("infer_schema_length", 0) is None:
        options["infer_schema_length"] = _MOST_ROWS_FOR_TYPES
    read, scan = getattr(pl, reader), getattr(pl, reader.replace("read_", "scan_"), None)
    if reader == "read_csv":
        # Only this one knows other encodings, and a scan would not cast its first rows.
        options["n_rows"] = options.get("infer_schema_length") or 100
    elif scan:
        known = inspect.signature(scan).parameters
        read, options = scan, {name: value for name, value in options.items() if name in known}
    schema: pl.Schema = read(path, **options).collect_schema()
    return schema


def schema_by_suffix(path: Path) -> pl.Schema | None:
    format_ = _FORMATS.get(path.suffix.lower())
    try:
        if format_ == "csv":
            types = first_csv_columns(path, _MOST_ROWS_FOR_TYPES)
            return pl.Schema({name: to_polars_type(type_) or pl.String() for name, type_ in types.items()})
        return schema_as_read(path, f"scan_{format_}", {}) if format_ else None
    except (pl.exceptions.PolarsError, LineageError, OSError):
        return None


def separator_of(path: Path) -> str | None:
    """For a file whose schema could be read."""
    return csv_separator(path) if _FORMATS.get(path.suffix.lower()) == "csv" else None


def read_by_suffix(path: Path) -> pl.DataFrame | None:
    format_ = (_FORMATS | _WITHOUT_A_SCAN).get(path.suffix.lower())
    return getattr(pl, f"read_{format_}")(path, **_options(path)) if format_ else None


def write_by_suffix(frame: pl.DataFrame, path: Path, separator: str | None = None) -> None:
    format_ = (_FORMATS | _WITHOUT_A_SCAN).get(path.suffix.lower(), "csv")
    if format_ == "csv":
        unwritable = [name for name, dtype in frame.schema.items() if not _fits_csv(dtype)]
        frame = frame.with_columns(pl.lit(None, pl.String).alias(name) for name in unwritable)
    options = {"separator": separator} if separator and format_ == "csv" else _options(path)
    getattr(frame, f"write_{format_}")(path, **options)


def _fits_csv(dtype: pl.DataType) -> bool:
    return not dtype.is_nested() and not isinstance(dtype, pl.Binary | pl.Duration | pl.Object)


def _options(path: Path) -> dict[str, Any]:
    return {"separator": "\t"} if path.suffix.lower() == ".tsv" else {}
