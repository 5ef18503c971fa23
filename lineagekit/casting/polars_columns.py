"""One column of a plan on Polars: its cast, its defaults, and its failures."""

from collections.abc import Sequence

import polars as pl

from lineagekit.casting.fields import Field
from lineagekit.casting.plan import Column, default_text, forbids_nulls, has_default
from lineagekit.engines.cast_rules import NESTED_FAMILIES, CastError, excess_digits, rounding_witness
from lineagekit.engines.polars_casts import cast_expression, is_bad, shortcut
from lineagekit.engines.polars_terms import exact_column
from lineagekit.model.types import STRING

_LONGEST_SHOWN = 80


def read(column: Column) -> pl.Expr:
    return pl.lit(None) if column.source is None else exact_column(column.source)


def converted(expr: pl.Expr, column: Column) -> pl.Expr:
    return cast_expression(expr, column.source_type, column.target.dtype, column.formats)


def bad(expr: pl.Expr, column: Column, safe: bool) -> pl.Expr:
    return is_bad(expr, column.source_type, column.target.dtype, column.formats, exact=safe)


def filled(expr: pl.Expr, field: Field) -> pl.Expr:
    if field.default is not None:
        default = pl.select(text=pl.lit(default_text(field)))
        expr = expr.fill_null(
            pl.lit(default.select(cast_expression(pl.col("text"), STRING, field.dtype)).to_series()).first()
        )
    if any(map(has_default, field.fields)):
        members = [filled(expr.struct.field(m.name), m).alias(m.name) for m in field.fields]
        return pl.when(expr.is_not_null()).then(pl.struct(members))
    return expr


def wrongly_null(value: pl.Expr, field: Field) -> pl.Expr:
    members = [wrongly_null(value.struct.field(m.name), m) for m in field.fields if forbids_nulls(m)]
    if not members:
        return value.is_null()
    return pl.when(value.is_null()).then(not field.nullable).otherwise(pl.any_horizontal(members))


def lazily(expr: pl.Expr, column: Column, safe: bool) -> pl.Expr:
    """The finished column, as an expression that fails when it is run if the data does not fit."""
    value = result = filled(converted(expr, column), column.target)
    if forbids_nulls(column.target):
        result = _unless(wrongly_null(value, column.target), column.null_values(), None, result)
    if safe and column.converts and column.source is not None:
        is_nested = column.source_type.family in NESTED_FAMILIES
        shown = pl.struct(value=expr).struct.json_encode() if is_nested else _as_text(expr, column)
        wrong = bad(expr, column, safe)
        example = shown.filter(wrong).first() if column.shows_values else None
        result = _unless(wrong, column.bad_values(), example, result)
    return result


def _as_text(expr: pl.Expr, column: Column) -> pl.Expr:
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


def eagerly(frame: pl.DataFrame, columns: Sequence[Column], safe: bool) -> pl.DataFrame:
    """`frame` with the finished columns. Raises one `CastError` for all that do not fit."""
    changed = [column for column in columns if column.converts or column.source != column.name]
    quick = {
        column.name: expr
        for column in changed
        if not column.formats
        and (expr := shortcut(read(column), column.source_type, column.target.dtype)) is not None
    }
    casts = [quick.get(c.name, converted(read(c), c)).alias(c.name) for c in changed]
    result = run(frame.lazy().with_columns(casts)) if casts else frame
    problems: list[str] = []
    for column in changed:
        if column.source is None:
            continue
        suspects, value = frame[column.source], result[column.name]
        nulled = value.null_count() > suspects.null_count()
        if column.name in quick and nulled:
            rows = (value.is_null() & suspects.is_not_null()).arg_true()
            suspects = suspects.gather(rows)
            again = run(suspects.to_frame().lazy().select(converted(read(column), column))).to_series()
            if again.null_count() < len(again):
                result = result.with_columns(value.scatter(rows, again))
        if safe and (nulled or (column.name not in quick and _fails_without_nulls(column))):
            problems += _bad_values(suspects, column)
    fills = [filled(exact_column(c.name), c.target).alias(c.name) for c in columns if has_default(c.target)]
    result = result.with_columns(fills) if fills else result
    problems = problems or [problem for column in columns for problem in _null_values(frame, result, column)]
    if problems:
        raise CastError("\n".join(problems))
    return result


def run(query: pl.LazyFrame) -> pl.DataFrame:
    return query.collect(engine="in-memory")


def _fails_without_nulls(column: Column) -> bool:
    source, target = column.source_type, column.target.dtype
    rounds = rounding_witness(source, target) or excess_digits(source, target)
    return column.converts and (bool(rounds) or target.family in NESTED_FAMILIES)


def _bad_values(values: pl.Series, column: Column) -> list[str]:
    wrong = run(values.to_frame().lazy().filter(bad(read(column), column, safe=True))).to_series()
    return [f"{column.bad_values()}{len(wrong)}{_example(wrong, column)}"] if len(wrong) else []


def _null_values(frame: pl.DataFrame, result: pl.DataFrame, column: Column) -> list[str]:
    if not forbids_nulls(column.target) or not (column.target.fields or result[column.name].has_nulls()):
        return []
    wrong = result.select(wrongly_null(exact_column(column.name), column.target)).to_series()
    causes = frame[column.source].filter(wrong).drop_nulls() if column.source is not None else pl.Series()
    return [f"{column.null_values()}{wrong.sum()}{_example(causes, column)}"] if wrong.any() else []


def _example(values: pl.Series, column: Column) -> str:
    if values.is_empty() or not column.shows_values:
        return ""
    value = values.head(1).to_list()[0]
    return f", such as {repr(value) if isinstance(value, str) else value!s:.{_LONGEST_SHOWN}}"
