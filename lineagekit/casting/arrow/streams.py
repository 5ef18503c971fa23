"""Casting a stream of Arrow batches, holding no more of it than the options need."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import replace

import polars as pl
import pyarrow as pa

from lineagekit.casting.arrow.foreign_tables import cast_hosted, loaded
from lineagekit.casting.arrow.tables import ArrowHost, as_type, output_schema
from lineagekit.casting.fields import Field
from lineagekit.casting.plan import CastPlan
from lineagekit.casting.polars.columns import run
from lineagekit.casting.polars.frames import cast_eagerly, filtered
from lineagekit.casting.polars.keys import bad_keys_of
from lineagekit.casting.polars.rows import chosen_rows, thinned
from lineagekit.engines.polars.compiler import exact_column
from lineagekit.model.hidden_columns import BAD_KEY

Planned = tuple[pa.Table, Field, CastPlan]
"""A batch, its schema and the plan for it. Batches of one stream may differ in schema."""


def cast_batches(batches: Iterable[Planned]) -> Iterator[pa.Table]:
    seen: set[str] = set()
    count = 0
    remaining = iter(batches)
    for table, source, plan in remaining:
        if plan.sampling or plan.order_by:
            yield _reduced((table, source, plan), remaining)
            return
        if plan.unique_by:
            table = _unseen(table, source, plan, seen)
        else:
            table = cast_hosted(ArrowHost(table), source, replace(plan, row_limit=None), False).data
        yield table if plan.row_limit is None else table.slice(0, plan.row_limit - count)
        count += len(table)
        if plan.row_limit is not None and count >= plan.row_limit:
            return


def _cast(table: pa.Table, source: Field, plan: CastPlan) -> pl.DataFrame:
    """Every key gets a column for its bad values, as another batch may have some."""
    frame, plan = loaded(ArrowHost(table), source.names, plan, plan.columns)
    data, bad = cast_eagerly(filtered(frame, plan), plan)
    blanks = [pl.lit(None, pl.String).alias(BAD_KEY + key) for key in plan.keys if key not in bad]
    kept = [*plan.target.names, *plan.order_by, *plan.unique_by, *(BAD_KEY + key for key in plan.keys)]
    return data.with_columns(blanks)[list(dict.fromkeys(kept))]


def _as_table(frame: pl.DataFrame, plan: CastPlan, source: pa.Schema) -> pa.Table:
    schema = output_schema(plan, source)
    columns = [as_type(frame[c.name].to_arrow(), c, schema.field(c.name)) for c in plan.columns]
    return pa.table(columns, schema=schema)


def _unseen(table: pa.Table, source: Field, plan: CastPlan, seen: set[str]) -> pa.Table:
    frame = _cast(table, source, plan)
    bad = [name for name in bad_keys_of(plan.unique_by, plan) if frame[name].count()]
    frame = frame.unique(list(map(exact_column, [*plan.unique_by, *bad])), keep="first", maintain_order=True)
    keys = [repr(key) for key in zip(*(_comparable(frame[name]) for name in plan.unique_by), strict=True)]
    for name in bad:
        keys = [
            key if text is None else f"{key}{name, text}" for key, text in zip(keys, frame[name], strict=True)
        ]
    is_new = pl.Series([key not in seen for key in keys], dtype=pl.Boolean)
    seen.update(keys)
    return _as_table(frame.filter(is_new), plan, table.schema)


def _comparable(values: pl.Series) -> list[object]:
    """Values whose `repr` is the same just when they are the same key. Python's times lack nanoseconds."""
    if values.dtype.is_float():
        return [None if value is None else value + 0.0 for value in values]
    return (values.to_physical() if values.dtype.is_temporal() else values).to_list()


def _reduced(first: Planned, rest: Iterator[Planned]) -> pa.Table:
    """Any later batch may hold an earlier row, so the result is held until the stream ends."""
    table, _, plan = first
    plan = replace(plan, fallible_keys=plan.keys)
    held, pending = [_cast(*first)], 0
    for batch in rest:
        held.append(_cast(*batch))
        pending += len(held[-1])
        if pending >= len(held[0]):
            held, pending = [run(thinned(pl.concat(held).lazy(), plan))], 0
    return _as_table(run(chosen_rows(pl.concat(held).lazy(), plan)), plan, table.schema)


def regrouped(
    tables: Iterable[pa.Table], row_size: int | None, byte_size: int | None
) -> Iterator[pa.RecordBatch]:
    """Batches as full as the caps allow. A row that is over `byte_size` by itself travels alone."""
    held: list[pa.RecordBatch] = []
    rows = size = 0
    for batch in (batch for table in tables for batch in table.to_batches()):
        if row_size is None and byte_size is None:
            yield batch
            continue
        while len(batch):
            count = _fitting(batch, row_size and row_size - rows, byte_size and byte_size - size)
            if held and not batch.schema.equals(held[0].schema):
                count = 0
            if count or not held:
                taken = batch.slice(0, max(count, 1))
                batch = batch.slice(len(taken))
                held.append(taken)
                rows += len(taken)
                size += taken.nbytes
            if len(batch) or rows == row_size:
                yield from _joined(held)
                held, rows, size = [], 0, 0
    yield from _joined(held)


def _fitting(batch: pa.RecordBatch, rows: int | None, size: int | None) -> int:
    most = len(batch) if rows is None else min(rows, len(batch))
    if size is None:
        return most
    return bisect_right(range(1, most + 1), size, key=lambda count: int(batch.slice(0, count).nbytes))


def _joined(batches: list[pa.RecordBatch]) -> list[pa.RecordBatch]:
    return batches if len(batches) < 2 else list(pa.Table.from_batches(batches).combine_chunks().to_batches())
