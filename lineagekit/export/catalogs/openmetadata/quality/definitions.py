"""Which of OpenMetadata's test definitions stands for a rule, and how it words a result."""

import json
from dataclasses import asdict
from typing import NamedTuple

from lineagekit.export.catalogs.openmetadata.columns import Json
from lineagekit.model.quality.results import CheckResult
from lineagekit.model.quality.rules import Rule

OUR_DEFINITION = "lineagekitRule"

_BOUNDS = {"min": "minValue", "max": "maxValue"}
# OpenMetadata runs its own definitions again by itself, so one stands in only where it would judge alike.
_REFINEMENTS = ("must", "path", "exclusive_min", "exclusive_max")
_STATUSES = {"PASS": "Success", "FAIL": "Failed", "ERROR": "Aborted"}


class Definition(NamedTuple):
    name: str
    parameters: dict[str, str]
    on_column: bool = True


def built_in(rule: Rule) -> Definition | None:
    """The definition that OpenMetadata ships for `rule`, if one fits."""
    params = {key: value for key, value in rule.params.items() if value is not None}
    fails_nulls = rule.nulls == "fail" and rule.kind != "not_null"
    if rule.tolerance or rule.fingerprint or fails_nulls or any(key in params for key in _REFINEMENTS):
        return None
    if rule.kind == "row_count":
        return Definition("tableRowCountToBeBetween", _bounds(params), on_column=False)
    if len(rule.columns) == 1:
        return _built_in_for_column(rule.kind, params)
    return None


def _built_in_for_column(kind: str, params: Json) -> Definition | None:
    match kind, params:
        case "not_null", _:
            return Definition("columnValuesToBeNotNull", {})
        case "unique", _:
            return Definition("columnValuesToBeUnique", {})
        case "values_in", {"allowed": list(values)} if all(type(v) in (str, int, float) for v in values):
            return Definition("columnValuesToBeInSet", {"allowedValues": _json(values), "matchEnum": "true"})
        case "range", _ if all(type(params.get(key, 0)) in (int, float) for key in _BOUNDS):
            return Definition("columnValuesToBeBetween", _bounds(params))
        case "regex", {"pattern": str(pattern)}:
            return Definition("columnValuesToMatchRegex", {"regex": pattern})
    return None


def _bounds(params: Json) -> dict[str, str]:
    return {theirs: str(params[ours]) for ours, theirs in _BOUNDS.items() if ours in params}


def our_definition(rule: Rule) -> Definition:
    """A definition that OpenMetadata shows and never runs: the rule as text."""
    options: Json = {"tolerance": asdict(rule.tolerance)} if rule.tolerance else {}
    options |= {"nulls": rule.nulls} if rule.nulls == "fail" else {}
    settings = rule.params | options
    arguments = [*rule.columns, *(f"{key}={_json(value)}" for key, value in sorted(settings.items()))]
    text = rule.params.get("expr") if rule.kind == "expr" and not options else None
    expression = str(text or f"{rule.kind}({', '.join(arguments)})")
    return Definition(OUR_DEFINITION, {"expression": expression}, on_column=False)


def result_body(result: CheckResult, definition: str, timestamp: int) -> Json:
    measured = _measures(result, definition)
    body = {
        "timestamp": timestamp,
        "testCaseStatus": _STATUSES[result.status],
        "result": result.message or result.status,
        "testResultValue": [
            {"name": name, "value": value if isinstance(value, str) else _json(value)}
            for name, value in measured.items()
            if value is not None
        ],
    }
    if result.rows_count is not None and result.fails_count is not None:
        body |= {"failedRows": result.fails_count, "passedRows": result.rows_count - result.fails_count}
    return body


def _measures(result: CheckResult, definition: str) -> dict[str, object]:
    """The result's numbers, under the names that the definition's charts read."""
    if definition == "tableRowCountToBeBetween":
        return {"rowCount": result.observed}
    if definition == "columnValuesToBeNotNull":
        return {"nullCount": result.fails_count}
    if result.rows_count is not None and result.fails_count is not None:
        values = result.rows_count - (result.null_count or 0)
        good = values - result.fails_count
        match definition:
            case "columnValuesToBeUnique":
                return {"valueCount": values, "uniqueCount": good}
            case "columnValuesToBeInSet":
                return {"allowedValueCount": good}
            case "columnValuesToMatchRegex":
                return {"likeCount": good}
        return {"failedRows": result.fails_count}
    return {"observed": result.observed}


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
