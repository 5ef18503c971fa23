"""Answering a model's query from the project's seeds, where every warehouse would give the same answer."""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from itertools import count

import polars as pl
from sqlglot import exp
from sqlglot.errors import SqlglotError

from lineagekit.project.formats.dbt.render.results import Table

MOST_SEED_ROWS = 1_000_000
_MOST_MILLIONS_OF_STEPS = 200
_DEEPEST_VIEW = 8
_ALIKE_EVERYWHERE = (
    *(exp.Select, exp.Union, exp.Subquery, exp.With, exp.CTE, exp.From, exp.Join, exp.Table, exp.TableAlias),
    *(exp.Where, exp.Group, exp.Having, exp.Order, exp.Ordered, exp.Limit, exp.Distinct, exp.Alias, exp.Star),
    *(exp.Column, exp.Identifier, exp.Literal, exp.Null, exp.Boolean, exp.Paren, exp.And, exp.Or, exp.Not),
    *(
        exp.EQ,
        exp.NEQ,
        exp.GT,
        exp.GTE,
        exp.LT,
        exp.LTE,
        exp.In,
        exp.Is,
        exp.Between,
        exp.Coalesce,
        exp.DPipe,
    ),
    *(exp.Count, exp.Min, exp.Max, exp.Lower, exp.Upper, exp.Trim, exp.Case, exp.If),
)

Contents = Callable[[exp.Table], "pl.LazyFrame | exp.Expression | None"]
"""The rows of a seed, the query of a model, or None for any other table."""


class _NotSettled(Exception):
    """The answer depends on more than seeds, or on the warehouse."""


def answer_from_seeds(query: exp.Expression, contents: Contents) -> Table | None:
    seeds: dict[str, pl.LazyFrame] = {}
    try:
        plain = _over_seeds(query.copy(), contents, seeds, 0)
        return _run(plain.sql("sqlite"), seeds) if seeds else None
    except (_NotSettled, SqlglotError, sqlite3.Error, OverflowError, pl.exceptions.PolarsError):
        return None


def _over_seeds(
    query: exp.Expression, contents: Contents, seeds: dict[str, pl.LazyFrame], depth: int
) -> exp.Expression:
    """`query` with each model's own query in the place of its name."""
    if depth > _DEEPEST_VIEW or any(type(node) not in _ALIKE_EVERYWHERE for node in query.walk()):
        raise _NotSettled
    for name in query.find_all(exp.Identifier):
        # SQLite takes an unknown name in double quotes for text.
        name.set("quoted", not name.name.isidentifier())
    own = {cte.alias.lower() for cte in query.find_all(exp.CTE)}
    for table in [table for table in query.find_all(exp.Table) if table.db or table.name.lower() not in own]:
        found, alias = contents(table), table.alias_or_name
        if found is None:
            raise _NotSettled
        if isinstance(found, pl.LazyFrame):
            seeds[seed := f"lineagekit_seed_{len(seeds)}"] = found
            table.replace(exp.table_(seed, alias=alias))
        else:
            inner = _over_seeds(found, contents, seeds, depth + 1)
            table.replace(exp.Subquery(this=inner, alias=exp.TableAlias(this=exp.to_identifier(alias))))
    return query


def _run(sql: str, seeds: dict[str, pl.LazyFrame]) -> Table:
    with closing(sqlite3.connect(":memory:")) as database:
        for name, rows in seeds.items():
            _load(database, name, rows.head(MOST_SEED_ROWS + 1).collect())
        steps = count()
        database.set_progress_handler(lambda: next(steps) > _MOST_MILLIONS_OF_STEPS, 1_000_000)
        cursor = database.execute(sql)
        return Table([column[0] for column in cursor.description], cursor.fetchall())


def _load(database: sqlite3.Connection, name: str, rows: pl.DataFrame) -> None:
    if rows.height > MOST_SEED_ROWS:
        raise _NotSettled
    rows = rows.with_columns((pl.selectors.temporal() | pl.selectors.decimal()).cast(pl.String))
    columns = ", ".join(exp.to_identifier(column, quoted=True).sql("sqlite") for column in rows.columns)
    database.execute(f"CREATE TABLE {name} ({columns})")
    database.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * rows.width)})", rows.iter_rows())
