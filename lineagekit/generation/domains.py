"""The values that one generated column may take."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from lineagekit.generation.hints import Condition, ParsedText, demands
from lineagekit.generation.patterns import examples
from lineagekit.generation.values import ORDINARY, around, converted, nth, spelt
from lineagekit.model.quality.rules import Rule

MOST_ROWS = 16
_MOST_CONDITIONS = 60


@dataclass(frozen=True, eq=False)
class Domain:
    """Every value here keeps the column's contract."""

    dtype: pl.DataType
    values: list[Any]
    passing: list[Any]
    """Those that meet most of the step's conditions on the column."""
    keys: list[Any]
    """In the same order for columns that are matched with each other."""
    named: list[Any]
    """Those that the step or the contract spells out."""
    nullable: bool
    wants_nulls: bool
    """The step tests it for nulls."""


def domain_of(
    dtype: pl.DataType, spelling: ParsedText | None, conditions: Sequence[Condition], rules: Sequence[Rule]
) -> Domain:
    """`conditions` are those that the step puts on the column, and `rules` those of its contract."""
    if spelling is None or dtype != pl.String or not _suits(spelling, rules):
        return _typed_domain(dtype, conditions, rules)
    parsed = _typed_domain(spelling.dtype, conditions, rules)
    return replace(
        parsed,
        dtype=dtype,
        values=_all_spelt(parsed.values, spelling) + _unparsed_texts(conditions, spelling),
        passing=_all_spelt(parsed.passing, spelling),
        keys=_all_spelt(parsed.keys, spelling),
        named=_all_spelt(parsed.named, spelling),
    )


class _Limits:
    """What a column's contract leaves of the values of a type."""

    def __init__(self, rules: Sequence[Rule], dtype: pl.DataType) -> None:
        self.demanded: list[Condition] = []
        self.allowed: list[Any] = []
        """All the values that there are, if a rule lists them."""
        for rule in rules:
            self.demanded += _typed(demands(rule), dtype)
            self.allowed += [converted(value, dtype) for value in _allowed(rule)]
        self.nullable = not any(rule.kind == "not_null" for rule in rules)

    def kept(self, values: Iterable[Any]) -> list[Any]:
        """Those that meet the demands, or all of them if none does."""
        candidates = _distinct(self.allowed or values)
        return [value for value in candidates if self._meets_demands(value)] or candidates

    def _meets_demands(self, value: Any) -> bool:
        return all(condition.holds(value) for condition in self.demanded)


def _typed_domain(dtype: pl.DataType, conditions: Sequence[Condition], rules: Sequence[Rule]) -> Domain:
    wanted = _typed(conditions[:_MOST_CONDITIONS], dtype)
    limits = _Limits(rules, dtype)
    special = []
    for condition in (*wanted, *limits.demanded):
        special += _suggested(condition, dtype)

    ordinary = [nth(dtype, n) for n in ORDINARY]
    values = limits.kept([*ordinary, *special])
    passing = _meeting_most(values, wanted)

    meets_any = any(condition.holds(passing[0]) for condition in wanted)
    first_keys = passing[:4] if meets_any else []
    counted_keys = [nth(dtype, n + 1) for n in range(MOST_ROWS)]
    return Domain(
        dtype,
        values,
        passing,
        keys=limits.kept([*first_keys, *counted_keys, *special]),
        named=values if limits.allowed else _asked_for(values, wanted),
        nullable=limits.nullable,
        wants_nulls=Condition("==", None) in conditions,
    )


def _meeting_most(values: list[Any], conditions: Sequence[Condition]) -> list[Any]:
    scores = []
    for value in values:
        met = [condition for condition in conditions if condition.holds(value)]
        scores.append(len(met))
    best = max(scores)
    return [value for value, score in zip(values, scores, strict=True) if score == best]


def _asked_for(values: list[Any], conditions: Sequence[Condition]) -> list[Any]:
    constants = [condition.constant for condition in conditions if condition.operator == "=="]
    return [value for value in values if value in constants]


def _all_spelt(values: list[Any], spelling: ParsedText) -> list[str | None]:
    return [spelt(value, spelling) for value in values]


def _unparsed_texts(conditions: Sequence[Condition], spelling: ParsedText) -> list[str]:
    """What the step compares a column with may be the text itself, and not what that is parsed into."""
    texts = []
    for operator, constant in conditions:
        if isinstance(constant, str) and "=" in operator and converted(constant, spelling.dtype) is None:
            texts.append(constant)
    return texts


def _suits(spelling: ParsedText, rules: Sequence[Rule]) -> bool:
    """A spelling is a guess from the code, and gives way to a contract that says otherwise."""
    text = spelt(nth(spelling.dtype, 1), spelling)
    patterns = (condition for rule in rules for condition in demands(rule) if condition.operator == "~")
    return not any(map(_allowed, rules)) and all(pattern.holds(text) for pattern in patterns)


def _allowed(rule: Rule) -> list[Any]:
    listed = rule.params.get("allowed") if rule.kind == "values_in" else None
    return listed if isinstance(listed, list) else []


def _typed(conditions: Iterable[Condition], dtype: pl.DataType) -> list[Condition]:
    typed = (Condition(operator, converted(constant, dtype)) for operator, constant in conditions)
    return [c for c in typed if c.constant is not None and (dtype == pl.String or "~" not in c.operator)]


def _suggested(condition: Condition, dtype: pl.DataType) -> list[Any]:
    if "~" in condition.operator:
        return examples(condition.constant, MOST_ROWS)
    return around(condition.constant, dtype)


def _distinct(values: Iterable[Any]) -> list[Any]:
    return list({repr(value): value for value in values if value is not None}.values()) or [None]
