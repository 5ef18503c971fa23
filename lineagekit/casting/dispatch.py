"""Choosing the engine from the object, and importing it only then."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NoReturn

import polars as pl

from lineagekit.casting.arrow.foreign_tables import cast_hosted
from lineagekit.casting.fields import Field, schema_with
from lineagekit.casting.losses import Losses
from lineagekit.casting.plan import is_pii, make_plan
from lineagekit.casting.polars.columns import lazily
from lineagekit.casting.polars.frames import alarms, cast_frame
from lineagekit.casting.reconciling import exact_type
from lineagekit.casting.results import CastResult
from lineagekit.casting.schemas import as_field
from lineagekit.engines.cast_rules import match_name
from lineagekit.engines.files.records import package_of
from lineagekit.engines.polars.casts import polars_type
from lineagekit.model.types import ANY
from lineagekit.types.errors import CastError

if TYPE_CHECKING:
    from lineagekit.casting.arrow.streams import Planned
    from lineagekit.casting.options import CastOptions

_ROW_OPTIONS = ("predicate", "unique_by", "order_by", "time_sample_by", "row_limit")


def cast_any(obj: Any, options: "CastOptions", *, quarantine: bool) -> CastResult[Any]:
    casts = options.target is not None and not options.checked_cast
    if not (casts or quarantine or _row_options(options) or options.row_size or options.byte_size):
        return CastResult(obj, None, dict)
    engines = {"polars": _polars, "pyarrow": _arrow, "pandas": _pandas, "pyspark": _spark}
    return engines.get(package_of(obj), _stream)(obj, options, quarantine)


def _row_options(options: "CastOptions") -> list[str]:
    return [name for name in _ROW_OPTIONS if getattr(options, name) is not None]


def _unsupported(obj: object) -> NoReturn:
    raise TypeError(
        f"a {type(obj).__name__} cannot be cast. Give a Polars frame, series or expression, an Arrow array, "
        "table or stream of batches, a pandas frame or series, or a Spark DataFrame"
    )


def _polars(obj: Any, options: "CastOptions", quarantine: bool) -> CastResult[Any]:
    if isinstance(obj, pl.Expr):
        if quarantine or options._unless_safe is Losses.COUNTED:
            _no_report()
        return CastResult(_expression(obj, options), None, _no_report)
    if isinstance(obj, pl.Series):
        name, single = _one_column(obj.name, as_field(obj), options)
        result = _each(
            _polars(obj.to_frame(name), single, quarantine), lambda frame: frame[name].alias(obj.name)
        )
        return (
            replace(result, data=result.data.alias(name))
            if options.target and options.target.name
            else result
        )
    if not isinstance(obj, pl.DataFrame | pl.LazyFrame):
        _unsupported(obj)
    plan = make_plan(options, as_field(obj))
    frame: Any = obj
    return cast_frame(frame, plan, quarantine, plan.target.names)


def _one_column(name: str, source: Field, options: "CastOptions") -> tuple[str, "CastOptions"]:
    """A lone column's name as a table's only column, and the options for that table."""
    target: Field | None = options.target
    if target is None:
        return name or "value", options
    if source.dtype.family != "struct":
        target = _own_field(name, target)
    column = target.name or name or "value"
    if options.source and is_pii(_own_field(name, options.source)):
        target = _as_pii(target)
    return column, options.with_target(schema_with([replace(target, name=column)]))


def _own_field(name: str, target: Field) -> Field:
    """A lone column's part of a table's schema, if that lists it."""
    found = None if target.name else match_name(name, target.names, [])
    if found is None:
        return target
    own = target.fields[target.names.index(found)]
    return _as_pii(own) if is_pii(target) else own


def _as_pii(column: Field) -> Field:
    return replace(column, metadata={**column.metadata, "pii": True})


def _each(result: CastResult[Any], unwrap: Any) -> CastResult[Any]:
    quarantined = None if result.quarantined is None else unwrap(result.quarantined)
    return replace(result, data=unwrap(result.data), quarantined=quarantined)


def _expression(expr: pl.Expr, options: "CastOptions") -> pl.Expr:
    if names := _row_options(options):
        raise CastError(f"{names[0]} chooses rows, which an expression cannot do; cast the frame instead")
    if options.target is None or options.checked_cast:
        return expr
    own = expr.meta.output_name(raise_if_undetermined=False) or ""
    source: Field | None = options.source
    if source and source.fields and own in source.names:
        source = source.fields[source.names.index(own)]
    if source is None:
        target = _own_field(own, options.target)
        cast = expr.map_batches(options.with_target(target).cast, return_dtype=_declared_type(target))
    else:
        name, single = _one_column(own, source, options)
        plan = make_plan(single, schema_with([replace(source, name=name)]))
        cast = lazily(expr, plan.columns[0], options.safe)
        for alarm in alarms(plan, [(plan.columns[0], expr)]):
            cast = pl.when(alarm).then(cast)
    return cast.alias(options.target.name or own) if options.target.name or own else cast.name.keep()


def _declared_type(target: Field) -> pl.DataType:
    if exact_type(target.dtype, ANY) != target.dtype or target.dtype == ANY:
        raise CastError(
            f"what {target.dtype} means depends on the expression's own type; give it as `source=`"
        )
    return polars_type(target.dtype)


def _no_report() -> NoReturn:
    raise CastError("losses are reported and quarantined for frames and columns, not expressions or streams")


def _arrow(obj: Any, options: "CastOptions", quarantine: bool) -> CastResult[Any]:
    import pyarrow as pa

    from lineagekit.casting.arrow.streams import regrouped
    from lineagekit.casting.arrow.tables import ArrowHost

    if isinstance(obj, pa.Array | pa.ChunkedArray):
        name, options = _one_column("", as_field(obj), options)
        result = _each(_arrow(pa.table({name: obj}), options, quarantine), lambda table: table.column(0))
        return _each(result, _one_array) if isinstance(obj, pa.Array) else result
    if isinstance(obj, pa.RecordBatch):
        return _each(_arrow(pa.table(obj), options, quarantine), _one_batch)
    if not isinstance(obj, pa.Table):
        return _stream(obj, options, quarantine)
    source = as_field(obj)
    result = cast_hosted(ArrowHost(obj), source, make_plan(options, source), quarantine)
    if options.row_size or options.byte_size:
        batches = regrouped([result.data], options.row_size, options.byte_size)
        return replace(result, data=pa.Table.from_batches(batches, result.data.schema))
    return result


def _one_array(column: Any) -> Any:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def _one_batch(table: Any) -> Any:
    import pyarrow as pa

    return pa.record_batch([_one_array(column) for column in table.columns], schema=table.schema)


def _stream(obj: Any, options: "CastOptions", quarantine: bool) -> CastResult[Any]:
    is_list = isinstance(obj, list | tuple) and all(package_of(item) == "pyarrow" for item in obj)
    if not (is_list or isinstance(obj, Iterator) or hasattr(obj, "read_next_batch")):
        _unsupported(obj)
    if quarantine or options._unless_safe is Losses.COUNTED:
        _no_report()
    import pyarrow as pa

    from lineagekit.casting.arrow.streams import cast_batches, regrouped
    from lineagekit.casting.arrow.tables import output_schema

    batches: Any = regrouped(cast_batches(_planned(obj, options)), options.row_size, options.byte_size)
    if isinstance(obj, pa.RecordBatchReader):
        schema = output_schema(make_plan(options, as_field(obj)), obj.schema)
        batches = pa.RecordBatchReader.from_batches(schema, batches)
    return CastResult(list(batches) if is_list else batches, None, _no_report)


def _planned(batches: Iterable[Any], options: "CastOptions") -> Iterator["Planned"]:
    import pyarrow as pa

    schema = None
    for batch in batches:
        if not isinstance(batch, pa.RecordBatch | pa.Table):
            raise TypeError(f"a stream must hold Arrow batches, not {type(batch).__name__}")
        if schema is None or not batch.schema.equals(schema):
            schema, source = batch.schema, as_field(batch)
            plan = make_plan(options, source)
        yield pa.table(batch), source, plan


def _pandas(obj: Any, options: "CastOptions", quarantine: bool) -> CastResult[Any]:
    import pandas as pd

    from lineagekit.casting.arrow.pandas import PandasHost

    if not isinstance(obj, pd.Series | pd.DataFrame):
        _unsupported(obj)
    source = as_field(obj)
    if isinstance(obj, pd.DataFrame):
        return cast_hosted(PandasHost(obj, source), source, make_plan(options, source), quarantine)
    name, single = _one_column(source.name, source, options)
    result = _each(
        _pandas(obj.to_frame(name), single, quarantine), lambda frame: frame[name].rename(obj.name)
    )
    return (
        replace(result, data=result.data.rename(name)) if options.target and options.target.name else result
    )


def _spark(obj: Any, options: "CastOptions", quarantine: bool) -> CastResult[Any]:
    from pyspark.sql import DataFrame

    from lineagekit.casting.spark.frames import cast_spark

    if not isinstance(obj, DataFrame):
        _unsupported(obj)
    return cast_spark(obj, make_plan(options, as_field(obj)), quarantine)
