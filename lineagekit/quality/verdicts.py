"""From counts and values to a result, with its message. No engine is involved."""

import math
import operator
from collections.abc import Callable, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any

from pydantic import JsonValue

from lineagekit.engines.base import Tally
from lineagekit.engines.expr.nodes import NOT_FINITE_NAMES, RuleError
from lineagekit.model.quality.results import CheckResult, Status
from lineagekit.model.quality.rules import Rule
from lineagekit.model.secrets.rules import reads_a_secret, rule_without_secrets, without_values_of
from lineagekit.model.secrets.text import HIDDEN
from lineagekit.quality.report import WARNING
from lineagekit.quality.rules.arguments import duration
from lineagekit.quality.rules.definitions import sentence

_COMPARE: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq, "!=": operator.ne,
    ">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le,
    "between": lambda value, ends: ends[0] < value < ends[1],
    "not_between": lambda value, ends: not ends[0] < value < ends[1],
}  # fmt: skip
_BOUND_SIGNS = {"min": ">=", "exclusive_min": ">", "max": "<=", "exclusive_max": "<"}
_VALUES_SHOWN = 10


def as_json(value: Any) -> JsonValue:
    """A value from any engine, spelt the same way."""
    if isinstance(value, Decimal):
        value = int(value) if value.is_finite() and value == int(value) else float(value)
    if isinstance(value, float) and not math.isfinite(value):
        return NOT_FINITE_NAMES[str(value)]
    if isinstance(value, date | time):
        return value.isoformat()
    if hasattr(value, "asDict"):
        value = value.asDict()
    if isinstance(value, Mapping):
        return {str(key): as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(item) for item in value]
    return value if isinstance(value, str | int | float | None) else str(value)


def expected_of(rule: Rule) -> str:
    """What the rule asks, in a few words."""
    params: Mapping[str, Any] = rule_without_secrets(rule).params
    bounds = " and ".join(
        f"{sign} {params[key]}" for key, sign in _BOUND_SIGNS.items() if params.get(key) is not None
    )
    match rule.kind:
        case "row_count" | "sql":
            return " and ".join(filter(None, [bounds, _comparisons(params.get("must") or {})]))
        case "range":
            return bounds
        case "length":
            return f"length {bounds}"
        case "values_in":
            return f"one of {_some(params['allowed'])}"
        case "values_not_in":
            return f"none of {_some(params['forbidden'])}"
        case "regex":
            return f"matches {params['pattern']}"
        case "expr":
            return str(params["expr"])
        case "freshness":
            return f"at most {_span(duration(params['max_age']))} old"
        case "multiple_of":
            return f"a multiple of {params['factor']}"
        case "parses_as":
            return f"a valid {' and '.join(params.get('fits') or [params['type']])}"
        case "foreign_key":
            return f"found in {params['dataset']}"
    return rule.kind.replace("_", " ")


def _demand(rule: Rule) -> str:
    """What a row rule asks, as a clause that cannot be taken for the fault."""
    expected = expected_of(rule)
    match rule.kind:
        case "not_null":
            return "the value must not be null"
        case "unique" | "foreign_key":
            return f"the key must be {expected}"
        case "unique_items":
            return "the items must be unique"
        case "length":
            return f"the length must be {expected.removeprefix('length ')}"
        case "regex":
            return f"the value must match {expected.removeprefix('matches ')}"
        case "expr":
            return f"{expected} must be true"
    return f"the value must be {expected}"


def _some(values: list[Any]) -> str:
    more = f" and {len(values) - _VALUES_SHOWN:,} more" if len(values) > _VALUES_SHOWN else ""
    return ", ".join(map(repr, values[:_VALUES_SHOWN])) + more


def _comparisons(must: Mapping[str, Any]) -> str:
    return " and ".join(f"{sign.replace('_', ' ')} {operand}" for sign, operand in must.items())


def _span(age: timedelta) -> str:
    seconds, parts = int(age.total_seconds()), []
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60), ("s", 1)):
        amount, seconds = divmod(seconds, size)
        parts += [f"{amount}{unit}"] * bool(amount)
    return " ".join(parts) or (f"{age.microseconds / 1000:g}ms" if age else "0s")


def _result(rule: Rule, status: Status, message: str, observed: Any = None, **counts: Any) -> CheckResult:
    message, observed = sentence(message), as_json(observed)
    outcome = (status, message, observed, expected_of(rule))
    details = rule_without_secrets(rule).details
    return CheckResult(rule.name, rule.kind, rule.columns, rule.severity, *outcome, details=details, **counts)


def _status(passed: bool) -> Status:
    return "PASS" if passed else "FAIL"


def error_result(rule: Rule, cause: str) -> CheckResult:
    return _result(rule, "ERROR", f"It cannot be evaluated: {without_values_of(rule, cause)}")


def _exact(value: Any) -> Any:
    """A number as the fraction that it prints as, so that 5 of 100 is exactly 0.05. NaN is above all."""
    if isinstance(value, list):
        return [_exact(each) for each in value]
    if isinstance(value, float | Decimal):
        return (
            Fraction(str(value)) if math.isfinite(value) else math.inf if math.isnan(value) else float(value)
        )
    return value.isoformat() if isinstance(value, date | time) else value


def _compare(value: Any, must: Mapping[str, Any]) -> tuple[bool, str]:
    """Whether `value` meets every comparison, and a warning if it lies on an end of a range."""
    value = _exact(value)
    try:
        passed = all(_COMPARE[sign](value, _exact(operand)) for sign, operand in must.items())
    except TypeError:
        raise RuleError(f"the value is a {type(value).__name__}, and is compared with a number") from None
    on_end = any(value in _exact(ends) for sign, ends in must.items() if "between" in sign)
    return passed, f". {WARNING} that is an end of the range, and ends are not between" if on_end else ""


def row_result(rule: Rule, rows: int, tally: Tally, keys: int | None = None) -> CheckResult:
    fails = tally.false + tally.null * (rule.nulls == "fail")
    share = Fraction(fails, rows or 1)
    message = f"{fails:,} of {rows:,} rows ({float(share):.2%}) fail: {_demand(rule)}"
    if keys:
        plural = "" if keys == 1 else "s"
        message += f" ({keys:,} {'repeated' if rule.kind == 'unique' else 'missing'} key{plural})"
    if not fails:
        message = {0: "There are no rows", 1: "The only row passes"}.get(rows, f"All {rows:,} rows pass")
    passed, allowance = _allows(rule, fails, share)
    nulls = tally.false if rule.kind == "not_null" else tally.null
    counts = {"rows_count": rows, "fails_count": fails, "null_count": nulls}
    return _result(rule, _status(passed), message + allowance, fails, **counts)


def _allows(rule: Rule, fails: int, share: Fraction) -> tuple[bool, str]:
    must: Any = rule.params.get("must")
    if must:
        percent = rule.params.get("unit") == "percent"
        passed, warning = _compare(share * 100 if percent else fails, must)
        return (
            passed,
            f"; the {'percentage' if percent else 'number'} failing must be {_comparisons(must)}{warning}",
        )
    if rule.tolerance and rule.tolerance.rel is not None:
        remark = f"; the tolerance is {rule.tolerance.rel:.2%}" if fails else ""
        return share <= _exact(rule.tolerance.rel), remark
    most = (rule.tolerance and rule.tolerance.abs) or 0
    return fails <= most, f"; the tolerance is {most:,}" if fails and most else ""


def value_result(rule: Rule, rows: int, value: Any) -> CheckResult:
    """The result of `row_count` or `sql`."""
    params: Mapping[str, Any] = rule.params
    bounds = {sign: params[key] for key, sign in _BOUND_SIGNS.items() if params.get(key) is not None}
    passed, warning = (False, "") if value is None else _compare(value, params.get("must") or {})
    passed = passed and _compare(value, bounds)[0]
    if isinstance(value, str) and reads_a_secret(rule):
        value = HIDDEN
    found = f"The row count is {rows:,}" if rule.kind == "row_count" else f"The query gives {_spelt(value)}"
    return _result(
        rule, _status(passed), f"{found}; it must be {expected_of(rule)}{warning}", value, rows_count=rows
    )


def _spelt(value: Any) -> str:
    return "NULL" if value is None else str(value).lower() if isinstance(value, bool) else str(as_json(value))


def aggregate_result(rule: Rule, rows: int, holds: bool | None, *left: Any) -> CheckResult:
    """`left` is the number on the left of the comparison, if the condition is one."""
    message = f"{expected_of(rule)} is {_spelt(holds)} over {rows:,} rows"
    message += f"; the value is {_spelt(left[0])}" if left else ""
    return _result(rule, _status(bool(holds)), message, left[0] if left else holds, rows_count=rows)


def freshness_result(rule: Rule, rows: int, newest: datetime | None, now: datetime) -> CheckResult:
    """Both times are wall time in UTC."""
    if newest is None:
        return _result(rule, "FAIL", "There is no timestamp to be fresh", rows_count=rows)
    observed, age = newest.isoformat() + "Z", now - newest
    if age < timedelta(0):
        message = f"{WARNING} the newest timestamp, {observed}, is {_span(-age)} in the future"
    else:
        message = f"The newest timestamp, {observed}, is {_span(age)} old; it must be {expected_of(rule)}"
    return _result(rule, _status(age <= duration(rule.params["max_age"])), message, observed, rows_count=rows)
