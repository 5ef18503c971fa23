"""A run of `check`, with what lineage says of each failure."""

from collections import Counter
from dataclasses import dataclass

from pydantic import JsonValue, computed_field

from lineagekit.model.quality.results import CheckResult, CheckRun


@dataclass(frozen=True, slots=True)
class Cause:
    """A column that a failure comes from or, for a rule on a whole table, a dataset."""

    name: str
    failing: tuple[str, ...] = ()
    """Its own checks that fail."""
    decides_rows: bool = False
    """It gives no values, but filters, joins or groups the rows. These are listed only if they fail."""


@dataclass(frozen=True, slots=True)
class Failure:
    dataset: str
    result: CheckResult
    file: str | None = None
    line: int | None = None
    samples: tuple[dict[str, JsonValue], ...] = ()
    samples_withheld: bool = False
    """It reads a `pii` column."""
    upstream: tuple[Cause, ...] = ()
    """Nearest first, as is `downstream`."""
    downstream: tuple[str, ...] = ()
    """The columns made from the failing ones."""
    downstream_rows: tuple[str, ...] = ()
    """The datasets whose rows the failing columns decide."""
    exposures: tuple[str, ...] = ()
    owners: tuple[str, ...] = ()


class ExplainedRun(CheckRun):
    """What `check` prints. Saved as JSON it is still a `CheckRun`."""

    failures: tuple[Failure, ...] = ()

    @computed_field  # type: ignore[prop-decorator]
    @property
    def ok(self) -> bool:
        return super().ok

    @computed_field  # type: ignore[prop-decorator]
    @property
    def summary(self) -> dict[str, int]:
        counts = Counter(result.status for dataset in self.datasets for result in dataset.results)
        not_run = sum(len(dataset.not_run) for dataset in self.datasets)
        return {"PASS": counts["PASS"], "FAIL": counts["FAIL"], "ERROR": counts["ERROR"], "NOT_RUN": not_run}
