"""What the arguments of a call add to the datasets that its routine writes, itself or through others.

The rest of those writes was stored where each routine is defined.
"""

from collections import deque
from dataclasses import dataclass, field

from lineagekit.model.build.relation import Relation
from lineagekit.model.build.routines import Call, Summary
from lineagekit.model.build.scopes import Scope
from lineagekit.model.build.values import NO_ROWS, Rows, Value, logic_of, one_of
from lineagekit.sql import diagnostics
from lineagekit.sql.expressions.arguments import Binding, values_by_parameter
from lineagekit.sql.state.parameters import decides_anything, holds_data
from lineagekit.sql.state.session import Session


@dataclass
class _Reached:
    """All that one routine is handed, by however many paths."""

    routine: Summary
    values: dict[str, Value] = field(default_factory=dict)
    guard: Rows = NO_ROWS

    def take(self, values: dict[str, Value], guard: Rows) -> bool:
        """Returns whether any of it is new. That can happen only so often, which ends a recursion."""
        before = self._reach()
        for name, value in values.items():
            earlier = self.values.get(name)
            self.values[name] = one_of("either", [earlier, value]) if earlier and earlier != value else value
        if decides_anything(guard):
            self.guard = guard.including(self.guard)
        return self._reach() != before

    def _reach(self) -> object:
        return self.guard[:3], {name: _reach_of(value) for name, value in self.values.items()}


def _reach_of(value: Value) -> object:
    members = {name: member.inputs for name, member in (value.fields or {}).items()}
    return value.inputs, value.doubts, value.rows[:3], members


def store_effects(call: Call, session: Session) -> None:
    """`call` holds no parameters. Each dataset that it reaches gets one step, of the present statement."""
    if not _leads_to_a_write(call, session):
        return
    written: dict[tuple[str, Scope], list[Relation]] = {}
    for reached in _reached_by(call, session):
        binding = Binding(reached.routine, reached.values, session)
        for dataset, relation, scope in reached.routine.effects:
            columns, rows = binding.relation(relation)
            columns = [(name, value) for name, value in columns if holds_data(value)]
            rows = _guarded(rows, reached.guard)
            if columns or decides_anything(rows):
                written.setdefault((dataset, scope[:1]), []).append(Relation(columns, rows))
    step, caller = session.step(), session.scope
    for (dataset, scope), relations in written.items():
        session.builder.pass_into(dataset, _added_up(relations), step, scope or caller, caller)


def catch_up(session: Session, root: str | None = None) -> None:
    """Store the effects of the calls that wait, or of those in one routine. "" is the script's own root."""
    present = session.script, session.statement, session.context
    calls, session.outlook.calls = session.outlook.calls, []
    for waiting in calls:
        if root in (None, waiting.context.root):
            call, session.script, session.statement, session.context = waiting
            store_effects(call, session)
        else:
            session.outlook.calls.append(waiting)
    session.script, session.statement, session.context = present


def _leads_to_a_write(first: Call, session: Session) -> bool:
    """Many routines only compute, and this costs far less than to pass their arguments on."""
    seen: set[str] = set()
    calls = [first]
    while calls:
        for routine in session.functions.meant_by(calls.pop()):
            if routine.effects:
                return True
            if routine.key not in seen:
                seen.add(routine.key)
                calls += routine.calls
    return False


def _reached_by(first: Call, session: Session) -> list[_Reached]:
    reached: dict[str, _Reached] = {}
    waiting: deque[str] = deque()

    def follow(call: Call) -> None:
        routines = session.functions.meant_by(call)
        if len(routines) > 1:
            call = _doubted(call, session)
        for routine in routines:
            state = reached.setdefault(routine.key, _Reached(routine))
            has_grown = state.take(values_by_parameter(routine, call.arguments), call.guard)
            if has_grown and routine.key not in waiting:
                waiting.append(routine.key)

    follow(first)
    while waiting:
        state = reached[waiting.popleft()]
        binding = Binding(state.routine, dict(state.values), session)
        for call in state.routine.calls:
            arguments = tuple(each._replace(value=binding.value(each.value)) for each in call.arguments)
            follow(call._replace(arguments=arguments, guard=_guarded(binding.rows(call.guard), state.guard)))
    return list(reached.values())


def _doubted(call: Call, session: Session) -> Call:
    doubt = diagnostics.ambiguous_function(call.name, session.place())
    arguments = [
        each._replace(value=each.value.doubted(doubt)) if holds_data(each.value) else each
        for each in call.arguments
    ]
    guard = call.guard._replace(doubts=call.guard.doubts | {doubt}) if call.guard.inputs else call.guard
    return call._replace(arguments=tuple(arguments), guard=guard)


def _guarded(rows: Rows, guard: Rows) -> Rows:
    if not decides_anything(guard):
        return rows
    return rows.including(guard)._replace(logic=logic_of("if", [guard.logic, rows.logic]))


def _added_up(relations: list[Relation]) -> Relation:
    values: dict[str, list[Value]] = {}
    rows = NO_ROWS
    for relation in relations:
        rows = rows.including(relation.rows)
        for name, value in relation.columns:
            values.setdefault(str(name), []).append(value)
    columns = [(name, one_of("call", found)._replace(fields=None)) for name, found in values.items()]
    return Relation(columns, rows._replace(logic=logic_of("call", [each.rows.logic for each in relations])))
