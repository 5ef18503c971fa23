"""One column of a plan on Polars: its cast, its defaults, and its failures."""

from collections.abc import Sequence

import polars as pl

from lineagekit.casting.fields import Field, parts_of
from lineagekit.casting.losses import Losses
from lineagekit.casting.plan import Column, default_text, forbids_nulls, has_default
from lineagekit.casting.polars.losses import announce_now
from lineagekit.engines.cast_rules import Loss
from lineagekit.engines.polars.casts import cast_expression, has_deep_json, is_bad, shortcut
from lineagekit.engines.polars.compiler import exact_column
from lineagekit.model.types import STRING
from lineagekit.types.errors import CastError
from lineagekit.types.properties import NESTED_FAMILIES

_LONGEST_SHOWN = 80


def read(column: Column) -> pl.Expr:
    return pl.lit(None) if column.source is None else exact_column(column.source)


def converted(expr: pl.Expr, column: Column) -> pl.Expr:
    return cast_expression(expr, column.source_type, column.target.dtype, column.formats)


def bad(expr: pl.Expr, column: Column, counted: Loss) -> pl.Expr:
    return is_bad(expr, column.source_type, column.target.dtype, column.formats, counted)


def filled(expr: pl.Expr, field: Field) -> pl.Expr:
    if field.default is not None:
        default = pl.select(text=pl.lit(default_text(field)))
        expr = expr.fill_null(
            pl.lit(default.select(cast_expression(pl.col("text"), STRING, field.dtype)).to_series()).first()
        )
    if field.item and has_default(field.item):
        items = _as_list(expr, field).list.eval(filled(pl.element(), field.item))
        return items if field.dtype.length is None else items.list.to_array(field.dtype.length)
    if any(map(has_default, field.fields)):
        members = [filled(expr.struct.field(m.name), m).alias(m.name) for m in field.fields]
        return pl.when(expr.is_not_null()).then(pl.struct(members))
    return expr


def wrongly_null(value: pl.Expr, field: Field) -> pl.Expr:
    members = [wrongly_null(value.struct.field(m.name), m) for m in field.fields if forbids_nulls(m)]
    if field.item and forbids_nulls(field.item):
        members = [_as_list(value, field).list.eval(wrongly_null(pl.element(), field.item)).list.any()]
    if not members:
        return value.is_null()
    return pl.when(value.is_null()).then(not field.nullable).otherwise(pl.any_horizontal(members))


def _as_list(value: pl.Expr, field: Field) -> pl.Expr:
    return value if field.dtype.length is None else value.arr.to_list()


def deep_json(expr: pl.Expr, column: Column) -> pl.Expr:
    return has_deep_json(expr, column.source_type, column.target.dtype)


def refusing_deep_json(expr: pl.Expr, column: Column) -> pl.Expr:
    """True, or a failure as in `_unless`. It counts nothing, so the column need not be held."""
    return pl.when(deep_json(expr, column)).then(pl.lit(column.deep_json())).cast(pl.Int8).is_null()


def lazily(expr: pl.Expr, column: Column, safe: bool) -> pl.Expr:
    """The finished column, as an expression that fails when it is run if the data does not fit."""
    value = result = filled(converted(expr, column), column.target)
    if forbids_nulls(column.target):
        result = _unless(wrongly_null(value, column.target), column.null_values(), None, result)
    if safe and column.converts and column.source is not None:
        result = _unless_lost(expr, column, Loss.ALL & ~Loss.DIGITS, result)
    return result


def refusing_lost_digits(expr: pl.Expr, column: Column) -> pl.Expr:
    """True, or a failure. Inside the column's own expression, it would change stored fingerprints."""
    return _unless_lost(expr, column, Loss.DIGITS, pl.lit(True))


def _unless_lost(expr: pl.Expr, column: Column, counted: Loss, value: pl.Expr) -> pl.Expr:
    is_nested = column.source_type.family in NESTED_FAMILIES
    shown = pl.struct(value=expr).struct.json_encode() if is_nested else as_text(expr, column)
    wrong = bad(expr, column, counted)
    example = shown.filter(wrong).first() if column.shows_values else None
    return _unless(wrong, column.bad_values(), example, value)


def as_text(expr: pl.Expr, column: Column) -> pl.Expr:
    if column.source_type.family == "duration":
        return expr.dt.to_string()
    return expr.bin.encode("hex") if column.source_type.family == "binary" else expr.cast(pl.String)


def _unless(wrong: pl.Expr, message: str, example: pl.Expr | None, value: pl.Expr) -> pl.Expr:
    """Polars has no expression that raises, but a strict cast of our message fails and quotes it."""
    parts = [pl.lit(message), wrong.sum()]
    if example is not None:
        parts += [pl.lit(", such as "), example.str.head(_LONGEST_SHOWN)]
    failure = pl.when(wrong.any()).then(pl.concat_str(parts)).cast(pl.Int8)
    return pl.when(failure.is_null()).then(value)


def eagerly(frame: pl.DataFrame, columns: Sequence[Column], losses: Losses) -> pl.DataFrame:
    """`frame` with the finished columns. Raises one `CastError` for all that do not fit."""
    result, suspects = _converted_eagerly(frame, columns)
    problems: list[str] = []
    if losses is Losses.REFUSED:
        for column, values in suspects:
            problems += _bad_values(values, column)
    fills = [filled(exact_column(c.name), c.target).alias(c.name) for c in columns if has_default(c.target)]
    if fills:
        result = result.with_columns(fills)
    if not problems:
        for column in columns:
            problems += _null_values(frame, result, column)
    if problems:
        raise CastError("\n".join(problems))
    if losses is Losses.ANNOUNCED:
        announce_now(frame, [(column, read(column)) for column, _ in suspects])
    return result


def _converted_eagerly(
    frame: pl.DataFrame, columns: Sequence[Column]
) -> tuple[pl.DataFrame, list[tuple[Column, pl.Series]]]:
    """The converted frame, and each column that may have lost something, with the values in question."""
    changed = [column for column in columns if column.converts or column.source != column.name]
    quick = _shortcuts(changed)
    casts = [quick.get(c.name, converted(read(c), c)).alias(c.name) for c in changed]
    result = run(frame.lazy().with_columns(casts)) if casts else frame
    suspects = []
    for column in changed:
        if column.source is None:
            continue
        before, after = frame[column.source], result[column.name]
        has_new_nulls = after.null_count() > before.null_count()
        if column.name not in quick:
            if has_new_nulls or column.can_lose_a_part:
                suspects.append((column, before))
        elif has_new_nulls:
            # A shortcut reads only the usual spellings, so the full cast tries what it left.
            rows = (after.is_null() & before.is_not_null()).arg_true()
            left = before.gather(rows)
            again = run(left.to_frame().lazy().select(converted(read(column), column))).to_series()
            if again.null_count() < len(again):
                result = result.with_columns(after.scatter(rows, again))
            suspects.append((column, left))
    return result, suspects


def _shortcuts(columns: Sequence[Column]) -> dict[str, pl.Expr]:
    found = {}
    for column in columns:
        quick = None if column.formats else shortcut(read(column), column.source_type, column.target.dtype)
        if quick is not None:
            found[column.name] = quick
    return found


def run(query: pl.LazyFrame) -> pl.DataFrame:
    return query.collect(engine="in-memory")


def _bad_values(values: pl.Series, column: Column) -> list[str]:
    wrong = run(values.to_frame().lazy().filter(bad(read(column), column, Loss.ALL))).to_series()
    return [f"{column.bad_values()}{len(wrong)}{_example(wrong, column)}"] if len(wrong) else []


def _null_values(frame: pl.DataFrame, result: pl.DataFrame, column: Column) -> list[str]:
    if not forbids_nulls(column.target) or not (parts_of(column.target) or result[column.name].has_nulls()):
        return []
    wrong = result.select(wrongly_null(exact_column(column.name), column.target)).to_series()
    causes = frame[column.source].filter(wrong).drop_nulls() if column.source is not None else pl.Series()
    return [f"{column.null_values()}{wrong.sum()}{_example(causes, column)}"] if wrong.any() else []


def _example(values: pl.Series, column: Column) -> str:
    if values.is_empty() or not column.shows_values:
        return ""
    value = values.head(1).to_list()[0]
    return f", such as {repr(value) if isinstance(value, str) else value!s:.{_LONGEST_SHOWN}}"
