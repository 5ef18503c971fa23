"""A SQL statement, run many times in one DuckDB that can reach no file and no network."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cache
from threading import Timer
from typing import Any

import polars as pl
import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from lineagekit.engines.sql.duckdb_sandbox import duckdb_sandbox
from lineagekit.generation.hints import Hints
from lineagekit.generation.sql_hints import sql_hints
from lineagekit.generation.tables import UNLISTED, Frames
from lineagekit.model.build.catalog import Catalog
from lineagekit.model.build.history import is_former
from lineagekit.model.datasets import Dataset, Step
from lineagekit.model.inputs import STAR
from lineagekit.model.names import Part
from lineagekit.runtime.local.sql import (
    LocalStatement,
    NotRunnable,
    _duckdb,
    _first_line,
    _is_cte,
    bare_name,
    is_target,
)
from lineagekit.runtime.verify.subjects.base import MOST_RESULT_ROWS, Rejected, column_names
from lineagekit.runtime.verify.subjects.dialect_gaps import check_names
from lineagekit.sql.dialects import find_dialect

_MOST_SECONDS = 5
_MOST_TIMEOUTS = 3
# One thread settles ties and adds floats in the same way each time.
_LIMITS: dict[str, str | int] = {"threads": 1, "memory_limit": "1GB", "max_temp_directory_size": "1GB"}
_STORED = "lineagekit generated rows"


class SqlSubject(LocalStatement):
    """Gives only the rows that the statement writes, since the promise covers no others."""

    def __init__(self, step: Step, catalog: Catalog, target: Dataset, stack: ExitStack) -> None:
        self._duckdb = _duckdb()
        try:
            written = sqlglot.parse_one(step.sql or "", read=find_dialect(step.dialect).grammars[0])
            ended = {bare_name(name) for name in (*step.reads, *step.writes) if is_former(name)}
            mentioned = (name for name in _mentioned(written, catalog) if bare_name(name) not in ended)
            self.reads: Sequence[str] = sorted({*step.reads, *mentioned})
            super().__init__(replace(step, reads=tuple(self.reads)), catalog)
            self._tree: Any = sqlglot.parse_one(self._inserted or self._sql, read="duckdb")
        except (SqlglotError, RecursionError) as error:
            raise NotRunnable(f"it cannot be put into DuckDB's SQL: {_first_line(error)}") from error
        check_names(written, self._dialect, column_names(self.reads, catalog))
        self._columns = [column.name for column in target.columns]
        self._is_query = self.inserts or not self.changes_in_place
        self._by_position = _fills_by_position(written, self._names)
        if not self._is_query:
            self.reads = sorted({*self.reads, self.target})
        self.has_order = self._is_query and bool(self._tree.args.get("order"))
        self.carried: Collection[str] = () if self._is_query else _carried(self._tree, self._columns)
        self._text = _prepared(self._tree)
        divides_integers = self._dialect.grammars[0].TYPED_DIVISION
        self._local = stack.enter_context(duckdb_sandbox(integer_division=divides_integers, limits=_LIMITS))
        self._registered: dict[str, pl.DataFrame] = {}
        self._places: dict[str, int] = {}
        self._timeouts = 0

    def hints(self) -> Hints:
        value_of = cache(self._value_of)
        return sql_hints(
            self._tree, lambda node: node.name if node.is_string else value_of(node.sql("duckdb"))
        )

    def _value_of(self, constant: str) -> Any:
        with suppress(Rejected):
            return self._fetch(f"SELECT {constant}").item()
        return None

    def run(self, frames: Frames, only: Mapping[str, Sequence[str]] | None = None) -> Frames:  # type: ignore[override]
        for name, frame in frames.items():
            if self._registered.get(name) is not frame:
                is_changed = name == self.target and not self._is_query
                self._local.register(_STORED if is_changed else name, frame.to_arrow())
                self._registered[name] = frame
        rows = self._query(only[self.target] if only else ()) if self._is_query else self._change()
        return {self.target: rows}

    def _query(self, only: Sequence[str]) -> pl.DataFrame:
        """A window sorts the rows, and so settles the ties of other columns, unless `only` leaves it out."""
        wanted = ", ".join(f"#{self._places[name]}" for name in only) or "*"
        rows = self._fetch(f"SELECT {wanted} FROM ({self._text}) LIMIT {MOST_RESULT_ROWS + 1}")
        if not only:
            self._places = self._find_places(rows.columns)
        places = {name: place for place, name in enumerate(only, 1)} or self._places
        return pl.DataFrame([rows.to_series(place - 1).alias(name) for name, place in places.items()])

    def _change(self) -> pl.DataFrame:
        table = exp.to_identifier(self.target, quoted=True).sql("duckdb")
        return self._fetch(f'CREATE OR REPLACE TABLE {table} AS FROM "{_STORED}"; {self._text} RETURNING *')

    def _find_places(self, given: list[str]) -> dict[str, int]:
        """Where each of the target's columns is in the result, counted from 1."""
        if self._by_position:
            if len(given) != len(self._columns) or STAR in self._columns:
                raise NotRunnable("it does not name the columns that it fills")
            given = self._columns
        if len(self._names) > len(given):
            raise NotRunnable("it reads `*` of a table whose columns are not known")
        return _positions([*self._names, *given[len(self._names) :]], self._columns)

    def _fetch(self, sql: str) -> pl.DataFrame:
        timer = Timer(_MOST_SECONDS, self._local.interrupt)
        timer.start()
        try:
            rows: pl.DataFrame = self._local.sql(sql).pl()
        except self._duckdb.InterruptException as error:
            self._timeouts += 1
            failure = NotRunnable if self._timeouts >= _MOST_TIMEOUTS else Rejected
            raise failure(f"it ran for over {_MOST_SECONDS} seconds on the generated tables") from error
        except (self._duckdb.Error, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            raise Rejected(f"DuckDB says: {_first_line(error)}") from error
        finally:
            timer.cancel()
        return rows


def _prepared(tree: Any) -> str:
    for cte in tree.find_all(exp.CTE):
        # DuckDB computes every column of a materialised CTE, even those that `only` leaves out.
        cte.set("materialized", None if cte.parent and cte.parent.args.get("recursive") else False)
    for update in tree.find_all(exp.Update):
        for assigned in (item.this for item in update.expressions if isinstance(item.this, exp.Column)):
            assigned.set("table", None)
    tree.set("returning", None)
    return str(tree.sql("duckdb"))


def _mentioned(tree: Any, catalog: Catalog) -> Iterator[str]:
    """The tables that it names, which the graph under test may have missed."""
    for table in tree.find_all(exp.Table):
        if table.name and not is_target(table) and not _is_cte(table):
            entry = catalog.find(tuple(Part(part.name) for part in table.parts))
            if entry and entry.fields:
                yield entry.name


def _fills_by_position(statement: object, names: list[str]) -> bool:
    """`names` are those that it lists after its target."""
    return isinstance(statement, exp.Insert) and not names and not statement.args.get("by_name")


def _positions(names: list[str], columns: list[str]) -> dict[str, int]:
    """Matches a result's `names` with a target's `columns`: by name, and what is left over by position."""
    matched = _matched_by_name(names, columns)
    positions: dict[str, int] = {}
    for index, column in enumerate(matched):
        is_left_over = not column or column in positions
        if STAR in columns:
            if not column and names[index].startswith(UNLISTED):
                column = names[index]
        elif is_left_over and index < len(columns) and columns[index] not in matched:
            column = columns[index]
        if column:
            positions.setdefault(column, index + 1)
    return positions


def _matched_by_name(names: list[str], columns: list[str]) -> list[str | None]:
    spellings = {column.lower(): column for column in columns} | {column: column for column in columns}
    matched: list[str | None] = []
    for index, name in enumerate(names):
        if _is_repeat(name, names[:index]):
            matched.append(None)
        else:
            matched.append(spellings.get(name) or spellings.get(name.lower()))
    return matched


def _is_repeat(name: str, earlier: list[str]) -> bool:
    """DuckDB numbers a repeated name in a way of its own, so only its place tells which column it is."""
    stem, _, number = name.lower().rpartition("_")
    return number.isdigit() and stem in map(str.lower, earlier)


def _carried(statement: Any, columns: list[str]) -> list[str]:
    updates = list(statement.find_all(exp.Update))
    deletes = isinstance(statement, exp.Delete) or any(
        branch.args["then"].name.upper() == "DELETE" for branch in statement.find_all(exp.When)
    )
    assigned = [
        {item.this.name.lower() for item in update.expressions if isinstance(item, exp.EQ)}
        for update in updates
    ]
    return [name for name in columns if deletes or any(name.lower() not in names for names in assigned)]
