"""`DataQualityExpectation`: one named condition, what to do when it fails, and the filters that follow."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, Protocol

import polars as pl

from lineagekit.engines.base import Engine, RowTest
from lineagekit.engines.expr.nodes import RuleError
from lineagekit.engines.polars.engine import PolarsEngine, failed
from lineagekit.model.quality.results import CheckResult, Status
from lineagekit.model.quality.rules import Rule, Tolerance
from lineagekit.quality.errors import CheckDefinitionError, DataQualityWarning
from lineagekit.quality.report import DataQualityCheckFailedError, Report
from lineagekit.quality.rules.arguments import choice
from lineagekit.quality.rules.definitions import read_tolerance, sentence, to_rule
from lineagekit.quality.rules.variables import substituted
from lineagekit.quality.running import Run, planning
from lineagekit.quality.verdicts import expected_of


class Node(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def is_dlt_managed(self) -> bool: ...


@dataclass(frozen=True, slots=True)
class ExpectationTolerance(Tolerance):
    """Exactly one of `abs`, the most bad rows that still pass, and `rel`, the largest fraction that does."""

    def __post_init__(self) -> None:
        try:
            read_tolerance(self)
        except RuleError as error:
            raise CheckDefinitionError(sentence(f"tolerance: {error}")) from None


@dataclass(frozen=True)
class Expression:
    value: str | pl.Expr

    @property
    def type(self) -> Literal["SQL", "DF"]:
        return "SQL" if isinstance(self.value, str) else "DF"

    def __str__(self) -> str:
        return str(self.value)


@dataclass(frozen=True)
class DataQualityCheck:
    """The outcome of one expectation. `fails_count` is None for an aggregate, and for an `ERROR`."""

    status: Status
    rows_count: int | None
    fails_count: int | None
    null_count: int | None
    message: str

    @property
    def failure_rate(self) -> float | None:
        return None if self.fails_count is None else self.fails_count / (self.rows_count or 1)


class DataQualityExpectation:
    """A condition, as SQL text or a Polars expression, on each row (`ROW`) or on the table (`AGGREGATE`).

    `${vars.name}` in a field is replaced from `variables`. `node` is the dataset that it belongs to.
    """

    def __init__(
        self,
        name: str,
        expr: str | pl.Expr,
        type: str = "ROW",
        action: str = "WARN",
        tolerance: Mapping[str, Any] | Tolerance | None = None,
        *,
        nulls: str = "pass",
        variables: Mapping[str, Any] | None = None,
        node: str | Node | None = None,
    ) -> None:
        self.variables, self.node = dict(variables or {}), node
        self.check: DataQualityCheck | None = None
        self._result: CheckResult | None = None
        self._sql_filters: tuple[str, str] | None = None
        self._rule = self._define(name, expr, type, action, tolerance, nulls)
        self.name, self.type = self._rule.name, str(self._rule.params["type"])
        self.action = self._rule.severity.upper()
        self.expr = Expression(expr if isinstance(expr, pl.Expr) else str(self._rule.params["expr"]))
        allowed = self._rule.tolerance or Tolerance(abs=0)
        self.tolerance = ExpectationTolerance(allowed.abs, allowed.rel)

    def _define(self, name: str, expr: Any, type: str, action: str, tolerance: Any, nulls: str) -> Rule:
        where = f"expectation `{name}`"
        if not name:
            raise CheckDefinitionError("An expectation needs a `name`.")
        try:
            check = substituted({"name": name, "type": type, "tolerance": tolerance}, self.variables)
            check["expr"] = substituted(expr, self.variables, as_sql=True)
            check["severity"] = choice(
                substituted(action, self.variables), ("WARN", "DROP", "QUARANTINE", "FAIL")
            )
        except RuleError as error:
            raise CheckDefinitionError(sentence(f"{where}: {error}")) from None
        if check["tolerance"] in ({"abs": 0}, ExpectationTolerance(abs=0)):
            check["tolerance"] = None
        return to_rule({"kind": "expr", "nulls": nulls, **check}, where=where)

    def __repr__(self) -> str:
        condition = expected_of(self._rule)
        return f"DataQualityExpectation({self.name!r}, {condition!r}, {self.type!r}, {self.action!r})"

    @property
    def rule(self) -> Rule:
        """The expectation as a rule. Where Delta Live Tables drops and fails, ours only warns."""
        leaves_to_dlt = self.is_dlt_managed and self.action in ("DROP", "FAIL")
        return replace(self._rule, severity="warn") if leaves_to_dlt else self._rule

    @property
    def dataset(self) -> str | None:
        return self.node if self.node is None or isinstance(self.node, str) else self.node.name

    @property
    def is_dlt_compatible(self) -> bool:
        return self.type == "ROW" and self.expr.type == "SQL"

    @property
    def is_dlt_managed(self) -> bool:
        return self.is_dlt_compatible and bool(getattr(self.node, "is_dlt_managed", False))

    is_ldp_compatible = is_dlt_compatible
    is_ldp_managed = is_dlt_managed

    def run_check(
        self,
        df: Any,
        raise_or_warn: bool = False,
        node: str | Node | None = None,
        *,
        table: str | None = None,
    ) -> DataQualityCheck:
        """Check every row of `df`, and keep the outcome as `check`."""
        self.node = self.node if node is None else node
        with planning(df, [self._rule], table=table) as planner:
            run = Run(planner, [self._rule])
        result = self._result = run.report.results[0]
        self._sql_filters = _sql_filters(run.engine, run.tests[0][0]) if run.tests else None
        counts = result.rows_count, result.fails_count, result.null_count
        self.check = DataQualityCheck(result.status, *counts, result.message)
        if raise_or_warn:
            self._raise_or_warn()
        return self.check

    def raise_or_warn(self, node: str | Node | None = None) -> None:
        """Act on the last check: nothing if it passed, an exception if it blocks, else a warning."""
        self.node = self.node if node is None else node
        self._raise_or_warn()

    def _raise_or_warn(self) -> None:
        if self._result is None:
            raise CheckDefinitionError(f"Expectation `{self.name}` has not run. Call `run_check` first.")
        if replace(self._result, severity=self.rule.severity).blocks:
            raise DataQualityCheckFailedError(self.log_msg, Report((self._result,)))
        if self._result.status != "PASS":
            warnings.warn(self.log_msg, DataQualityWarning, stacklevel=3)

    @property
    def log_msg(self) -> str:
        subject = f"Expectation '{self.name}'" + (f" on '{self.dataset}'" if self.dataset else "")
        if self.check is None:
            return f"{subject} has not run: {expected_of(self._rule)}"
        outcome = {"PASS": "passed", "FAIL": "failed", "ERROR": "gave an error"}[self.check.status]
        if self.check.failure_rate is None:
            return f"{subject} {outcome}: {expected_of(self._rule)}. {self.check.message}"
        counts = f"{self.check.fails_count} of {self.check.rows_count} rows ({self.check.failure_rate:.2%})"
        return f"{subject} {outcome}: {expected_of(self._rule)}. {counts} do not meet it."

    @property
    def pass_filter(self) -> Any:
        """Selects the rows that meet the condition; None for an aggregate.

        It is a Polars expression or, after a check on DuckDB, Postgres or Spark, SQL text for that engine.
        """
        return self._filter(failing=False)

    @property
    def fail_filter(self) -> Any:
        """Selects exactly the rows that `pass_filter` does not."""
        return self._filter(failing=True)

    @property
    def keep_filter(self) -> Any:
        return self.pass_filter if self.action in ("DROP", "QUARANTINE") else None

    @property
    def quarantine_filter(self) -> Any:
        return self.fail_filter if self.action == "QUARANTINE" else None

    def _filter(self, *, failing: bool) -> Any:
        if self.type != "ROW":
            return None
        if self._sql_filters:
            return self._sql_filters[failing]
        if isinstance(self.expr.value, pl.Expr):
            fails = failed(self.expr.value, self._rule.nulls == "fail")
        else:
            fails = _failing_rows(self._rule)
        return fails if failing else ~fails


def _sql_filters(engine: Engine, test: RowTest) -> tuple[str, str] | None:
    if isinstance(engine, PolarsEngine):
        return None
    return engine.filter_of(test, failing=False), engine.filter_of(test, failing=True)


def _failing_rows(rule: Rule) -> pl.Expr:
    """What SQL text means depends on the columns' types, so it is compiled when a batch of them arrives."""

    def evaluate(rows: pl.Series) -> pl.Series:
        batch = rows.struct.unnest()
        with planning(batch, [rule]) as planner:
            test = planner.plan(rule).test
            assert test
            return batch.select(planner.engine.filter_of(test, failing=True)).to_series()

    names = "|".join(map(pl.escape_regex, rule.columns))
    columns = pl.struct(pl.col(f"^(?i:{names})$"), pl.first().is_null().alias("\x1f"))
    return columns.map_batches(evaluate, return_dtype=pl.Boolean, is_elementwise=True).alias(rule.name)
