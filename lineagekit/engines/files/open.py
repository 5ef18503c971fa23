"""A data file, glob or folder as a lazy Polars frame."""

import glob
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from urllib.parse import unquote, urlsplit

import polars as pl

from lineagekit.engines.expr.nodes import RuleError
from lineagekit.engines.files.csv.scans import csv_files
from lineagekit.engines.files.csv.table import open_csv
from lineagekit.engines.files.json_lines import open_json_lines
from lineagekit.engines.files.records import open_in_memory, parse_records
from lineagekit.engines.files.text import text_files
from lineagekit.engines.polars.engine import PolarsEngine, polars_errors
from lineagekit.model.errors import LineageError
from lineagekit.model.io.files import MEGABYTE, read_text
from lineagekit.model.names import without_secrets
from lineagekit.model.types import DataType

MOST_JSON_MB = 512
# Python's reader tells `true` from 1 and names a bad line. Past this size, streaming matters more.
_STREAMED_JSON_BYTES = 32 * MEGABYTE

_TEXT_TABLES = (".csv", ".tsv", ".txt")
_SCANS: dict[str, Callable[..., pl.LazyFrame]] = {
    **dict.fromkeys([".parquet", ".pq"], pl.scan_parquet),
    **dict.fromkeys([".arrow", ".ipc", ".feather"], pl.scan_ipc),
}
_JSON_LINES = (".ndjson", ".jsonl")
_SUFFIXES = (*_SCANS, *_TEXT_TABLES, ".json", *_JSON_LINES)


def open_file(location: str, types: Mapping[str, DataType], columns: Sequence[str] = ()) -> PolarsEngine:
    if location.startswith("file://"):
        location = unquote(urlsplit(location).path)
    try:
        with polars_errors():
            return _open_remote(location) if "://" in location else _open_local(location, types, columns)
    except RuleError as error:
        raise LineageError(f"{without_secrets(location)} cannot be read. {error}") from error


def _open_remote(url: str) -> PolarsEngine:
    suffix = Path(urlsplit(url).path).suffix.lower() or ".parquet"
    if suffix not in _SCANS:
        raise RuleError(
            "From a URL, only Parquet and Arrow files are read. Pass a Polars scan of it instead."
        )
    return PolarsEngine(_SCANS[suffix](url))


def _open_local(location: str, types: Mapping[str, DataType], columns: Sequence[str]) -> PolarsEngine:
    path = Path(location).expanduser()
    if (path / "_delta_log").is_dir():
        raise RuleError("It is a Delta table. Pass `pl.scan_delta(path)`, which leaves out removed files.")
    files = _files(path)
    suffixes = sorted({file.suffix.lower() for file in files})
    if len(suffixes) > 1 or suffixes[0] not in _SUFFIXES:
        raise RuleError(f"Data files end in one of {', '.join(_SUFFIXES)}; found {' and '.join(suffixes)}.")
    if suffixes[0] in _SCANS:
        return PolarsEngine(_SCANS[suffixes[0]](files, glob=False, hive_partitioning=not path.is_file()))
    if suffixes[0] in _TEXT_TABLES:
        return open_csv(csv_files(files, [*types, *columns]), types)
    if suffixes[0] in _JSON_LINES and sum(file.stat().st_size for file in files) > _STREAMED_JSON_BYTES:
        return open_json_lines(text_files(files))
    texts = ((read_text(file, limit_mb=MOST_JSON_MB), str(file)) for file in files)
    return open_in_memory([record for text, name in texts for record in parse_records(text, name)])


def _files(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    if path.is_dir():
        found = [file for file in path.rglob("[!._]*") if file.suffix.lower() in _SUFFIXES]
    else:
        found = [Path(name) for name in glob.glob(str(path), recursive=True)]  # noqa: PTH207
    if files := sorted(file for file in found if file.is_file()):
        return files
    raise RuleError("There is no data file there. Check the path.")
