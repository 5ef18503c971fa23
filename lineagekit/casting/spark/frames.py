"""A plan on a Spark DataFrame. Nothing here starts a job until the losses are asked for."""

from dataclasses import replace

import polars as pl
from pyspark.sql import DataFrame

from lineagekit.casting.fields import Field
from lineagekit.casting.losses import CURES, Losses
from lineagekit.casting.plan import CastPlan, Column, default_text, forbids_nulls, has_default
from lineagekit.casting.results import CastResult
from lineagekit.casting.spark.rows import chosen_rows
from lineagekit.engines.cast_rules import Loss
from lineagekit.engines.sql.compiler import SqlWriter
from lineagekit.engines.sql.dialects.spark import SPARK
from lineagekit.engines.sql.spark_nested import (
    spark_cast,
    spark_has_deep_json,
    spark_is_bad,
    struct_unless_null,
)
from lineagekit.model.hidden_columns import BAD_KEY
from lineagekit.model.types import STRING, DataType
from lineagekit.types.errors import CastError
from lineagekit.types.properties import NESTED_FAMILIES, TEXT_FAMILIES, decimal_size

Aliases = dict[str | None, str]
_LITERALS = {
    **dict.fromkeys(TEXT_FAMILIES, "''"),
    "boolean": "FALSE",
    "integer": "0Y",
    "float": "0F",
    "binary": "X''",
    "date": "DATE '2000-01-01'",
    "duration": "INTERVAL '0' SECOND",
    "list": "ARRAY()",
    "map": "MAP()",
}


def cast_spark(frame: DataFrame, plan: CastPlan, quarantine: bool) -> CastResult[DataFrame]:
    if isinstance(plan.predicate, pl.Expr):
        raise CastError(
            "a Polars expression cannot filter a Spark DataFrame; write the predicate as SQL text"
        )
    if plan.unique_by and not (plan.order_by or plan.sampling):
        raise CastError(
            "Spark rows have no order, so unique_by needs order_by to say which duplicate is first"
        )
    # Spark cannot tell `id` from `ID`, so columns go by their positions until the end.
    names = frame.columns
    found = {name: f"source_{position}" for position, name in enumerate(names)}
    aliases: Aliases = dict([(None, "NULL"), *found.items()])
    frame = frame.toDF(*found.values())
    if plan.predicate is not None:
        frame = frame.where(SqlWriter(SPARK, found).write(plan.predicate))
    wanted, quarantined = frame, None
    if quarantine:
        unfit = " OR ".join(
            [
                "FALSE",
                *(test for c in plan.columns for test, _ in _tests(c, aliases, plan.losses.counted, True)),
            ]
        )
        frame, quarantined = frame.where(f"NOT ({unfit})"), frame.where(unfit).toDF(*names)
        plan = replace(plan, fallible_keys=())
    else:
        frame = _guarded(frame, plan, aliases)
    made = {column.name: f"target_{position}" for position, column in enumerate(plan.columns)}
    bad = {BAD_KEY + key: f"bad_{made[key]}" for key in plan.fallible_keys}
    frame = frame.selectExpr(
        "*",
        *(f"{_finished(c, aliases)} AS {made[c.name]}" for c in plan.columns),
        *(f"{_bad_key(plan.column(key), aliases)} AS {bad[BAD_KEY + key]}" for key in plan.fallible_keys),
    )
    frame = chosen_rows(frame, plan, found | made | bad)
    data = frame.selectExpr(*(_declared(made[c.name], c) for c in plan.columns)).toDF(*made)
    return CastResult(data, quarantined, lambda: _losses(wanted, plan, aliases))


def _finished(column: Column, aliases: Aliases) -> str:
    value = spark_cast(aliases[column.source], column.source_type, column.target.dtype, column.formats)
    return _filled(f"({value})", column.target)


def _bad_key(column: Column, aliases: Aliases) -> str:
    source = aliases[column.source]
    # Spark cannot compare maps.
    key = f"TO_JSON({source})" if column.source_type.family in NESTED_FAMILIES else source
    return f"IF({_bad(column, aliases, Loss.BAD)}, {key}, NULL)"


def _declared(alias: str, column: Column) -> str:
    """Spark calls a column non-nullable only if it falls back on a literal, which is never reached."""
    literal = None if column.target.nullable else _some_literal(column.target.dtype)
    if literal is None:
        return alias
    return f"COALESCE({alias}, RAISE_ERROR({SPARK.literal(column.null_values() + 'at least 1')}), {literal})"


def _some_literal(dtype: DataType) -> str | None:
    """A value that Spark widens to `dtype`."""
    match dtype.family:
        case "decimal":
            return f"0.{'0' * decimal_size(dtype)[1]}BD"
        case "timestamp":
            return f"{SPARK.type_name(dtype)} '2000-01-01'"
        case "struct":
            return f"NAMED_STRUCT({', '.join(f'{SPARK.literal(name)}, NULL' for name in dtype.names)})"
    return _LITERALS.get(dtype.family)


def _filled(sql: str, field: Field) -> str:
    if field.default is not None:
        sql = f"COALESCE({sql}, {spark_cast(SPARK.literal(default_text(field)), STRING, field.dtype)})"
    if field.item and has_default(field.item):
        items = f"TRANSFORM({_as_array(sql, field)}, __item -> {_filled('__item', field.item)})"
        return f"MAP_FROM_ENTRIES({items})" if field.dtype.family == "map" else items
    if not any(map(has_default, field.fields)):
        return sql
    members = {m.name: _filled(f"{sql}.{SPARK.identifier(m.name)}", m) for m in field.fields}
    return f"({struct_unless_null(sql, members)})"


def _wrongly_null(sql: str, field: Field) -> str:
    members = [
        _wrongly_null(f"{sql}.{SPARK.identifier(m.name)}", m) for m in field.fields if forbids_nulls(m)
    ]
    if field.item and forbids_nulls(field.item):
        members = [f"EXISTS({_as_array(sql, field)}, __item -> {_wrongly_null('__item', field.item)})"]
    return f"IF({sql} IS NULL, {not field.nullable}, {' OR '.join(members) or 'FALSE'})"


def _as_array(sql: str, field: Field) -> str:
    return f"MAP_ENTRIES({sql})" if field.dtype.family == "map" else sql


def _bad(column: Column, aliases: Aliases, counted: Loss) -> str:
    return spark_is_bad(
        aliases[column.source], column.source_type, column.target.dtype, column.formats, counted
    )


def _tests(column: Column, aliases: Aliases, counted: Loss, losses: bool) -> list[tuple[str, str]]:
    """The conditions under which a row does not fit, each with its message."""
    tests = [(_bad(column, aliases, counted), column.bad_values())] if losses and column.converts else []
    if forbids_nulls(column.target):
        tests.append((_wrongly_null(_finished(column, aliases), column.target), column.null_values()))
    return tests


def _guarded(frame: DataFrame, plan: CastPlan, aliases: Aliases) -> DataFrame:
    """`frame`, made to fail when it is run. A subquery counts the bad values, so the count is whole."""
    for column in plan.json_columns:
        is_deep = spark_has_deep_json(aliases[column.source], column.source_type, column.target.dtype)
        frame = frame.where(f"IF({is_deep}, RAISE_ERROR({SPARK.literal(column.deep_json())}), TRUE)")
    # A job has no way to warn the program that started it.
    refuses = plan.losses in (Losses.REFUSED, Losses.ANNOUNCED)
    messages = [
        f"CASE WHEN COUNT_IF({test}) > 0 THEN "
        f"CONCAT({SPARK.literal(message)}, COUNT_IF({test}), {_example(column, test, aliases)}) END"
        for column in plan.columns
        for test, message in _tests(column, aliases, plan.losses.counted, refuses)
    ]
    if not messages:
        return frame
    problems = frame.selectExpr(f"CONCAT_WS('\\n', {', '.join(messages)}) AS problems")
    cures = SPARK.literal(f"\n{CURES}" if plan.losses is Losses.ANNOUNCED else "")
    return frame.where(
        problems.selectExpr(f"IF(problems = '', TRUE, RAISE_ERROR(problems || {cures}))").scalar()
    )


def _example(column: Column, test: str, aliases: Aliases) -> str:
    least = f"MIN(IF({test}, CAST({aliases[column.source]} AS STRING), NULL))"
    return f"COALESCE(', such as ' || LEFT({least}, 80), '')" if column.shows_values else "''"


def _losses(frame: DataFrame, plan: CastPlan, aliases: Aliases) -> dict[str, int]:
    counted = plan.losses.counted
    counts = {c.name: f"COUNT_IF({_bad(c, aliases, counted)})" for c in plan.columns if c.converts}
    return dict(zip(counts, frame.selectExpr(*counts.values()).collect()[0], strict=True)) if counts else {}
