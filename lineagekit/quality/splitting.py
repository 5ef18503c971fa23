"""Parting a table's rows into kept, dropped and quarantined, which always add up to the input."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sqlglot import exp

from lineagekit.engines.base import ROUTES, Engine, RowTest
from lineagekit.engines.expr.nodes import Expr, literal
from lineagekit.engines.expr.queries import parse_query
from lineagekit.engines.expr.typecheck import find_column
from lineagekit.model.io.files import replacing
from lineagekit.model.quality.results import CheckResult
from lineagekit.model.quality.rules import Rule
from lineagekit.quality.plans import Planner
from lineagekit.quality.report import Report
from lineagekit.quality.rules.definitions import judges_rows
from lineagekit.quality.running import Run


@dataclass(frozen=True)
class Split:
    """Each part is the kind of data that came in. A file gives lazy frames, and Postgres gives queries."""

    kept: Any
    dropped: Any
    quarantined: Any
    """With a further column, `failed_checks`, that lists every check that the row failed."""
    report: Report


class Routing:
    """Where each row goes. A blocking check must hold for the input, and for the rows that are kept."""

    def __init__(self, planner: Planner, rules: Sequence[Rule]) -> None:
        self._planner, self._rules = planner, rules
        run = Run(planner, rules)
        self.report = run.report
        self._tests = {test.name: test for test, _ in run.tests}
        self.routes = {test.route for test, result in run.tests if result.fails_count} - {"kept"}
        """Where rows go that are not kept."""
        if self.report.ok:
            self._check_kept_rows()

    def quarantine_what_blocks(self) -> None:
        """Quarantine the rows that fail a blocking check, or all rows if it is no fault of some."""
        blocking = [result for result in self.report.results if result.blocks]
        while blocking:
            self.routes.add("quarantined")
            tests = {result.name: self._own_test(result) for result in blocking}
            for name, test in tests.items():
                self._tests[name] = (test or RowTest(name, literal(False)))._replace(route="quarantined")
            # With some rows gone, the rest may break another check.
            blocking = self._check_kept_rows() if all(tests.values()) else []

    def _own_test(self, result: CheckResult) -> RowTest | None:
        """The test whose failing rows are to blame for `result`, unless they have left already."""
        test = self._tests.get(result.name)
        return test if test and result.fails_count and test.route == "kept" else None

    def split(self) -> Split:
        engine = self._typed_engine()
        parts = engine.split(list(self._tests.values()), reasons_column(engine))
        return Split(parts["kept"], parts["dropped"], parts["quarantined"], self.report)

    def write(self, folder: str | os.PathLike[str]) -> None:
        """Write `kept.parquet`, `dropped.parquet` and `quarantined.parquet`, or none if one fails."""
        engine = self._typed_engine()
        with ExitStack() as stack:
            paths = {name: stack.enter_context(replacing(Path(folder, f"{name}.parquet"))) for name in ROUTES}
            engine.write_split(list(self._tests.values()), reasons_column(engine), paths)

    def _typed_engine(self) -> Engine:
        """The table, with the types that the checks read its text as."""
        engine = self._planner.engine
        if not engine.texts:
            return engine
        ran = {result.name for result in self.report.results if result.status != "ERROR"}
        names = [
            name for rule in self._rules if rule.name in ran for name in _values_read(self._planner, rule)
        ]
        return engine.typing({find_column(name, engine.schema) or name for name in names})

    def _check_kept_rows(self) -> list[CheckResult]:
        """The results that block on the kept rows. They go into the report."""
        rules = [rule for rule in self._rules if rule.severity == "fail" and self._needs_other_rows(rule)]
        if not rules or not self.routes:
            return []
        whole, checker = self._planner.engine, self._planner.checker
        kept = whole.without([test for test in self._tests.values() if test.route != "kept"])
        others = {name: kept if other is whole else other for name, other in self._planner.others.items()}
        found = Run(Planner(kept, checker.now, others, checker.casts), rules).report.results
        blocking = {
            result.name: replace(result, message=f"Among the rows that are kept: {result.message}")
            for result in found
            if result.blocks
        }
        results = (each if each.blocks else blocking.get(each.name, each) for each in self.report.results)
        self.report = replace(self.report, results=tuple(results))
        return list(blocking.values())

    def _needs_other_rows(self, rule: Rule) -> bool:
        """Whether a rule that holds can come to fail when rows are taken away."""
        is_a_share = rule.tolerance is not None and rule.tolerance.rel is not None
        refers_to_itself = self._planner.others.get(str(rule.params.get("dataset"))) is self._planner.engine
        # A Polars expression may compare a row with others, as `pl.col("a") <= pl.col("a").mean()` does.
        is_native = rule.params.get("language") == "polars"
        counts_failures = is_a_share or bool(rule.params.get("must"))
        return not judges_rows(rule) or counts_failures or refers_to_itself or is_native


def _values_read(planner: Planner, rule: Rule) -> list[str]:
    """The columns whose typed values a rule reads. A rule about text reads a hidden column in their place."""
    if rule.kind == "not_null":
        return []
    if rule.params.get("language") == "polars":
        return list(rule.columns)
    if rule.kind == "sql":
        tree = parse_query(str(rule.params["query"]), rule.columns[0] if rule.columns else None)
        return [column.name for column in tree.find_all(exp.Column)]
    plan = planner.plan(rule)
    exprs = [*plan.conditions, *plan.aggregates]
    if plan.test and not isinstance(plan.test.condition, Expr):
        exprs += plan.test.condition.parts
    return [each.value for expr in exprs for each in expr.walk() if each.op == "column"]


def reasons_column(engine: Engine) -> str:
    """`failed_checks`, with underscores in front if the data has such a column already."""
    name = "failed_checks"
    while find_column(name, engine.schema):
        name = "_" + name
    return name
