"""An entry of ODCS `quality` as checks."""

from collections.abc import Iterator, Mapping
from typing import Any

from lineagekit.engines.expr.nodes import RuleError, UnsupportedError
from lineagekit.engines.expr.queries import parse_query
from lineagekit.engines.expr.regex import portable_pattern
from lineagekit.model.quality.contracts import ELEMENT
from lineagekit.quality.contracts.odcs.fields import ENGINE, implementation_of
from lineagekit.quality.contracts.sections import Section, as_number, hint, is_number
from lineagekit.quality.rules.definitions import sentence

Check = dict[str, Any]
"""A check as data. One whose kind is `text` or `custom` is kept and not run."""

DETAILS = ("description", "dimension", "businessImpact", "schedule", "scheduler")
OPERATORS = {
    "mustBe": "==",
    "mustNotBe": "!=",
    "mustBeGreaterThan": ">",
    "mustBeGreaterOrEqualTo": ">=",
    "mustBeLessThan": "<",
    "mustBeLessOrEqualTo": "<=",
    "mustBeBetween": "between",
    "mustNotBeBetween": "not_between",
}
_METRICS = ("nullValues", "missingValues", "invalidValues", "duplicateValues", "rowCount")
_ARGUMENTS = ("properties", "missingValues", "validValues", "pattern")
_DEMANDING = ("metric", "rule", "query", "arguments", "unit", *OPERATORS)
_OLD_RULES = {
    **{metric: metric for metric in _METRICS},
    "nullCheck": "nullValues",
    "nullCount": "nullValues",
    "validValues": "invalidValues",
    "duplicateCount": "duplicateValues",
}


class _UnrunnableError(Exception):
    """The standard allows the entry, and it does not say enough to be run."""


def kept(reason: str, implementation: Any, target: Mapping[str, Any]) -> Check:
    """A check that is listed as not run."""
    place = {key: target[key] for key in ("columns", "path") if key in target}
    return {"kind": "custom", **place, "reason": reason, "implementation": implementation}


def cannot_run(cause: object) -> str:
    return f"lineagekit cannot run it: {sentence(str(cause))}"


def quality_checks(
    entry: Section, element: Section, target: Check, columns: Mapping[str, str]
) -> list[Check]:
    """The checks of one entry on `element`. `target` names its column, and is empty for a table."""
    entry.refuse_slips((*OPERATORS, "metric", "arguments", "severity", "query"))
    common: Check = {"severity": _severity(entry)}
    if name := entry.text("name") or entry.text("id"):
        common["name"] = name
    match entry.choice("type", ("library", "sql", "text", "custom")) or _implied_type(entry):
        case "custom" if entry.text("engine") == ENGINE:
            return [{**common, **check} for check in _own_check(entry, target)]
        case "custom":
            reason = f"It is for the engine `{entry.needed_text('engine')}`."
            checks = [kept(reason, entry.get("implementation"), target)]
        case "text":
            checks = [{"kind": "text", **target, "reason": "It is a description for people."}]
        case type_:
            try:
                is_query = type_ == "sql"
                checks = (
                    [_query(entry, target)]
                    if is_query
                    else [*_library_checks(entry, element, target, columns)]
                )
            except _UnrunnableError as error:
                demand = {key: entry.get(key) for key in _DEMANDING if key in entry}
                checks = [kept(cannot_run(error), demand, target)]
    checks = [kept_if_unsupported(check) for check in checks]
    if len(checks) > 1 and name:
        return [{**common, **check, "name": f"{name} ({check['kind']})"} for check in checks]
    return [{**common, **check} for check in checks]


def kept_if_unsupported(check: Check) -> Check:
    """ODCS allows any database's SQL and any ECMA pattern, so a file that has one is not wrong."""
    try:
        if check["kind"] == "sql":
            parse_query(check["query"], next(iter(check.get("columns", ())), None))
        elif check["kind"] == "regex" and isinstance(check["pattern"], str):
            portable_pattern(check["pattern"])
        _require_supported(check)
    except UnsupportedError as error:
        return kept(cannot_run(error), check, check)
    except RuleError:
        # It is refused, with its file and line, when it becomes a rule.
        return check
    return check


def _require_supported(check: Check) -> None:
    compared = [*check.get("allowed", ()), *check.get("forbidden", ())]
    compared += [check.get("must", {}).get(sign) for sign in ("==", "!=")]
    if any(isinstance(value, list | Mapping) for value in compared):
        raise UnsupportedError("it compares with a list or an object")
    if check["kind"] == "unique" and ELEMENT in check.get("path", ()):
        raise UnsupportedError("it asks for unique values inside a list")
    if check["kind"] in ("values_in", "values_not_in", "regex") and len(check["columns"]) > 1:
        raise UnsupportedError("its metric takes one column")


def unread_arguments(entry: Section) -> dict[str, Any]:
    """Those of a metric that may change what it counts, and that mean nothing here."""
    arguments = entry.section("arguments") if "metric" in entry or "rule" in entry else Section({})
    return {key: arguments.get(key) for key in arguments.values if key not in _ARGUMENTS and key in arguments}


def _query(entry: Section, target: Check) -> Check:
    column = {"columns": target["columns"]} if target else {}
    return {"kind": "sql", **column, "query": entry.needed_text("query"), "must": _must(entry)}


def _implied_type(entry: Section) -> str:
    if "query" in entry:
        return "sql"
    return "library" if any(key in entry for key in ("metric", "rule", *OPERATORS)) else "text"


def _severity(entry: Section) -> str:
    return "warn" if (entry.text("severity") or "").lower() in ("info", "warn", "warning") else "fail"


def _own_check(entry: Section, target: Check) -> Iterator[Check]:
    implementation = implementation_of(entry).values
    if "kind" in implementation:
        given = {*implementation, *(implementation.get("params") or ())}
        is_placed = given & {"column", "columns", "expr"} or implementation["kind"] == "row_count"
        yield {**({} if is_placed else target), **implementation}


def _library_checks(
    entry: Section, element: Section, target: Check, columns: Mapping[str, str]
) -> Iterator[Check]:
    if "metric" not in entry and (rule := entry.text("rule")) and rule not in _OLD_RULES:
        # Version 3.0 leaves the names of rules open.
        reason = f"lineagekit has no rule `{rule}`.{hint(rule, _METRICS)}"
        must = {key: entry.get(key) for key in OPERATORS if key in entry}
        yield kept(reason, {"rule": rule, **must}, target)
        return
    if "metric" not in entry and "rule" not in entry:
        raise _UnrunnableError("it names no `metric`")
    metric = entry.choice("metric", _METRICS) or _OLD_RULES[entry.needed_text("rule")]
    if metric == "rowCount":
        yield {"kind": "row_count", **_row_bounds(entry)}
        return
    arguments = entry.section("arguments")
    if names := arguments.texts("properties"):
        target = {"columns": [listed_column(arguments, "properties", name, columns) for name in names]}
    elif not target and metric == "duplicateValues":
        target = {"columns": list(dict.fromkeys(columns.values()))}
    elif not target:
        raise _UnrunnableError(
            f"`{metric}` needs a column. Move it under one, or give `arguments.properties`."
        )
    for check in _measures(metric, entry, element):
        yield {**check, **target, **_allowance(entry)}


def listed_column(section: Section, key: str, name: str, columns: Mapping[str, str]) -> str:
    if name not in columns:
        raise section.refusal(f"`{name}` is not a listed column.{hint(name, columns)}", key)
    return columns[name]


def _measures(metric: str, entry: Section, element: Section) -> list[Check]:
    arguments = entry.section("arguments")
    if metric == "missingValues":
        arguments.refuse_slips(["missingValues"])
        return [{"kind": "values_not_in", "forbidden": arguments.items("missingValues") or [None, ""]}]
    if metric != "invalidValues":
        return [{"kind": "not_null" if metric == "nullValues" else "unique"}]
    arguments.refuse_slips(["validValues", "pattern"])
    allowed, pattern = arguments.items("validValues") or entry.items("validValues"), arguments.get("pattern")
    if not allowed and not pattern:
        allowed, pattern = enum_values(element), element.section("logicalTypeOptions").get("pattern")
    if not allowed and not pattern:
        raise _UnrunnableError(
            "`invalidValues` needs `arguments.validValues` or `arguments.pattern`. Add one."
        )
    return [
        *([{"kind": "values_in", "allowed": allowed}] if allowed else []),
        *([{"kind": "regex", "pattern": pattern}] if pattern else []),
    ]


def enum_values(element: Section) -> list[Any]:
    return [item.get("value") if isinstance(item, Mapping) else item for item in element.items("enum")]


def _must(entry: Section) -> dict[str, Any]:
    must = {sign: _operand(entry, key) for key, sign in OPERATORS.items() if key in entry}
    if not must:
        cause = f"it has nothing to compare with. Add one of: {', '.join(OPERATORS)}."
        # Only from version 3.1, which brought `metric`, must an entry have one.
        raise entry.refusal(cause) if "metric" in entry else _UnrunnableError(cause)
    return must


def _operand(entry: Section, key: str) -> Any:
    if key in ("mustBe", "mustNotBe") and "query" in entry:
        return entry.get(key)
    if key in ("mustBe", "mustNotBe") and not is_number(as_number(entry.get(key))):
        raise _UnrunnableError(f"a metric is a number, and `{key}` is not")
    if not key.endswith("Between"):
        return entry.number(key)
    ends = entry.items(key)
    if len(ends) != 2 or not all(map(is_number, ends)) or ends[0] >= ends[1]:
        raise entry.refusal("this must be two numbers, the smaller first, such as [1, 10].", key)
    return ends


def _row_bounds(entry: Section) -> Check:
    must = _must(entry)
    if must.keys() <= {">=", "<="} and all(isinstance(bound, int) for bound in must.values()):
        return {key: must[sign] for key, sign in (("min", ">="), ("max", "<=")) if sign in must}
    return {"must": must}


def _allowance(entry: Section) -> Check:
    """How many bad rows pass: a tolerance wherever one says the same as the comparison."""
    if "metric" not in entry and not any(key in entry for key in OPERATORS):
        return {}
    must = _must(entry)
    unit = (entry.text("unit") or "rows").lower()
    if unit not in ("rows", "row", "percent", "%"):
        raise _UnrunnableError(f"`{unit}` is not a unit.{hint(unit, ('rows', 'percent'))}")
    is_percent = unit in ("percent", "%")
    if must in ({"==": 0}, {"<=": 0}):
        return {}
    most = must.get("<=") if len(must) == 1 else None
    if is_percent:
        if most is not None and 0 <= most <= 100:
            # Rounding undoes the error of the division: 0.7 / 100 is a little under 0.007.
            return {"tolerance": {"rel": round(most / 100, 15)}}
        return {"must": must, "unit": "percent"}
    if isinstance(most, int) and most >= 0:
        return {"tolerance": {"abs": most}}
    return {"must": must}
