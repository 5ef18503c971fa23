"""UNION, INTERSECT and EXCEPT, of results that are already worked out."""

from collections.abc import Sequence

from sqlglot import exp

from lineagekit.model.build.values import Value, one_of
from lineagekit.model.inputs import STAR
from lineagekit.sql import diagnostics
from lineagekit.sql.dialects import key_of
from lineagekit.sql.query.sources import DerivedTable
from lineagekit.sql.state.result import Columns, Result, RowDraft, aligned, is_open, values_of
from lineagekit.sql.state.session import Session

_EQUAL_PRECEDENCE = ("oracle", "sqlite")


def combined(first: Result, steps: list[tuple[exp.Expression, Result]], session: Session) -> Result:
    """`first`, then each operator with its right operand, from left to right."""
    has_intersections = any(type(operator) is exp.Intersect for operator, _ in steps)
    if has_intersections and session.dialect.family not in _EQUAL_PRECEDENCE:
        first, steps = _with_intersections_done(first, steps, session)
    start = 0
    # A run of one operator is done in one go, so that a long UNION costs no more than its length.
    operations = [_operation(operator) for operator, _ in steps]
    for end in range(1, len(steps) + 1):
        if end == len(steps) or operations[end] != operations[start]:
            first = _apply(steps[start][0], [first, *(result for _, result in steps[start:end])], session)
            start = end
    return first


def _with_intersections_done(
    first: Result, steps: list[tuple[exp.Expression, Result]], session: Session
) -> tuple[Result, list[tuple[exp.Expression, Result]]]:
    """INTERSECT binds tighter than the others, though sqlglot parses them all from the left."""
    operators, operands = [], [first]
    for operator, result in steps:
        if type(operator) is exp.Intersect:
            operands[-1] = _apply(operator, [operands[-1], result], session)
        else:
            operators.append(operator)
            operands.append(result)
    return operands[0], list(zip(operators, operands[1:], strict=True))


def _operation(operator: exp.Expression) -> str:
    get = operator.args.get
    by_name = f"{get('side')} {get('kind')} {get('on')}" if get("by_name") else ""
    return f"{type(operator).__name__} {bool(get('distinct'))} {by_name}"


def _apply(operator: exp.Expression, operands: Sequence[Result], session: Session) -> Result:
    if operator.args.get("by_name"):
        names = _shared_names(operator, operands, session)
        table = [_by_names(operand, names, session) for operand in operands]
    else:
        names = [name for name, _ in operands[0].columns]
        width = None if STAR in names else len(names)
        table = [
            values_of(operand.columns)
            if len(operand.columns) == width and not is_open(operand.columns)
            else _by_position(operand, operands[0], operator, session)
            for operand in operands
        ]
    rows = RowDraft()
    for operand in operands:
        rows.add(operand.rows)
    rows.logic.append(_operation(operator))
    if type(operator) is not exp.Union or operator.args.get("distinct"):
        rows.decide("group_by", [value for values in table for value in values])
    if type(operator) is exp.Except:
        rows.read("filter", [value for values in table[1:] for value in values])
        return Result(list(zip(names, table[0], strict=True)), rows.finish(), operands[0].starred)
    columns = [(name, one_of("union", values)) for name, *values in zip(names, *table, strict=True)]
    return Result(columns, rows.finish(), operands[0].starred)


def _by_position(operand: Result, first: Result, operator: exp.Expression, session: Session) -> list[Value]:
    columns, wanted = operand.columns, first.columns
    is_listed = not is_open(columns) and not is_open(wanted)
    if operand is first:
        return values_of(columns)
    what, at = type(operator).__name__.upper(), session.place(operator.expression)
    if is_listed:
        doubt = session.mistake(diagnostics.column_count(f"This {what}", len(wanted), len(columns), at))
        return [value.doubted(doubt) for value in aligned(columns, [name for name, _ in wanted], doubt)]
    if _unlisted_tables(columns) == _unlisted_tables(wanted):
        return values_of(columns)
    return aligned(columns, [name for name, _ in wanted], diagnostics.unknown_positions(what, at))


def _unlisted_tables(columns: Columns) -> list[set[str] | None]:
    """Two lists for which this is equal line up, although neither can be written out."""
    return [{edge.dataset for edge in value.inputs} if name == STAR else None for name, value in columns]


def _shared_names(operator: exp.Expression, operands: Sequence[Result], session: Session) -> list[str]:
    if listed := operator.args.get("on"):
        return [session.dialect.name_of(column) for column in listed]
    names = _all_names(operands[:1] if operator.text("side").upper() == "LEFT" else operands)
    if operator.text("kind").upper() != "INNER":
        return names
    keys = [{key_of(name) for name, _ in operand.columns} for operand in operands]
    return [name for name in names if all(key_of(name) in own or STAR in own for own in keys)]


def _all_names(operands: Sequence[Result]) -> list[str]:
    names: dict[str, str] = {}
    for operand in operands:
        for name, _ in operand.columns:
            names.setdefault(key_of(name), name)
    return list(names.values())


def _by_names(operand: Result, names: Sequence[str], session: Session) -> list[Value]:
    source, values = DerivedTable(session, operand), []
    for name in names:
        if name == STAR:
            values.append(one_of("any of", [value for own, value in operand.columns if own == STAR]))
        elif source.is_open and not source.listed_as(key_of(name)):
            doubt = diagnostics.unknown_choice("UNION BY NAME", session.place())
            values.append(source.through_star(name, session.place()).doubted(doubt))
        else:
            values.append(source.column(name) or Value(logic="null"))
    return values


def union_by_name(operands: Sequence[Result], session: Session) -> Result:
    return _apply(exp.Union(by_name=True), operands, session)
