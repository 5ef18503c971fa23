"""Finding conditions under which a job runs, and runs to its end.

Generated rows are only a means to make the code go its usual way. So a job that fails on them, or finds a
frame empty, is tried again with others, and last of all with none.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from lineagekit.project.python.messages import (
    DRAWS,
    NO_ROWS,
    PLAIN_DRAWS,
    Clues,
    Conditions,
    Failure,
    Outcome,
    last_writes,
)

_MOST_REMEDIES = 24
_MOST_OUTPUTS_TRIED = 12
_OF_A_LAZY_FRAME = re.compile("LazyFrame|LazyGroupBy")
_MISSING_TABLE = re.compile(r'(?:Table with name|no such table:) "?([\w.]+)')
_QUOTED = re.compile('"(.*?)"')
_OF_A_FILE = re.compile(r"file|found|exist|director|\bIO\b", re.IGNORECASE)
_OF_THE_STILL_CLOCK = re.compile("202[34]")
_NOT_OF_ROWS = frozenset(["refused", "schema", "usage", "stopped"])


class Attempt(NamedTuple):
    conditions: Conditions
    outcome: Outcome


Run = Callable[[Conditions], Outcome]


def best_attempt(run: Run, conditions: Conditions) -> Attempt:
    best = _with_best_rows(run, conditions)
    return _without_its_outputs(run, best)


def _with_best_rows(run: Run, conditions: Conditions) -> Attempt:
    tried = list(_with_remedies(run, conditions))
    for draw in (*range(1, DRAWS), NO_ROWS):
        best, last = _best(tried), tried[-1]
        failure = best.outcome.failure
        if failure and (failure.kind in _NOT_OF_ROWS or not best.outcome.has_computed):
            break
        if not failure and (not best.outcome.gaps or draw == NO_ROWS):
            break
        if last.outcome.failure and last.outcome.failure.kind == "stopped":
            break
        if failure or not 1 < draw < PLAIN_DRAWS:
            clues = _joined(last.conditions.clues, last.outcome.clues)
            tried += _with_remedies(run, replace(best.conditions, draw=draw, clues=clues))
    return _with_safe_text(_best(tried), tried)


def _best(tried: list[Attempt]) -> Attempt:
    def merit(attempt: Attempt) -> tuple[int, ...]:
        outcome = attempt.outcome
        if outcome.failure:
            may_be_of_no_rows = attempt.conditions.draw == NO_ROWS and not _is_plain_mistake(outcome.failure)
            return 0, not may_be_of_no_rows, outcome.calls, len(attempt.conditions.variables)
        return 1, not outcome.met_foreign_frame, len(last_writes(outcome.changes)), -outcome.gaps

    return max(tried, key=merit)


def _is_plain_mistake(failure: Failure) -> bool:
    return failure.kind in (*_NOT_OF_ROWS, "column") or failure.error in ("NameError", "ModuleNotFoundError")


def _joined(first: Clues, second: Clues) -> Clues:
    return Clues(*(tuple(dict.fromkeys([*one, *other])) for one, other in zip(first, second, strict=True)))


def _with_remedies(run: Run, conditions: Conditions) -> Iterator[Attempt]:
    for _ in range(_MOST_REMEDIES):
        outcome = run(conditions)
        yield Attempt(conditions, outcome)
        if (remedied := _remedied(conditions, outcome)) == conditions:
            return
        conditions = remedied


def _remedied(conditions: Conditions, outcome: Outcome) -> Conditions:
    """Conditions that may cure what does not come from the rows."""
    failure = outcome.failure
    if outcome.met_foreign_frame and not conditions.imports_again:
        return replace(conditions, imports_again=True)
    if failure is None or failure.kind in _NOT_OF_ROWS:
        return conditions
    said, variables = f"{failure.error} {failure.text}", dict(conditions.variables)
    if failure.subject:
        variables[failure.subject] = f"<env {failure.subject}>"
    elif failure.error == "ValueError":
        variables |= {name: "1" for name, value in variables.items() if value != "1" and value in said}
    if variables != dict(conditions.variables):
        return replace(conditions, variables=tuple(variables.items()))
    if (table := _MISSING_TABLE.search(said)) and table[1] not in conditions.tables:
        return replace(conditions, tables=(*conditions.tables, table[1]))
    if failure.error in ("AttributeError", "TypeError") and _OF_A_LAZY_FRAME.search(said):
        return replace(conditions, is_eager=True)
    if failure.error == "AssertionError" and not outcome.has_computed:
        return replace(conditions, is_eager=True)
    if failure.kind == "column" and (missed := _QUOTED.search(said)):
        if outcome.is_shaped_by_data:
            return replace(conditions, clues=_joined(conditions.clues, Clues(column_names=(missed[1],))))
        return (
            replace(conditions, has_real_clock=True) if _OF_THE_STILL_CLOCK.search(missed[1]) else conditions
        )
    return replace(conditions, copies_ahead=True) if _OF_A_FILE.search(said) else conditions


def _with_safe_text(best: Attempt, tried: list[Attempt]) -> Attempt:
    """An error may quote a generated value. The same one, raised with no rows, does not."""
    failure = best.outcome.failure
    if not failure or not best.outcome.has_computed or failure.kind in _NOT_OF_ROWS:
        return best
    without_rows = (other.outcome.failure for other in tried if other.conditions.draw == NO_ROWS)
    alike = [other for other in without_rows if other and other._replace(text=failure.text) == failure]
    best.outcome.failure = alike[0] if alike else failure._replace(text="", is_of_rows=True)
    return best


def _without_its_outputs(run: Run, best: Attempt) -> Attempt:
    """A job may act otherwise once its output is there, as it is on a laptop and is not in CI.

    So each file that it found is taken away in turn. Those that it then writes are its own, and the job is
    run first without them and then with them.
    """
    for location in sorted(best.outcome.found)[:_MOST_OUTPUTS_TRIED]:
        without = replace(best.conditions, hidden=best.conditions.hidden | {location})
        outcome = run(without)
        if location in outcome.written or (outcome.reads - best.outcome.reads and _may_yet_write(outcome)):
            other = _with_best_rows(run, without)
            best = other if location in other.outcome.written else best
    if not best.outcome.written & best.outcome.sought or best.outcome.failure:
        return best
    twice = replace(best.conditions, runs_twice=True)
    return Attempt(twice, run(twice))


def _may_yet_write(outcome: Outcome) -> bool:
    return bool(outcome.failure or outcome.gaps)
