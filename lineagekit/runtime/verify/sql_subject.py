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
from lineagekit.generation.tables import UNLISTED, Frames
from lineagekit.model.build.catalog import Catalog
from lineagekit.model.datasets import Dataset, Step
from lineagekit.model.inputs import STAR
from lineagekit.model.names import Part
from lineagekit.runtime.local.sql import LocalStatement, NotRunnable, _duckdb, _first_line, _is_cte
from lineagekit.runtime.verify.dialect_gaps import check_names
from lineagekit.runtime.verify.sql_hints import sql_hints
from lineagekit.runtime.verify.subjects import MOST_RESULT_ROWS, Rejected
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
            self.reads: Sequence[str] = sorted({*step.reads, *_mentioned(written, catalog)})
            super().__init__(replace(step, reads=tuple(self.reads)), catalog)
            self._tree: Any = sqlglot.parse_one(self._inserted or self._sql, read="duckdb")
        except (SqlglotError, RecursionError) as error:
            raise NotRunnable(f"it cannot be put into DuckDB's SQL: {_first_line(error)}") from error
        check_names(
            written, self._dialect, {f.name for name in self.reads for f in catalog[name].fields or ()}
        )
        self._columns = [column.name for column in target.columns]
        self._is_query = self.inserts or not self.changes_in_place
        self._by_position = isinstance(written, exp.Insert) and not (
            self._names or written.args.get("by_name")
        )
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
        columns = self._columns
        if self._by_position:
            if len(given) != len(columns) or STAR in columns:
                raise NotRunnable("it does not name the columns that it fills")
            given = columns
        if len(self._names) > len(given):
            raise NotRunnable("it reads `*` of a table whose columns are not known")
        names = [*self._names, *given[len(self._names) :]]
        spelt = {name.lower(): name for name in columns} | {name: name for name in columns}
        found = [
            None if _is_repeat(name, names[:place]) else spelt.get(name) or spelt.get(name.lower())
            for place, name in enumerate(names)
        ]
        places: dict[str, int] = {}
        for place, name in enumerate(found):
            if STAR in columns:
                name = name or (names[place] if names[place].startswith(UNLISTED) else None)
            elif place < len(columns) and columns[place] not in found and (not name or name in places):
                name = columns[place]
            if name:
                places.setdefault(name, place + 1)
        return places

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
        is_target = isinstance(table.parent, exp.Schema | exp.Insert | exp.Create | exp.Into)
        if table.name and not is_target and not _is_cte(table):
            entry = catalog.find(tuple(Part(part.name) for part in table.parts))
            yield from [entry.name] if entry and entry.fields else []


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
