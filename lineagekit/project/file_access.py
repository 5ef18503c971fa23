"""Standing in for Polars' readers and writers while a step runs: it needs no data, and overwrites none."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NoReturn

import polars as pl

from lineagekit.model.catalog import Catalog, Entry

_FORMATS = ("parquet", "csv", "ipc", "ndjson", "delta")
_RESHAPING_OPTIONS = ("new_columns", "row_index_name", "row_index_offset", "include_file_paths", "n_rows")

Source = Callable[[Entry], pl.LazyFrame | None]
"""Gives a dataset's frame, or None to have its file scanned."""


class Collects(BaseException):
    """Stops a step that leaves its lazy plan. The step's own `except Exception` must not catch it."""


@dataclass
class FileAccess:
    """What a step read and meant to write."""

    catalog: Catalog
    source: Source
    label: Callable[[pl.LazyFrame, str], pl.LazyFrame]
    """Applied to each file that is really scanned, with its dataset's name."""
    stays_lazy: bool = False
    """`read_*` gives a LazyFrame too, and collecting one raises `Collects`."""
    scanned: list[str] = field(default_factory=list)
    written: list[tuple[str, pl.LazyFrame]] = field(default_factory=list)

    @contextmanager
    def installed(self) -> Iterator[None]:
        with ExitStack() as stack:
            for format_ in _FORMATS:
                scan = partial(self._scan, format_, getattr(pl, f"scan_{format_}"))
                scanner, reader = (partial(scan, getattr(pl, f"{v}_{format_}")) for v in ("scan", "read"))
                stack.enter_context(_replaced(pl, f"scan_{format_}", scanner))
                stack.enter_context(_replaced(pl, f"read_{format_}", partial(self._read, reader)))
            if self.stays_lazy:
                stack.enter_context(_replaced(pl.LazyFrame, "collect", _stop))
                stack.enter_context(_replaced(pl, "collect_all", _stop))
            for owner, verb in ((pl.LazyFrame, "sink_"), (pl.DataFrame, "write_")):
                for name in [name for name in vars(owner) if name.startswith(verb)]:
                    stack.enter_context(_replaced(owner, name, self._writer(getattr(owner, name))))
            yield

    def _read(self, reader: Any, *arguments: Any, **options: Any) -> Any:
        frame = reader(*arguments, **options)
        return frame.collect() if isinstance(frame, pl.LazyFrame) and not self.stays_lazy else frame

    def _scan(self, format_: str, scan: Any, real: Any, source: Any, *arguments: Any, **options: Any) -> Any:
        if not isinstance(source, str | os.PathLike):
            return real(source, *arguments, **options)
        self.scanned.append(os.fspath(source))
        entry = self.catalog.at(os.fspath(source))
        reshaping = {name: options.pop(name, None) for name in (*_RESHAPING_OPTIONS, "columns")}
        frame = self.source(entry)
        if frame is None and options.get("schema"):
            frame = self.label(pl.LazyFrame(schema=options["schema"]), entry.name)
        elif frame is None:
            frame = self.label(scan(source, *arguments, **options), entry.name)
        elif format_ == "csv":
            frame = _typed_as_csv_is(frame, options)
        return _reshaped(frame, reshaping)

    def _writer(self, real: Any) -> Any:
        def write(frame: pl.LazyFrame | pl.DataFrame, *arguments: Any, **options: Any) -> Any:
            named = (options.get(key) for key in ("path", "file", "target", "table_name", "workbook"))
            target = arguments[0] if arguments else next(filter(None, named), None)
            if target is None or hasattr(target, "getvalue"):
                return real(frame, *arguments, **options)
            path = getattr(target, "_base_path", None) or getattr(target, "name", None) or ""
            if path := os.fspath(target) if isinstance(target, str | os.PathLike) else str(path):
                self.written.append((path, frame.lazy()))
            return frame if options.get("lazy") else None

        return write


def _stop(*arguments: Any, **options: Any) -> NoReturn:
    raise Collects


@contextmanager
def _replaced(owner: Any, name: str, stand_in: Any) -> Iterator[None]:
    real = getattr(owner, name)
    setattr(owner, name, stand_in)
    try:
        yield
    finally:
        setattr(owner, name, real)


def _typed_as_csv_is(frame: pl.LazyFrame, options: dict[str, Any]) -> pl.LazyFrame:
    """A column that is declared as a date is still text to a scan that does not parse dates."""
    schema = frame.collect_schema()
    stated = options.get("schema") or options.get("schema_overrides") or {}
    types = dict(stated) if hasattr(stated, "keys") else dict(zip(schema, stated, strict=False))
    all_text = options.get("infer_schema") is False or options.get("infer_schema_length", 1) == 0
    for name, dtype in schema.items():
        if all_text or (dtype.is_temporal() and not options.get("try_parse_dates")):
            types.setdefault(name, pl.String)
    changed = {name: dtype for name, dtype in types.items() if name in schema and schema[name] != dtype}
    return frame.cast(changed, strict=False) if changed else frame


def _reshaped(frame: pl.LazyFrame, options: dict[str, Any]) -> pl.LazyFrame:
    if options["columns"]:
        frame = frame.select(name if isinstance(name, str) else pl.nth(name) for name in options["columns"])
    if options["new_columns"]:
        frame = frame.rename(dict(zip(frame.collect_schema(), options["new_columns"], strict=False)))
    if options["n_rows"]:
        frame = frame.head(options["n_rows"])
    if options["row_index_name"]:
        frame = frame.with_row_index(options["row_index_name"], options["row_index_offset"] or 0)
    if options["include_file_paths"]:
        frame = frame.with_columns(pl.lit("").alias(options["include_file_paths"]))
    return frame
