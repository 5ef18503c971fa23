"""The values that one generated column may take."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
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
    spelling = spelling if spelling and dtype == pl.String and _suits(spelling, rules) else None
    inner = spelling.dtype if spelling else dtype
    wanted = _typed(conditions[:_MOST_CONDITIONS], inner)
    demanded = _typed([condition for rule in rules for condition in demands(rule)], inner)
    allowed = [converted(value, inner) for rule in rules for value in _allowed(rule)]
    special = [value for condition in (*wanted, *demanded) for value in _suggested(condition, inner)]
    # What the step compares a column with may be the text itself, and not what that is parsed into.
    texts = [c.constant for c in conditions if spelling and isinstance(c.constant, str) and "=" in c.operator]

    def kept(values: Iterable[Any]) -> list[Any]:
        candidates = _distinct(allowed or values)
        return [value for value in candidates if all(c.holds(value) for c in demanded)] or candidates

    def stored(values: list[Any]) -> list[Any]:
        return [spelt(value, spelling) for value in values] if spelling else values

    values = kept([*(nth(inner, n) for n in ORDINARY), *special])
    scores = [sum(condition.holds(value) for condition in wanted) for value in values]
    best = max(scores)
    passing = [value for value, score in zip(values, scores, strict=True) if score == best]
    keys = kept([*(passing[:4] if best else ()), *(nth(inner, n + 1) for n in range(MOST_ROWS)), *special])
    unparsed = [text for text in texts if converted(text, inner) is None]
    nullable = not any(rule.kind == "not_null" for rule in rules)
    wants_nulls = Condition("==", None) in conditions
    equals = [condition.constant for condition in wanted if condition.operator == "=="]
    named = [value for value in values if value in equals or allowed]
    values, passing, keys, named = map(stored, (values, passing, keys, named))
    return Domain(dtype, values + unparsed, passing, keys, named, nullable, wants_nulls)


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
