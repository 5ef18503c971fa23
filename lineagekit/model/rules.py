"""A quality rule as data, whichever way it was written."""

from dataclasses import dataclass, field
from typing import Literal

from pydantic import JsonValue

Action = Literal["fail", "warn", "drop", "quarantine"]


@dataclass(frozen=True, slots=True)
class Tolerance:
    """The most bad rows (`abs`), or the largest fraction of all rows (`rel`), that still passes."""

    abs: int | None = None
    rel: float | None = None


@dataclass(frozen=True, slots=True)
class Rule:
    """One check on a dataset. Its name is unique there.

    | kind | `params` |
    |---|---|
    | `not_null`, `unique` | |
    | `row_count`, `range` | `min`, `max` |
    | `values_in` | `allowed` |
    | `regex` | `pattern` |
    | `freshness` | `max_age`, `timezone` |
    | `expr` | `expr`, `type` (`ROW` or `AGGREGATE`), `language` (`sql` or `polars`) |
    | `foreign_key` | `dataset`, `columns` |
    | `sql`, `custom` | as the contract or the dbt test gave them |
    """

    name: str
    kind: str
    columns: tuple[str, ...] = ()
    """Every column that it reads."""
    params: dict[str, JsonValue] = field(default_factory=dict)
    severity: Action = "fail"
    tolerance: Tolerance | None = None
    nulls: Literal["pass", "fail"] = "pass"
    file: str | None = None
    line: int | None = None
