"""What a run has shown of the code, and what a walk back from a value finds in it."""

import ast
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from lineagekit.frames.tracing.dataflow.ambient import Variable
from lineagekit.frames.tracing.dataflow.scopes import Scope, SourceFile

Role = Literal["value", "condition", "untraced", "object", "choice", "branch", "gate", "callee"]
"""The part that an expression plays for the operand that is asked about.

A plain operand, such as a number, is made from a `value` and picked by a `condition`.
A frame or an expression knows its own lineage, so it is asked only how that `object` came to be the operand:
by the `choice` of a loop or an index, by a `branch`, or through a `gate` that lets it by or gives nothing.
An `untraced` one was made out of the trace's sight, so it is also asked what it is made from.
A `callee` is looked up only to see whether it changes what it is handed.
"""

MAKES_THE_VALUE: tuple[Role, ...] = ("value", "condition", "untraced")

EscapeKind = Literal["values", "count", "keys", "names", "verdict"]
"""What left Polars: values, a number of rows, the keys of groups, or columns that are named by data.

A `verdict` is what a check or a cast of ours has looked at. Its report is data, but it decides no frame.
"""


class Escape(NamedTuple):
    node: ast.AST
    kind: EscapeKind


@dataclass
class Facts:
    escapes: dict[ast.AST, list[Escape]] = field(default_factory=dict)
    calls: dict[ast.AST, bool] = field(default_factory=dict)
    """The calls to Polars, and whether each only builds an expression."""
    reached: set[ast.AST] = field(default_factory=set)
    """Also the calls that have reached Polars under another name, or by way of a library."""
    callees: dict[ast.AST, dict[Scope, bool]] = field(default_factory=dict)
    """The functions through which a call has led to an escape, and whether it called each directly."""
    computing: set[ast.AST] = field(default_factory=set)
    """The `try` statements in which Polars has computed on rows."""
    files: dict[SourceFile, None] = field(default_factory=dict)
    """Those that have called Polars, however indirectly."""
    has_named_by_data: bool = False


@dataclass
class Findings:
    escapes: dict[tuple[Escape, Role], None] = field(default_factory=dict)
    branches: list[tuple[ast.AST, Scope]] = field(default_factory=list)
    """Those that data may decide though none has left Polars, such as a `try`."""
    reads: list[tuple[ast.AST, Scope]] = field(default_factory=list)
    """The calls that read data out of the trace's sight."""
    chances: dict[Role, None] = field(default_factory=dict)
    """The roles in which the clock or chance decides a branch."""
    variables: set[Variable] = field(default_factory=set)
    labels: set[str] = field(default_factory=set)
    """Of the clock, chance and the machine."""
    tokens: list[str] = field(default_factory=list)
    """The constants, operators and functions that make the value, without the names of variables."""
    strings: set[str] = field(default_factory=set)
    is_computed: bool = False
    """It is not only handed on, by variables, containers and calls."""
    is_written_out: bool = True
    """Nothing but constants and Python's own arithmetic make it."""
    is_cut_short: bool = False
    """The walk ran out of steps, so the value may be made from anything."""

    @property
    def has_data(self) -> bool:
        return bool(self.escapes or self.branches or self.reads or self.is_cut_short)

    @property
    def is_empty(self) -> bool:
        return not (self.has_data or self.ambient or self.chances)

    @property
    def ambient(self) -> str:
        """The labels of what comes from the environment, the clock and the like."""
        return " ".join(sorted([*self.labels, *(variable.label for variable in self.variables)]))
