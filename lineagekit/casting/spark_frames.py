"""A plan on a Spark DataFrame. Nothing here starts a job until the losses are asked for."""

import polars as pl
from pyspark.sql import DataFrame

from lineagekit.casting.fields import Field
from lineagekit.casting.plan import Column, Plan, default_text, forbids_nulls, has_default
from lineagekit.casting.results import CastResult
from lineagekit.casting.spark_rows import chosen_rows
from lineagekit.engines.cast_dialects import backquoted
from lineagekit.engines.cast_rules import TEXT_FAMILIES, CastError, decimal_size
from lineagekit.engines.cast_spark_nested import SPARK, spark_cast, spark_is_bad, struct_unless_null
from lineagekit.engines.sql_terms import SqlWriter
from lineagekit.model.types import STRING, DataType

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


def cast_spark(frame: DataFrame, plan: Plan, quarantine: bool) -> CastResult[DataFrame]:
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
        frame = frame.where(SqlWriter("spark", found).write(plan.predicate))
    wanted, quarantined = frame, None
    if quarantine:
        unfit = " OR ".join(
            ["FALSE", *(test for c in plan.columns for test, _ in _tests(c, aliases, plan.safe, True))]
        )
        frame, quarantined = frame.where(f"NOT ({unfit})"), frame.where(unfit).toDF(*names)
    else:
        frame = _guarded(frame, plan, aliases)
    made = {column.name: f"target_{position}" for position, column in enumerate(plan.columns)}
    frame = frame.selectExpr("*", *(f"{_finished(c, aliases)} AS {made[c.name]}" for c in plan.columns))
    frame = chosen_rows(frame, plan, found | made)
    data = frame.selectExpr(*(_declared(made[c.name], c) for c in plan.columns)).toDF(*made)
    return CastResult(data, quarantined, lambda: _losses(wanted, plan, aliases))


def _finished(column: Column, aliases: Aliases) -> str:
    value = spark_cast(aliases[column.source], column.source_type, column.target.dtype, column.formats)
    return _filled(f"({value})", column.target)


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
    if not any(map(has_default, field.fields)):
        return sql
    members = {m.name: _filled(f"{sql}.{backquoted(m.name)}", m) for m in field.fields}
    return f"({struct_unless_null(sql, members)})"


def _wrongly_null(sql: str, field: Field) -> str:
    members = [_wrongly_null(f"{sql}.{backquoted(m.name)}", m) for m in field.fields if forbids_nulls(m)]
    return f"IF({sql} IS NULL, {not field.nullable}, {' OR '.join(members) or 'FALSE'})"


def _bad(column: Column, aliases: Aliases, safe: bool) -> str:
    return spark_is_bad(aliases[column.source], column.source_type, column.target.dtype, column.formats, safe)


def _tests(column: Column, aliases: Aliases, safe: bool, losses: bool) -> list[tuple[str, str]]:
    """The conditions under which a row does not fit, each with its message."""
    tests = [(_bad(column, aliases, safe), column.bad_values())] if losses and column.converts else []
    if forbids_nulls(column.target):
        tests.append((_wrongly_null(_finished(column, aliases), column.target), column.null_values()))
    return tests


def _guarded(frame: DataFrame, plan: Plan, aliases: Aliases) -> DataFrame:
    """`frame`, made to fail when it is run. A subquery counts the bad values, so the count is whole."""
    messages = [
        f"CASE WHEN COUNT_IF({test}) > 0 THEN "
        f"CONCAT({SPARK.literal(message)}, COUNT_IF({test}), {_example(column, test, aliases)}) END"
        for column in plan.columns
        for test, message in _tests(column, aliases, plan.safe, plan.safe)
    ]
    if not messages:
        return frame
    problems = frame.selectExpr(f"CONCAT_WS('\\n', {', '.join(messages)}) AS problems")
    return frame.where(problems.selectExpr("IF(problems = '', TRUE, RAISE_ERROR(problems))").scalar())


def _example(column: Column, test: str, aliases: Aliases) -> str:
    least = f"MIN(IF({test}, CAST({aliases[column.source]} AS STRING), NULL))"
    return f"COALESCE(', such as ' || LEFT({least}, 80), '')" if column.shows_values else "''"


def _losses(frame: DataFrame, plan: Plan, aliases: Aliases) -> dict[str, int]:
    counts = {c.name: f"COUNT_IF({_bad(c, aliases, plan.safe)})" for c in plan.columns if c.converts}
    return dict(zip(counts, frame.selectExpr(*counts.values()).collect()[0], strict=True)) if counts else {}
