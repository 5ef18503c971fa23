"""The few node types that both adapters make of a Polars plan. The lineage rules know only these."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import polars as pl

from lineagekit.model.build.relation import JoinType
from lineagekit.model.build.values import Value
from lineagekit.model.diagnostics import Doubt

Schema = Mapping[str, pl.DataType | None]
"""Column names in order, with their types where the plan shows them."""

Settings = Mapping[str, Any]
"""The options that the plan shows, by the names of Polars' parameters. They are for people, and no logic."""

ANY_WIDTH = sys.maxsize
"""The `width` of a source whose text does not even count its columns."""


@dataclass(slots=True)
class Constant:
    text: str
    logic: str
    is_scalar: bool = True
    data: Any = None
    """What it holds, where the plan shows that."""
    value: Value | None = None
    """Its lineage, where a trace saw that it was made from data."""


@dataclass(slots=True)
class Call:
    """A function or operator. `col("a").round(2)` is `Call("round", ["a"], (2,))`."""

    name: str
    args: list["Expr"]
    options: tuple[Any, ...] = ()
    hidden: str | None = None
    """Set where the plan hides part of the logic, to whatever more is known of it."""
    doubt: Doubt | None = None
    written: tuple[str, list["Expr"]] | None = None
    """A template for its text, and the expressions that fill it."""
    shown: tuple[Any, ...] | None = None
    """Its options for people, where more is known than `options`, which are logic, hold.

    They are in the order of the typed view, with `...` for one that is not known. Those of a cast that
    was written out are `strict` and `wrap_numerical`.
    """


Expr = str | Constant | Call
"""A bare string is a column, as in Polars."""

Outputs = list[tuple[str, Expr]]


@dataclass(slots=True, eq=False)
class PlanNode:
    """A step. As it stands, one that hands on its input unchanged."""

    inputs: list["PlanNode"]
    line: int | None = field(default=None, kw_only=True)
    """That of the call that made it, where a trace saw that."""

    def expressions(self) -> list[Expr]:
        return []


@dataclass(slots=True, eq=False)
class Source(PlanNode):
    """A frame that is read: one that a marker names, a scan of `files`, or neither."""

    schema: Schema
    width: int | None = None
    """How many columns it has, where `schema` does not list them all."""
    marker: Sequence[str] = ()
    format: str = ""
    files: Sequence[str] = ()
    file_count: int = 0
    """More than there are `files`, where the text of a plan lists only the first."""
    added: Mapping[str, str] = field(default_factory=dict)
    """The columns that the scan makes up, by what they hold: a row index, the path of the file."""
    limit: str = ""
    data: Any = None
    """An in-memory frame, to tell one that is read twice from two that look alike."""


@dataclass(slots=True, eq=False)
class Select(PlanNode):
    outputs: Outputs
    keeps_others: bool = False

    def expressions(self) -> list[Expr]:
        return [expr for _, expr in self.outputs]


@dataclass(slots=True, eq=False)
class Project(PlanNode):
    """Keeps `width` columns, of which `names` are the first."""

    names: Sequence[str]
    width: int


@dataclass(slots=True, eq=False)
class Filter(PlanNode):
    predicate: Expr

    def expressions(self) -> list[Expr]:
        return [self.predicate]


@dataclass(slots=True, eq=False)
class Sort(PlanNode):
    keys: list[Expr]
    options: str
    settings: Settings = field(default_factory=dict)

    def expressions(self) -> list[Expr]:
        return self.keys


@dataclass(slots=True, eq=False)
class Slice(PlanNode):
    options: str
    settings: Settings = field(default_factory=dict)


@dataclass(slots=True, eq=False)
class Distinct(PlanNode):
    subset: Sequence[str] | None
    options: str
    settings: Settings = field(default_factory=dict)


@dataclass(slots=True, eq=False)
class GroupBy(PlanNode):
    keys: Outputs
    aggregates: Outputs
    options: str
    over_time: Literal["no", "rolling", "dynamic", "perhaps"] = "no"
    index: str = ""
    boundaries: bool | None = False
    settings: Settings = field(default_factory=dict)

    def expressions(self) -> list[Expr]:
        return [expr for _, expr in (*self.keys, *self.aggregates)]


@dataclass(slots=True, eq=False)
class Join(PlanNode):
    """An option is None where the plan's text leaves it out."""

    how: JoinType
    left_on: list[Expr]
    right_on: list[Expr]
    options: str = ""
    suffix: str | None = None
    coalesce: bool | None = None
    nulls_equal: bool | None = None
    predicate: Expr | None = None
    is_asof: bool = False
    by: Sequence[tuple[str, str]] | None = ()
    settings: Settings = field(default_factory=dict)

    def expressions(self) -> list[Expr]:
        return [*self.left_on, *self.right_on, *([] if self.predicate is None else [self.predicate])]


@dataclass(slots=True, eq=False)
class Union(PlanNode):
    """With `sorted_by`, a `merge_sorted`."""

    sorted_by: Sequence[str] = ()
    settings: Settings = field(default_factory=dict)


@dataclass(slots=True, eq=False)
class SideBySide(PlanNode):
    options: str = ""


@dataclass(slots=True, eq=False)
class Gather(PlanNode):
    """The rows of the first input at the positions in the second."""

    settings: Settings = field(default_factory=dict)


@dataclass(slots=True, eq=False)
class Explode(PlanNode):
    names: Sequence[str]
    options: str
    settings: Settings = field(default_factory=dict)


@dataclass(slots=True, eq=False)
class Unnest(PlanNode):
    members: Mapping[str, Sequence[str] | None]
    """Each struct column's member names, where the plan shows them."""
    separator: str | None


@dataclass(slots=True, eq=False)
class Unpivot(PlanNode):
    on: Sequence[str]
    index: Sequence[str]
    variable_name: str
    value_name: str


@dataclass(slots=True, eq=False)
class RowIndex(PlanNode):
    name: str
    offset: int


@dataclass(slots=True, eq=False)
class Cache(PlanNode):
    """One object for all the uses of a cached frame."""


@dataclass(slots=True, eq=False)
class Sink(PlanNode):
    path: str | None = None
    keys: Outputs = field(default_factory=list)
    """What it partitions by. Each is a column of the folder that it writes."""

    def expressions(self) -> list[Expr]:
        return [expr for _, expr in self.keys]


@dataclass(slots=True, eq=False)
class Opaque(PlanNode):
    """A step whose output may come from any column of its inputs."""

    doubt: Doubt
    names: Sequence[str] | None = None
    keys: list[Expr] = field(default_factory=list)

    def expressions(self) -> list[Expr]:
        return self.keys


def steps_of(plan: PlanNode) -> list[PlanNode]:
    """Every step once, in the order in which Polars prints them."""
    seen: dict[PlanNode, None] = {}
    waiting = [plan]
    while waiting:
        if (step := waiting.pop()) not in seen:
            seen[step] = None
            waiting += reversed(step.inputs)
    return list(seen)


def replace_expressions(step: PlanNode, change: Callable[[Expr], Expr]) -> None:
    """Put what `change` gives in the place of each of `step.expressions()`."""
    for name in ("outputs", "keys", "aggregates", "left_on", "right_on"):
        if items := getattr(step, name, None):
            items[:] = [
                (item[0], change(item[1])) if isinstance(item, tuple) else change(item) for item in items
            ]
    if isinstance(step, Filter | Join) and step.predicate is not None:
        step.predicate = change(step.predicate)


def sources_of(plan: PlanNode) -> list[Source]:
    return [step for step in steps_of(plan) if isinstance(step, Source)]


def calls_in(expr: Expr) -> list[Call]:
    calls = [expr] if isinstance(expr, Call) else []
    for call in calls:
        calls += [arg for arg in call.args if isinstance(arg, Call)]
    return calls


def columns_in(expr: Expr) -> set[str]:
    leaves = [expr, *(arg for call in calls_in(expr) for arg in call.args)]
    return {leaf for leaf in leaves if isinstance(leaf, str)}
