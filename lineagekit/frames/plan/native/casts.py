"""Which casts cannot fail. Polars plans those as lenient ones, however they were written."""

import polars as pl


def cannot_fail(source: pl.DataType, target: pl.DataType) -> bool:
    if source == target or source in (pl.Null, pl.Unknown):
        return True
    if isinstance(source, pl.List | pl.Array) and isinstance(target, pl.List | pl.Array):
        return cannot_fail(source.inner, target.inner)  # type: ignore[arg-type]
    if isinstance(source, pl.Struct) and isinstance(target, pl.Struct):
        pairs = zip(source.fields, target.fields, strict=False)
        return all(cannot_fail(one.dtype, other.dtype) for one, other in pairs)  # type: ignore[arg-type]
    if source.is_integer() and target.is_integer():
        return _holds(target, source)
    if source.is_numeric() or source == pl.Boolean:
        return target.is_float() or target == pl.String or (source == pl.Boolean and target.is_integer())
    if source in (pl.Date, pl.Datetime):
        return target in (pl.Date, pl.Datetime, pl.String)
    if source in (pl.Categorical, pl.Enum):
        return target == pl.String
    return source == pl.Duration and target == pl.Duration


def _holds(target: pl.DataType, source: pl.DataType) -> bool:
    """For two different types of integer."""
    is_wider = int(str(target).partition("Int")[2]) > int(str(source).partition("Int")[2])
    return is_wider and (target.is_signed_integer() or source.is_unsigned_integer())
