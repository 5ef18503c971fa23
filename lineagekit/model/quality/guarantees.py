"""A rule as the single guarantees that it gives, so that two sets of rules can be compared."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime, time
from typing import Any, Literal

from lineagekit.model.quality.durations import parse_duration
from lineagekit.model.quality.rules import Rule, Tolerance

_STRENGTH = {"warn": 0, "drop": 1, "quarantine": 1, "fail": 2}
_BOUNDS = {"min": ">=", "exclusive_min": ">", "max": "<=", "exclusive_max": "<"}
_MEASURES = {"range": "value", "length": "length", "row_count": "row count"}
_NO_ROWS = ("abs", 0.0, False)


@dataclass(frozen=True, slots=True)
class Guarantee:
    """One promise, such as the lower bound of a `range`. Only those of one `subject` are comparable."""

    rule: Rule
    aspect: str
    columns: tuple[str, ...]
    relation: Literal["is", "in", "not in", "<", "<=", ">", ">="] = "is"
    value: Any = None
    path: tuple[str, ...] = ()
    allowance: tuple[str, float, bool] = _NO_ROWS
    """How many rows may break it: the unit, the amount, and whether just that many already fail."""

    @property
    def subject(self) -> tuple[str, tuple[str, ...], tuple[str, ...]]:
        return self.aspect, self.columns, self.path

    def implies(self, other: "Guarantee") -> bool:
        """Whether data that is held to this is held to `other` too."""
        is_smaller_key = self.aspect == other.aspect == "unique" and set(self.columns) <= set(other.columns)
        return (
            (self.subject == other.subject or (is_smaller_key and self.path == other.path))
            and _STRENGTH[self.rule.severity] >= _STRENGTH[other.rule.severity]
            and (self.rule.nulls == "fail" or other.rule.nulls == "pass")
            and _allows_no_more(self.allowance, other.allowance)
            and _asks_no_less(self, other)
        )

    def __str__(self) -> str:
        value = json.dumps(self.value, ensure_ascii=False, default=str)
        said = value if self.relation == "is" else f"{self.relation} {value}"
        unit, amount, is_strict = self.allowance
        allowed = f"{amount:g} bad rows" if unit == "abs" else f"{amount * 100:g}% bad rows"
        notes = [
            *([f"{'under' if is_strict else 'up to'} {allowed}"] if amount else []),
            *([f"severity {self.rule.severity}"] if self.rule.severity != "fail" else []),
            *(["nulls fail"] if self.rule.nulls == "fail" else []),
        ]
        name = self.aspect.removeprefix("least ").removeprefix("most ").partition(":")[0].replace("_", " ")
        return (name if self.value is None else f"{name} {said}") + (
            f" ({', '.join(notes)})" if notes else ""
        )


def guarantees_of(rule: Rule) -> Iterator[Guarantee]:
    params: dict[str, Any] = dict(rule.params)
    whole = Guarantee(rule, rule.kind, rule.columns, path=tuple(params.pop("path", None) or ()))
    must = params.pop("must", None) or {}
    if rule.kind == "row_count" and must.keys() <= set(_BOUNDS.values()):
        params |= {key: must[relation] for key, relation in _BOUNDS.items() if relation in must}
    elif rule.kind != "sql" and (allowance := _allowance(rule.tolerance, must, params.pop("unit", None))):
        whole = replace(whole, allowance=allowance)
    else:
        yield replace(whole, value={**params, "must": must})
        return
    match rule.kind:
        case "not_null":
            yield from (replace(whole, columns=(column,)) for column in rule.columns)
        case "unique":
            yield replace(whole, columns=tuple(sorted(rule.columns)))
        case "range" | "length" | "row_count":
            yield from _bounds(whole, params)
        case "values_in":
            yield replace(whole, aspect="value", relation="in", value=params.get("allowed") or [])
        case "values_not_in":
            yield replace(whole, aspect="value:", relation="not in", value=params.get("forbidden") or [])
        case "freshness":
            aspect = f"age:{params.get('timezone') or 'UTC'}"
            yield replace(whole, aspect=aspect, relation="<=", value=params.get("max_age"))
        case "regex":
            yield replace(whole, aspect="pattern", value=params.get("pattern"))
        case "expr":
            yield replace(whole, value=" ".join(str(params.get("expr")).split()))
        case "text":
            return
        case _:
            yield replace(whole, value=params or None)


def _bounds(whole: Guarantee, params: Mapping[str, Any]) -> Iterator[Guarantee]:
    for key, relation in _BOUNDS.items():
        if params.get(key) is not None:
            aspect = f"{'least' if key.endswith('min') else 'most'} {_MEASURES[whole.aspect]}"
            yield replace(whole, aspect=aspect, relation=relation, value=params[key])  # type: ignore[arg-type]


def _allowance(
    tolerance: Tolerance | None, must: Mapping[str, Any], unit: Any
) -> tuple[str, float, bool] | None:
    """None where `must` asks for something other than few bad rows."""
    if not must:
        rel, count = (tolerance.rel, tolerance.abs) if tolerance else (None, None)
        return ("rel", rel, False) if rel else ("abs", count or 0, False)
    if must.keys() == {"<"} or must.keys() == {"<="}:
        [(relation, amount)] = must.items()
        return (
            ("rel", amount / 100, relation == "<") if unit == "percent" else ("abs", amount, relation == "<")
        )
    return None


def _allows_no_more(first: tuple[str, float, bool], second: tuple[str, float, bool]) -> bool:
    is_less = first[1] < second[1] or (first[1] == second[1] and first[2] >= second[2])
    return first[1] == 0 or (first[0] == second[0] and is_less)


def _asks_no_less(first: Guarantee, second: Guarantee) -> bool:
    if first.relation == "in":
        return _members(first.value) <= _members(second.value)
    if first.relation == "not in":
        return _members(first.value) >= _members(second.value)
    if first.relation == "is" or (first.relation, first.value) == (second.relation, second.value):
        return bool(first.value == second.value)
    try:
        mine, theirs = (_comparable(guarantee) for guarantee in (first, second))
        if mine == theirs:
            return first.relation in ("<", ">") or second.relation in ("<=", ">=")
        return bool(mine < theirs if first.relation.startswith("<") else mine > theirs)
    except (TypeError, ValueError):
        return False


def _members(values: list[Any]) -> set[Any]:
    return {json.dumps(value) if isinstance(value, list | dict) else value for value in values}


def _comparable(guarantee: Guarantee) -> Any:
    value = guarantee.value
    if guarantee.aspect.startswith("age:"):
        return parse_duration(value)
    if not isinstance(value, str):
        return value
    if value[2:3] == ":":
        return time.fromisoformat(value)
    moment = datetime.fromisoformat(value)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
