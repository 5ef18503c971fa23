"""The result of `verify`, as `--format json` prints it."""

from typing import Literal

from pydantic import BaseModel

Status = Literal["observed", "not_observed", "not_tested"]


class Origin(BaseModel, frozen=True):
    dataset: str
    column: str

    def __str__(self) -> str:
        return f"{self.dataset}.{self.column}"


class Edge(BaseModel):
    """An edge of the graph. Here and below, a `column` of null means the dataset's rows."""

    dataset: str
    column: str | None
    input: Origin
    confidence: str
    """As in the graph, or `declared`. Observation never changes it."""
    status: Status


class Breach(BaseModel):
    """An influence that the graph lacks."""

    dataset: str
    column: str | None
    input: Origin
    confidence: str
    file: str | None
    line: int | None


class Opaque(BaseModel):
    """What was seen to change a column, or the rows, that the graph is not sure of."""

    dataset: str
    column: str | None
    confidence: str
    reads: list[Origin]


class StepOutcome(BaseModel):
    file: str | None
    line: int | None
    writes: list[str]
    status: Literal["run", "no_rows", "not_deterministic", "not_run"]
    reason: str | None = None


class Count(BaseModel):
    observed: int
    total: int


class Summary(BaseModel):
    column_edges: Count
    row_edges: Count
    steps: int
    steps_run: int
    breaches: int


class Verification(BaseModel):
    format_version: Literal[1] = 1
    seed: int
    summary: Summary
    breaches: list[Breach]
    edges: list[Edge]
    opaque: list[Opaque]
    steps: list[StepOutcome]
