"""Finding conditions under which a job runs, and runs to its end.

Generated rows are only a means to make the code go its usual way. So a job that fails on them, or finds a
frame empty, is tried again with others, and last of all with none.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from lineagekit.project.formats.python.messages import (
    DRAWS,
    MANY_ROWS,
    NO_ROWS,
    PLAIN_DRAWS,
    Conditions,
    Failure,
    Outcome,
    last_writes,
)
from lineagekit.project.formats.python.remedies import INCURABLE, remedied

_MOST_REMEDIES = 24


class Attempt(NamedTuple):
    conditions: Conditions
    outcome: Outcome


Run = Callable[[Conditions], Outcome]


def best_attempt(run: Run, conditions: Conditions) -> Attempt:
    tried = list(_with_remedies(run, conditions))
    for draw in (*range(1, DRAWS), MANY_ROWS, NO_ROWS):
        best, last = _best(tried), tried[-1]
        if last.outcome.failure and last.outcome.failure.kind == "stopped":
            break
        if _is_worth_trying(draw, best.outcome):
            clues = last.conditions.clues.joined(last.outcome.clues)
            tried += _with_remedies(run, replace(best.conditions, draw=draw, clues=clues))
    return _with_safe_text(_best(tried), tried)


def _is_worth_trying(draw: int, best: Outcome) -> bool:
    if best.failure:
        return best.failure.kind not in INCURABLE and best.has_computed
    leads_elsewhere = draw == 1 or PLAIN_DRAWS <= draw < DRAWS
    return bool(best.caught_errors or (best.gaps and leads_elsewhere))


def _best(tried: list[Attempt]) -> Attempt:
    def merit(attempt: Attempt) -> tuple[int, ...]:
        outcome = attempt.outcome
        if outcome.failure:
            may_be_of_no_rows = attempt.conditions.draw == NO_ROWS and not _is_plain_mistake(outcome.failure)
            cures = len(attempt.conditions.variables) + len(attempt.conditions.real_handovers)
            return 0, not may_be_of_no_rows, outcome.calls, cures
        return 1, not outcome.met_foreign_frame, len(last_writes(outcome.changes)), -outcome.gaps

    return max(tried, key=merit)


def _is_plain_mistake(failure: Failure) -> bool:
    return failure.kind in (*INCURABLE, "column") or failure.error in ("NameError", "ModuleNotFoundError")


def _with_remedies(run: Run, conditions: Conditions) -> Iterator[Attempt]:
    for _ in range(_MOST_REMEDIES):
        outcome = run(conditions)
        yield Attempt(conditions, outcome)
        if (cure := remedied(conditions, outcome)) == conditions:
            return
        conditions = cure


def _with_safe_text(best: Attempt, tried: list[Attempt]) -> Attempt:
    """An error may quote a generated value. The same one, raised with no rows, does not."""
    failure = best.outcome.failure
    if not failure or not best.outcome.has_computed or failure.kind in INCURABLE:
        return best
    without_rows = [other.outcome.failure for other in tried if other.conditions.draw == NO_ROWS]
    alike = (other for other in filter(None, without_rows) if other._replace(text=failure.text) == failure)
    withheld = failure._replace(text="", is_of_rows=True)
    best.outcome.failure = next(alike, withheld)
    return best
