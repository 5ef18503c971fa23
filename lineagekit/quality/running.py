"""Running rules on one table: every row, every rule, and one pass for all that can share it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from os import PathLike, fspath
from typing import Any

from pydantic import JsonValue

from lineagekit.engines.base import Engine, Measures, RowTest
from lineagekit.engines.expr.nodes import RuleError
from lineagekit.engines.expr.typecheck import Casts, read
from lineagekit.engines.open import open_data
from lineagekit.model.errors import LineageError
from lineagekit.model.quality.results import CheckResult
from lineagekit.model.quality.rules import Rule
from lineagekit.model.types import ANY, DataType
from lineagekit.quality.plans import CheckPlan, Planner
from lineagekit.quality.report import Report
from lineagekit.quality.rules.arguments import instant
from lineagekit.quality.rules.definitions import judges_rows
from lineagekit.quality.rules.kinds import KINDS
from lineagekit.quality.verdicts import as_json, error_result


class Run:
    """Some rules on an open table. `tests` finds the failing rows of each row rule that ran."""

    def __init__(self, planner: Planner, rules: Sequence[Rule], sample: int | None = None) -> None:
        self.engine = planner.engine
        not_run = {rule.name: reason for rule in rules if (reason := _why_not_run(rule, planner.others))}
        rules = [rule for rule in rules if not _why_not_run(rule, planner.others)]
        results: dict[int, CheckResult] = {}
        plans: dict[int, CheckPlan] = {}
        for position, rule in enumerate(rules):
            try:
                plans[position] = planner.plan(rule)
            except LineageError as error:
                results[position] = error_result(rule, str(error))
        for position, measures in self._measure(plans):
            try:
                if isinstance(measures, LineageError):
                    raise measures
                results[position] = plans[position].judge(measures)
            except LineageError as error:
                results[position] = error_result(rules[position], str(error))
        self.report = Report(tuple(results[position] for position in range(len(rules))), not_run, sample)
        self.tests: list[tuple[RowTest, CheckResult]] = [
            (plan.test, results[position])
            for position, plan in plans.items()
            if plan.test and results[position].status != "ERROR"
        ]

    def _measure(self, plans: Mapping[int, CheckPlan]) -> Iterator[tuple[int, Measures | LineageError]]:
        if not plans:
            return
        conditions = [expr for plan in plans.values() for expr in plan.conditions]
        try:
            found = self.engine.measure(
                conditions, [expr for plan in plans.values() for expr in plan.aggregates]
            )
        except LineageError as error:
            if len(plans) == 1:
                yield next(iter(plans)), error
                return
            # One rule spoils a shared pass. Halving finds it, and the others still run.
            items = list(plans.items())
            yield from self._measure(dict(items[: len(items) // 2]))
            yield from self._measure(dict(items[len(items) // 2 :]))
            return
        tallies, values = iter(found.tallies), iter(found.values)
        for position, plan in plans.items():
            own = [next(tallies) for _ in plan.conditions], [next(values) for _ in plan.aggregates]
            yield position, Measures(found.rows, *own)


def _why_not_run(rule: Rule, others: Mapping[str, Engine]) -> str | None:
    if rule.kind not in KINDS:
        return f"A `{rule.kind}` rule is kept, and not run."
    if rule.fingerprint:
        return "A saved document hides the secret values of this rule. Run it from its project."
    if rule.kind == "foreign_key" and rule.params.get("dataset") not in others:
        return f"The table that it refers to, {rule.params.get('dataset')}, was not given."
    return None


@contextmanager
def planning(
    data: Any,
    rules: Sequence[Rule],
    *,
    table: str | None = None,
    types: Mapping[str, DataType] | None = None,
    casts: Casts | None = None,
    now: datetime | str | None = None,
    sample: int | None = None,
    others: Mapping[str, Any] | None = None,
) -> Iterator[Planner]:
    """Open `data`, and the `others` that foreign keys and queries refer to, with one `now` for the run."""
    if sample is not None and (not isinstance(sample, int) or sample < 1):
        raise LineageError(f"`sample` is a number of rows of at least 1, not {sample!r}.")
    moment = datetime.now(UTC) if now is None else instant(now).replace(tzinfo=UTC)
    columns = [name for rule in rules for name in rule.columns]
    # A Polars expression needs a CSV header spelt as it spells it.
    spelt = [name for rule in rules if rule.params.get("language") == "polars" for name in rule.columns]
    with ExitStack() as stack:
        wanted = dict.fromkeys(spelt, ANY) | dict(types or {})
        engine = stack.enter_context(open_data(data, table, wanted, columns))
        engine = engine.expecting(columns)
        opened = {}
        for name, other in (others or {}).items():
            source, its_table = _located(other)
            # As one engine, a table that refers to itself loses a row on both sides of a split.
            is_itself = its_table == table and _is_same(source, data)
            opened[name] = engine if is_itself else stack.enter_context(open_data(source, its_table))
        yield Planner(engine if sample is None else engine.head(sample), moment, opened, casts or {})


def _located(other: Any) -> tuple[Any, str | None]:
    """Another table is data, or a pair of a connection and a table's name."""
    is_pair = isinstance(other, tuple) and len(other) == 2 and isinstance(other[1], str)
    return other if is_pair else (other, None)


def _is_same(one: object, other: object) -> bool:
    if isinstance(one, str | PathLike) and isinstance(other, str | PathLike):
        return fspath(one) == fspath(other)
    return one is other


def run_rules(data: Any, rules: Sequence[Rule], *, sample: int | None = None, **options: Any) -> Report:
    """The report of `rules` on `data`. The options are those of `planning`."""
    with planning(data, rules, sample=sample, **options) as planner:
        return Run(planner, rules, sample).report


def failing_values(data: Any, rule: Rule, *, limit: int = 5, **options: Any) -> list[dict[str, JsonValue]]:
    """A few distinct values of the rule's columns, from rows that fail it. They may be sensitive."""
    with planning(data, [rule], **options) as planner:
        if _why_not_run(rule, planner.others) or not judges_rows(rule) or not rule.columns:
            return []
        try:
            test = planner.plan(rule).test
            shown = [read(planner.checker.stored(name)) for name in rule.columns]
            rows = planner.engine.failing(test, shown, limit) if test else []
        except RuleError:
            # The rule's own result says what is wrong with it.
            return []
    return [dict(zip(rule.columns, map(as_json, row), strict=True)) for row in rows]
