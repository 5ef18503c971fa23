"""A dataset's checks, as the page's script draws them."""

import json
from dataclasses import asdict
from typing import Any

from lineagekit.model.datasets import Dataset
from lineagekit.model.diagnostics import place
from lineagekit.model.quality.results import CheckResult
from lineagekit.model.quality.rules import Rule

Json = dict[str, Any]


def packed_checks(dataset: Dataset) -> list[Json]:
    """Each rule with its result, if it has one, and each result whose rule is not in the document."""
    checks = {rule.name: _rule(rule) for rule in dataset.rules}
    for result in dataset.results:
        checks[result.name] = checks.get(result.name, {}) | _result(result)
    return list(checks.values())


def _rule(rule: Rule) -> Json:
    terms = {name: value for name, value in rule.params.items() if value is not None}
    if rule.tolerance:
        terms["tolerance"] = {name: most for name, most in asdict(rule.tolerance).items() if most is not None}
    return _filled(
        name=rule.name,
        kind=rule.kind,
        columns=rule.columns,
        severity=rule.severity,
        terms=", ".join(f"{name}: {_shown(value)}" for name, value in terms.items()),
        place=place(rule.file, rule.line),
    )


def _result(result: CheckResult) -> Json:
    return _filled(
        name=result.name,
        kind=result.kind,
        columns=result.columns,
        severity=result.severity,
        status=result.status,
        blocks=result.blocks,
        message=result.message,
        observed=_shown(result.observed),
        expected=_shown(result.expected),
        rowCount=result.rows_count,
        failCount=result.fails_count,
    )


def _shown(value: object) -> str | None:
    """As text, since JavaScript would round a large integer and cannot parse a NaN."""
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _filled(**parts: Any) -> Json:
    return {name: part for name, part in parts.items() if part}
