"""What a step's code and its sources' contracts say about the values that are worth generating."""

import operator
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import polars as pl

from lineagekit.model.quality.rules import Rule

_TESTS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "~": lambda value, pattern: re.search(pattern, value),
    "!~": lambda value, pattern: not re.search(pattern, value),
}
_BOUNDS = {"min": ">=", "max": "<=", "exclusive_min": ">", "exclusive_max": "<"}


class Condition(NamedTuple):
    """`amount > 5` is `Condition(">", 5)`. With `~` and `!~` the constant is a regular expression."""

    operator: str
    constant: Any

    def holds(self, value: Any) -> bool:
        try:
            return bool(_TESTS[self.operator](value, self.constant))
        except (TypeError, re.error):
            return False


class ParsedText(NamedTuple):
    """Text that the step parses as a `dtype`. `format` is for `strftime`."""

    dtype: pl.DataType
    format: str | None = None


@dataclass
class Hints:
    """Columns go by their lower-case names, whatever their table: a wrong hint only costs some evidence."""

    conditions: dict[str, list[Condition]] = field(default_factory=lambda: defaultdict(list))
    keys: set[str] = field(default_factory=set)
    """The columns that are matched with another column."""
    types: dict[str, pl.DataType] = field(default_factory=dict)
    """For columns that no schema types."""
    spellings: dict[str, ParsedText] = field(default_factory=dict)
    constants: list[Any] = field(default_factory=list)
    """Those that could not be tied to a column."""


def demands(rule: Rule) -> Iterator[Condition]:
    """The conditions that a rule puts on every value of its column."""
    params: dict[str, Any] = rule.params
    match rule.kind:
        case "range":
            yield from (
                Condition(op, params[key]) for key, op in _BOUNDS.items() if params.get(key) is not None
            )
        case "regex":
            yield Condition("~", params["pattern"])
        case "values_not_in":
            yield from (Condition("!=", value) for value in params["forbidden"])
        case "length":
            yield Condition("~", f"^.{{{params.get('min') or 0},{params.get('max') or ''}}}$")
