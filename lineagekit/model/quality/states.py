"""Where a check stands: passed, failed, error, or not run with the reason."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, get_args

from lineagekit.model.quality.results import CheckResult, Status
from lineagekit.model.quality.rules import Rule

State = Literal["passed", "failed", "error", "not run"]
Tone = Literal["bad", "warn", "plain", "good"]
"""How a page colours something."""
TONES: tuple[Tone, ...] = get_args(Tone)
"""Gravest first."""

_STATES: dict[Status, State] = {"PASS": "passed", "FAIL": "failed", "ERROR": "error"}


@dataclass(frozen=True, slots=True)
class CheckState:
    name: str
    rule: Rule | None = None
    """None for a check of a contract's columns, and for one that only a run has told of."""
    result: CheckResult | None = None
    reason: str | None = None
    """Why it did not run. Beside a result, which is then a failure, why it has not run since."""
    at: datetime | None = None
    """When the run began that gave the result, or else the reason."""
    project: str | None = None
    """Given where several projects may check one dataset."""

    @property
    def state(self) -> State:
        return _STATES[self.result.status] if self.result else "not run"

    @property
    def tone(self) -> Tone:
        if self.result is None:
            return "plain"
        return "good" if self.result.status == "PASS" else "bad" if self.result.blocks else "warn"


def states_of(
    rules: Iterable[Rule], results: Iterable[CheckResult], not_run: dict[str, str], at: datetime | None
) -> list[CheckState]:
    """Each check that has a rule, a result or a reason, once. `at` is the time of the run."""
    by_rule = {rule.name: rule for rule in rules}
    by_result: dict[str, CheckResult] = {}
    # Of two results under one name, the graver counts.
    for result in results:
        if (known := by_result.get(result.name)) is None or _gravity(result) > _gravity(known):
            by_result[result.name] = result
    return [
        CheckState(
            name,
            by_rule.get(name),
            by_result.get(name),
            None if name in by_result else not_run.get(name),
            at if name in by_result or name in not_run else None,
        )
        for name in dict.fromkeys([*by_rule, *by_result, *not_run])
    ]


def _gravity(result: CheckResult) -> tuple[bool, bool]:
    return result.blocks, result.status != "PASS"
