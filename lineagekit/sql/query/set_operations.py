"""UNION, INTERSECT and EXCEPT."""

from collections.abc import Sequence
from itertools import chain, groupby
from typing import NamedTuple

from sqlglot import exp

from lineagekit.model.build.values import Value, one_of
from lineagekit.model.build.work.steps import Work
from lineagekit.model.inputs import STAR, RowKind
from lineagekit.sql import diagnostics
from lineagekit.sql.dialects import key_of
from lineagekit.sql.query.clauses import CUTS, SORTS
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.sources import DerivedTable, note_layout
from lineagekit.sql.state.clashes import note_branches
from lineagekit.sql.state.explaining import without_repeats
from lineagekit.sql.state.result import Columns, Result, RowDraft, aligned, is_open, values_of
from lineagekit.sql.state.session import Session, Use

_OWN_CLAUSES = ("with_", *SORTS, *CUTS)
"""Clauses that make a set operation one operand of the next."""


class _Step(NamedTuple):
    operator: exp.Expression
    right: Result


def branches(node: exp.Expression) -> tuple[exp.Expression, list[exp.Expression]]:
    """The first branch of a chain of set operations, and its operators from left to right."""
    operators, left = [node], node.this
    while isinstance(left, exp.SetOperation) and not any(map(left.args.get, _OWN_CLAUSES)):
        operators.append(left)
        left = left.this
    return left, operators[::-1]


def read_set_operation(node: exp.Expression, outer: Scope, use: Use, first: Result | None = None) -> Result:
    """The result of a chain of set operations. `first` is that of its first branch, if already read."""
    session = outer.session
    left, operators = branches(node)
    if use == "exists":
        # The columns decide which rows the operation keeps.
        use = "table"
    result = first or session.read_query(left, outer, use)
    steps = [_Step(operator, session.read_query(operator.expression, outer, use)) for operator in operators]
    if not session.dialect.set_operators_rank_equally:
        result, steps = _with_intersections_done(result, steps, session)
    # A run of one operator is done in one go, so that a long UNION costs no more than its length.
    for _, alike in groupby(steps, key=lambda step: _operation(step.operator)):
        run = list(alike)
        result = _apply(run[0].operator, [result, *(step.right for step in run)], session)
    return result


def _with_intersections_done(
    first: Result, steps: list[_Step], session: Session
) -> tuple[Result, list[_Step]]:
    """INTERSECT binds tighter than the others, though sqlglot parses them all from the left."""
    operators, operands = [], [first]
    for operator, right in steps:
        if type(operator) is exp.Intersect:
            operands[-1] = _apply(operator, [operands[-1], right], session)
        else:
            operators.append(operator)
            operands.append(right)
    return operands[0], list(map(_Step, operators, operands[1:]))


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
        note_layout((dataset for operand in operands for dataset in operand.starred), session)
        table = [_by_position(operand, operands[0], operator, session) for operand in operands]
    for values in zip(*table, strict=True):
        note_branches(values, session, operator.expression)
    rows = RowDraft()
    for operand in operands:
        rows.add(operand.rows)
    rows.logic.append(_operation(operator))
    if type(operator) is not exp.Union or operator.args.get("distinct"):
        rows.decide("group_by", list(chain.from_iterable(table)))
        rows.work.append(
            _condition(operator, [each for row in table for each in zip(names, row, strict=True)], session)
        )
    if type(operator) is exp.Except:
        rows.read("filter", chain.from_iterable(table[1:]))
        return Result(list(zip(names, table[0], strict=True)), rows.finish(), operands[0].starred)
    columns = [(name, one_of("union", values)) for name, *values in zip(names, *table, strict=True)]
    return Result(columns, rows.finish(), operands[0].starred)


def _condition(operator: exp.Expression, compared: Columns, session: Session) -> Work:
    text = f"{operator.key.upper()} {'DISTINCT' if operator.args.get('distinct') else 'ALL'}"
    kind: RowKind = "filter" if type(operator) is exp.Except else "group_by"
    return without_repeats(text, kind, session.statement.line_of(operator.expression), compared, session)


def _by_position(operand: Result, first: Result, operator: exp.Expression, session: Session) -> list[Value]:
    columns, wanted = operand.columns, first.columns
    is_listed = not is_open(columns) and not is_open(wanted)
    if operand is first or (is_listed and len(columns) == len(wanted)):
        return values_of(columns)
    names = [name for name, _ in wanted]
    what, at = type(operator).__name__.upper(), session.place(operator.expression)
    if is_listed:
        doubt = session.mistake(diagnostics.column_count(f"This {what}", len(wanted), len(columns), at))
        return [value.doubted(doubt) for value in aligned(columns, names, doubt)]
    if _unlisted_tables(columns) == _unlisted_tables(wanted):
        return values_of(columns)
    return aligned(columns, names, diagnostics.unknown_positions(what, at))


def _unlisted_tables(columns: Columns) -> list[set[str] | None]:
    """Two lists for which this is equal line up, although neither can be written out."""
    return [{edge.dataset for edge in value.inputs} if name == STAR else None for name, value in columns]


def _shared_names(operator: exp.Expression, operands: Sequence[Result], session: Session) -> list[str]:
    if listed := operator.args.get("on"):
        return [session.dialect.name_of(column) for column in listed]
    names = _all_names(operands[:1] if operator.text("side").upper() == "LEFT" else operands)
    if operator.text("kind").upper() != "INNER":
        return names
    for operand in operands:
        if not is_open(operand.columns):
            keys = {key_of(name) for name, _ in operand.columns}
            names = [name for name in names if key_of(name) in keys]
    return names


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
