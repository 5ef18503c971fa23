"""What is kept of a routine for those that call it, and of a trigger for as long as it lasts.

A routine is read once, where it is defined. Its values then hold marks for its parameters, which a call
replaces with its arguments.
"""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from lineagekit.model.build.redirects import Redirect, redirected_rows, redirected_value
from lineagekit.model.build.relation import Relation
from lineagekit.model.build.scopes import Scope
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
    written_default: str = ""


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

    @property
    def longer_name(self) -> str:
        path, _, name = self.name.rpartition(".")
        return f"{path.rpartition('.')[2]}.{name}/{len(self.arguments)}"

    def redirected(self, to: Redirect) -> "Call":
        arguments = tuple(each._replace(value=redirected_value(each.value, to)) for each in self.arguments)
        return self._replace(arguments=arguments, guard=redirected_rows(self.guard, to))


class Flow(NamedTuple):
    """What of its parameters a routine puts into one dataset."""

    dataset: str
    relation: Relation
    scope: Scope = ()
    """For a temporary table, whose life is the routine's own, that of the statement."""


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
    is_collection: bool = False
    """For a type: its columns are those of each item."""
    is_dropped: bool = False
    first_key: str = ""
    """The key that it had before it was renamed."""

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def qualifier(self) -> str:
        """The package or the schema that it is in; empty if that is not stated."""
        return (self.owner or self.name.rpartition(".")[0]).rpartition(".")[2]

    @property
    def longer_names(self) -> list[str]:
        """The `Call.longer_name` of each call that may mean it."""
        passed = [parameter for parameter in self.parameters if parameter.is_passed]
        counts = range(sum(not parameter.is_optional for parameter in passed), len(passed) + 1)
        return [
            f"{qualifier}.{self.short_name}/{count}"
            for qualifier in sorted({"", self.qualifier})
            for count in counts
        ]

    @property
    def key(self) -> str:
        return f"{self.kind} {self.owner}/{self.name}({self.signature})"

    @property
    def identity(self) -> str:
        """Its key where it was defined."""
        return self.first_key or self.key

    @property
    def gives_a_value(self) -> bool:
        columns = self.returned.columns if self.returned and self.kind == "function" else ()
        return not self.is_dropped and any(value.logic for _, value in columns)

    def redirected(self, old: str, new: str, to: Redirect) -> "Summary":
        """As it is once the life of one of its own tables has ended, and goes by the name `new`."""
        return self._replace(
            returned=self.returned and redirected_relation(self.returned, to),
            outputs={name: redirected_value(value, to) for name, value in self.outputs.items()},
            selected=self.selected and redirected_relation(self.selected, to),
            counted=redirected_rows(self.counted, to),
            effects=tuple(redirected_flows(self.effects, old, new)),
        )

    def reach(self) -> object:
        """All that its callers can get from it, without the logic, which recursion makes grow for ever."""
        relations = [relation for relation in (self.returned, self.selected) if relation]
        values = [*self.outputs.values(), *(value for each in relations for _, value in each.columns)]
        rows = [self.counted, *(each.rows for each in relations), *(value.rows for value in values)]
        return [(value.inputs, value.doubts) for value in values], [each[:3] for each in rows]


def redirected_relation(relation: Relation, to: Redirect) -> Relation:
    columns = [(name, redirected_value(value, to)) for name, value in relation.columns]
    return Relation(columns, redirected_rows(relation.rows, to))


def redirected_flows(flows: Iterable[Flow], old: str, new: str) -> list[Flow]:
    return [flow._replace(dataset=new) if flow.dataset == old and flow.scope else flow for flow in flows]


class Trigger(NamedTuple):
    name: str
    root: str
    """That of the scopes of its statements."""
    table: TableName
    dataset: str
    function: str
    """Empty for a trigger that has a body of its own."""
    arguments: tuple[str, ...]
    events: frozenset[str]
    """Which of INSERT, UPDATE, DELETE and TRUNCATE fire it."""
    changes_row: bool
    """It runs before each row is written."""
    aliases: tuple[str, ...]
    """The names that it gives to the changed row, or to the table of those."""
    condition: str

    @property
    def words(self) -> tuple[str, str, str]:
        """What it can be found by."""
        return self.name, self.function.rpartition(".")[2], self.dataset
