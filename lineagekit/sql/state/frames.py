"""What the routine that is being read does with its parameters, gathered statement by statement."""

from collections.abc import Mapping, Sequence

from lineagekit.model.build.redirects import Redirect, redirected_value
from lineagekit.model.build.relation import Relation
from lineagekit.model.build.routines import Call, Flow, Summary, redirected_flows, redirected_relation
from lineagekit.model.build.values import Value
from lineagekit.sql.state.parameters import holds_data, mark_of, only_marks, only_row_marks
from lineagekit.sql.state.result import Result


class Frame:
    def __init__(self, routine: Summary, owners: tuple[str, ...]) -> None:
        self.routine, self.mark, self.owners = routine, mark_of(routine), owners
        self.shared: dict[str, tuple[str, Value]] = {}
        """The name and the first value of each variable that it takes from outside, by its key."""
        self.columns: Sequence[str] = ()
        """The variables that are the columns of a function's result."""
        self.effects: list[Flow] = []
        self.calls: list[Call] = []
        self.returned: list[Result] = []
        """What its RETURNs give."""
        self.selected: list[Result] = []
        """The results that it sends to its caller."""
        self.exits: list[dict[str, Value]] = []
        """Its outputs, as they are at each RETURN."""

    def redirect(self, old: str, new: str, to: Redirect) -> None:
        """The life of one of its tables has ended, and goes by the name `new`."""
        self.effects = redirected_flows(self.effects, old, new)
        self.exits = [
            {name: redirected_value(value, to) for name, value in each.items()} for each in self.exits
        ]
        for results in (self.returned, self.selected):
            relations = [redirected_relation(Relation(each.columns, each.rows), to) for each in results]
            results[:] = [Result(list(columns), rows) for columns, rows in relations]

    def note_exit(self, variables: Mapping[str, Value]) -> None:
        outputs = [parameter.name for parameter in self.routine.parameters if parameter.is_output]
        if names := [*outputs, *self.columns, *(name for name, _ in self.shared.values())]:
            self.exits.append({name: variables[name] for name in names if name in variables})


def note_write(frames: Sequence[Frame], write: Flow) -> None:
    """The innermost routine makes the write. It may use the parameters of those around it too."""
    columns, rows = write.relation
    for frame in frames:
        passed = [(name, only_marks(value, frame.mark)) for name, value in columns]
        passed = [(name, value) for name, value in passed if holds_data(value)]
        deciding = only_row_marks(rows, frame.mark)
        if passed or deciding.inputs or frame is frames[-1]:
            frame.effects.append(write._replace(relation=Relation(passed, deciding)))


def note_call(frames: Sequence[Frame], call: Call) -> None:
    for frame in frames:
        arguments = tuple(each._replace(value=only_marks(each.value, frame.mark)) for each in call.arguments)
        guard = only_row_marks(call.guard, frame.mark)
        if guard.inputs or frame is frames[-1] or any(holds_data(each.value) for each in arguments):
            frame.calls.append(call._replace(arguments=arguments, guard=guard))
