"""A rule as the single guarantees that it gives, so that two sets of rules can be compared."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime, time
from typing import Any, Literal, NamedTuple

from lineagekit.model.quality.durations import parse_duration
from lineagekit.model.quality.rules import Rule, Tolerance
from lineagekit.model.secrets.text import HIDDEN
from lineagekit.model.times import assume_utc

_STRENGTH = {"warn": 0, "drop": 1, "quarantine": 1, "fail": 2}
_BOUNDS = {"min": ">=", "exclusive_min": ">", "max": "<=", "exclusive_max": "<"}
_MEASURES = {"range": "value", "length": "length", "row_count": "row count"}


class Allowance(NamedTuple):
    """How many rows may break a guarantee."""

    unit: Literal["abs", "rel"]
    amount: float
    is_strict: bool = False
    """Just that many already fail."""

    def allows_no_more_than(self, other: "Allowance") -> bool:
        if self.amount == 0:
            return True
        if self.unit != other.unit:
            return False
        if self.amount == other.amount:
            return self.is_strict or not other.is_strict
        return self.amount < other.amount

    def __str__(self) -> str:
        limit = "under" if self.is_strict else "up to"
        rows = f"{self.amount:g}" if self.unit == "abs" else f"{self.amount * 100:g}%"
        return f"{limit} {rows} bad rows"


_NO_ROWS = Allowance("abs", 0.0)


@dataclass(frozen=True, slots=True)
class Guarantee:
    """One promise, such as the lower bound of a `range`. Only those of one `subject` are comparable."""

    rule: Rule
    aspect: str
    columns: tuple[str, ...]
    relation: Literal["is", "in", "not in", "<", "<=", ">", ">="] = "is"
    value: Any = None
    path: tuple[str, ...] = ()
    allowance: Allowance = _NO_ROWS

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
            and self.allowance.allows_no_more_than(other.allowance)
            and _asks_no_less(self, other)
            and not _hide_other_values(self, other)
        )

    def __str__(self) -> str:
        text = self.aspect.removeprefix("least ").removeprefix("most ").partition(":")[0].replace("_", " ")
        if self.value is not None:
            value = json.dumps(self.value, ensure_ascii=False, default=str)
            text += f" {value}" if self.relation == "is" else f" {self.relation} {value}"
        notes = []
        if self.allowance.amount:
            notes.append(str(self.allowance))
        if self.rule.severity != "fail":
            notes.append(f"severity {self.rule.severity}")
        if self.rule.nulls == "fail":
            notes.append("nulls fail")
        return f"{text} ({', '.join(notes)})" if notes else text


def guarantees_of(rule: Rule) -> Iterator[Guarantee]:
    params: dict[str, Any] = dict(rule.params)
    whole = Guarantee(rule, rule.kind, rule.columns, path=tuple(params.pop("path", None) or ()))
    must = params.pop("must", None) or {}
    if rule.kind == "row_count" and must.keys() <= set(_BOUNDS.values()):
        bounds = {key: must[relation] for key, relation in _BOUNDS.items() if relation in must}
        yield from _parts(whole, params | bounds)
    elif rule.kind != "sql" and (allowance := _allowance(rule.tolerance, must, params.pop("unit", None))):
        yield from _parts(replace(whole, allowance=allowance), params)
    else:
        yield replace(whole, value={**params, "must": must})


def _parts(whole: Guarantee, params: dict[str, Any]) -> Iterator[Guarantee]:
    match whole.rule.kind:
        case "not_null":
            for column in whole.columns:
                yield replace(whole, columns=(column,))
        case "range" | "length" | "row_count":
            yield from _bounds(whole, params)
        case "text":
            return
        case _:
            yield _single(whole, params)


def _single(whole: Guarantee, params: dict[str, Any]) -> Guarantee:
    """For a rule that gives one guarantee."""
    match whole.rule.kind:
        case "unique":
            return replace(whole, columns=tuple(sorted(whole.columns)))
        case "values_in":
            return replace(whole, aspect="value", relation="in", value=params.get("allowed") or [])
        case "values_not_in":
            return replace(whole, aspect="value:", relation="not in", value=params.get("forbidden") or [])
        case "freshness":
            aspect = f"age:{params.get('timezone') or 'UTC'}"
            return replace(whole, aspect=aspect, relation="<=", value=params.get("max_age"))
        case "regex":
            return replace(whole, aspect="pattern", value=params.get("pattern"))
        case "expr":
            return replace(whole, value=" ".join(str(params.get("expr")).split()))
    return replace(whole, value=params or None)


def _bounds(whole: Guarantee, params: Mapping[str, Any]) -> Iterator[Guarantee]:
    for key, relation in _BOUNDS.items():
        if params.get(key) is not None:
            aspect = f"{'least' if key.endswith('min') else 'most'} {_MEASURES[whole.aspect]}"
            yield replace(whole, aspect=aspect, relation=relation, value=params[key])  # type: ignore[arg-type]


def _allowance(tolerance: Tolerance | None, must: Mapping[str, Any], unit: object) -> Allowance | None:
    """None where `must` asks for something other than few bad rows."""
    if not must:
        if tolerance is None:
            return _NO_ROWS
        return Allowance("rel", tolerance.rel) if tolerance.rel else Allowance("abs", tolerance.abs or 0)
    if must.keys() == {"<"} or must.keys() == {"<="}:
        [(relation, amount)] = must.items()
        if unit == "percent":
            return Allowance("rel", amount / 100, is_strict=relation == "<")
        return Allowance("abs", amount, is_strict=relation == "<")
    return None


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


def _hide_other_values(first: Guarantee, second: Guarantee) -> bool:
    """Of secret values, only a hash can be compared."""
    hashes = {guarantee.rule.fingerprint for guarantee in (first, second) if HIDDEN in str(guarantee.value)}
    return len(hashes - {None}) > 1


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
    return assume_utc(datetime.fromisoformat(value))
