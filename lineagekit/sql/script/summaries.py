"""What is kept of a routine that has been read: its parameters, and what it gives back."""

from collections.abc import Callable, Sequence

from lineagekit.model.build.relation import Relation, unreadable
from lineagekit.model.build.routines import Parameter, RoutineKind, Summary
from lineagekit.model.build.values import NO_ROWS, Rows, Value, one_of
from lineagekit.model.diagnostics import Doubt
from lineagekit.model.inputs import STAR
from lineagekit.sql import diagnostics
from lineagekit.sql.dialects import Dialect
from lineagekit.sql.parse.routines import Declared, Heading
from lineagekit.sql.parse.splitter import Routine
from lineagekit.sql.script.variables import taken_from
from lineagekit.sql.state.frames import Frame
from lineagekit.sql.state.parameters import holds_data, holds_more_than_marks, mapped
from lineagekit.sql.state.result import Result, RowDraft, aligned, any_of, is_open, values_of
from lineagekit.sql.state.session import Session
from lineagekit.types.text import parse_type

_KINDS: dict[str, RoutineKind] = {"FUNCTION": "function", "PACKAGE": "package"}


def is_callable(routine: Routine) -> bool:
    """A routine with no body is only announced, as in the specification of a package."""
    heading = routine.heading
    has_body = bool(routine.body) or not heading.is_local
    return heading.kind in ("FUNCTION", "PROCEDURE") and has_body and not heading.is_trigger_function


def signature_of(routine: Routine, owners: Sequence[str], session: Session) -> Summary:
    """The summary of a routine that does nothing."""
    return summary_of_heading(routine.heading, owners, session.dialect)


def summary_of_heading(heading: Heading, owners: Sequence[str], dialect: Dialect) -> Summary:
    outputs_are_columns = heading.is_function and dialect.functions_return_table_rows
    parameters = tuple(
        Parameter(
            declared.name,
            is_output="OUT" in declared.modes and not outputs_are_columns,
            is_passed="IN" in declared.modes or not outputs_are_columns,
            is_optional=bool(declared.default.tokens),
            is_variadic="VARIADIC" in declared.modes,
        )
        for declared in heading.parameters
    )
    return Summary(
        _KINDS.get(heading.kind, "procedure"),
        heading.name.lower(),
        owners[0] if heading.is_local and owners else "",
        types_of(heading.parameters, dialect),
        parameters,
    )


def types_of(parameters: Sequence[Declared], dialect: Dialect) -> str:
    """What tells overloads apart. `int` and `integer` are one type, and so are types of other lengths."""
    if not dialect.overloads_routines:
        return ""
    texts = [parameter.type.text.lower() for parameter in parameters if "IN" in parameter.modes]
    parsed = [parse_type(text, dialect.name) for text in texts]
    return ",".join(
        type_.family if type_ and type_.family != "other" else text or "any"
        for type_, text in zip(parsed, texts, strict=True)
    )


def summary_of(frame: Frame, columns: Sequence[str], counted: Rows, session: Session) -> Summary:
    """`columns` name those of a function's result, if its heading does."""
    routine = frame.routine
    exits = [*frame.exits, session.variables]
    outputs = {
        parameter.name: _any_value([variables.get(parameter.name, Value()) for variables in exits])
        for parameter in routine.parameters
        if parameter.is_output
    }
    shared = []
    for key, (name, first) in frame.shared.items():
        last = _any_value([variables.get(name, first) for variables in exits])
        shared.append(Parameter(key, is_output=last is not first, is_passed=False, is_shared=True))
        if last is not first:
            outputs[key] = last
    summary = routine._replace(
        parameters=(*routine.parameters, *shared),
        returned=_returned(frame, columns, session),
        outputs=outputs,
        selected=_selected(frame.selected, session) if routine.kind == "procedure" else None,
        counted=counted if routine.kind == "procedure" else NO_ROWS,
        effects=tuple(frame.effects),
        calls=tuple(frame.calls),
    )
    return _with_recursion_closed(summary)


def _any_value(values: list[Value]) -> Value:
    distinct = list({id(value): value for value in values}.values())
    return distinct[0] if len(distinct) == 1 else one_of("either", distinct)


def _returned(frame: Frame, columns: Sequence[str], session: Session) -> Relation | None:
    """A function gives what any of its RETURNs does, and what its output variables hold."""
    exits = [*frame.exits, session.variables] if columns else []
    assigned = [(name, _any_value([each.get(name, Value()) for each in exits])) for name in columns]
    results = list(frame.returned)
    if any(holds_more_than_marks(value) for _, value in assigned):
        results.append(
            Result([(name, value.with_logic(_last_logic(name, session))) for name, value in assigned])
        )
    elif any(holds_data(value) for _, value in assigned):
        # The outputs hold only parameters, which a call reads in any case. So they add no logic.
        whole = _any_result([*results, Result(assigned)], columns, session)
        logic = _any_result(results, columns, session).columns if results else [("", Value())] * len(columns)
        pairs = zip(whole.columns, logic, strict=True)
        return whole._replace(
            columns=[(name, value.with_logic(own.logic)) for (name, value), (_, own) in pairs]
        )
    if not results:
        return None
    return _any_result(results, columns or [name for name, _ in results[0].columns], session)


def _last_logic(name: str, session: Session) -> str:
    return session.variables.get(name, Value()).logic


def _selected(results: Sequence[Result], session: Session) -> Relation | None:
    if not results:
        return None
    if len({len(result.columns) for result in results}) > 1 or any(
        is_open(each.columns) for each in results[1:]
    ):
        doubt = diagnostics.unknown_positions("A procedure's result", session.place())
        results = [Result([(STAR, any_of(values_of(each.columns), doubt))], each.rows) for each in results]
    return _any_result(results, [name for name, _ in results[0].columns], session)


def _any_result(results: Sequence[Result], names: Sequence[str], session: Session) -> Relation:
    doubt = diagnostics.unknown_positions("A function's result", session.place())
    draft = RowDraft()
    branches = []
    for result in results:
        draft.add(result.rows)
        if len(result.columns) == len(names):
            branches.append(values_of(result.columns))
        else:
            branches.append(aligned(result.columns, names, doubt))
    rows = draft.finish()
    values = [taken_from(one_of("return", column), rows) for column in zip(*branches, strict=True)]
    return Relation(list(zip(names, values, strict=True)), rows)


def doubted(summary: Summary, doubt: Doubt) -> Summary:
    """`summary` with all that it gives back in doubt."""
    unknown = unreadable(None, [], doubt, "unknown")
    summary = summary._replace(returned=summary.returned or unknown, selected=summary.selected or unknown)
    return _with_doubts(summary, lambda doubts: doubts | {doubt})


def _with_recursion_closed(summary: Summary) -> Summary:
    """A routine in another file may have called this one while it was not yet known."""
    name = summary.short_name

    def others(doubts: frozenset[Doubt]) -> frozenset[Doubt]:
        return frozenset(doubt for doubt in doubts if not diagnostics.is_about_missing(doubt, name))

    return _with_doubts(summary, others)


def _with_doubts(summary: Summary, change: Callable[[frozenset[Doubt]], frozenset[Doubt]]) -> Summary:
    def rows(each: Rows) -> Rows:
        doubts = change(each.doubts)
        return each if doubts == each.doubts else each._replace(doubts=doubts)

    def value(each: Value) -> Value:
        fields = each.fields and {name: value(member) for name, member in each.fields.items()}
        return each._replace(doubts=change(each.doubts), rows=rows(each.rows), fields=fields)

    return summary._replace(
        returned=summary.returned and mapped(summary.returned, value, rows),
        selected=summary.selected and mapped(summary.selected, value, rows),
        outputs={name: value(each) for name, each in summary.outputs.items()},
        counted=rows(summary.counted),
    )
