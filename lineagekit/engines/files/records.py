"""pandas, Arrow, records and JSON as Polars frames, and their rows back again as they came."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from decimal import Decimal
from functools import cache, partial
from pathlib import Path
from typing import Any

import polars as pl

from lineagekit.engines.files.twin_keys import twin_keys
from lineagekit.engines.polars.engine import Added, PolarsEngine
from lineagekit.model.errors import LineageError
from lineagekit.model.io.pasting import without_fence

EXACT_FLOATS = 2**53
TOO_LARGE_FOR_FLOATS = "it mixes floats with integers that are too large for a float"

_NOT_SPACE = re.compile(r"\S")


def package_of(data: object) -> str:
    """The library that `data` belongs to, found without importing any."""
    packages = [kind.__module__.partition(".")[0].lstrip("_") for kind in type(data).__mro__]
    known = ("polars", "pandas", "pyarrow", "duckdb", "psycopg", "pyspark")
    return next((package for package in packages if package in known), packages[0])


def to_frame(data: Any) -> pl.DataFrame:
    return open_in_memory(data).frame.collect()


def open_in_memory(data: Any) -> PolarsEngine:
    if isinstance(data, pl.DataFrame):
        return PolarsEngine(data.lazy(), restore=lambda rows, added: _polars_rows(data, rows, added))
    if isinstance(data, list | tuple):
        return _open_records(data)
    if package_of(data) == "pandas" and hasattr(data, "columns"):
        return _open_pandas(data)
    if package_of(data) == "pyarrow" and hasattr(data, "append_column"):
        return _open_arrow(data)
    if hasattr(data, "__arrow_c_stream__") and not hasattr(data, "dtype"):
        return open_in_memory(pl.DataFrame(data))
    raise LineageError(
        f"A {type(data).__name__} cannot be checked. Give a Polars, pandas, Arrow or Spark frame, a DuckDB "
        "relation, a file's path, JSON, a list of dicts, or a connection with `table=`."
    )


def parse_records(text: str, name: str) -> list[Any]:
    """A JSON array of objects, or one object on each line."""

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(record := dict(pairs)) < len(pairs):
            # The key may be data, so it is not quoted.
            line = text.count("\n", 0, start.start() if start else 0) + 1
            raise LineageError(f"{name} gives a key twice in one object, from line {line:,} on. Keep one.")
        return record

    text = without_fence(text)
    decoder, records, position = json.JSONDecoder(object_pairs_hook=without_repeats), [], 0
    try:
        while start := _NOT_SPACE.search(text, position):
            value, position = decoder.raw_decode(text, start.start())
            records += value if isinstance(value, list) else [value]
    except json.JSONDecodeError as error:
        raise LineageError(f"{name} is not valid JSON: {error.msg} (line {error.lineno}).") from error
    except (RecursionError, ValueError) as error:
        raise LineageError(f"{name} is nested too deeply, or holds too long a number.") from error
    return records


def _open_records(records: Sequence[Any]) -> PolarsEngine:
    for number, record in enumerate(records, 1):
        if not isinstance(record, Mapping):
            raise LineageError(f"Row {number} is a {type(record).__name__}. Each row must be a dict.")
    names = dict.fromkeys(name for record in records for name in record)
    notes: dict[str, str] = {}
    columns = [_from_values(str(name), [record.get(name) for record in records], notes) for name in names]

    def restore(rows: pl.Series, added: Added) -> list[Any]:
        if added is None:
            return [records[row] for row in rows]
        return [
            {**records[row], added[0]: value} for row, value in zip(rows, added[1].to_list(), strict=True)
        ]

    frame = pl.DataFrame(columns) if columns else pl.DataFrame([{}] * len(records))
    return PolarsEngine(frame.lazy(), restore=restore, notes=notes, twins=twin_keys(frame.lazy()))


def _from_values(name: str, values: list[Any], notes: dict[str, str]) -> pl.Series:
    if not values:
        return pl.Series(name, dtype=pl.Null)
    try:
        # Unlike a Series, a frame of records takes its nested types from every row.
        records = [{name: value} for value in _unmixed(values, name, notes)]
        series = pl.from_dicts(records, infer_schema_length=None).to_series()
        if series.dtype != pl.Object and series.null_count() == sum(value is None for value in values):
            return series
    except (pl.exceptions.PolarsError, TypeError, ValueError, OverflowError):
        pass
    return pl.Series(name, _as_text(values), pl.String)


def _unmixed(values: list[Any], path: str, notes: dict[str, str]) -> list[Any]:
    """The values as one kind, at any depth. Unlike kinds become text: Polars would turn `True` into 1."""
    kinds = {type(value) for value in values} - {type(None)}
    if kinds == {dict}:
        return _unmixed_members(values, path, notes)
    if kinds == {list}:
        return _unmixed_items(values, path, notes)
    if all(issubclass(kind, datetime) for kind in kinds):
        has_zones = any(value and value.tzinfo for value in values)
        return list(map(_in_utc, values)) if has_zones else values
    if len(kinds) == 1:
        return values
    if bool not in kinds and all(issubclass(kind, int | float | Decimal) for kind in kinds):
        return _unmixed_numbers(values, kinds, path, notes)
    notes[path] = f"it mixes values of type {' and '.join(sorted(kind.__name__ for kind in kinds))}"
    return _as_text(values)


def _unmixed_members(records: list[Any], path: str, notes: dict[str, str]) -> list[Any]:
    by_key: dict[Any, list[Any]] = {}
    for record in filter(None, records):
        for key, member in record.items():
            by_key.setdefault(key, []).append(member)
    members = {key: iter(_unmixed(found, f"{path}.{key}", notes)) for key, found in by_key.items()}
    return [record and {key: next(members[key]) for key in record} for record in records]


def _unmixed_items(lists: list[Any], path: str, notes: dict[str, str]) -> list[Any]:
    flat = [item for each in filter(None, lists) for item in each]
    items = iter(_unmixed(flat, f"{path}[]", notes))
    return [each and [next(items) for _ in each] for each in lists]


def _unmixed_numbers(values: list[Any], kinds: set[type], path: str, notes: dict[str, str]) -> list[Any]:
    if any(issubclass(kind, float) for kind in kinds):
        if any(isinstance(value, int) and abs(value) > EXACT_FLOATS for value in values):
            notes[path] = TOO_LARGE_FOR_FLOATS
            return _as_text(values)
        return [None if value is None else float(value) for value in values]
    if Decimal in kinds:
        return [None if value is None else Decimal(value) for value in values]
    return values


def _in_utc(moment: datetime | None) -> datetime | None:
    return moment and (moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC))


def _as_text(values: list[Any]) -> list[str | None]:
    return [None if value is None else str(value) for value in values]


def _distinct(names: list[str]) -> list[str]:
    if twins := [name for name, times in Counter(names).items() if times > 1]:
        raise LineageError(f"Two columns are named `{twins[0]}`. Rename one of them.")
    return names


def _open_arrow(data: Any) -> PolarsEngine:
    from lineagekit.types.arrow import to_series

    columns = [to_series(name, data[name]) for name in _distinct(data.column_names)]
    return PolarsEngine(
        pl.DataFrame(columns).lazy(), restore=partial(_arrow_rows, data), store=partial(_store_arrow, data)
    )


def _arrow_rows(data: Any, rows: pl.Series, added: Added) -> Any:
    chosen = data.take(rows.to_arrow())
    return chosen if added is None else chosen.append_column(added[0], added[1].to_arrow())


def _store_arrow(data: Any, rows: pl.Series, added: Added, path: Path) -> None:
    import pyarrow as pa
    from pyarrow import parquet

    try:
        parquet.write_table(pa.table(_arrow_rows(data, rows, added)), path)
    except pa.ArrowNotImplementedError as error:
        raise LineageError(f"Parquet cannot hold these rows ({error}). Use `split()` instead.") from error


def _open_pandas(data: Any) -> PolarsEngine:
    names = _distinct([str(name) for name in data.columns])
    notes: dict[str, str] = {}
    columns = [_from_pandas(name, data.iloc[:, position], notes) for position, name in enumerate(names)]

    def restore(rows: pl.Series, added: Added) -> Any:
        chosen = data.iloc[rows.to_numpy()]
        return chosen if added is None else chosen.assign(**{added[0]: added[1].to_list()})

    as_arrow = cache(lambda: _pandas_as_arrow(data, columns))

    def store(rows: pl.Series, added: Added, path: Path) -> None:
        _store_arrow(as_arrow(), rows, added, path)

    return PolarsEngine(pl.DataFrame(columns).lazy(), restore=restore, store=store, notes=notes)


def _pandas_as_arrow(data: Any, checked: list[pl.Series]) -> Any:
    """With its dtypes and its index. A column that Arrow cannot hold has the values that were `checked`."""
    import pandas as pd
    import pyarrow as pa

    frame = data.set_axis([column.name for column in checked], axis="columns")
    for column in checked:
        try:
            pa.array(frame[column.name], from_pandas=True)
        except (pa.ArrowException, TypeError, OverflowError):
            frame[column.name] = column.to_list()
    only_counts_rows = data.index.name is None and data.index.equals(pd.RangeIndex(len(data)))
    return pa.Table.from_pandas(frame, preserve_index=not only_counts_rows)


def _from_pandas(name: str, series: Any, notes: dict[str, str]) -> pl.Series:
    import pyarrow as pa

    from lineagekit.types.arrow import to_series

    if hasattr(series, "sparse"):
        series = series.sparse.to_dense()
    if series.dtype == object or series.dtype.kind == "c":
        gaps = series.isna().tolist()
        values = [value.tolist() if hasattr(value, "tolist") else value for value in series.tolist()]
        return _from_values(name, [None if gap else v for v, gap in zip(values, gaps, strict=True)], notes)
    # Arrow reads NaN as null where NumPy holds the column, and keeps it where the column has its own nulls.
    return to_series(name, pa.array(series, from_pandas=True))


def _polars_rows(data: pl.DataFrame, rows: pl.Series, added: Added) -> pl.DataFrame:
    return data[rows] if added is None else data[rows].with_columns(added[1])
