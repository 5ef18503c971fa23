"""Putting the arguments of a call in the place of a routine's parameters."""

from collections.abc import Iterable, Mapping, Sequence

from lineagekit.model.build.relation import Relation
from lineagekit.model.build.routines import Argument, Summary
from lineagekit.model.build.values import NO_ROWS, Rows, Value, inputs_as, logic_of, one_of, row_inputs_as
from lineagekit.sql.query.members import member_of
from lineagekit.sql.state.functions import by_parameter
from lineagekit.sql.state.parameters import holds_data, holds_more_than_marks, mapped, mark_of
from lineagekit.sql.state.session import Session


def values_by_parameter(routine: Summary, arguments: Sequence[Argument]) -> dict[str, Value]:
    """What each parameter gets from its arguments or its default, unless that is a constant."""
    given: dict[str, list[Value]] = {}
    for parameter, argument in by_parameter(routine, arguments):
        value = argument.value.used_as("transformation") if parameter.is_variadic else argument.value
        given.setdefault(parameter.name, []).append(value)
    for parameter in routine.parameters:
        if parameter.default and parameter.name not in given:
            given[parameter.name] = [parameter.default]
    values = {name: found[0] if len(found) == 1 else one_of("array", found) for name, found in given.items()}
    return {name: value for name, value in values.items() if holds_data(value)}


class Binding:
    """A routine's values as they are for one call. The logic changes only where data is passed."""

    def __init__(self, routine: Summary, values: Mapping[str, Value], session: Session) -> None:
        self._mark, self._values, self._session = mark_of(routine), values, session
        self._by_path: dict[str, Value | None] = {}

    def relation(self, relation: Relation) -> Relation:
        return mapped(relation, self.value, self.rows)

    def value(self, value: Value) -> Value:
        marks = [edge for edge in value.inputs if edge.dataset == self._mark]
        inputs, doubts, rows = value.inputs.difference(marks), value.doubts, self.rows(value.rows)
        fields = value.fields and {name: self.value(member) for name, member in value.fields.items()}
        for edge in marks:
            if argument := self._argument(edge.column):
                argument = argument.from_side(edge.side) if edge.side else argument
                inputs |= inputs_as(edge.kind, argument.inputs)
                doubts, rows = doubts | argument.doubts, rows.including(argument.rows)
                if len(value.inputs) == 1 and edge.kind == "identity":
                    fields = fields or argument.fields
        deciding = [edge.column for edge in value.rows.inputs if edge.dataset == self._mark]
        logic = self._logic(value.logic, [*(edge.column for edge in marks), *deciding])
        return value._replace(inputs=inputs, logic=logic, doubts=doubts, rows=rows, fields=fields)

    def rows(self, rows: Rows) -> Rows:
        marks = [edge for edge in rows.inputs if edge.dataset == self._mark]
        if not marks:
            return rows
        logic = self._logic(rows.logic, [edge.column for edge in marks])
        rows = rows._replace(inputs=rows.inputs.difference(marks), logic=logic)
        for edge in marks:
            if argument := self._argument(edge.column):
                passed = NO_ROWS._replace(inputs=row_inputs_as(edge.kind, argument.inputs))
                rows = rows.including(passed._replace(doubts=argument.doubts)).including(argument.rows)
        return rows

    def _logic(self, logic: str, paths: Iterable[str]) -> str:
        arguments = [(path, self._argument(path)) for path in sorted(set(paths))]
        passed = [
            f"{path}={value.logic}" for path, value in arguments if value and holds_more_than_marks(value)
        ]
        return logic_of("passed", [logic, *passed]) if passed else logic

    def _argument(self, path: str) -> Value | None:
        if path not in self._by_path:
            name, *members = path.split(".")
            value = self._values.get(name)
            for member in members:
                value = value and member_of(value, member, self._session)
            self._by_path[path] = value
        return self._by_path[path]
