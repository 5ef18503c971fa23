"""Conditions that may cure a failure which does not come from the rows."""

import re
from dataclasses import replace

from lineagekit.project.formats.python.messages import Clues, Conditions, Failure, Outcome

INCURABLE = frozenset(["refused", "schema", "usage", "stopped"])

_OF_A_LAZY_FRAME = re.compile("LazyFrame|LazyGroupBy")
_MISSING_TABLE = re.compile(r'(?:Table with name|no such table:) "?([\w.]+)')
_QUOTED = re.compile('"(.*?)"')
_OF_A_FILE = re.compile(r"file|found|exist|director|\bIO\b", re.IGNORECASE)
_OF_THE_STILL_CLOCK = re.compile("202[34]")
_MADE_UP_VALUES = ("1", "2024-01-01", "postgresql://made-up/made-up")
"""In turn, for a variable whose label the code does not accept."""


def remedied(conditions: Conditions, outcome: Outcome) -> Conditions:
    """The same conditions, if there is nothing left to try."""
    failure = outcome.failure
    if outcome.met_foreign_frame and not conditions.imports_again:
        return replace(conditions, imports_again=True)
    if failure is None or failure.kind in INCURABLE:
        return conditions
    if failure.kind == "python" and not outcome.failed_handovers <= conditions.real_handovers:
        return replace(conditions, real_handovers=conditions.real_handovers | outcome.failed_handovers)
    said = f"{failure.error} {failure.text}"
    if (variables := _made_up_variables(conditions, failure)) != conditions.variables:
        return replace(conditions, variables=variables)
    if (table := _MISSING_TABLE.search(said)) and table[1] not in conditions.tables:
        return replace(conditions, tables=(*conditions.tables, table[1]))
    if failure.error in ("AttributeError", "TypeError") and _OF_A_LAZY_FRAME.search(said):
        return replace(conditions, is_eager=True)
    if failure.error == "AssertionError" and not outcome.has_computed:
        return replace(conditions, is_eager=True)
    if failure.kind == "column" and (missed := _QUOTED.search(said)):
        return _with_column(missed[1], conditions, outcome)
    if _OF_A_FILE.search(said):
        return replace(conditions, copies_ahead=True)
    return conditions


def _with_column(name: str, conditions: Conditions, outcome: Outcome) -> Conditions:
    """A column that is missing may be named after a value, or after the day."""
    if outcome.is_shaped_by_data:
        return replace(conditions, clues=conditions.clues.joined(Clues(column_names=(name,))))
    if _OF_THE_STILL_CLOCK.search(name):
        return replace(conditions, has_real_clock=True)
    return conditions


def _made_up_variables(conditions: Conditions, failure: Failure) -> tuple[tuple[str, str], ...]:
    variables = dict(conditions.variables)
    is_refused = failure.error == "ValueError"
    quoted = [name for name, value in variables.items() if is_refused and f"{value}'" in failure.text]
    for name in (*failure.variables, *quoted):
        values = (f"<env {name}>", *_MADE_UP_VALUES)
        later = values[values.index(variables[name]) + 1 :] if name in variables else values
        variables[name] = later[0] if later else values[-1]
    return tuple(variables.items())
