"""What the options of one of Polars' readers make of a dataset's rows."""

import io
from collections.abc import Callable, Mapping
from typing import Any

import polars as pl

RESHAPING = frozenset(
    ["columns", "include_file_paths", "n_rows", "new_columns", "row_index_name", "row_index_offset"]
) | {"with_column_names"}


def as_read(
    frame: pl.LazyFrame,
    reader: str,
    options: Mapping[str, Any],
    date_format: Callable[[str], str | None] = lambda column: None,
) -> pl.LazyFrame:
    """`frame` has the columns and types that are declared for the file."""
    if reader.endswith("_csv"):
        frame = _typed_as_csv_is(_named_as_csv_is(frame, options), options, date_format)
    return reshaped(frame, options)


def _named_as_csv_is(frame: pl.LazyFrame, options: Mapping[str, Any]) -> pl.LazyFrame:
    stored, names = frame.collect_schema().names(), list(options.get("schema") or ())
    if not options.get("has_header", True) and not names and not options.get("new_columns"):
        names = pl.read_csv(io.StringIO(",".join("0" * len(stored))), has_header=False).columns
    is_renamed = len(names) == len(stored) and set(names) != set(stored)
    return frame.rename(dict(zip(stored, names, strict=True))) if is_renamed else frame


def _typed_as_csv_is(
    frame: pl.LazyFrame, options: Mapping[str, Any], date_format: Callable[[str], str | None]
) -> pl.LazyFrame:
    schema = frame.collect_schema()
    changed = {}
    for name, dtype in _types_read(schema, options).items():
        if name not in schema or schema[name] == dtype:
            continue
        changed[name] = dtype
        if dtype == pl.String and schema[name].is_temporal() and (format_ := date_format(name)):
            frame = frame.with_columns(pl.col(name).cast(pl.Datetime).dt.strftime(format_))
    return frame.cast(changed, strict=False) if changed else frame


def _types_read(declared: pl.Schema, options: Mapping[str, Any]) -> dict[Any, Any]:
    """A column that is declared as a date is still text to a scan that does not parse dates."""
    stated = options.get("schema") or options.get("schema_overrides") or options.get("dtypes") or {}
    types = dict(stated) if hasattr(stated, "keys") else dict(zip(declared, stated, strict=False))
    is_all_text = options.get("infer_schema") is False or options.get("infer_schema_length", 1) == 0
    for name, dtype in declared.items():
        if is_all_text or (dtype.is_temporal() and not options.get("try_parse_dates")):
            types.setdefault(name, pl.String)
    return types


def reshaped(frame: pl.LazyFrame, options: Mapping[str, Any]) -> pl.LazyFrame:
    if chosen := options.get("columns"):
        chosen = [chosen] if isinstance(chosen, str) else chosen
        frame = frame.select(name if isinstance(name, str) else pl.nth(name) for name in chosen)
    renaming = options.get("with_column_names")
    if names := renaming(frame.collect_schema().names()) if renaming else options.get("new_columns"):
        frame = frame.rename(dict(zip(frame.collect_schema(), names, strict=False)))
    if options.get("n_rows"):
        frame = frame.head(options["n_rows"])
    if options.get("row_index_name"):
        frame = frame.with_row_index(options["row_index_name"], options.get("row_index_offset") or 0)
    if options.get("include_file_paths"):
        frame = frame.with_columns(pl.lit("").alias(options["include_file_paths"]))
    return frame
