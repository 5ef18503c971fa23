"""Making a call of one of the project's routines, from an expression, a FROM clause or a statement."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from lineagekit.model.build.needs.judge import Noted
from lineagekit.model.build.relation import Relation
from lineagekit.model.build.routines import Argument, Call, RoutineKind, Summary
from lineagekit.model.build.scopes import routine_root
from lineagekit.model.build.values import NO_ROWS, Rows, Value
from lineagekit.model.diagnostics import Doubt
from lineagekit.model.needs import Need
from lineagekit.sql import diagnostics
from lineagekit.sql.expressions.arguments import Binding, values_by_parameter
from lineagekit.sql.expressions.effects import store_effects
from lineagekit.sql.query.members import row_of
from lineagekit.sql.state.frames import note_call
from lineagekit.sql.state.functions import by_parameter, fits
from lineagekit.sql.state.outlook import WaitingCall
from lineagekit.sql.state.parameters import decides_anything, holds_data, unmarked, unmarked_rows
from lineagekit.sql.state.result import Result, RowDraft, any_of
from lineagekit.sql.state.session import Session
from lineagekit.sql.state.shared_variables import shared_arguments


class Outcome(NamedTuple):
    """What a call gives back. The fields are as in `Summary`."""

    returned: Result | None
    outputs: dict[str, Value]
    """By the caller's variables."""
    selected: Result | None
    counted: Rows

    def value(self) -> Value:
        """What it returns, as one value."""
        columns = self.returned.columns if self.returned else [("", Value())]
        return columns[0][1] if len(columns) == 1 else row_of(columns)


def call_here(
    name: str, kind: RoutineKind, arguments: Sequence[Argument], session: Session, rows: Rows = NO_ROWS
) -> Call:
    """A call in the present statement, made once for each of `rows`."""
    context = session.context
    return Call(name.lower(), kind, tuple(arguments), context.guarded(rows), context.owners)


def note_need(call: Call, routines: Sequence[Summary], session: Session) -> None:
    """`routines` are those that the call means, if the project has any."""
    if routines and not any(fits(routine, call.arguments) for routine in routines):
        detail = f"No `{call.name}` takes these arguments."
        session.need(Need("validity", None, call.name, False, detail))
    need = Need("routine", call.name, is_met=any(not routine.is_dropped for routine in routines))
    keys = tuple(routine.key for routine in routines if not session.functions.is_private(routine))
    is_own = session.lives.is_migration or any(map(session.functions.is_own, routines))
    session.need_in_the_end(Noted(need, routines=keys, is_in_turn=is_own))


def with_shared_variables(call: Call, routines: list[Summary], session: Session) -> Call:
    shared = shared_arguments(routines, session.context, session.variables)
    return call._replace(arguments=(*call.arguments, *shared))


def hand_over(call: Call, session: Session) -> None:
    """Let the arguments reach what the routine writes."""
    session.writer.change_catalog(partial(_hand_over, call, session))


def _hand_over(call: Call, session: Session) -> None:
    note_call(session.context.frames, call)
    arguments = tuple(each._replace(value=unmarked(each.value)) for each in call.arguments)
    call = call._replace(arguments=arguments, guard=unmarked_rows(call.guard))
    routines = session.functions.meant_by(call)
    for routine in routines if session.lives.root else ():
        session.builder.note_call(routine_root(routine.identity))
    passes_data = any(values_by_parameter(routine, arguments) for routine in routines)
    if not passes_data and not decides_anything(call.guard):
        return
    if session.functions.expects_any:
        session.outlook.calls.append(WaitingCall(call, session.script, session.statement, session.context))
    else:
        store_effects(call, session)


def outcome_of(call: Call, routines: Sequence[Summary], session: Session) -> Outcome:
    """What any of `routines` gives back. Where they differ in their inputs, that is in doubt."""
    outcomes = [_outcome(call, routine, session) for routine in routines]
    if all(_reach(outcome) == _reach(outcomes[-1]) for outcome in outcomes[:-1]):
        return outcomes[-1]
    by_key = {routine.key: outcome for routine, outcome in zip(routines, outcomes, strict=True)}
    outcomes = [by_key[key] for key in sorted(by_key)]
    doubt = diagnostics.ambiguous_function(call.name.rpartition(".")[2], session.place())
    outputs: dict[str, list[Value]] = {}
    counted = NO_ROWS
    for outcome in outcomes:
        counted = counted.including(outcome.counted)
        for variable, value in outcome.outputs.items():
            outputs.setdefault(variable, []).append(value)
    return Outcome(
        _any_result([outcome.returned for outcome in outcomes if outcome.returned], doubt),
        {variable: any_of(values, doubt) for variable, values in outputs.items()},
        _any_result([outcome.selected for outcome in outcomes if outcome.selected], doubt),
        counted,
    )


def _reach(outcome: Outcome) -> object:
    results = [result for result in (outcome.returned, outcome.selected) if result]
    values = [*outcome.outputs.items(), *(column for result in results for column in result.columns)]
    of_values = [
        (name, value.inputs, value.doubts, value.rows[:3]) for name, value in values if holds_data(value)
    ]
    return of_values, [result.rows[:3] for result in results if decides_anything(result.rows)]


def _outcome(call: Call, routine: Summary, session: Session) -> Outcome:
    binding = Binding(routine, values_by_parameter(routine, call.arguments), session)

    def result(relation: Relation | None) -> Result | None:
        if relation is None:
            return None
        columns, rows = binding.relation(relation)
        return Result(list(columns), rows)

    outputs = {
        argument.variable: binding.value(routine.outputs[parameter.name])._replace(line=None)
        for parameter, argument in by_parameter(routine, call.arguments)
        if argument.variable and parameter.name in routine.outputs
    }
    return Outcome(result(routine.returned), outputs, result(routine.selected), binding.rows(routine.counted))


def set_outputs(outcome: Outcome, session: Session) -> None:
    for variable, value in outcome.outputs.items():
        earlier = session.variables.get(variable)
        if holds_data(value) or (earlier and holds_data(earlier)):
            session.assign(variable, value)


def _any_result(results: list[Result], doubt: Doubt) -> Result | None:
    if not results:
        return None
    rows = RowDraft()
    values: dict[str, list[Value]] = {}
    for result in results:
        rows.add(result.rows)
        for label, value in result.columns:
            # Functions of one value share a column, whatever each calls it.
            shared_label = label if len(result.columns) > 1 else results[0].columns[0][0]
            values.setdefault(shared_label, []).append(value)
    rows.doubts |= {doubt}
    return Result([(label, any_of(candidates, doubt)) for label, candidates in values.items()], rows.finish())
