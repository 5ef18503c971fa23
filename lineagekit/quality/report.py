"""The outcome of running some rules on one table, and the errors that hold it."""

import json
import os
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, get_args

from lineagekit.model.io.files import write_text
from lineagekit.model.quality.results import CheckResult as CheckResult
from lineagekit.model.quality.results import Status
from lineagekit.quality.errors import DataQualityWarning

WARNING = "Warning:"
"""Marks a message that deserves attention although its check may pass."""


class DataQualityError(Exception):
    """The data failed a blocking check. `report` holds every result."""

    def __init__(self, message: str, report: "Report") -> None:
        super().__init__(message, report)
        self.report = report

    def __str__(self) -> str:
        return str(self.args[0])


class DataQualityCheckFailedError(DataQualityError):
    """The data failed a `DataQualityExpectation` whose action is `FAIL`, or it could not be evaluated."""


@dataclass(frozen=True)
class Report:
    results: tuple[CheckResult, ...] = ()
    not_run: dict[str, str] = field(default_factory=dict)
    """For each rule that did not run, the reason."""
    sample: int | None = None
    """The most rows that were read, if only a sample was."""

    @property
    def ok(self) -> bool:
        """False only if a check of severity `fail` failed, or a check could not be evaluated."""
        return not any(result.blocks for result in self.results)

    @property
    def summary(self) -> dict[str, int]:
        return {
            status: sum(result.status == status for result in self.results) for status in get_args(Status)
        }

    def to_dict(self) -> dict[str, Any]:
        return {
            "ok": self.ok,
            "summary": self.summary,
            "results": [result.to_dict() for result in self.results],
            "not_run": self.not_run,
            "sample": self.sample,
        }

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2, ensure_ascii=False) + "\n"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the report as JSON."""
        write_text(Path(path), self.to_json())

    def raise_or_warn(
        self, subject: str = "The data", error: type[DataQualityError] = DataQualityError, stacklevel: int = 2
    ) -> None:
        """One exception with every failure if any blocks; else one warning with every failure."""
        failures = [result for result in self.results if result.status != "PASS"]
        message = f"{subject} failed {len(failures)} of {len(self.results)} checks:\n{_lines(failures)}"
        if not self.ok:
            raise error(message, self)
        if failures:
            warnings.warn(message, DataQualityWarning, stacklevel=stacklevel)
        if cautions := [each for each in self.results if each.status == "PASS" and WARNING in each.message]:
            warnings.warn(f"{subject} passed:\n{_lines(cautions)}", DataQualityWarning, stacklevel=stacklevel)

    def __str__(self) -> str:
        counts = ", ".join(f"{count} {status}" for status, count in self.summary.items())
        sampled = "" if self.sample is None else f" on a sample of at most {self.sample:,} rows"
        skipped = [f"  NOT RUN {name}: {reason}" for name, reason in self.not_run.items()]
        return "\n".join(filter(None, [counts + sampled, _lines(self.results), *skipped]))


def failing_if_empty(report: Report) -> Report:
    """With an error, if there were checks and none could run."""
    if report.results or not report.not_run:
        return report
    cause = f"Nothing was checked: no check could run. {next(iter(report.not_run.values()))}"
    return replace(report, results=(CheckResult("data", "data", (), "fail", "ERROR", cause),))


def _lines(results: Iterable[CheckResult]) -> str:
    return "\n".join(f"  {each.status:5} {each.name} ({each.severity}): {each.message}" for each in results)
