"""The outcomes of rules, and the file in which `check` saves them."""

from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, JsonValue

from lineagekit.model.quality.rules import Action

Status = Literal["PASS", "FAIL", "ERROR"]
Extent = Literal["project", "part", "table"]
"""What a run set out to check: a whole project, some of its files, or one table from Python."""

DATA = "data"
"""The name and kind of the result that says a dataset could not be read or computed."""


@dataclass(frozen=True, slots=True)
class CheckResult:
    """The outcome of the rule called `name`."""

    name: str
    kind: str
    columns: tuple[str, ...]
    severity: Action
    status: Status
    message: str = ""
    observed: JsonValue = None
    expected: JsonValue = None
    rows_count: int | None = None
    fails_count: int | None = None
    null_count: int | None = None
    details: dict[str, str] = field(default_factory=dict)

    def to_dict(self) -> dict[str, JsonValue]:
        """The result as JSON. `details` is there only if the rule has some."""
        keys = asdict(self)
        keys["columns"] = list(self.columns)
        return {key: value for key, value in keys.items() if key != "details" or value}

    @property
    def blocks(self) -> bool:
        return self.status == "ERROR" or (self.status == "FAIL" and self.severity == "fail")


class DatasetResults(BaseModel):
    dataset: str
    results: list[CheckResult] = []
    not_run: dict[str, str] = {}
    """For each rule that did not run, the reason."""


class CheckRun(BaseModel):
    """One run of `lineagekit check`: what `--results` reads, and what the service records."""

    format_version: Literal[1] = 1
    project: str
    started_at: datetime
    datasets: list[DatasetResults] = []
    errors: list[str] = []
    """What fails the run apart from any result, such as an error of the build."""
    extent: Extent | None = None
    """Only a run of the whole project shows that a check which it leaves out is gone. Null if not known."""

    @property
    def ok(self) -> bool:
        results = (result for dataset in self.datasets for result in dataset.results)
        return not self.errors and not any(result.blocks for result in results)
