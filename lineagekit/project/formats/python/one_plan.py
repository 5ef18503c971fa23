"""Giving a function that never collects the fingerprints of its lazy plan.

Eager calls are traced one by one, so `read_csv(...).head()` has other logic than `scan_csv(...).head()`,
though it means the same. Such a function is run once more on lazy frames alone. That run is believed only
where it agrees with the first.
"""

import re
from typing import Any

from lineagekit.model.build.relation import Relation
from lineagekit.model.build.values import Rows, Value
from lineagekit.project.formats.python.messages import Outcome, last_writes

_MADE_UP_NAME = re.compile(r"frame_[0-9a-f]{6}(_\d+)?")


def may_be_one_plan(outcome: Outcome) -> bool:
    return outcome.has_eager_sources and not (
        outcome.failure or outcome.has_collected or outcome.has_seen_values
    )


def has_same_lineage(first: Outcome, second: Outcome) -> bool:
    return not (second.failure or second.has_collected) and _lineage(first) == _lineage(second)


def _lineage(outcome: Outcome) -> dict[str, Any]:
    made = last_writes(outcome.changes) | dict(outcome.results)
    return {name: _edges(relation) for name, relation in made.items()}


def _edges(relation: Relation) -> list[tuple[Any, ...]]:
    parts: list[tuple[str, Value | Rows]] = [*relation.columns, ("", relation.rows)]
    return [
        (name, {(_MADE_UP_NAME.sub("", edge[0]), *edge[1:]) for edge in part.inputs}, bool(part.doubts))
        for name, part in parts
    ]
