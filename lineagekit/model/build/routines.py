"""What is kept of a routine for those that call it, and of a trigger for as long as it lasts.

A routine is read once, where it is defined. Its values then hold marks for its parameters, which a call
replaces with its arguments.
"""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from lineagekit.model.build.relation import Relation
from lineagekit.model.build.values import NO_ROWS, Rows, Value
from lineagekit.model.names import TableName

RoutineKind = Literal["function", "procedure", "type", "package"]
"""A `type` names the columns of a record or of a table that routines hand to each other.

The parameters of a `package` are the variables of its specification.
"""


class Parameter(NamedTuple):
    name: str
    is_output: bool = False
    is_passed: bool = True
    """False for an output that is only a column of a function's result."""
    is_optional: bool = False
    is_variadic: bool = False
    default: Value | None = None
    is_shared: bool = False
    """It is a variable from outside of the routine, which no call names."""


class Argument(NamedTuple):
    name: str
    """Empty if it is passed by position."""
    value: Value
    variable: str = ""
    """The variable that it is, and that the routine may set."""


class Call(NamedTuple):
    name: str
    """In lower case, after its schema or package if the call names one."""
    kind: RoutineKind
    arguments: tuple[Argument, ...] = ()
    guard: Rows = NO_ROWS
    """What decides whether, and how often, it is made."""
    owners: tuple[str, ...] = ()
    """The packages and routines that it stands in, the nearest first."""


class Flow(NamedTuple):
    """What of its parameters a routine puts into one dataset."""

    dataset: str
    relation: Relation


class Body(NamedTuple):
    """The text of a trigger function, which is read anew for each table."""

    text: str
    file: str | None
    line: int


class Summary(NamedTuple):
    kind: RoutineKind
    name: str
    """In lower case, after its schema if it was defined with one."""
    owner: str = ""
    """The package, routine or block that it is declared in."""
    signature: str = ""
    """What tells it from others of its name."""
    parameters: tuple[Parameter, ...] = ()
    returned: Relation | None = None
    outputs: Mapping[str, Value] = {}
    """What it leaves in its output parameters."""
    selected: Relation | None = None
    """The rows that a procedure sends to its caller."""
    counted: Rows = NO_ROWS
    """The rows of its last statement."""
    effects: tuple[Flow, ...] = ()
    calls: tuple[Call, ...] = ()
    body: Body | None = None
    is_dropped: bool = False

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def key(self) -> str:
        return f"{self.kind} {self.owner}/{self.name}({self.signature})"

    def reach(self) -> object:
        """All that its callers can get from it, without the logic, which recursion makes grow for ever."""
        relations = [relation for relation in (self.returned, self.selected) if relation]
        values = [*self.outputs.values(), *(value for each in relations for _, value in each.columns)]
        rows = [self.counted, *(each.rows for each in relations), *(value.rows for value in values)]
        return [(value.inputs, value.doubts) for value in values], [each[:3] for each in rows]


class Trigger(NamedTuple):
    """One that runs a function."""

    name: str
    table: TableName
    function: str
    arguments: tuple[str, ...]
    events: frozenset[str]
    """Which of INSERT, UPDATE, DELETE and TRUNCATE fire it."""
    changes_row: bool
    """It runs before each row is written."""
    aliases: tuple[str, ...]
    """The names of its transition tables."""
    condition: str
