"""Choosing the engine from the object, and importing it only then."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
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
from lineagekit.casting.settings import CastSettings
from lineagekit.engines.cast_rules import match_name
from lineagekit.engines.files.records import package_of
from lineagekit.engines.polars.casts import polars_type
from lineagekit.model.types import ANY
from lineagekit.types.errors import CastError

if TYPE_CHECKING:
    from lineagekit.casting.arrow.streams import Planned

_ROW_OPTIONS = ("predicate", "unique_by", "order_by", "time_sample_by", "row_limit")


def cast_any(obj: Any, settings: CastSettings, *, quarantine: bool) -> CastResult[Any]:
    casts = settings.target is not None and not settings.checked_cast
    regroups = settings.row_size or settings.byte_size
    if not (casts or quarantine or regroups or _row_options(settings)):
        return CastResult(obj, None, dict)
    engines = {"polars": _polars, "pyarrow": _arrow, "pandas": _pandas, "pyspark": _spark}
    return engines.get(package_of(obj), _stream)(obj, settings, quarantine)


def _row_options(settings: CastSettings) -> list[str]:
    return [name for name in _ROW_OPTIONS if getattr(settings, name) is not None]


def _unsupported(obj: object) -> NoReturn:
    raise TypeError(
        f"a {type(obj).__name__} cannot be cast. Give a Polars frame, series or expression, an Arrow array, "
        "table or stream of batches, a pandas frame or series, or a Spark DataFrame"
    )


def _polars(obj: Any, settings: CastSettings, quarantine: bool) -> CastResult[Any]:
    if isinstance(obj, pl.Expr):
        if quarantine or settings.unless_safe is Losses.COUNTED:
            _no_report()
        return CastResult(_expression(obj, settings), None, _no_report)
    if isinstance(obj, pl.Series):
        name, single = _one_column(obj.name, as_field(obj), settings)
        result = _each(
            _polars(obj.to_frame(name), single, quarantine), lambda frame: frame[name].alias(obj.name)
        )
        return (
            replace(result, data=result.data.alias(name))
            if settings.target and settings.target.name
            else result
        )
    if not isinstance(obj, pl.DataFrame | pl.LazyFrame):
        _unsupported(obj)
    plan = make_plan(settings, as_field(obj))
    frame: Any = obj
    return cast_frame(frame, plan, quarantine, plan.target.names)


def _one_column(name: str, source: Field, settings: CastSettings) -> tuple[str, CastSettings]:
    """A lone column's name as a table's only column, and the options for that table."""
    target = settings.target
    if target is None:
        return name or "value", settings
    if source.dtype.family != "struct":
        target = _own_field(name, target)
    column = target.name or name or "value"
    if settings.source and is_pii(_own_field(name, settings.source)):
        target = _as_pii(target)
    return column, replace(settings, target=schema_with([replace(target, name=column)]))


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


def _expression(expr: pl.Expr, settings: CastSettings) -> pl.Expr:
    if names := _row_options(settings):
        raise CastError(f"{names[0]} chooses rows, which an expression cannot do; cast the frame instead")
    if settings.target is None or settings.checked_cast:
        return expr
    own = expr.meta.output_name(raise_if_undetermined=False) or ""
    source = settings.source
    if source and source.fields and own in source.names:
        source = source.fields[source.names.index(own)]
    if source is None:
        target = _own_field(own, settings.target)
        cast = expr.map_batches(
            _SeriesCast(replace(settings, target=target)).cast, return_dtype=_declared_type(target)
        )
    else:
        name, single = _one_column(own, source, settings)
        plan = make_plan(single, schema_with([replace(source, name=name)]))
        cast = lazily(expr, plan.columns[0], settings.safe)
        for alarm in alarms(plan, [(plan.columns[0], expr)]):
            cast = pl.when(alarm).then(cast)
    return cast.alias(settings.target.name or own) if settings.target.name or own else cast.name.keep()


@dataclass(frozen=True)
class _SeriesCast:
    """A cast that Polars calls once it knows the column. Unlike a closure, it can be pickled."""

    settings: CastSettings

    def cast(self, series: pl.Series) -> pl.Series:
        result: CastResult[pl.Series] = cast_any(series, self.settings, quarantine=False)
        return result.data


def _declared_type(target: Field) -> pl.DataType:
    if exact_type(target.dtype, ANY) != target.dtype or target.dtype == ANY:
        raise CastError(
            f"what {target.dtype} means depends on the expression's own type; give it as `source=`"
        )
    return polars_type(target.dtype)


def _no_report() -> NoReturn:
    raise CastError("losses are reported and quarantined for frames and columns, not expressions or streams")


def _arrow(obj: Any, settings: CastSettings, quarantine: bool) -> CastResult[Any]:
    import pyarrow as pa

    from lineagekit.casting.arrow.streams import regrouped
    from lineagekit.casting.arrow.tables import ArrowHost

    if isinstance(obj, pa.Array | pa.ChunkedArray):
        name, settings = _one_column("", as_field(obj), settings)
        result = _each(_arrow(pa.table({name: obj}), settings, quarantine), lambda table: table.column(0))
        return _each(result, _one_array) if isinstance(obj, pa.Array) else result
    if isinstance(obj, pa.RecordBatch):
        return _each(_arrow(pa.table(obj), settings, quarantine), _one_batch)
    if not isinstance(obj, pa.Table):
        return _stream(obj, settings, quarantine)
    source = as_field(obj)
    result = cast_hosted(ArrowHost(obj), source, make_plan(settings, source), quarantine)
    if settings.row_size or settings.byte_size:
        batches = regrouped([result.data], settings.row_size, settings.byte_size)
        return replace(result, data=pa.Table.from_batches(batches, result.data.schema))
    return result


def _one_array(column: Any) -> Any:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def _one_batch(table: Any) -> Any:
    import pyarrow as pa

    return pa.record_batch([_one_array(column) for column in table.columns], schema=table.schema)


def _stream(obj: Any, settings: CastSettings, quarantine: bool) -> CastResult[Any]:
    is_list = isinstance(obj, list | tuple) and all(package_of(item) == "pyarrow" for item in obj)
    if not (is_list or isinstance(obj, Iterator) or hasattr(obj, "read_next_batch")):
        _unsupported(obj)
    if quarantine or settings.unless_safe is Losses.COUNTED:
        _no_report()
    import pyarrow as pa

    from lineagekit.casting.arrow.streams import cast_batches, regrouped
    from lineagekit.casting.arrow.tables import output_schema

    batches: Any = regrouped(cast_batches(_planned(obj, settings)), settings.row_size, settings.byte_size)
    if isinstance(obj, pa.RecordBatchReader):
        schema = output_schema(make_plan(settings, as_field(obj)), obj.schema)
        batches = pa.RecordBatchReader.from_batches(schema, batches)
    return CastResult(list(batches) if is_list else batches, None, _no_report)


def _planned(batches: Iterable[Any], settings: CastSettings) -> Iterator["Planned"]:
    import pyarrow as pa

    schema = None
    for batch in batches:
        if not isinstance(batch, pa.RecordBatch | pa.Table):
            raise TypeError(f"a stream must hold Arrow batches, not {type(batch).__name__}")
        if schema is None or not batch.schema.equals(schema):
            schema, source = batch.schema, as_field(batch)
            plan = make_plan(settings, source)
        yield pa.table(batch), source, plan


def _pandas(obj: Any, settings: CastSettings, quarantine: bool) -> CastResult[Any]:
    import pandas as pd

    from lineagekit.casting.arrow.pandas import PandasHost

    if not isinstance(obj, pd.Series | pd.DataFrame):
        _unsupported(obj)
    source = as_field(obj)
    if isinstance(obj, pd.DataFrame):
        return cast_hosted(PandasHost(obj, source), source, make_plan(settings, source), quarantine)
    name, single = _one_column(source.name, source, settings)
    result = _each(
        _pandas(obj.to_frame(name), single, quarantine), lambda frame: frame[name].rename(obj.name)
    )
    return (
        replace(result, data=result.data.rename(name)) if settings.target and settings.target.name else result
    )


def _spark(obj: Any, settings: CastSettings, quarantine: bool) -> CastResult[Any]:
    from pyspark.sql import DataFrame

    from lineagekit.casting.spark.frames import cast_spark

    if not isinstance(obj, DataFrame):
        _unsupported(obj)
    return cast_spark(obj, make_plan(settings, as_field(obj)), quarantine)
