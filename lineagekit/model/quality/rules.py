"""A quality rule as data, whichever way it was written."""

from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import JsonValue, SerializerFunctionWrapHandler, model_serializer

Action = Literal["fail", "warn", "drop", "quarantine"]
DBT_ID = "dbt_id"
"""The key in `details` for the id of a dbt test, which dbt makes from its name and its arguments."""


@dataclass(frozen=True, slots=True)
class Tolerance:
    """The most bad rows (`abs`), or the largest fraction of all rows (`rel`), that still passes."""

    abs: int | None = None
    rel: float | None = None


@dataclass(frozen=True, slots=True)
class Rule:
    """One check on a dataset. Its name is unique there.

    `lineagekit.quality.rules.kinds` lists each kind's `params`; a `foreign_key` keeps the other table's key
    under `columns`. A rule of any other kind, such as `custom`, is kept and not run.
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
    details: dict[str, str] = field(default_factory=dict)
    """Notes for people, such as a description or a business impact. They are copied to the result."""
    fingerprint: str | None = None
    """A hash of the secret values that `params` no longer show. A rule that has one cannot be run."""

    @model_serializer(mode="wrap")
    def _saved_form(self, serialize: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        return without_null(serialize(self), "fingerprint")


def without_null(saved: dict[str, Any], key: str) -> dict[str, Any]:
    """Few records need the key, and without it a committed document stays as it is."""
    return {name: value for name, value in saved.items() if name != key or value is not None}
