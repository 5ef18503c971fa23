"""`expect(data).not_null(["id"]).evaluate()`."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

import polars as pl

from lineagekit.quality.report import Report, failing_if_empty
from lineagekit.quality.rules.definitions import to_rule, to_rules
from lineagekit.quality.running import planning, run_rules
from lineagekit.quality.splitting import Routing, Split

Names = str | Sequence[str]


@dataclass(frozen=True)
class Expectations:
    """Data and its checks. Each method gives a new value with one more check.

    Every method also takes `name`, `severity`, `tolerance`, `nulls` and the kind's other arguments.
    """

    _data: Any
    _options: Mapping[str, Any]
    _checks: tuple[object, ...] = ()

    def checks(self, checks: Iterable[object]) -> "Expectations":
        """Add checks as data, or `DataQualityExpectation`s."""
        listed: Any = (
            checks if isinstance(checks, str | Mapping) or not isinstance(checks, Iterable) else list(checks)
        )
        to_rules(listed)
        return replace(self, _checks=(*self._checks, *listed))

    def _with(self, kind: str, options: dict[str, Any], **arguments: Any) -> "Expectations":
        check = {"kind": kind, **arguments, **options}
        to_rule(check, where=f"{kind}()")
        return replace(self, _checks=(*self._checks, check))

    def row_count(self, min: int | None = None, max: int | None = None, **options: Any) -> "Expectations":
        return self._with("row_count", options, min=min, max=max)

    def not_null(self, columns: Names, **options: Any) -> "Expectations":
        return self._with("not_null", options, columns=columns)

    def unique(self, columns: Names, **options: Any) -> "Expectations":
        return self._with("unique", options, columns=columns)

    def values_in(self, column: str, allowed: Collection[Any], **options: Any) -> "Expectations":
        return self._with("values_in", options, column=column, allowed=allowed)

    def values_not_in(self, column: str, forbidden: Collection[Any], **options: Any) -> "Expectations":
        return self._with("values_not_in", options, column=column, forbidden=forbidden)

    def freshness(
        self, column: str, max_age: str | float | timedelta, now: datetime | str | None = None, **options: Any
    ) -> "Expectations":
        return self._with("freshness", options, column=column, max_age=max_age, now=now)

    def range(self, column: str, min: Any = None, max: Any = None, **options: Any) -> "Expectations":
        return self._with("range", options, column=column, min=min, max=max)

    def regex(self, column: str, pattern: str, **options: Any) -> "Expectations":
        return self._with("regex", options, column=column, pattern=pattern)

    def expr(self, expr: str | pl.Expr, **options: Any) -> "Expectations":
        return self._with("expr", options, expr=expr)

    def length(
        self, column: str, min: int | None = None, max: int | None = None, **options: Any
    ) -> "Expectations":
        return self._with("length", options, column=column, min=min, max=max)

    def unique_items(self, column: str, **options: Any) -> "Expectations":
        return self._with("unique_items", options, column=column)

    def multiple_of(self, column: str, factor: float, **options: Any) -> "Expectations":
        return self._with("multiple_of", options, column=column, factor=factor)

    def parses_as(self, column: str, type: str, **options: Any) -> "Expectations":
        return self._with("parses_as", options, column=column, type=type)

    def foreign_key(self, columns: Names, dataset: str, **options: Any) -> "Expectations":
        return self._with("foreign_key", options, columns=columns, dataset=dataset)

    def sql(self, query: str, must: Mapping[str, Any], **options: Any) -> "Expectations":
        return self._with("sql", options, query=query, must=must)

    def evaluate(self, *, sample: int | None = None, now: datetime | str | None = None) -> Report:
        """Run every check on every row, or on the first `sample` rows. Failures are reported, not raised."""
        report = run_rules(self._data, to_rules(self._checks), sample=sample, now=now, **self._options)
        return failing_if_empty(report)

    def split(self, *, now: datetime | str | None = None) -> Split:
        """The kept, dropped and quarantined rows. Raises `DataQualityError` if a check blocks."""
        rules = to_rules(self._checks)
        with planning(self._data, rules, now=now, **self._options) as planner:
            return _unblocked(Routing(planner, rules)).split()

    def write_split(self, folder: str | os.PathLike[str], *, now: datetime | str | None = None) -> Report:
        """Stream the split into `kept.parquet`, `dropped.parquet` and `quarantined.parquet`."""
        rules = to_rules(self._checks)
        with planning(self._data, rules, now=now, **self._options) as planner:
            routing = _unblocked(Routing(planner, rules))
            routing.write(folder)
            return routing.report

    def __repr__(self) -> str:
        # The data can be a URL with a password.
        return f"Expectations({[rule.name for rule in to_rules(self._checks)]})"


def _unblocked(routing: Routing) -> Routing:
    if not routing.report.ok:
        routing.report.raise_or_warn()
    return routing


def expect(data: Any, table: str | None = None, *, others: Mapping[str, Any] | None = None) -> Expectations:
    """Start a chain of checks on a frame, a file, records, or a connection's `table`.

    `others` holds, by name, the tables that `foreign_key` and `sql` checks refer to.
    """
    return Expectations(data, {"table": table, "others": others})
