"""What an engine must measure for each rule, and how the measures become its result."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, time
from typing import Any

from lineagekit.engines.base import Engine, Key, Measures, Route, RowTest, Tally
from lineagekit.engines.expr.coercion import TypeMismatchError, convert
from lineagekit.engines.expr.nodes import Expr, RuleError, call, column
from lineagekit.engines.expr.parser import parse_rule_text
from lineagekit.engines.expr.queries import as_aggregate, parse_query, resolve_tables
from lineagekit.engines.expr.typecheck import Casts, TypeChecker, find_column, require
from lineagekit.model.quality.results import CheckResult
from lineagekit.model.quality.rules import Rule
from lineagekit.model.types import BOOLEAN, DataType
from lineagekit.model.zones import zone_named
from lineagekit.quality import verdicts
from lineagekit.quality.rules.arguments import instant
from lineagekit.quality.rules.conditions import is_complete, row_condition
from lineagekit.quality.rules.definitions import judges_rows, to_rule
from lineagekit.quality.rules.polars_expressions import native_expr

_ROUTES: dict[str, Route] = {"drop": "dropped", "quarantine": "quarantined"}
_COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")


@dataclass(frozen=True)
class CheckPlan:
    judge: Callable[[Measures], CheckResult]
    conditions: tuple[Expr, ...] = ()
    aggregates: tuple[Expr, ...] = ()
    test: RowTest | None = None
    """How to find the failing rows, if the rule judges rows."""


class Planner:
    def __init__(self, engine: Engine, now: datetime, others: Mapping[str, Engine], casts: Casts) -> None:
        self.engine, self.others = engine, others
        self.checker = TypeChecker(engine.schema, now, engine.texts, casts)

    def plan(self, rule: Rule) -> CheckPlan:
        """Raises `LineageError` if the rule cannot be evaluated on this table."""
        # A saved document may have been edited since its rules were loaded.
        to_rule(rule)
        names = [find_column(name, self.engine.schema) or name for name in rule.columns]
        notes = {name: self.engine.notes[name] for name in names if name in self.engine.notes}
        for name in self.engine.ambiguous.intersection(notes):
            if rule.kind not in ("not_null", "unique", "regex", "length"):
                raise RuleError(f"`{name}` is ambiguous: {notes[name]}")
        self._refuse_twins(rule, names)
        try:
            return self._rows(rule) if judges_rows(rule) else _TABLE_PLANS[rule.kind](self, rule)
        except TypeMismatchError as error:
            causes = [f"`{name}` was read as text because {note}" for name, note in notes.items()]
            raise RuleError(". ".join([str(error), *causes])) from None

    def _refuse_twins(self, rule: Rule, names: list[str]) -> None:
        """The values under a key's other spelling would count as null, and so pass."""
        path: Any = rule.params.get("path", ())
        read = [[step.casefold() for step in (name, *path)] for name in names]
        written = str(rule.params.get("expr") or rule.params.get("query") or "").casefold()
        for place, cause in self.engine.twins.items():
            steps = [step.casefold() for step in place]
            is_written = all(
                re.search(rf"(?<!\w){re.escape(step)}(?!\w)", written) for step in (steps[0], steps[-1])
            )
            if is_written or any(steps == each[: len(steps)] for each in read):
                raise RuleError(cause)

    def _rows(self, rule: Rule) -> CheckPlan:
        condition = row_condition(rule, self.checker, self.engine, self.others)
        test = RowTest(rule.name, condition, rule.nulls == "fail", _ROUTES.get(rule.severity, "kept"))
        if isinstance(condition, Expr):
            return CheckPlan(
                lambda found: verdicts.row_result(rule, found.rows, found.tallies[0]), (condition,), (), test
            )
        return self._key(rule, condition, test)

    def _key(self, rule: Rule, key: Key, test: RowTest) -> CheckPlan:
        def judge(found: Measures) -> CheckResult:
            rows, keys = self.engine.count_bad_keys(key)
            return verdicts.row_result(rule, found.rows, Tally(rows, found.tallies[0].false), keys)

        return CheckPlan(judge, (is_complete(key, self.checker),), test=test)

    def row_count(self, rule: Rule) -> CheckPlan:
        return CheckPlan(lambda found: verdicts.value_result(rule, found.rows, found.rows))

    def aggregate(self, rule: Rule) -> CheckPlan:
        if rule.params.get("language") == "polars":
            exprs = [native_expr(rule, self.engine)]
        else:
            written = parse_rule_text(str(rule.params["expr"]))
            holds = require(self.checker.aggregate(written), "boolean", needs="a true-or-false condition")
            left = [self.checker.aggregate(written.args[0])] if written.op in _COMPARISONS else []
            exprs = [convert(holds, BOOLEAN), *(expr for expr in left if expr.type.is_numeric)]
        return CheckPlan(
            lambda found: verdicts.aggregate_result(rule, found.rows, *found.values), (), tuple(exprs)
        )

    def freshness(self, rule: Rule) -> CheckPlan:
        params: Mapping[str, Any] = rule.params
        stamps, zone = self.checker.check(column(rule.columns[0])), params.get("timezone")
        stored = self.checker.stored(rule.columns[0])
        has_zone = self.checker.casts.get((stored.value,), [stored.type])[0].timezone is not None
        conditions: tuple[Expr, ...] = ()
        if stamps.type.family == "string":
            parsed = call("cast", stamps, value=(DataType("timestamp", timezone=zone or "UTC"), None))
            readable = call("or", call("is_null", stamps), call("not", call("is_null", parsed)))
            stamps, has_zone, conditions = (
                self.checker.check(parsed),
                True,
                (self.checker.condition(readable),),
            )
        require(stamps, "date", "timestamp", needs="a date or a timestamp")
        now = instant(params.get("now") or self.checker.now)

        def judge(found: Measures) -> CheckResult:
            if conditions and (unread := found.tallies[0].false):
                raise RuleError(
                    f"`{rule.columns[0]}` is text, and {unread:,} values are not ISO 8601 timestamps"
                )
            newest = found.values[0] and _in_utc(found.values[0], None if has_zone else zone)
            return verdicts.freshness_result(rule, found.rows, newest, now)

        return CheckPlan(judge, conditions, (self.checker.aggregate(call("max", stamps)),))

    def query(self, rule: Rule) -> CheckPlan:
        params: Mapping[str, Any] = rule.params
        tree = parse_query(params["query"], self.checker.name(rule.columns[0]) if rule.columns else None)
        tables = resolve_tables(tree, self.engine, params.get("object"), self.others)
        if list(tables.values()) == [self.engine] and (expr := as_aggregate(tree)):
            value = self.checker.aggregate(expr)
            return CheckPlan(
                lambda found: verdicts.value_result(rule, found.rows, found.values[0]), (), (value,)
            )

        def judge(found: Measures) -> CheckResult:
            rows = self.engine.query(tree, tables)
            if len(rows) > 1 or any(len(row) != 1 for row in rows):
                raise RuleError("the query must give one row of one column")
            return verdicts.value_result(rule, found.rows, rows[0][0] if rows else None)

        return CheckPlan(judge)


def _in_utc(moment: Any, zone: str | None) -> datetime:
    wall = moment if isinstance(moment, datetime) else datetime.combine(moment, time())
    try:
        return wall.replace(tzinfo=zone_named(zone)).astimezone(UTC).replace(tzinfo=None) if zone else wall
    except OverflowError:
        # A stand-in such as 9999-12-31 has no room for an offset, and no need of one.
        return wall


_TABLE_PLANS: dict[str, Callable[[Planner, Rule], CheckPlan]] = {
    "row_count": Planner.row_count,
    "expr": Planner.aggregate,
    "freshness": Planner.freshness,
    "sql": Planner.query,
}
