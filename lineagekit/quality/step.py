"""A pipeline step that sends good rows one way and failed rows another."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from lineagekit.engines.expr.nodes import RuleError
from lineagekit.quality.errors import CheckDefinitionError
from lineagekit.quality.report import Report
from lineagekit.quality.rules.arguments import choice
from lineagekit.quality.rules.definitions import to_rules
from lineagekit.quality.running import planning
from lineagekit.quality.splitting import Routing


@dataclass(frozen=True)
class StepOutput:
    """`data_out`, `fail_out` and `dropped` add up to the input. `fail_out` has the column `failed_checks`."""

    data_out: Any
    fail_out: Any
    dropped: Any
    report: Report


class QualityStep:
    """`QualityStep(**{"checks": [...], "on_failure": "route"})`.

    With `route`, rows that fail a blocking check leave by `fail_out` beside the quarantined ones; if what
    blocks is about the whole table, or could not be evaluated, every row does. With `error`, it raises.
    """

    def __init__(self, checks: Iterable[object], on_failure: str = "route") -> None:
        self._rules = to_rules(checks)
        try:
            self.on_failure = choice(on_failure, ("route", "error"))
        except RuleError as error:
            raise CheckDefinitionError(f"`on_failure`: {error}") from None

    def run(self, data_in: Any, table: str | None = None) -> StepOutput:
        with planning(data_in, self._rules, table=table) as planner:
            routing = Routing(planner, self._rules)
            if self.on_failure == "error" and not routing.report.ok:
                routing.report.raise_or_warn()
            routing.quarantine_what_blocks()
            split = routing.split()
        return StepOutput(split.kept, split.quarantined, split.dropped, split.report)
