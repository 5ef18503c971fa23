"""The columns of a data file, glob or folder. No value gets into a result or an error."""

import glob
import os
import re
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import polars as pl

from lineagekit.engines.expr.nodes import RuleError
from lineagekit.engines.files.csv.columns import csv_columns
from lineagekit.engines.files.csv.scans import csv_files, scan_rows
from lineagekit.engines.files.headers import are_values
from lineagekit.engines.files.json_lines import json_source
from lineagekit.engines.files.open import MOST_JSON_MB, open_file
from lineagekit.engines.files.text import TextFile, text_files
from lineagekit.engines.files.twin_keys import twin_keys
from lineagekit.model.errors import LineageError
from lineagekit.model.io.files import MEGABYTE
from lineagekit.model.types import ANY, DataType
from lineagekit.types.polars import from_polars_type

_FORMATS = {
    **dict.fromkeys([".parquet", ".pq"], "Parquet"),
    **dict.fromkeys([".arrow", ".arrows", ".ipc", ".feather"], "IPC"),
    **dict.fromkeys([".csv", ".tsv", ".psv", ".txt"], "CSV"),
    **dict.fromkeys([".ndjson", ".jsonl"], "NDJSON"),
    ".json": "JSON",
}
_OPENINGS = {b"PAR1": "Parquet", b"ARROW1": "IPC"}
_PART = re.compile(r"part[-_.]|(data_)?\d+\.|[0-9a-f-]{32,}")
_NO_HEADER = "Its first row looks like data, so its columns are numbered as Polars numbers them."


class FileColumns(NamedTuple):
    types: Mapping[str, DataType]
    notes: Sequence[str] = ()


def file_columns(location: str, root: Path, expected: Mapping[str, DataType]) -> FileColumns:
    """`location` is a URL, or a path from `root`. An error's text is to follow the location's name.

    `expected` says what a CSV file should hold.
    """
    if "://" in location:
        return _remote_columns(location)
    path = root / Path(location).expanduser()
    if _is_delta(path):
        return _delta_columns(path)
    files = _files(location, root)
    formats = {_format_of(file) for file in files}
    if len(formats) > 1:
        raise LineageError("It holds files of several formats. Name them with a glob, such as `*.parquet`.")
    if (format_ := formats.pop()) is None:
        raise LineageError("It is not Parquet, CSV, JSON, IPC or Delta. Write its columns in a schema file.")
    with _quoting_no_data(format_):
        if format_ in ("Parquet", "IPC"):
            return FileColumns(_binary_columns(files, format_, _fixed_part(path)))
        return _csv_columns(files, expected) if format_ == "CSV" else _json_columns(files, format_)


def first_csv_columns(location: Path, most_rows: int) -> Mapping[str, DataType]:
    """The columns of a CSV file, or of the first that a glob finds, judged by its first rows."""
    with _quoting_no_data("CSV"):
        return _csv_columns(_files(str(location), location.parent)[:1], {}, most_rows).types


def csv_separator(location: Path) -> str:
    """That of a CSV file, or of the first that a glob finds."""
    [file] = csv_files(_files(str(location), location.parent)[:1])
    return file.layout.dialect.separator


def datasets_in(path: Path, is_one: Callable[[Path], bool]) -> Iterator[Path]:
    """Each data file under a folder, and each folder that is one dataset. Another path stands for itself."""
    children = _visible_children(path) if path.is_dir() else []
    if _are_parts_of_one(children) or _is_delta(path) or is_one(path):
        yield path
        return
    for child in children:
        if child.is_dir() and not child.is_symlink() and _data_files_under(child):
            yield from datasets_in(child, is_one)
        elif child.is_file() and _format_of(child):
            yield child


def _are_parts_of_one(children: list[Path]) -> bool:
    is_partitioned = any(child.is_dir() and "=" in child.name for child in children)
    return is_partitioned or all(child.is_file() and _PART.match(child.name) for child in children)


def _is_delta(path: Path) -> bool:
    return (path / "_delta_log").is_dir()


def _visible_children(folder: Path) -> list[Path]:
    """Writers mark their logs and unfinished files with `_` or `.`."""
    return sorted(child for child in folder.iterdir() if not child.name.startswith(("_", ".")))


def _data_files_under(folder: Path) -> list[Path]:
    return [
        file
        for child in _visible_children(folder)
        for file in (_data_files_under(child) if child.is_dir() and not child.is_symlink() else [child])
        if file.is_file() and _format_of(file)
    ]


def _files(location: str, root: Path) -> list[Path]:
    pattern = Path(location).expanduser()
    if (root / pattern).is_file():
        return [root / pattern]
    if (root / pattern).is_dir():
        found = _data_files_under(root / pattern)
    else:
        found = [root / name for name in glob.glob(str(pattern), root_dir=root, recursive=True)]  # noqa: PTH207
    if files := sorted(file for file in found if file.is_file() and file.stat().st_size):
        return files
    raise LineageError("There is no data file there. Pull on a machine that has it.")


def _fixed_part(path: Path) -> Path:
    """`path`, up to its first wildcard."""
    return next(folder for folder in (path, *path.parents) if folder.exists())


def _format_of(file: Path) -> str | None:
    if known := _FORMATS.get(Path(file.name.lower().removesuffix(".gz")).suffix):
        return known
    with file.open("rb") as stream:
        opening = stream.read(8)
    return next((format_ for mark, format_ in _OPENINGS.items() if opening.startswith(mark)), None)


@contextmanager
def _quoting_no_data(format_: str) -> Iterator[None]:
    """Polars' own messages quote the text that it could not parse."""
    broken = LineageError(f"It is not valid {format_}, or its rows do not fit together. Export it again.")
    try:
        yield
    except RuleError as error:
        raise (broken if str(error).startswith("Polars says") else LineageError(str(error))) from None
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, EOFError, zlib.error):
        raise broken from None
    except OSError as error:
        raise (error if error.strerror else broken) from None


def _types(schema: Mapping[str, pl.DataType]) -> dict[str, DataType]:
    return {name: from_polars_type(dtype) or ANY for name, dtype in schema.items()}


def _remote_columns(url: str) -> FileColumns:
    if _FORMATS.get(PurePosixPath(url).suffix.lower() or ".parquet") not in ("Parquet", "IPC"):
        raise LineageError("From a URL, only Parquet and IPC are read. Write its columns in a schema file.")
    try:
        return FileColumns(open_file(url, {}).schema)
    except LineageError as error:
        raise LineageError(str(error.__cause__ or error)) from error


def _delta_columns(path: Path) -> FileColumns:
    if find_spec("deltalake") is None:
        raise LineageError("A Delta table needs the package deltalake. Install it: pip install deltalake")
    from deltalake.exceptions import DeltaError

    with _quoting_no_data("Delta"):
        try:
            return FileColumns(_types(pl.scan_delta(str(path)).collect_schema()))
        except DeltaError:
            raise LineageError(
                "Its Delta log cannot be read. Check that the table was copied whole."
            ) from None


def _binary_columns(files: list[Path], format_: str, base: Path) -> dict[str, DataType]:
    """Those of the first file, as in Polars, and of the hive partitions below `base`."""
    first = files[0]
    with first.open("rb") as stream:
        if stream.read(4) == b"\xff" * 4:
            return _types(pl.read_ipc_stream(first, n_rows=0).schema)
    scan = pl.scan_parquet if format_ == "Parquet" else pl.scan_ipc
    own = scan(first, glob=False, hive_partitioning=False).collect_schema()
    keys = {folder.partition("=")[0] for folder in first.relative_to(base).parent.parts if "=" in folder}
    whole = scan(files, glob=False, hive_partitioning=True).collect_schema() if keys else own
    return _types({name: dtype for name, dtype in whole.items() if name in own or name in keys})


def _csv_columns(
    paths: list[Path], expected: Mapping[str, DataType], most_rows: int | None = None
) -> FileColumns:
    files = csv_files(paths, expected)
    if not files[0].layout.has_names:
        # The scan leaves out the first row only after it has chosen the types.
        rows = scan_rows(
            files[:1], line_by_line=bool(most_rows), most_rows=most_rows, infer_schema_length=None
        )
        return FileColumns(_types(rows.collect_schema()), [_NO_HEADER])
    return FileColumns(*csv_columns([file for file in files if file.layout.has_names], expected, most_rows))


def _json_columns(files: list[Path], format_: str) -> FileColumns:
    frames = [_json_frame(file, format_) for file in text_files(files)]
    records = pl.concat(frames, how="diagonal_relaxed")
    types = _types(records.collect_schema())
    if are_values(types):
        raise LineageError("Its keys look like data and not like names. Write its columns in a schema file.")
    # Deeper keys may be data, which no note shows.
    twins = dict.fromkeys(cause for path, cause in twin_keys(records).items() if len(path) == 1)
    notes = [f"Two columns may be one: {cause}." for cause in twins]
    return FileColumns({name: _without_data_keys(type_) for name, type_ in types.items()}, notes)


def _json_frame(file: TextFile, format_: str) -> pl.LazyFrame:
    """People call a file of JSON lines `.json` too."""
    with file.open() as text:
        has_lines = format_ == "NDJSON" or re.match(r"\s*\{.*\}\s*\n\s*\{", text.read(MEGABYTE))
    with json_source([file]) as source:
        if has_lines:
            return pl.scan_ndjson(
                source, schema=pl.scan_ndjson(source, infer_schema_length=None).collect_schema()
            )
        with source[0].open("rb") if isinstance(source, list) else source as stream:
            if stream.seek(0, os.SEEK_END) > MOST_JSON_MB * MEGABYTE:
                raise LineageError(
                    f"It is over the limit of {MOST_JSON_MB} MB. Write its columns in a schema file."
                )
            stream.seek(0)
            return pl.read_json(stream, infer_schema_length=None).lazy()


def _without_data_keys(type_: DataType) -> DataType:
    if type_.family == "struct" and are_values(type_.names):
        return DataType("struct")
    return replace(type_, items=tuple(map(_without_data_keys, type_.items)))
