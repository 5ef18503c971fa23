"""Rules as queries that run where the data lives. DuckDB, Postgres and Spark differ only in their drivers."""

import copy
import re
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from sqlglot import exp

from lineagekit.engines.base import ROUTES, Engine, Key, Measures, Route, RowTest, Tally
from lineagekit.engines.expr.nodes import Expr, RuleError
from lineagekit.engines.sql.compiler import SqlWriter
from lineagekit.engines.sql.dialects.base import SqlDialect
from lineagekit.model.errors import LineageError
from lineagekit.model.types import DataType

_NAME_PART = r'"(?:[^"]|"")+"|`[^`]+`|[^."`]+'
# Postgres allows 1,664 outputs to a query.
_MOST_CONDITIONS = 500


def name_parts(table: str) -> list[str]:
    """`shop."a.b"` is `["shop", "a.b"]`."""
    if not re.fullmatch(rf"(?:{_NAME_PART})(?:\.(?:{_NAME_PART})){{0,2}}", table):
        raise LineageError(f"`{table}` is not a table name such as `orders` or `shop.orders`.")
    parts = re.findall(_NAME_PART, table)
    return [part[1:-1].replace('""', '"') if part[0] in '"`' else part for part in parts]


def quoted_table(parts: Sequence[str], dialect: SqlDialect) -> str:
    return ".".join(map(dialect.identifier, parts))


class SqlEngine(Engine):
    """Queries call the columns `c0`, `c1` and so on, so no name in the data can clash with one of ours."""

    dialect: SqlDialect

    def __init__(self, source: str, schema: dict[str, DataType], home: object) -> None:
        self.name = self.dialect.name
        self.schema, self._source, self._home = schema, source, home
        self._writer = SqlWriter(
            self.dialect, {name: f"t.c{position}" for position, name in enumerate(schema)}
        )

    @abstractmethod
    def _fetch(self, sql: str) -> list[tuple[Any, ...]]:
        """The rows of a query."""

    @abstractmethod
    def _deferred(self, sql: str) -> Any:
        """A query as this engine's kind of table, not yet run."""

    @property
    def _table(self) -> str:
        return f"{self._source} AS t({', '.join(f'c{position}' for position in range(len(self.schema)))})"

    @property
    def _outputs(self) -> str:
        return ", ".join(
            f"c{position} AS {self.dialect.identifier(name)}" for position, name in enumerate(self.schema)
        )

    def _beside(self, table: Engine | None) -> "SqlEngine":
        if not isinstance(table, SqlEngine) or table.name != self.name or table._home != self._home:
            raise RuleError(f"the other table is not on the same {self.name} connection. Give both on one")
        return table

    def measure(self, conditions: Sequence[Expr], aggregates: Sequence[Expr]) -> Measures:
        first, rest = conditions[:_MOST_CONDITIONS], conditions[_MOST_CONDITIONS:]
        flags = [f"{self._writer.write(expr)} AS f{position}" for position, expr in enumerate(first)]
        counts = [f"COUNT(*) FILTER (WHERE NOT f{i}), COUNT(f{i})" for i in range(len(first))]
        outputs = ["COUNT(*)", *counts, *map(self._writer.write, aggregates)]
        flagged = f"SELECT {', '.join(['t.*', *flags])} FROM {self._table}"
        [(rows, *found)] = self._fetch(f"SELECT {', '.join(outputs)} FROM ({flagged}) AS t")
        tallies = [Tally(found[2 * i], rows - found[2 * i + 1]) for i in range(len(first))]
        return Measures(
            rows, tallies + (self.measure(rest, []).tallies if rest else []), found[2 * len(first) :]
        )

    def _keys(self, parts: Sequence[Expr]) -> str:
        """A query for each complete key, as `k0`, `k1` and so on, with its number of rows, `n`."""
        values = [self._writer.write(part) for part in parts]
        outputs = ", ".join(f"{value} AS k{position}" for position, value in enumerate(values))
        keys = ", ".join(f"k{position}" for position in range(len(parts)))
        complete = f"SELECT {outputs} FROM {self._table} WHERE {_complete(values)}"
        return f"SELECT {keys}, COUNT(*) AS n FROM ({complete}) AS k GROUP BY {keys}"

    def _bad_keys(self, key: Key) -> str:
        if key.parent is None:
            return f"{self._keys(key.parts)} HAVING COUNT(*) > 1"
        known = self._beside(key.parent)._keys(key.parent_parts)
        same = " AND ".join(f"c.k{position} = p.k{position}" for position in range(len(key.parts)))
        joined = f"({self._keys(key.parts)}) AS c LEFT JOIN ({known}) AS p ON {same}"
        return f"SELECT c.* FROM {joined} WHERE p.n IS NULL"

    def count_bad_keys(self, key: Key) -> tuple[int, int]:
        [(rows, keys)] = self._fetch(f"SELECT SUM(n), COUNT(*) FROM ({self._bad_keys(key)}) AS bad")
        return int(rows or 0), keys

    def _flagged(self, tests: Sequence[RowTest], numbered: bool = False) -> str:
        """A table `t` of the data and, as `f0`, `f1` and so on, whether a row fails each test."""
        joins, flags = "", ["t.*"]
        for number, test in enumerate(tests):
            if isinstance(test.condition, Expr):
                holds = self._writer.write(test.condition)
            else:
                values = [self._writer.write(part) for part in test.condition.parts]
                same = " AND ".join(f"{value} = b{number}.k{i}" for i, value in enumerate(values))
                joins += f" LEFT JOIN ({self._bad_keys(test.condition)}) AS b{number} ON {same}"
                holds = f"CASE WHEN {_complete(values)} THEN b{number}.n IS NULL END"
            flags.append(f"{_failed(holds, test.nulls_fail)} AS f{number}")
        table = (
            f"(SELECT t.*, row_number() OVER () AS place FROM {self._table}) AS t"
            if numbered
            else self._table
        )
        return f"(SELECT {', '.join(flags)} FROM {table}{joins}) AS t"

    def failing(self, test: RowTest, shown: Sequence[Expr], limit: int) -> list[tuple[Any, ...]]:
        values = [self._sortable(expr) for expr in shown]
        outputs = ", ".join(f"{value} AS v{position}" for position, value in enumerate(values))
        order = ", ".join(f"v{position} NULLS LAST" for position in range(len(shown)))
        distinct = f"SELECT DISTINCT {outputs} FROM {self._flagged([test])} WHERE f0"
        return self._fetch(f"{distinct} ORDER BY {order} LIMIT {int(limit)}")

    def _sortable(self, expr: Expr) -> str:
        sql = self._writer.write(expr)
        return sql + self.dialect.code_point_collation if expr.type.family == "string" else sql

    def _queries(self, tests: Sequence[RowTest], reasons: str) -> dict[Route, str]:
        def goes(route: Route) -> str:
            flags = [f"f{i}" for i, test in enumerate(tests) if test.route == route]
            return f"({' OR '.join(flags) or 'FALSE'})"

        labels = [
            f"CASE WHEN f{i} THEN {self.dialect.rule_literal(test.name)} END" for i, test in enumerate(tests)
        ]
        listed = self.dialect.non_null_list.format(", ".join(labels) or "''")
        # Only a join disturbs the order of rows.
        ordered = self.dialect.keeps_row_order and any(isinstance(test.condition, Key) for test in tests)
        conditions = (
            f"NOT {goes('quarantined')} AND NOT {goes('dropped')}",
            f"NOT {goes('quarantined')} AND {goes('dropped')}",
            goes("quarantined"),
        )
        extras = ("", "", f", {listed} AS {self.dialect.identifier(reasons)}")
        source = self._flagged(tests, ordered)
        order = " ORDER BY t.place" if ordered else ""
        return {
            route: f"SELECT {self._outputs}{extra} FROM {source} WHERE {condition}{order}"
            for route, extra, condition in zip(ROUTES, extras, conditions, strict=True)
        }

    def split(self, tests: Sequence[RowTest], reasons: str) -> dict[Route, Any]:
        return {route: self._deferred(sql) for route, sql in self._queries(tests, reasons).items()}

    def query(self, tree: Any, tables: Mapping[str, Engine]) -> list[tuple[Any, ...]]:
        sources = {name: self._beside(table)._source for name, table in tables.items()}
        views = ", ".join(f"{name} AS (SELECT * FROM {source} AS t)" for name, source in sources.items())
        tree = tree.copy()
        for node in list(tree.find_all(exp.Literal)):
            if (
                node.is_string
                and not isinstance(node.parent, exp.Interval)
                and re.search(r"[$\\]", node.name)
            ):
                node.replace(exp.Var(this=self.dialect.rule_literal(node.name)))
        sql = tree.sql(self.name, comments=False)
        with_views = f"WITH {views}" if views else ""
        return self._fetch(f"{with_views} SELECT * FROM ({sql}) AS answer LIMIT 2")

    def head(self, rows: int) -> "SqlEngine":
        cut = copy.copy(self)
        cut._source = f"(SELECT * FROM {self._source} AS t LIMIT {int(rows)})"
        return cut

    def without(self, tests: Sequence[RowTest]) -> "SqlEngine":
        kept = copy.copy(self)
        kept._source = f"({self._queries(tests, 'reasons')['kept']})"
        return kept

    def filter_of(self, test: RowTest, *, failing: bool) -> str:
        assert isinstance(test.condition, Expr)
        sql = _failed(SqlWriter(self.dialect).write(test.condition), test.nulls_fail)
        return sql if failing else f"(NOT {sql})"


def _complete(values: Sequence[str]) -> str:
    return " AND ".join(f"{value} IS NOT NULL" for value in values)


def _failed(holds: str, nulls_fail: bool) -> str:
    return f"(NOT COALESCE({holds}, {str(not nulls_fail).upper()}))"
