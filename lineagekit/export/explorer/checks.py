"""Checks, as the page's script draws them."""

import json
from typing import Any

from lineagekit.model.datasets import Dataset
from lineagekit.model.diagnostics import place
from lineagekit.model.quality.demands import demand
from lineagekit.model.quality.results import CheckResult
from lineagekit.model.quality.states import CheckState
from lineagekit.model.times import to_the_minute

Json = dict[str, Any]


def packed_checks(dataset: Dataset) -> list[Json]:
    return [packed_check(check) for check in dataset.checks]


def packed_check(check: CheckState) -> Json:
    rule, result = check.rule, check.result
    about = result or rule
    packed = {
        "name": check.name,
        "state": check.state,
        "tone": check.tone,
        "reason": check.reason,
        "at": check.at and to_the_minute(check.at),
        "project": check.project,
        "columns": about and about.columns,
        "severity": about and about.severity != "fail" and about.severity,
        "demand": rule and demand(rule),
        "place": rule and place(rule.file, rule.line),
        "message": result and result.status != "PASS" and (result.message or _measures(result)),
    }
    return {name: part for name, part in packed.items() if part}


def _measures(result: CheckResult) -> str:
    """For a failure that has no message of its own."""
    rows = f" of {result.rows_count:,}" if result.rows_count else ""
    measures = [f"{result.fails_count:,}{rows} rows bad"] if result.fails_count else []
    for label, value in {"observed": result.observed, "expected": result.expected}.items():
        if value is not None:
            measures.append(
                f"{label} {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
            )
    return ", ".join(measures)
