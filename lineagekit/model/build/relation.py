"""An intermediate result: named values in order, and what decides its rows."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from lineagekit.model.build.catalog import CatalogEntry
from lineagekit.model.build.values import NO_ROWS, Rows, Value, logic_of, one_of, source_rows, source_value
from lineagekit.model.build.work.steps import gathered
from lineagekit.model.diagnostics import Doubt
from lineagekit.model.inputs import STAR

JoinType = Literal["inner", "left", "right", "full", "cross", "semi", "anti"]

_union = frozenset[Any]().union


class Relation(NamedTuple):
    """Names may repeat, as in SQL. A column named `*` stands for those that cannot be listed."""

    columns: Sequence[tuple[str, Value]]
    rows: Rows = NO_ROWS


def source_relation(entry: CatalogEntry) -> Relation:
    """All that is known of a stored dataset's columns."""
    if entry.fields is None:
        return Relation([(STAR, source_value(entry.name, STAR))], source_rows(entry.name))
    columns = [(f.name, source_value(entry.name, f.name, f.type, f.type_guessed)) for f in entry.fields]
    return Relation(columns, source_rows(entry.name))


def unreadable(names: Sequence[str] | None, datasets: Sequence[str], doubt: Doubt, logic: str) -> Relation:
    """The result of a step that could not be read, of which only the upstream `datasets` are known."""
    value = Value(logic=logic, doubts=frozenset([doubt]))
    rows = Rows(datasets=frozenset(datasets), doubts=frozenset([doubt]), logic=logic)
    return Relation([(name, value) for name in names or [STAR]], rows)


def combined_rows(operation: str, parts: Sequence[Rows]) -> Rows:
    """The rows of a join or a union of `parts`, before any key is compared."""
    inputs, datasets, doubts, logics, works = zip(*parts, strict=True) if parts else ((), (), (), (), ())
    logic = logic_of(operation, logics)
    return Rows(_union(*inputs), _union(*datasets), _union(*doubts), logic, gathered(works))


def union_by_name(branches: Sequence[Relation]) -> Relation:
    """Every column of every branch, in order of first appearance."""
    found: dict[str, list[Value]] = {}
    indexes: dict[str, list[int]] = {}
    for index, branch in enumerate(branches):
        for name, value in branch.columns:
            found.setdefault(name, []).append(value)
            indexes.setdefault(name, []).append(index)
    columns = [(name, one_of(f"union {indexes[name]}", values)) for name, values in found.items()]
    return Relation(columns, combined_rows("union", [branch.rows for branch in branches]))
