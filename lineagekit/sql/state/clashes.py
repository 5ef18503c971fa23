"""Values whose types a database would refuse to compare, to combine or to compute with.

Only text, numbers and dates are told apart, and only by types that are no guess.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from sqlglot import exp

from lineagekit.model.build.values import Value
from lineagekit.model.inputs import Kind
from lineagekit.model.needs import Need
from lineagekit.model.types import DataType
from lineagekit.sql.state.session import Session
from lineagekit.types.properties import SORTS

_JUDGED = {family: sort for family, sort in SORTS.items() if sort in ("text", "number", "date")}
_EQUALITIES: frozenset[type] = frozenset([exp.EQ, exp.NEQ])
_COMPARISONS = _EQUALITIES | {exp.GT, exp.GTE, exp.LT, exp.LTE, exp.In}
_ARITHMETIC = frozenset([exp.Add, exp.Mul, exp.Div, exp.Sum, exp.Avg])


def note_operands(reads: Sequence[tuple[Value, Kind, exp.Expression]], session: Session) -> None:
    """`reads` are the values in an expression, from left to right, each with its node."""
    if session.dialect.casts_text == "always":
        return
    before: Value | None = None
    compared: Any = None
    for value, _, node in reads:
        operator: Any = getattr(node, "parent", None)
        if type(operator) in _COMPARISONS:
            if before and compared is operator:
                _compare(_sort(before), _sort(value), operator, session)
            elif type(other := operator.args.get("expression")) is exp.Literal and not other.is_string:
                _compare(_sort(value), "number", operator, session)
            before, compared = value, operator
        elif type(operator) in _ARITHMETIC and _sort(value) == "text":
            _note("It computes with text as if that were a number.", session, node)


def note_branches(values: Sequence[Value], session: Session, node: exp.Expression) -> None:
    """`values` stand at one position of a set operation."""
    if session.dialect.casts_text != "always":
        for first, second in pairwise(values):
            if first.type is not second.type and _clash(_sort(first), _sort(second), session, is_match=True):
                _note(f"It has {_sort(first)} and {_sort(second)} values in one column.", session, node)


def note_assignment(name: str, type_: DataType | None, value: Value, session: Session) -> None:
    """Anything can be stored as text."""
    wanted = _JUDGED.get(type_.family) if type_ else None
    is_judged = session.dialect.casts_text != "always" and wanted != "text"
    if is_judged and _clash(wanted, _sort(value), session, is_match=True):
        _note(f"It puts {_sort(value)} values into the {wanted} column `{name}`.", session, None)


def _compare(first: str | None, second: str | None, operator: exp.Expression, session: Session) -> None:
    is_match = type(operator) in _EQUALITIES or (type(operator) is exp.In and not operator.args.get("query"))
    if _clash(first, second, session, is_match=is_match):
        _note(f"It compares {first} values with {second} values.", session, operator)


def _clash(first: str | None, second: str | None, session: Session, *, is_match: bool) -> bool:
    if first == second or first is None or second is None:
        return False
    return "text" not in (first, second) or not (is_match and session.dialect.casts_text == "to match")


def _sort(value: Value) -> str | None:
    """A literal has none, as it is often taken for the type that its place asks for."""
    return _JUDGED.get(value.type.family) if value.type and value.inputs and not value.type_guessed else None


def _note(detail: str, session: Session, node: exp.Expression | None) -> None:
    session.need(Need("validity", None, None, False, detail, line=session.place(node).line))
