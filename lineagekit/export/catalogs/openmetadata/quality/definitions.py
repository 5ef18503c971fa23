"""Which of OpenMetadata's test definitions stands for a rule, and how it words a result."""

import json
from dataclasses import asdict
from decimal import Decimal
from typing import NamedTuple
from urllib.parse import unquote_plus

from lineagekit.export.catalogs.openmetadata.addresses import original_name
from lineagekit.export.catalogs.openmetadata.columns import Json
from lineagekit.export.catalogs.openmetadata.directory import Entity
from lineagekit.model.datasets import Dataset
from lineagekit.model.quality.results import CheckResult
from lineagekit.model.quality.rules import Rule
from lineagekit.model.wording import words

OUR_DEFINITION = "lineagekitRule"
OUR_PARAMETERS = words("minValue maxValue allowedValues matchEnum regex expression")
"""All that a push has ever set. Any other is a person's."""

_BOUNDS = {"min": "minValue", "max": "maxValue"}
_REFINEMENTS = ("must", "path", "exclusive_min", "exclusive_max")
_COLUMN_KINDS = words("not_null unique values_in range regex")
_STATUSES = {"PASS": "Success", "FAIL": "Failed", "ERROR": "Aborted"}
_INTEGERS = words("TINYINT SMALLINT INT BIGINT")
# Floats are left out, as warehouses differ on NaN. On text the runner's range would measure the length.
_EXACT_NUMBERS = {*_INTEGERS, *words("DECIMAL NUMERIC NUMBER")}
_GROUPABLE = {*_EXACT_NUMBERS, *words("BOOLEAN DATE DATETIME TIMESTAMP UUID")}
_TEXTS = words("STRING TEXT VARCHAR")
_SERVICES_THAT_IGNORE_CASE = words("Mysql MariaDB SingleStore Mssql AzureSQL Synapse")


class Definition(NamedTuple):
    name: str
    parameters: dict[str, str]


def is_on_a_column(rule: Rule) -> bool:
    """Whether its case belongs to a column, whichever definition it gets."""
    return rule.kind in _COLUMN_KINDS and len(rule.columns) == 1


def built_in(rule: Rule, dataset: Dataset, table: Entity) -> Definition | None:
    """The definition that OpenMetadata ships for `rule`, where its runner gives our verdict.

    A failure there opens an incident, so it must be one that stops our check too. No regex gets
    one: each warehouse has its own syntax, and some match the whole value or fall back to LIKE.
    """
    if not _is_strict(rule):
        return None
    if rule.kind == "row_count":
        return Definition("tableRowCountToBeBetween", _bounds(rule.params))
    column = table.column(rule.columns[0]) if is_on_a_column(rule) else None
    # The runner decodes a column's name as if it were part of a URL.
    if column is None or unquote_plus(column["name"]) != original_name(column["name"]):
        return None
    if rule.kind == "not_null":
        return Definition("columnValuesToBeNotNull", {})
    # The others abort on an empty table, which passes our check.
    if rule.nulls == "fail" or not any(map(_demands_rows, dataset.rules)):
        return None
    ignores_case = (table.found or {}).get("serviceType") in _SERVICES_THAT_IGNORE_CASE
    is_text = column["dataType"] in _TEXTS and not ignores_case
    if rule.kind == "unique" and (is_text or column["dataType"] in _GROUPABLE):
        return Definition("columnValuesToBeUnique", {})
    # The runner fails a NULL that is not in the set, and aborts a range over nothing but NULLs.
    if any(_forbids_nulls(other, rule.columns[0]) for other in dataset.rules):
        return _built_in_for_values(rule, column["dataType"], is_text=is_text)
    return None


def _built_in_for_values(rule: Rule, data_type: str, *, is_text: bool) -> Definition | None:
    allowed = rule.params.get("allowed")
    if rule.kind == "values_in" and isinstance(allowed, list):
        types = set(map(type, allowed))
        if (is_text and types == {str}) or (data_type in _INTEGERS and types == {int}):
            return Definition("columnValuesToBeInSet", {"allowedValues": _json(allowed), "matchEnum": "true"})
    bounds = [rule.params[key] for key in _BOUNDS if rule.params.get(key) is not None]
    if rule.kind == "range" and data_type in _EXACT_NUMBERS and all(map(_is_exact_as_float, bounds)):
        return Definition("columnValuesToBeBetween", _bounds(rule.params))
    return None


def _is_strict(rule: Rule) -> bool:
    """Whether one bad row fails the check, with nothing more to the rule than its kind says."""
    is_refined = any(rule.params.get(key) is not None for key in _REFINEMENTS)
    return rule.severity == "fail" and not (rule.tolerance or rule.fingerprint or is_refined)


def _demands_rows(rule: Rule) -> bool:
    least = rule.params.get("min")
    return rule.kind == "row_count" and _is_strict(rule) and isinstance(least, int | float) and least > 0


def _forbids_nulls(rule: Rule, column: str) -> bool:
    return rule.kind == "not_null" and column in rule.columns and _is_strict(rule)


def _is_exact_as_float(bound: object) -> bool:
    """The runner reads a bound as a float, and so finds a decimal 0.1 to be below 0.1."""
    return type(bound) in (int, float) and Decimal(str(bound)) == Decimal(float(str(bound)))


def _bounds(params: Json) -> dict[str, str]:
    return {theirs: str(params[ours]) for ours, theirs in _BOUNDS.items() if params.get(ours) is not None}


def our_definition(rule: Rule) -> Definition:
    """A definition that OpenMetadata shows and never runs: the rule as text."""
    options: Json = {"tolerance": asdict(rule.tolerance)} if rule.tolerance else {}
    options |= {"nulls": rule.nulls} if rule.nulls == "fail" else {}
    settings = rule.params | options
    arguments = [*rule.columns, *(f"{key}={_json(value)}" for key, value in sorted(settings.items()))]
    text = rule.params.get("expr") if rule.kind == "expr" and not options else None
    expression = str(text or f"{rule.kind}({', '.join(arguments)})")
    return Definition(OUR_DEFINITION, {"expression": expression})


def definition_of(found: Json) -> Definition:
    """That of a case in the catalog, less the parameters that people added."""
    given = {parameter["name"]: parameter.get("value") for parameter in found.get("parameterValues") or ()}
    ours = {name: value for name, value in given.items() if name in OUR_PARAMETERS}
    return Definition(found["testDefinition"].get("name"), ours)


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
        return {"failedRows": result.fails_count}
    return {"observed": result.observed}


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
